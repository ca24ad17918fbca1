//! The `curate` step, and what the queries say of its records.

use serde_json::json;

use super::{RENAME, refused};
use crate::gate_support::{assert_publishable, blocked_only_by};
use crate::queries::{ask, pluck, publish, say};
use crate::support::Workspace;

/// A project that curates the source file `name` itself.
pub fn of_source(name: &str, content: impl AsRef<[u8]>, keys: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write(
        "menba.yaml",
        format!(
            "menba: 1\nproject: p\nsources:\n  s:\n    license: CC0-1.0\n    evidence: bundled\n    files:\n      {name}: {{ {keys} }}\n"
        ),
    );
    workspace.write(name, content);
    workspace.menba(&["run"]).expect(0);
    workspace.add_to_pipeline(&format!(
        "steps:\n  correct:\n    curate: {{ input: {name}, release: fixes@1 }}\n    outputs:\n      fixed-{name}: {{ {keys}, editorial: true }}\n\
         releases:\n  regions: {{ license: CC0-1.0, outputs: [fixed-{name}] }}\n"
    ));
    workspace
}

#[test]
fn all_five_actions_keep_every_other_byte_in_each_format() {
    let cases = [
        (
            "a.csv",
            "\u{feff}id,name,n\r\n\"1\",\"one\",007\r\n2,two,2\r\n\r\n3,three,3\r\n4,\"f\nour\",4\r\n5,five,5",
            "\u{feff}id,name,n\r\n\"1\",\"one\",007\r\n2,\"a, b\",1.10\r\n\r\n4,\"f\nour\",4\r\n6,six,\r\n",
            "\r\n\r\n3,three,3\r\n4,",
        ),
        (
            "a.tsv",
            "id\tname\tn\n1\t\"one\t007\n2\ttwo\t2\n3\tthree\t3\n4\tfour \t4\n5\tfive\t5\n",
            "id\tname\tn\n1\t\"one\t007\n2\ta, b\t1.10\n4\tfour \t4\n6\tsix\t\n",
            "\n3\tthree\t3\n4\t",
        ),
        (
            "a.jsonl",
            "{ \"id\": 1, \"name\": \"\\u006fne\" }\n{\"n\": 2, \"id\": 2, \"name\": \"two\"}\n{\"id\":3}\n{\"id\":4,\"n\":1e0}\n{\"id\":5}\n",
            "{ \"id\": 1, \"name\": \"\\u006fne\" }\n{\"n\": 1.10, \"id\": 2, \"name\": \"a, b\"}\n{\"id\":4,\"n\":1e0}\n{\"id\":6,\"name\":\"six\"}\n",
            "\n{\"id\":3}\n{\"id\":4",
        ),
    ];
    for (name, before, after, restored) in cases {
        let (workspace, fixed) = (of_source(name, before, "key: id"), format!("fixed-{name}"));
        let actions = "set: { file: F, key: 2, field: name, value: 'a, b' }
            set: { file: F, key: 2, field: n, value: 1.10 }
            retire: { file: F, key: 3, as: unsafe }
            merge: { file: F, key: 5, into: 4 }
            add: { file: F, values: { name: six, id: 6 } }";
        workspace.carry(&workspace.propose(&actions.replace('F', name)), 1);
        publish(&workspace, "regions@1");
        assert_eq!(workspace.read(&fixed), after);

        let why = |key| {
            ask(&workspace, &format!("why {name} --key {key}"))["records"][0]["excluded"].clone()
        };
        assert_eq!(pluck(&why(3), &["reason", "of"]), json!([["unsafe", null]]));
        assert_eq!(pluck(&why(5), &["reason", "of"]), json!([["duplicate", 4]]));
        assert_eq!(why(5)[0]["assertion"]["reason"], "A private remark");
        let traced =
            |key| ask(&workspace, &format!("trace {fixed} --key {key}"))["records"][0].clone();
        assert_eq!(traced(1)["assertions"], json!([]));
        assert_eq!(traced(4)["sources"][0]["row"], 4);
        assert_eq!(
            (&traced(6)["sources"], &traced(6)["assertions"][0]["kind"]),
            (&json!([]), &json!("curation_decision"))
        );

        workspace.carry(
            &workspace.propose(&format!("restore: {{ file: {fixed}, key: 3 }}")),
            2,
        );
        publish(&workspace, "regions@2");
        assert!(workspace.read(&fixed).contains(restored));
        workspace.menba(&["verify", "regions@2"]).expect(0);
    }
}

#[test]
fn a_change_outside_the_editorial_fields_is_missing_support() {
    let workspace = Workspace::curable();
    workspace.carry(&workspace.propose(RENAME), 1);
    workspace.edit("menba.yaml", "editorial: true", "editorial: [continent]");
    workspace
        .menba(&["run"])
        .expect(0)
        .says("`name` in `out/fixed.csv`, which is not editorial");
    blocked_only_by(&workspace.check_json(), "missing_support", 1);
    workspace.edit("menba.yaml", "[continent]", "[name]");
    assert_publishable(&workspace.run_and_check());

    workspace.carry(
        &workspace.propose("add: { file: out/fixed.csv, key: TR-35, values: { name: İzmir } }"),
        2,
    );
    blocked_only_by(&workspace.run_and_check(), "missing_support", 1);
}

#[test]
fn a_pointer_corrects_a_part_of_an_editorial_field() {
    let workspace = of_source(
        "a.jsonl",
        "{\"id\":\"a\",\"senses\":[{\"gloss\":\"x\"}]}\n",
        "key: id",
    );
    workspace.edit("menba.yaml", "editorial: true", "editorial: [senses, tags]");
    let tags = "set: { file: a.jsonl, key: a, field: tags, value: [old, '7', 7] }";
    refused(workspace.try_propose(tags), 2, "not_found").says("new_field");
    let actions = format!(
        "set: {{ file: a.jsonl, key: a, field: /senses/0/gloss, value: NO }}\n{}",
        tags.replace("] }", "], new_field: true }")
    );
    workspace.carry(&workspace.propose(&actions), 1);
    assert_publishable(&workspace.run_and_check());
    assert_eq!(
        workspace.read("fixed-a.jsonl"),
        "{\"id\":\"a\",\"senses\":[{\"gloss\":\"NO\"}],\"tags\":[\"old\",\"7\",7]}\n"
    );
    refused(
        workspace.try_propose("set: { file: a.jsonl, key: a, field: senses, value: [] }"),
        2,
        "impossible_action",
    )
    .says("overlaps");
}

#[test]
fn each_conflict_is_listed_and_revise_restates_them() {
    let workspace = of_source(
        "a.csv",
        "id,name\n1,a\n2,b\n3,c\n4,d\n5,e\n6,f\n",
        "key: id",
    );
    let id = workspace.propose(
        "set: { file: a.csv, key: 1, field: name, value: A }
        set: { file: a.csv, key: 2, field: name, value: B }
        set: { file: a.csv, key: 3, field: name, value: C }
        retire: { file: a.csv, key: 4 }
        retire: { file: a.csv, key: 5 }
        add: { file: a.csv, values: { id: 7, name: G } }
        add: { file: a.csv, values: { id: 8, name: H } }",
    );
    workspace.carry(&id, 1);
    workspace.menba(&["run"]).expect(0);
    let written = workspace.read("fixed-a.csv");

    // Upstream agrees on 1, 5 and 8.
    workspace.write("a.csv", "id,name\n8,H\n1,A\n2,x\n4,y\n6,f\n7,z\n");
    let stopped = workspace.menba(&["run"]).expect(1).says("4 conflicts");
    stopped
        .says("key \"2\": `name` was \"b\" at review and is now \"x\"; the correction is \"B\"")
        .says("key \"3\": `name` is corrected, and the record is gone")
        .says("key \"4\": `name` was \"d\" when it was retired, and is now \"y\"")
        .says("key \"7\": it was added with \"G\" in `name`, and upstream now has it with \"z\"");
    assert_eq!(workspace.read("fixed-a.csv"), written);

    workspace
        .curate(&["revise", &id])
        .expect(0)
        .says("upstream has dropped");
    workspace.carry(&id, 2);
    assert_publishable(&workspace.run_and_check());
    assert_eq!(
        workspace.read("fixed-a.csv"),
        "id,name\n8,H\n1,A\n2,B\n6,f\n7,G\n"
    );
    assert_eq!(
        ask(&workspace, "trace fixed-a.csv --key 1")["records"][0]["assertions"],
        json!([])
    );

    workspace.write("a.csv", "id,name\n2,x\n2,x\n3,c\n");
    workspace
        .menba(&["run"])
        .expect(1)
        .says("several records have this key now")
        .says("is there now");
}

#[test]
fn a_merge_follows_its_chain_and_needs_its_survivor() {
    let workspace = of_source("a.csv", "id\n1\n2\n3\n", "key: id");
    workspace.carry(
        &workspace.propose(
            "merge: { file: a.csv, key: 1, into: 2 }\nmerge: { file: a.csv, key: 2, into: 3 }",
        ),
        1,
    );
    assert_publishable(&workspace.run_and_check());
    assert_eq!(
        ask(&workspace, "why a.csv --key 1")["records"][0]["excluded"][0]["of"],
        3
    );
    for action in [
        "retire: { file: a.csv, key: 3 }",
        "merge: { file: a.csv, key: 3, into: 1 }",
    ] {
        refused(workspace.try_propose(action), 2, "impossible_action")
            .says("would not be in the file");
    }
    workspace.write("a.csv", "id\n1\n2\n");
    workspace
        .menba(&["run"])
        .expect(1)
        .says("it is merged into \"3\", which is gone");
}

#[test]
fn diff_names_curation_and_replay_reproduces_it() {
    let workspace = Workspace::curable();
    publish(&workspace, "regions@0");
    let id = workspace.propose(&format!("{RENAME}\n{}", RENAME.replace("TR-06", "TR-34")));
    workspace.add_curate_step(
        "out/regions.csv",
        "out/fixed.csv",
        "key: code, editorial: true, entity: out/regions.csv",
    );
    workspace.carry(&id, 1);
    publish(&workspace, "regions@1");
    let causes = |from: u32, list: &str| {
        pluck(
            &ask(
                &workspace,
                &format!("diff regions@{from} regions@{}", from + 1),
            )[list],
            &["key", "causes"],
        )
    };
    assert_eq!(
        causes(0, "changed"),
        json!([[["TR-34"], ["curation"]], [["TR-06"], ["curation"]]])
    );

    let back = RENAME.replace("Angora", "Ankara");
    workspace.carry(
        &workspace.propose(&format!(
            "{back}\nretire: {{ file: out/fixed.csv, key: NA-KH }}"
        )),
        2,
    );
    workspace.edit("raw/regions.csv", "İstanbul,EU", "İstanbul,AS");
    publish(&workspace, "regions@2");
    assert_eq!(
        causes(1, "changed"),
        json!([[["TR-34"], ["source"]], [["TR-06"], ["curation"]]])
    );
    assert_eq!(causes(1, "removed"), json!([[["NA-KH"], ["curation"]]]));
    say(&workspace, "why raw/regions.csv --key NA-KH").says("retired by the proposal");
    say(&workspace, "why out/fixed.csv --key NA-KH").says("retired by the proposal");

    workspace.menba(&["gc"]).expect(0);
    workspace.menba(&["fsck"]).expect(0);
    workspace.menba(&["replay", "regions@1"]).expect(0);
    assert_eq!(
        pluck(&ask(&workspace, "run")["steps"], &["status"]),
        json!([["fresh"], ["fresh"]])
    );
}

#[test]
fn corrections_follow_a_renamed_file_or_stop_the_step() {
    let workspace = Workspace::curable();
    workspace.carry(&workspace.propose(RENAME), 1);
    for file in ["menba.yaml", "filter.sh"] {
        workspace.edit(file, "out/regions.csv", "work/regions.csv");
    }
    workspace
        .menba(&["run"])
        .expect(1)
        .says("corrects `out/regions.csv`, and not `work/regions.csv`");
    workspace.edit("menba.yaml", "out/fixed.csv", "out/regions.csv");
    workspace.menba(&["run"]).expect(0);
    workspace.carry(&workspace.propose(&RENAME.replace("TR-06", "TR-34")), 2);
    workspace.menba(&["run"]).expect(0);
    assert_eq!(
        workspace.read("out/regions.csv").matches("Angora").count(),
        2
    );
    workspace.edit("menba.yaml", "editorial: true", "format: jsonl");
    workspace.menba(&["run"]).expect(2).says("format: csv");
}

#[test]
fn a_withdrawn_record_leaves_with_its_corrections() {
    let workspace = of_source("a.csv", "id,name\n1,a\n2,b\n", "key: id");
    let actions = "set: { file: a.csv, key: 1, field: name, value: A }\nset: { file: a.csv, key: 2, field: name, value: B }";
    workspace.carry(&workspace.propose(actions), 1);
    workspace
        .menba(&["withdraw", "a.csv", "--key", "1", "--reason", "Asked"])
        .expect(0);
    publish(&workspace, "regions@1");
    assert_eq!(workspace.read("fixed-a.csv"), "id,name\n2,B\n");
    workspace.menba(&["replay", "regions@1"]).expect(0);
}
