//! One member of a zip or tar archive: taking it out, and putting another in its place.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

use menba_model::{Code, Error, IoContext, Result};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::bytes::Seeker;
use super::codec::{Sink, decompress, read_error};
use crate::fault::{bad_profile, bad_record, list};
use crate::{Archive, Bytes, Compression};

const MOST_MEMBER_BYTES: u64 = 64 << 30;

fn damaged(cause: impl Into<io::Error>) -> Error {
    cause.into().downcast::<Error>().unwrap_or_else(|cause| {
        bad_record(
            format!("cannot read the archive: {cause}"),
            "download or write it again, with no password",
        )
    })
}

impl Archive {
    fn compression(self) -> Option<Compression> {
        match self {
            Self::Zip | Self::Tar => None,
            Self::TarGzip => Some(Compression::Gzip),
            Self::TarZstd => Some(Compression::Zstd),
        }
    }
}

/// `tar -C folder .` begins every path with `./`.
fn plain(path: &str) -> &str {
    path.trim_start_matches("./")
}

fn open_zip(bytes: &Bytes) -> Result<ZipArchive<BufReader<Seeker>>> {
    ZipArchive::new(BufReader::new(Seeker::at(bytes, 0))).map_err(damaged)
}

/// Takes the path and size of a file, and a way to read it.
type Visit<'a> = &'a mut dyn FnMut(&str, u64, &mut dyn Read) -> Result<()>;

/// Visits each regular file whose path `is_wanted`.
fn each_member(
    archive: Archive,
    bytes: &Bytes,
    is_wanted: &mut dyn FnMut(&str) -> bool,
    visit: Visit<'_>,
) -> Result<()> {
    if archive == Archive::Zip {
        let mut zip = open_zip(bytes)?;
        for index in 0..zip.len() {
            let raw = zip.by_index_raw(index).map_err(damaged)?;
            let (path, is_file) = (raw.name().map_err(damaged)?.to_string(), raw.is_file());
            drop(raw);
            if is_file && is_wanted(plain(&path)) {
                let mut member = zip.by_index(index).map_err(damaged)?;
                visit(plain(&path), member.size(), &mut member)?;
            }
        }
        return Ok(());
    }
    let mut tar = tar::Archive::new(decompress(&**bytes, archive.compression())?);
    for member in tar.entries().map_err(damaged)? {
        let mut member = member.map_err(damaged)?;
        let path = String::from_utf8_lossy(&member.path_bytes()).into_owned();
        if member.header().entry_type().is_file() && is_wanted(plain(&path)) {
            visit(plain(&path), member.size(), &mut member)?;
        }
    }
    Ok(())
}

/// The paths of its regular files.
pub(crate) fn members(archive: Archive, bytes: &Bytes) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    let mut note = |path: &str| {
        paths.push(path.to_owned());
        false
    };
    each_member(archive, bytes, &mut note, &mut |_, _, _| Ok(()))?;
    Ok(paths)
}

/// Writes the one member with this path to `to`.
pub(crate) fn extract(archive: Archive, bytes: &Bytes, member: &str, to: &Path) -> Result<()> {
    let mut is_found = false;
    let mut write = |_: &str, size: u64, reader: &mut dyn Read| {
        if std::mem::replace(&mut is_found, true) {
            let cause = format!("the archive has {member:?} twice");
            return Err(bad_record(cause, "write it again, with each file once"));
        } else if size > MOST_MEMBER_BYTES {
            let cause = format!("{member:?} is larger than the limit of 64 GiB");
            return Err(Error::input(Code::LimitExceeded, cause).with_hint("unpack the archive"));
        }
        let (mut sink, mut buffer) = (Sink::create(to, None)?, vec![0; 1 << 16]);
        // One byte more lets the reader reach its end, where it checks its checksum.
        let mut reader = reader.take(size + 1);
        loop {
            match reader.read(&mut buffer).map_err(read_error)? {
                0 if reader.limit() == 1 => return sink.finish(),
                0 => return Err(damaged(io::Error::other("a member is not of its size"))),
                read => sink.put(&buffer[..read])?,
            }
        }
    };
    each_member(archive, bytes, &mut |path| path == member, &mut write)?;
    if is_found {
        return Ok(());
    }
    let cure = format!("name one of {}", list(&members(archive, bytes)?));
    Err(bad_profile(format!("the archive has no {member:?}"), cure))
}

/// Writes the archive to `to`, with the file `content` as this member and all else as it was.
pub(crate) fn replace(
    archive: Archive,
    bytes: &Bytes,
    (member, content): (&str, &Path),
    to: &Path,
) -> Result<()> {
    let mut content = File::open(content).cannot("read", content)?;
    let size = content.metadata().cannot("read", member)?.len();
    let mut write = || -> io::Result<()> {
        if archive == Archive::Zip {
            let mut old = open_zip(bytes)?;
            let mut new = ZipWriter::new(BufWriter::new(File::create(to)?));
            for index in 0..old.len() {
                let entry = old.by_index_raw(index)?;
                let path = entry.name()?.to_string();
                if plain(&path) != member {
                    new.raw_copy_file(entry)?;
                    continue;
                }
                let options = SimpleFileOptions::default()
                    .last_modified_time(entry.last_modified().unwrap_or_default())
                    .large_file(size >= u32::MAX.into());
                new.start_file(path, options)?;
                io::copy(&mut content, &mut new)?;
            }
            return new.finish()?.flush();
        }
        let mut old = tar::Archive::new(decompress(&**bytes, archive.compression())?);
        let mut new = tar::Builder::new(Sink::create(to, archive.compression())?);
        for entry in old.entries()? {
            let mut entry = entry?;
            let (mut header, path) = (entry.header().clone(), entry.path()?.into_owned());
            if let Some(target) = entry.link_name()? {
                new.append_link(&mut header, path, target)?;
            } else if plain(&path.to_string_lossy()) == member {
                header.set_size(size);
                new.append_data(&mut header, path, &mut content)?;
            } else {
                header.set_size(entry.size());
                new.append_data(&mut header, path, &mut entry)?;
            }
        }
        Ok(new.into_inner()?.finish()?)
    };
    write().cannot("write", to)
}
