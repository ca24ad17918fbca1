//! The keys, values and paths that an erasure seeks, and the search of records and files for them.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read};

use menba_model::{IoContext, Result};
use menba_records::{Bytes, Dataset, Format, RecordSet, Scanned};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::phrases::{Phrase, Phrases, Weight, Words};

const CHUNK: u64 = 1 << 20;
/// Longer than any phrase, with its escapes and the spaces in it.
const OVERLAP: usize = 4 << 10;

pub(super) struct Sought {
    pub phrases: Phrases,
    /// Each erased key, with the name or the entity of its file.
    keys: HashSet<u64>,
    /// Each withdrawn key of one field, with the name of that field.
    cells: HashSet<u64>,
    /// Of files that are records.
    pub paths: HashSet<String>,
}

fn hash<'a>(texts: impl IntoIterator<Item = &'a str>) -> u64 {
    let texts = texts.into_iter();
    texts.fold(0, |seed, text| xxh3_64_with_seed(text.as_bytes(), seed))
}

fn key_hash(owner: &str, key: &[String]) -> u64 {
    hash([owner].into_iter().chain(key.iter().map(String::as_str)))
}

/// The key of a record in a scan of the key's fields.
pub(super) fn key_of(dataset: &Dataset, record: &Scanned<'_>) -> Vec<String> {
    let values = (0..dataset.key().len()).map(|field| record.value(field).map(str::to_owned));
    values.collect::<Option<_>>().unwrap_or_default()
}

/// Visits each text of a record. Gives `false` for a file whose bytes are not text.
pub(super) fn each_text(
    dataset: &Dataset,
    record: &Scanned<'_>,
    mut visit: impl FnMut(&str, &str),
) -> Result<bool> {
    record.each_value(&mut visit)?;
    if !matches!(dataset.profile().format, Format::Files | Format::Opaque) {
        return Ok(true);
    }
    let shard = &dataset.shards()[record.shard()];
    each_chunk(&shard.bytes, &shard.path, true, |text| visit("", text))
}

/// Visits the bytes, decompressed, as overlapping texts. With `only_text`, it gives up on others.
fn each_chunk(
    bytes: &Bytes,
    name: &str,
    only_text: bool,
    mut visit: impl FnMut(&str),
) -> Result<bool> {
    let mut reader = BufReader::new(bytes.reader()?);
    let mut reader: Box<dyn Read> = match reader.fill_buf().cannot("search", name)? {
        [0x1f, 0x8b, 0x08, ..] => Box::new(menba_records::gunzip(reader)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            Box::new(menba_records::unzstd(reader).cannot("search", name)?)
        }
        _ => Box::new(reader),
    };
    let mut chunk = Vec::new();
    loop {
        let read = reader.by_ref().take(CHUNK).read_to_end(&mut chunk);
        // What does not decompress cannot be shown to be clean.
        if read.is_err() || (only_text && chunk.contains(&0)) {
            return Ok(false);
        }
        visit(&String::from_utf8_lossy(&chunk));
        if read.is_ok_and(|read| (read as u64) < CHUNK) {
            return Ok(true);
        }
        chunk.drain(..chunk.len() - OVERLAP);
    }
}

impl Sought {
    pub fn new() -> Self {
        Self {
            phrases: Phrases::new(),
            keys: HashSet::new(),
            cells: HashSet::new(),
            paths: HashSet::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.phrases.is_empty() && self.cells.is_empty()
    }

    /// Learns the keys and values of withdrawn records.
    pub fn learn(&mut self, dataset: &Dataset, rows: &RecordSet) -> Result<()> {
        let mut words = Words::default();
        let scanned = dataset.scan(dataset.key(), |record| {
            if rows.contains(record.row()) {
                self.learn_key(dataset.name(), dataset.key(), &key_of(dataset, record));
                each_text(dataset, record, |_, text| {
                    self.phrases.insert(words.read(text), false);
                })?;
            }
            Ok(())
        });
        scanned.map(drop)
    }

    /// Learns a withdrawn key, as text to find too.
    pub fn learn_key(&mut self, file: &str, fields: &[String], key: &[String]) {
        self.add_key(file, key);
        if let ([field], [value]) = (fields, key) {
            self.cells.insert(hash([field.as_str(), value]));
        }
        self.phrases
            .insert(Words::default().read(&key.join(" ")), true);
    }

    /// Notes the key of a record that goes, in the file or the entity `owner`.
    pub fn add_key(&mut self, owner: &str, key: &[String]) {
        if !key.is_empty() {
            // Under no owner: any file that was made from the withdrawn records may use it.
            self.keys.extend([key_hash(owner, key), key_hash("", key)]);
        }
    }

    /// Whether a record that goes has this key in `owner`; with an empty `owner`, in any file.
    pub fn has_key(&self, owner: &str, key: &[String]) -> bool {
        self.keys.contains(&key_hash(owner, key))
    }

    /// The records that hold a sought phrase. Where lineage says nothing (`is_coarse`), so do those
    /// with a short number, with a withdrawn key in its field, or with bytes that cannot be searched.
    pub fn rows_in(&self, dataset: &Dataset, is_coarse: bool) -> Result<RecordSet> {
        let (mut rows, mut words) = (RecordSet::new(), Words::default());
        dataset.scan(&[], |record| {
            let mut holds = false;
            let is_text = each_text(dataset, record, |field, text| {
                holds |= is_coarse && self.cells.contains(&hash([field, text]));
                let found = &mut |_, weight| holds |= is_coarse || weight > Weight::Slight;
                self.phrases.search(words.read(text), found);
            })?;
            if holds || (is_coarse && !is_text) {
                rows.insert(record.row());
            }
            Ok(())
        })?;
        Ok(rows)
    }

    /// The records that hold a passage of a withdrawn text.
    pub fn copies_in(&self, dataset: &Dataset) -> Result<RecordSet> {
        let (mut rows, mut words) = (RecordSet::new(), Words::default());
        dataset.scan(&[], |record| {
            let found =
                &mut |_, weight| rows.extend((weight == Weight::Passage).then(|| record.row()));
            each_text(dataset, record, |_, text| {
                self.phrases.search(words.read(text), found)
            })
            .map(drop)
        })?;
        Ok(rows)
    }

    /// The phrases that records other than `except` hold, and the rows with a key or a passage.
    pub fn shared_in(
        &self,
        dataset: &Dataset,
        except: &RecordSet,
    ) -> Result<(HashSet<Phrase>, RecordSet)> {
        let (mut shared, mut rows, mut words) =
            (HashSet::new(), RecordSet::new(), Words::default());
        let mut search = |text: &str, row| {
            self.phrases
                .search(words.read(text), &mut |phrase, weight| {
                    shared.insert(phrase);
                    rows.extend(Option::filter(row, |_| weight >= Weight::Key));
                });
        };
        for column in dataset.columns()?.unwrap_or_default() {
            search(&column, None);
        }
        dataset.scan(&[], |record| {
            if !except.contains(record.row()) {
                each_text(dataset, record, |_, text| search(text, Some(record.row())))?;
            }
            Ok(())
        })?;
        Ok((shared, rows))
    }

    /// The phrases in any bytes. `None` if they cannot be searched.
    fn phrases_in(&self, bytes: &Bytes, name: &str) -> Result<Option<Vec<(Phrase, Weight)>>> {
        let (mut found, mut words) = (std::collections::HashMap::new(), Words::default());
        let searched = self.phrases.is_empty()
            || each_chunk(bytes, name, false, |text| {
                let found = &mut |phrase, weight| _ = found.insert(phrase, weight);
                self.phrases.search(words.read(text), found);
            })?;
        Ok(searched.then(|| found.into_iter().collect()))
    }

    /// Stops seeking what a script has as well, unless that is a key or a passage.
    pub fn spare_words_of(&mut self, script: &Bytes) -> Result<()> {
        for (phrase, weight) in self.phrases_in(script, "the code")?.unwrap_or_default() {
            if weight < Weight::Key {
                self.phrases.remove(phrase);
            }
        }
        Ok(())
    }

    /// Whether the bytes may hold a sought phrase, other than a short number.
    pub fn is_in(&self, bytes: &Bytes, name: &str) -> Result<bool> {
        let found = self.phrases_in(bytes, name)?;
        Ok(found.is_none_or(|found| found.iter().any(|(_, weight)| *weight > Weight::Slight)))
    }

    pub fn is_in_text(&self, text: &str) -> bool {
        let mut holds = false;
        (self.phrases).search(Words::default().read(text), &mut |_, _| holds = true);
        holds
    }
}
