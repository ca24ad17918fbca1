//! Where in its file a cited record lies, and which of its text is cited.

use std::collections::HashMap;

use menba_closure::graph::File;
use menba_model::{FileId, Result};
use menba_records::{Format, Row};
use serde::Serialize;

use crate::query::ranges::{Passage, Ranges, TextRange, passages};
use crate::query::record::if_available;
use crate::query::{RecordInfo, View};

/// A line may have to be counted from the start of its shard, so only so many records of an answer get one.
const MOST_LINES: usize = 100;

/// What a trace says of a record's place, beyond its file and row.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Whereabouts {
    /// For a file that is a glob: the path that holds it. A bundle does not name a source's shards.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<String>,
    /// The line of that shard on which it starts, in a format that has lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// The ranges of its text that the traced record is taken from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub spans: Vec<TextRange>,
    /// Their text, where the scope holds it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passages: Vec<Passage>,
}

/// Remembers the lines that it has counted.
#[derive(Default)]
pub(super) struct Locator(HashMap<(FileId, Row), Option<u64>>);

impl Locator {
    pub fn locate(
        &mut self,
        view: &View,
        file: &File,
        record: &RecordInfo,
        ranges: &Ranges,
    ) -> Result<Whereabouts> {
        if record.withdrawn {
            return Ok(Whereabouts::default());
        }
        let (spans, shard) = (ranges.of(file, record.row), shard_of(file, record.row));
        let place = (file.id, record.row);
        if shard.is_some() && self.0.len() < MOST_LINES && !self.0.contains_key(&place) {
            // An erasure has moved the lines.
            let line = match view.erased(file)?.is_empty() {
                true => if_available(view.evidence().line(file, record.row))?.flatten(),
                false => None,
            };
            self.0.insert(place, line);
        }
        Ok(Whereabouts {
            shard,
            line: self.0.get(&place).copied().flatten(),
            passages: passages(record, &spans),
            spans,
        })
    }
}

fn shard_of(file: &File, row: Row) -> Option<String> {
    let mut last = 0;
    let part = file.parts.iter().find(|part| {
        last += part.records;
        row <= last
    });
    let is_named = |path: &str| file.profile.format == Format::Files || file.name.starts_with(path);
    part.filter(|it| !is_named(&it.path))
        .map(|it| it.path.clone())
}
