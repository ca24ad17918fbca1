//! What git says of a project's own files.

use std::collections::BTreeMap;
use std::path::Path;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GitFacts {
    /// The last commit that changed one of the paths, so that unrelated commits leave it alone.
    pub commit: String,
    /// Whether git tracks every file at the paths.
    pub tracked: bool,
    /// Whether the tracked ones are as that commit has them.
    pub clean: bool,
}

/// Keeps a command line far below every system's limit.
const PATHS_PER_CALL: usize = 500;

/// Gives nothing if there is no git, no repository, or no commit that has any of the paths.
///
/// `paths` are files or folders, from `root`, and are never read as patterns.
pub fn facts(
    root: &Path,
    paths: &[String],
    environment: &BTreeMap<String, String>,
) -> Option<GitFacts> {
    let git = |arguments: &[&str], operands: &[String]| {
        let operands = operands.iter().map(String::as_str);
        menba_system::git(root, environment, arguments.iter().copied().chain(operands))
    };
    let mut commits = Vec::new();
    let (mut tracked, mut clean) = (true, true);
    for paths in paths.chunks(PATHS_PER_CALL) {
        commits.extend(
            git(&["rev-list", "-1", "HEAD", "--"], paths)?
                .lines()
                .map(str::to_owned),
        );
        // With no excludes given, `--others` lists ignored files too.
        tracked &= git(&["ls-files", "--others", "--"], paths)?.is_empty()
            && git(&["ls-files", "--error-unmatch", "--"], paths).is_some();
        clean &= git(
            &["status", "--porcelain", "--untracked-files=no", "--"],
            paths,
        )?
        .is_empty();
    }
    if commits.len() > 1 {
        commits = git(&["merge-base", "--independent"], &commits)?
            .lines()
            .map(str::to_owned)
            .collect();
    }
    let commit = match commits.as_slice() {
        [] => return None,
        [only] => only.clone(),
        // The paths were last changed on different branches, which only a later commit joins.
        _ => git(&["rev-parse", "HEAD"], &[])?.trim().to_owned(),
    };
    Some(GitFacts {
        commit,
        tracked,
        clean,
    })
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn tells_committed_edited_and_untracked_files_apart() {
        let folder = tempfile::tempdir().unwrap();
        let environment = BTreeMap::from([("PATH".to_owned(), std::env::var("PATH").unwrap())]);
        let shell = |script: &str| {
            let commit = "commit() { git add -A; git -c user.name=maintainer -c user.email=maintainer@example.org commit -qm x; git rev-parse HEAD; }";
            let mut shell = Command::new("sh");
            shell
                .args(["-ec", &format!("{commit}; {script}")])
                .current_dir(&folder)
                .env_clear()
                .envs(&environment);
            let output = shell.output().unwrap();
            assert!(output.status.success(), "{output:?}");
            String::from_utf8(output.stdout).unwrap().trim().to_owned()
        };
        let of = |paths: &[&str]| {
            let paths: Vec<String> = paths.iter().map(|&path| path.into()).collect();
            let facts = facts(&folder.path().join("project"), &paths, &environment)?;
            Some((facts.commit, facts.tracked, facts.clean))
        };
        shell("mkdir -p project/raw; echo 1 > project/raw/a; echo '*.big' > .gitignore");
        assert_eq!(of(&["raw/a"]), None);

        let first = shell("git init -q; commit");
        let second = shell("echo 2 > project/b; commit");
        assert_eq!(of(&["raw"]), Some((first.clone(), true, true)));
        let many = [&["b"], ["raw/a"; PATHS_PER_CALL].as_slice()].concat();
        assert_eq!(of(&many), Some((second, true, true)));
        assert_eq!(of(&["raw/*"]), None);

        shell("echo 3 > project/raw/ignored.big");
        assert_eq!(of(&["raw"]), Some((first.clone(), false, true)));
        shell("echo 4 > project/raw/a");
        assert_eq!(of(&["raw/a"]), Some((first, true, false)));
    }
}
