//! What a command was seen to do.

use std::collections::BTreeSet;
use std::path::Path;

/// Paths are from the project's root.
pub struct Observed<'a> {
    /// For `sh -c`.
    pub command: &'a str,
    /// The copy of the project that it ran on.
    pub copy: &'a Path,
    /// Files that were there before it.
    pub read: BTreeSet<String>,
    /// Those of them that it ran.
    pub executed: BTreeSet<String>,
    /// Files that it made or changed.
    pub written: BTreeSet<String>,
    /// The folders whose entries it asked for.
    pub listed: BTreeSet<String>,
    /// The project's environments that it used.
    pub tools: Vec<String>,
}
