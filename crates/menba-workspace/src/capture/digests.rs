//! Remembers the digests of workspace files, so that `run` and `status` need not read them again.
//!
//! `publish` never uses what is remembered, and `check` only for shards that have passed it before.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{fs, io};

use menba_model::{Code, Digest, Error, IoContext, Result};
use menba_records::{hash_file, path_from_text};
use serde::{Deserialize, Serialize};

use crate::listing::Listed;
use crate::state_folder::STATE_FOLDER;

const FILE_NAME: &str = "digests-v1.json";

/// Changes with every write to a file. The change time cannot be set back, unlike the modification time.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp(u64, u64, i64, i64, i64, i64);

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        Self(
            file.ino(),
            file.len(),
            file.mtime(),
            file.mtime_nsec(),
            file.ctime(),
            file.ctime_nsec(),
        )
    }
}

/// Whether a later write is sure to give another stamp, although file times advance in ticks.
fn has_settled(file: &Metadata, now: SystemTime) -> bool {
    let tick = Duration::from_millis(if file.ctime_nsec() == 0 { 2000 } else { 20 });
    let changed = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
    UNIX_EPOCH + changed + tick < now
}

pub struct Digests {
    root: PathBuf,
    /// The file that it is kept in.
    name: &'static str,
    earlier: HashMap<String, (Stamp, Digest)>,
    learned: Mutex<HashMap<String, (Stamp, Digest)>>,
}

impl Digests {
    /// Knows nothing, so that every file is read.
    pub fn empty(root: &Path) -> Self {
        Self {
            root: root.into(),
            name: FILE_NAME,
            earlier: HashMap::new(),
            learned: Mutex::default(),
        }
    }

    pub fn load(root: &Path) -> Self {
        Self::load_from(root, FILE_NAME)
    }

    /// Forgets every file whose digest is not one of these.
    #[must_use]
    pub fn only(mut self, digests: &HashSet<Digest>) -> Self {
        self.earlier.retain(|_, known| digests.contains(&known.1));
        self
    }

    /// A memory of its own, for files that may lie outside the project.
    pub fn load_from(root: &Path, name: &'static str) -> Self {
        // A lost or damaged memory costs only time.
        let bytes = fs::read(root.join(STATE_FOLDER).join(name)).unwrap_or_default();
        Self {
            earlier: serde_json::from_slice(&bytes).unwrap_or_default(),
            name,
            ..Self::empty(root)
        }
    }

    pub fn remembered(&self, file: &Listed) -> Option<Digest> {
        let known = |digests: &HashMap<String, (Stamp, Digest)>| {
            let (stamp, digest) = digests.get(&file.path)?;
            (*stamp == Stamp::of(&file.metadata)).then_some(*digest)
        };
        known(&self.earlier).or_else(|| known(&self.learned.lock().expect("no holder panics")))
    }

    pub fn of(&self, file: &Listed) -> Result<Digest> {
        match self.remembered(file) {
            Some(digest) => Ok(digest),
            None => self.read(file, hash_file),
        }
    }

    /// Learns the digest from `read`, and refuses a file that changes meanwhile.
    pub fn read(
        &self,
        file: &Listed,
        read: impl FnOnce(&Path) -> Result<Digest>,
    ) -> Result<Digest> {
        let path = self.root.join(path_from_text(&file.path));
        let settled = has_settled(&file.metadata, SystemTime::now());
        let digest = read(&path)?;
        let stamp = Stamp::of(&file.metadata);
        if stamp != Stamp::of(&path.metadata().cannot("read", &file.path)?) {
            let message = format!("`{}` changed while menba was reading it", file.path);
            return Err(Error::refused(Code::FileChanged, message)
                .with_hint("wait until nothing writes to it, and repeat the command"));
        }
        if settled {
            self.learned
                .lock()
                .expect("no holder panics")
                .insert(file.path.clone(), (stamp, digest));
        }
        Ok(digest)
    }

    pub fn save(mut self) -> Result<()> {
        let learned = self.learned.into_inner().expect("no holder panics");
        if learned.is_empty() {
            return Ok(());
        }
        self.earlier
            .retain(|path, _| self.root.join(path_from_text(path)).exists());
        self.earlier.extend(learned);
        let folder = self.root.join(STATE_FOLDER);
        let target = folder.join(self.name);
        let write = || {
            let mut staged = tempfile::NamedTempFile::new_in(&folder)?;
            staged.write_all(&serde_json::to_vec(&self.earlier)?)?;
            staged.persist(&target).map(drop).map_err(io::Error::from)
        };
        write().cannot("write", &target)
    }
}
