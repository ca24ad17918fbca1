//! Cuts blobs into content-defined chunks, and stores those that the store lacks, compressed.

use std::collections::{BTreeSet, HashMap};
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use fastcdc::v2020::FastCDC;
use menba_model::{Digest, ErrorKind, Hasher, IoContext, Result};
use menba_records::ByteSource;
use xxhash_rust::xxh3::xxh3_64;
use zstd::bulk::Compressor;

use super::objects::{Copies, Objects};
use super::packs::{PackReader, PackWriter};
use super::recipe::{self, Chunk, LONGEST_CHUNK, Location, Recipe};
use super::stored::{Object, Stored, check};

const SHORTEST_CHUNK: usize = 16 << 10;
const USUAL_CHUNK: usize = 32 << 10;
const LEVEL: i32 = 1;
/// For what does not shrink, and is packed only to share its chunks.
const LEAST_EFFORT: i32 = -1000;
/// How much is cut and compressed at once.
const WINDOW: usize = 4 << 20;
const SAMPLES: u64 = 8;

/// Whether the bytes are known to have the digest under which they are packed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    JustHashed,
    None,
}

/// Nothing of it can be read before [`Packing::commit`].
pub(super) struct Packing {
    objects: Objects,
    reader: PackReader,
    writer: PackWriter,
    /// By checksum. A hit is compared byte for byte, so damage never spreads to a new blob.
    known: HashMap<u64, Location>,
    /// The zstd level for the blob in hand.
    level: i32,
    recipes: BTreeSet<Object>,
    drafts: Vec<(tempfile::TempPath, Object)>,
    /// While this is set, a core is left to the command.
    pub in_background: Arc<AtomicBool>,
}

enum Piece {
    Known(Location),
    New(Vec<u8>),
}

impl Packing {
    pub fn new(objects: &Objects) -> Self {
        Self {
            objects: objects.clone(),
            reader: PackReader::new(objects, Copies::Use),
            writer: PackWriter::new(objects),
            known: HashMap::new(),
            level: LEVEL,
            recipes: BTreeSet::new(),
            drafts: Vec::new(),
            in_background: Arc::default(),
        }
    }

    /// Lets later blobs share the chunks of this one, if it is packed and whole.
    pub fn share_with(&mut self, digest: Digest) -> Result<()> {
        let chunks = Recipe::open(&self.objects, digest);
        match chunks.and_then(|recipe| recipe.map(|it| it.all()).transpose()) {
            Err(error) if error.kind() == ErrorKind::Integrity => {}
            chunks => (self.known).extend(chunks?.iter().flatten().map(|it| (it.checksum, it.at))),
        }
        Ok(())
    }

    pub fn add(&mut self, digest: Digest, bytes: &dyn ByteSource, trust: Trust) -> Result<()> {
        self.share_with(digest)?;
        self.level = if is_compressible(bytes)? {
            LEVEL
        } else {
            LEAST_EFFORT
        };
        let (mut reader, name) = (bytes.reader()?, Object::Plain(digest).name());
        let (mut window, mut chunks, mut hasher) = (Vec::new(), Vec::new(), Hasher::new());
        loop {
            let (kept, wanted) = (window.len(), (WINDOW - window.len()) as u64);
            let read = reader.by_ref().take(wanted).read_to_end(&mut window);
            let is_last = (read.cannot("read", &name)? as u64) < wanted;
            if trust == Trust::None {
                hasher.update(&window[kept..]);
            }
            let cuts = FastCDC::new(&window, SHORTEST_CHUNK, USUAL_CHUNK, LONGEST_CHUNK);
            let mut cuts: Vec<&[u8]> = cuts.map(|it| &window[it.offset..][..it.length]).collect();
            // The window's end is no cut of the content's.
            let unfinished = cuts.pop_if(|_| !is_last).map_or(0, <[u8]>::len);
            self.store(&cuts, &mut chunks)?;
            if is_last {
                break;
            }
            window.drain(..window.len() - unfinished);
        }
        if trust == Trust::None {
            check(digest, Stored::from((hasher.finish(), bytes.size())))?;
        }
        let mut draft = self.objects.local()?.draft()?;
        (draft.write_all(&recipe::write(&chunks))).cannot("write", draft.path())?;
        let recipe = Object::Recipe(digest);
        if self.recipes.insert(recipe) {
            self.drafts.push((draft.into_temp_path(), recipe));
        }
        Ok(())
    }

    fn store(&mut self, cuts: &[&[u8]], chunks: &mut Vec<Chunk>) -> Result<()> {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let spared = usize::from(self.in_background.load(Ordering::Relaxed));
        let share = cuts.len().div_ceil((cores - spared).max(1)).max(16);
        let mut shares = cuts.chunks(share);
        let own = shares.next().unwrap_or_default();
        let this = &*self;
        let pieces = thread::scope(|scope| {
            let spawn =
                |share| thread::Builder::new().spawn_scoped(scope, move || this.pieces(share));
            let helpers: Vec<_> = shares.map(spawn).collect();
            let mut pieces = self.pieces(own)?;
            for helper in helpers {
                let helper = helper.cannot("start a thread to pack", "a blob")?;
                pieces.extend(helper.join().expect("packing does not panic")?);
            }
            Ok::<_, menba_model::Error>(pieces)
        })?;
        for (plain, (checksum, piece)) in cuts.iter().zip(pieces) {
            let at = match piece {
                Piece::Known(at) => at,
                Piece::New(frame) => self.writer.append(&frame)?,
            };
            self.known.insert(checksum, at);
            chunks.push(Chunk {
                at,
                start: chunks.last().map_or(0, Chunk::end),
                size: plain.len() as u32,
                checksum,
            });
        }
        Ok(())
    }

    fn pieces(&self, cuts: &[&[u8]]) -> Result<Vec<(u64, Piece)>> {
        let mut compressor = Compressor::new(self.level).cannot("compress", "a blob")?;
        let mut stored = Vec::new();
        let piece = |plain: &&[u8]| {
            let checksum = xxh3_64(plain);
            if let Some(&at) = self.known.get(&checksum)
                && self.holds(at, (plain, checksum), &mut stored)?
            {
                return Ok((checksum, Piece::Known(at)));
            }
            let frame = compressor.compress(plain).cannot("compress", "a blob")?;
            Ok((checksum, Piece::New(frame)))
        };
        cuts.iter().map(piece).collect()
    }

    fn holds(
        &self,
        at: Location,
        (plain, checksum): (&[u8], u64),
        room: &mut Vec<u8>,
    ) -> Result<bool> {
        if let Some(frame) = self.writer.unfinished(at) {
            return Ok(zstd::bulk::decompress(&frame?, plain.len()).is_ok_and(|it| it == plain));
        }
        let size = plain.len() as u32;
        let chunk = Chunk {
            at,
            start: 0,
            size,
            checksum,
        };
        match self.reader.unpack(&[chunk], room) {
            Err(error) if error.kind() == ErrorKind::Integrity => Ok(false),
            unpacked => unpacked.map(|()| room == plain),
        }
    }

    /// Makes the packs durable, then the recipes. Gives the blobs that these hold.
    pub fn commit(&mut self) -> Result<Vec<Digest>> {
        self.writer.commit()?;
        for (draft, recipe) in self.drafts.drain(..) {
            self.objects.local()?.install(draft, recipe)?;
        }
        let recipes = std::mem::take(&mut self.recipes);
        self.objects.commit(&recipes)?;
        let digest = |recipe| match recipe {
            Object::Recipe(digest) => Some(digest),
            _ => None,
        };
        Ok(recipes.into_iter().filter_map(digest).collect())
    }
}

/// Removes the store's plain copies of blobs that are packed.
pub(super) fn drop_plain(objects: &Objects, packed: &[Digest]) -> Result<()> {
    let mut plain = Vec::new();
    for object in packed.iter().map(|digest| Object::Plain(*digest)) {
        // Only `gc` needs the right to delete from a bucket, so none is asked for in vain.
        plain.extend(objects.size(object)?.map(|_| object));
    }
    objects.remove(&plain)
}

/// Whether samples of it shrink by a tenth. Packing what is compressed already only costs time.
pub(super) fn is_compressible(bytes: &dyn ByteSource) -> Result<bool> {
    let mut sample = vec![0; SHORTEST_CHUNK.min(bytes.size() as usize)];
    let (last, mut compressed) = (bytes.size() - sample.len() as u64, 0);
    for number in 0..SAMPLES {
        bytes.read_at(last / (SAMPLES - 1) * number, &mut sample)?;
        let frame = zstd::bulk::compress(&sample, LEVEL);
        compressed += frame.cannot("compress", Path::new("a blob"))?.len();
    }
    Ok(compressed * 10 < sample.len() * SAMPLES as usize * 9)
}
