//! Immutable bytes that can be read in ranges, wherever they are kept.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use menba_model::{Error, IoContext, Result};

pub type Bytes = Arc<dyn ByteSource>;

pub trait ByteSource: Send + Sync {
    fn size(&self) -> u64;

    /// Fills `buffer` from `offset`. A range past the end is an error.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()>;

    /// Reads from the start. The reader is not buffered.
    fn reader(&self) -> Result<Box<dyn Read + Send + '_>>;

    /// A local file with these bytes, for libraries that need a path.
    fn local_path(&self) -> Result<PathBuf>;

    /// Whether it holds exactly these bytes.
    fn equals(&self, other: &[u8]) -> Result<bool> {
        const PIECE: usize = 1 << 20;
        if self.size() != other.len() as u64 {
            return Ok(false);
        }
        let mut buffer = vec![0; other.len().min(PIECE)];
        for (offset, piece) in (0..).step_by(PIECE).zip(other.chunks(PIECE)) {
            self.read_at(offset, &mut buffer[..piece.len()])?;
            if buffer[..piece.len()] != *piece {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// How many files stay open between reads, in the whole process. Any other is opened for each.
const MOST_OPEN: usize = 64;
static OPEN: AtomicUsize = AtomicUsize::new(0);

/// A local file, opened on first use so that a folder of many files costs no descriptors.
pub struct FileBytes {
    path: PathBuf,
    size: u64,
    file: OnceLock<File>,
}

impl FileBytes {
    pub fn open(path: impl AsRef<Path>) -> Result<Bytes> {
        let path = path.as_ref();
        let size = path.metadata().cannot("read", path)?.len();
        Ok(Self::of_size(path.into(), size))
    }

    /// For a caller that has just looked.
    pub fn of_size(path: PathBuf, size: u64) -> Bytes {
        let file = OnceLock::new();
        Arc::new(Self { path, size, file })
    }
}

impl Drop for FileBytes {
    fn drop(&mut self) {
        if self.file.get().is_some() {
            OPEN.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

impl ByteSource for FileBytes {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        if let Some(file) = self.file.get() {
            return (file.read_exact_at(buffer, offset)).cannot("read", &self.path);
        }
        let file = File::open(&self.path).cannot("read", &self.path)?;
        let read = file.read_exact_at(buffer, offset);
        if OPEN.load(Ordering::Relaxed) < MOST_OPEN && self.file.set(file).is_ok() {
            OPEN.fetch_add(1, Ordering::Relaxed);
        }
        read.cannot("read", &self.path)
    }

    fn reader(&self) -> Result<Box<dyn Read + Send + '_>> {
        Ok(Box::new(File::open(&self.path).cannot("read", &self.path)?))
    }

    fn local_path(&self) -> Result<PathBuf> {
        Ok(self.path.clone())
    }
}

impl ByteSource for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let rest = usize::try_from(offset)
            .ok()
            .and_then(|start| self.get(start..));
        let range = rest.and_then(|rest| rest.get(..buffer.len()));
        buffer.copy_from_slice(range.ok_or_else(|| Error::integrity("stored bytes end early"))?);
        Ok(())
    }

    fn reader(&self) -> Result<Box<dyn Read + Send + '_>> {
        Ok(Box::new(Cursor::new(self)))
    }

    fn local_path(&self) -> Result<PathBuf> {
        Err(Error::io(
            "these bytes are in memory, and this format needs a file",
        ))
    }
}

/// Reads from any position, for libraries that seek. It is not buffered.
#[derive(Clone)]
pub(crate) struct Seeker {
    bytes: Bytes,
    position: u64,
}

impl Seeker {
    pub(crate) fn at(bytes: &Bytes, position: u64) -> Self {
        let bytes = bytes.clone();
        Self { bytes, position }
    }
}

impl Read for Seeker {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.bytes.size().saturating_sub(self.position);
        let length = left.min(buffer.len() as u64) as usize;
        if length > 0 {
            self.bytes.read_at(self.position, &mut buffer[..length])?;
        }
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for Seeker {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.bytes.size().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
