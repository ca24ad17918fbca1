//! What the checks find, and the comparisons that they share.

use serde::Serialize;

use crate::contract::document::{Contract, Reference};

/// Names what `found` lacks of `due`, and what it has besides.
pub(super) fn compare<'a>(
    what: &str,
    found: impl IntoIterator<Item = &'a String>,
    due: &[&str],
    drift: &mut Vec<String>,
) {
    let found: Vec<&str> = found.into_iter().map(String::as_str).collect();
    for word in due.iter().filter(|word| !found.contains(word)) {
        drift.push(format!("{what} lacks `{word}`"));
    }
    for word in found.iter().filter(|word| !due.contains(word)) {
        drift.push(format!("{what} has gained `{word}`"));
    }
}

/// One way in which a contract departs from what it must say.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Drift {
    /// The name of one of the ten structural checks, or `root_lock`.
    pub check: &'static str,
    pub message: String,
}

pub(super) fn references<'a>(contract: &'a Contract, table: &str) -> &'a [Reference] {
    contract
        .table(table)
        .map_or(&[], |relation| &relation.references)
}

pub(super) fn has(names: &[String], name: &str) -> bool {
    names.iter().any(|known| known == name)
}
