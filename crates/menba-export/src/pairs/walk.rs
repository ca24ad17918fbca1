//! Following output records back to their sources, through every step.

use std::collections::HashMap;

use menba_closure::graph::{Assurance, File, Link, Run};
use menba_model::vocabulary::{Basis, Role};
use menba_model::{FileId, Result, SourceId};
use menba_records::{RecordSet, Row};

use crate::Export;

/// Where a path ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum End {
    /// A place in the graph's files.
    File(usize),
    Restricted(SourceId),
}

impl End {
    pub fn place(self) -> Option<usize> {
        match self {
            Self::File(place) => Some(place),
            Self::Restricted(_) => None,
        }
    }
}

/// An output record, and something that it rests on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Path<'a> {
    pub output: Row,
    /// Absent once a link on the way depends on a whole file.
    pub cited: Option<Row>,
    pub role: Role,
    /// Of the last link.
    pub basis: Option<Basis>,
    /// Of the weakest link.
    pub assurance: Option<Assurance>,
    /// Of the first link that has any.
    pub context: &'a [String],
}

impl<'a> Path<'a> {
    fn along(self, link: &'a Link, cited: Option<Row>) -> Self {
        let own = link.assurance();
        Self {
            assurance: Some(self.assurance.map_or(own, |so_far| so_far.min(own))),
            context: if self.context.is_empty() {
                &link.context
            } else {
                self.context
            },
            ..self.onward(cited, link.role, Some(link.basis))
        }
    }

    /// The source of a boundary is itself a boundary's basis, not the record's content.
    fn onward(self, cited: Option<Row>, role: Role, basis: Option<Basis>) -> Self {
        Self {
            cited,
            role: match self.role {
                Role::DirectSource | Role::TransformationInput => role,
                kept => kept,
            },
            basis,
            ..self
        }
    }
}

/// Each distinct pair of one of `rows` and a source's record, by output row, file and source row.
/// Of several paths between a pair, the one with the most direct role stands for all.
pub(super) fn pairs_of<'a>(
    export: &'a Export,
    file: &File,
    rows: &[Row],
) -> Result<Vec<(End, Path<'a>)>> {
    let start = |&row| Path {
        output: row,
        cited: Some(row),
        role: Role::DirectSource,
        basis: None,
        assurance: None,
        context: &[],
    };
    let mut walk = Walk {
        export,
        waiting: [(file.id, rows.iter().map(start).collect())].into(),
        ended: Vec::new(),
    };
    // Runs are in dependency order, so one pass finishes every path.
    for run in export.graph().runs.iter().rev() {
        for output in &run.outputs {
            if let Some(mut paths) = walk.waiting.remove(output) {
                paths.sort_unstable();
                paths.dedup();
                walk.step_back(run, *output, &paths)?;
            }
        }
    }
    let Walk {
        mut waiting,
        mut ended,
        ..
    } = walk;
    for (place, file) in export.graph().files.iter().enumerate() {
        let paths = waiting.remove(&file.id).unwrap_or_default();
        ended.extend(paths.into_iter().map(|path| (End::File(place), path)));
    }
    ended.sort_unstable_by_key(|&(end, path)| (path.output, end, path));
    ended.dedup_by_key(|(end, path)| (path.output, *end, path.cited));
    Ok(ended)
}

struct Walk<'a> {
    export: &'a Export,
    /// By the file that they have come to.
    waiting: HashMap<FileId, Vec<Path<'a>>>,
    ended: Vec<(End, Path<'a>)>,
}

impl<'a> Walk<'a> {
    fn step_back(&mut self, run: &'a Run, output: FileId, paths: &[Path<'a>]) -> Result<()> {
        let account = &run.account;
        for link in account.links.iter().filter(|link| link.output == output) {
            self.follow(link, paths)?;
        }
        for link in account.restricted.iter().filter(|it| it.output == output) {
            let rows = self.export.evidence().set(&link.rows)?;
            let resting = paths.iter().filter(|path| is_among(path, &rows));
            let end = End::Restricted(link.source);
            (self.ended).extend(resting.map(|path| (end, path.onward(None, link.role, None))));
        }
        Ok(())
    }

    fn follow(&mut self, link: &'a Link, paths: &[Path<'a>]) -> Result<()> {
        let evidence = self.export.evidence();
        let onward = self.waiting.entry(link.input).or_default();
        let mut go_on = |path: &Path<'a>, cited| onward.push(path.along(link, cited));
        if let Some(edges) = &link.edges {
            let rows = paths.iter().filter_map(|path| path.cited).collect();
            let pairs = evidence.table(edges)?.restrict(&rows)?.pairs()?;
            for path in paths {
                match path.cited {
                    Some(row) => {
                        let from = &pairs[pairs.partition_point(|pair| pair.0 < row)..];
                        let of_row = from.iter().take_while(|pair| pair.0 == row);
                        of_row.for_each(|pair| go_on(path, Some(pair.1)));
                    }
                    None if edges.count > 0 => go_on(path, None),
                    None => {}
                }
            }
        } else if link.basis != Basis::None {
            let rows = link.via.as_ref().and_then(|via| via.rows);
            let rows = rows.map(|rows| evidence.set(&rows)).transpose()?;
            let citing = paths.iter();
            citing
                .filter(|path| rows.as_ref().is_none_or(|rows| is_among(path, rows)))
                .for_each(|path| go_on(path, None));
        }
        Ok(())
    }
}

fn is_among(path: &Path, rows: &RecordSet) -> bool {
    path.cited
        .map_or(!rows.is_empty(), |row| rows.contains(row))
}
