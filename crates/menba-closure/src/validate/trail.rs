//! The walk from the released records back to the records that they rest on.

use std::collections::HashMap;

use menba_model::{FileId, Result};
use menba_records::RecordSet;

use crate::Evidence;
use crate::graph::{Graph, Nodes, release_of};

#[derive(Debug, Default)]
pub(crate) struct Trail {
    /// For each file, the records that reach a released output or a fixture.
    pub reached: HashMap<FileId, RecordSet>,
    /// Those of them that are named one by one, and not only as part of a whole file.
    pub cited: HashMap<FileId, RecordSet>,
}

impl Trail {
    /// Every id of the graph must resolve.
    pub fn of(graph: &Graph, evidence: &dyn Evidence) -> Result<Self> {
        let release = release_of(graph)?;
        let nodes = Nodes::of(graph);
        let mut trail = Self::default();
        for output in &release.outputs {
            trail.cite(*output, &RecordSet::all(nodes.files[output].records));
        }
        for fixture in &release.fixtures {
            trail.cite(fixture.file, &*evidence.set(&fixture.rows)?);
        }
        for run in nodes.latest_first(&graph.runs) {
            for link in &run.account.links {
                let Some(outputs) = trail.reached.get(&link.output) else {
                    continue;
                };
                let reach = link.backward(evidence, outputs)?;
                let all = RecordSet::all(nodes.files[&link.input].records);
                trail.cite(link.input, &(&reach.rows & &all));
                if reach.whole {
                    let reader = link.runs_passed().last().map_or(run, |id| nodes.runs[id]);
                    let given = &all - &reader.withheld(evidence, link.input)?;
                    *trail.reached.entry(link.input).or_default() |= &given;
                }
            }
        }
        Ok(trail)
    }

    fn cite(&mut self, file: FileId, rows: &RecordSet) {
        *self.cited.entry(file).or_default() |= rows;
        *self.reached.entry(file).or_default() |= rows;
    }

    pub fn reached_in(&self, file: FileId) -> RecordSet {
        self.reached.get(&file).cloned().unwrap_or_default()
    }

    pub fn cited_in(&self, file: FileId) -> RecordSet {
        self.cited.get(&file).cloned().unwrap_or_default()
    }
}
