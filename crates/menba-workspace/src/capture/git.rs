//! Finds the commit that holds a project's own files, byte for byte.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use menba_closure::graph::Part;

use crate::listing::is_litter;

/// Keeps a command line far below every system's limit.
const PATHS_PER_CALL: usize = 500;

/// The last commit that changed one of `paths`, so that unrelated commits leave it alone, if what
/// it has at them is the files of `parts` as they are in the project.
///
/// `paths` are files or folders, from `root`, and are never read as patterns.
pub fn commit_holding(
    root: &Path,
    paths: &[&str],
    parts: &[&Part],
    environment: &BTreeMap<String, String>,
) -> Option<String> {
    let git = |arguments: &[&str], operands: &[&str]| {
        let mut answer = String::new();
        for operands in operands.chunks(PATHS_PER_CALL) {
            answer += &menba_system::git(root, environment, arguments.iter().chain(operands))?;
        }
        Some(answer)
    };
    let commits = git(&["rev-list", "-1", "HEAD", "--"], paths)?;
    let mut commits = Vec::from_iter(BTreeSet::from_iter(commits.lines())).join("\n");
    if commits.contains('\n') {
        commits = git(
            &["merge-base", "--independent"],
            &Vec::from_iter(commits.lines()),
        )?;
    }
    // The paths were last changed on different branches, which only a later commit joins.
    if commits.trim().contains('\n') {
        commits = git(&["rev-parse"], &["HEAD"])?;
    }
    let commit = commits.lines().next()?;

    // Where a shallow clone's history is cut off, every file seems to have just been added.
    let cuts = git(&["rev-parse", "--git-path"], &["shallow"])?;
    if fs::read_to_string(root.join(cuts.trim_end())).is_ok_and(|cuts| cuts.contains(commit)) {
        return None;
    }

    let tree = git(&["ls-tree", "-r", "-l", "-z", commit, "--"], paths)?;
    let sizes: BTreeMap<&str, u64> = parts.iter().map(|it| (it.path.as_str(), it.size)).collect();
    let mut held = BTreeMap::new();
    for entry in tree.split_terminator('\0') {
        let (facts, path) = entry.split_once('\t')?;
        if !sizes.contains_key(path) && Path::new(path).file_name().is_some_and(is_litter) {
            continue;
        }
        match facts.split_whitespace().collect::<Vec<_>>()[..] {
            ["100644" | "100755", _, object, size]
                if size.parse().ok() == Some(*sizes.get(path)?) =>
            {
                held.insert(path, object);
            }
            _ => return None,
        }
    }
    if held.len() != sizes.len() {
        return None;
    }
    let files = Vec::from_iter(held.keys().copied());
    // `git status` believes its index and its filters, so it can spare the hashing but not replace it.
    let edits = git(
        &["status", "--porcelain", "--untracked-files=no", "--"],
        &files,
    )?;
    if !edits.is_empty() {
        return None;
    }
    let objects = git(&["hash-object", "--no-filters", "--"], &files)?;
    objects
        .lines()
        .eq(held.into_values())
        .then(|| commit.to_owned())
}
