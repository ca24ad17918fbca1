//! Makes a withdrawal's fingerprints from the records that it takes.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::sync_channel;

use menba_model::{AssertionId, Digest, Result};
use menba_records::{Dataset, Format, MAX_RECORD_BYTES, RecordSet, Scanned};
use rayon::prelude::*;

use super::act::{Take, What, Withdrawal};
use super::fingerprints::Fingerprints;
use super::print::{Print, Printer, Role, first_salt};
use super::rule::Rule;
use super::values::{SHORTEST, Searcher, ValuePrint};
use super::words::Words;
use crate::Workspace;
use crate::history::recording::now;

/// A shorter value is a label, if more than [`FEW_ALIKE`] withdrawn records have it or if a whole file goes.
const LABEL: u32 = 64;
const FEW_ALIKE: usize = 10;
/// A text of this length that only a few records of a large file have is a copy, and not common.
const PASSAGE: u32 = 200;
const FEW_COPIES: u32 = 5;

/// A withdrawal that is being made.
pub struct Draft {
    id: AssertionId,
    salt: Digest,
    takes: Vec<Take>,
    fingerprints: Fingerprints,
}

impl Draft {
    /// `salt` is that of an earlier withdrawal.
    pub(crate) fn new(workspace: &Workspace, salt: Option<Digest>) -> Self {
        Self {
            id: AssertionId::fresh(),
            salt: salt.unwrap_or_else(|| first_salt(workspace.ledger().id())),
            takes: Vec::new(),
            fingerprints: Fingerprints::default(),
        }
    }

    fn take(&mut self, source: &str, files: &[String], what: What) {
        let (source, files) = (source.into(), files.into());
        self.takes.push(Take {
            source,
            files,
            what,
        });
        self.fingerprints.keys.push(Vec::new());
    }

    pub fn take_source(&mut self, source: &str, files: &[String]) {
        self.take(source, files, What::Source);
    }

    pub fn take_file(&mut self, source: &str, file: &str) {
        self.take(source, &[file.into()], What::File);
    }

    pub fn take_where(&mut self, source: &str, file: &str, rule: &Rule) {
        let conditions = rule.seal(&mut Printer::new(self.salt));
        self.take(source, &[file.into()], What::Where(conditions));
    }

    pub fn take_from_source_where(&mut self, source: &str, files: &[String], rule: &Rule) {
        let conditions = rule.seal(&mut Printer::new(self.salt));
        self.take(source, files, What::SourceWhere(conditions));
    }

    pub fn take_keys(&mut self, source: &str, file: &str, fields: &[String], keys: &[Vec<String>]) {
        let printer = || Printer::new(self.salt);
        let prints = keys
            .par_iter()
            .map_init(printer, |printer, key| printer.of_key(key))
            .collect();
        self.take(source, &[file.into()], What::Keys(fields.into()));
        self.fingerprints.keys[self.takes.len() - 1] = prints;
    }

    /// Takes these records by their keys, and those that have none by their content.
    pub fn take_rows(&mut self, source: &str, dataset: &Dataset, rows: &RecordSet) -> Result<()> {
        let (fields, files) = (dataset.key(), [dataset.name().to_owned()]);
        let (mut printer, mut keys, mut contents) =
            (Printer::new(self.salt), Vec::new(), Vec::new());
        scan_rows(dataset, fields, rows, |record| {
            let key: Option<Vec<&str>> = (0..fields.len()).map(|it| record.value(it)).collect();
            match key.filter(|key| !key.is_empty()) {
                Some(key) => keys.push(printer.of(Role::Key, key.into_iter().map(str::as_bytes))),
                None => contents.push(printer.of_record(dataset.profile().format, record)?),
            }
            Ok(())
        })?;
        if !keys.is_empty() {
            self.take(source, &files, What::Keys(fields.into()));
            self.fingerprints.keys[self.takes.len() - 1] = keys;
        }
        if !contents.is_empty() {
            self.take(source, &files, What::Content);
            self.fingerprints.records.extend(contents);
        }
        Ok(())
    }

    /// Remembers what these records hold. Says whether any value is new.
    pub fn remember(&mut self, dataset: &Dataset, rows: &RecordSet) -> Result<bool> {
        let (salt, records) = (self.salt, &mut self.fingerprints.records);
        let mut printer = Printer::new(salt);
        let mut new = each_text(
            |texts| {
                scan_rows(dataset, &[], rows, |record| {
                    records.push(printer.of_record(dataset.profile().format, record)?);
                    texts_of(dataset, record, texts)
                })
            },
            |texts| {
                let (mut printer, mut words) = (Printer::new(salt), Words::default());
                let prints =
                    texts.filter_map(|text| ValuePrint::of(text, salt, &mut printer, &mut words));
                prints.collect()
            },
        )?;
        new.par_sort_unstable();
        let is_whole = self.is_whole();
        let telling = new
            .chunk_by(|a, b| a == b)
            .filter(|same| same[0].length >= LABEL || !is_whole && same.len() <= FEW_ALIKE);
        let values = &mut self.fingerprints.values;
        let before = values.len();
        values.extend(telling.map(|same| same[0]));
        values.sort();
        values.dedup();
        Ok(values.len() > before)
    }

    /// Whether it takes a source or a file, whatever that holds.
    pub fn is_whole(&self) -> bool {
        matches!(self.takes[0].what, What::Source | What::File)
    }

    /// Forgets the records that this file has too, outside `withdrawn`.
    pub fn forget_records(&mut self, dataset: &Dataset, withdrawn: &RecordSet) -> Result<()> {
        let mut printer = Printer::new(self.salt);
        let mut left: HashSet<Print> = self.fingerprints.records.drain(..).collect();
        let scanned = dataset.scan(&[], |record| {
            if !withdrawn.contains(record.row()) {
                left.remove(&printer.of_record(dataset.profile().format, record)?);
            }
            Ok(())
        });
        self.fingerprints.records.extend(left);
        scanned.map(drop)
    }

    /// Forgets the values that records other than `withdrawn` share.
    pub fn forget_common(&mut self, dataset: &Dataset, withdrawn: &RecordSet) -> Result<()> {
        let others = u64::from(dataset.count()?).saturating_sub(withdrawn.count());
        let values = &self.fingerprints.values;
        let Some(shortest) = values
            .iter()
            .map(|it| it.length as usize)
            .min()
            .filter(|_| others > 0)
        else {
            return Ok(());
        };
        let shared: Vec<AtomicU32> = values.iter().map(|_| AtomicU32::new(0)).collect();
        let searcher = Searcher::new(self.salt, values.clone());
        each_text(
            |texts| {
                let visit = |record: &Scanned<'_>| match withdrawn.contains(record.row()) {
                    true => Ok(()),
                    false => texts_of(dataset, record, texts),
                };
                dataset.scan(&[], visit).map(drop)
            },
            |texts| {
                let mut words = Words::default();
                for text in texts.filter(|text| text.len() >= shortest || !text.is_ascii()) {
                    words.read(text);
                    searcher.search(&words, &mut |value| {
                        _ = shared[value].fetch_add(1, Ordering::Relaxed)
                    });
                }
                Vec::<()>::new()
            },
        )?;
        let is_whole = self.is_whole();
        let is_distinctive = |(&value, shared): (&ValuePrint, AtomicU32)| {
            let shared = shared.into_inner();
            let is_copied = !is_whole
                && value.length >= PASSAGE
                && shared <= FEW_COPIES
                && u64::from(shared) * 100 <= others;
            (shared == 0 || is_copied).then_some(value)
        };
        let values = values.iter().zip(shared);
        self.fingerprints.values = values.filter_map(is_distinctive).collect();
        Ok(())
    }

    /// How many values the gate will search for.
    pub fn values(&self) -> usize {
        self.fingerprints.values.len()
    }

    /// The withdrawal as it is so far.
    pub fn withdrawal(&self) -> Withdrawal {
        Withdrawal::new(
            self.id,
            now(),
            self.salt,
            self.takes.clone(),
            &self.fingerprints,
        )
    }
}

fn scan_rows(
    dataset: &Dataset,
    fields: &[String],
    rows: &RecordSet,
    mut visit: impl FnMut(&Scanned<'_>) -> Result<()>,
) -> Result<()> {
    use std::ops::ControlFlow::{Break, Continue};
    let mut wanted = rows.iter().peekable();
    let scanned = dataset.scan_until(fields, |record| {
        while wanted.next_if(|row| *row < record.row()).is_some() {}
        if wanted.next_if_eq(&record.row()).is_some() {
            visit(record)?;
        }
        Ok(wanted.peek().map_or(Break(()), |_| Continue(())))
    });
    scanned.map(drop)
}

/// The record's values that are long enough to matter. A file of text is one value.
fn texts_of(dataset: &Dataset, record: &Scanned<'_>, visit: &mut dyn FnMut(&str)) -> Result<()> {
    if matches!(dataset.profile().format, Format::Files | Format::Opaque)
        && dataset.shards()[record.shard()].bytes.size() <= MAX_RECORD_BYTES as u64
        && let Ok(text) = str::from_utf8(record.bytes()?)
    {
        visit(text);
    }
    record.each_value(|field, text| {
        if text.len() >= SHORTEST && text != field {
            visit(text);
        }
    })
}

/// Hands the texts that `read` gives to other threads, a batch at a time.
fn each_text<T: Send>(
    read: impl FnOnce(&mut dyn FnMut(&str)) -> Result<()>,
    work: impl Fn(&mut dyn Iterator<Item = &str>) -> Vec<T> + Sync,
) -> Result<Vec<T>> {
    const BATCH: usize = 1 << 18;
    let (send, receive) = sync_channel::<(String, Vec<usize>)>(8);
    std::thread::scope(|scope| {
        let workers = scope.spawn(|| {
            let batches = receive.into_iter().par_bridge();
            let done = batches.flat_map_iter(|(text, ends)| {
                let starts = std::iter::once(&0).chain(&ends);
                work(&mut starts.zip(&ends).map(|(&start, &end)| &text[start..end]))
            });
            done.collect()
        });
        let (mut batch, mut ends) = (String::new(), Vec::new());
        // A send fails only if a worker has panicked, which the join tells.
        let read = read(&mut |text| {
            batch.push_str(text);
            ends.push(batch.len());
            if batch.len() >= BATCH {
                let full = std::mem::replace(&mut batch, String::with_capacity(2 * BATCH));
                let _ = send.send((full, std::mem::take(&mut ends)));
            }
        });
        let _ = send.send((batch, ends));
        drop(send);
        let done = workers.join().expect("no worker panics");
        read.map(|()| done)
    })
}
