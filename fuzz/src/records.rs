//! An index answers as a scan does, and a forged index gives an answer or an error.

use std::sync::Arc;

use menba_records::{Bytes, Dataset, Profile, Record, Shard, decode_record};

use crate::{seal, unseal};

/// An input is one byte that picks the profile, a forgery of the index, and then the file.
/// The forgery is pairs of an offset in the index and the bits to flip there.
const FORGERY: usize = 8;

pub fn seed(profile: u8, text: impl AsRef<[u8]>) -> Vec<u8> {
    [&[profile][..], &[0; FORGERY], text.as_ref()].concat()
}

pub fn keyed(path: &str, key: &[&str]) -> Profile {
    Profile {
        key: key.iter().map(|&field| field.into()).collect(),
        ..Profile::for_path(path)
    }
}

pub fn check(profiles: &[Profile], input: &[u8]) {
    let Some(([choice, forgery @ ..], text)) = input.split_first_chunk::<{ 1 + FORGERY }>() else {
        return;
    };
    let profile = &profiles[usize::from(*choice) % profiles.len()];
    let open = |index: Option<Bytes>| {
        let (path, bytes) = ("file".into(), Arc::new(text.to_vec()));
        Dataset::new("file", profile.clone(), vec![Shard { path, bytes, index }])
    };
    let Ok(index) = open(None).index_shard(0) else {
        return;
    };
    let (kind, mut payload) = unseal(&index.blob.unwrap());
    let dataset = open(Some(seal(kind, &payload)));
    let records = scan(&dataset);
    assert_eq!(records.len(), index.records as usize);

    let rows: Vec<_> = (1..=index.records).collect();
    assert_eq!(dataset.records(&rows).unwrap(), records);
    let Some(last) = records.last() else { return };
    assert_eq!(dataset.records(&[last.row]).unwrap()[0], *last);
    if !last.key.is_empty() {
        let same = records.iter().filter(|record| record.key == last.key);
        let same: Vec<_> = same.map(|record| record.row).collect();
        assert_eq!(dataset.find(&last.key).unwrap(), same);
    }
    // A bundle holds a record's bytes alone, and its reader must be able to decode them.
    let (columns, content) = (dataset.columns().unwrap(), last.content.as_ref().unwrap());
    let decoded = decode_record(profile, columns.as_deref(), &content.bytes).unwrap();
    let mut fields = content.fields.clone();
    fields.retain(|field| field.0 != "sent_id" || decoded.contains(field));
    assert_eq!(decoded, fields);

    for flip in forgery.chunks(2) {
        let at = usize::from(flip[0]) % payload.len();
        payload[at] ^= flip[1];
    }
    let forged = open(Some(seal(kind, &payload)));
    _ = forged.records(&rows);
    _ = forged.find(&last.key);
}

fn scan(dataset: &Dataset) -> Vec<Record> {
    let (key, mut records) = (dataset.key(), Vec::new());
    let scanned = dataset.scan(key, |record| {
        let values = (0..key.len()).map(|field| record.value(field).map(str::to_owned));
        records.push(record.record(values.collect::<Option<_>>().unwrap_or_default())?);
        Ok(())
    });
    scanned.expect("a file that has an index can be scanned");
    records
}
