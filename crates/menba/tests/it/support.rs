//! A scratch project, and the `menba` binary run in it as a user would.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use menba_model::Digest;
use menba_testing::shared;
use regex::Regex;
use serde_json::Value;
use tempfile::TempDir;

/// Drops the Antarctic row, and needs only a POSIX shell.
pub const SMALL_PIPELINE: &str = "\
menba: 1
project: small
sources:
  gazetteer:
    license: CC0-1.0
    attribution: The gazetteer
    evidence: bundled
    files:
      raw/regions.csv: { key: code }
steps:
  filter:
    run: sh filter.sh
    code: [filter.sh]
    inputs: [raw/regions.csv]
    outputs:
      out/regions.csv:
        key: code
        from:
          raw/regions.csv: { match: { code: code }, copies: { name: name } }
    excluded:
      raw/regions.csv:
        - { reason: out_of_scope, where: { continent: AN } }
releases:
  regions:
    license: CC0-1.0
    outputs: [out/regions.csv]
";

pub const SMALL_REGIONS: &str = "\
code,name,continent
TR-34,İstanbul,EU
AQ-01,Ross Ice Shelf,AN
NA-KH,Khomas,AF
TR-06,Ankara,AS
";

pub struct Workspace {
    /// Holds `project/` and the user's `home/`.
    folder: TempDir,
    pub environment: Vec<(String, String)>,
}

impl Workspace {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        fs::create_dir(folder.path().join("project")).unwrap();
        Self {
            folder,
            environment: Vec::new(),
        }
    }

    /// [`SMALL_PIPELINE`] with its script and data.
    pub fn small() -> Self {
        let workspace = Self::new();
        workspace.write("menba.yaml", SMALL_PIPELINE);
        workspace.write("raw/regions.csv", SMALL_REGIONS);
        workspace.write(
            "filter.sh",
            "grep -v ',AN$' raw/regions.csv > out/regions.csv\n",
        );
        workspace
    }

    /// One of the worked pipelines on real data.
    pub fn shared(name: &str) -> Self {
        let workspace = Self::new();
        let status = Command::new("sh")
            .arg(shared!("pipelines/lay-out"))
            .arg(name)
            .arg(workspace.root())
            .status();
        assert!(status.unwrap().success());
        workspace
    }

    pub fn root(&self) -> PathBuf {
        self.folder.path().join("project")
    }

    /// `MENBA_HOME`.
    pub fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root().join(relative)
    }

    pub fn blob(&self, digest: Digest) -> PathBuf {
        self.path(".menba/blobs").join(blob_name(digest))
    }

    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Replaces text that must be there.
    #[track_caller]
    pub fn edit(&self, relative: &str, from: &str, to: &str) {
        let text = self.read(relative);
        assert!(text.contains(from), "{relative} lacks {from:?}");
        self.write(relative, text.replace(from, to));
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_menba"));
        command.args(arguments).current_dir(self.root()).env_clear();
        command.envs(
            ["PATH", "HOME"]
                .iter()
                .filter_map(|name| Some((name, std::env::var_os(name)?))),
        );
        command
            .env("MENBA_HOME", self.home())
            .envs(self.environment.iter().cloned());
        command
    }

    pub fn exists(&self, relative: &str) -> bool {
        self.path(relative).exists()
    }

    pub fn menba(&self, arguments: &[&str]) -> Outcome {
        Outcome::from(self.command(arguments).output().unwrap())
    }
}

#[derive(Debug)]
pub struct Outcome {
    /// -1 if a signal ended the process.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }
}

impl Outcome {
    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(
            self.status, status,
            "\nstdout:\n{}\nstderr:\n{}",
            self.stdout, self.stderr
        );
        self
    }

    /// Asserts that stdout or stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let found = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(
            found,
            "no {text:?} in\nstdout:\n{}\nstderr:\n{}",
            self.stdout, self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {self:#?}"))
    }

    /// Status and both streams, with ids, digests, keys and times masked, for a snapshot.
    pub fn snapshot(&self) -> String {
        static MASKS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
            [
                (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "[id]"),
                (r"\b[0-9a-f]{64}\b", "[sha256]"),
                (r"SHA256:[A-Za-z0-9+/]{43}", "[key]"),
                (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "[time]"),
            ]
            .map(|(pattern, mask)| (Regex::new(pattern).unwrap(), mask))
            .into()
        });
        let text = format!(
            "status {}\n--- stdout\n{}--- stderr\n{}",
            self.status, self.stdout, self.stderr
        );
        MASKS.iter().fold(text, |text, (pattern, mask)| {
            pattern.replace_all(&text, *mask).into()
        })
    }
}

/// Where a blob is, under a blob store.
pub fn blob_name(digest: Digest) -> String {
    let digest = digest.to_string();
    format!("{}/{}", &digest[..2], &digest[2..])
}
