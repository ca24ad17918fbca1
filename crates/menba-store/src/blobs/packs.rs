//! Reads chunks from packs, and writes new packs.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::sync::{Mutex, PoisonError};

use menba_model::{Id, IoContext, Result};
use menba_records::Bytes;
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;
use zstd::bulk::Decompressor;

use super::objects::{Copies, Objects};
use super::recipe::{Chunk, Location};
use super::stored::Object;

/// A tag and a version, before the zstd frames.
pub(super) const PACK_HEADER: [u8; 8] = *b"mPAK\x01\0\0\0";
/// One dead chunk makes `gc` write its pack again, so packs stay small.
const FULL: u32 = 32 << 20;

pub(super) struct PackReader {
    objects: Objects,
    copies: Copies,
    opened: Mutex<HashMap<Id, Bytes>>,
}

impl PackReader {
    pub fn new(objects: &Objects, copies: Copies) -> Self {
        Self {
            objects: objects.clone(),
            copies,
            opened: Mutex::default(),
        }
    }

    /// The stored bytes of a chunk, or of several that follow one another.
    pub fn read(&self, at: Location, stored: &mut Vec<u8>) -> Result<()> {
        let object = Object::Pack(at.pack);
        let opened = || self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        let known = opened().get(&at.pack).cloned();
        let pack = match known {
            Some(pack) => pack,
            None => {
                let pack = self.objects.open(object, self.copies)?;
                let pack = pack.ok_or_else(|| object.broken("is missing"))?;
                opened().insert(at.pack, pack.clone());
                pack
            }
        };
        if u64::from(at.offset) + u64::from(at.length) > pack.size() {
            return Err(object.broken("ends early"));
        }
        stored.resize(at.length as usize, 0);
        pack.read_at(at.offset.into(), stored)
    }

    /// Fills `plain` with these chunks, each held to its checksum.
    pub fn unpack(&self, chunks: &[Chunk], plain: &mut Vec<u8>) -> Result<()> {
        thread_local! {
            static TOOLS: RefCell<(Decompressor<'static>, Vec<u8>)> = RefCell::default();
        }
        plain.resize(chunks.iter().map(|it| it.size as usize).sum(), 0);
        let mut rest = plain.as_mut_slice();
        let adjoin = |a: &Chunk, b: &Chunk| {
            (a.at.pack, a.at.offset.checked_add(a.at.length)) == (b.at.pack, Some(b.at.offset))
        };
        TOOLS.with_borrow_mut(|(decompressor, stored)| {
            for run in chunks.chunk_by(adjoin) {
                let length = run.iter().map(|it| it.at.length).sum();
                self.read(
                    Location {
                        length,
                        ..run[0].at
                    },
                    stored,
                )?;
                for chunk in run {
                    let frame = &stored[(chunk.at.offset - run[0].at.offset) as usize..];
                    let own = rest.split_off_mut(..chunk.size as usize);
                    let own = own.expect("there is room for every chunk");
                    let size =
                        decompressor.decompress_to_buffer(&frame[..chunk.at.length as usize], own);
                    if size.ok() != Some(own.len()) || xxh3_64(own) != chunk.checksum {
                        return Err(Object::Pack(chunk.at.pack).broken("is damaged"));
                    }
                }
            }
            Ok(())
        })
    }
}

/// Appends chunks to a new pack, and begins another when that is full.
pub(super) struct PackWriter {
    objects: Objects,
    /// The pack that is being written, and its length so far.
    open: Option<(Id, NamedTempFile, u32)>,
    written: BTreeSet<Object>,
}

impl PackWriter {
    pub fn new(objects: &Objects) -> Self {
        Self {
            objects: objects.clone(),
            open: None,
            written: BTreeSet::new(),
        }
    }

    pub fn append(&mut self, frame: &[u8]) -> Result<Location> {
        if self.open.as_ref().is_some_and(|(_, _, end)| *end >= FULL) {
            self.close()?;
        }
        let (pack, file, end) = match &mut self.open {
            Some(open) => open,
            none => {
                let mut file = self.objects.local()?.draft()?;
                file.write_all(&PACK_HEADER).cannot("write", file.path())?;
                none.insert((Id::fresh(), file, PACK_HEADER.len() as u32))
            }
        };
        file.write_all(frame).cannot("write", file.path())?;
        let at = Location {
            pack: *pack,
            offset: *end,
            length: frame.len() as u32,
        };
        *end += at.length;
        Ok(at)
    }

    /// The stored bytes of a chunk of the pack that is still open.
    pub fn unfinished(&self, at: Location) -> Option<Result<Vec<u8>>> {
        let (_, file, _) = self.open.as_ref().filter(|open| open.0 == at.pack)?;
        let mut frame = vec![0; at.length as usize];
        let read =
            std::os::unix::fs::FileExt::read_exact_at(file.as_file(), &mut frame, at.offset.into());
        Some(read.cannot("read", file.path()).map(|()| frame))
    }

    fn close(&mut self) -> Result<()> {
        let Some((pack, file, _)) = self.open.take() else {
            return Ok(());
        };
        self.written.insert(Object::Pack(pack));
        (self.objects.local()?).install(file.into_temp_path(), Object::Pack(pack))
    }

    /// Makes every pack durable. Only then may a recipe name one.
    pub fn commit(&mut self) -> Result<()> {
        self.close()?;
        self.objects.commit(&std::mem::take(&mut self.written))
    }
}
