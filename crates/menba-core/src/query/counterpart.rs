//! Finding the same records in another capture of a file.

use std::collections::HashSet;

use menba_closure::graph::File;
use menba_model::Result;
use menba_records::{RecordSet, Row};

use crate::query::View;
use crate::query::record::if_available;

impl View {
    /// This scope's occurrence of a file from another scope: by name, else by bytes or entity.
    pub(super) fn counterpart(&self, other: &File) -> Option<&File> {
        let entity = |file: &File| file.as_output().map(|origin| origin.entity.clone());
        let renamed = |file: &&File| match entity(other) {
            Some(wanted) => entity(file) == Some(wanted),
            None => file.as_source().is_some() && same_records(file, other),
        };
        let named = self.graph().file_named(&other.name);
        named.or_else(|| self.graph().files.iter().find(renamed))
    }

    /// The rows of `file` that are `rows` of `other` in `elsewhere`: by key, or with no key by
    /// content. `None` if the bytes that would tell were not retained.
    pub(super) fn same_rows(
        &self,
        file: &File,
        elsewhere: &View,
        other: &File,
        rows: &RecordSet,
    ) -> Result<Option<RecordSet>> {
        if same_records(file, other) {
            return Ok(Some(rows.clone()));
        }
        let keyed_alike = file.profile.key == other.profile.key;
        let (mut found, mut contents) = (RecordSet::new(), HashSet::new());
        // Erased records have no keys to be paired by.
        let erased = elsewhere.erased(other)?;
        if !rows.is_disjoint(&erased) {
            found = self.erased(file)?;
        }
        let rows: Vec<Row> = (rows - &erased).iter().collect();
        for batch in rows.chunks(1024) {
            let Some(records) = if_available(elsewhere.evidence().records(other, batch))? else {
                return Ok(None);
            };
            for record in records {
                if record.key.is_empty() || !keyed_alike {
                    let Some(witness) = record.witness() else {
                        return Ok(None);
                    };
                    contents.insert(witness);
                    continue;
                }
                match if_available(self.evidence().find(file, &record.key))? {
                    Some(rows) => found.extend(rows),
                    None => return Ok(None),
                }
            }
        }
        let mut all_witnessed = true;
        let searched = contents.is_empty()
            || self.visit(file, |record| {
                all_witnessed &= record.witness().is_some();
                if contents.contains(&record.sha256) {
                    found.insert(record.row);
                }
            })?;
        Ok((searched && all_witnessed).then_some(found))
    }
}

/// Whether each row of one is that row of the other.
pub(super) fn same_records(one: &File, other: &File) -> bool {
    let unkeyed = |file: &File| menba_records::Profile {
        key: Vec::new(),
        ..file.profile.clone()
    };
    one.sha256 == other.sha256 && unkeyed(one) == unkeyed(other)
}
