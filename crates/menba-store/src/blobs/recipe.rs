//! Where the chunks of a blob lie. Its layout is in `docs/storage.md`.

use std::ops::Range;

use menba_model::{Code, Digest, Error, Id, Result};
use menba_records::Bytes;
use xxhash_rust::xxh3::xxh3_64;

use super::objects::{Copies, Objects};
use super::stored::{Object, broken};

const TAG: [u8; 4] = *b"mCHK";
const VERSION: u32 = 1;
/// The tag, the version, the blob's size, the checksum of the entries, and that of these four.
const HEADER: u64 = 32;
const ENTRY: u64 = 44;
pub(super) const LONGEST_CHUNK: usize = 128 << 10;

/// A compressed chunk in a pack.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Location {
    pub pack: Id,
    pub offset: u32,
    pub length: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Chunk {
    pub at: Location,
    /// Its place in the blob.
    pub start: u64,
    pub size: u32,
    /// Of its plain bytes.
    pub checksum: u64,
}

impl Chunk {
    pub fn end(&self) -> u64 {
        self.start + u64::from(self.size)
    }
}

pub(super) fn write(chunks: &[Chunk]) -> Vec<u8> {
    let mut entries = Vec::with_capacity(chunks.len() * ENTRY as usize);
    for chunk in chunks {
        entries.extend(chunk.start.to_le_bytes());
        entries.extend(chunk.checksum.to_le_bytes());
        for number in [chunk.size, chunk.at.offset, chunk.at.length] {
            entries.extend(number.to_le_bytes());
        }
        entries.extend(chunk.at.pack.as_bytes());
    }
    let mut recipe = [TAG, VERSION.to_le_bytes()].concat();
    recipe.extend(chunks.last().map_or(0, Chunk::end).to_le_bytes());
    recipe.extend(xxh3_64(&entries).to_le_bytes());
    recipe.extend(xxh3_64(&recipe).to_le_bytes());
    recipe.extend(entries);
    recipe
}

/// Read in place, so that a look-up costs the same in a blob of any size.
#[derive(Clone)]
pub(super) struct Recipe {
    pub digest: Digest,
    pub size: u64,
    bytes: Bytes,
    checksum: u64,
}

impl Recipe {
    pub fn open(objects: &Objects, digest: Digest) -> Result<Option<Self>> {
        let Some(bytes) = objects.open(Object::Recipe(digest), Copies::Use)? else {
            return Ok(None);
        };
        let mut header = [0; HEADER as usize];
        if bytes.size() >= HEADER {
            bytes.read_at(0, &mut header)?;
        }
        if header[..4] != TAG || xxh3_64(&header[..24]) != number(&header[24..]) {
            return Err(broken(digest, "is damaged"));
        }
        if number(&header[4..8]) > VERSION.into() {
            let message = format!("the blob {digest} was stored by a newer menba");
            return Err(Error::input(Code::NewerFormat, message).with_hint("upgrade menba"));
        }
        Ok(Some(Self {
            digest,
            size: number(&header[8..16]),
            checksum: number(&header[16..24]),
            bytes,
        }))
    }

    pub fn count(&self) -> u64 {
        (self.bytes.size() - HEADER) / ENTRY
    }

    /// Every chunk, held to the recipe's checksum.
    pub fn all(&self) -> Result<Vec<Chunk>> {
        let mut entries = vec![0; (self.bytes.size() - HEADER) as usize];
        self.bytes.read_at(HEADER, &mut entries)?;
        if xxh3_64(&entries) != self.checksum {
            return Err(broken(self.digest, "is damaged"));
        }
        self.parse(&entries)
    }

    /// The chunks with these numbers. Damage to one shows when it is unpacked.
    pub fn chunks(&self, numbers: Range<u64>) -> Result<Vec<Chunk>> {
        let end = numbers.end.min(self.count());
        let mut entries = vec![0; (end.saturating_sub(numbers.start) * ENTRY) as usize];
        if !entries.is_empty() {
            let start = HEADER + numbers.start * ENTRY;
            self.bytes.read_at(start, &mut entries)?;
        }
        self.parse(&entries)
    }

    /// The number of the chunk that holds this byte.
    pub fn find(&self, offset: u64) -> Result<u64> {
        let (mut low, mut high) = (0, self.count());
        while high - low > 1 {
            let middle = low.midpoint(high);
            match self.chunks(middle..middle + 1)?[0].start <= offset {
                true => low = middle,
                false => high = middle,
            }
        }
        Ok(low)
    }

    fn parse(&self, entries: &[u8]) -> Result<Vec<Chunk>> {
        let chunk = |entry: &[u8; ENTRY as usize]| {
            let [size, offset, length] = [16, 20, 24].map(|at| number(&entry[at..at + 4]) as u32);
            let pack = Id::from_bytes(*entry.last_chunk().expect("an entry ends in an id"));
            let start = number(&entry[..8]);
            let fits = start <= self.size && size.max(length / 2) as usize <= LONGEST_CHUNK;
            let chunk = Chunk {
                at: Location {
                    pack,
                    offset,
                    length,
                },
                start,
                size,
                checksum: number(&entry[8..16]),
            };
            fits.then_some(chunk)
                .ok_or_else(|| broken(self.digest, "is damaged"))
        };
        entries.as_chunks().0.iter().map(chunk).collect()
    }
}

fn number(bytes: &[u8]) -> u64 {
    (bytes.iter().rev()).fold(0, |sum, byte| sum << 8 | u64::from(*byte))
}
