//! Copies of a shard with some records dropped, changed or added.

mod record;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use menba_model::Result;
use serde_json::value::RawValue;

use self::record::Writer;
use crate::fault::{bad_profile, on_line};
use crate::format::cursor::Cursor;
use crate::format::text::{TextCursor, drop_tokens};
use crate::io::codec::Sink;
use crate::io::copier::Copier;
use crate::io::window::Window;
use crate::{Compression, Format, Profile, RecordSet, Row, Shard, Unit};

/// What [`Dataset::rewrite`](crate::Dataset::rewrite) changes.
///
/// In `csv` and `tsv`, a string is written as its text, null as an empty field, and any other
/// value as JSON. In `jsonl` a field may be a pointer, and a member that is not there is added.
#[derive(Debug, Default, Clone)]
#[non_exhaustive]
pub struct Edits {
    pub drop: RecordSet,
    /// New values for fields of a row.
    pub set: BTreeMap<Row, Vec<(String, Box<RawValue>)>>,
    /// New records. A column that one does not name is empty.
    pub append: Vec<Vec<(String, Box<RawValue>)>>,
}

pub(crate) struct Changes<'a> {
    pub(crate) drop: &'a RecordSet,
    pub(crate) set: &'a BTreeMap<Row, Vec<(String, Box<RawValue>)>>,
    pub(crate) append: &'a [Vec<(String, Box<RawValue>)>],
}

/// `range` holds the shard's rows.
pub(crate) fn without(
    profile: &Profile,
    shard: &Shard,
    range: Range<Row>,
    drop: &RecordSet,
    to: &Path,
) -> Result<()> {
    let dropped = &|position| drop.contains(range.start + position);
    let sink = || Sink::create(to, profile.compression);
    match profile.format {
        Format::Sqlite => crate::format::sqlite::write_without(profile, shard, dropped, sink()?),
        Format::Parquet => crate::format::parquet::write_without(profile, shard, dropped, sink()?),
        Format::Workbook => {
            crate::format::workbook::write_without(profile, &shard.bytes, dropped, to)
        }
        Format::Xml => crate::format::xml::write_without(profile, &*shard.bytes, dropped, sink()?),
        Format::Files | Format::Opaque => Err(bad_profile(
            "the file is one record, so nothing is left without it",
            "leave the file out",
        )),
        _ => {
            let changes = Changes {
                drop,
                set: &BTreeMap::new(),
                append: &[],
            };
            text(
                profile,
                shard,
                range.start,
                changes,
                to,
                profile.compression,
            )
        }
    }
}

pub(crate) fn text(
    profile: &Profile,
    shard: &Shard,
    first: Row,
    changes: Changes<'_>,
    to: &Path,
    compression: Option<Compression>,
) -> Result<()> {
    let mut cursor = TextCursor::open(profile, &*shard.bytes)?;
    let mut copier = Copier::new(
        profile,
        &*shard.bytes,
        cursor.window().charset(),
        Sink::create(to, compression)?,
    )?;
    if profile.format == Format::Json {
        drop_elements(&mut cursor, &mut copier, first, changes.drop)?;
        return copier.finish();
    }
    if profile.format == Format::Conllu && profile.records == Some(Unit::Token) {
        let window = Window::open(profile, &*shard.bytes)?;
        drop_tokens(window, &mut copier, first, changes.drop)?;
        return copier.finish();
    }
    let columns = cursor.columns().map(<[_]>::to_vec).unwrap_or_default();
    let writer = Writer::new(profile, &columns)?;
    let mut ending = cursor.window().last_ending();
    let mut row = first;
    while cursor.step()? {
        ending = cursor.window().last_ending().or(ending);
        let offsets = cursor.offsets();
        if changes.drop.contains(row) {
            copier.copy_to(offsets.start)?;
            copier.skip_to(cursor.window().offset())?;
        } else if let Some(fields) = changes.set.get(&row) {
            let place = |error| on_line(error, cursor.line().unwrap_or_default());
            copier.copy_to(offsets.start)?;
            writer
                .changed(cursor.text(), fields)
                .and_then(|record| copier.write(&record))
                .map_err(place)?;
            copier.skip_to(offsets.end)?;
        }
        row += 1;
    }
    copier.copy_to(u64::MAX)?;
    let ending = ending.unwrap_or("\n");
    for fields in changes.append {
        if !copier.at_line_start() {
            copier.write(ending)?;
        }
        copier.write(&(writer.added(fields)? + ending))?;
    }
    copier.finish()
}

/// Each dropped element takes one comma with it: the one before it, or the one after if it is first.
fn drop_elements(
    cursor: &mut TextCursor<'_>,
    copier: &mut Copier<'_>,
    mut row: Row,
    drop: &RecordSet,
) -> Result<()> {
    let (mut previous_end, mut kept_one) = (None, false);
    while cursor.step()? {
        let Range { start, end } = cursor.offsets();
        if previous_end.is_some() && !kept_one {
            copier.skip_to(start)?;
        }
        if drop.contains(row) {
            copier.copy_to(previous_end.filter(|_| kept_one).unwrap_or(start))?;
            if previous_end.is_none() && !copier.has_written_text() {
                // The record was the whole document.
                copier.write("[]")?;
            }
            copier.skip_to(end)?;
        } else {
            kept_one = true;
        }
        previous_end = Some(end);
        row += 1;
    }
    Ok(())
}
