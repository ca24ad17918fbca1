//! Parquet, with a row for each pair of an output record and a source record.

mod table;
mod walk;

use std::collections::HashMap;
use std::io::{self, Write};

use menba_closure::graph::File;
use menba_model::vocabulary::EvidenceClass;
use menba_model::{Id, Result};
use menba_records::Row;

use self::table::{Cell, Table, Type};
use self::walk::{End, Path};
use crate::Export;
use crate::files::is_single;
use crate::records::{BATCH_ROWS, Identity, batches};
use crate::target::Target;

const FORMAT: &str = "menba-pairs-v1";

const COLUMNS: [(&str, Type); 15] = [
    ("output_file", Type::Text),
    ("output_row", Type::Number),
    ("output_key", Type::TextList),
    ("output_id", Type::Text),
    ("source", Type::Text),
    ("source_file", Type::Text),
    ("source_row", Type::Number),
    ("source_key", Type::TextList),
    ("source_id", Type::Text),
    ("source_sha256", Type::Text),
    ("role", Type::Text),
    ("basis", Type::Text),
    ("class", Type::Text),
    ("assurance", Type::Text),
    ("context", Type::TextList),
];

impl Export {
    /// Writes a row for each pair of an output record and a source record, through all steps.
    pub fn parquet(&self, out: &std::path::Path) -> Result<()> {
        Target::claim(out, self.readers())?.write_file(|out| {
            let mut table = Table::new(out, FORMAT, &COLUMNS)?;
            for file in self.outputs()? {
                for rows in batches(1..=file.records) {
                    self.write_pairs(file, &rows, &mut table)?;
                }
            }
            Ok(table.finish()?)
        })
    }

    /// `rows` are consecutive.
    fn write_pairs(
        &self,
        file: &File,
        rows: &[Row],
        table: &mut Table<impl Write + Send>,
    ) -> io::Result<()> {
        let outputs = self.identify(file, rows)?;
        for pairs in walk::pairs_of(self, file, rows)?.chunks(4 * BATCH_ROWS) {
            let sources = self.identify_ends(pairs)?;
            for &(end, path) in pairs {
                let output = outputs[(path.output - rows[0]) as usize].as_ref();
                let record = path.cited.and_then(|row| sources.get(&(end.place()?, row)));
                let (source, id, sha256) = match end {
                    End::Restricted(id) => (None, Some(Id::from(id)), None),
                    End::File(place) => {
                        let source = &self.graph().files[place];
                        let (id, sha256) = match path.cited {
                            Some(_) => (record.map(|it| it.id), record.and_then(|it| it.sha256)),
                            None => (
                                Some(source.artifact.into()),
                                is_single(source).then_some(source.sha256),
                            ),
                        };
                        (Some(source), id, sha256)
                    }
                };
                let origin = source.and_then(File::as_source);
                let class = origin.map_or(EvidenceClass::Restricted, |origin| origin.class);
                table.push(&[
                    Cell::Text(Some(&file.name)),
                    Cell::Number(Some(path.output)),
                    Cell::TextList(output.map_or(&[], |it| &it.key)),
                    Cell::Text(output.map(|it| it.id.to_string()).as_deref()),
                    Cell::Text(source.and_then(|it| self.source_of(it)?.name.as_deref())),
                    Cell::Text(source.map(|it| it.name.as_str())),
                    Cell::Number(path.cited),
                    Cell::TextList(record.map_or(&[], |it| &it.key)),
                    Cell::Text(id.map(|id| id.to_string()).as_deref()),
                    Cell::Text(sha256.map(|digest| digest.to_string()).as_deref()),
                    Cell::Text(Some(path.role.as_str())),
                    Cell::Text(path.basis.map(|basis| basis.as_str())),
                    Cell::Text(Some(class.as_str())),
                    Cell::Text(path.assurance.map(|it| it.as_str())),
                    Cell::TextList(path.context),
                ])?;
            }
        }
        Ok(())
    }

    /// The source records of `pairs` that the scope holds, by their file's place and their row.
    fn identify_ends(&self, pairs: &[(End, Path)]) -> Result<HashMap<(usize, Row), Identity>> {
        let cited = |(end, path): &(End, Path)| Some((end.place()?, path.cited?));
        let mut cited: Vec<(usize, Row)> = pairs.iter().filter_map(cited).collect();
        cited.sort_unstable();
        cited.dedup();
        let mut identities = HashMap::with_capacity(cited.len());
        for of_file in cited.chunk_by(|a, b| a.0 == b.0) {
            let rows: Vec<Row> = of_file.iter().map(|record| record.1).collect();
            let found = self.identify(&self.graph().files[of_file[0].0], &rows)?;
            let found = of_file.iter().zip(found);
            identities.extend(found.filter_map(|(record, identity)| Some((*record, identity?))));
        }
        Ok(identities)
    }
}
