//! What the fuzz targets share. Each target makes its own seeds when it starts.

pub mod models;
pub mod records;

use std::fs;
use std::path::Path;
use std::sync::Arc;

use menba_records::Bytes;

/// The content of a page of a stored blob, before its checksum.
const PAGE_CONTENT: usize = 4092;

pub fn write_seeds(target: &str, seeds: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
    fs::create_dir_all(corpus.join(target)).unwrap();
    for (number, seed) in seeds.into_iter().enumerate() {
        fs::write(corpus.join(format!("{target}/seed-{number}")), seed).unwrap();
    }
}

/// The tag and version of a paged blob, and its payload.
pub fn unseal(blob: &[u8]) -> ([u8; 8], Vec<u8>) {
    let pages = blob.chunks(PAGE_CONTENT + 4);
    let contents: Vec<_> = pages.map(|page| &page[..page.len() - 4]).collect();
    let contents = contents.concat();
    (contents[..8].try_into().unwrap(), contents[16..].to_vec())
}

/// A paged blob whose checksums hold, so that a mutated payload reaches its parser.
pub fn seal(kind: [u8; 8], payload: &[u8]) -> Bytes {
    let contents = [&kind, &(payload.len() as u64).to_le_bytes(), payload].concat();
    let mut blob = Vec::new();
    for (number, content) in (0_u64..).zip(contents.chunks(PAGE_CONTENT)) {
        let checksum = crc32fast::hash(&[&number.to_le_bytes(), content].concat());
        blob.extend(content);
        blob.extend(checksum.to_le_bytes());
    }
    Arc::new(blob)
}
