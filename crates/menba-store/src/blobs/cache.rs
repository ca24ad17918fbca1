//! Local copies of what is packed or remote. The last user to leave cuts them down to a bound.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use menba_model::{Digest, IoContext, Result};

use super::directory::Directory;

const LOCK: &str = "lock";

pub(super) struct Cache {
    folder: Directory,
    /// How many bytes may stay once nobody uses it.
    pub bound: AtomicU64,
    /// A shared lock, which keeps others from removing the copies that this process reads.
    lease: Mutex<Option<File>>,
    /// The copies that this process has made or hashed.
    sound: Mutex<HashSet<Digest>>,
}

impl Cache {
    pub fn new(root: PathBuf) -> Self {
        Self {
            folder: Directory::new(root),
            bound: AtomicU64::new(0),
            lease: Mutex::default(),
            sound: Mutex::default(),
        }
    }

    /// Its files stay for as long as this does.
    pub fn folder(&self) -> Result<&Directory> {
        let mut lease = self.lease.lock().unwrap_or_else(PoisonError::into_inner);
        if lease.is_none() {
            let root = self.folder.root();
            let lock = fs::create_dir_all(root).and_then(|()| File::create(root.join(LOCK)));
            let lock = lock.and_then(|lock| lock.lock_shared().map(|()| lock));
            *lease = Some(lock.cannot("write in", root)?);
        }
        Ok(&self.folder)
    }

    pub fn vouch_for(&self, digest: Digest) {
        let mut sound = self.sound.lock().unwrap_or_else(PoisonError::into_inner);
        sound.insert(digest);
    }

    pub fn is_sound(&self, digest: Digest) -> bool {
        let sound = self.sound.lock().unwrap_or_else(PoisonError::into_inner);
        sound.contains(&digest)
    }

    /// Removes every copy, whoever may be reading it.
    pub fn clear(&self) -> Result<()> {
        self.cut_to(0)
    }

    /// Keeps the newest copies that fit.
    fn cut_to(&self, bound: u64) -> Result<()> {
        let mut copies = self.folder.list()?;
        copies.sort_by_cached_key(|(object, _)| {
            let written = self.folder.path(*object).metadata();
            std::cmp::Reverse(written.and_then(|it| it.modified()).ok())
        });
        let mut room = bound;
        copies.retain(|(_, size)| {
            let left = room.checked_sub(*size).filter(|_| bound > 0);
            room = left.unwrap_or(room);
            left.is_none()
        });
        let surplus = Vec::from_iter(copies.into_iter().map(|(object, _)| object));
        self.folder.remove(&surplus)?;
        self.folder.remove_drafts()
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        let lease = self.lease.get_mut().unwrap_or_else(PoisonError::into_inner);
        // A forked child may still hold the descriptor, so closing it is not enough.
        let _ = lease.take().map(|lease| lease.unlock());
        if let Ok(lock) = File::open(self.folder.root().join(LOCK))
            && lock.try_lock().is_ok()
        {
            // What stays now goes when the next command ends.
            let _ = self.cut_to(self.bound.load(Ordering::Relaxed));
            let _ = lock.unlock();
        }
    }
}
