//! The digest of a stream, taken in the same pass that copies it.

use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::mpsc;
use std::thread;

use menba_model::{Digest, Hasher, IoContext, Result};

const CHUNK: usize = 256 << 10;
/// How many chunks the copy may be ahead of the hash.
const AHEAD: usize = 8;

/// The digest and length of a stream. Errors call it `name`.
pub fn hash_stream(from: impl Read, name: impl AsRef<Path>) -> Result<(Digest, u64)> {
    let (mut reader, mut hasher) = (io::BufReader::with_capacity(CHUNK, from), Hasher::new());
    let size = io::copy(&mut reader, &mut hasher).cannot("read", name)?;
    Ok((hasher.finish(), size))
}

/// Copies a stream, and gives the digest and length of what was written.
///
/// Hashing costs about as much as copying, so a long stream is hashed on a second thread.
pub fn copy_and_hash(
    (mut from, from_name): (impl Read, &Path),
    (mut to, to_name): (impl Write, &Path),
) -> Result<(Digest, u64)> {
    let mut size = 0;
    let mut copy_next = |mut chunk: Vec<u8>| -> Result<Vec<u8>> {
        chunk.clear();
        chunk.reserve(CHUNK);
        let mut next = from.by_ref().take(CHUNK as u64);
        size += next.read_to_end(&mut chunk).cannot("read", from_name)? as u64;
        to.write_all(&chunk).cannot("write", to_name)?;
        Ok(chunk)
    };
    let first = copy_next(Vec::new())?;
    if first.len() < CHUNK {
        return Ok((Digest::of(&first), size));
    }
    let digest = thread::scope(|scope| -> Result<Digest> {
        let (to_hash, copied) = mpsc::sync_channel::<Vec<u8>>(AHEAD);
        let (to_reuse, hashed) = mpsc::channel();
        let hash = move || {
            let mut hasher = Hasher::new();
            for chunk in copied {
                hasher.update(&chunk);
                // The copy may have ended, and then needs no buffer.
                let _ = to_reuse.send(chunk);
            }
            hasher.finish()
        };
        let hashing = thread::Builder::new().spawn_scoped(scope, hash);
        let hashing = hashing.cannot("start a thread to hash", from_name)?;
        let mut chunk = first;
        while !chunk.is_empty() {
            to_hash.send(chunk).expect("hashing takes every chunk");
            chunk = copy_next(hashed.try_recv().unwrap_or_default())?;
        }
        drop(to_hash);
        Ok(hashing.join().expect("hashing cannot fail"))
    })?;
    Ok((digest, size))
}

/// The digest of a file's bytes.
pub fn hash_file(path: &Path) -> Result<Digest> {
    Ok(hash_stream(std::fs::File::open(path).cannot("read", path)?, path)?.0)
}
#[cfg(test)]
mod tests {
    use super::*;

    fn copy(from: impl Read, to: impl Write) -> Result<(Digest, u64)> {
        copy_and_hash((from, Path::new("source")), (to, Path::new("target")))
    }

    #[test]
    fn a_copy_has_the_digest_of_its_bytes_at_every_chunk_edge() {
        let bytes: Vec<u8> = (0..(AHEAD + 3) * CHUNK)
            .map(|at| (at % 251) as u8)
            .collect();
        for size in [0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK, bytes.len()] {
            let (bytes, mut copied) = (&bytes[..size], Vec::new());
            let expected = (Digest::of(bytes), size as u64);
            assert_eq!(copy(bytes, &mut copied).unwrap(), expected);
            assert_eq!(hash_stream(bytes, "source").unwrap(), expected);
            assert!(copied == bytes);
        }
    }

    #[test]
    fn a_failure_after_the_first_chunk_names_its_side() {
        let mut room = vec![0; 3 * CHUNK];
        let full = copy(io::repeat(1), room.as_mut_slice()).unwrap_err();
        assert!(full.message().contains("target"), "{full}");

        let folder = std::fs::File::open(env!("CARGO_MANIFEST_DIR")).unwrap();
        let unreadable = copy(room.as_slice().chain(folder), io::sink()).unwrap_err();
        assert!(unreadable.message().contains("source"), "{unreadable}");
    }
}
