//! Declared counts and roots, held to what they count and cover.

use std::collections::{HashMap, HashSet};

use menba_model::vocabulary::BlockingSet::{CountOrRootDisagreements, MissingSupport};
use menba_model::{Id, Result};
use menba_records::RecordSet;
use rayon::prelude::*;

use super::validator::{REBUILD, Validator};
use crate::graph::{Bulk, File, Graph, Members, Origin, Part, release_of};
use crate::settled::Settled;
use crate::{Evidence, Finding};

impl Validator<'_> {
    pub(super) fn check_files(&mut self) {
        let graph = self.graph;
        let mut artifacts = HashMap::new();
        for file in &graph.files {
            let owner = match &file.origin {
                Origin::Source(origin) => Id::from(origin.source),
                Origin::Output(origin) => origin.run.into(),
            };
            let artifact = (owner, file.sha256, file.size);
            if *artifacts.entry(file.artifact).or_insert(artifact) != artifact {
                self.disagrees(
                    file,
                    "another file of the same artifact has another origin or other bytes",
                );
            }
            let is_unlisted = self.is_public() && !self.release.outputs.contains(&file.id);
            if !is_unlisted && !parts_agree(file) {
                self.disagrees(
                    file,
                    "its digest, size or number of records is not that of its parts",
                );
            }
        }
    }

    fn disagrees(&mut self, file: &File, cause: impl Into<String>) {
        self.findings
            .push(Finding::new(CountOrRootDisagreements, cause, REBUILD).in_file(&file.name));
    }

    pub(super) fn check_bulk(&mut self) -> Result<()> {
        let (evidence, is_public) = (self.evidence, self.is_public());
        let disagreement = |(bulk, members): (Bulk, Members)| {
            let (kind, found) = match bulk {
                Bulk::Set => (
                    "record set",
                    evidence
                        .set(&members)
                        .map(|set| (set.count(), set.root()))?,
                ),
                Bulk::Table => {
                    let table = evidence.table(&members)?;
                    // A bundle holds one direction, and the other is built from it.
                    if !is_public {
                        table.verify()?;
                    }
                    ("lineage table", (table.count(), table.root()?))
                }
            };
            Ok((found != (members.count, members.root)).then(|| {
                format!(
                    "the {kind} {} of {} members is really {} of {}",
                    members.root, members.count, found.1, found.0
                )
            }))
        };
        let causes: Vec<_> = self
            .graph
            .bulk()
            .into_par_iter()
            .map(disagreement)
            .collect::<Result<_>>()?;
        for cause in causes.into_iter().flatten() {
            self.broken(CountOrRootDisagreements, cause);
        }
        Ok(())
    }

    pub(super) fn check_released(&mut self) -> Result<()> {
        let (graph, release) = (self.graph, self.release);
        for file in release
            .outputs
            .iter()
            .map(|id| self.nodes.files[id])
            .collect::<Vec<_>>()
        {
            for other in graph
                .files
                .iter()
                .filter(|other| other.artifact == file.artifact)
            {
                if !release.outputs.contains(&other.id) {
                    let cause = format!(
                        "it would be published inside `{}`, and is not released",
                        file.name
                    );
                    let cure =
                        "add it to the release's `outputs`, or write it to a file of its own";
                    self.blame(
                        MissingSupport,
                        other,
                        RecordSet::all(other.records),
                        cause,
                        cure,
                    );
                }
            }
        }
        for fixture in &release.fixtures {
            self.check_in_range(self.file(fixture.file), &*self.set(&fixture.rows)?);
        }
        Ok(())
    }

    pub(super) fn check_in_range(&mut self, file: &File, rows: &RecordSet) {
        if let Some(row) = rows.last().filter(|row| *row > file.records) {
            self.dangling(format!(
                "`{}` has {} records, and row {row} is named",
                file.name, file.records
            ));
        }
    }
}

/// Reads each released output, to count its records and to find keys that repeat.
pub(crate) fn check_contents(
    graph: &Graph,
    evidence: &dyn Evidence,
    settled: &Settled,
) -> Result<Vec<Finding>> {
    let released: HashSet<_> = release_of(graph)?.outputs.iter().collect();
    let mut findings = Vec::new();
    for file in graph
        .files
        .iter()
        .filter(|file| released.contains(&file.id) && !settled.parts.contains_key(&file.id))
    {
        let disagreement =
            |cause, cure| Finding::new(CountOrRootDisagreements, cause, cure).in_file(&file.name);
        let (records, repeated) = evidence.dataset(file)?.count_and_repeated_keys()?;
        if records != file.records {
            findings.push(disagreement(
                format!("it has {records} records, not {}", file.records),
                REBUILD,
            ));
        }
        if !repeated.is_empty() {
            let key = file.profile.key.join("`, `");
            let cause =
                format!("its key (`{key}`) is missing or repeats, so it has no id of its own");
            let cure = "write each key once, or add a field to the file's `key`";
            findings.push(disagreement(cause, cure).with_rows(repeated));
        }
    }
    Ok(findings)
}

fn parts_agree(file: &File) -> bool {
    let parts = &file.parts;
    let size: u128 = parts.iter().map(|part| u128::from(part.size)).sum();
    let records: u64 = parts.iter().map(|part| u64::from(part.records)).sum();
    let is_the_one_part = matches!(parts.as_slice(), [part] if part.sha256 == file.sha256);
    (size, records) == (file.size.into(), file.records.into())
        && (is_the_one_part || file.sha256 == Part::root_of(parts))
}
