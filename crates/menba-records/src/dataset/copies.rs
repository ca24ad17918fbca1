//! Changed copies of a shard.

use std::path::Path;

use menba_model::Result;

use super::Dataset;
use crate::fault::{bad_profile, in_file};
use crate::{Compression, Edits, Format, RecordSet, rewrite};

impl Dataset {
    /// Writes a shard to `to` without these rows, and otherwise as it was.
    ///
    /// `rows` are numbered through the whole file. After an error, `to` may hold a part.
    pub fn write_without(&self, shard: usize, rows: &RecordSet, to: &Path) -> Result<()> {
        let range = self.shard_rows(shard)?;
        let rows = &*self.gaps.stored(rows);
        let written = rewrite::without(&self.profile, &self.shards[shard], range, rows, to);
        written.map_err(in_file(&self.shards[shard].path))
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
            &self.profile,
            &self.shards[shard],
            first,
            changes,
            to,
            compression,
        );
        written.map_err(in_file(&self.shards[shard].path))
    }
}
