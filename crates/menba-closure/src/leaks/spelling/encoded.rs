//! Decodes whatever may be Base64 or hexadecimal, and finds what may be a digest.

use crate::leaks::values::SHORTEST;

const NONE: u8 = 0xff;
/// Tools wrap Base64 at 60 to 76 columns, and hexadecimal at 60.
const WRAPPED: usize = 60;
/// The fewest hexadecimal digits that are taken for the start of a digest.
const SHORTEST_DIGEST: usize = 8;
pub(super) const DIGEST_SIZES: [usize; 3] = [16, 20, 32];

/// The value of each digit of either alphabet.
const BASE64: [u8; 256] = {
    let digits = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let mut table = [NONE; 256];
    let mut value = 0;
    while value < 64 {
        table[digits[value] as usize] = value as u8;
        value += 1;
    }
    (table[b'-' as usize], table[b'_' as usize]) = (62, 63);
    table
};

pub(super) enum Token<'a> {
    /// Decoded bytes that are text.
    Text(&'a [u8]),
    /// At most the first 64 bits of a digest, and its size in bytes if it is whole.
    Digest {
        start: u64,
        bits: u32,
        size: Option<usize>,
    },
}

/// `shortest` is the length below which decoded text is of no interest.
pub(super) fn each_token(text: &[u8], shortest: usize, visit: &mut dyn FnMut(Token<'_>)) {
    let is_digit = |byte: &u8| BASE64[usize::from(*byte)] != NONE;
    let (mut rest, mut joined, mut decoded) = (text, Vec::new(), Vec::new());
    while let Some(start) = rest.iter().position(is_digit) {
        let length = rest[start..].iter().take_while(|it| is_digit(it)).count();
        let run;
        (run, rest) = rest[start..].split_at(length);
        if run.len() >= SHORTEST_DIGEST {
            each_digest(run, &mut decoded, visit);
        }
        let next_line = rest.strip_prefix(b"\n").or(rest.strip_prefix(b"\r\n"));
        let goes_on =
            run.len() >= WRAPPED && next_line.and_then(<[u8]>::first).is_some_and(is_digit);
        if goes_on {
            joined.extend_from_slice(run);
        } else if joined.is_empty() {
            each_text(run, shortest, &mut decoded, visit);
        } else {
            joined.extend_from_slice(run);
            each_text(&joined, shortest, &mut decoded, visit);
            joined.clear();
        }
    }
}

fn hex_runs(run: &[u8], shortest: usize) -> impl Iterator<Item = &[u8]> {
    run.split(|byte| !byte.is_ascii_hexdigit())
        .filter(move |digits| digits.len() >= shortest)
}

fn hex_value(digit: &u8) -> u8 {
    (digit & 0xf) + 9 * (digit >> 6)
}

fn base64_value(digit: &u8) -> u8 {
    BASE64[usize::from(*digit)]
}

fn decode(digits: impl Iterator<Item = u8>, bits: u32, out: &mut Vec<u8>) {
    out.clear();
    let (mut word, mut held) = (0_u32, 0);
    for digit in digits {
        word = word << bits | u32::from(digit);
        held += bits;
        if held >= 8 {
            held -= 8;
            out.push((word >> held) as u8);
        }
    }
}

/// Other text may run into the encoded text, as in `/user/Ym9i`, so each alignment is tried.
fn each_text(run: &[u8], shortest: usize, out: &mut Vec<u8>, visit: &mut dyn FnMut(Token<'_>)) {
    let shortest = shortest.max(SHORTEST);
    let mut visit_text = |decoded: &[u8]| {
        let texts = decoded.utf8_chunks().map(|chunk| chunk.valid().as_bytes());
        let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
        let texts = texts.flat_map(|text| text.split(is_control));
        for text in texts.filter(|text| text.len() >= shortest) {
            visit(Token::Text(text));
        }
    };
    if run.len() * 3 / 4 < shortest {
        return;
    }
    // No Base64 of this length keeps to a third of its alphabet, and columns of digests are common.
    let is_hex = run.len() >= 32 && run.iter().all(u8::is_ascii_hexdigit);
    for skipped in (0..4).take_while(|skipped| !is_hex && (run.len() - skipped) * 3 / 4 >= shortest)
    {
        decode(run[skipped..].iter().map(base64_value), 6, out);
        visit_text(out);
    }
    for digits in hex_runs(run, 2 * shortest) {
        for skipped in 0..2 {
            decode(digits[skipped..].iter().map(hex_value), 4, out);
            visit_text(out);
        }
    }
}

fn each_digest(run: &[u8], out: &mut Vec<u8>, visit: &mut dyn FnMut(Token<'_>)) {
    let mut visit_hex = |digits: &[u8], size| {
        let first = &digits[..digits.len().min(16)];
        let number = (first.iter()).fold(0, |it, digit| it << 4 | u64::from(hex_value(digit)));
        let bits = 4 * first.len() as u32;
        let start = number << (64 - bits);
        visit(Token::Digest { start, bits, size });
    };
    for digits in hex_runs(run, SHORTEST_DIGEST) {
        // A few letters of a word, as in `id3f2a…`, may have run into it.
        let fits = |size: &usize| (2 * size..2 * size + 4).contains(&digits.len());
        let size = DIGEST_SIZES.into_iter().find(fits);
        if let Some(size) = size {
            visit_hex(&digits[digits.len() - 2 * size..], Some(size));
        }
        // Half of a longer digest is as long as a whole MD5.
        if size != Some(32) && !digits.iter().all(u8::is_ascii_digit) {
            visit_hex(digits, None);
        }
    }
    let size = run.len() * 3 / 4;
    if DIGEST_SIZES.contains(&size) && run[1..].iter().any(u8::is_ascii_uppercase) {
        decode(run.iter().map(base64_value), 6, out);
        let start = u64::from_be_bytes(*out.first_chunk().expect("a digest has eight bytes"));
        let size = Some(size);
        visit(Token::Digest {
            start,
            bits: 64,
            size,
        });
    }
}
