use std::fs;

use menba_model::Code;
use menba_records::Format;

use crate::init::*;
use crate::{Action, Command};

fn drafted(files: &[(&str, &str)]) -> (Drafted, Pipeline) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("My data: [2]");
    fs::create_dir(&root).unwrap();
    for (path, text) in files {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), text).unwrap();
    }
    (
        init(&root).unwrap(),
        Pipeline::load(&root.join(FILE_NAME)).unwrap(),
    )
}

fn inputs<'a>(pipeline: &'a Pipeline, step: &str) -> Vec<&'a str> {
    pipeline.steps[step]
        .inputs
        .iter()
        .map(|input| input.name.as_str())
        .collect()
}

#[test]
fn an_empty_folder_gets_an_example_that_is_valid_once_uncommented() {
    let folder = tempfile::tempdir().unwrap();
    assert!(init(folder.path()).unwrap().sources.is_empty());
    let text = fs::read_to_string(folder.path().join(FILE_NAME)).unwrap();
    let example = &text[text.find("menba: 1").unwrap()..];
    assert_eq!(
        Pipeline::parse(&example.replace("\n# ", "\n"))
            .unwrap()
            .releases
            .len(),
        1
    );
}

#[test]
fn never_overwrites() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(FILE_NAME), "mine").unwrap();
    assert_eq!(init(folder.path()).unwrap_err().code(), Code::AlreadyExists);
    assert_eq!(
        fs::read_to_string(folder.path().join(FILE_NAME)).unwrap(),
        "mine"
    );
}

#[test]
fn guesses_keys_and_shards() {
    let (draft, pipeline) = drafted(&[
        (
            "raw/a b.csv",
            "\u{feff}name;id;ISO: code\r\nx;1;NA\r\ny;1;TR\r\n",
        ),
        ("raw/pairs.tsv", "text\tn\na\t1\na\t2\nb\t1\n"),
        ("raw/same.csv", "a\n1\n1\n"),
        ("raw/broken.jsonl", "{\n"),
        ("raw/odd#.csv", "a\n"),
        ("raw/part-1.jsonl", "{\"tags\": [1], \"n\": 1}\n"),
        ("raw/part-2.jsonl", ""),
        ("raw/part-10.jsonl", ""),
        ("requirements.txt", ""),
        ("env/pyvenv.cfg", ""),
        ("env/lib/table.csv", ""),
        ("out/old.csv", ""),
    ]);
    assert_eq!(pipeline.project, "My-data-2");
    let shards = "raw/part-[0-9]*.jsonl";
    assert_eq!(
        draft.sources,
        [
            "raw/a b.csv",
            "raw/broken.jsonl",
            "raw/pairs.tsv",
            shards,
            "raw/same.csv"
        ]
    );
    let profile = |name| &pipeline.file(name).unwrap().profile;
    assert_eq!(profile("raw/a b.csv").key, ["ISO: code"]);
    assert_eq!(profile("raw/pairs.tsv").key, ["text", "n"]);
    assert_eq!(profile(shards).key, ["n"]);
    assert!(profile("raw/same.csv").key.is_empty());
    assert!(
        ["odd#.csv", "broken.jsonl"]
            .iter()
            .all(|it| draft.notes.concat().contains(it)),
        "{draft:?}"
    );
}

#[test]
fn steps_that_would_not_be_valid_become_comments() {
    let stages = "stages:
  a: {cmd: a, deps: [a.csv], outs: [b.csv]}
  b: {cmd: b, deps: [b.csv], outs: [a.csv]}";
    let (draft, _) = drafted(&[("dvc.yaml", stages)]);
    assert!(draft.steps.is_empty());
    assert!(draft.notes[0].contains("cycle"), "{draft:?}");
}

#[test]
fn each_dvc_command_has_its_own_shell_and_each_option_is_named() {
    let stages = "
vars: [a.yaml]
stages:
  s:
    cmd: |
      cd lib
      a | b # it's a pipe

      c > no
    frozen: true
    outs: [{no: {persist: true}}]";
    let (draft, pipeline) = drafted(&[("dvc.yaml", stages)]);
    let Action::Run(execution) = &pipeline.steps["s"].action else {
        panic!("a command")
    };
    let script = "bash -c 'cd lib'\nbash -c 'a | b # it'\\''s a pipe'\nc > no";
    assert_eq!(execution.command, Command::Shell(script.into()));
    assert!(draft.notes[0].contains("`vars`"), "{draft:?}");
    assert!(draft.notes[1].ends_with("`frozen`, `persist`"), "{draft:?}");
}

#[test]
fn dvc_stages_become_steps() {
    let stages = "
stages:
  prepare:
    wdir: src
    cmd: [python prepare.py, 'echo done: yes']
    deps: [prepare.py, ../data/raw.csv]
    params: [seed, {../tuning.json: [depth]}]
    outs: [../data/prepared]
  score:
    cmd: python -m lib.score
    deps: [lib, data/prepared/train.tsv]
    metrics: [{scores.json: {cache: false}}]
  each: {foreach: [1, 2], do: {cmd: 'echo ${item}'}}
  remote: {cmd: copy, deps: ['s3://bucket/a.csv'], outs: [a.csv]}
";
    let (draft, pipeline) = drafted(&[
        ("dvc.yaml", stages),
        ("data/raw.csv", "id\n1\n"),
        ("lib/score.py", ""),
    ]);
    assert_eq!(draft.sources, ["data/raw.csv"]);
    let prepare = &pipeline.steps["prepare"];
    let Action::Run(execution) = &prepare.action else {
        panic!("a command")
    };
    assert_eq!(
        execution.command,
        Command::Shell("cd ./src\npython prepare.py\necho done: yes".into())
    );
    assert_eq!(
        prepare.code,
        ["src/params.yaml", "tuning.json", "src/prepare.py"]
    );
    assert_eq!(
        prepare.outputs["data/prepared"].file.profile.format,
        Format::Files
    );
    assert_eq!(inputs(&pipeline, "score"), ["data/prepared"]);
    assert_eq!(pipeline.steps["score"].code, ["lib"]);
    assert!(
        draft.notes[1].contains("template") && draft.notes[2].contains("outside"),
        "{draft:?}"
    );
}

#[test]
fn a_dvc_path_that_looks_like_a_number_is_kept() {
    let stages = "stages: {copy: {cmd: copy, deps: [2024], outs: [a.csv]}}";
    let (draft, _) = drafted(&[("dvc.yaml", stages), ("2024", "id\n1\n")]);
    assert_eq!(draft.sources, ["2024"]);
}

#[test]
fn a_broken_dvc_file_is_named_and_nothing_is_written() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("dvc.yaml"), "stages: [").unwrap();
    assert!(
        init(folder.path())
            .unwrap_err()
            .message()
            .starts_with("dvc.yaml: ")
    );
    assert!(!folder.path().join(FILE_NAME).exists());
}
