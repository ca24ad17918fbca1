//! Every piece of text that a bundle's data and evidence hold, decoded, with its place.
//!
//! It knows nothing of what is searched for. [`super::metadata`] walks the rest of the bundle.

use std::ops::Range;
use std::sync::Arc;

use menba_model::Result;
use menba_records::{Bytes, Format, Held, Record, Row, Scanned, visit_contents};
use rayon::prelude::*;

use super::metadata::{Nested, visit_nested};
use crate::bundle::layout::data_path;
use crate::graph::File;
use crate::settled::Settled;
use crate::{Bundle, Evidence};

/// The same text comes in a record and again among the bytes.
pub(crate) enum Piece<'a> {
    Record(Row, &'a RecordText),
    /// Bytes, and what they unpack to, in a record or not. `within` is the way to them, outermost
    /// first. Only evidence tells the row.
    Held {
        row: Option<Row>,
        within: &'a [String],
        held: Held<'a>,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Options<'a> {
    /// Each stretch of at most this many bytes is whole in some piece.
    pub span: usize,
    /// Fields of a released file, or pointers, whose values are marked [`Value::is_exempt`].
    pub exempt: &'a [String],
    /// What is passed over.
    pub settled: &'a Settled,
}

/// A record's values at any depth, in order.
#[derive(Default)]
pub(crate) struct RecordText {
    /// The values, with a tab after each.
    pub text: String,
    pub values: Vec<Value>,
    names: String,
}

pub(crate) struct Value {
    /// In [`RecordText::text`].
    pub range: Range<usize>,
    pub is_exempt: bool,
    name: Range<usize>,
}

impl RecordText {
    /// The top-level field that holds the value. Empty outside any.
    pub fn field(&self, value: &Value) -> &str {
        &self.names[value.name.clone()]
    }

    fn push(&mut self, field: &str, text: &str, is_exempt: bool) {
        let name = match self.values.last() {
            Some(last) if self.field(last) == field => last.name.clone(),
            _ => {
                self.names.push_str(field);
                self.names.len() - field.len()..self.names.len()
            }
        };
        let range = self.text.len()..self.text.len() + text.len();
        self.text.extend([text, "\t"]);
        self.values.push(Value {
            range,
            is_exempt,
            name,
        });
    }

    fn read(&mut self, record: &Scanned<'_>, exempt: &[String], pointers: &[String]) -> Result<()> {
        self.text.clear();
        self.names.clear();
        self.values.clear();
        record.each_value(|field, text| {
            // A member's name would part the values beside it, and the bytes show it anyway.
            if text != field {
                self.push(field, text, exempt.iter().any(|it| it == field));
            }
        })?;
        // A pointer answers for as many equal values as lie under it.
        for (index, pointer) in pointers.iter().enumerate() {
            let top = top_field(pointer);
            for text in record.elements(index) {
                if !self.exempt_one(&top, text) {
                    visit_nested(text, &mut |leaf, _: Nested| _ = self.exempt_one(&top, leaf));
                }
            }
        }
        Ok(())
    }

    fn exempt_one(&mut self, field: &str, text: &str) -> bool {
        let is_it = |value: &Value| {
            !value.is_exempt
                && self.field(value) == field
                && self.text[value.range.clone()] == *text
        };
        let position = self.values.iter().position(is_it);
        position.is_some_and(|position| {
            self.values[position].is_exempt = true;
            true
        })
    }
}

/// The top-level field that a name or a pointer lies in.
pub(super) fn top_field(field: &str) -> String {
    match field.strip_prefix('/').and_then(|it| it.split('/').next()) {
        Some(top) => top.replace("~1", "/").replace("~0", "~"),
        None => field.to_owned(),
    }
}

/// The released outputs, and then the source files of which the bundle holds records.
pub(crate) fn files(bundle: &Bundle) -> impl Iterator<Item = &File> {
    let graph = bundle.graph();
    let outputs = graph.release.iter().flat_map(|release| &release.outputs);
    let excerpts = graph.excerpts().iter().map(|excerpt| &excerpt.file);
    outputs.chain(excerpts).filter_map(|&id| graph.file(id))
}

/// Folds the pieces of one of [`files`], on several threads, each into a value of its own.
pub(crate) fn fold<T: Default + Send>(
    bundle: &Bundle,
    file: &File,
    options: Options<'_>,
    visit: impl Fn(&mut T, Piece<'_>) + Sync,
) -> Result<Vec<T>> {
    if file.as_source().is_some() {
        let Some(reader) = bundle.reader(file)? else {
            return Ok(Vec::new());
        };
        let is_new = |row| !options.settled.lines_of(file).contains(row);
        return reader.fold_frames(is_new, |folded, line| {
            let record = reader.to_record(line)?;
            of_evidence(file, record, options.span, &mut |piece| {
                visit(folded, piece)
            })
        });
    }
    let mut before = 0;
    let mut shards = Vec::new();
    for (shard, part) in file.parts.iter().enumerate() {
        if !options.settled.has_part(file, shard) {
            shards.push((shard, part, before));
        }
        before = part.records.saturating_add(before);
    }
    let of_records = || {
        let is_pointer = |field: &&String| field.starts_with('/');
        let pointers: Vec<String> = options.exempt.iter().filter(is_pointer).cloned().collect();
        let dataset = bundle.dataset(file)?;
        let shards = shards.par_iter().map(|&(shard, _, before)| {
            let (mut folded, mut text) = (T::default(), RecordText::default());
            dataset.only(shard..shard + 1).scan(&pointers, |record| {
                text.read(record, options.exempt, &pointers)?;
                let row = record.row().saturating_add(before);
                visit(&mut folded, Piece::Record(row, &text));
                Ok(())
            })?;
            Ok(folded)
        });
        shards.collect::<Result<Vec<T>>>()
    };
    let of_parts = || {
        let parts = shards.par_iter().map(|(_, part, _)| {
            let mut folded = T::default();
            let name = (file.parts.len() > 1).then(|| format!("the file `{}`", part.path));
            let bytes = bundle.part(&data_path(part))?;
            visit_contents(&bytes, &file.profile, options.span, &mut |within, held| {
                let way: Vec<String>;
                let within = match &name {
                    Some(name) => {
                        way = [name].into_iter().chain(within).cloned().collect();
                        &way
                    }
                    None => within,
                };
                let row = None;
                visit(&mut folded, Piece::Held { row, within, held });
            })?;
            Ok(folded)
        });
        parts.collect::<Result<Vec<T>>>()
    };
    let (records, parts) = rayon::join(of_records, of_parts);
    let mut all = parts?;
    all.extend(records?);
    Ok(all)
}

/// Whether a record of this file is a file itself, in any format.
pub(super) fn holds_files(file: &File) -> bool {
    matches!(file.profile.format, Format::Files | Format::Opaque)
}

fn of_evidence(
    file: &File,
    record: Record,
    span: usize,
    visit: &mut dyn FnMut(Piece<'_>),
) -> Result<()> {
    let mut text = RecordText::default();
    let fields = record.content.iter().flat_map(|content| &content.fields);
    for (field, value) in fields {
        text.push(field, value.as_deref().unwrap_or_default(), false);
    }
    if text.values.is_empty() {
        record.key.iter().for_each(|key| text.push("", key, false));
    }
    visit(Piece::Record(record.row, &text));
    let row = Some(record.row);
    let mut visit = |within: &[String], held: Held<'_>| visit(Piece::Held { row, within, held });
    match record.content {
        Some(content) if holds_files(file) => {
            let bytes: Bytes = Arc::new(content.bytes);
            visit_contents(&bytes, &file.profile, span, &mut visit)?;
        }
        Some(content) => visit(&[], Held::Text(&content.bytes)),
        None => {}
    }
    Ok(())
}
