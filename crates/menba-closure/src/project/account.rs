//! The public account of a run: the edges of reached records, with opaque files joined over.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use menba_model::vocabulary::{Basis, Role};
use menba_model::{AssertionId, FileId, Result, RunId, SourceId};
use menba_records::RecordSet;

use super::Projector;
use super::compose::{Relation, too_intricate};
use crate::Evidence;
use crate::graph::{
    Account, Compares, Exclusion, File, Hidden, Link, Members, Origin, Partition, Representatives,
    RestrictedLink, Run, Spans, Support, Tested, Trial, Via,
};

/// The most paths through opaque files that one output may have.
const PATH_LIMIT: usize = 100_000;

/// A way from a shown output to a file behind it.
struct Path<'a> {
    relation: Relation,
    role: Role,
    basis: Basis,
    end: &'a File,
    through: Vec<RunId>,
    /// Of its first link.
    context: &'a [String],
    /// The weakest of its links'.
    trial: Option<Trial>,
}

/// Where the paths of one output end. Keys are public ids, so their order tells nothing.
#[derive(Default)]
struct Ends {
    links: Vec<Link>,
    restricted: BTreeMap<(SourceId, Role, Vec<RunId>), RecordSet>,
    assertions: BTreeMap<(AssertionId, Vec<RunId>, Vec<String>), RecordSet>,
}

impl<'a> Projector<'a> {
    pub(super) fn account(&mut self, run: &'a Run, outputs: &[FileId]) -> Result<Account> {
        let mut account = Account {
            hidden: self.hidden(run),
            ..Account::default()
        };
        if !self.uses.path.contains(&run.id) {
            return Ok(account);
        }
        account.tested = run.account.tested.as_ref().map(|tested| Tested {
            assurance: tested.assurance,
            trial: self.trial(run, tested.trial),
            context: tested.context,
            unchecked_exclusions: tested.unchecked_exclusions.clone(),
        });
        for &output in outputs {
            let ends = self.ends(run, self.nodes.files[&output])?;
            account.links.extend(ends.links);
            for ((source, role, through), rows) in ends.restricted {
                let rows = self.evidence.add_set(rows)?;
                account.restricted.push(RestrictedLink {
                    output,
                    source,
                    role,
                    rows,
                    through,
                });
            }
            for ((assertion, through, fields), rows) in ends.assertions {
                let rows = self.evidence.add_set(rows)?;
                account.supports.push(Support {
                    output,
                    assertion,
                    rows,
                    fields,
                    through,
                });
            }
        }
        if account.hidden.as_ref().is_none_or(|hidden| !hidden.outputs) {
            for partition in &run.account.partitions {
                if !self.opaque.contains(&partition.input) {
                    account.partitions.push(self.partition(partition)?);
                }
            }
        }
        Ok(account)
    }

    /// The size of a sample would tell of the size of an opaque file.
    fn trial(&self, run: &Run, trial: Option<Trial>) -> Option<Trial> {
        let inputs = run.inputs.iter().map(|input| &input.file);
        let is_hidden = inputs
            .chain(&run.outputs)
            .any(|it| self.opaque.contains(it));
        trial.map(|trial| match trial {
            Trial::Confirmed { .. } if is_hidden => Trial::Confirmed { records: 0 },
            Trial::Confirmed { .. } | Trial::Untested { .. } => trial,
        })
    }

    fn hidden(&mut self, run: &Run) -> Option<Hidden> {
        let (mut sources, mut runs) = (BTreeSet::new(), BTreeSet::new());
        for input in run
            .inputs
            .iter()
            .filter(|input| self.opaque.contains(&input.file))
        {
            match &self.nodes.files[&input.file].origin {
                Origin::Source(origin) => sources.insert(self.mapping.source(origin.source)),
                Origin::Output(origin) => runs.insert(origin.run),
            };
        }
        let hidden = Hidden {
            sources: sources.into_iter().collect(),
            runs: runs.into_iter().collect(),
            outputs: run
                .outputs
                .iter()
                .any(|output| self.opaque.contains(output)),
        };
        (hidden != Hidden::default()).then_some(hidden)
    }

    /// A corpus package shows no link, not even between its own outputs.
    fn is_joined_over(&self, file: FileId) -> bool {
        self.opaque.contains(&file) || self.release.profile.is_some()
    }

    fn ends(&mut self, run: &'a Run, output: &'a File) -> Result<Ends> {
        let reached = self.reached.get(&output.id).cloned().unwrap_or_default();
        let mut ends = Ends::default();
        let mut waiting = Vec::new();
        for link in run
            .account
            .links
            .iter()
            .filter(|link| link.output == output.id)
        {
            let path = Path {
                relation: Relation::of(link, &reached, self.evidence)?,
                role: link.role,
                basis: link.basis,
                end: self.nodes.files[&link.input],
                through: Vec::new(),
                context: &link.context,
                trial: self.trial(run, link.trial),
            };
            if !self.is_joined_over(link.input) {
                let mut shown = self.link(run, output, path, link.copies.clone())?;
                shown.compares = self.compares(run, link);
                for spans in &link.spans {
                    let table = spans
                        .open(|it| self.evidence.table(it))?
                        .restrict(&reached)?;
                    let add = |table: &Arc<_>| self.evidence.add_table(Arc::clone(table));
                    shown
                        .spans
                        .push(Spans::of(spans.fields.clone(), &table, add)?);
                }
                ends.links.push(shown);
            } else if link.basis != Basis::None && !path.relation.is_empty() {
                waiting.push(path);
            }
        }
        for support in run
            .account
            .supports
            .iter()
            .filter(|support| support.output == output.id)
        {
            let rows = &reached & &*self.evidence.set(&support.rows)?;
            self.end_at_assertion(&mut ends, support.assertion, rows, &[], &support.fields);
        }
        let mut followed = 0;
        while let Some(path) = waiting.pop() {
            followed += 1;
            if followed > PATH_LIMIT {
                return Err(too_intricate(
                    path.end,
                    format_args!("more than {PATH_LIMIT} paths"),
                ));
            }
            match &path.end.origin {
                _ if !self.is_joined_over(path.end.id) => {
                    ends.links.push(self.link(run, output, path, Vec::new())?);
                }
                Origin::Source(origin) => {
                    let source = self.mapping.source(origin.source);
                    let rows = path.relation.rows()?;
                    *ends
                        .restricted
                        .entry((source, path.role, path.through))
                        .or_default() |= &rows;
                }
                Origin::Output(origin) => {
                    waiting.extend(self.go_through(
                        &path,
                        self.nodes.runs[&origin.run],
                        &mut ends,
                    )?);
                }
            }
        }
        Ok(ends)
    }

    fn compares(&self, run: &Run, link: &Link) -> Option<Compares> {
        let own = link.compares.as_ref()?;
        let is_hidden = |it: &&Link| it.output == link.output && self.is_joined_over(it.input);
        let hidden = run.account.links.iter().filter(is_hidden);
        let supplied = BTreeSet::from_iter(hidden.flat_map(|it| &it.copies).map(|it| &it.0));
        let copied = link.copies.iter().map(|pair| &pair.0);
        Some(Compares {
            keys: own.keys.clone(),
            by: own.by.clone(),
            elsewhere: copied.filter(|it| supplied.contains(it)).cloned().collect(),
        })
    }

    /// Extends a path through `run`, which wrote the file that it ends at.
    fn go_through(
        &mut self,
        path: &Path<'a>,
        run: &'a Run,
        ends: &mut Ends,
    ) -> Result<Vec<Path<'a>>> {
        let (file, relation) = (path.end, &path.relation);
        let mut through = path.through.clone();
        through.extend(self.release.profile.is_none().then_some(run.id));
        for support in run
            .account
            .supports
            .iter()
            .filter(|support| support.output == file.id)
        {
            let rows = relation.rows_behind(file, &*self.evidence.set(&support.rows)?)?;
            self.end_at_assertion(ends, support.assertion, rows, &through, &[]);
        }
        let mut onward = Vec::new();
        let links = run.account.links.iter();
        for link in links.filter(|link| link.output == file.id && link.basis != Basis::None) {
            let end = self.nodes.files[&link.input];
            let relation = if end.as_source().is_some() && self.opaque.contains(&end.id) {
                // Which restricted records are cited is not shown, so nothing needs joining.
                let rows = relation.rows_behind(file, &link.citing(self.evidence, file)?)?;
                Relation::Product { rows, cites: None }
            } else {
                relation.then(file, link, self.evidence)?
            };
            // What lies behind a curator's evidence is no more than that evidence.
            let role = if path.role == Role::CurationBasis {
                path.role
            } else {
                link.role
            };
            if !relation.is_empty() {
                onward.push(Path {
                    relation,
                    role,
                    basis: link.basis,
                    end,
                    through: through.clone(),
                    context: path.context,
                    trial: (path.trial.zip(link.trial)).map(|(near, far)| near.weakest(far)),
                });
            }
        }
        Ok(onward)
    }

    fn end_at_assertion(
        &mut self,
        ends: &mut Ends,
        assertion: AssertionId,
        rows: RecordSet,
        through: &[RunId],
        fields: &[String],
    ) {
        if !rows.is_empty() {
            let key = (
                self.mapping.assertion(assertion),
                through.to_vec(),
                fields.to_vec(),
            );
            *ends.assertions.entry(key).or_default() |= &rows;
        }
    }

    /// The link for a path that ends at a shown file, whose records it marks as reached.
    fn link(
        &mut self,
        run: &Run,
        output: &File,
        path: Path<'_>,
        copies: Vec<(String, String)>,
    ) -> Result<Link> {
        let mut link = Link {
            output: output.id,
            input: path.end.id,
            role: path.role,
            basis: path.basis,
            edges: None,
            copies,
            spans: Vec::new(),
            compares: None,
            via: None,
            context: path.context.to_vec(),
            trial: path.trial,
        };
        let reader = path.through.last().map_or(run, |id| self.nodes.runs[id]);
        let mut via = Via {
            runs: path.through,
            rows: None,
            cites: None,
        };
        let reached = match path.relation {
            Relation::Table(table) => {
                link.edges = Some(self.evidence.add_table(Arc::clone(&table))?);
                table.inputs()?
            }
            Relation::Product { rows, cites } => {
                let is_cited = !rows.is_empty() && path.basis != Basis::None;
                via.rows = Some(self.evidence.add_set(rows)?);
                via.cites = cites
                    .clone()
                    .map(|cites| self.evidence.add_set(cites))
                    .transpose()?;
                match cites {
                    Some(cites) => cites,
                    None if is_cited => {
                        &RecordSet::all(path.end.records)
                            - &reader.withheld(self.evidence, path.end.id)?
                    }
                    None => RecordSet::new(),
                }
            }
        };
        *self.reached.entry(path.end.id).or_default() |= &reached;
        link.via = (!via.runs.is_empty()).then_some(via);
        Ok(link)
    }

    fn partition(&mut self, partition: &Partition) -> Result<Partition> {
        let mut excluded = Vec::new();
        for exclusion in &partition.excluded {
            let of = exclusion
                .of
                .as_ref()
                .filter(|of| !self.opaque.contains(&of.input));
            let representatives = |of: &Representatives| -> Result<_> {
                let edges = self.evidence.add_table(self.evidence.table(&of.edges)?)?;
                Ok(Representatives {
                    input: of.input,
                    edges,
                })
            };
            excluded.push(Exclusion {
                reason: exclusion.reason,
                rows: self.set(&exclusion.rows)?,
                of: of.map(representatives).transpose()?,
                assertion: exclusion.assertion.map(|id| self.mapping.assertion(id)),
                note: None,
                rule: None,
                unchecked: exclusion.unchecked,
            });
        }
        Ok(Partition {
            input: partition.input,
            included: self.set(&partition.included)?,
            excluded,
        })
    }

    /// The same set, with no word of where the ledger keeps it.
    pub(super) fn set(&self, members: &Members) -> Result<Members> {
        self.evidence
            .add_set((*self.evidence.set(members)?).clone())
    }
}
