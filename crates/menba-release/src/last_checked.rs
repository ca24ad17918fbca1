//! Which candidate this checkout's last check of each release gave. The ledger cannot say: a
//! state that returns gets its earlier candidate again, with that one's time.

use std::path::PathBuf;
use std::{fs, io};

use menba_model::{CandidateId, Digest, IoContext, Result};
use menba_workspace::Workspace;
use menba_workspace::state_folder::STATE_FOLDER;

fn place(workspace: &Workspace, release: &str) -> (PathBuf, PathBuf) {
    let folder = workspace.root().join(STATE_FOLDER).join("checked-v1");
    (
        folder.join(Digest::of(release.as_bytes()).to_string()),
        folder,
    )
}

fn stamp(workspace: &Workspace, candidate: CandidateId) -> Result<Vec<u8>> {
    let stamp = (candidate, workspace.last_selection_digest()?);
    Ok(menba_model::canonical::to_vec(&stamp))
}

pub(crate) fn note_checked(workspace: &Workspace, release: &str, id: CandidateId) -> Result<()> {
    let (path, folder) = place(workspace, release);
    fs::create_dir_all(&folder).cannot("create", &folder)?;
    fs::write(&path, stamp(workspace, id)?).cannot("write", &path)
}

/// Whether the last check gave this candidate, for the runs that are selected now.
pub fn is_last_checked(workspace: &Workspace, release: &str, id: CandidateId) -> Result<bool> {
    let (path, _) = place(workspace, release);
    match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        noted => Ok(noted.cannot("read", &path)? == stamp(workspace, id)?),
    }
}
