//! The worked pipelines on real data, whose figures were computed without menba.

use std::process::Command;

use menba_records::LineageTable;
use menba_testing::{shared, shared_test};

use crate::tests::*;

/// Runs the project's scripts.
fn laid_out(project: &str, scripts: &[&str]) -> Case {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    assert!(
        Command::new("sh")
            .arg(shared!("pipelines/lay-out"))
            .arg(project)
            .arg(root)
            .status()
            .unwrap()
            .success()
    );
    for name in ["work", "out", "lineage"] {
        std::fs::create_dir(root.join(name)).unwrap();
    }
    for script in scripts {
        let mut python = Command::new("python3");
        python
            .arg(script)
            .current_dir(root)
            .env("MENBA_LINEAGE", "lineage");
        assert!(python.status().unwrap().success());
    }
    let mut case = Case::default();
    for entry in walkdir::WalkDir::new(root).min_depth(2) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(root).unwrap().to_str().unwrap();
        let bytes = std::fs::read(&path).unwrap();
        match name.strip_prefix("lineage/") {
            Some(name) => case.reports.push((name.into(), bytes)),
            None => case.files.extend([(name.into(), bytes)]),
        }
    }
    case.pipeline = std::fs::read_to_string(root.join("menba.yaml")).unwrap();
    case
}

fn counts(found: &Found, input: &str) -> Vec<(&'static str, usize)> {
    let excluded = found.excluded(input).into_iter();
    excluded
        .map(|(reason, rows)| (reason, rows.len()))
        .collect()
}

/// The step evaluated with each line of the pipeline edited or taken out.
fn without(case: &Case, step: &str, edit: impl Fn(&str) -> Option<String>) -> Found {
    let lines: Vec<_> = case.pipeline.lines().filter_map(edit).collect();
    let pipeline = lines.join("\n");
    Case {
        pipeline,
        ..case.clone()
    }
    .evaluate_step(step)
    .unwrap()
}

#[shared_test]
fn regions() {
    let case = laid_out("regions", &["join.py"]);
    let found = case.evaluate_step("join").unwrap();
    found.assert_clean();
    assert_eq!(counts(&found, "raw/regions.csv"), [("out_of_scope", 249)]);
    assert!(found.excluded("raw/regions.csv")[0].1.contains(&3642));
    assert_eq!(counts(&found, "raw/iso.json"), [("unused", 38)]);
    let (regions, countries) = (found.edges(0), found.edges(1));
    assert_eq!(regions.len(), 3738);
    assert!(regions.contains(&(3372, 3594)) && countries.contains(&(3372, 228)));
    assert!(regions.contains(&(2188, 2346)) && countries.contains(&(2188, 154)));
    assert_eq!(countries.iter().filter(|edge| edge.1 == 228).count(), 81);
    assert_eq!(found.partition("raw/iso.json").included.count, 211);

    let cut = |piece: &str| without(&case, "join", |line| Some(line.replace(piece, "")));
    assert_eq!(cut(", optional: true").unsupported().len(), 7);
    cut("- { reason: unused, rest: 25% }").warning("38 records of `raw/iso.json`");
}

#[shared_test]
fn lexicon() {
    let mut case = laid_out("lexicon", &["lemmas.py", "pronounce.py"]);
    let lemmas = case.evaluate_step("lemmas").unwrap();
    lemmas.assert_clean();
    assert_eq!(
        counts(&lemmas, "raw/treebank.conllu"),
        [("out_of_scope", 2747)]
    );
    case.reports.clear();
    let found = case.evaluate_step("pronounce").unwrap();
    found.assert_clean();
    assert_eq!(
        counts(&found, "work/lemmas.jsonl"),
        [("unverifiable", 1441)]
    );
    assert_eq!(
        counts(&found, "raw/pronunciations.tsv"),
        [("duplicate", 35), ("unused", 6718)]
    );

    let [entries, tokens] = [found.edges(0), lemmas.edges(0)].map(LineageTable::from_pairs);
    let reached = entries.compose(&tokens).unwrap();
    assert_eq!(reached.inputs().unwrap().count(), 1616);
    let deniz = found
        .edges(1)
        .into_iter()
        .find(|edge| edge.1 == 2046)
        .unwrap()
        .0;
    assert_eq!(reached.inputs_of(deniz).unwrap(), [891, 3189, 3280, 4388]);
}
