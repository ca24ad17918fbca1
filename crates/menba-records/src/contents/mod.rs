//! All the text that a file holds, in its records or not, with whatever packs it undone.

mod kind;
mod pieces;
mod sqlite;

use std::cell::Cell;
use std::io::{self, BufReader, Read, Write};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use menba_model::{Error, ErrorKind, IoContext, Result};

use self::kind::{HEAD, Kind, is_text};
use self::pieces::each_piece;
use self::sqlite::{Database, Value};
use crate::fault::bad_record;
use crate::format::parquet::{Leftover, each_leftover};
use crate::format::sqlite::each_indexed_text;
use crate::io::bytes::Seeker;
use crate::io::codec::{declared_encoding, decompress, read_error};
use crate::{Bytes, Compression, Dataset, FileBytes, Format, Profile, Shard};

const MOST_NESTED: usize = 8;
/// A blob up to this size is taken for an id or a digest, and not for a file.
const SMALL_BLOB: usize = 64;

/// Something that a file holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Held<'a> {
    /// UTF-8 where the encoding is known, and otherwise the bytes as they are. Tabs part the
    /// values of a database's row.
    Text(&'a [u8]),
    /// Why text may be hidden here. The bytes themselves are visited all the same.
    Undecoded(&'static str),
}

/// Visits the bytes of a file, and all that they decode to: gzip, zstd, zip, tar, SQLite and
/// Parquet, within each other too. `visit` is also given the way to the place, outermost first.
///
/// Text comes in pieces, and more than once. Each stretch of at most `overlap` bytes is whole in
/// some piece. The rows of a file that `profile` declares as Parquet are left to [`Dataset::scan`].
/// Damage is [`Held::Undecoded`]; only the disk's failures are errors.
pub fn visit_contents(
    bytes: &Bytes,
    profile: &Profile,
    overlap: usize,
    visit: &mut dyn FnMut(&[String], Held<'_>),
) -> Result<()> {
    // No single layer of deflate expands as much.
    let room = Cell::new(bytes.size().saturating_mul(2000).saturating_add(1 << 30));
    Walk {
        format: profile.format,
        encoding: declared_encoding(profile)?.filter(|encoding| *encoding != UTF_8),
        overlap,
        within: Vec::new(),
        depth: 0,
        room: &room,
        visit,
    }
    .file(bytes)
}

struct Walk<'a> {
    /// As declared of the outermost file.
    format: Format,
    encoding: Option<&'static Encoding>,
    overlap: usize,
    within: Vec<String>,
    depth: usize,
    /// How many more bytes may be unpacked.
    room: &'a Cell<u64>,
    visit: &'a mut dyn FnMut(&[String], Held<'_>),
}

struct Limited<'a> {
    reader: &'a mut dyn Read,
    room: &'a Cell<u64>,
}

impl Read for Limited<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.reader.read(buffer)?;
        let room = self.room.get().checked_sub(read as u64);
        self.room.set(room.unwrap_or(0));
        room.map(|_| read)
            .ok_or_else(|| io::Error::other("it unpacks to too much"))
    }
}

fn head_of(reader: &mut dyn Read) -> Result<Vec<u8>> {
    let mut head = Vec::new();
    let read = reader.take(HEAD as u64).read_to_end(&mut head);
    read.map(|_| head).map_err(read_error)
}

fn bad_archive(cause: impl ToString) -> Error {
    bad_record(cause.to_string(), "write the archive again")
}

impl Walk<'_> {
    fn text(&mut self, text: &[u8]) {
        (self.visit)(&self.within, Held::Text(text));
    }

    fn undecoded(&mut self, why: &'static str) {
        (self.visit)(&self.within, Held::Undecoded(why));
    }

    /// Goes on after damage, which is no fault of a file that menba need not read as records.
    fn attempt(&mut self, decode: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        match decode(self) {
            Err(error) if error.kind() == ErrorKind::Io => return Err(error),
            Err(_) if self.room.get() == 0 => self.undecoded("it unpacks to too much"),
            Err(_) => self.undecoded("it is damaged, encrypted or packed in an unknown way"),
            Ok(()) => {}
        }
        Ok(())
    }

    fn inside(&mut self, name: String, decode: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.within.push(name);
        let outcome = self.attempt(decode);
        self.within.pop();
        outcome
    }

    fn file(&mut self, bytes: &Bytes) -> Result<()> {
        let head = head_of(&mut decompress(&**bytes, None)?)?;
        let kind = Kind::of(&head);
        if kind == Kind::Other {
            return self.plain(&head, &mut decompress(&**bytes, None)?);
        }
        // Names, comments, footers, skippable frames and unused space lie in the bytes themselves.
        self.stream(&mut decompress(&**bytes, None)?, None)?;
        if self.depth == MOST_NESTED {
            self.undecoded("it is packed more than eight times over");
            return Ok(());
        }
        self.depth += 1;
        let outcome = self.attempt(|walk| match kind {
            Kind::Gzip => walk.unpacked(&mut decompress(&**bytes, Some(Compression::Gzip))?),
            Kind::Zstd => walk.unpacked(&mut decompress(&**bytes, Some(Compression::Zstd))?),
            Kind::Zip => walk.zip(bytes),
            Kind::Tar => walk.tar(bytes),
            Kind::Sqlite => walk.sqlite(bytes, &head),
            Kind::Parquet => walk.parquet(bytes),
            Kind::Pdf | Kind::Other => {
                walk.undecoded("it is a PDF document");
                Ok(())
            }
        });
        self.depth -= 1;
        outcome
    }

    fn stream(&mut self, reader: &mut dyn Read, encoding: Option<&'static Encoding>) -> Result<()> {
        each_piece(reader, encoding, self.overlap, &mut |piece| {
            self.text(piece)
        })
        .map_err(read_error)
    }

    /// Bytes that pack nothing. `reader` starts with `head`.
    fn plain(&mut self, head: &[u8], reader: &mut dyn Read) -> Result<()> {
        let declared = self.encoding.filter(|_| self.within.is_empty());
        let marked = Encoding::for_bom(head).map(|(encoding, _)| encoding);
        let encoding = marked.or(declared).filter(|encoding| *encoding != UTF_8);
        let mut is_all_text = true;
        each_piece(reader, encoding, self.overlap, &mut |piece| {
            self.text(piece);
            if !is_text(piece) {
                is_all_text = false;
            } else if str::from_utf8(piece).is_err() {
                self.text(WINDOWS_1252.decode_without_bom_handling(piece).0.as_bytes());
            }
        })
        .map_err(read_error)?;
        if !is_all_text {
            self.undecoded("it is binary, in a format that menba does not decode");
        }
        Ok(())
    }

    /// What some packing gave, which may be packed again.
    fn unpacked(&mut self, reader: &mut dyn Read) -> Result<()> {
        let room = self.room;
        let mut reader = Limited { reader, room };
        let head = head_of(&mut reader)?;
        let mut whole = head.as_slice().chain(reader);
        if Kind::of(&head) == Kind::Other {
            return self.plain(&head, &mut whole);
        }
        let mut copy = tempfile::NamedTempFile::new().cannot("create", "a temporary file")?;
        let mut buffer = vec![0; 1 << 16];
        let outcome = loop {
            match whole.read(&mut buffer) {
                Ok(0) => break Ok(()),
                Ok(read) => copy
                    .write_all(&buffer[..read])
                    .cannot("write", copy.path())?,
                Err(cause) => break Err(read_error(cause)),
            }
        };
        self.file(&FileBytes::open(copy.path())?).and(outcome)
    }

    fn zip(&mut self, bytes: &Bytes) -> Result<()> {
        let reader = BufReader::new(Seeker::at(bytes, 0));
        let mut archive = zip::ZipArchive::new(reader).map_err(bad_archive)?;
        for index in 0..archive.len() {
            let member = archive.by_index_raw(index).map_err(bad_archive)?;
            let name = format!(
                "the member `{}`",
                String::from_utf8_lossy(member.name_raw())
            );
            drop(member);
            self.inside(name, |walk| {
                walk.unpacked(&mut archive.by_index(index).map_err(bad_archive)?)
            })?;
        }
        Ok(())
    }

    fn tar(&mut self, bytes: &Bytes) -> Result<()> {
        let mut archive = tar::Archive::new(BufReader::new(decompress(&**bytes, None)?));
        for member in archive.entries().map_err(read_error)? {
            let mut member = member.map_err(read_error)?;
            let name = String::from_utf8_lossy(&member.path_bytes()).into_owned();
            self.inside(format!("the member `{name}`"), |walk| {
                walk.unpacked(&mut member)
            })?;
        }
        Ok(())
    }

    fn blob(&mut self, blob: &[u8]) -> Result<()> {
        if blob.len() > SMALL_BLOB || Kind::of(blob) != Kind::Other {
            return self.file(&(Arc::new(blob.to_vec()) as Bytes));
        }
        self.text(blob);
        self.text(hex::encode(blob).as_bytes());
        Ok(())
    }

    fn row(&mut self, values: &[Value<'_>]) -> Result<()> {
        let mut row = String::new();
        for value in values {
            match value {
                Value::Text(text) => row.extend([text, "\t"]),
                Value::Blob(blob) => self.blob(blob)?,
            }
        }
        self.text(row.as_bytes());
        Ok(())
    }

    fn sqlite(&mut self, bytes: &Bytes, head: &[u8]) -> Result<()> {
        let mut database = Database::open(bytes, head)?;
        if database.encoding != UTF_8 {
            // What a deleted row left behind may start at an odd byte.
            for skipped in 0..2 {
                let mut reader = decompress(&**bytes, None)?;
                reader.read_exact(&mut [0][..skipped]).map_err(read_error)?;
                self.stream(&mut reader, Some(database.encoding))?;
            }
        }
        let trees = database.trees(&mut |values| self.row(values))?;
        // FTS5 keeps its words packed, in a table of this name.
        let has_full_text_index = trees.iter().any(|tree| tree.name.ends_with("_idx`"));
        for tree in trees {
            self.inside(tree.name, |walk| {
                database.visit_tree(tree.root, &mut |values| walk.row(values))
            })?;
        }
        if has_full_text_index {
            self.attempt(|walk| {
                each_indexed_text(&**bytes, &mut |index, text| {
                    walk.within.push(format!("the full-text index `{index}`"));
                    walk.text(text.as_bytes());
                    walk.within.pop();
                })
            })?;
        }
        self.inside("its free pages".into(), |walk| {
            if database.visit_free_pages(&mut |values| walk.row(values))? {
                walk.undecoded("they hold pieces of deleted rows, which `VACUUM` removes");
            }
            Ok(())
        })
    }

    fn parquet(&mut self, bytes: &Bytes) -> Result<()> {
        let shard = Shard {
            path: String::new(),
            bytes: bytes.clone(),
            index: None,
        };
        let is_nested = each_leftover(&shard, &mut |place, leftover| {
            self.inside(place.to_owned(), |walk| match leftover {
                Leftover::Text(text) => {
                    walk.text(text);
                    Ok(())
                }
                Leftover::Blob(blob) => walk.blob(blob),
            })
        })?;
        // A scan gives a nested value leaf by leaf, and so does not show which are neighbours.
        if is_nested || self.format != Format::Parquet || !self.within.is_empty() {
            Dataset::new("", Profile::new(Format::Parquet), vec![shard]).scan(&[], |row| {
                self.text(row.bytes()?);
                Ok(())
            })?;
        }
        Ok(())
    }
}
