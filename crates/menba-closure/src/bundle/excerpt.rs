//! Reading the cited records of a source file: JSON Lines, in zstd frames that decode alone.

use std::borrow::Cow;
use std::cell::RefCell;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, OnceLock};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use menba_model::{Digest, Error, Result};
use menba_records::{Bytes, Content, Profile, Record, RecordSet, Row, decode_record};
use rayon::prelude::*;
use serde::Deserialize;
use zstd::bulk::Decompressor;

use super::layout;
use super::parts::Parts;
use crate::graph::{Excerpt, Frame};

/// Room for a record of 64 MiB in which every byte is escaped.
const FRAME_LIMIT: u32 = 400 << 20;

thread_local! {
    // Making a context costs about as much as decoding a frame.
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// One record of an excerpt, as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Line<'a> {
    pub row: Row,
    #[serde(borrow, default)]
    key: Vec<Text<'a>>,
    #[serde(borrow)]
    text: Option<Text<'a>>,
    #[serde(borrow)]
    base64: Option<Text<'a>>,
    size: Option<u64>,
    sha256: Option<Digest>,
}

/// Borrows inside an `Option` or a `Vec`, where a bare `Cow` would copy.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Line<'_> {
    pub fn has_payload(&self) -> bool {
        self.text.is_some() || self.base64.is_some()
    }

    pub fn has_digest(&self) -> bool {
        self.sha256.is_some()
    }

    /// Whether it is a whole file that is too large to be held as a record.
    pub fn is_past_record_limit(&self) -> bool {
        self.size.is_some_and(|size| size > 64 << 20)
    }

    fn is_well_formed(&self) -> bool {
        match (&self.text, &self.base64, self.size, self.sha256) {
            (_, None, None, None) | (None, None, Some(_), Some(_)) => true,
            (None, Some(Text(encoded)), None, None) => BASE64.decode(&**encoded).is_ok(),
            _ => false,
        }
    }

    pub fn text(&self) -> Option<&str> {
        self.text.as_ref().map(|Text(text)| &**text)
    }

    /// The record's logical bytes, if the line holds them.
    pub fn payload(&self) -> Option<Cow<'_, [u8]>> {
        match (&self.text, &self.base64) {
            (Some(Text(text)), _) => Some(text.as_bytes().into()),
            (None, encoded) => BASE64.decode(&*encoded.as_ref()?.0).ok().map(Cow::Owned),
        }
    }

    pub fn key(&self) -> Vec<&str> {
        self.key.iter().map(|Text(value)| &**value).collect()
    }
}

pub(crate) struct ExcerptReader {
    path: String,
    bytes: Bytes,
    excerpt: Excerpt,
    profile: Profile,
    rows: Arc<RecordSet>,
    /// Where each frame starts.
    offsets: Vec<u64>,
    hasher: RandomState,
    /// The hash of each line's key, with its row, in order.
    by_key: OnceLock<Vec<(u32, Row)>>,
}

impl ExcerptReader {
    pub fn open(parts: &Parts, excerpt: &Excerpt, profile: &Profile) -> Result<Self> {
        let path = layout::excerpt_path(excerpt.file);
        let rows = parts.set(&excerpt.rows)?;
        let frames = &excerpt.frames;
        let mut offsets = Vec::with_capacity(frames.len());
        let (mut size, mut expanded) = (0, 0);
        for frame in frames {
            offsets.push(size);
            size += u64::from(frame.size);
            expanded += u64::from(frame.expanded);
        }
        let entry = parts.entry(&path)?;
        let fits = (size, Some(expanded)) == (entry.size, entry.expanded)
            && frames.first().map(|frame| frame.first) == rows.first()
            && frames.is_sorted_by(|a, b| a.first < b.first)
            && frames
                .iter()
                .all(|frame| rows.contains(frame.first) && frame.expanded <= FRAME_LIMIT);
        if !fits {
            return Err(Error::integrity(format!(
                "`{path}`: its frames do not fit its size and rows"
            )));
        }
        Ok(Self {
            bytes: parts.checksummed(&path)?,
            path,
            excerpt: excerpt.clone(),
            profile: profile.clone(),
            rows,
            offsets,
            hasher: RandomState::new(),
            by_key: OnceLock::new(),
        })
    }

    fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        Error::integrity(format!("`{}`: {cause}", self.path))
    }

    fn stored(&self, index: usize) -> Result<(Frame, Vec<u8>)> {
        let frame = self.excerpt.frames[index];
        let mut stored = vec![0; frame.size as usize];
        self.bytes.read_at(self.offsets[index], &mut stored)?;
        Ok((frame, stored))
    }

    /// The frames that begin between the first of these rows and the last, still compressed.
    pub fn stored_frames(
        &self,
        rows: &RecordSet,
    ) -> impl Iterator<Item = Result<(Frame, Vec<u8>)>> {
        let frames = &self.excerpt.frames;
        let start = frames.partition_point(|frame| Some(frame.first) < rows.first());
        let end = frames.partition_point(|frame| Some(frame.first) <= rows.last());
        (start..end).map(|index| self.stored(index))
    }

    fn frame(&self, index: usize) -> Result<String> {
        let (frame, stored) = self.stored(index)?;
        let declared = frame.expanded as usize;
        let not_as_declared = |cause: &dyn std::fmt::Display| {
            self.damaged(format_args!(
                "frame {} is not its declared {declared} bytes of text: {cause}",
                index + 1
            ))
        };
        let plain = DECOMPRESSOR
            .with_borrow_mut(|context| context.decompress(&stored, declared))
            .map_err(|cause| not_as_declared(&cause))?;
        if plain.len() != declared {
            return Err(not_as_declared(&format_args!("it has {}", plain.len())));
        }
        String::from_utf8(plain).map_err(|cause| not_as_declared(&cause))
    }

    fn parse<'a>(&self, text: &'a str) -> Result<Line<'a>> {
        let line: Line<'a> = serde_json::from_str(text).map_err(|cause| self.damaged(cause))?;
        if !line.is_well_formed() {
            return Err(self.damaged(format_args!(
                "row {} may have only one of `text`, `base64`, or `size` with `sha256`",
                line.row
            )));
        }
        Ok(line)
    }

    pub fn to_record(&self, line: Line<'_>) -> Result<Record> {
        let key = line.key().into_iter().map(str::to_owned).collect();
        if !line.has_payload() && !line.has_digest() {
            return Ok(Record::selector(line.row, key));
        }
        let bytes = match (line.text, line.base64) {
            (Some(Text(text)), _) => Some(text.into_owned().into_bytes()),
            (None, Some(Text(encoded))) => Some(
                BASE64
                    .decode(&*encoded)
                    .map_err(|cause| self.damaged(cause))?,
            ),
            (None, None) => None,
        };
        let plain = bytes.as_deref().unwrap_or_default();
        let size = line.size.unwrap_or(plain.len() as u64);
        let sha256 = line.sha256.unwrap_or_else(|| Digest::of(plain));
        let decode = |bytes: Vec<u8>| -> Result<Content> {
            let fields = decode_record(&self.profile, self.excerpt.columns.as_deref(), &bytes)
                .map_err(|cause| self.damaged(format_args!("row {}: {cause}", line.row)))?;
            Ok(Content { bytes, fields })
        };
        Ok(Record {
            row: line.row,
            key,
            size,
            sha256,
            content: bytes.map(decode).transpose()?,
        })
    }

    pub fn columns(&self) -> Option<&[String]> {
        self.excerpt.columns.as_deref()
    }

    pub fn rows(&self) -> &RecordSet {
        &self.rows
    }

    pub fn holds(&self, row: Row) -> bool {
        self.rows.contains(row)
    }

    /// The records of rows that it [holds](Self::holds). Neighbours share one decoded frame.
    pub fn records(&self, rows: &[Row]) -> Result<Vec<Record>> {
        let frames = &self.excerpt.frames;
        let frame_of = |row: Row| {
            frames
                .partition_point(|frame| frame.first <= row)
                .checked_sub(1)
        };
        let mut records = Vec::with_capacity(rows.len());
        for rows in rows.chunk_by(|a, b| a < b && frame_of(*a) == frame_of(*b)) {
            let absent =
                |row: Row| self.damaged(format_args!("row {row} is not where it is declared"));
            let index = frame_of(rows[0]).ok_or_else(|| absent(rows[0]))?;
            let text = self.frame(index)?;
            let mut lines = text.split_terminator('\n');
            let mut next = self.rows.rank(frames[index].first);
            for &row in rows {
                let rank = self.rows.rank(row);
                let line = rank
                    .checked_sub(next)
                    .and_then(|skipped| lines.nth(skipped as usize));
                let line = self.parse(line.ok_or_else(|| absent(row))?)?;
                if line.row != row {
                    return Err(absent(row));
                }
                records.push(self.to_record(line)?);
                next = rank + 1;
            }
        }
        Ok(records)
    }

    /// Folds the lines of each frame, frames in parallel, and holds them to the declared rows.
    pub fn fold<T: Default + Send>(
        &self,
        visit: impl Fn(&mut T, Line<'_>) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        self.fold_frames(|_| true, visit)
    }

    /// As [`Self::fold`], for the frames whose first row is wanted.
    pub fn fold_frames<T: Default + Send>(
        &self,
        is_wanted: impl Fn(Row) -> bool,
        visit: impl Fn(&mut T, Line<'_>) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.fold_some(&self.frames_where(is_wanted), visit, |it| all.push(it))?;
        Ok(all)
    }

    fn frames_where(&self, is_wanted: impl Fn(Row) -> bool) -> Vec<usize> {
        let frames = self.excerpt.frames.iter().enumerate();
        let wanted = frames.filter(|(_, frame)| is_wanted(frame.first));
        wanted.map(|(index, _)| index).collect()
    }

    /// As [`Self::fold`], but hands the frames' results on in order, a few at a time. Many small
    /// lists cannot spill, and one large one can.
    pub fn fold_into<T: Default + Send>(
        &self,
        visit: impl Fn(&mut T, Line<'_>) -> Result<()> + Sync,
        take: impl FnMut(T),
    ) -> Result<()> {
        self.fold_some(&self.frames_where(|_| true), visit, take)
    }

    fn fold_some<T: Default + Send>(
        &self,
        indexes: &[usize],
        visit: impl Fn(&mut T, Line<'_>) -> Result<()> + Sync,
        mut take: impl FnMut(T),
    ) -> Result<()> {
        const AT_ONCE: usize = 256;
        let frames = &self.excerpt.frames;
        let fold_frame = |&index: &usize| {
            let next = frames.get(index + 1).map(|frame| frame.first);
            let expected = self.rows.iter_from(frames[index].first);
            let mut expected = expected.take_while(|row| next.is_none_or(|next| *row < next));
            let mut folded = T::default();
            for text in self.frame(index)?.split_terminator('\n') {
                let line = self.parse(text)?;
                if expected.next() != Some(line.row) {
                    return Err(self.damaged(format_args!(
                        "it holds row {}, which is not declared there",
                        line.row
                    )));
                }
                visit(&mut folded, line)?;
            }
            match expected.next() {
                Some(row) => Err(self.damaged(format_args!("it lacks row {row}"))),
                None => Ok(folded),
            }
        };
        for some in indexes.chunks(AT_ONCE) {
            let folded: Vec<T> = some.par_iter().map(fold_frame).collect::<Result<_>>()?;
            folded.into_iter().for_each(&mut take);
        }
        Ok(())
    }

    /// As [`Self::fold`], but parses only the lines whose text is wanted. `is_wanted` is asked of
    /// a whole frame first. The frames that begin with one of the rows to `skip` are not read.
    pub fn fold_where<T: Default + Send>(
        &self,
        skip: &RecordSet,
        is_wanted: impl Fn(&str) -> bool + Sync,
        visit: impl Fn(&mut T, Line<'_>) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let fold_frame = |index: usize| {
            let (frame, mut folded) = (self.frame(index)?, T::default());
            if is_wanted(&frame) {
                for text in frame.split_terminator('\n').filter(|text| is_wanted(text)) {
                    visit(&mut folded, self.parse(text)?)?;
                }
            }
            Ok(folded)
        };
        let frames = self.frames_where(|first| !skip.contains(first));
        frames.into_par_iter().map(fold_frame).collect()
    }

    /// The SHA-256 of all its lines.
    pub fn witness(&self) -> Result<Digest> {
        let mut hasher = menba_model::Hasher::new();
        for index in 0..self.offsets.len() {
            hasher.update(self.frame(index)?.as_bytes());
        }
        Ok(hasher.finish())
    }

    pub fn find(&self, key: &[String]) -> Result<Vec<Row>> {
        let by_key = match self.by_key.get() {
            Some(by_key) => by_key,
            None => {
                let mut by_key = Vec::new();
                let hash = |hashes: &mut Vec<_>, line: Line<'_>| {
                    hashes.push((self.hasher.hash_one(line.key()) as u32, line.row));
                    Ok(())
                };
                self.fold_into(hash, |hashes| by_key.extend(hashes))?;
                by_key.sort_unstable();
                self.by_key.get_or_init(|| by_key)
            }
        };
        let hash = self.hasher.hash_one(key) as u32;
        let alike = by_key[by_key.partition_point(|entry| entry.0 < hash)..].iter();
        let rows: Vec<Row> = alike
            .take_while(|entry| entry.0 == hash)
            .map(|entry| entry.1)
            .collect();
        let mut records = self.records(&rows)?;
        records.retain(|record| !key.is_empty() && record.key == key);
        Ok(records.iter().map(|record| record.row).collect())
    }
}
