//! Shorthands for the tests of `check`, `approve` and `publish`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Outcome, Workspace};

/// An assertion named `why`, to append to a pipeline.
pub const ASSERTION: &str = "\
assertions:
  why:
    kind: editorial
    author: maintainer
    statement: Agreed in the minutes of the spring meeting
    reason: agreed
";

impl Workspace {
    /// Runs what is stale, and gives the answer of `check`, whose exit status must agree with it.
    #[track_caller]
    pub fn run_and_check(&self) -> Value {
        self.menba(&["run"]).expect(0);
        self.check_json()
    }

    #[track_caller]
    pub fn check_json(&self) -> Value {
        let outcome = self.menba(&["--json", "check", "regions"]);
        let answer = outcome.json();
        outcome.expect(if answer["publishable"] == true { 0 } else { 1 });
        assert_eq!(answer["blocking"].as_object().unwrap().len(), 13);
        answer
    }

    pub fn publish_as(&self, release: &str, out: &str) -> Outcome {
        self.menba(&["publish", release, "--out", out, "--approve"])
    }

    /// Runs, publishes `regions@1` into `dist`, and verifies it.
    #[track_caller]
    pub fn run_and_publish(&self) {
        self.menba(&["run"]).expect(0);
        self.publish_as("regions@1", "dist").expect(0);
        self.menba(&["verify", "dist"]).expect(0);
    }

    pub fn add_to_pipeline(&self, text: &str) {
        self.write("menba.yaml", self.read("menba.yaml") + text);
    }

    /// Adds a line to the release of [`Workspace::small`].
    pub fn add_to_release(&self, line: &str) {
        let outputs = "    outputs: [out/";
        self.edit("menba.yaml", outputs, &format!("    {line}\n{outputs}"));
    }

    /// Runs a command as a user with a key of their own.
    pub fn menba_as(&self, user: &str, arguments: &[&str]) -> Outcome {
        let mut command = self.command(arguments);
        command.env("MENBA_HOME", self.home().join(user));
        command.output().unwrap().into()
    }

    /// Writes a user's public key to `USER.pub`, and gives it a role.
    #[track_caller]
    pub fn enrol(&self, user: &str, role: &str) {
        let file = format!("{user}.pub");
        self.write(&file, self.menba_as(user, &["key"]).expect(0).stdout);
        self.menba(&["authority", "add", user, &file, "--role", role])
            .expect(0);
    }

    /// The bytes of each file under a folder.
    pub fn files_in(&self, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        fn collect(root: &Path, folder: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) {
            for entry in fs::read_dir(folder).unwrap() {
                let path = entry.unwrap().path();
                if path.is_dir() {
                    collect(root, &path, files);
                } else {
                    files.insert(
                        path.strip_prefix(root).unwrap().into(),
                        fs::read(&path).unwrap(),
                    );
                }
            }
        }
        let mut files = BTreeMap::new();
        collect(&self.path(folder), &self.path(folder), &mut files);
        files
    }

    /// Every name and every byte of a bundle, decompressed.
    pub fn text_of_bundle(&self, folder: &str) -> String {
        let plain = |(path, bytes): (PathBuf, Vec<u8>)| {
            let compressed = path.extension().is_some_and(|it| it == "zst");
            let bytes = if compressed {
                zstd::decode_all(&*bytes).unwrap()
            } else {
                bytes
            };
            format!("{}\n{}\n", path.display(), String::from_utf8_lossy(&bytes))
        };
        self.files_in(folder).into_iter().map(plain).collect()
    }
}

/// Asserts that one set alone blocks, with this count, and gives its first item.
#[track_caller]
pub fn blocked_only_by(answer: &Value, set: &str, count: u64) -> Value {
    let sets = answer["blocking"].as_object().unwrap().iter();
    let counts = sets.map(|(name, set)| (name.as_str(), set["count"].as_u64().unwrap()));
    let filled: Vec<_> = counts.filter(|&(_, count)| count > 0).collect();
    assert_eq!(filled, [(set, count)], "{answer:#}");
    let item = &answer["blocking"][set]["items"][0];
    assert_ne!(item["cure"].as_str().unwrap(), "");
    item.clone()
}

#[track_caller]
pub fn assert_publishable(answer: &Value) {
    assert_eq!(answer["publishable"], true, "{answer:#}");
}

#[track_caller]
pub fn assert_mentions(text: &Value, words: &str) {
    assert!(text.to_string().contains(words), "no {words:?} in {text:#}");
}
