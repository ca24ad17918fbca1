//! Following sets of records through the graph, backward and forward.
//!
//! Runs are in dependency order, so one pass over them finishes a walk, whatever a bundle claims.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use menba_closure::Cited;
use menba_closure::graph::{File, Link, Run};
use menba_model::vocabulary::{Basis, Role};
use menba_model::{AssertionId, FileId, Result, RunId, SourceId};
use menba_records::{RecordSet, Row};

use crate::query::View;

/// The records reached in each file. No set is empty.
pub(crate) type Reached = HashMap<FileId, RecordSet>;

/// How a path arrives at a file. The order puts the most telling way first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Way {
    /// Whether some link on the path depends on a whole file.
    pub coarse: bool,
    pub role: Role,
    /// Of the last link. Absent at the start.
    pub basis: Option<Basis>,
}

impl Way {
    pub const START: Self = Self {
        coarse: false,
        role: Role::DirectSource,
        basis: None,
    };

    /// The source of a boundary is itself a boundary's basis, not the record's content.
    fn role_after(self, role: Role) -> Role {
        match self.role {
            Role::DirectSource | Role::TransformationInput => role,
            kept => kept,
        }
    }
}

/// What is cited of one file.
#[derive(Debug, Clone, Default)]
pub(super) struct Citation {
    pub rows: RecordSet,
    pub whole: bool,
}

/// All that lies behind some records.
#[derive(Default)]
pub(super) struct Ancestry {
    /// Source files, by id.
    pub cited: HashMap<FileId, BTreeMap<Way, Citation>>,
    pub restricted: Vec<(SourceId, Role)>,
    pub assertions: Vec<AssertionId>,
    /// Nearest first.
    pub runs: Vec<RunId>,
}

impl View {
    pub(super) fn backward(&self, file: &File, rows: RecordSet, way: Way) -> Result<Ancestry> {
        let mut ancestry = Ancestry::default();
        let start = Citation { rows, whole: false };
        ancestry.cited.insert(file.id, [(way, start)].into());
        for run in self.graph().runs.iter().rev() {
            for output in &run.outputs {
                let Some(ways) = ancestry.cited.remove(output) else {
                    continue;
                };
                add_new(&mut ancestry.runs, [run.id]);
                for (way, mut cited) in ways {
                    if cited.whole {
                        cited.rows = RecordSet::all(self.file_by_id(*output)?.records);
                    }
                    self.step_back(run, *output, &cited.rows, way, &mut ancestry)?;
                }
            }
        }
        Ok(ancestry)
    }

    fn step_back(
        &self,
        run: &Run,
        output: FileId,
        rows: &RecordSet,
        way: Way,
        ancestry: &mut Ancestry,
    ) -> Result<()> {
        let (account, evidence) = (&run.account, self.evidence());
        for link in account.links.iter().filter(|link| link.output == output) {
            let cited = self.cited_by(link, rows)?;
            if cited.rows.is_empty() && !cited.whole {
                continue;
            }
            add_new(&mut ancestry.runs, link.runs_passed().iter().copied());
            let onward = Way {
                coarse: way.coarse || link.edges.is_none(),
                role: way.role_after(link.role),
                basis: Some(link.basis),
            };
            let ways = ancestry.cited.entry(link.input).or_default();
            let known = ways.entry(onward).or_default();
            known.rows |= &cited.rows;
            known.whole |= cited.whole;
        }
        for support in account.supports.iter().filter(|it| it.output == output) {
            if !evidence.set(&support.rows)?.is_disjoint(rows) {
                add_new(&mut ancestry.assertions, [support.assertion]);
                add_new(&mut ancestry.runs, support.through.iter().copied());
            }
        }
        for link in account.restricted.iter().filter(|it| it.output == output) {
            if !evidence.set(&link.rows)?.is_disjoint(rows) {
                let role = way.role_after(link.role);
                add_new(&mut ancestry.restricted, [(link.source, role)]);
                add_new(&mut ancestry.runs, link.through.iter().copied());
            }
        }
        Ok(())
    }

    /// What `rows` of a link's output cite of its input.
    pub(super) fn cited_by(&self, link: &Link, rows: &RecordSet) -> Result<Citation> {
        /// Up to this many rows are looked up one by one, so that no table is read whole.
        const FEW: u64 = 256;
        if rows.count() > FEW {
            let reach = link.backward(self.evidence(), rows)?;
            return Ok(Citation {
                rows: reach.rows,
                whole: reach.whole,
            });
        }
        let mut cited = Citation::default();
        for row in rows.iter() {
            match link.inputs_of(self.evidence(), row)? {
                Cited::Nothing => {}
                Cited::Whole => cited.whole = true,
                Cited::Rows(rows) => cited.rows.extend(rows),
            }
        }
        Ok(cited)
    }

    pub(super) fn cited_by_one(&self, link: &Link, row: Row) -> Result<Citation> {
        self.cited_by(link, &RecordSet::from_iter([row]))
    }

    /// Adds to `reached` every record that depends on one in it.
    pub(super) fn forward(&self, mut reached: Reached) -> Result<Reached> {
        reached.retain(|_, rows| !rows.is_empty());
        for run in &self.graph().runs {
            for link in &run.account.links {
                let Some(rows) = reached.get(&link.input) else {
                    continue;
                };
                let given = self.given(run, link.input, rows)?;
                if given.is_empty() {
                    continue;
                }
                let output = self.file_by_id(link.output)?;
                let onward = link.forward(self.evidence(), output, &given)?;
                if !onward.is_empty() {
                    *reached.entry(output.id).or_default() |= &onward;
                }
            }
        }
        Ok(reached)
    }

    /// `rows` without those that a withdrawal kept from the run.
    pub(super) fn given<'a>(
        &self,
        run: &Run,
        input: FileId,
        rows: &'a RecordSet,
    ) -> Result<Cow<'a, RecordSet>> {
        let declared = run.inputs.iter().find(|declared| declared.file == input);
        Ok(match declared.and_then(|input| input.withheld.as_ref()) {
            Some(withheld) => Cow::Owned(rows - &*self.evidence().set(withheld)?),
            None => Cow::Borrowed(rows),
        })
    }
}

pub(super) fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}
