use menba_closure::graph::Editorial;
use menba_model::vocabulary::{EvidenceClass, RunKind};
use menba_model::{Error, Result};
use menba_records::{Compression, Format};
use menba_testing::{shared, shared_test};

use crate::rule::Rest;
use crate::*;

const SMALL: &str = "\
menba: 1
project: small
sources:
  people:
    license: CC0-1.0
    files:
      raw/a.csv: { key: id }
steps:
  clean:
    run: sh clean.sh
    code: [clean.sh]
    inputs: [raw/a.csv]
    outputs:
      out/a.csv:
        key: id
        from:
          raw/a.csv: { match: { id: id } }
    excluded:
      raw/a.csv:
        - { reason: unused, rest: 5 }
releases:
  small:
    outputs: [out/a.csv]
";

fn edited(from: &str, to: &str) -> Result<Pipeline> {
    assert!(SMALL.contains(from), "{from}");
    Pipeline::parse(&SMALL.replacen(from, to, 1))
}

fn told(error: &Error) -> String {
    format!("{error}\n{}", error.hint().unwrap())
}

fn exclusion(rule: &str) -> Excluded {
    let pipeline = edited("rest: 5", rule).unwrap();
    pipeline.steps["clean"].excluded["raw/a.csv"][0]
        .takes
        .clone()
}

#[shared_test]
fn reads_the_worked_pipelines() {
    let shared = shared!("pipelines");
    let regions = Pipeline::load(&shared.join("regions/menba.yaml")).unwrap();
    assert_eq!(
        regions.sources["iso-3166"].evidence,
        EvidenceClass::Referenced
    );
    let lexicon = Pipeline::load(&shared.join("lexicon/menba.yaml")).unwrap();
    assert_eq!(lexicon.steps["pronounce"].upstream, ["lemmas"]);
    assert_eq!(
        lexicon.file("raw/treebank.conllu").unwrap().profile.key,
        ["sent_id", "id"]
    );
}

#[test]
fn each_mistake_gives_its_line_and_cure() {
    let rule = "{ match: { id: id } }";
    let file = "raw/a.csv: { key: id }";
    let code = "code: [clean.sh]";
    let released = "outputs: [out/a.csv]";
    let cases: &[(&str, &str, usize, &str)] = &[
        ("menba: 1", "menba: 2\nlater: key", 1, "upgrade menba"),
        ("menba: 1", "menba: one", 1, "write `menba: 1`"),
        ("menba: 1\n", "", 1, "`menba` is missing"),
        ("project: small\n", "", 1, "needs `project`"),
        ("project: small", "project: a/b", 2, "cannot be a name"),
        (
            "project: small",
            "project: a\nledger: mine",
            3,
            "id of a ledger",
        ),
        (
            "project: small",
            "project: a\nproject: b",
            3,
            "repeated from line 2",
        ),
        ("project: small", "project: \"a\\0\"", 2, "NUL"),
        ("project: small", "project: a: b", 2, "not valid YAML"),
        ("project: small", "project: &a [*a]", 2, "its own anchor"),
        ("releases:", "---\nreleases:", 22, "second YAML document"),
        ("license:", "licence:", 5, "nearest known key is `license`"),
        ("CC0-1.0", "CC-BY-4", 5, "did you mean `CC-BY-4.0`"),
        ("CC0-1.0", "MIT AND", 5, "not an SPDX"),
        ("CC0-1.0", "", 5, "missing"),
        (
            "license: CC0-1.0",
            "evidence: bundle",
            5,
            "did you mean `bundled`",
        ),
        ("license: CC0-1.0", "trust: key.pub", 5, "has `bundle`"),
        ("license: CC0-1.0", "bundle: up", 4, "needs `trust`"),
        (
            "license: CC0-1.0",
            "bundle: up\n    trust: k",
            8,
            "not in the source's bundle",
        ),
        (file, "", 4, "has no files"),
        (file, "/raw/a.csv:", 7, "is absolute"),
        (file, "raw/../../a.csv:", 7, "leave the project"),
        (file, "./.Menba/a.csv:", 7, "holds the ledger"),
        (file, "./:", 7, "whole project"),
        (file, "raw/[a.csv:", 7, "not a valid glob"),
        (file, "raw/a.csv#t:", 7, "read as csv"),
        (file, "raw/a.json#items:", 7, "JSON pointer"),
        (file, "raw/a.csv:\n      ./raw/a.csv:", 8, "is repeated"),
        (file, "raw/a.bin: { key: id }", 7, "read as opaque"),
        (file, "raw/a.bin: { private: id }", 7, "that has fields"),
        (
            file,
            "raw/*.csv: { fetch: 'http://localhost/a' }",
            7,
            "one file",
        ),
        ("key: id }", "key: [id, id] }", 7, "listed twice"),
        ("key: id }", "delimiter: ab }", 7, "one ASCII character"),
        (
            "key: id }",
            "encoding: klingon }",
            7,
            "not a known encoding",
        ),
        ("key: id }", "skip: -1 }", 7, "whole number"),
        ("key: id }", "retain: no }", 7, "`true` or `false`"),
        ("key: id }", "fetch: 'file:///a' }", 7, "HTTP or HTTPS"),
        (
            "steps:",
            "  other:\n    files: { raw/*.csv: }\nsteps:",
            9,
            "one licence",
        ),
        ("run: sh clean.sh", "run: []", 10, "names no program"),
        ("    run: sh clean.sh\n", "", 9, "one of `run` and `curate`"),
        (
            "run: sh clean.sh",
            "curate: { input: raw/a.csv, release: a@1 }",
            11,
            "`curate` step",
        ),
        (code, "code: [raw]", 9, "list data under `inputs`"),
        (code, "code: [out]", 14, "code of the step"),
        (code, "tools: [raw]", 9, "holds `raw/a.csv`"),
        (code, "tools: [..]", 9, "holds the whole project"),
        (code, "tools: [.menba/blobs]", 9, "ledger"),
        (code, "limits: { time: soon }", 11, "`90s`"),
        (code, "limits: { memory: 512 }", 11, "`512MB`"),
        (code, "env: { MENBA_LINEAGE: x }", 11, "cannot set"),
        ("[raw/a.csv]", "[raw/a.csv, raw/a.csv]", 12, "listed twice"),
        (
            "[raw/a.csv]",
            "[raw/a.csv, raw/b.csv]",
            12,
            "did you mean `raw/a.csv`",
        ),
        (
            "[raw/a.csv]",
            "[raw/a.csv, out/a.csv]",
            9,
            "`clean` needs `clean`",
        ),
        ("[raw/a.csv]", "[]", 17, "not an input of the step"),
        (
            "      out/a.csv:",
            "      raw/a.csv:",
            14,
            "already a file of the source",
        ),
        (
            "      out/a.csv:",
            "      raw/a.csv/b.csv:",
            14,
            "overlaps `raw/a.csv`",
        ),
        (
            "      out/a.csv:",
            "      raw/*.csv:",
            14,
            "overlaps `raw/a.csv`",
        ),
        ("      out/a.csv:", "      menba.yaml:", 14, "would replace"),
        (
            "releases:",
            "  again: { run: x, outputs: { out/a.csv: } }\nreleases:",
            21,
            "already made by",
        ),
        (
            "releases:",
            "  again: { run: x, outputs: { out/: } }\nreleases:",
            21,
            "overlaps `out/a.csv`",
        ),
        (
            "releases:",
            "  again: { run: x }\nreleases:",
            21,
            "has no outputs",
        ),
        (rule, "all", 17, "`whole` or `none`"),
        (rule, "{ copies: { a: a } }", 17, "one of `match` and `by`"),
        (rule, "{ match: id }", 17, "OUTPUT_FIELD"),
        (rule, "{ by: position, many: all }", 17, "`match` rule"),
        (
            rule,
            "{ by: reported, role: rights_basis }",
            17,
            "boundary_basis",
        ),
        (
            rule,
            "{ match: { id: id }, as: { n: number } }",
            17,
            "does not compare",
        ),
        ("rest: 5", "rest: 101%", 20, "count nor a share"),
        ("rest: 5", "rest: 5, where: { a: b }", 20, "exactly one"),
        ("rest: 5", "same: [id]", 20, "go together"),
        ("unused", "duplicate", 20, "go together"),
        ("rest: 5", "where: {}", 20, "no test"),
        (
            "rest: 5",
            "where: { a: { regex: '(' } }",
            20,
            "unclosed group",
        ),
        (
            "rest: 5 }",
            "rest: 5 }\n        - { reason: stale, rest: 1 }",
            21,
            "after `rest`",
        ),
        (released, "outputs: [out/b.csv]", 23, "no step makes"),
        (released, "outputs: []", 22, "has no outputs"),
        (
            released,
            "outputs: out/a.csv\n    checks: [clean]",
            24,
            "not a validation",
        ),
        (
            released,
            "outputs: out/a.csv\n    checks: [lint]",
            24,
            "no step `lint`",
        ),
        (
            released,
            "outputs: out/a.csv\n    depends: [small]",
            24,
            "NAME@VERSION",
        ),
        (
            released,
            "outputs: out/a.csv\n    crosswalk: out/a.csv",
            24,
            "profile: corpus",
        ),
        (
            released,
            "outputs: out/a.csv\n    cleared: { file: raw/a.csv }",
            24,
            "not an output of the release",
        ),
        (
            released,
            "outputs: out/a.csv\n    fixtures: { file: raw/a.csv, key: [a, b] }",
            24,
            "gives 2",
        ),
        (
            released,
            "outputs: out/a.csv\n    fixtures: { file: b.csv }",
            24,
            "neither a source",
        ),
    ];
    for (from, to, line, words) in cases {
        let Err(error) = edited(from, to) else {
            panic!("accepted: {to}")
        };
        let told = told(&error);
        assert!(
            told.starts_with(&format!("menba.yaml, line {line}: ")) && told.contains(words),
            "{to}\n{told}"
        );
    }
}

#[test]
fn scalars_are_text_as_written() {
    let Excluded::Where(tests) = exclusion("where: { no: [NA, no, 007, 1.0, null, ~, 0x1F, ''] }")
    else {
        panic!("a `where` rule");
    };
    let values = ["NA", "no", "007", "1.0", "null", "~", "0x1F", ""].map(String::from);
    assert_eq!(tests, [("no".to_owned(), Test::OneOf(values.to_vec()))]);
}

#[test]
fn a_share_is_exact() {
    assert_eq!(
        exclusion("rest: 0.25%"),
        Excluded::Rest(Rest::PerMillion(2500))
    );
    assert!(Rest::PerMillion(2500).allows(1, 400));
    assert!(!Rest::PerMillion(2500).allows(1, 399));
    assert_eq!(Rest::PerMillion(2500).to_string(), "0.25%");
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let saved = Pipeline::parse(&format!("\u{feff}{}", SMALL.replace('\n', "\r\n"))).unwrap();
    assert_eq!(
        format!("{saved:?}"),
        format!("{:?}", Pipeline::parse(SMALL).unwrap())
    );
}

#[test]
fn limits_hold_after_aliases_are_expanded() {
    let mut text = format!("a0: &a0 {}\n", "x".repeat(100));
    for level in 1..9 {
        text += &format!(
            "a{level}: &a{level} [{}]\n",
            format!("*a{}, ", level - 1).repeat(10)
        );
    }
    assert!(told(&Pipeline::parse(&text).unwrap_err()).contains("16 MiB"));
    let deep = format!("a: {}{}", "[".repeat(130), "]".repeat(130));
    assert!(told(&Pipeline::parse(&deep).unwrap_err()).contains("128"));
    let long = "#".repeat(yaml::SIZE_LIMIT + 1);
    assert!(told(&Pipeline::parse(&long).unwrap_err()).contains("16 MiB"));
}

#[test]
fn resolves_steps_files_and_bundles() {
    let pipeline = Pipeline::parse(
        "
menba: 1
project: wide
sources:
  dump:
    files:
      ./raw/dump.db#senses: &keyed { key: id }
      raw/dump.db#words: { <<: *keyed, private: name }
      raw/part-*.log.GZ: { format: jsonl }
      raw/scans/:
  upstream: { bundle: vendor/regions, trust: vendor/key.pub }
steps:
  fix:
    curate: { input: work/a.csv, release: fixes@1 }
    outputs: { out/a.csv: { editorial: [name] } }
  make:
    run: [python3, make.py, 1.0]
    inputs: [vendor/regions/data/out/regions.csv, 'raw/dump.db#words']
    outputs: { work/a.csv: }
    limits: { time: 1m 30s, memory: 1GiB }
",
    )
    .unwrap();
    assert_eq!(Vec::from_iter(pipeline.steps.keys()), ["make", "fix"]);
    assert_eq!(pipeline.steps["fix"].kind, RunKind::Curation);
    let editorial = Some(Editorial::Fields(vec!["name".into()]));
    assert_eq!(pipeline.output("out/a.csv").unwrap().1.editorial, editorial);

    let words = pipeline.file("raw/dump.db#words").unwrap();
    assert_eq!(
        (words.path.as_str(), words.profile.within.as_deref()),
        ("raw/dump.db", Some("words"))
    );
    assert_eq!(words.profile.key, ["id"]);
    let shards = pipeline.file("raw/part-*.log.GZ").unwrap();
    assert!(shards.is_glob);
    assert_eq!(shards.profile.compression, Some(Compression::Gzip));
    assert_eq!(
        pipeline.file("raw/scans").unwrap().profile.format,
        Format::Files
    );

    let make = &pipeline.steps["make"];
    assert_eq!(make.inputs[0].provider, Provider::Source("upstream".into()));
    assert!(
        pipeline
            .source_file(&make.inputs[0].name)
            .unwrap()
            .1
            .profile_from_bundle
    );
    let Action::Run(execution) = &make.action else {
        panic!("a command")
    };
    assert_eq!(
        execution.command,
        Command::Argv(["python3", "make.py", "1.0"].map(String::from).to_vec())
    );
    assert_eq!(
        execution.limits,
        Limits {
            time_ms: Some(90_000),
            memory_bytes: Some(1 << 30)
        }
    );
}

#[test]
fn credentials_are_stripped_and_never_repeated() {
    for (written, stored) in [
        ("https://me:hunter2@example.org/a", "https://example.org/a"),
        ("https://hunter2@example.org/a@1", "https://example.org/a@1"),
        (
            "https://me:hunter2/x@example.org/a",
            "https://example.org/a",
        ),
        ("me:hunter2@example.org/db", "example.org/db"),
        (
            "https://example.org/a?Access_Token=hunter2&v=1",
            "https://example.org/a?v=1",
        ),
        (
            "https://example.org/a?X-Amz-Signature=hunter2#top",
            "https://example.org/a#top",
        ),
        (
            "https://example.org/a#token=hunter2",
            "https://example.org/a",
        ),
        (
            "jdbc:sqlserver://example.org;password=hunter2",
            "jdbc:sqlserver://example.org",
        ),
    ] {
        let pipeline = edited("license: CC0-1.0", &format!("url: '{written}'")).unwrap();
        assert_eq!(pipeline.sources["people"].url.as_deref(), Some(stored));
        assert_eq!(pipeline.warnings.len(), 1);
        assert!(!format!("{pipeline:?}").contains("hunter2"));
    }
    let plain = edited(
        "license: CC0-1.0",
        "url: 'https://example.org:8/@me?q=a@b&&x#y'",
    )
    .unwrap();
    assert!(plain.warnings.is_empty());

    let pipeline = edited("key: id }", "fetch: 'https://example.org/a?sig=hunter2' }").unwrap();
    assert!(!format!("{pipeline:?}").contains("hunter2"));
    let fetch = pipeline
        .source_file("raw/a.csv")
        .unwrap()
        .1
        .fetch
        .as_ref()
        .unwrap();
    assert_eq!(fetch.to_string(), "https://example.org/a");
    assert_eq!(fetch.with_credentials().query(), Some("sig=hunter2"));
}

#[test]
fn a_missing_file_and_one_in_another_encoding_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(FILE_NAME);
    assert!(told(&Pipeline::load(&path).unwrap_err()).contains("menba init"));
    std::fs::write(&path, b"menba: 1\nproject: caf\xe9\n").unwrap();
    assert!(told(&Pipeline::load(&path).unwrap_err()).contains("line 2: the text is not UTF-8"));
}

#[test]
fn data_paths_are_each_shard_and_output() {
    let folder = tempfile::Builder::new().prefix("[a]").tempdir().unwrap();
    let root = folder.path();
    for name in ["1.csv", "notes.txt"] {
        std::fs::write(root.join(name), "").unwrap();
    }
    let pipeline = Pipeline::parse(&SMALL.replace("raw/a.csv", "'*.csv'")).unwrap();
    let expected = [root.join("1.csv"), root.join("out/a.csv")];
    assert_eq!(pipeline.data_paths(root), expected);
}
