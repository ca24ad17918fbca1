use std::io::Write;
use std::sync::Arc;

use menba_model::{Error, ErrorKind, Result};
use menba_records::{Dataset, Profile, Record, Row, Shard, decode_record};

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}

pub fn shard(path: &str, bytes: impl AsRef<[u8]>) -> Shard {
    Shard {
        path: path.into(),
        bytes: Arc::new(bytes.as_ref().to_vec()),
        index: None,
    }
}

pub fn open(name: &str, bytes: impl AsRef<[u8]>) -> Dataset {
    open_with(name, bytes, |_| {})
}

pub fn keyed(name: &str, bytes: impl AsRef<[u8]>, key: &[&str]) -> Dataset {
    open_with(name, bytes, |profile| profile.key = strings(key))
}

/// `name` may end in `#within`.
pub fn open_with(
    name: &str,
    bytes: impl AsRef<[u8]>,
    options: impl FnOnce(&mut Profile),
) -> Dataset {
    let (path, within) = name
        .split_once('#')
        .map_or((name, None), |(path, within)| (path, Some(within.into())));
    let mut profile = Profile {
        within,
        ..Profile::for_path(path)
    };
    options(&mut profile);
    Dataset::new(name, profile, vec![shard(path, bytes)])
}

/// Each record's values joined by `|`, with `∅` for null.
pub fn try_table(dataset: &Dataset, fields: &[&str]) -> Result<Vec<String>> {
    let mut rows = Vec::new();
    dataset.scan(&strings(fields), |record| {
        let values: Vec<_> = (0..fields.len())
            .map(|field| record.value(field).unwrap_or("∅"))
            .collect();
        rows.push(values.join("|"));
        Ok(())
    })?;
    Ok(rows)
}

pub fn table(dataset: &Dataset, fields: &[&str]) -> Vec<String> {
    try_table(dataset, fields).unwrap()
}

pub fn elements(dataset: &Dataset, field: &str) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    let scanned = dataset.scan(&strings(&[field]), |record| {
        rows.push(record.elements(0).map(str::to_owned).collect());
        Ok(())
    });
    scanned.map(|_| rows).unwrap()
}

/// Every decoded value, as `field=text`.
pub fn leaves(dataset: &Dataset) -> Vec<String> {
    let mut leaves = Vec::new();
    let scanned = dataset.scan(&[], |record| {
        record.each_value(|field, text| leaves.push(format!("{field}={text}")))
    });
    scanned.map(|_| leaves).unwrap()
}

pub fn try_scanned(dataset: &Dataset) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    dataset.scan(dataset.key(), |record| {
        let key: Option<_> = (0..dataset.key().len())
            .map(|field| record.value(field).map(str::to_owned))
            .collect();
        records.push(record.record(key.unwrap_or_default())?);
        Ok(())
    })?;
    Ok(records)
}

pub fn scanned(dataset: &Dataset) -> Vec<Record> {
    try_scanned(dataset).unwrap()
}

pub fn texts(dataset: &Dataset) -> Vec<String> {
    let text = |record: Record| String::from_utf8(record.content.unwrap().bytes).unwrap();
    scanned(dataset).into_iter().map(text).collect()
}

#[track_caller]
pub fn assert_says(error: Error, words: &[&str]) {
    let said = format!("{error} / {}", error.hint().unwrap());
    assert_eq!(error.kind(), ErrorKind::Input, "{said}");
    assert!(
        words.iter().all(|word| said.contains(word)),
        "{words:?} not in: {said}"
    );
}

/// Indexing is refused, in a message that starts with the file and has these words.
#[track_caller]
pub fn assert_refused(dataset: &Dataset, words: &[&str]) {
    let error = dataset.index_shard(0).unwrap_err();
    assert!(
        error.message().starts_with(&dataset.shards()[0].path),
        "{error}"
    );
    assert_says(error, words);
}

pub fn without(dataset: &Dataset, rows: &[Row]) -> Vec<u8> {
    let to = tempfile::NamedTempFile::new().unwrap();
    dataset
        .write_without(0, &rows.iter().copied().collect(), to.path())
        .unwrap();
    std::fs::read(to.path()).unwrap()
}

/// Lookups by row and by key, and decoding a record on its own, all give what a scan gives.
pub fn assert_lookups_agree(dataset: &Dataset) {
    let records = scanned(dataset);
    let rows: Vec<Row> = (1..=dataset.count().unwrap()).collect();
    assert_eq!(dataset.records(&rows).unwrap(), records);
    let columns = dataset.columns().unwrap();
    for record in records.iter().rev().step_by(1 + records.len() / 24) {
        assert_eq!(dataset.records(&[record.row]).unwrap()[0], *record);
        if !record.key.is_empty() {
            let same = records.iter().filter(|other| other.key == record.key);
            assert_eq!(
                dataset.find(&record.key).unwrap(),
                same.map(|other| other.row).collect::<Vec<_>>()
            );
        }
        let mut content = record.content.clone().unwrap();
        if dataset.profile().records == Some(menba_records::Unit::Token) {
            content.fields.truncate(10);
        }
        assert_eq!(
            decode_record(dataset.profile(), columns.as_deref(), &content.bytes).unwrap(),
            content.fields
        );
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}
