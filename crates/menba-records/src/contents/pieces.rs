//! Cuts a stream into overlapping pieces.

use std::io::{self, Read};

use encoding_rs::Encoding;

const PIECE: usize = 1 << 20;
/// How far from its place a cut may move, to fall between words.
const SLACK: usize = 1024;

/// Each stretch of at most `overlap` bytes is whole in some piece. With an encoding, pieces are UTF-8.
pub(super) fn each_piece(
    reader: &mut dyn Read,
    encoding: Option<&'static Encoding>,
    overlap: usize,
    visit: &mut dyn FnMut(&[u8]),
) -> io::Result<()> {
    let step = PIECE.max(4 * overlap);
    let mut decoder = encoding.map(Encoding::new_decoder);
    let (mut buffer, mut raw) = (Vec::new(), Vec::new());
    loop {
        let target = if decoder.is_some() {
            &mut raw
        } else {
            &mut buffer
        };
        let read = reader.take(step as u64).read_to_end(target);
        let is_last = !matches!(read, Ok(read) if read == step);
        if let Some(decoder) = &mut decoder {
            let mut text = String::with_capacity(3 * raw.len() + 16);
            _ = decoder.decode_to_string(&raw, &mut text, is_last);
            buffer.extend_from_slice(text.as_bytes());
            raw.clear();
        }
        if is_last {
            // What came before a failure is there for any reader to see.
            visit(&buffer);
            return read.map(drop);
        }
        let end = cut_before(&buffer, buffer.len());
        visit(&buffer[..end]);
        buffer.drain(..cut_before(&buffer, end.saturating_sub(overlap)));
    }
}

/// A cut inside a word would make its halves look like words, and one inside a character is not text.
fn cut_before(bytes: &[u8], position: usize) -> usize {
    let last = |fits: fn(u8) -> bool| {
        (position.saturating_sub(SLACK)..position).rfind(|&index| fits(bytes[index]))
    };
    last(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric())
        .or_else(|| last(|byte| byte & 0xc0 != 0x80))
        .unwrap_or(position)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stretch_is_whole_in_some_piece_and_no_character_is_cut() {
        let wanted = "şule öz";
        for before in PIECE - 12..PIECE + 2 {
            let text = format!("{}{wanted}{}", "x".repeat(before), "ü".repeat(2000));
            let mut found = false;
            each_piece(&mut text.as_bytes(), None, wanted.len(), &mut |piece| {
                found |= str::from_utf8(piece).unwrap().contains(wanted);
            })
            .unwrap();
            assert!(found, "after {before} bytes");
        }
    }
}
