//! Serializing the files of a bundle or of an audit.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use menba_model::{Digest, IoContext, Result};
use menba_records::{Bytes, Format, Record, RecordSet, Row};
use rayon::prelude::*;
use zstd::bulk::Compressor;

use super::excerpt::ExcerptReader;
use super::layout::{self, Entry};
use super::section::Section;
use super::spool::Spool;
use crate::Evidence;
use crate::graph::{Bulk, File, Frame, Graph, Members};

/// A frame ends with the first line that takes it past this size.
const FRAME_SIZE: usize = 16 << 10;
/// Past this many frames in the queue, the thread that reads the records compresses too.
const MOST_QUEUED: usize = 256;
const LEVEL: i32 = 1;

/// Files by their paths.
#[derive(Default)]
pub(crate) struct Draft(BTreeMap<String, (Entry, Bytes)>);

fn compress(plain: &[u8]) -> Vec<u8> {
    thread_local! {
        // Making a context costs about as much as compressing a frame.
        static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    }
    let compressed = COMPRESSOR.with_borrow_mut(|compressor| {
        compressor.set_compression_level(LEVEL)?;
        compressor.include_checksum(true)?;
        compressor.compress(plain)
    });
    compressed.expect("compressing in memory cannot fail")
}

/// Puts frames in order as they come from the threads that compress them.
struct Frames {
    frames: Vec<Frame>,
    spool: Result<Spool>,
    early: BTreeMap<usize, (Frame, Vec<u8>)>,
}

impl Frames {
    fn add(&mut self, position: usize, frame: Frame, stored: Vec<u8>) {
        self.early.insert(position, (frame, stored));
        while let Some((frame, stored)) = self.early.remove(&self.frames.len()) {
            self.frames.push(frame);
            if let Ok(spool) = &mut self.spool
                && let Err(error) = spool.push(&stored)
            {
                self.spool = Err(error);
            }
        }
    }
}

impl Draft {
    fn insert(&mut self, path: &str, bytes: Vec<u8>, expanded: Option<u64>) -> Digest {
        let sha256 = Digest::of(&bytes);
        self.insert_hashed(path, (Arc::new(bytes), sha256), expanded);
        sha256
    }

    fn insert_hashed(&mut self, path: &str, hashed: (Bytes, Digest), expanded: Option<u64>) {
        let (bytes, sha256) = hashed;
        let entry = Entry {
            path: path.into(),
            size: bytes.size(),
            sha256,
            expanded,
        };
        self.0.insert(path.into(), (entry, bytes));
    }

    pub fn add(&mut self, path: &str, bytes: Vec<u8>) -> Digest {
        self.insert(path, bytes, None)
    }

    pub fn add_compressed(&mut self, path: &str, plain: &[u8]) {
        self.insert(path, compress(plain), Some(plain.len() as u64));
    }

    /// Adds every set and table that a graph names.
    pub fn add_bulk(&mut self, graph: &Graph, evidence: &dyn Evidence) -> Result<()> {
        let encode = |(bulk, members): (Bulk, Members)| {
            let mut plain = Vec::new();
            match bulk {
                Bulk::Set => evidence.set(&members)?.write_logical(&mut plain)?,
                Bulk::Table => evidence.table(&members)?.write_logical(&mut plain)?,
            }
            Ok((
                layout::bulk_path(bulk, &members),
                compress(&plain),
                plain.len() as u64,
            ))
        };
        let encoded: Vec<_> = graph
            .bulk()
            .into_par_iter()
            .map(encode)
            .collect::<Result<_>>()?;
        for (path, bytes, expanded) in encoded {
            self.insert(&path, bytes, Some(expanded));
        }
        Ok(())
    }

    /// Adds some records of a source file. Frames are compressed while the file is still read.
    ///
    /// The frames of the rows that are `written` already are copied from that reader.
    pub fn add_excerpt(
        &mut self,
        evidence: &dyn Evidence,
        file: &File,
        rows: &RecordSet,
        shows: Shows,
        written: Option<(&RecordSet, &ExcerptReader)>,
    ) -> Result<Vec<Frame>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let done = Mutex::new(Frames {
            frames: Vec::new(),
            spool: Ok(Spool::new()),
            early: BTreeMap::new(),
        });
        let queued = AtomicUsize::new(0);
        let add = |position, frame, stored| {
            let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
            done.add(position, frame, stored);
        };
        let finish = |position, first, plain: Vec<u8>| {
            let stored = compress(&plain);
            let frame = Frame {
                first,
                size: stored.len() as u32,
                expanded: plain.len() as u32,
            };
            add(position, frame, stored);
            queued.fetch_sub(1, Ordering::Relaxed);
        };
        let mut started = 0;
        rayon::in_place_scope(|scope| {
            Section::all(file).iter().try_for_each(|section| {
                let rows = section.among(rows);
                if let Some((_, reader)) = written.filter(|it| !it.0.is_disjoint(&rows)) {
                    return reader.stored_frames(&rows).try_for_each(|frame| {
                        let (frame, stored) = frame?;
                        add(started, frame, stored);
                        started += 1;
                        Ok(())
                    });
                }
                write_section(
                    evidence,
                    (file, section),
                    &rows,
                    shows,
                    &mut |first, plain| {
                        let (position, finish) = (started, &finish);
                        started += 1;
                        if queued.fetch_add(1, Ordering::Relaxed) < MOST_QUEUED {
                            scope.spawn(move |_| finish(position, first, plain));
                        } else {
                            finish(position, first, plain);
                        }
                    },
                )
            })
        })?;
        let Frames { frames, spool, .. } =
            done.into_inner().unwrap_or_else(PoisonError::into_inner);
        let expanded = frames.iter().map(|frame| u64::from(frame.expanded)).sum();
        let path = layout::excerpt_path(file.id);
        self.insert_hashed(&path, spool?.finish(), Some(expanded));
        Ok(frames)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.values().map(|(entry, _)| entry)
    }

    pub fn files(&self) -> BTreeMap<String, Bytes> {
        self.0
            .iter()
            .map(|(path, (_, bytes))| (path.clone(), Arc::clone(bytes)))
            .collect()
    }
}

/// What a line shows of its record, besides the row and the key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shows {
    Payload,
    Digest,
    Nothing,
}

enum Body<'a> {
    Payload(&'a [u8]),
    Digest(u64, Digest),
    Nothing,
}

/// Hands on the lines of these records, a frame at a time, each with its first row.
pub(crate) fn write_lines(
    evidence: &dyn Evidence,
    file: &File,
    rows: &RecordSet,
    shows: Shows,
    emit: &mut dyn FnMut(Row, Vec<u8>),
) -> Result<()> {
    Section::all(file).iter().try_for_each(|section| {
        write_section(evidence, (file, section), &section.among(rows), shows, emit)
    })
}

/// The rows are the section's.
fn write_section(
    evidence: &dyn Evidence,
    (file, section): (&File, &Section),
    rows: &RecordSet,
    shows: Shows,
    emit: &mut dyn FnMut(Row, Vec<u8>),
) -> Result<()> {
    let mut lines = Lines {
        frame: Vec::new(),
        first: 0,
        emit,
    };
    let is_sparse = rows.is_empty() || rows.count() * 64 < u64::from(section.records);
    if is_sparse {
        for rows in rows.iter().collect::<Vec<_>>().chunks(64) {
            for record in evidence.records(file, rows)? {
                lines
                    .push_record(&record, shows)
                    .cannot("write", &file.name)?;
            }
        }
    } else {
        let dataset = evidence.shards(file, section.shards.clone())?;
        let fields = dataset.key().len();
        let may_be_huge = matches!(file.profile.format, Format::Files | Format::Opaque);
        let mut wanted = rows.iter().peekable();
        dataset.scan(dataset.key(), |record| {
            let row = section.before + record.row();
            if wanted.next_if_eq(&row).is_none() {
                return Ok(());
            }
            let has_key = (0..fields).all(|field| record.value(field).is_some());
            let key = (0..fields)
                .filter(|_| has_key)
                .filter_map(|field| record.value(field));
            let written = if may_be_huge {
                let mut record = record.record(key.map(str::to_owned).collect())?;
                record.row = row;
                lines.push_record(&record, shows)
            } else {
                let body = match shows {
                    Shows::Payload => Body::Payload(record.bytes()?),
                    Shows::Digest => {
                        let bytes = record.bytes()?;
                        Body::Digest(bytes.len() as u64, Digest::of(bytes))
                    }
                    Shows::Nothing => Body::Nothing,
                };
                lines.push(row, key, body)
            };
            written.cannot("write", &file.name)
        })?;
    }
    lines.flush();
    Ok(())
}

struct Lines<'a> {
    frame: Vec<u8>,
    first: Row,
    emit: &'a mut dyn FnMut(Row, Vec<u8>),
}

impl Lines<'_> {
    fn push_record(&mut self, record: &Record, shows: Shows) -> std::io::Result<()> {
        let body = match (&record.content, shows) {
            (Some(content), Shows::Payload) => Body::Payload(&content.bytes),
            (_, Shows::Nothing) => Body::Nothing,
            _ => Body::Digest(record.size, record.sha256),
        };
        self.push(record.row, record.key.iter().map(String::as_str), body)
    }

    /// Writes canonical JSON by hand, since building a value for each record costs far more.
    fn push<'k>(
        &mut self,
        row: Row,
        key: impl Iterator<Item = &'k str>,
        body: Body<'_>,
    ) -> std::io::Result<()> {
        if self.frame.is_empty() {
            self.first = row;
            self.frame.reserve(FRAME_SIZE + 4096);
        }
        let out = &mut self.frame;
        out.push(b'{');
        let mut text = None;
        if let Body::Payload(bytes) = body {
            text = str::from_utf8(bytes).ok();
            if text.is_none() {
                write!(out, "\"base64\":\"{}\",", BASE64.encode(bytes))?;
            }
        }
        out.extend_from_slice(b"\"key\":[");
        for (position, value) in key.enumerate() {
            if position > 0 {
                out.push(b',');
            }
            serde_json::to_writer(&mut *out, value)?;
        }
        out.extend_from_slice(b"],\"row\":");
        serde_json::to_writer(&mut *out, &row)?;
        if let Body::Digest(size, sha256) = body {
            write!(out, ",\"sha256\":\"{sha256}\",\"size\":{size}")?;
        }
        if let Some(text) = text {
            out.extend_from_slice(b",\"text\":");
            serde_json::to_writer(&mut *out, text)?;
        }
        out.extend_from_slice(b"}\n");
        if self.frame.len() >= FRAME_SIZE {
            self.flush();
        }
        Ok(())
    }

    fn flush(&mut self) {
        if !self.frame.is_empty() {
            (self.emit)(self.first, std::mem::take(&mut self.frame));
        }
    }
}
