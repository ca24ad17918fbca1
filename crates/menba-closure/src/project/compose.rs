//! Joining the links on both sides of an opaque file.

use std::sync::Arc;

use menba_model::{Code, Error, Result};
use menba_records::{LineageTable, RecordSet, Row};

use crate::Evidence;
use crate::graph::{File, Link};

/// A join may have this many edges, or eight for each edge that goes into it, whichever is more.
const EDGE_LIMIT: u64 = 16 << 20;

/// How some records of a shown output depend on the records of a file behind it.
#[derive(Clone)]
pub(super) enum Relation {
    Table(Arc<LineageTable>),
    /// Each of `rows` depends on each of `cites`, or on the whole file.
    Product {
        rows: RecordSet,
        cites: Option<RecordSet>,
    },
}

impl Relation {
    /// A link of the private graph, for these output records alone.
    pub fn of(link: &Link, reached: &RecordSet, evidence: &dyn Evidence) -> Result<Self> {
        let Some(edges) = &link.edges else {
            return Ok(Self::Product {
                rows: reached.clone(),
                cites: None,
            });
        };
        let table = evidence.table(edges)?;
        if table.outputs()?.is_subset(reached) {
            return Ok(Self::Table(table));
        }
        Ok(Self::Table(Arc::new(table.restrict(reached)?)))
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Table(table) => table.is_empty(),
            Self::Product { rows, cites } => {
                rows.is_empty() || cites.as_ref().is_some_and(RecordSet::is_empty)
            }
        }
    }

    /// The output records that depend on anything.
    pub fn rows(&self) -> Result<RecordSet> {
        match self {
            Self::Table(table) => table.outputs(),
            Self::Product { rows, .. } => Ok(rows.clone()),
        }
    }

    /// The output records that depend on any of these records of `file`.
    pub fn rows_behind(&self, file: &File, records: &RecordSet) -> Result<RecordSet> {
        Ok(match self {
            Self::Table(table) => table.forward(records)?,
            Self::Product { rows, cites } => {
                let touches = match cites {
                    Some(cites) => !cites.is_disjoint(records),
                    // An empty file rests on all that its run read.
                    None => !records.is_empty() || file.records == 0,
                };
                if touches {
                    rows.clone()
                } else {
                    RecordSet::new()
                }
            }
        })
    }

    /// Goes on through a link of `file`, the file that this relation ends at.
    pub fn then(&self, file: &File, link: &Link, evidence: &dyn Evidence) -> Result<Self> {
        let Some(edges) = &link.edges else {
            return Ok(Self::Product {
                rows: self.rows()?,
                cites: None,
            });
        };
        let onward = evidence.table(edges)?;
        Ok(match self {
            Self::Table(table) => {
                check_join_size(file, table, &onward)?;
                Self::Table(Arc::new(table.compose(&onward)?))
            }
            Self::Product { rows, cites } => {
                let cites = cites
                    .as_ref()
                    .map_or_else(|| onward.inputs(), |cites| onward.backward(cites))?;
                Self::Product {
                    rows: rows.clone(),
                    cites: Some(cites),
                }
            }
        })
    }
}

fn check_join_size(file: &File, later: &LineageTable, earlier: &LineageTable) -> Result<()> {
    let mut onward = vec![0_u32; file.records as usize + 1];
    for (row, _) in earlier.pairs()? {
        if let Some(count) = onward.get_mut(row as usize) {
            *count += 1;
        }
    }
    let onward_of = |(_, row): &(Row, Row)| onward.get(*row as usize).copied().map_or(0, u64::from);
    let edges: u64 = later.pairs()?.iter().map(onward_of).sum();
    let limit = EDGE_LIMIT.max(8 * (later.count() + earlier.count()));
    if edges > limit {
        return Err(too_intricate(
            file,
            format_args!("{edges} edges, past the limit of {limit}"),
        ));
    }
    Ok(())
}

pub(super) fn too_intricate(file: &File, needs: impl std::fmt::Display) -> Error {
    let message = format!(
        "`{}` derives from restricted evidence, and hiding it takes {needs}",
        file.name
    );
    Error::refused(Code::ProjectionTooLarge, message)
        .with_hint("release the file too, or cite it as `whole`")
}
