//! What the rules read of each shard, kept in `.menba/` so that an unchanged one is not read again.

use std::fs;
use std::path::PathBuf;

use menba_model::{Digest, canonical};
use menba_workspace::Workspace;
use menba_workspace::state_folder::{STATE_FOLDER, VALUES_FOLDER};

/// Each file begins with a digest of its name and the rest. One that is lost or damaged costs only time.
pub(crate) struct ValuesMemo {
    folder: PathBuf,
    is_trusted: bool,
}

impl ValuesMemo {
    pub fn new(workspace: &Workspace, is_trusted: bool) -> Self {
        let folder = workspace.root().join(STATE_FOLDER).join(VALUES_FOLDER);
        Self { folder, is_trusted }
    }
}

fn seal(key: Digest, bytes: &[u8]) -> Digest {
    canonical::root("menba-values-v1", &(key, Digest::of(bytes)))
}

impl menba_lineage::Memo for ValuesMemo {
    fn recall(&self, key: Digest) -> Option<Vec<u8>> {
        let path = self.is_trusted.then(|| self.folder.join(key.to_string()))?;
        let file = fs::read(path).ok()?;
        let (sealed, bytes) = file.split_first_chunk()?;
        (sealed == seal(key, bytes).as_bytes()).then(|| bytes.to_vec())
    }

    fn keep(&self, key: Digest, bytes: &[u8]) {
        let file = [seal(key, bytes).as_bytes(), bytes].concat();
        let path = self.folder.join(key.to_string());
        let _ = fs::create_dir_all(&self.folder).and_then(|()| fs::write(path, file));
    }
}
