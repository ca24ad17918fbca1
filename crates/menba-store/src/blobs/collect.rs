//! Removes blobs with every chunk that only they hold, and packs what is still plain.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Write;

use menba_model::{Digest, ErrorKind, Id, IoContext, Result};

use super::objects::{Copies, Objects};
use super::packing::{Packing, Trust, drop_plain, is_compressible};
use super::packs::{PACK_HEADER, PackReader, PackWriter};
use super::recipe::{self, Chunk, Location, Recipe};
use super::stored::{Object, PACK_FROM};

/// Packing commits after so many bytes, so that the disk never holds all of them twice.
const ROUND: u64 = 1 << 30;

/// What a store would hold without some blobs.
pub(super) struct Remainder {
    /// The objects that go whole.
    dead: Vec<Object>,
    /// The recipes that stay.
    recipes: Vec<Digest>,
    /// The packs that lose chunks, each with those that it keeps.
    thinned: BTreeMap<Id, BTreeSet<Location>>,
    pub bytes_before: u64,
    pub bytes_after: u64,
}

impl Remainder {
    /// Fails if a recipe that stays is damaged, since its chunks would pass for dead.
    pub fn without(objects: &Objects, gone: &BTreeSet<Digest>) -> Result<Self> {
        let stored: BTreeMap<Object, u64> = objects.list()?.into_iter().collect();
        let mut remainder = Self {
            dead: Vec::new(),
            recipes: Vec::new(),
            thinned: BTreeMap::new(),
            bytes_before: stored.values().sum(),
            bytes_after: 0,
        };
        let mut live: HashMap<Id, BTreeSet<Location>> = HashMap::new();
        // Recipes sort before packs.
        for (&object, &size) in &stored {
            match object {
                Object::Plain(digest) | Object::Recipe(digest) if gone.contains(&digest) => {
                    remainder.dead.push(object)
                }
                Object::Recipe(digest) => match chunks_of(objects, digest) {
                    // A crash may cut a recipe short, but only while the plain copy is still there.
                    Err(error)
                        if error.kind() == ErrorKind::Integrity
                            && stored.contains_key(&Object::Plain(digest)) =>
                    {
                        remainder.dead.push(object)
                    }
                    chunks => {
                        for chunk in chunks? {
                            live.entry(chunk.at.pack).or_default().insert(chunk.at);
                        }
                        remainder.recipes.push(digest);
                        remainder.bytes_after += size;
                    }
                },
                Object::Pack(pack) => {
                    let kept = live.remove(&pack).unwrap_or_default();
                    let lengths = kept.iter().map(|at| u64::from(at.length));
                    let needed = lengths.sum::<u64>() + PACK_HEADER.len() as u64;
                    if !kept.is_empty() {
                        remainder.bytes_after += needed.min(size);
                    }
                    if needed < size || kept.is_empty() {
                        remainder.thinned.insert(pack, kept);
                    }
                }
                Object::Plain(_) | Object::Claim(_) => remainder.bytes_after += size,
            }
        }
        Ok(remainder)
    }

    /// Each step leaves a whole store, and a repeat finishes the work.
    pub fn leave(&self, objects: &Objects) -> Result<()> {
        objects.remove(&self.dead)?;
        let (reader, mut writer) = (
            PackReader::new(objects, Copies::PassOver),
            PackWriter::new(objects),
        );
        let (mut moved, mut stored) = (HashMap::new(), Vec::new());
        for kept in self.thinned.values() {
            let (Some(first), Some(last)) = (kept.first(), kept.last()) else {
                continue;
            };
            let length = last.offset + last.length - first.offset;
            reader.read(Location { length, ..*first }, &mut stored)?;
            for at in kept {
                let frame = &stored[(at.offset - first.offset) as usize..][..at.length as usize];
                moved.insert(*at, writer.append(frame)?);
            }
        }
        writer.commit()?;
        let mut rewritten = BTreeSet::new();
        for &digest in self.recipes.iter().filter(|_| !moved.is_empty()) {
            let mut chunks = chunks_of(objects, digest)?;
            if chunks.iter().any(|chunk| moved.contains_key(&chunk.at)) {
                for chunk in &mut chunks {
                    chunk.at = *moved.get(&chunk.at).unwrap_or(&chunk.at);
                }
                let mut draft = objects.local()?.draft()?;
                (draft.write_all(&recipe::write(&chunks))).cannot("write", draft.path())?;
                (objects.local()?).install(draft.into_temp_path(), Object::Recipe(digest))?;
                rewritten.insert(Object::Recipe(digest));
            }
        }
        objects.commit(&rewritten)?;
        objects.remove(&Vec::from_iter(
            self.thinned.keys().map(|it| Object::Pack(*it)),
        ))
    }
}

fn chunks_of(objects: &Objects, digest: Digest) -> Result<Vec<Chunk>> {
    Recipe::open(objects, digest)?.map_or(Ok(Vec::new()), |recipe| recipe.all())
}

/// Packs each large blob that is plain and compresses. A damaged one stays for `fsck` to find.
pub(super) fn repack(objects: &Objects) -> Result<()> {
    let (mut packing, mut pending) = (Packing::new(objects), 0);
    for (object, size) in objects.list()? {
        if let Object::Plain(digest) = object
            && size >= PACK_FROM
            && let Some(plain) = objects.open(object, Copies::PassOver)?
            && is_compressible(&*plain)?
        {
            match packing.add(digest, &*plain, Trust::None) {
                Err(error) if error.kind() == ErrorKind::Integrity => {}
                added => added?,
            }
            pending += size;
        }
        if pending >= ROUND {
            drop_plain(objects, &packing.commit()?)?;
            pending = 0;
        }
    }
    drop_plain(objects, &packing.commit()?)
}
