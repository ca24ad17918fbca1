//! A sliding window over a file's decoded text.
//!
//! An offset counts bytes of UTF-8 from the start of the text, after any byte order mark.

use std::io::Read;
use std::ops::Range;

use encoding_rs::{Decoder, DecoderResult, UTF_8};
use menba_model::{Error, Result};

use super::codec::{Charset, declared_encoding, decompress, read_error};
use crate::fault::{MAX_RECORD_BYTES, bad_record, on_line, too_large};
use crate::{ByteSource, Profile};

const CHUNK: usize = 128 << 10;

pub(crate) struct Window<'a> {
    /// `None` once all text is in the window.
    source: Option<Source<'a>>,
    charset: Charset,
    text: String,
    /// The start of the text that has not been taken.
    at: usize,
    /// The offset of `text`.
    base: u64,
    /// The line of `at`, from 1.
    line: u64,
    after_cr: bool,
}

struct Source<'a> {
    reader: Box<dyn Read + 'a>,
    decoder: Decoder,
    raw: Vec<u8>,
}

/// Taken text. It stays in the window until the next call of [`Window::more`].
#[derive(Clone, Default)]
pub(crate) struct Span {
    pub(crate) range: Range<usize>,
    pub(crate) line: u64,
}

impl<'a> Window<'a> {
    pub(crate) fn open(profile: &Profile, bytes: &'a dyn ByteSource) -> Result<Self> {
        Self::decoding(
            decompress(bytes, profile.compression)?,
            declared_encoding(profile)?,
        )
    }

    pub(crate) fn decoding(
        mut reader: Box<dyn Read + 'a>,
        declared: Option<&'static encoding_rs::Encoding>,
    ) -> Result<Self> {
        let mut raw = Vec::new();
        reader
            .by_ref()
            .take(4)
            .read_to_end(&mut raw)
            .map_err(read_error)?;
        let charset = Charset::of(&raw, declared);
        raw.drain(..charset.mark);
        if declared.is_none() && charset.encoding == UTF_8 && raw.contains(&0) {
            let order = if raw[0] == 0 { "be" } else { "le" };
            return Err(bad_record(
                "the file starts with zero bytes, as UTF-16 and binary files do",
                format!("add `encoding: utf-16{order}`, or correct `format:`"),
            ));
        }
        let decoder = charset.encoding.new_decoder_without_bom_handling();
        Ok(Self {
            source: Some(Source {
                reader,
                decoder,
                raw,
            }),
            charset,
            ..Self::over(String::new())
        })
    }

    /// A window that holds all of its text.
    pub(crate) fn over(text: String) -> Self {
        Self {
            source: None,
            charset: Charset::UTF_8,
            text,
            at: 0,
            base: 0,
            line: 1,
            after_cr: false,
        }
    }

    pub(crate) fn charset(&self) -> Charset {
        self.charset
    }

    #[inline]
    pub(crate) fn rest(&self) -> &str {
        &self.text[self.at..]
    }

    /// Whether [`Self::rest`] runs to the end of the file.
    #[inline]
    pub(crate) fn is_last(&self) -> bool {
        self.source.is_none()
    }

    #[inline]
    pub(crate) fn text(&self, span: &Span) -> &str {
        &self.text[span.range.clone()]
    }

    pub(crate) fn offsets(&self, span: &Span) -> Range<u64> {
        self.base + span.range.start as u64..self.base + span.range.end as u64
    }

    pub(crate) fn offset(&self) -> u64 {
        self.base + self.at as u64
    }

    pub(crate) fn line(&self) -> u64 {
        self.line
    }

    /// Numbers the lines so that `span`, which was taken last, starts on `line`.
    pub(crate) fn place_on_line(&mut self, span: &mut Span, line: u64) {
        self.line = line.saturating_add(self.line - span.line);
        span.line = line;
    }

    /// Reads on, and says whether there was anything left to try.
    ///
    /// The untaken text doubles, so that searching it again from its start stays linear.
    pub(crate) fn more(&mut self) -> Result<bool> {
        let Some(source) = &mut self.source else {
            return Ok(false);
        };
        self.text.drain(..self.at);
        self.base += std::mem::take(&mut self.at) as u64;
        let room = (MAX_RECORD_BYTES + CHUNK).saturating_sub(self.text.len());
        if room == 0 {
            return Err(on_line(too_large(), self.line));
        }
        let wanted = self.text.len().min(room).max(CHUNK);
        source.raw.reserve(wanted);
        let mut reader = source.reader.by_ref().take(wanted as u64);
        let last = reader.read_to_end(&mut source.raw).map_err(read_error)? < wanted;
        let needed = source
            .decoder
            .max_utf8_buffer_length_without_replacement(source.raw.len());
        self.text.reserve(needed.unwrap_or_default());
        let (result, _) =
            source
                .decoder
                .decode_to_string_without_replacement(&source.raw, &mut self.text, last);
        source.raw.clear();
        if result != DecoderResult::InputEmpty {
            return Err(self.malformed());
        }
        if last {
            self.source = None;
        }
        Ok(true)
    }

    fn malformed(&self) -> Error {
        let cure = if self.text.starts_with("PK\u{3}\u{4}") {
            "this is a ZIP file, such as a spreadsheet: export its table as text"
        } else {
            "name the file's encoding, as in `encoding: windows-1254`, or save the file as UTF-8"
        };
        let error = bad_record(
            format!("the text is not valid {}", self.charset.encoding.name()),
            cure,
        );
        on_line(error, self.line_at(self.rest().len()))
    }

    /// The line of a position in [`Self::rest`].
    pub(crate) fn line_at(&self, position: usize) -> u64 {
        let text = &self.rest().as_bytes()[..position];
        self.line + line_breaks(text) - u64::from(self.after_cr && text.starts_with(b"\n"))
    }

    pub(crate) fn take(&mut self, length: usize) -> Span {
        let span = Span {
            range: self.at..self.at + length,
            line: self.line,
        };
        if length > 0 {
            self.line = self.line_at(length);
            self.at += length;
            self.after_cr = self.text.as_bytes()[self.at - 1] == b'\r';
        }
        span
    }

    /// Takes text without counting its lines.
    pub(crate) fn pass(&mut self, length: usize) {
        self.at += length;
    }

    /// The line ending that was taken last, if nothing has been taken since.
    pub(crate) fn last_ending(&self) -> Option<&'static str> {
        ["\r\n", "\n", "\r"]
            .into_iter()
            .find(|ending| self.text[..self.at].ends_with(ending))
    }

    /// Takes `length` bytes that hold no line break, and the whole line ending after them.
    #[inline]
    pub(crate) fn take_one_line(&mut self, length: usize, ending: usize) -> Span {
        let span = Span {
            range: self.at..self.at + length,
            line: self.line,
        };
        self.at += length + ending;
        self.line += 1;
        self.after_cr = false;
        span
    }

    /// The length of the line ending at a position in [`Self::rest`], or `None` if it takes more
    /// text to tell. The end of the file is a line ending of no length.
    #[inline]
    pub(crate) fn ending_at(&self, position: usize) -> Option<usize> {
        match self.text.as_bytes()[self.at + position..] {
            [b'\r', b'\n', ..] => Some(2),
            [] | [b'\r'] if !self.is_last() => None,
            [] => Some(0),
            _ => Some(1),
        }
    }

    /// The end of the line that starts at `start` in [`Self::rest`], and the length of its ending.
    #[inline]
    pub(crate) fn peek_line(&mut self, start: usize) -> Result<Option<(usize, usize)>> {
        loop {
            let rest = &self.rest().as_bytes()[start..];
            let end = start + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            match self.ending_at(end) {
                Some(0) if end == start => return Ok(None),
                Some(ending) => return Ok(Some((end, ending))),
                None => self.more()?,
            };
        }
    }

    #[inline]
    pub(crate) fn next_line(&mut self) -> Result<Option<Span>> {
        Ok(self
            .peek_line(0)?
            .map(|(end, ending)| self.take_one_line(end, ending)))
    }
}

/// LF, CRLF and a lone CR each end a line.
pub(crate) fn line_breaks(text: &[u8]) -> u64 {
    let breaks = memchr::memchr2_iter(b'\n', b'\r', text);
    breaks.filter(|&at| !text[..=at].ends_with(b"\r\n")).count() as u64
}
