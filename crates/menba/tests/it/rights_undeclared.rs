//! Terms that `menba.yaml` leaves out or understates, and that the gate finds for itself.

use std::fs;

use crate::gate_support::{assert_mentions, assert_publishable, blocked_only_by};
use crate::rights::{RIGHTS, release_under, source_under};
use crate::support::{SMALL_PIPELINE, Workspace};

const NON_COMMERCIAL: &str = "CC-BY-NC-4.0";

/// A pipeline that releases the first record of one file of the source `copy`.
fn reuse(source: &str, file: &str) -> String {
    format!(
        "menba: 1
project: small
sources:
  copy: {{ {source} }}
steps:
  first:
    run: head -2 {file} > out/first.csv
    inputs: [{file}]
    outputs:
      out/first.csv: {{ key: code, from: {{ {file}: whole }} }}
releases:
  regions:
    license: CC0-1.0
    outputs: [out/first.csv]
"
    )
}

fn reuse_as_free(file: &str) -> String {
    let source = format!("license: CC0-1.0, files: {{ {file}: {{ key: code }} }}");
    reuse(&source, file)
}

fn copy(workspace: &Workspace, from: &str, to: &str) {
    workspace.write(to, workspace.read(from));
}

#[track_caller]
fn assert_non_commercial(workspace: &Workspace, because: &str) {
    let item = blocked_only_by(&workspace.run_and_check(), RIGHTS, 1);
    assert_mentions(&item["cause"], "non-commercial");
    assert_mentions(&item["cause"], because);
}

#[test]
fn a_bundle_keeps_its_signed_licence() {
    let upstream = Workspace::small();
    release_under(&upstream, NON_COMMERCIAL);
    upstream.edit("raw/regions.csv", "İstanbul", "CC0-1.0");
    upstream.edit(
        "menba.yaml",
        "{ key: code }",
        "{ key: code, license_field: false }",
    );
    upstream.run_and_publish();
    let workspace = Workspace::new();
    fs::rename(upstream.path("dist"), workspace.path("vendor")).unwrap();
    workspace.write("key.pub", upstream.menba(&["key"]).stdout);
    let (bundle, file) = (
        "bundle: vendor, trust: key.pub",
        "vendor/data/out/regions.csv",
    );

    workspace.write("menba.yaml", reuse_as_free(file));
    workspace.edit("menba.yaml", "{ key: code }", "{ license_field: false }");
    assert_non_commercial(&workspace, "`out/regions.csv` of regions@1");

    let by_field = format!("{bundle}, files: {{ {file}: {{ license_field: name }} }}");
    workspace.write("menba.yaml", reuse(&by_field, file));
    let answer = workspace.run_and_check();
    assert_mentions(&answer["blocking"][RIGHTS], "non-commercial");

    workspace.write(
        "menba.yaml",
        reuse(&format!("{bundle}, license: CC0-1.0"), file),
    );
    workspace.menba(&["run"]).expect(0).says("cannot loosen");
    assert_non_commercial(&workspace, "the signed release regions@1");
    release_under(&workspace, NON_COMMERCIAL);
    workspace.run_and_publish();
}

#[test]
fn a_source_keeps_the_terms_of_the_output_whose_bytes_it_has() {
    let workspace = source_under(&format!("    license: {NON_COMMERCIAL}"));
    workspace.menba(&["run"]).expect(0);
    copy(&workspace, "out/regions.csv", "raw/shard-1.csv");
    workspace.write("raw/shard-2.csv", "code,name,continent\nXX-01,Other,EU\n");
    workspace.write("menba.yaml", reuse_as_free("raw/shard-*.csv"));
    workspace.edit("menba.yaml", "head -2 raw/shard-*", "head -2 raw/shard-1");
    assert_non_commercial(&workspace, "`out/regions.csv` from the step `filter`");

    // The terms also outlive a second round.
    copy(&workspace, "out/first.csv", "raw/again.csv");
    workspace.write("menba.yaml", reuse_as_free("raw/again.csv"));
    assert_non_commercial(&workspace, "`out/first.csv` from the step `first`");
    release_under(&workspace, NON_COMMERCIAL);
    workspace.run_and_publish();
    let page = workspace.read("dist/ATTRIBUTION.md");
    assert!(
        page.contains("Credit: The gazetteer\n  - Licence: CC-BY-NC-4.0"),
        "{page}"
    );
}

#[test]
fn a_published_output_passes_on_the_licence_of_its_release() {
    let workspace = source_under("    license: CC-BY-4.0");
    release_under(&workspace, NON_COMMERCIAL);
    workspace.add_to_release("accepts: [CC-BY-4.0]");
    workspace.run_and_publish();
    copy(&workspace, "dist/data/out/regions.csv", "raw/copy.csv");
    workspace.write("menba.yaml", reuse_as_free("raw/copy.csv"));
    assert_non_commercial(&workspace, "`out/regions.csv`");
    release_under(&workspace, NON_COMMERCIAL);
    assert_publishable(&workspace.check_json());
}

#[test]
fn an_output_passes_on_the_licences_of_its_records() {
    let workspace = source_under("");
    workspace.edit(
        "menba.yaml",
        "{ key: code }",
        "{ key: code, license_field: terms }",
    );
    workspace.write(
        "raw/regions.csv",
        "code,name,terms,continent\nA,a,CC-BY-NC-4.0,EU\n",
    );
    workspace.write(
        "filter.sh",
        "cut -d, -f1,2 raw/regions.csv > out/regions.csv",
    );
    workspace.menba(&["run"]).expect(0);
    copy(&workspace, "out/regions.csv", "raw/copy.csv");
    let (first, second) = (workspace.read("menba.yaml"), reuse_as_free("raw/copy.csv"));
    let part = |text: &str, from: &str, to: &str| {
        let (_, rest) = text.split_once(from).unwrap();
        rest.split_once(to).unwrap().0.to_owned()
    };
    let both = second
        .replace(
            "sources:\n",
            &format!("sources:\n{}", part(&first, "sources:\n", "steps:")),
        )
        .replace(
            "steps:\n",
            &format!("steps:\n{}", part(&first, "steps:\n", "releases:")),
        );
    workspace.write("menba.yaml", both);
    assert_non_commercial(&workspace, "`out/regions.csv`");
}

#[test]
fn a_source_does_not_inherit_from_its_own_copy() {
    let workspace = source_under(&format!("    license: {NON_COMMERCIAL}"));
    workspace.edit("raw/regions.csv", "AQ-01,Ross Ice Shelf,AN\n", "");
    workspace.menba(&["run"]).expect(0);
    assert_eq!(
        workspace.read("raw/regions.csv"),
        workspace.read("out/regions.csv")
    );
    workspace.write("menba.yaml", SMALL_PIPELINE.replace("gazetteer", "renamed"));
    assert_publishable(&workspace.run_and_check());
}

#[test]
fn a_column_of_licences_must_be_declared() {
    let workspace = Workspace::small();
    let with_column = |name: &str, values: [&str; 3]| {
        let rows = (0..).zip(values).map(|(n, it)| format!("R{n},n,{it},EU\n"));
        let text = format!("code,name,{name},continent\n{}", String::from_iter(rows));
        workspace.write("raw/regions.csv", text);
        workspace.run_and_check()
    };
    assert_publishable(&with_column("school", ["MIT", "MIT", "Intel"]));
    assert_publishable(&with_column("licence_plate", ["34 A 1", "06 B 2", ""]));
    assert_publishable(&with_column("topic", ["GPL-3.0-only", "maps", "rivers"]));
    for (name, values) in [
        ("license", ["MIT", "", "MIT"]),
        ("license", ["other", "unknown", "cc-by-nc-4.0"]),
        ("x", ["CC0-1.0", "CC-BY-NC-4.0", "other"]),
    ] {
        let item = blocked_only_by(&with_column(name, values), RIGHTS, 1);
        assert_mentions(&item["cure"], &format!("`license_field: {name}`"));
    }
    workspace.edit(
        "menba.yaml",
        "{ key: code }",
        "{ key: code, license_field: false }",
    );
    workspace.run_and_publish();
}

#[test]
fn a_licence_field_is_found_where_it_is_nested_and_seldom_filled() {
    let workspace = Workspace::new();
    let line = |row| {
        let licenses = if row == 2345 {
            r#"["MIT","CC-BY-NC-4.0"]"#
        } else {
            "null"
        };
        format!("{{\"code\":{row},\"meta\":{{\"licenses\":{licenses}}}}}\n")
    };
    workspace.write("raw/texts.jsonl", String::from_iter((1..3000).map(line)));
    let pipeline = reuse_as_free("raw/texts.jsonl");
    workspace.write("menba.yaml", pipeline.replace("first.csv", "first.jsonl"));
    let item = blocked_only_by(&workspace.run_and_check(), RIGHTS, 1);
    assert_mentions(&item["cure"], "`license_field: /meta/licenses`");
    workspace.edit(
        "menba.yaml",
        "{ key: code }",
        "{ license_field: /meta/licenses }",
    );
    assert_mentions(
        &workspace.run_and_check()["blocking"][RIGHTS],
        "is under MIT",
    );
}

#[test]
fn a_table_under_code_must_be_a_source_or_the_project_s_own() {
    let workspace = Workspace::small();
    workspace.edit("menba.yaml", "code: [filter.sh]", "code: [filter.sh, lib]");
    workspace.write("lib/requirements.txt", "pandas\nnumpy\n");
    workspace.write(
        "lib/settings.json",
        r#"{"n": 1, "rules": [{"a": 1}, {"a": 2}]}"#,
    );
    assert_publishable(&workspace.run_and_check());

    workspace.write("lib/names.csv", "code,name\nTR,Türkiye\n");
    workspace.write(
        "lib/tables/iso.json",
        r#"{"3166": [{"a": "TR"}, {"a": "NA"}]}"#,
    );
    let item = blocked_only_by(&workspace.run_and_check(), RIGHTS, 2);
    assert_mentions(&item["cure"], "own: [lib/names.csv]");
    workspace.add_to_pipeline("own: [lib/*.csv]\n");
    let item = blocked_only_by(&workspace.check_json(), RIGHTS, 1);
    assert_eq!(item["file"], "lib/tables/iso.json");
    workspace.edit("menba.yaml", "own: [", "own: [lib/tables, ");
    workspace.run_and_publish();
}

#[test]
fn a_column_of_licences_is_found_in_a_late_compressed_shard() {
    let workspace = Workspace::new();
    let pipeline = "menba: 1
project: shards
sources:
  crawl: { license: CC0-1.0, files: { raw/*.jsonl.zst: {} } }
steps:
  count:
    run: (echo n; ls raw | wc -l) > total.csv
    inputs: [raw/*.jsonl.zst]
    outputs:
      total.csv: { from: { raw/*.jsonl.zst: whole } }
releases:
  regions: { license: CC0-1.0, outputs: [total.csv] }
";
    workspace.write("menba.yaml", pipeline);
    let write = |shard: u32, record: &str| {
        let packed = zstd::encode_all(format!("{record}\n").repeat(100).as_bytes(), 1);
        workspace.write(format!("raw/{shard:02}.jsonl.zst"), packed.unwrap());
    };
    (0..20).for_each(|shard| write(shard, r#"{"text": "a"}"#));
    assert_publishable(&workspace.run_and_check());
    write(17, r#"{"text": "a", "license": "CC-BY-NC-4.0"}"#);
    let item = blocked_only_by(&workspace.run_and_check(), RIGHTS, 1);
    assert_mentions(&item["cure"], "`license_field: license`");
}
