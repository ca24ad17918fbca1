use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use menba_model::{Digest, Error, Result};
use menba_records::{ByteSource, Dataset, Format, MAX_RECORD_BYTES, Profile, Shard};

use crate::support::*;

#[test]
fn a_folder_has_a_record_for_each_file() {
    let shards = vec![shard("img/a.png", b"\xff\n"), shard("img/img/b", "")];
    let folder = Dataset::new("img", Profile::new(Format::Files), shards);
    assert_eq!(table(&folder, &["path"]), ["a.png", "img/b"]);
    assert_eq!(folder.find(&strings(&["img/b"])).unwrap(), [2]);
    assert!(folder.find(&strings(&["b"])).unwrap().is_empty());
    assert_eq!(folder.records(&[1, 2]).unwrap(), scanned(&folder));
    assert_eq!(scanned(&folder)[0].sha256, Digest::of(b"\xff\n"));
    assert!(folder.index_shard(0).unwrap().blob.is_none());
    assert_says(try_table(&folder, &["name"]).unwrap_err(), &["\"path\""]);
}

/// Claims to be past the limit, and streams three bytes.
struct Large;

impl ByteSource for Large {
    fn size(&self) -> u64 {
        MAX_RECORD_BYTES as u64 + 1
    }

    fn read_at(&self, _: u64, _: &mut [u8]) -> Result<()> {
        Err(Error::io("a large file is only streamed"))
    }

    fn reader(&self) -> Result<Box<dyn Read + Send + '_>> {
        Ok(Box::new(&b"abc"[..]))
    }

    fn local_path(&self) -> Result<PathBuf> {
        Err(Error::io("a large file is only streamed"))
    }
}

#[test]
fn a_large_file_has_a_streamed_digest_and_no_content() {
    let shards = vec![Shard {
        path: "a.bin".into(),
        bytes: Arc::new(Large),
        index: None,
    }];
    let file = Dataset::new("a.bin", Profile::new(Format::Opaque), shards);
    let record = file.records(&[1]).unwrap().remove(0);
    assert_eq!((record.sha256, record.content), (Digest::of(b"abc"), None));
    assert_says(
        file.scan(&[], |record| record.bytes().map(drop))
            .unwrap_err(),
        &["a.bin", "64 MiB"],
    );
}

#[test]
fn an_opaque_file_has_no_fields_and_cannot_lose_its_record() {
    assert_refused(&keyed("a.bin", "x", &["id"]), &["no fields"]);
    let to = tempfile::NamedTempFile::new().unwrap();
    let written = open("a.bin", "x").write_without(0, &[1].into_iter().collect(), to.path());
    assert_says(written.unwrap_err(), &["one record"]);
}
