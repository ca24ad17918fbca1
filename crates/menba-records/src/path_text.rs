//! File names as text. A name may hold any bytes; JSON and SQL may not.

use std::ffi::OsString;
use std::fmt::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

const ESCAPE: char = char::REPLACEMENT_CHARACTER;

/// UTF-8 stays as it is. Any other byte, and each byte of U+FFFD itself, becomes U+FFFD and two
/// hexadecimal digits, so no two names share a text.
pub fn path_to_text(path: &Path) -> String {
    let mut text = String::new();
    let escape = |text: &mut String, bytes: &[u8]| {
        for byte in bytes {
            write!(text, "{ESCAPE}{byte:02X}").expect("writing to a string cannot fail");
        }
    };
    for chunk in path.as_os_str().as_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                ESCAPE => escape(&mut text, ESCAPE.encode_utf8(&mut [0; 3]).as_bytes()),
                other => text.push(other),
            }
        }
        escape(&mut text, chunk.invalid());
    }
    text
}

/// The inverse of [`path_to_text`]. Only bytes above 127 are unescaped, so no `/` or `.` can hide.
pub fn path_from_text(text: &str) -> PathBuf {
    let mut pieces = text.split(ESCAPE);
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let byte = piece
            .get(..2)
            .and_then(|digits| u8::from_str_radix(digits, 16).ok());
        match byte.filter(|byte| !byte.is_ascii()) {
            Some(byte) => {
                bytes.push(byte);
                bytes.extend(&piece.as_bytes()[2..]);
            }
            None => bytes.extend(format!("{ESCAPE}{piece}").bytes()),
        }
    }
    OsString::from_vec(bytes).into()
}
