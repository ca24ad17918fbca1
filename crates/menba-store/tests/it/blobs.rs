//! What every blob store does.

use std::fs;

use menba_model::{Digest, ErrorKind};
use menba_store::Blobs;
use tempfile::TempDir;

/// A new, empty store, and a way to harm it that goes around the library.
pub trait Store {
    /// As a machine that has never used the store sees it.
    fn open(&self) -> Blobs;
    fn overwrite(&self, digest: Digest, bytes: &[u8]);
}

#[macro_export]
macro_rules! blob_cases {
    ($new:expr) => {
        $crate::blob_cases!($new; blobs_come_back_whole_and_in_ranges, a_missing_blob_is_damage,
            damage_is_found_and_mended, files_are_copied_or_adopted, threads_share_a_batch,
            blobs_are_listed_and_removed);
        #[test]
        fn versions_share_chunks_and_outlive_each_other() {
            $crate::chunks::versions_share_chunks_and_outlive_each_other(&$new);
        }
    };
    ($new:expr; $($case:ident),*) => {
        $(#[test]
        fn $case() {
            $crate::blobs::$case(&$new);
        })*
    };
}

pub fn blobs_come_back_whole_and_in_ranges(store: &dyn Store) {
    let long: Vec<u8> = (0..400_000_u32).flat_map(u32::to_be_bytes).collect();
    for bytes in [&b""[..], b"abc", &long] {
        let digest = store.open().put(bytes).unwrap();
        assert_eq!(digest, Digest::of(bytes));
        assert!(store.open().contains(digest).unwrap());
        assert!(store.open().read(digest).unwrap() == bytes);
        assert_eq!(store.open().verify(digest).unwrap(), bytes.len() as u64);
    }
    let blob = store.open().open(Digest::of(&long)).unwrap();
    let mut word = [0; 4];
    blob.read_at(4 * 333_333, &mut word).unwrap();
    assert_eq!(
        (u32::from_be_bytes(word), blob.size()),
        (333_333, 1_600_000)
    );
    assert!(blob.read_at(1_599_998, &mut word).is_err());
    assert!(fs::read(blob.local_path().unwrap()).unwrap() == long);
}

pub fn a_missing_blob_is_damage(store: &dyn Store) {
    let (blobs, digest) = (store.open(), Digest::of(b"never stored"));
    assert!(!blobs.contains(digest).unwrap());
    assert_eq!(
        blobs.open(digest).err().unwrap().kind(),
        ErrorKind::Integrity
    );
}

pub fn damage_is_found_and_mended(store: &dyn Store) {
    let scratch = TempDir::new().unwrap();
    let copy = scratch.path().join("copy");
    let digest = store.open().put(b"true").unwrap();
    for damage in [&b"tru"[..], b"TRUE", b"true!"] {
        store.overwrite(digest, damage);
        assert_eq!(
            store.open().read(digest).unwrap_err().kind(),
            ErrorKind::Integrity
        );
        assert_eq!(
            store.open().verify(digest).unwrap_err().kind(),
            ErrorKind::Integrity
        );
        assert_eq!(
            store.open().copy_to(digest, &copy).unwrap_err().kind(),
            ErrorKind::Integrity
        );
        assert!(!copy.exists());
        store.open().put(b"true").unwrap();
        assert_eq!(store.open().read(digest).unwrap(), b"true");
    }
}

pub fn files_are_copied_or_adopted(store: &dyn Store) {
    let scratch = TempDir::new().unwrap();
    let [kept, given, linked] = ["kept", "given", "linked"].map(|name| scratch.path().join(name));
    fs::write(&kept, "kept").unwrap();
    fs::write(&given, "given").unwrap();
    fs::hard_link(&kept, &linked).unwrap();
    let blobs = store.open();
    let batch = blobs.batch().unwrap();
    let copied = batch.adopt_file(&linked).unwrap();
    let adopted = batch.adopt_file(&given).unwrap();
    assert_eq!(batch.put_file(&kept).unwrap(), copied);
    assert_eq!(blobs.read(adopted.digest).unwrap(), b"given");
    batch.commit().unwrap();
    assert!(!given.exists() && !linked.exists());
    fs::write(&kept, "edited").unwrap();
    store.open().copy_to(copied.digest, &given).unwrap();
    assert_eq!(fs::read(&given).unwrap(), b"kept");
}

pub fn threads_share_a_batch(store: &dyn Store) {
    let blobs = store.open();
    let batch = blobs.batch().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                (0..70_u8)
                    .try_for_each(|byte| batch.put_bytes(&[byte]).map(drop))
                    .unwrap()
            });
        }
    });
    batch.commit().unwrap();
    let blobs = store.open();
    assert!((0..70).all(|byte| blobs.read(Digest::of(&[byte])).unwrap() == [byte]));
}

pub fn blobs_are_listed_and_removed(store: &dyn Store) {
    let (blobs, file) = (store.open(), crate::sqlite::File::new());
    let ledger = menba_store::Ledger::open(&file.path()).unwrap();
    assert!(blobs.list().unwrap().blobs.is_empty());
    let [kept, removed] = [&b"kept"[..], b"removed"].map(|bytes| blobs.put(bytes).unwrap());
    blobs.claim(ledger.id()).unwrap();
    blobs
        .remove(
            &[removed, Digest::of(b"absent")],
            &ledger.begin_collection().unwrap(),
        )
        .unwrap();
    let listing = store.open().list().unwrap();
    assert_eq!(
        (listing.blobs, listing.ledgers),
        ([kept].into(), vec![ledger.id()])
    );
    assert!(blobs.open(removed).is_err());
}

impl Store for TempDir {
    fn open(&self) -> Blobs {
        Blobs::directory(self.path().join("blobs"))
    }

    fn overwrite(&self, digest: Digest, bytes: &[u8]) {
        let path = self.open().open(digest).unwrap().local_path().unwrap();
        fs::remove_file(&path).unwrap();
        fs::write(path, bytes).unwrap();
    }
}

mod directory {
    crate::blob_cases!(tempfile::TempDir::new().unwrap());
}
