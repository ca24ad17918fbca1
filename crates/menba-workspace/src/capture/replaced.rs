//! Keeps copies of files that are about to go, in `.menba/replaced/`.

use std::fs;
use std::path::Path;

use menba_model::{Id, IoContext, Result};
use menba_records::path_from_text;

use crate::state_folder::STATE_FOLDER;
use crate::{Observer, Workspace};

/// Copies these files into one new folder, each at its own path, so that a tree stays a tree.
pub fn set_aside(workspace: &Workspace, paths: &[&str], observer: &dyn Observer) -> Result<()> {
    let folder = Path::new(STATE_FOLDER)
        .join("replaced")
        .join(Id::fresh().to_string());
    let root = workspace.root();
    for path in paths.iter().map(|path| path_from_text(path)) {
        let kept = folder.join(&path);
        let to = root.join(&kept);
        fs::create_dir_all(to.parent().unwrap_or(root)).cannot("create", &kept)?;
        fs::copy(root.join(path), &to).cannot("write", &kept)?;
        // The original goes next, so the copy must outlast a crash.
        fs::File::open(&to)
            .and_then(|file| file.sync_all())
            .cannot("write", &kept)?;
    }
    match paths {
        [] => {}
        [path] => observer.warn(&format!(
            "`{path}` held bytes that the ledger does not have; they are now in `{}`",
            folder.join(path_from_text(path)).display()
        )),
        [first, others @ ..] => observer.warn(&format!(
            "`{first}` and {} more held bytes that the ledger does not have; they are now in `{}`",
            others.len(),
            folder.display()
        )),
    }
    Ok(())
}
