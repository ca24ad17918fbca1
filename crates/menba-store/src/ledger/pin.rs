//! Keeps a collection of garbage away from work in progress, on every machine.
//!
//! Work that writes or reuses blobs holds a shared lock, and a collection needs the lock alone. A
//! dropped connection loses its lock, so each collection also leaves a mark in the ledger, and work
//! that began before a mark can no longer write.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::{MutexGuard, PoisonError};

use menba_model::rows::CacheEntry;
use menba_model::{Code, Digest, Error, Id, IoContext, Result};

use super::{Ledger, Place, Select, Tx};

const NAMESPACE: &str = "collection";

type Lock = Box<dyn Send>;

/// While it lasts, no collection starts.
#[must_use = "a pin protects nothing once it is dropped"]
pub struct Pin<'a> {
    ledger: &'a Ledger,
    mark: Option<CacheEntry>,
    _lock: Lock,
}

/// While it lasts, no work that pins the ledger is in progress.
#[must_use = "a collection protects nothing once it is dropped"]
pub struct Collection {
    _lock: Lock,
}

impl Ledger {
    /// Waits for a collection to end, and holds off the next.
    pub fn pin(&self) -> Result<Pin<'_>> {
        let lock: Lock = match &self.place {
            Place::File(path) => {
                let file = lock_file(path)?;
                file.lock_shared().cannot("lock", path)?;
                Box::new(file)
            }
            #[cfg(feature = "postgres")]
            Place::Server(address) => {
                let mut connection = super::postgres::Postgres::connect(address)?;
                connection.share_blobs()?;
                Box::new(connection)
            }
        };
        let mark = self.first(last_mark())?;
        self.pinned_marks().push(mark.clone());
        Ok(Pin {
            ledger: self,
            mark,
            _lock: lock,
        })
    }

    /// Refuses while any process holds a [`Pin`].
    pub fn begin_collection(&self) -> Result<Collection> {
        let lock: Option<Lock> = match &self.place {
            Place::File(path) => {
                let file = lock_file(path)?;
                match file.try_lock() {
                    Ok(()) => Some(Box::new(file)),
                    Err(TryLockError::WouldBlock) => None,
                    Err(TryLockError::Error(cause)) => return Err(cause).cannot("lock", path),
                }
            }
            #[cfg(feature = "postgres")]
            Place::Server(address) => {
                let mut connection = super::postgres::Postgres::connect(address)?;
                connection
                    .try_take_blobs()?
                    .then(|| Box::new(connection) as Lock)
            }
        };
        let lock = lock.ok_or_else(|| {
            Error::refused(
                Code::Busy,
                "another command is writing to this ledger, so nothing was removed",
            )
            .with_hint("repeat the command when the other one has finished")
        })?;
        let mark = CacheEntry {
            namespace: NAMESPACE.into(),
            key: Digest::of(b""),
            run_id: None,
            value: format!("\"{}\"", Id::fresh()),
        };
        self.write(|tx| tx.put(&mark))?;
        Ok(Collection { _lock: lock })
    }

    pub(super) fn check_pins(&self, tx: &mut Tx<'_>) -> Result<()> {
        let pinned = self.pinned_marks().clone();
        if pinned.is_empty() {
            return Ok(());
        }
        let current = tx.first(last_mark())?;
        match pinned.iter().all(|mark| *mark == current) {
            true => Ok(()),
            false => Err(
                Error::io("`menba gc` ran while this command had lost its connection")
                    .with_hint("repeat the command"),
            ),
        }
    }

    fn pinned_marks(&self) -> MutexGuard<'_, Vec<Option<CacheEntry>>> {
        self.pinned.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Pin<'_> {
    fn drop(&mut self) {
        let mut marks = self.ledger.pinned_marks();
        if let Some(position) = marks.iter().position(|mark| *mark == self.mark) {
            marks.swap_remove(position);
        }
    }
}

fn last_mark() -> Select<CacheEntry> {
    Select::all().eq(CacheEntry::NAMESPACE, NAMESPACE)
}

fn lock_file(ledger: &Path) -> Result<File> {
    let path = ledger.with_added_extension("pin");
    let opened = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(&path);
    opened.cannot("create", path)
}
