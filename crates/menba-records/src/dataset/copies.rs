//! Changed copies of a shard.

use std::path::Path;

use menba_model::Result;

use super::{Dataset, temporary_path};
use crate::fault::{bad_profile, in_file};
use crate::format::duckdb;
use crate::io::archive;
use crate::io::codec::Sink;
use crate::{Compression, Edits, Format, RecordSet, rewrite};

impl Dataset {
    /// Writes a shard to `to` without these rows, and otherwise as it was.
    ///
    /// `rows` are numbered through the whole file. After an error, `to` may hold a part.
    pub fn write_without(&self, shard: usize, rows: &RecordSet, to: &Path) -> Result<()> {
        let range = self.shard_rows(shard)?;
        let rows = &*self.gaps.stored(rows);
        let own = rows.iter().filter(|row| range.contains(row));
        let mut own = own.map(|row| row - range.start + 1);
        let (stored, profile) = (&self.shards[shard], &self.profile);
        if rows.rank(range.end - 1) == rows.rank(range.start - 1) {
            let mut sink = Sink::create(to, None)?;
            sink.put_all(stored.bytes.reader()?)?;
            return sink.finish();
        }
        let mut write = |to: &Path| match profile.format {
            Format::Duckdb => duckdb::write_without(&*stored.bytes, profile.table(), &mut own, to),
            _ => rewrite::without(&self.inner, self.readable(shard)?, range.clone(), rows, to),
        };
        let written = match profile.archive.zip(profile.member()) {
            Some((kind, member)) => {
                let copy = temporary_path()?;
                write(&copy)
                    .and_then(|()| archive::replace(kind, &stored.bytes, (member, &copy), to))
            }
            None => write(to),
        };
        written.map_err(in_file(&stored.path))
    }

    /// Writes a `csv`, `tsv` or `jsonl` shard to `to` with these edits, and every other byte as it was.
    ///
    /// Edits of other shards' rows are passed over, and appended records follow the last shard.
    /// After an error, `to` may hold a part.
    pub fn rewrite(
        &self,
        shard: usize,
        edits: &Edits,
        to: &Path,
        compression: Option<Compression>,
    ) -> Result<()> {
        if !matches!(
            self.profile.format,
            Format::Csv | Format::Tsv | Format::Jsonl
        ) {
            let cause = format!(
                "records in the format `{}` cannot be edited",
                self.profile.format
            );
            return Err(bad_profile(
                cause,
                "convert the file to `csv`, `tsv` or `jsonl` in an earlier step",
            )
            .at(&self.name));
        }
        let first = self.shard_rows(shard)?.start;
        let edits = &*self.gaps.edits(edits);
        let changes = rewrite::Changes {
            drop: &edits.drop,
            set: &edits.set,
            append: if shard + 1 == self.shards.len() {
                &edits.append
            } else {
                &[]
            },
        };
        let written = rewrite::text(
            &self.inner,
            self.readable(shard)?,
            first,
            changes,
            to,
            compression,
        );
        written.map_err(in_file(&self.shards[shard].path))
    }
}
