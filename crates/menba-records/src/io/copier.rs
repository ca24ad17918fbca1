//! Copies a file's text up to offsets that a second reader found, in the file's own encoding.

use std::io;

use menba_model::{Hasher, Result};

use super::codec::{Charset, Sink, decompress, read_error};
use super::window::Window;
use crate::fault::bad_record;
use crate::{ByteSource, Profile};

pub(crate) struct Copier<'a> {
    window: Window<'a>,
    output: Output,
}

struct Output {
    sink: Sink,
    charset: Charset,
    at_line_start: bool,
    has_text: bool,
}

impl Output {
    fn write(&mut self, text: &str) -> Result<()> {
        if let Some(last) = text.as_bytes().last() {
            self.at_line_start = b"\r\n".contains(last);
            self.has_text = self.has_text || !text.trim_ascii_start().is_empty();
        }
        self.sink.put(&self.charset.encode(text)?)
    }
}

impl<'a> Copier<'a> {
    pub(crate) fn new(
        profile: &Profile,
        bytes: &'a dyn ByteSource,
        charset: Charset,
        mut sink: Sink,
    ) -> Result<Self> {
        let open = || {
            Window::decoding(
                decompress(bytes, profile.compression)?,
                Some(charset.encoding),
            )
        };
        if !charset.round_trips() {
            let mut original = Hasher::new();
            io::copy(&mut decompress(bytes, profile.compression)?, &mut original)
                .map_err(read_error)?;
            check_round_trip(open()?, original)?;
        }
        if charset.mark > 0 {
            sink.put(&charset.encode("\u{feff}")?)?;
        }
        Ok(Self {
            window: open()?,
            output: Output {
                sink,
                charset,
                at_line_start: true,
                has_text: false,
            },
        })
    }

    fn go_to(&mut self, offset: u64, copy: bool) -> Result<()> {
        loop {
            let left = offset.saturating_sub(self.window.offset());
            let rest = self.window.rest();
            let length = rest.floor_char_boundary(left.min(rest.len() as u64) as usize);
            if copy {
                self.output.write(&rest[..length])?;
            }
            let arrived = left <= rest.len() as u64;
            self.window.pass(length);
            if arrived || !self.window.more()? {
                return Ok(());
            }
        }
    }

    pub(crate) fn copy_to(&mut self, offset: u64) -> Result<()> {
        self.go_to(offset, true)
    }

    pub(crate) fn skip_to(&mut self, offset: u64) -> Result<()> {
        self.go_to(offset, false)
    }

    pub(crate) fn write(&mut self, text: &str) -> Result<()> {
        self.output.write(text)
    }

    pub(crate) fn at_line_start(&self) -> bool {
        self.output.at_line_start
    }

    /// Whether anything but white space has been written.
    pub(crate) fn has_written_text(&self) -> bool {
        self.output.has_text
    }

    /// Copies what is left.
    pub(crate) fn finish(mut self) -> Result<()> {
        self.copy_to(u64::MAX)?;
        self.output.sink.finish()
    }
}

/// Some East Asian encodings spell one character in two ways.
fn check_round_trip(mut window: Window<'_>, original: Hasher) -> Result<()> {
    let (charset, mut copy) = (window.charset(), Hasher::new());
    while window.more()? {
        copy.update(&charset.encode(window.rest()).unwrap_or_default());
        window.pass(window.rest().len());
    }
    if copy.finish() == original.finish() {
        return Ok(());
    }
    let cause = format!(
        "a copy in {} would change bytes of other records",
        charset.encoding.name()
    );
    Err(bad_record(cause, "save the file as UTF-8"))
}
