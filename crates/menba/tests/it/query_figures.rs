//! The worked pipelines give figures that were computed without menba, in each scope.

use std::fs;

use menba_testing::shared_test;
use serde_json::{Value, json};

use crate::queries::{ask, file, pluck, publish};
use crate::support::Workspace;

/// Asks in the workspace, of the release, and of the bundle once the project is gone.
fn in_each_scope(
    workspace: &Workspace,
    release: &str,
    check: impl Fn(&dyn Fn(&str) -> Value, bool),
) {
    publish(workspace, release);
    check(&|question| ask(workspace, question), false);
    check(
        &|question| ask(workspace, &format!("{question} --release {release}")),
        false,
    );
    fs::remove_dir_all(workspace.path(".menba")).unwrap();
    fs::remove_file(workspace.path("menba.yaml")).unwrap();
    check(
        &|question| ask(workspace, &format!("{question} --bundle {release}")),
        true,
    );
}

/// Each reason and its count, for one input of one step.
fn excluded(summary: &Value, step: usize, input: usize) -> Value {
    pluck(
        &summary["steps"][step]["inputs"][input]["excluded"],
        &["reason", "count"],
    )
}

#[shared_test]
fn the_regions_pipeline_gives_its_known_figures() {
    let workspace = Workspace::shared("regions");
    in_each_scope(&workspace, "regions@1", |ask, is_bundle| {
        for (key, row, region, country) in [("TR-34", 3372, 3594, 228), ("NA-KH", 2188, 2346, 154)]
        {
            let record = &ask(&format!("trace out/regions.csv --key {key}"))["records"][0];
            assert_eq!(
                (&record["row"], &record["key"]),
                (&json!(row), &json!([key]))
            );
            assert_eq!(pluck(&record["runs"], &["step"]), json!([["join"]]));
            let mut sources = pluck(&record["sources"], &["file", "row", "basis", "class"]);
            sources
                .as_array_mut()
                .unwrap()
                .sort_by_key(Value::to_string);
            let expected = json!([
                ["raw/iso.json", country, "match", "referenced"],
                ["raw/regions.csv", region, "match", "bundled"],
            ]);
            assert_eq!(sources, expected);
        }
        let impact = ask("impact raw/iso.json --key TR");
        assert_eq!(
            pluck(&impact["outputs"], &["file", "count"]),
            json!([["out/regions.csv", 81]])
        );
        assert_eq!(impact["releases"], json!(["regions@1"]));

        let placeholder = &ask("why raw/regions.csv --row 3642")["records"][0];
        assert_eq!(
            pluck(&placeholder["excluded"], &["step", "reason"]),
            json!([["join", "out_of_scope"]])
        );
        if !is_bundle {
            assert_eq!(placeholder["key"], json!(["TR-U-A"]));
            let antarctica = &ask("why raw/iso.json --key AQ")["records"][0];
            assert_eq!(antarctica["excluded"][0]["reason"], "unused");
        }
        let turkey = &ask("why raw/iso.json --key TR --limit 5 --offset 79")["records"][0];
        assert_eq!(turkey["used_by_count"], 81);
        assert_eq!(turkey["used_by"].as_array().unwrap().len(), 2);
        assert_eq!(turkey["values"].is_null(), is_bundle);

        let summary = ask("summary");
        let expected = [
            ("raw/regions.csv", 3987, 3738),
            ("raw/iso.json", 249, 211),
            ("out/regions.csv", 3738, 3738),
        ];
        for (name, records, bundled) in expected {
            assert_eq!(file(&summary, name)["records"], records);
            assert_eq!(
                file(&summary, name)["held"],
                if is_bundle { bundled } else { records }
            );
        }
        assert_eq!(excluded(&summary, 0, 0), json!([["out_of_scope", 249]]));
        assert_eq!(excluded(&summary, 0, 1), json!([["unused", 38]]));
    });
}

#[shared_test]
fn the_lexicon_pipeline_gives_its_known_figures() {
    let workspace = Workspace::shared("lexicon");
    in_each_scope(&workspace, "lexicon@1", |ask, is_bundle| {
        let deniz = &ask("trace out/lexicon.jsonl --key deniz")["records"][0];
        assert_eq!(
            pluck(&deniz["runs"], &["step"]),
            json!([["pronounce"], ["lemmas"]])
        );
        let mut rows = pluck(&deniz["sources"], &["row", "basis"]);
        rows.as_array_mut()
            .unwrap()
            .sort_by_key(|it| it[0].as_u64());
        let expected = json!([
            [891, "reported"],
            [2046, "match"],
            [3189, "reported"],
            [3280, "reported"],
            [4388, "reported"]
        ]);
        assert_eq!(rows, expected);

        let used = &ask("why raw/treebank.conllu --row 891")["records"][0]["used_by"];
        assert_eq!(
            pluck(used, &["file", "key"]),
            json!([["out/lexicon.jsonl", ["deniz"]]])
        );
        let path = json!([
            ["raw/treebank.conllu", null],
            ["work/lemmas.jsonl", "lemmas"],
            ["out/lexicon.jsonl", "pronounce"]
        ]);
        assert_eq!(pluck(&used[0]["path"], &["file", "step"]), path);

        let summary = ask("summary");
        let expected = [
            ("raw/treebank.conllu", 6863, 1616),
            ("work/lemmas.jsonl", 1954, 0),
            ("raw/pronunciations.tsv", 7266, 513),
            ("out/lexicon.jsonl", 513, 513),
        ];
        for (name, records, bundled) in expected {
            assert_eq!(file(&summary, name)["records"], records);
            assert_eq!(
                file(&summary, name)["held"],
                if is_bundle { bundled } else { records }
            );
        }
        assert_eq!(summary["steps"][0]["inputs"][0]["kept"], 1616 + 2500);
        assert_eq!(excluded(&summary, 0, 0), json!([["out_of_scope", 2747]]));
        assert_eq!(excluded(&summary, 1, 0), json!([["unverifiable", 1441]]));
        assert_eq!(
            excluded(&summary, 1, 1),
            json!([["unused", 6718], ["duplicate", 35]])
        );
    });
}
