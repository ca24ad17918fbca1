//! What joins the elements.

use std::collections::{HashMap, HashSet};
use std::io;

use menba_closure::graph::{Assurance, Exclusion, File, Link, Members, Run};
use menba_model::vocabulary::{Basis, ExclusionReason};
use menba_model::{FileId, Id, Result, RunId};
use menba_records::{RecordSet, Row};

use super::{Document, Kind, Manner, Node, Relation, VisitDerivation, VisitPair};
use crate::Export;
use crate::records::batches;

/// Where each of some output records rests on each of some input records, one entity stands
/// between the two sets. A relation for every pair would grow with their product.
pub(super) fn bridge_of(link: &Link) -> Option<(Node, Members)> {
    let via = link.via.as_ref()?;
    let cites = via.cites?;
    let identity = (link.output, link.input, link.role, link.basis, via);
    let id = Id::derived("menba-export-undisclosed-v1", &identity);
    Some((Node::new(Kind::Undisclosed, id), cites))
}

/// Each set of records that a run left out for one reason, with that run and the file.
pub(super) fn exclusions(
    export: &Export,
) -> impl Iterator<Item = (Node, RunId, FileId, &Exclusion)> {
    export.graph().runs.iter().flat_map(|run| {
        run.account.partitions.iter().flat_map(move |partition| {
            (0_u32..)
                .zip(&partition.excluded)
                .map(move |(place, exclusion)| {
                    let id = Id::derived(
                        "menba-export-exclusion-v1",
                        &(run.id, partition.input, place),
                    );
                    (
                        Node::new(Kind::Exclusion, id),
                        run.id,
                        partition.input,
                        exclusion,
                    )
                })
        })
    })
}

impl<'a> Document<'a> {
    pub(super) fn of(export: &'a Export) -> Result<Self> {
        let evidence = export.evidence();
        let mut records: HashMap<FileId, RecordSet> = HashMap::new();
        let mut add = |file, rows: &RecordSet| *records.entry(file).or_default() |= rows;
        for file in export.outputs()? {
            add(file.id, &RecordSet::all(file.records));
        }
        for account in export.graph().runs.iter().map(|run| &run.account) {
            for link in &account.links {
                let citing = citing(export, link)?;
                add(link.input, &link.backward(evidence, &citing)?.rows);
                add(link.output, &citing);
            }
            let supported = account.supports.iter().map(|it| (it.output, it.rows));
            let restricted = account.restricted.iter().map(|it| (it.output, it.rows));
            for (output, rows) in supported.chain(restricted) {
                add(output, &*evidence.set(&rows)?);
            }
        }
        let mut withdrawn: HashMap<FileId, RecordSet> = HashMap::new();
        for (_, _, input, exclusion) in exclusions(export) {
            let rows = evidence.set(&exclusion.rows)?;
            add(input, &rows);
            if exclusion.reason == ExclusionReason::RightsBlocked {
                *withdrawn.entry(input).or_default() |= &rows;
            }
        }
        Ok(Self {
            export,
            records,
            withdrawn,
        })
    }

    pub(super) fn rows_of(&self, file: &File) -> impl Iterator<Item = Row> {
        self.records
            .get(&file.id)
            .into_iter()
            .flat_map(RecordSet::iter)
    }

    pub(super) fn relation(&self, relation: Relation, visit: VisitPair<'_>) -> io::Result<()> {
        let mut runs = self.export.graph().runs.iter();
        match relation {
            Relation::Used => runs.try_for_each(|run| self.usages(run, visit)),
            Relation::HadMember => exclusions(self.export).try_for_each(|(node, _, input, it)| {
                let rows = self.export.evidence().set(&it.rows)?;
                rows.iter()
                    .try_for_each(|row| visit(node, Node::record(input, row)))
            }),
            Relation::WasGeneratedBy => self.generations(visit),
            Relation::WasAssociatedWith => {
                runs.try_for_each(|run| visit(Node::run(run.id), Node::agent()))
            }
            Relation::WasInformedBy => runs.try_for_each(|run| {
                let mut earlier = run.account.hidden.iter().flat_map(|hidden| &hidden.runs);
                earlier.try_for_each(|earlier| visit(Node::run(run.id), Node::run(*earlier)))
            }),
        }
    }

    fn usages(&self, run: &Run, visit: VisitPair<'_>) -> io::Result<()> {
        let node = Node::run(run.id);
        for input in &run.inputs {
            visit(node, Node::file(self.export.file(input.file)?))?;
        }
        let mut sources = run.account.hidden.iter().flat_map(|hidden| &hidden.sources);
        sources.try_for_each(|source| visit(node, Node::new(Kind::Restricted, (*source).into())))
    }

    fn generations(&self, visit: VisitPair<'_>) -> io::Result<()> {
        exclusions(self.export).try_for_each(|(node, run, ..)| visit(node, Node::run(run)))?;
        for file in &self.export.graph().files {
            if let Some(commit) = self.export.source_of(file).and_then(Node::commit) {
                visit(Node::file(file), commit)?;
            }
            if let Some(origin) = file.as_output() {
                let run = Node::run(origin.run);
                visit(Node::file(file), run)?;
                (self.rows_of(file)).try_for_each(|row| visit(Node::record(file.id, row), run))?;
            }
        }
        Ok(())
    }

    pub(super) fn derivations(&self, visit: VisitDerivation<'_>) -> io::Result<()> {
        for run in &self.export.graph().runs {
            let manner = |role, basis| Manner {
                run: run.id,
                role,
                basis,
                note: None,
            };
            let mut between_files = HashSet::new();
            let mut derive_file =
                |output, from, manner, visit: VisitDerivation<'_>| match between_files
                    .insert((output, from, manner))
                {
                    true => visit(Node::new(Kind::Output, output), from, manner),
                    false => Ok(()),
                };
            let account = &run.account;
            for link in account.links.iter().filter(|it| it.basis != Basis::None) {
                let manner = manner(Some(link.role), Some(link.basis));
                let input = Node::file(self.export.file(link.input)?);
                let note = Some(match link.context.is_empty() {
                    true => link.assurance().as_str(),
                    false => with_context(link.assurance()),
                });
                derive_file(link.output.into(), input, Manner { note, ..manner }, visit)?;
                self.along(link, input, manner, visit)?;
            }
            let supported = account.supports.iter().map(|it| {
                let assertion = Node::new(Kind::Assertion, it.assertion.into());
                (it.output, it.rows, assertion, manner(None, None))
            });
            let restricted = account.restricted.iter().map(|it| {
                let source = Node::new(Kind::Restricted, it.source.into());
                (it.output, it.rows, source, manner(Some(it.role), None))
            });
            for (output, rows, from, manner) in supported.chain(restricted) {
                derive_file(output.into(), from, manner, visit)?;
                for row in self.export.evidence().set(&rows)?.iter() {
                    visit(Node::record(output, row), from, manner)?;
                }
            }
        }
        Ok(())
    }

    /// The derivations of one link's records.
    fn along(
        &self,
        link: &Link,
        input: Node,
        manner: Manner,
        visit: VisitDerivation<'_>,
    ) -> io::Result<()> {
        let (evidence, rows) = (self.export.evidence(), citing(self.export, link)?);
        let output = |row| Node::record(link.output, row);
        if let Some(edges) = &link.edges {
            let table = evidence.table(edges)?;
            for batch in batches(rows.iter()) {
                for (row, cited) in table.restrict(&batch.into_iter().collect())?.pairs()? {
                    visit(output(row), Node::record(link.input, cited), manner)?;
                }
            }
            return Ok(());
        }
        let mut from = input;
        if let Some((bridge, cites)) = bridge_of(link) {
            from = bridge;
            for cited in evidence.set(&cites)?.iter() {
                visit(bridge, Node::record(link.input, cited), manner)?;
            }
        }
        rows.iter()
            .try_for_each(|row| visit(output(row), from, manner))
    }
}

/// The records of a link's output that cite anything.
fn citing(export: &Export, link: &Link) -> Result<RecordSet> {
    let every_input = RecordSet::all(export.file(link.input)?.records.max(1));
    link.forward(export.evidence(), export.file(link.output)?, &every_input)
}

fn with_context(assurance: Assurance) -> &'static str {
    match assurance {
        Assurance::Declared => "declared, with context",
        Assurance::Checked => "checked, with context",
        Assurance::Confirmed => "confirmed, with context",
    }
}
