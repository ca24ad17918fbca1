//! Ranges of text, from a folder of documents to sentences and words.

use serde_json::{Value, json};

use crate::support::Workspace;

const PIPELINE: &str = r#"
menba: 1
project: corpus
sources:
  tales: { license: CC0-1.0, evidence: bundled, files: { raw/: {} } }
steps:
  cut:
    run: sh cut.sh
    code: [cut.sh]
    inputs: [raw/]
    outputs:
      work/sentences.tsv:
        key: id
        from: { raw/: { match: { doc: path }, spans: { text: content } } }
  last:
    run: awk -F'\t' 'NR == 1 { print "id\tword"; next } { n = split($3, w, " "); print $1 "\t" w[n] }' work/sentences.tsv > out/words.tsv
    inputs: [work/sentences.tsv]
    outputs:
      out/words.tsv:
        key: id
        from: { work/sentences.tsv: { match: { id: id }, spans: { word: text } } }
releases: { r: { license: CC0-1.0, outputs: [out/words.tsv] } }
"#;

const CUT: &str = r#"
awk 'BEGIN { print "id\tdoc\ttext" } !/^#/ { doc = substr(FILENAME, 5); print doc ":" FNR "\t" doc "\t" $0 }' raw/* > work/sentences.tsv
"#;

fn corpus() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("menba.yaml", PIPELINE);
    workspace.write("cut.sh", CUT);
    workspace.write("raw/a.txt", "Göl çok derin\n# a note\nGöl çok derin\n");
    workspace.write("raw/b.txt", "Su soğuk\n");
    workspace
}

fn spans(workspace: &Workspace, file: &str, key: &str, scope: &[&str]) -> Value {
    let trace = workspace.menba(&[&["trace", file, "--key", key, "--json"], scope].concat());
    trace.expect(0).json()["records"][0]["sources"][0]["spans"].clone()
}

fn content(start: u32, end: u32) -> Value {
    json!([{ "field": "content", "start": start, "end": end }])
}

#[test]
fn ranges_count_characters_repeat_in_order_and_compose_in_a_bundle() {
    let workspace = corpus();
    workspace.menba(&["run"]).expect(0);
    assert_eq!(
        spans(&workspace, "work/sentences.tsv", "a.txt:1", &[]),
        content(0, 13)
    );
    assert_eq!(
        spans(&workspace, "work/sentences.tsv", "a.txt:3", &[]),
        content(23, 36)
    );
    workspace
        .menba(&["publish", "r@1", "--out", "dist", "--approve"])
        .expect(0);
    workspace.menba(&["verify", "dist"]).expect(0);
    for scope in [&[][..], &["--bundle", "dist"]] {
        assert_eq!(
            spans(&workspace, "out/words.tsv", "a.txt:3", scope),
            content(31, 36)
        );
        let trace =
            workspace.menba(&[&["trace", "out/words.tsv", "--key", "b.txt:1"], scope].concat());
        trace.expect(0).says("content 3..8 Su ⟦soğuk⟧");
    }
    let uncited = |key| {
        workspace
            .menba(&["why", "raw/", "--key", key, "--json"])
            .json()["records"][0]["uncited"]
            .clone()
    };
    let [note] = &uncited("a.txt").as_array().unwrap().clone()[..] else {
        panic!()
    };
    assert_eq!(
        [&note["text"], &note["start"]],
        [&json!("# a note"), &json!(14)]
    );
    assert!(uncited("b.txt").is_null());
}

#[test]
fn invented_text_blocks_the_release() {
    let workspace = corpus();
    workspace.edit("cut.sh", "!/^#/ {", "!/^#/ { sub(/Su/, \"Buz\");");
    workspace.menba(&["run"]).expect(0);
    let checked = workspace.menba(&["check", "r"]).expect(1);
    checked
        .says("missing_support")
        .says("b.txt:1")
        .says("does not occur");
}

#[test]
fn learn_finds_the_ranges() {
    let workspace = corpus();
    for number in 0..6 {
        let text =
            format!("Tale {number} opens on day{number}\nIt ends {number} nights later{number}\n");
        workspace.write(format!("raw/c{number}.txt"), text);
    }
    workspace.menba(&["learn", "--replace"]).expect(0);
    assert!(
        workspace
            .read("menba.yaml")
            .contains("spans: { text: content }")
    );
    assert_eq!(
        spans(&workspace, "work/sentences.tsv", "a.txt:3", &[]),
        content(23, 36)
    );
}

#[test]
fn reported_ranges_are_checked() {
    for (start, status) in [(5, 0), (4, 1)] {
        let workspace = Workspace::new();
        workspace.write("a.csv", "id,t\n1,ha ! ha\n");
        let cited = json!({ "input": "a.csv", "row": 1, "spans": [{ "field": "t", "start": start, "end": start + 2 }] });
        let line = json!({ "output": "b.csv", "row": 1, "from": [cited] });
        workspace.write(
            "go.sh",
            format!("printf 'w\\nha\\n' > b.csv; echo '{line}' > $MENBA_LINEAGE/a.jsonl"),
        );
        workspace.write(
            "menba.yaml",
            "
menba: 1
project: p
sources: { s: { license: CC0-1.0, files: { a.csv: {} } } }
steps:
  go:
    run: sh go.sh
    code: [go.sh]
    inputs: [a.csv]
    outputs: { b.csv: { from: { a.csv: { by: reported, spans: { w: t } } } } }
releases: { r: { license: CC0-1.0, outputs: [b.csv] } }
",
        );
        workspace.menba(&["run"]).expect(0);
        let checked = workspace.menba(&["check", "r"]).expect(status);
        match status {
            0 => drop(
                workspace
                    .menba(&["trace", "b.csv", "--row", "1"])
                    .says("t 5..7"),
            ),
            _ => drop(checked.says("not the text of the ranges")),
        }
    }
}
