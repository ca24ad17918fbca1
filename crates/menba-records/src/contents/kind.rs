//! What bytes are, by how they start. A name or a declared format may be wrong, or absent.

/// Enough of the start to tell every kind.
pub(super) const HEAD: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Gzip,
    Zstd,
    Zip,
    Tar,
    Sqlite,
    Parquet,
    /// It may look like text, and hides its own in compressed streams.
    Pdf,
    /// Text, or a format that menba does not know.
    Other,
}

impl Kind {
    pub(super) fn of(head: &[u8]) -> Self {
        match head {
            [0x1f, 0x8b, 0x08, ..] => Self::Gzip,
            // The second is a skippable frame.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [b'P', b'A', b'R', b'1', 0x15, ..] => Self::Parquet,
            _ if head.starts_with(b"SQLite format 3\0") => Self::Sqlite,
            _ if head.starts_with(b"%PDF-") => Self::Pdf,
            _ if matches!(head.get(257..263), Some(b"ustar\0" | b"ustar ")) && head[99] == 0 => {
                Self::Tar
            }
            _ => Self::Other,
        }
    }
}

/// Whether these bytes could be text in an encoding that extends ASCII.
pub(super) fn is_text(bytes: &[u8]) -> bool {
    // A tenth of random bytes are such controls, and a stray one may lie in any text.
    let is_control = |byte: &&u8| matches!(**byte, 0..=8 | 0x0e..=0x1a);
    bytes.iter().filter(is_control).count() <= bytes.len() / 32
}
