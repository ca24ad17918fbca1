//! Tables as people save them give the records of a clean one.

use serde_json::json;

use crate::support::Workspace;

fn project(name: &str, files: &[(&str, &str)]) -> Workspace {
    let workspace = Workspace::new();
    files
        .iter()
        .for_each(|(path, text)| workspace.write(path, text));
    let source = format!("{{ license: CC0-1.0, files: {{ '{name}': {{ key: id }} }} }}");
    workspace.write(
        "menba.yaml",
        format!("menba: 1\nproject: p\nsources: {{ s: {source} }}\n"),
    );
    workspace
}

#[test]
fn the_reading_is_found_and_recorded_and_values_stay_as_they_are() {
    for (text, delimiter, skip) in [
        ("id,name\n1,a\n2, B \n", None, None),
        ("id;name\n1;a\n2; B \n", Some(";"), None),
        ("id\tname\n1\ta\n2\t B \n", Some("\t"), None),
        ("sep=;\nid;name\n1;a\n2; B \n", Some(";"), Some(1)),
        ("Wells in 2026\n\nid,name\n1,a\n2, B \n", None, Some(1)),
        ("id,name\n\n1,a\n   \n2, B \n\n", None, None),
        (" ID ,name\n1,a\n2, B \n", None, None),
    ] {
        let workspace = project("a.csv", &[("a.csv", text)]);
        workspace.menba(&["run"]).expect(0);
        let trace = workspace.menba(&["trace", "a.csv", "--key", "2", "--json"]);
        let record = &trace.expect(0).json()["records"][0];
        assert_eq!(
            (&record["row"], &record["values"]["name"]),
            (&json!(2), &json!(" B ")),
            "{text}"
        );
        let profile = &workspace.menba(&["summary", "--json"]).json()["files"][0]["profile"];
        assert_eq!(
            [&profile["delimiter"], &profile["skip"]],
            [&json!(delimiter), &json!(skip)],
            "{text}"
        );
    }
}

#[test]
fn two_plausible_readings_are_both_named() {
    let workspace = project("a.csv", &[("a.csv", "id;a\tid\n1;x\t2\n")]);
    workspace
        .menba(&["run"])
        .expect(2)
        .says("`delimiter: \";\"`")
        .says("`delimiter: \"\\t\"`");
    let workspace = project("a.csv", &[("a.csv", "ID,Id\n1,2\n")]);
    workspace.menba(&["run"]).expect(2).says("\"ID\", \"Id\"");
}

#[test]
fn trace_names_the_shard_and_its_line() {
    let files = [
        ("raw/a.csv", "id,t\n1,x\n"),
        ("raw/b.csv", "id,t\n2,\"x\ny\"\n\n3,z\n"),
    ];
    let workspace = project("raw/*.csv", &files);
    workspace.menba(&["run"]).expect(0);
    let trace = workspace.menba(&["trace", "./raw/*.csv", "--key", "3"]);
    trace.expect(0).says("in raw/b.csv, line 5");
}
