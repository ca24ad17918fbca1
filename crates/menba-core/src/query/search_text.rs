//! A file's folded values, laid end to end in a file that has no name, for search after search.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex, PoisonError};

use memchr::memmem::Finder;
use menba_model::{FileId, IoContext, Result};
use menba_records::{RecordSet, Row, fold_into};
use rayon::prelude::*;

/// A larger file is read anew for each search.
pub(super) const LARGEST_KEPT: u64 = 1 << 30;
/// Small enough to be searched while it is in the processor's cache.
const BLOCK: usize = 256 << 10;
/// Stands around each value. UTF-8 never has it, so no match spans two values.
const EDGE: u8 = 0xff;
const TEMPORARY: &str = "a temporary file";

/// Takes a record's row, and what calls its argument with each of its values.
pub(super) type Visit<'a> =
    dyn FnMut(Row, &dyn Fn(&mut dyn FnMut(&str)) -> Result<()>) -> Result<()> + 'a;

#[derive(Default)]
pub(super) struct Hits {
    pub all: RecordSet,
    /// Those in which the text is a whole value.
    whole: RecordSet,
}

impl Hits {
    pub fn ranked(&self) -> impl Iterator<Item = Row> {
        let partial = self.all.iter().filter(|row| !self.whole.contains(*row));
        self.whole.iter().chain(partial)
    }

    pub fn within(self, rows: &RecordSet) -> Self {
        Self {
            all: &self.all & rows,
            whole: &self.whole & rows,
        }
    }

    fn and(mut self, other: Self) -> Self {
        self.all |= &other.all;
        self.whole |= &other.whole;
        self
    }
}

/// Each record's row, and where its text ends in the block.
type Ends = Vec<(Row, u32)>;

struct Sought {
    part: Finder<'static>,
    whole: Finder<'static>,
}

impl Sought {
    fn new(text: &[u8]) -> Self {
        Self {
            part: Finder::new(text).into_owned(),
            whole: Finder::new(&[&[EDGE], text, &[EDGE]].concat()).into_owned(),
        }
    }

    fn in_block(&self, text: &[u8], ends: &Ends) -> Hits {
        let (mut hits, mut from, mut ends) = (Hits::default(), 0, ends.iter());
        while let Some(at) = self.part.find(&text[from..]).map(|at| from + at) {
            let Some(&(row, end)) = ends.find(|(_, end)| *end as usize > at) else {
                break;
            };
            from = end as usize;
            hits.all.insert(row);
            if self.whole.find(&text[at - 1..from]).is_some() {
                hits.whole.insert(row);
            }
        }
        hits
    }
}

fn each_block(
    each_record: impl FnOnce(&mut Visit<'_>) -> Result<()>,
    mut take: impl FnMut(&[u8], Ends) -> Result<()>,
) -> Result<()> {
    let (mut text, mut ends) = (vec![EDGE], Ends::new());
    each_record(&mut |row, values| {
        values(&mut |value| {
            fold_into(value, &mut text);
            text.push(EDGE);
        })?;
        ends.push((row, text.len() as u32));
        if text.len() >= BLOCK {
            take(&text, std::mem::take(&mut ends))?;
            text.truncate(1);
        }
        Ok(())
    })?;
    take(&text, ends)
}

/// Searches once, and keeps nothing.
pub(super) fn scan(
    each_record: impl FnOnce(&mut Visit<'_>) -> Result<()>,
    sought: &[u8],
) -> Result<Hits> {
    let (sought, mut hits) = (Sought::new(sought), Hits::default());
    each_block(each_record, |text, ends| {
        hits = std::mem::take(&mut hits).and(sought.in_block(text, &ends));
        Ok(())
    })?;
    Ok(hits)
}

pub(super) struct SearchText {
    file: File,
    /// Each with its offset and its length.
    blocks: Vec<(u64, usize, Ends)>,
}

impl SearchText {
    pub fn lay_out(each_record: impl FnOnce(&mut Visit<'_>) -> Result<()>) -> Result<Self> {
        let mut file = tempfile::tempfile().cannot("create", TEMPORARY)?;
        let (mut blocks, mut offset) = (Vec::new(), 0);
        each_block(each_record, |text, mut ends| {
            ends.shrink_to_fit();
            blocks.push((offset, text.len(), ends));
            offset += text.len() as u64;
            file.write_all(text).cannot("write", TEMPORARY)
        })?;
        Ok(Self { file, blocks })
    }

    pub fn find(&self, sought: &[u8]) -> Result<Hits> {
        let sought = Sought::new(sought);
        let search = |text: &mut Vec<u8>, (offset, length, ends): &(u64, usize, Ends)| {
            text.resize(*length, 0);
            (self.file.read_exact_at(text, *offset)).cannot("read", TEMPORARY)?;
            Ok(sought.in_block(text, ends))
        };
        let each = self.blocks.par_iter().map_init(Vec::new, search);
        each.try_reduce(Hits::default, |one, other| Ok(one.and(other)))
    }
}

/// The files of one view that have been laid out.
#[derive(Default)]
pub(super) struct SearchTexts(Mutex<HashMap<FileId, Arc<SearchText>>>);

impl SearchTexts {
    pub(super) fn get(
        &self,
        file: FileId,
        lay_out: impl FnOnce() -> Result<SearchText>,
    ) -> Result<Arc<SearchText>> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(text) = kept.get(&file) {
            return Ok(text.clone());
        }
        Ok(kept.entry(file).or_insert(Arc::new(lay_out()?)).clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kept_text_and_a_scan_agree_across_blocks() {
        let each_record = |visit: &mut Visit<'_>| {
            (1..=60_000).try_for_each(|row| {
                visit(row, &|each| {
                    each(&format!("Wörd{row}"));
                    each("ab");
                    Ok(())
                })
            })
        };
        let kept = SearchText::lay_out(each_record).expect("it is laid out");
        assert!(kept.blocks.len() > 2);
        for (sought, count) in [("word5999", 11), ("ab", 60_000), ("9a", 0), ("bw", 0)] {
            for hits in [
                kept.find(sought.as_bytes()),
                scan(each_record, sought.as_bytes()),
            ] {
                assert_eq!(
                    hits.expect("it is read").ranked().count(),
                    count,
                    "{sought}"
                );
            }
        }
    }
}
