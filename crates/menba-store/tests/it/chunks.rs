//! Large blobs: what they share, what a removal leaves, and damage to their packs.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use menba_model::{Digest, ErrorKind};
use menba_store::{Blobs, Ledger};
use tempfile::TempDir;

use crate::blobs::Store;

/// Lines of hexadecimal digits, which compress to about half.
pub fn text(seed: &str, lines: u32) -> Vec<u8> {
    let line = |number| format!("{}\n", Digest::of(format!("{seed}{number}").as_bytes()));
    (0..lines).flat_map(|it| line(it).into_bytes()).collect()
}

fn put_like(blobs: &Blobs, bytes: &[u8], like: Digest) -> Digest {
    let batch = blobs.batch().unwrap();
    batch.resembles([like]);
    let stored = batch.put_bytes(bytes).unwrap();
    batch.commit().unwrap();
    stored.digest
}

fn size(blobs: &Blobs) -> u64 {
    blobs.sizes_without(&[]).unwrap().after
}

fn remove(blobs: &Blobs, digests: &[Digest]) {
    let file = crate::sqlite::File::new();
    let ledger = Ledger::open(&file.path()).unwrap();
    let alone = ledger.begin_collection().unwrap();
    blobs.remove(digests, &alone).unwrap();
    blobs.repack(&alone).unwrap();
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    let files = entries.filter(|it| it.file_type().is_file() && it.file_name() != "lock");
    files.map(walkdir::DirEntry::into_path).collect()
}

fn overwrite(path: &Path, bytes: &[u8]) {
    fs::remove_file(path).and(fs::write(path, bytes)).unwrap();
}

pub fn versions_share_chunks_and_outlive_each_other(store: &dyn Store) {
    let (blobs, old) = (store.open(), text("a", 80_000));
    let new = [&old[..2_000_000], b"an edit", &old[2_300_000..]].concat();
    let first = blobs.put(&old).unwrap();
    let alone = size(&blobs);
    assert!(alone < old.len() as u64 * 6 / 10);
    let second = put_like(&blobs, &new, first);
    assert!(size(&blobs) - alone < alone / 20);

    let reader = store.open().open(second).unwrap();
    let mut start = [0; 10];
    reader.read_at(0, &mut start).unwrap();
    let planned = blobs.sizes_without(&[first]).unwrap().after;
    remove(&blobs, &[first]);
    assert!(size(&blobs).abs_diff(planned) < 100 && size(&blobs) < alone);
    assert!(!blobs.contains(first).unwrap());
    assert_eq!(store.open().verify(second).unwrap(), new.len() as u64);
    // One that was opened before its chunks moved reads on.
    for at in (0..new.len() - 70_000).step_by(377_777) {
        let mut range = vec![0; 70_000];
        reader.read_at(at as u64, &mut range).unwrap();
        assert!(range == new[at..at + 70_000]);
    }
    remove(&blobs, &[second]);
    assert_eq!(size(&blobs), 0);
}

#[test]
fn a_removal_leaves_no_chunk_that_only_the_removed_blob_had() {
    let (folder, kept) = (TempDir::new().unwrap(), text("a", 8000));
    let blobs = folder.open();
    let secret = blobs.put(&[&kept[..300_000], b"SECRET", &kept[300_000..]].concat());
    let secret = secret.unwrap();
    put_like(&blobs, &kept, secret);
    let holds_secret = || {
        files(&folder.path().join("blobs/packs"))
            .iter()
            .any(|pack| {
                let plain = zstd::decode_all(&fs::read(pack).unwrap()[8..]).unwrap();
                plain.windows(6).any(|it| it == b"SECRET")
            })
    };
    assert!(holds_secret());
    remove(&blobs, &[secret]);
    assert!(!holds_secret());
}

#[test]
fn damage_to_a_pack_or_a_recipe_is_found_and_mended_and_does_not_spread() {
    let (bytes, longer) = (text("a", 4000), text("a", 5000));
    let flips = [
        ("packs", 9),
        ("packs", 70_000),
        ("recipes", 2),
        ("recipes", 10),
    ];
    let entries = [76, 84, 92, 96, 100, 110].map(|at| ("recipes", at));
    for (kind, at) in flips.into_iter().chain(entries) {
        let folder = TempDir::new().unwrap();
        let digest = folder.open().put(&bytes).unwrap();
        let path = &files(&folder.path().join("blobs").join(kind))[0];
        let mut damaged = fs::read(path).unwrap();
        damaged[at] ^= 1;
        overwrite(path, &damaged);
        let blobs = folder.open();
        for error in [blobs.verify(digest).err(), blobs.read(digest).err()] {
            assert_eq!(error.unwrap().kind(), ErrorKind::Integrity, "{kind} {at}");
        }
        let next = put_like(&blobs, &longer, digest);
        assert!(blobs.read(next).unwrap() == longer);
        blobs.put(&bytes).unwrap();
        assert!(blobs.read(digest).unwrap() == bytes);
    }
}

#[test]
fn a_damaged_recipe_stops_a_removal_before_any_chunk_goes() {
    let folder = TempDir::new().unwrap();
    let blobs = folder.open();
    blobs.put(&text("a", 4000)).unwrap();
    let path = &files(&folder.path().join("blobs/recipes"))[0];
    overwrite(path, &fs::read(path).unwrap()[..100]);
    let error = blobs.sizes_without(&[]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Integrity);
}

#[test]
fn a_plain_blob_is_packed_later_unless_it_does_not_compress() {
    let (folder, bytes) = (TempDir::new().unwrap(), text("a", 4000));
    let noise =
        Vec::from_iter((0..9000_u32).flat_map(|it| *Digest::of(&it.to_le_bytes()).as_bytes()));
    let place = |bytes: &[u8]| {
        let name = Digest::of(bytes).to_string();
        folder
            .path()
            .join("blobs")
            .join(&name[..2])
            .join(&name[2..])
    };
    for bytes in [&bytes, &noise] {
        fs::create_dir_all(place(bytes).parent().unwrap()).unwrap();
        fs::write(place(bytes), bytes).unwrap();
    }
    let blobs = folder.open();
    let opened = blobs.open(Digest::of(&bytes)).unwrap();
    remove(&blobs, &[]);
    assert!(!place(&bytes).exists() && place(&noise).exists());
    let mut read = Vec::new();
    opened.reader().unwrap().read_to_end(&mut read).unwrap();
    assert!(read == bytes);
}

#[test]
fn deferred_packing_ends_with_the_deferral_and_copies_with_the_last_user() {
    let (folder, bytes) = (TempDir::new().unwrap(), text("a", 4000));
    let (blobs, cache) = (folder.open(), folder.path().join("blobs/cache"));
    let deferral = blobs.defer_packing();
    let digest = blobs.put(&bytes).unwrap();
    let path = blobs.checked_path(digest).unwrap();
    drop(deferral);
    assert!(size(&blobs) < bytes.len() as u64);
    drop(folder.open());
    assert!(fs::read(&path).unwrap() == bytes);
    drop(blobs);
    assert!(files(&cache).is_empty());

    let length = bytes.len() as u64;
    for (bound, copies) in [(length - 1, 0), (length, 1)] {
        folder.open().keeping(bound).checked_path(digest).unwrap();
        assert_eq!(files(&cache).len(), copies);
    }
    overwrite(&path, b"damaged");
    let blobs = folder.open();
    assert!(fs::read(blobs.checked_path(digest).unwrap()).unwrap() == bytes);
}
