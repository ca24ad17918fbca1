//! One blob, read in ranges or as a stream, whether it is plain or packed.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use menba_model::{Digest, ErrorKind, IoContext, Result};
use menba_records::{ByteSource, Bytes, copy_and_hash, hash_file};

use super::objects::{Copies, Objects, Place};
use super::packs::PackReader;
use super::recipe::{Chunk, Recipe};
use super::stored::{Object, PACK_FROM, broken, check};

/// How many chunks a stream unpacks at once.
const CHUNKS_AHEAD: u64 = 8;
/// How many unpacked chunks each thread keeps for short reads.
const RECENT: usize = 16;

#[derive(Clone)]
enum Form {
    Plain(Bytes),
    Packed(Recipe, Arc<PackReader>),
}

pub(super) struct Blob {
    objects: Objects,
    digest: Digest,
    size: u64,
    form: Mutex<Form>,
    /// Held while the blob is unpacked into the cache.
    unpacking: Mutex<()>,
}

impl Form {
    fn find(objects: &Objects, digest: Digest, copies: Copies) -> Result<Self> {
        if let Some(plain) = objects.open(Object::Plain(digest), copies)? {
            return Ok(Self::Plain(plain));
        }
        let recipe = Recipe::open(objects, digest)?.ok_or_else(|| broken(digest, "is missing"))?;
        Ok(Self::Packed(
            recipe,
            Arc::new(PackReader::new(objects, copies)),
        ))
    }
}

impl Blob {
    pub fn open(objects: &Objects, digest: Digest, copies: Copies) -> Result<Self> {
        let form = Form::find(objects, digest, copies)?;
        Ok(Self {
            objects: objects.clone(),
            digest,
            size: match &form {
                Form::Plain(bytes) => bytes.size(),
                Form::Packed(recipe, _) => recipe.size,
            },
            form: Mutex::new(form),
            unpacking: Mutex::default(),
        })
    }

    fn form(&self) -> Form {
        let form = self.form.lock().unwrap_or_else(PoisonError::into_inner);
        form.clone()
    }

    pub fn recipe(&self) -> Option<Recipe> {
        match self.form() {
            Form::Plain(_) => None,
            Form::Packed(recipe, _) => Some(recipe),
        }
    }

    /// Another command may have packed the blob or moved its chunks, so a failure is tried once
    /// more on what the store holds now.
    fn with_form<T>(&self, mut read: impl FnMut(&Form) -> Result<T>) -> Result<T> {
        match read(&self.form()) {
            Err(_) if self.size >= PACK_FROM => {
                let form = Form::find(&self.objects, self.digest, Copies::PassOver)?;
                let answer = read(&form).map_err(|error| match error.kind() {
                    ErrorKind::Integrity => broken(self.digest, "is damaged"),
                    _ => error,
                })?;
                *self.form.lock().unwrap_or_else(PoisonError::into_inner) = form;
                Ok(answer)
            }
            answer => answer,
        }
    }

    /// Gives the chunks from the `first` on, which must begin at `start`.
    fn unpack(&self, form: &Form, (first, start): (u64, u64), plain: &mut Vec<u8>) -> Result<()> {
        match form {
            Form::Plain(bytes) => {
                plain.resize((self.size - start).min(1 << 20) as usize, 0);
                bytes.read_at(start, plain)
            }
            Form::Packed(recipe, packs) => {
                let chunks = recipe.chunks(first..first + CHUNKS_AHEAD)?;
                let follows = |end: u64, chunk: &Chunk| (chunk.start == end).then(|| chunk.end());
                match chunks.iter().try_fold(start, follows) {
                    Some(end) if end > start => packs.unpack(&chunks, plain),
                    _ => Err(broken(self.digest, "is damaged")),
                }
            }
        }
    }

    fn read_packed(
        &self,
        (recipe, packs): (&Recipe, &PackReader),
        mut offset: u64,
        mut buffer: &mut [u8],
    ) -> Result<()> {
        thread_local! {
            static KEPT: RefCell<VecDeque<(Digest, Chunk, Vec<u8>)>> = RefCell::default();
        }
        KEPT.with_borrow_mut(|kept| {
            while !buffer.is_empty() {
                let holds = |it: &Chunk| (it.start..it.end()).contains(&offset);
                let known = kept
                    .iter()
                    .position(|it| it.0 == self.digest && holds(&it.1));
                let place = match known {
                    Some(place) => place,
                    None => {
                        let number = recipe.find(offset)?;
                        // Its neighbour vouches for where it starts.
                        let pair = recipe.chunks(number.saturating_sub(1)..number + 1)?;
                        let chunk = match pair[..] {
                            [first] if first.start == 0 && holds(&first) => first,
                            [before, own] if before.end() == own.start && holds(&own) => own,
                            _ => return Err(broken(self.digest, "is damaged")),
                        };
                        let oldest = (kept.len() == RECENT).then(|| kept.pop_back()).flatten();
                        let mut plain = oldest.map(|it| it.2).unwrap_or_default();
                        packs.unpack(&[chunk], &mut plain)?;
                        kept.push_front((self.digest, chunk, plain));
                        0
                    }
                };
                let (_, chunk, plain) = &kept[place];
                let mut rest = &plain[(offset - chunk.start) as usize..];
                let length = rest.read(buffer).expect("a slice can be read");
                buffer = &mut std::mem::take(&mut buffer)[length..];
                offset += length as u64;
            }
            Ok(())
        })
    }

    fn unpacked_path(&self) -> Result<PathBuf> {
        let _alone = self.unpacking.lock();
        let (cache, object) = (&self.objects.cache, Object::Plain(self.digest));
        let folder = cache.folder()?;
        let path = folder.path(object);
        if !(path.exists() && (cache.is_sound(self.digest) || hash_file(&path)? == self.digest)) {
            let (file, draft) = folder.draft()?.into_parts();
            let copied = copy_and_hash((self.reader()?, &path), (file, &draft))?;
            check(self.digest, copied.into())?;
            folder.install(draft, object)?;
        }
        cache.vouch_for(self.digest);
        Ok(path)
    }

    /// A second name in the cache, which stays if another command packs the blob.
    fn lasting_name(&self, plain: &Path) -> Result<PathBuf> {
        let folder = self.objects.cache.folder()?;
        let draft = folder.draft()?.into_temp_path();
        fs::remove_file(&draft)
            .and_then(|()| fs::hard_link(plain, &draft))
            .cannot("link", plain)?;
        folder.replace(&draft, Object::Plain(self.digest))
    }
}

impl ByteSource for Blob {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        if offset.saturating_add(buffer.len() as u64) > self.size {
            return Err(broken(self.digest, "ends early"));
        }
        self.with_form(|form| match form {
            Form::Plain(bytes) => bytes.read_at(offset, buffer),
            Form::Packed(recipe, packs) => self.read_packed((recipe, packs), offset, buffer),
        })
    }

    fn reader(&self) -> Result<Box<dyn Read + Send + '_>> {
        if let Form::Plain(bytes) = self.form()
            && let Ok(file) = bytes
                .local_path()
                .and_then(|it| fs::File::open(&it).cannot("read", it))
        {
            return Ok(Box::new(file));
        }
        Ok(Box::new(Stream {
            blob: self,
            next: (0, 0),
            plain: io::Cursor::default(),
        }))
    }

    fn local_path(&self) -> Result<PathBuf> {
        let is_shared = self.size >= PACK_FROM && matches!(self.objects.place, Place::Folder(_));
        match self.form() {
            Form::Plain(bytes) if is_shared => {
                let plain = bytes.local_path()?;
                match self.lasting_name(&plain) {
                    // The store may be read-only, or on another file system than the cache.
                    Err(_) if plain.exists() => Ok(plain),
                    Err(_) => self.unpacked_path(),
                    lasting => lasting,
                }
            }
            Form::Plain(bytes) => bytes.local_path(),
            Form::Packed(..) => self.unpacked_path(),
        }
    }
}

struct Stream<'a> {
    blob: &'a Blob,
    /// The number of the next chunk, and its place in the blob.
    next: (u64, u64),
    plain: io::Cursor<Vec<u8>>,
}

impl Read for Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let is_spent = self.plain.position() == self.plain.get_ref().len() as u64;
        if is_spent && self.next.1 < self.blob.size {
            let (blob, mut plain) = (self.blob, std::mem::take(&mut self.plain).into_inner());
            blob.with_form(|form| blob.unpack(form, self.next, &mut plain))?;
            self.next = (self.next.0 + CHUNKS_AHEAD, self.next.1 + plain.len() as u64);
            self.plain = io::Cursor::new(plain);
        }
        self.plain.read(buffer)
    }
}
