//! A versioned blob that is read in ranges, each checked against damage.
//!
//! The blob is a run of 4096-byte pages; the last may be shorter. A page ends in the CRC-32 of its
//! number (a little-endian `u64`) and its content. The contents, joined, are a header (four bytes
//! that name the kind, the version as a `u32`, the payload's length as a `u64`, both little-endian)
//! and then the payload.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use menba_model::{Code, Error, Result};

use crate::Bytes;
use crate::fault::RESTORE;

const PAGE: usize = 4096;
const CONTENT: usize = PAGE - size_of::<u32>();
const HEADER: usize = 16;
const CACHED_PAGES: usize = 256;

/// What a blob holds, and the newest version of its layout.
#[derive(Clone, Copy)]
pub(crate) struct Kind {
    pub tag: [u8; 4],
    pub version: u32,
    /// For messages, such as "lineage table".
    pub name: &'static str,
}

impl Kind {
    pub fn damaged(self, cause: &str) -> Error {
        Error::integrity(format!("a stored {} is damaged: {cause}", self.name)).with_hint(RESTORE)
    }
}

/// The blob that holds `payload`.
pub(crate) fn seal(kind: Kind, payload: &[u8]) -> Vec<u8> {
    let (head, tail) = payload.split_at(payload.len().min(CONTENT - HEADER));
    let length = (payload.len() as u64).to_le_bytes();
    let first = [&kind.tag[..], &kind.version.to_le_bytes(), &length, head].concat();
    let mut blob = Vec::with_capacity(stored_size(payload.len() as u64) as usize);
    for (number, content) in (0..).zip([&first[..]].into_iter().chain(tail.chunks(CONTENT))) {
        blob.extend_from_slice(content);
        blob.extend_from_slice(&checksum(number, content));
    }
    blob
}

fn stored_size(payload: u64) -> u64 {
    let contents = payload.saturating_add(HEADER as u64);
    contents.saturating_add(contents.div_ceil(CONTENT as u64) * (PAGE - CONTENT) as u64)
}

fn checksum(page: u64, content: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&page.to_le_bytes());
    hasher.update(content);
    hasher.finalize().to_le_bytes()
}

/// An opened blob. Offsets count from the start of the payload.
pub(crate) struct Paged {
    kind: Kind,
    bytes: Bytes,
    version: u32,
    size: u64,
    /// Pages that short reads touched, so that a binary search fetches each once.
    cache: Mutex<HashMap<u64, Vec<u8>>>,
}

impl Paged {
    pub fn open(kind: Kind, bytes: Bytes) -> Result<Self> {
        if bytes.size() < stored_size(0) {
            return Err(kind.damaged("it ends early"));
        }
        let mut paged = Self {
            kind,
            bytes,
            version: 0,
            size: 0,
            cache: Mutex::default(),
        };
        let mut header = Vec::with_capacity(HEADER);
        paged.copy_from_page(0, 0..HEADER, &mut header)?;
        if header[..4] != kind.tag {
            return Err(kind.damaged("it is a blob of another kind"));
        }
        let version = little_endian(&header[4..8]);
        if version > u64::from(kind.version) {
            let message = format!("a stored {} has the newer version {version}", kind.name);
            return Err(Error::input(Code::NewerFormat, message).with_hint("upgrade menba"));
        }
        (paged.version, paged.size) = (version as u32, little_endian(&header[8..]));
        if version == 0 || stored_size(paged.size) != paged.bytes.size() {
            return Err(kind.damaged("its header does not fit it"));
        }
        Ok(paged)
    }

    pub fn version(&self) -> u32 {
        self.version
    }

    /// The payload's length.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The blob as it is stored.
    pub fn stored(&self) -> &Bytes {
        &self.bytes
    }

    /// A range past the end is damage, since the blob itself gave the offsets.
    pub fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        if offset.saturating_add(length as u64) > self.size {
            return Err(self.kind.damaged("it points past its own end"));
        }
        let start = offset + HEADER as u64;
        let first = start / CONTENT as u64;
        let skip = (start % CONTENT as u64) as usize;
        let end = skip + length;
        if end > 2 * CONTENT {
            let mut contents = self.contents(first, end.div_ceil(CONTENT))?;
            contents.truncate(end);
            contents.drain(..skip);
            return Ok(contents);
        }
        let mut range = Vec::with_capacity(length);
        if length > 0 {
            self.copy_from_page(first, skip..end.min(CONTENT), &mut range)?;
        }
        if end > CONTENT {
            self.copy_from_page(first + 1, 0..end - CONTENT, &mut range)?;
        }
        Ok(range)
    }

    fn copy_from_page(
        &self,
        page: u64,
        range: std::ops::Range<usize>,
        to: &mut Vec<u8>,
    ) -> Result<()> {
        let cache = || self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(content) = cache().get(&page) {
            to.extend_from_slice(&content[range]);
            return Ok(());
        }
        let content = self.contents(page, 1)?;
        to.extend_from_slice(&content[range]);
        let mut cache = cache();
        if cache.len() == CACHED_PAGES {
            cache.clear();
        }
        cache.insert(page, content);
        Ok(())
    }

    /// The checked contents of consecutive pages, from one read.
    fn contents(&self, first: u64, pages: usize) -> Result<Vec<u8>> {
        let offset = first * PAGE as u64;
        let length = (self.bytes.size() - offset).min((pages * PAGE) as u64) as usize;
        let mut buffer = vec![0; length];
        self.bytes.read_at(offset, &mut buffer)?;
        let mut kept = 0;
        for (number, start) in (first..).zip((0..length).step_by(PAGE)) {
            let end = length.min(start + PAGE) - (PAGE - CONTENT);
            if checksum(number, &buffer[start..end]) != buffer[end..end + PAGE - CONTENT] {
                return Err(self
                    .kind
                    .damaged(&format!("page {number} fails its checksum")));
            }
            buffer.copy_within(start..end, kept);
            kept += end - start;
        }
        buffer.truncate(kept);
        Ok(buffer)
    }
}

/// The number in up to eight bytes.
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(word)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use menba_model::ErrorKind;

    use super::*;

    const KIND: Kind = Kind {
        tag: *b"test",
        version: 1,
        name: "sample",
    };

    fn payload(length: usize) -> Vec<u8> {
        (0..length).map(|at| (at % 251) as u8).collect()
    }

    fn failure(blob: Vec<u8>) -> Error {
        let read = |paged: Paged| paged.read(0, paged.size() as usize);
        Paged::open(KIND, Arc::new(blob))
            .and_then(read)
            .unwrap_err()
    }

    #[test]
    fn ranges_come_back_across_page_edges() {
        let edge = CONTENT - HEADER;
        for size in [0, 1, edge - 1, edge, edge + 1, edge + CONTENT, 5 * PAGE] {
            let payload = payload(size);
            let paged = Paged::open(KIND, Arc::new(seal(KIND, &payload))).unwrap();
            let marks = [
                0,
                1,
                edge - 1,
                edge,
                edge + 1,
                edge + CONTENT,
                4 * PAGE,
                size,
            ];
            for (start, end) in marks.iter().flat_map(|a| marks.map(|b| (*a, b))) {
                if start <= end {
                    let read = paged.read(start as u64, end - start).ok();
                    assert_eq!(read.as_deref(), payload.get(start..end));
                }
            }
        }
    }

    #[test]
    fn flipped_cut_and_swapped_pages_are_damage() {
        let blob = seal(KIND, &payload(3 * PAGE));
        for at in (0..24).chain((24..blob.len()).step_by(97)) {
            let mut flipped = blob.clone();
            flipped[at] ^= 4;
            assert_eq!(failure(flipped).kind(), ErrorKind::Integrity);
            assert_eq!(failure(blob[..at].to_vec()).kind(), ErrorKind::Integrity);
        }
        let mut swapped = blob;
        swapped[PAGE..3 * PAGE].rotate_left(PAGE);
        assert_eq!(failure(swapped).kind(), ErrorKind::Integrity);
    }

    #[test]
    fn other_kinds_and_newer_versions_are_refused() {
        let (tag, version) = (*b"else", 2);
        let other = failure(seal(Kind { tag, ..KIND }, b""));
        assert!(other.message().contains("another kind"));
        let newer = failure(seal(Kind { version, ..KIND }, b""));
        assert_eq!(newer.code(), Code::NewerFormat);
    }
}
