//! A part that is written before it is judged, and may be larger than memory.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use menba_model::{Digest, Error, Hasher, IoContext, Result};
use menba_records::{ByteSource, Bytes};
use tempfile::{SpooledData, SpooledTempFile};

const MOST_IN_MEMORY: usize = 4 << 20;

pub(super) struct Spool {
    data: SpooledTempFile,
    hasher: Hasher,
    size: u64,
}

impl Spool {
    pub fn new() -> Self {
        Self::holding(MOST_IN_MEMORY)
    }

    fn holding(most: usize) -> Self {
        Self {
            data: SpooledTempFile::new(most),
            hasher: Hasher::new(),
            size: 0,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) -> Result<()> {
        self.hasher.update(bytes);
        self.size += bytes.len() as u64;
        let written = self.data.write_all(bytes);
        written.cannot("write in", std::env::temp_dir())
    }

    pub fn finish(self) -> (Bytes, Digest) {
        let size = self.size;
        let bytes: Bytes = match self.data.into_inner() {
            SpooledData::InMemory(bytes) => Arc::new(bytes.into_inner()),
            SpooledData::OnDisk(file) => Arc::new(Unnamed { file, size }),
        };
        (bytes, self.hasher.finish())
    }
}

/// A file with no name, so that a killed command leaves no records behind.
struct Unnamed {
    file: File,
    size: u64,
}

impl ByteSource for Unnamed {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let read = self.file.read_exact_at(buffer, offset);
        read.cannot("read in", std::env::temp_dir())
    }

    fn reader(&self) -> Result<Box<dyn Read + Send + '_>> {
        Ok(Box::new(Reader(&self.file, 0)))
    }

    fn local_path(&self) -> Result<PathBuf> {
        Err(Error::io("a part that is not yet stored has no path"))
    }
}

/// Keeps an offset of its own, since threads share the file's.
struct Reader<'a>(&'a File, u64);

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read_at(buffer, self.1)?;
        self.1 += read as u64;
        Ok(read)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_come_back_from_memory_and_from_disk() {
        for most in [4, 100] {
            let mut spool = Spool::holding(most);
            spool.push(b"abc").unwrap();
            spool.push(b"defg").unwrap();
            let (bytes, digest) = spool.finish();
            assert_eq!((bytes.size(), digest), (7, Digest::of(b"abcdefg")));
            let (first, second) = (bytes.reader().unwrap(), bytes.reader().unwrap());
            let twice = io::read_to_string(first.chain(second)).unwrap();
            assert_eq!(twice, "abcdefgabcdefg");
            let mut range = [0; 3];
            bytes.read_at(2, &mut range).unwrap();
            assert_eq!(&range, b"cde");
            assert!(bytes.read_at(5, &mut range).is_err());
        }
    }
}
