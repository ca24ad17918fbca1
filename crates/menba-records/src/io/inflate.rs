//! Decompressors that take all that `gzip` and `zstd` themselves take.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

/// The window of `zstd --long=31`. Its memory is touched only as far as the text goes.
const LONGEST_WINDOW: u32 = 31;

pub fn unzstd<'a>(packed: impl BufRead + 'a) -> io::Result<impl Read + 'a> {
    let mut decoder = zstd::Decoder::with_buffer(packed)?;
    decoder.window_log_max(LONGEST_WINDOW)?;
    Ok(decoder)
}

/// Reads every member, and passes over the zeros that pad a file to a block.
pub fn gunzip(packed: impl BufRead) -> impl Read {
    Members(Some(GzDecoder::new(packed)))
}

/// Passes over the zeros after a member.
pub(super) fn has_next_member(rest: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let ahead = rest.fill_buf()?;
        match ahead.iter().take_while(|byte| **byte == 0).count() {
            0 => return Ok(!ahead.is_empty()),
            zeros => rest.consume(zeros),
        }
    }
}

struct Members<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = self.0.as_mut().filter(|_| !buffer.is_empty()) {
            match member.read(buffer)? {
                0 => {}
                read => return Ok(read),
            }
            let has_more = has_next_member(member.get_mut())?;
            let ended = self.0.take().filter(|_| has_more);
            self.0 = ended.map(|it| GzDecoder::new(it.into_inner()));
        }
        Ok(0)
    }
}
