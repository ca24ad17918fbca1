//! The source records that a graph knows to be duplicates of given ones.
//!
//! A step may find duplicates in a later file. A record there stands for a source record if each
//! step on the way made it from that record alone, and made nothing else from it.

use std::collections::HashSet;

use menba_closure::Evidence;
use menba_closure::graph::{Graph, Link, Representatives};
use menba_model::{FileId, Result};
use menba_records::{RecordSet, Row};

use crate::query::walk::Reached;

struct Search<'a> {
    graph: &'a Graph,
    evidence: &'a dyn Evidence,
    /// Each file that has duplicates, with what stands for them.
    groups: Vec<(FileId, &'a Representatives)>,
}

/// Both the duplicates of `seeds`, and the records that they duplicate with their other duplicates.
pub(crate) fn known_duplicates(
    graph: &Graph,
    evidence: &dyn Evidence,
    seeds: &Reached,
) -> Result<Reached> {
    let partitions = graph.runs.iter().flat_map(|run| &run.account.partitions);
    let groups = partitions.flat_map(|partition| {
        let groups = partition.excluded.iter().filter_map(|it| it.of.as_ref());
        groups.map(|of| (partition.input, of))
    });
    let search = Search {
        graph,
        evidence,
        groups: groups.collect(),
    };
    let (mut all, mut new) = (seeds.clone(), seeds.clone());
    while !search.groups.is_empty() && !new.is_empty() {
        new = search.round(new)?;
        new.retain(|file, rows| {
            let known = all.entry(*file).or_default();
            *rows -= known;
            *known |= rows;
            !rows.is_empty()
        });
    }
    all.retain(|file, rows| {
        seeds.get(file).inspect(|seeds| *rows -= seeds);
        !rows.is_empty()
    });
    Ok(all)
}

impl Search<'_> {
    fn links(&self) -> impl Iterator<Item = &Link> {
        let links = self.graph.runs.iter().flat_map(|run| &run.account.links);
        links.filter(|link| link.edges.is_some())
    }

    /// The source records one duplicate away from these.
    fn round(&self, mut alike: Reached) -> Result<Reached> {
        for link in self.links() {
            let rows = alike.get(&link.input).into_iter().flat_map(RecordSet::iter);
            let made = rows.filter_map(|row| self.only_output(link, row).transpose());
            let made = made.collect::<Result<RecordSet>>()?;
            if !made.is_empty() {
                *alike.entry(link.output).or_default() |= &made;
            }
        }
        let on_the_way: HashSet<FileId> = alike.keys().copied().collect();
        let mut found = Reached::new();
        for (file, of) in &self.groups {
            let table = self.evidence.table(&of.edges)?;
            let kept = alike
                .get(file)
                .map(|rows| table.backward(rows))
                .transpose()?;
            let dropped = alike
                .get(&of.input)
                .map(|rows| table.forward(rows))
                .transpose()?;
            for (file, rows) in [(of.input, kept), (*file, dropped)] {
                for row in rows.iter().flat_map(RecordSet::iter) {
                    self.add_sources(file, row, &on_the_way, &mut found)?;
                }
            }
        }
        Ok(found)
    }

    /// The one record that was made from this row, if it was made from no other of the input.
    fn only_output(&self, link: &Link, row: Row) -> Result<Option<Row>> {
        let Some(edges) = &link.edges else {
            return Ok(None);
        };
        let table = self.evidence.table(edges)?;
        Ok(match table.outputs_of(row)?[..] {
            [output] if table.inputs_of(output)? == [row] => Some(output),
            _ => None,
        })
    }

    /// Of the sides of a join, it follows those by which the withdrawn records came.
    fn add_sources(
        &self,
        file: FileId,
        row: Row,
        on_the_way: &HashSet<FileId>,
        found: &mut Reached,
    ) -> Result<()> {
        if self
            .graph
            .file(file)
            .is_some_and(|file| file.as_source().is_some())
        {
            found.entry(file).or_default().insert(row);
            return Ok(());
        }
        let mut cited = Vec::new();
        for link in self.links().filter(|link| link.output == file) {
            if let menba_closure::Cited::Rows(rows) = link.inputs_of(self.evidence, row)? {
                cited.push((link, rows));
            }
        }
        if cited
            .iter()
            .any(|(link, _)| on_the_way.contains(&link.input))
        {
            cited.retain(|(link, _)| on_the_way.contains(&link.input));
        }
        for (link, rows) in cited {
            if self.only_output(link, rows[0])? == Some(row) {
                self.add_sources(link.input, rows[0], on_the_way, found)?;
            }
        }
        Ok(())
    }
}
