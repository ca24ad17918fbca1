//! Compression and character encodings, in both directions.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use menba_model::{Error, IoContext, Result};

use super::inflate::{gunzip, unzstd};
use crate::fault::{bad_profile, bad_record};
use crate::{ByteSource, Compression, Profile};

/// The file's bytes, decompressed. Pass its errors through [`read_error`].
pub(crate) fn decompress<'a>(
    bytes: &'a dyn ByteSource,
    compression: Option<Compression>,
) -> Result<Box<dyn Read + 'a>> {
    let raw = Disk(bytes.reader()?);
    let buffered = |raw| io::BufReader::with_capacity(128 << 10, raw);
    Ok(match compression {
        None => Box::new(raw),
        Some(Compression::Gzip) => Box::new(gunzip(buffered(raw))),
        Some(Compression::Zstd) => Box::new(unzstd(buffered(raw)).map_err(read_error)?),
    })
}

/// Marks the errors of the disk, to tell them from those of a decompressor above it.
struct Disk<R>(R);

impl<R: Read> Read for Disk<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|cause| match cause.kind() {
            io::ErrorKind::Interrupted => cause,
            _ => cause
                .downcast::<Error>()
                .unwrap_or_else(|cause| Error::io(format!("cannot read a data file: {cause}")))
                .into(),
        })
    }
}

pub(crate) fn read_error(cause: io::Error) -> Error {
    cause.downcast::<Error>().unwrap_or_else(|cause| {
        let state = match cause.kind() {
            io::ErrorKind::UnexpectedEof => "truncated",
            _ => "damaged, or not compressed as its name says",
        };
        bad_record(
            format!("the compressed file is {state} ({cause})"),
            "download or write the file again",
        )
    })
}

/// A temporary file with the decompressed bytes, for a format that is not read from its start.
pub(crate) fn unpack(
    bytes: &dyn ByteSource,
    compression: Option<Compression>,
) -> Result<tempfile::NamedTempFile> {
    let mut file = tempfile::NamedTempFile::new().cannot("create", "a temporary file")?;
    let mut reader = decompress(bytes, compression)?;
    let mut buffer = vec![0; 1 << 16];
    loop {
        match reader.read(&mut buffer).map_err(read_error)? {
            0 => return Ok(file),
            read => file
                .write_all(&buffer[..read])
                .cannot("write", file.path())?,
        }
    }
}

pub(crate) fn declared_encoding(profile: &Profile) -> Result<Option<&'static Encoding>> {
    let find = |label: &str| {
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            bad_profile(
                format!("{label:?} is not a known encoding"),
                "give `encoding:` a WHATWG label, such as utf-8, utf-16le, windows-1254 or latin1",
            )
        })
    };
    profile.encoding.as_deref().map(find).transpose()
}

/// How a file spells its text.
#[derive(Clone, Copy)]
pub(crate) struct Charset {
    pub(crate) encoding: &'static Encoding,
    /// The length of the byte order mark, or 0.
    pub(crate) mark: usize,
}

impl Charset {
    pub(crate) const UTF_8: Self = Self {
        encoding: UTF_8,
        mark: 0,
    };

    /// A byte order mark decides by itself.
    pub(crate) fn of(start: &[u8], declared: Option<&'static Encoding>) -> Self {
        let (encoding, mark) = Encoding::for_bom(start).unwrap_or((declared.unwrap_or(UTF_8), 0));
        Self { encoding, mark }
    }

    /// Whether decoding and encoding again always gives the same bytes.
    pub(crate) fn round_trips(self) -> bool {
        [UTF_8, UTF_16LE, UTF_16BE].contains(&self.encoding) || self.encoding.is_single_byte()
    }

    pub(crate) fn encode(self, text: &str) -> Result<std::borrow::Cow<'_, [u8]>> {
        // The Encoding Standard, and so the library, has no UTF-16 encoder.
        let units = text.encode_utf16();
        if self.encoding == UTF_16LE {
            return Ok(units.flat_map(u16::to_le_bytes).collect());
        }
        if self.encoding == UTF_16BE {
            return Ok(units.flat_map(u16::to_be_bytes).collect());
        }
        match self.encoding.encode(text) {
            (bytes, _, false) => Ok(bytes),
            _ => Err(bad_record(
                format!(
                    "a new value has a character that {} lacks",
                    self.encoding.name()
                ),
                "save the file as UTF-8",
            )),
        }
    }
}

/// A new file, compressed as its original was.
pub(crate) struct Sink {
    path: PathBuf,
    writer: Writer,
}

enum Writer {
    Plain(BufWriter<File>),
    Gzip(flate2::write::GzEncoder<BufWriter<File>>),
    Zstd(zstd::Encoder<'static, BufWriter<File>>),
}

impl Sink {
    pub(crate) fn create(path: &Path, compression: Option<Compression>) -> Result<Self> {
        let file = BufWriter::with_capacity(1 << 16, File::create(path).cannot("create", path)?);
        let writer = match compression {
            None => Writer::Plain(file),
            Some(Compression::Gzip) => Writer::Gzip(flate2::write::GzEncoder::new(
                file,
                flate2::Compression::default(),
            )),
            Some(Compression::Zstd) => {
                Writer::Zstd(zstd::Encoder::new(file, 0).cannot("write", path)?)
            }
        };
        Ok(Self {
            path: path.into(),
            writer,
        })
    }

    fn writer(&mut self) -> &mut (dyn Write + Send) {
        match &mut self.writer {
            Writer::Plain(writer) => writer,
            Writer::Gzip(writer) => writer,
            Writer::Zstd(writer) => writer,
        }
    }

    pub(crate) fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer().write_all(bytes).cannot("write", &self.path)
    }

    pub(crate) fn put_all(&mut self, mut reader: impl Read) -> Result<()> {
        io::copy(&mut reader, self.writer())
            .map(drop)
            .cannot("write", &self.path)
    }

    pub(crate) fn finish(self) -> Result<()> {
        let file = match self.writer {
            Writer::Plain(file) => Ok(file),
            Writer::Gzip(encoder) => encoder.finish(),
            Writer::Zstd(encoder) => encoder.finish(),
        };
        file.and_then(|mut file| file.flush())
            .cannot("write", &self.path)
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.put(bytes)?;
        Ok(bytes.len())
    }

    /// [`Sink::finish`] flushes.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
