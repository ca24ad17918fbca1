//! Asking git a question.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

/// What finds git and its settings. Inside a hook, `GIT_DIR` and its kin would point away from
/// the folder's own repository.
fn is_passed_on(name: &str) -> bool {
    const NAMES: [&str; 7] = [
        "PATH",
        "HOME",
        "XDG_CONFIG_HOME",
        "SUDO_UID",
        "GIT_EXEC_PATH",
        "GIT_CEILING_DIRECTORIES",
        "GIT_DISCOVERY_ACROSS_FILESYSTEM",
    ];
    NAMES.contains(&name) || name.starts_with("GIT_CONFIG_")
}

/// What git prints in `folder`, or nothing if there is no git or it fails.
///
/// Paths are never read as patterns, and the repository is left as it is.
pub fn git(
    folder: &Path,
    environment: &BTreeMap<String, String>,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Option<String> {
    let output = Command::new("git")
        .args(["--literal-pathspecs", "--no-optional-locks"])
        .args(["-c", "core.fsmonitor=false"])
        .args(arguments)
        .current_dir(folder)
        .env_clear()
        .envs(environment.iter().filter(|(name, _)| is_passed_on(name)))
        .stdin(Stdio::null())
        .output()
        .ok()?;
    // One file name that is not UTF-8 must not cost the whole answer.
    let answer = String::from_utf8_lossy(&output.stdout);
    output.status.success().then(|| answer.into_owned())
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    #[test]
    fn the_folders_own_repository_answers_with_the_users_settings() {
        let folder = tempfile::tempdir().unwrap();
        let environment = [
            ("PATH", &*std::env::var("PATH").unwrap()),
            ("GIT_DIR", "elsewhere"),
            ("GIT_CONFIG_COUNT", "1"),
            ("GIT_CONFIG_KEY_0", "test.word"),
            ("GIT_CONFIG_VALUE_0", "given"),
        ]
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .into();
        let ask = |words: &str| git(folder.path(), &environment, words.split(' '));
        assert_eq!(ask("status"), None);
        ask("init").unwrap();
        assert_eq!(ask("rev-parse --git-dir").unwrap(), ".git\n");
        assert_eq!(ask("config test.word").unwrap(), "given\n");

        for name in [&b"a"[..], b"\xff"] {
            std::fs::write(folder.path().join(OsStr::from_bytes(name)), "").unwrap();
        }
        assert_eq!(ask("ls-files -z --others").unwrap(), "a\0\u{fffd}\0");
        assert_eq!(ask("ls-files --others -- *").unwrap(), "");
    }
}
