//! Paths and globs from the project's root.

use glob::Pattern;
use menba_model::Result;

use crate::yaml::Node;

/// Parts `dump.db#senses` into its path and its table.
pub(crate) fn split_name(name: &str) -> (&str, Option<&str>) {
    match name.split_once('#') {
        Some((path, within)) => (path, Some(within)),
        None => (name, None),
    }
}

pub(crate) fn is_glob(path: &str) -> bool {
    path.contains(['*', '?', '['])
}

/// The folders in front of the first wildcard, and the rest. A plain path has no rest.
pub(crate) fn split_at_wildcard(path: &str) -> (&str, &str) {
    match path.find(['*', '?', '[']) {
        Some(wildcard) => match path[..wildcard].rfind('/') {
            Some(slash) => (&path[..slash], &path[slash + 1..]),
            None => ("", path),
        },
        None => (path, ""),
    }
}

/// A path, perhaps with `#table`, in its one spelling.
pub(crate) fn file_name(node: &Node) -> Result<String> {
    match split_name(node.text()?) {
        (path, None) => normalize(node, path),
        (_, Some("")) => Err(node.error(
            "nothing follows `#`",
            "name a table, a sheet, a member or a JSON pointer, or remove the `#`",
        )),
        (path, Some(within)) => Ok(format!("{}#{within}", normalize(node, path)?)),
    }
}

/// The one spelling of a file's name, as a question gives it: with no `./` and no last `/`.
pub fn plain_name(name: &str) -> String {
    let (path, within) = name.split_at(name.find('#').unwrap_or(name.len()));
    let parts = path.split('/').filter(|part| !matches!(*part, "" | "."));
    Vec::from_iter(parts).join("/") + within
}

pub(crate) fn project_path(node: &Node) -> Result<String> {
    normalize(node, node.text()?)
}

fn normalize(node: &Node, path: &str) -> Result<String> {
    let parts: Vec<&str> = path
        .split('/')
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    let inside = "keep the file in the project, and name it from the folder that holds menba.yaml";
    let (fault, cure) = if path.starts_with('/') || path.starts_with("~/") {
        ("is absolute", inside)
    } else if parts.contains(&"..") {
        ("has `..`, which can leave the project's root", inside)
    } else if parts.is_empty() {
        ("names the whole project", "name a file or a folder in it")
    } else if parts[0].eq_ignore_ascii_case(".menba") {
        (
            "is under `.menba`, which holds the ledger",
            "choose another folder",
        )
    } else if is_glob(path) && Pattern::new(path).is_err() {
        (
            "is not a valid glob",
            "close each `[`, keep `**` between slashes, and write `[[]` for a plain `[`",
        )
    } else {
        return Ok(parts.join("/"));
    };
    Err(node.error(format!("the path `{path}` {fault}"), cure))
}

/// Whether two paths or globs can name one file, or one can lie inside the other.
///
/// Two globs are held to overlap only where one, read as a name, matches the other.
pub(crate) fn overlap(left: &str, right: &str) -> bool {
    covers(left, right) || covers(right, left)
}

/// Whether `outer` names `inner` or a folder above it.
pub(crate) fn covers(outer: &str, inner: &str) -> bool {
    let mut ancestors = inner
        .match_indices('/')
        .map(|(end, _)| &inner[..end])
        .chain([inner]);
    if !is_glob(outer) {
        return ancestors.any(|ancestor| ancestor == outer);
    }
    let options = glob::MatchOptions {
        require_literal_separator: true,
        ..glob::MatchOptions::new()
    };
    let pattern = Pattern::new(outer).unwrap_or_default();
    ancestors.any(|ancestor| ancestor == outer || pattern.matches_with(ancestor, options))
}
