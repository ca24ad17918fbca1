//! What a watched command asked the system for.

use std::collections::BTreeSet;
use std::path::PathBuf;

/// Absolute paths as the command spelled them, with their links and `..` unresolved.
///
/// Each is an attempt: the file may be missing, or the sandbox may have denied it.
#[derive(Debug, Default)]
pub struct Accesses {
    /// With the interpreters of scripts.
    pub executed: BTreeSet<PathBuf>,
    pub read: BTreeSet<PathBuf>,
    /// Opened for writing. The new name of a file that is then renamed is not here.
    pub written: BTreeSet<PathBuf>,
    /// Folders.
    pub listed: BTreeSet<PathBuf>,
}
