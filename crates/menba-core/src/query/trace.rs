//! From a record back to the runs, source records and assertions that it rests on.

use std::collections::HashMap;

use menba_closure::graph::File;
use menba_model::vocabulary::{Basis, EvidenceClass, Role};
use menba_model::{AssertionId, Digest, FileId, Id, Page, Result};
use menba_records::{RecordSet, Row};
use serde::Serialize;

use crate::query::ranges::Ranges;
use crate::query::tree::{AssertionRef, Lineage, TreeBuilder};
use crate::query::walk::{Way, add_new};
use crate::query::whereabouts::{Locator, Whereabouts};
use crate::query::{RecordInfo, RunRef, ScopeInfo, Selection, Values, View};

/// Where some records came from.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Trace {
    /// What was asked.
    pub scope: ScopeInfo,
    /// How many records the selection names.
    pub count: u64,
    /// One for each record that the question names.
    pub records: Vec<TracedRecord>,
}

/// One record, with all that it rests on.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TracedRecord {
    /// The record, and the tree of what it cites.
    #[serde(flatten)]
    pub lineage: Lineage,
    /// Nearest first.
    pub runs: Vec<RunRef>,
    /// How many sources it has, on all pages.
    pub source_count: u64,
    /// The far end of every path.
    pub sources: Vec<Terminal>,
    /// The assertions that it rests on.
    pub assertions: Vec<AssertionRef>,
}

/// Where a path ends: a source record, a whole source file, or a restricted source.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Terminal {
    /// Absent for a record whose bytes were not retained.
    pub id: Option<Id>,
    /// What it is to the traced record.
    pub role: Role,
    /// What a bundle shows of it.
    pub class: EvidenceClass,
    /// Absent for restricted evidence in the public projection.
    #[serde(flatten)]
    pub disclosed: Option<DisclosedTerminal>,
}

/// A source record that the scope may show.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct DisclosedTerminal {
    /// The name of its source.
    pub source: Option<String>,
    /// The file that has it.
    pub file: String,
    /// Absent for a whole file.
    pub row: Option<Row>,
    /// Its shard, and its cited text.
    #[serde(flatten)]
    pub whereabouts: Whereabouts,
    /// The values of its key.
    pub key: Vec<String>,
    /// The digest of its logical bytes.
    pub sha256: Option<Digest>,
    /// Of the link that cites it. Absent if the traced record is itself the source.
    pub basis: Option<Basis>,
    /// Whether every link on the way names records. If not, one depends on a whole file.
    pub exact: bool,
    /// Absent if the scope does not hold them.
    pub values: Option<Values>,
    /// Whether it has only its file and row, since it is withdrawn.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub withdrawn: bool,
    /// The imported release that it belongs to, if it lies beyond this project.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
}

impl View {
    /// Traces each selected record. The page's offset moves through each record's `sources`.
    ///
    /// # Errors
    ///
    /// `not_found` for an unknown file or record; `evidence_unavailable` for a key that the scope
    /// cannot look up; `integrity_error` if promised evidence is damaged.
    pub fn trace(&self, selection: &Selection, page: Page) -> Result<Trace> {
        let (file, rows) = self.resolve(selection)?;
        let shown = &rows[..rows.len().min(page.limit())];
        let records = self.describe(file, shown)?.into_iter();
        Ok(Trace {
            scope: self.scope.clone(),
            count: rows.len() as u64,
            records: records
                .map(|record| self.trace_one(file, record, page))
                .collect::<Result<_>>()?,
        })
    }

    fn trace_one(&self, file: &File, record: RecordInfo, page: Page) -> Result<TracedRecord> {
        let rows = RecordSet::from_iter([record.row]);
        let mut tree = TreeBuilder::new(page.limit());
        let ranges = Ranges::of_record(self, file, record.row)?;
        let lineage = tree.grow(self, &ranges, file, record)?;
        let (known, locator) = tree.into_known();
        let mut ends = Ends {
            page,
            known,
            locator,
            runs: Vec::new(),
            count: 0,
            terminals: Vec::new(),
            assertions: Vec::new(),
        };
        ends.collect((self, &ranges), file, rows, Way::START, None)?;
        Ok(TracedRecord {
            lineage,
            runs: ends.runs,
            source_count: ends.count,
            sources: ends.terminals,
            assertions: ends.assertions,
        })
    }

    pub(super) fn assertion_ref(&self, id: AssertionId) -> Result<AssertionRef> {
        let assertion = self.graph().assertion(id);
        let assertion = assertion.ok_or_else(|| self.dangling("assertion", id.into()))?;
        Ok(AssertionRef {
            id,
            kind: assertion.kind.clone(),
            reason: assertion.reason.clone(),
            statement: assertion.statement.clone(),
            decision: assertion.decision.clone(),
        })
    }
}

/// Gathers the far ends of one record's paths, through imported bundles too.
struct Ends {
    page: Page,
    /// The source records that the tree has read already.
    known: HashMap<(FileId, Row), RecordInfo>,
    locator: Locator,
    runs: Vec<RunRef>,
    count: u64,
    terminals: Vec<Terminal>,
    assertions: Vec<AssertionRef>,
}

impl Ends {
    fn collect(
        &mut self,
        (view, ranges): (&View, &Ranges),
        start: &File,
        rows: RecordSet,
        way: Way,
        release: Option<&str>,
    ) -> Result<()> {
        let mut ancestry = view.backward(start, rows, way)?;
        for run in &ancestry.runs {
            add_new(&mut self.runs, [view.run_by_id(*run)?.into()]);
        }
        for assertion in &ancestry.assertions {
            add_new(&mut self.assertions, [view.assertion_ref(*assertion)?]);
        }
        for file in &view.graph().files {
            let Some(origin) = file.as_source() else {
                continue;
            };
            let (mut listed, mut whole_listed) = (RecordSet::new(), false);
            for (way, cited) in ancestry.cited.remove(&file.id).unwrap_or_default() {
                let terminal = |record: Option<(RecordInfo, Whereabouts)>| {
                    let (id, disclosed) = disclose(view, file, record, way, release);
                    Terminal {
                        id,
                        role: way.role,
                        class: origin.class,
                        disclosed: Some(disclosed),
                    }
                };
                let mut rows = &cited.rows - &listed;
                listed |= &rows;
                self.count += rows.count();
                let shown = self.page.advance(rows.iter(), rows.count());
                for record in self.describe(view, file, &shown)? {
                    let whereabouts = self.locator.locate(view, file, &record, ranges)?;
                    self.terminals.push(terminal(Some((record, whereabouts))));
                }
                if cited.whole && !std::mem::replace(&mut whole_listed, true) {
                    self.push(terminal(None));
                    rows = RecordSet::all(file.records);
                }
                if let Some((upstream, original)) = view.upstream_of(file)?
                    && !rows.is_empty()
                {
                    let release = upstream.scope.release.as_deref();
                    let ranges = ranges.upstream(file, upstream, original)?;
                    self.collect((upstream, &ranges), original, rows, way, release)?;
                }
            }
        }
        if let Some(id) = ancestry.cited.into_keys().next() {
            return Err(view.dangling("origin of the file", id.into()));
        }
        for (source, role) in ancestry.restricted {
            self.push(Terminal {
                id: Some(source.into()),
                role,
                class: EvidenceClass::Restricted,
                disclosed: None,
            });
        }
        Ok(())
    }

    fn push(&mut self, terminal: Terminal) {
        self.count += 1;
        self.terminals.extend(self.page.advance([terminal], 1));
    }

    fn describe(&mut self, view: &View, file: &File, rows: &[Row]) -> Result<Vec<RecordInfo>> {
        let known = rows.iter().map(|row| self.known.remove(&(file.id, *row)));
        match known.collect() {
            Some(records) => Ok(records),
            None => view.describe(file, rows),
        }
    }
}

/// A record of `file`, or with no record the whole of it.
fn disclose(
    view: &View,
    file: &File,
    record: Option<(RecordInfo, Whereabouts)>,
    way: Way,
    release: Option<&str>,
) -> (Option<Id>, DisclosedTerminal) {
    let mut disclosed = DisclosedTerminal {
        source: view.source_of(file).and_then(|source| source.name.clone()),
        file: file.name.clone(),
        row: None,
        whereabouts: Whereabouts::default(),
        key: Vec::new(),
        sha256: Some(file.sha256),
        basis: way.basis,
        exact: !way.coarse,
        values: None,
        withdrawn: false,
        release: release.map(str::to_owned),
    };
    let Some((record, whereabouts)) = record else {
        return (Some(file.artifact.into()), disclosed);
    };
    disclosed.row = Some(record.row);
    disclosed.whereabouts = whereabouts;
    disclosed.key = record.key;
    disclosed.sha256 = record.sha256;
    disclosed.values = record.values;
    disclosed.withdrawn = record.withdrawn;
    (record.id, disclosed)
}
