//! From a record forward to what it is used by, or to the reason why it was left out.

use menba_closure::graph::{Assurance, Exclusion, Expectation, File, Link, Run};
use menba_model::vocabulary::{Basis, ExclusionReason, Role, RunKind};
use menba_model::{ErrorKind, FileId, Id, Page, Result, RunId};
use menba_records::{RecordSet, Row};
use serde::Serialize;

use crate::query::record::Pick;
use crate::query::walk::Reached;
use crate::query::{
    AssertionRef, Influence, Node, Passage, RecordInfo, ScopeInfo, Selection, View,
};

/// What became of some records.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Why {
    /// What was asked.
    pub scope: ScopeInfo,
    /// How many records the question names.
    pub count: u64,
    /// One for each record that the question names.
    pub records: Vec<ExplainedRecord>,
    /// Present if the question named, by its id, a node that is not a record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<Node>,
    /// For such a node: the records that rest on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub used_by: Option<Vec<Use>>,
    /// For a file or a source: how many records rest on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub used_by_count: Option<u64>,
    /// For such a node: what else binds it to the scope.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bound_as: Vec<String>,
}

/// One record, with where it went.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ExplainedRecord {
    /// The record.
    #[serde(flatten)]
    pub record: RecordInfo,
    /// How many records rest on it, on all pages.
    pub used_by_count: u64,
    /// The records of final outputs that rest on it. Such a record lists itself.
    pub used_by: Vec<Use>,
    /// How many exclusions it meets, on all pages.
    pub excluded_count: u64,
    /// Where it, or a record made from it, was left out.
    pub excluded: Vec<Dropped>,
    /// The steps that read it, and neither cited nor excluded it.
    pub unaccounted: Vec<Unaccounted>,
    /// The fixtures that it is or reaches.
    pub fixtures: Vec<FixtureUse>,
    /// The fields in `context` that it may change, cited or not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub context: Vec<Influence>,
    /// Where a rule takes spans from its text: the parts that none covers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uncited: Vec<Passage>,
}

/// A record that rests on another.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Use {
    /// The record.
    #[serde(flatten)]
    pub record: RecordInfo,
    /// One path, from the record asked about to this one, both included.
    pub path: Vec<Hop>,
}

/// A record on a path, and the link that leads to it. The first has no link.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Hop {
    /// The file that has this record.
    pub file: String,
    /// Its number there.
    pub row: Row,
    /// The values of its key.
    pub key: Vec<String>,
    /// The step that made it.
    pub step: Option<String>,
    /// That step's run.
    pub run: Option<RunId>,
    /// What the record before it is to it.
    pub role: Option<Role>,
    /// The kind of rule that joins them.
    pub basis: Option<Basis>,
    /// What that rule rests on.
    pub assurance: Option<Assurance>,
}

/// An exclusion of a record, or of one made from it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Dropped {
    /// The step that left it out.
    pub step: String,
    /// That step's run.
    pub run: RunId,
    /// Why.
    pub reason: ExclusionReason,
    /// The record that was left out: the one asked about, or one made from it.
    pub file: String,
    /// The row that was left out.
    pub row: Row,
    /// The values of that row's key.
    pub key: Vec<String>,
    /// For a duplicate: the row of the record that stands for it.
    pub of: Option<Row>,
    /// For a duplicate: the record that was kept.
    pub representative: Option<RecordInfo>,
    /// The rule's note, which a bundle lacks.
    pub note: Option<String>,
    /// The rule in words, which a bundle lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// Whether no rule tests the reason.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unchecked: bool,
    /// The withdrawal or assertion behind it.
    pub assertion: Option<AssertionRef>,
}

/// A step that neither cites a record nor excludes it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Unaccounted {
    /// The step's name.
    pub step: String,
    /// Its run.
    pub run: RunId,
}

/// A fixture that a record is or reaches.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FixtureUse {
    /// The fixture's file.
    pub file: String,
    /// What it tests.
    pub purpose: String,
    /// Whether it should pass.
    pub expect: Expectation,
}

impl View {
    /// Says where each selected record went. The page's offset moves through `used_by`.
    pub fn why(&self, selection: &Selection, page: Page) -> Result<Why> {
        let (file, rows) = match self.resolve(selection) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.before_curation(selection).ok_or(error)?
            }
            resolved => resolved?,
        };
        self.why_rows(file, &rows, page)
    }

    /// A key that a curated file lacks, in that file's input: the record was retired or merged.
    fn before_curation(&self, selection: &Selection) -> Option<(&File, Vec<Row>)> {
        let (graph, Pick::Key(key)) = (self.graph(), &selection.pick) else {
            return None;
        };
        let run = graph.run(self.file(&selection.file).ok()?.as_output()?.run)?;
        let curated = run
            .account
            .partitions
            .first()
            .filter(|_| run.kind == RunKind::Curation);
        let input = graph.file(curated?.input)?;
        let rows = self.find(input, key).ok()?;
        (!rows.is_empty()).then_some((input, rows))
    }

    /// Says why the node or record with this id is in the scope.
    pub fn why_id(&self, id: Id, page: Page) -> Result<Why> {
        let Some(node) = self.node(id)? else {
            let (file, row) = self.record_with_id(id)?;
            return self.why_rows(file, &[row], page);
        };
        let seeds = self.resting_on(id)?;
        let reached = self.forward(seeds.clone())?;
        let (count, used_by) = self.uses(&seeds, &reached, page)?;
        Ok(Why {
            scope: self.scope.clone(),
            count: 0,
            records: Vec::new(),
            bound_as: self.bindings(id),
            node: Some(node),
            used_by: Some(used_by),
            used_by_count: Some(count),
        })
    }

    fn why_rows(&self, file: &File, rows: &[Row], page: Page) -> Result<Why> {
        let shown = &rows[..rows.len().min(page.limit())];
        let records = self.describe(file, shown)?.into_iter();
        Ok(Why {
            scope: self.scope.clone(),
            count: rows.len() as u64,
            records: records
                .map(|record| self.explain(file, record, page))
                .collect::<Result<_>>()?,
            node: None,
            used_by: None,
            used_by_count: None,
            bound_as: Vec::new(),
        })
    }

    fn explain(&self, file: &File, record: RecordInfo, page: Page) -> Result<ExplainedRecord> {
        let seeds = Reached::from([(file.id, RecordSet::from_iter([record.row]))]);
        let reached = self.forward(seeds.clone())?;
        let (used_by_count, used_by) = self.uses(&seeds, &reached, page)?;
        let (excluded_count, excluded) = self.drops(&reached, page.limit())?;
        let mut unaccounted = Vec::new();
        for run in &self.graph().runs {
            for partition in run
                .account
                .partitions
                .iter()
                .filter(|it| it.input == file.id)
            {
                if self.gap(partition)?.contains(record.row) {
                    unaccounted.push(Unaccounted {
                        step: run.step.clone(),
                        run: run.id,
                    });
                }
            }
        }
        Ok(ExplainedRecord {
            uncited: self.uncited(file, &record)?,
            record,
            used_by_count,
            used_by,
            excluded_count,
            excluded,
            unaccounted,
            fixtures: self.fixtures_in(&reached)?,
            context: self.influences(&reached)?,
        })
    }

    pub(super) fn fixtures_in(&self, reached: &Reached) -> Result<Vec<FixtureUse>> {
        let mut uses = Vec::new();
        for fixture in self.graph().release.iter().flat_map(|it| &it.fixtures) {
            if let Some(rows) = reached.get(&fixture.file)
                && !self.evidence().set(&fixture.rows)?.is_disjoint(rows)
            {
                uses.push(FixtureUse {
                    file: self.file_by_id(fixture.file)?.name.clone(),
                    purpose: fixture.purpose.clone(),
                    expect: fixture.expect,
                });
            }
        }
        Ok(uses)
    }

    fn uses(&self, seeds: &Reached, reached: &Reached, mut page: Page) -> Result<(u64, Vec<Use>)> {
        let (mut count, mut uses) = (0, Vec::new());
        for root in &self.roots {
            let Some(rows) = reached.get(root) else {
                continue;
            };
            count += rows.count();
            let file = self.file_by_id(*root)?;
            for record in self.describe(file, &page.advance(rows.iter(), rows.count()))? {
                let path = self.path_to(file, &record, seeds, reached)?;
                uses.push(Use { record, path });
            }
        }
        Ok((count, uses))
    }

    /// Steps back from `end`, always to a reached record, until it meets a seed.
    fn path_to<'a>(
        &'a self,
        mut file: &'a File,
        end: &RecordInfo,
        seeds: &Reached,
        reached: &Reached,
    ) -> Result<Vec<Hop>> {
        let hop = |record: RecordInfo| Hop {
            file: record.file,
            row: record.row,
            key: record.key,
            step: None,
            run: None,
            role: None,
            basis: None,
            assurance: None,
        };
        let mut path = Vec::new();
        let mut last = hop(end.clone());
        for run in self.graph().runs.iter().rev() {
            if seeds.get(&file.id).is_some_and(|it| it.contains(last.row)) {
                break;
            }
            if let Some((link, row)) = self.reached_input(run, file, last.row, reached)? {
                path.push(Hop {
                    step: Some(run.step.clone()),
                    run: Some(run.id),
                    role: Some(link.role),
                    basis: Some(link.basis),
                    assurance: Some(link.assurance()),
                    ..last
                });
                file = self.file_by_id(link.input)?;
                last = hop(self.describe_one(file, row)?);
            }
        }
        path.push(last);
        path.reverse();
        Ok(path)
    }

    fn reached_input<'a>(
        &self,
        run: &'a Run,
        output: &File,
        row: Row,
        reached: &Reached,
    ) -> Result<Option<(&'a Link, Row)>> {
        for link in run.account.links.iter().filter(|it| it.output == output.id) {
            let Some(rows) = reached.get(&link.input) else {
                continue;
            };
            let given = self.given(run, link.input, rows)?;
            let cited = self.cited_by_one(link, row)?;
            let input = if cited.whole {
                given.first()
            } else {
                cited.rows.iter().find(|row| given.contains(*row))
            };
            if let Some(input) = input {
                return Ok(Some((link, input)));
            }
        }
        Ok(None)
    }

    pub(super) fn drops(&self, reached: &Reached, limit: usize) -> Result<(u64, Vec<Dropped>)> {
        let (mut count, mut drops) = (0, Vec::new());
        let mut page = Page::new(limit, 0);
        for run in &self.graph().runs {
            for (input, exclusion) in exclusions_of(run) {
                let Some(rows) = reached.get(&input) else {
                    continue;
                };
                let rows = rows & &*self.evidence().set(&exclusion.rows)?;
                count += rows.count();
                let shown = page.advance(rows.iter(), rows.count());
                for record in self.describe(self.file_by_id(input)?, &shown)? {
                    drops.push(self.dropped(run, &exclusion, record)?);
                }
            }
        }
        Ok((count, drops))
    }

    fn dropped(&self, run: &Run, exclusion: &Exclusion, record: RecordInfo) -> Result<Dropped> {
        let mut representative = None;
        if let Some(of) = &exclusion.of
            && let Some(row) = self
                .evidence()
                .table(&of.edges)?
                .inputs_of(record.row)?
                .first()
        {
            representative = Some(self.describe_one(self.file_by_id(of.input)?, *row)?);
        }
        let assertion = exclusion.assertion.map(|id| self.assertion_ref(id));
        Ok(Dropped {
            step: run.step.clone(),
            run: run.id,
            reason: exclusion.reason,
            file: record.file,
            row: record.row,
            key: record.key,
            of: representative.as_ref().map(|record| record.row),
            representative,
            note: exclusion.note.clone(),
            rule: exclusion.rule.clone(),
            unchecked: exclusion.unchecked,
            assertion: assertion.transpose()?,
        })
    }
}

/// A run's exclusions by input. One that is read whole has no partition, but may have had
/// records withheld.
pub(super) fn exclusions_of(run: &Run) -> Vec<(FileId, Exclusion)> {
    let partitions = &run.account.partitions;
    let mut exclusions = Vec::new();
    for partition in partitions {
        let excluded = partition.excluded.iter().cloned();
        exclusions.extend(excluded.map(|exclusion| (partition.input, exclusion)));
    }
    for input in &run.inputs {
        if let Some(rows) = input.withheld
            && partitions.iter().all(|it| it.input != input.file)
        {
            let withheld = Exclusion {
                reason: ExclusionReason::RightsBlocked,
                rows,
                of: None,
                assertion: None,
                note: None,
                rule: None,
                unchecked: false,
            };
            exclusions.push((input.file, withheld));
        }
    }
    exclusions
}
