//! The folder `.menba/`.

use std::fs;
use std::path::{Path, PathBuf};

use menba_model::{IoContext, Result};

pub const STATE_FOLDER: &str = ".menba";

pub const LEDGER_FILE: &str = "ledger.sqlite";

pub const BLOBS_FOLDER: &str = "blobs";

/// What the rules have read of each shard. It may be deleted.
pub const VALUES_FOLDER: &str = "values-v1";

pub fn state_folder(root: &Path) -> Result<PathBuf> {
    let folder = root.join(STATE_FOLDER);
    let ignore = folder.join(".gitignore");
    // An empty one is left by a full disk or a kill.
    if !ignore.metadata().is_ok_and(|found| found.len() > 0) {
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        fs::write(&ignore, "*\n").cannot("write", &ignore)?;
    }
    Ok(folder)
}
