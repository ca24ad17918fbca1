//! Writes what is left of a data file, and reads it back to be sure.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::Path;

use menba_closure::graph::File;
use menba_model::{AssertionId, Digest, Hasher, IoContext, Result};
use menba_records::{Bytes, Dataset, FileBytes, Format, Profile, RecordSet, Shard};
use menba_store::Batch;
use menba_workspace::Workspace;
use menba_workspace::evidence::LedgerEvidence;
use menba_workspace::tombstones::{Gap, Reading, Rest};

use super::reach::Piece;
use super::sought::{Sought, key_of};

pub(super) struct Rewriter<'a> {
    pub workspace: &'a Workspace,
    pub evidence: &'a LedgerEvidence,
    pub sought: &'a Sought,
    pub batch: &'a Batch<'a>,
    pub erasure: AssertionId,
}

/// What two files agree in if they have the same records.
#[derive(PartialEq)]
struct Witness {
    count: u64,
    keys: Digest,
    bytes: Digest,
}

impl Witness {
    fn of(dataset: &Dataset, except: &RecordSet) -> Result<Self> {
        let (mut count, mut keys, mut bytes) = (0, Hasher::new(), Hasher::new());
        dataset.scan(dataset.key(), |record| {
            if !except.contains(record.row()) {
                count += 1;
                for value in key_of(dataset, record) {
                    keys.update(&value.len().to_le_bytes());
                    keys.update(value.as_bytes());
                }
                let logical = record.bytes()?;
                bytes.update(&logical.len().to_le_bytes());
                bytes.update(logical);
            }
            Ok(())
        })?;
        let (keys, bytes) = (keys.finish(), bytes.finish());
        Ok(Self { count, keys, bytes })
    }
}

impl Rewriter<'_> {
    /// `file` is the piece under one of its profiles, and `earlier` what an erasure left of that.
    pub fn reading(
        &self,
        piece: &Piece,
        file: &File,
        earlier: Option<&Reading>,
    ) -> Result<Reading> {
        let mut reading = Reading {
            profile: file.profile.clone(),
            gaps: earlier.map(|it| it.gaps.clone()).unwrap_or_default(),
            copy: None,
            rest: None,
        };
        let gone = &piece.rows | &piece.erased;
        let is_whole = matches!(file.profile.format, Format::Files | Format::Opaque);
        if !is_whole && gone.count() < file.records.into() {
            self.keep_rest(piece, file, &mut reading)?;
        }
        let mut others = match reading.rest {
            Some(_) => piece.rows.clone(),
            None => &RecordSet::all(file.records) - &reading.erased(),
        };
        let mut add = |withdrawal, rows: &RecordSet| {
            reading.gaps.extend((!rows.is_empty()).then(|| Gap {
                erasure: self.erasure,
                withdrawal,
                rows: rows.stretches(),
            }));
        };
        for (withdrawal, rows) in &piece.withdrawn {
            add(Some(*withdrawal), rows);
            others -= rows;
        }
        add(None, &others);
        Ok(reading)
    }

    fn keep_rest(&self, piece: &Piece, file: &File, reading: &mut Reading) -> Result<()> {
        let scratch = self.workspace.scratch_folder()?;
        let folder = tempfile::tempdir_in(&scratch).cannot("write to", &scratch)?;
        let kept = self.evidence.open_kept(file)?;
        let expected = Witness::of(&kept, &piece.rows)?;
        let columns = kept.columns()?;
        let read_back = |path: &Path, profile: &Profile| -> Result<Option<Witness>> {
            let dataset = one_shard(file, profile, FileBytes::open(path)?);
            match Witness::of(&dataset, &RecordSet::new()) {
                Err(error) if error.code().blames_data() => Ok(None),
                witness => witness.map(Some),
            }
        };

        // A database may hold the records again, in a full-text index that no search can read.
        let own = folder.path().join("own");
        let mut own_witness = None;
        if piece.is_shard || !matches!(kept.profile().format, Format::Sqlite | Format::Duckdb) {
            match kept.write_without(0, &piece.rows, &own) {
                Err(error) if error.code().blames_data() => {}
                Err(error) => return Err(error),
                Ok(()) if self.sought.is_in(&FileBytes::open(&own)?, &file.name)? => {}
                Ok(()) => own_witness = read_back(&own, kept.profile())?,
            }
        }
        let own_witness =
            own_witness.filter(|it| (it.count, it.keys) == (expected.count, expected.keys));
        let is_exact = own_witness.as_ref() == Some(&expected);
        let mut rest = None;
        if own_witness.is_some() {
            let blob = self.batch.adopt_file(&own)?.digest;
            reading.copy = (*kept.profile() == file.profile).then_some(blob);
            rest = Some((blob, kept.profile().clone()));
        }

        // Only the records, without all else that the file held. Shards must share one profile.
        if !is_exact && !piece.is_shard {
            let bare = folder.path().join("bare");
            let profile = write_bare(&kept, &piece.rows, &bare)?;
            if read_back(&bare, &profile)? == Some(expected) {
                rest = Some((self.batch.adopt_file(&bare)?.digest, profile));
            }
        }
        if let Some((blob, profile)) = rest {
            let index = one_shard(file, &profile, self.workspace.blobs().open(blob)?)
                .index_retained_shard(0)?;
            let index = index.blob.map(|it| self.batch.put_bytes(&it)).transpose()?;
            reading.rest = Some(Rest {
                blob,
                index: index.map(|stored| stored.digest),
                profile,
                columns,
            });
        }
        Ok(())
    }
}

fn one_shard(file: &File, profile: &Profile, bytes: Bytes) -> Dataset {
    let shard = Shard {
        path: file.parts[0].path.clone(),
        bytes,
        index: None,
    };
    Dataset::new(&file.name, profile.clone(), vec![shard])
}

/// Writes the logical bytes of the records but `except`, and gives the profile that reads them.
fn write_bare(dataset: &Dataset, except: &RecordSet, to: &Path) -> Result<Profile> {
    let original = dataset.profile();
    let (format, [open, between, close]) = match original.format {
        Format::Json => (Format::Json, ["[", ",\n", "]"]),
        Format::Xml => (Format::Xml, ["<records>", "\n", "</records>"]),
        Format::Yaml => (Format::Yaml, ["", "\n---\n", "\n"]),
        Format::Conllu => (Format::Conllu, ["", "\n\n", "\n\n"]),
        format @ (Format::Csv | Format::Tsv | Format::Lines) => (format, ["", "\n", "\n"]),
        _ => (Format::Jsonl, ["", "\n", "\n"]),
    };
    let mut out = BufWriter::new(fs::File::create(to).cannot("create", to)?);
    let mut before = open;
    dataset.scan(&[], |record| {
        if !except.contains(record.row()) {
            out.write_all(std::mem::replace(&mut before, between).as_bytes())
                .cannot("write", to)?;
            out.write_all(record.bytes()?).cannot("write", to)?;
        }
        Ok(())
    })?;
    (out.write_all(close.as_bytes()).and_then(|()| out.flush())).cannot("write", to)?;
    let is_delimited = matches!(format, Format::Csv | Format::Tsv);
    Ok(Profile {
        key: original.key.clone(),
        columns: dataset.columns()?.filter(|_| is_delimited),
        delimiter: original.delimiter,
        records: original.records,
        ..Profile::new(format)
    })
}
