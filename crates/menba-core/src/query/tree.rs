//! A record's lineage as a tree, for people to read.

use std::collections::{HashMap, HashSet};

use menba_closure::graph::{Assurance, Decision, File, Link, Trial};
use menba_model::vocabulary::{Basis, EvidenceClass, Role};
use menba_model::{AssertionId, Digest, FileId, Result, SourceId};
use menba_records::{RecordSet, Row};
use serde::Serialize;

use crate::query::ranges::Ranges;
use crate::query::whereabouts::{Locator, Whereabouts};
use crate::query::{DependsOnAll, RecordInfo, RunRef, View};

/// A record and what it cites.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Lineage {
    /// The record.
    #[serde(flatten)]
    pub record: RecordInfo,
    /// Its shard, and its cited text.
    #[serde(flatten)]
    pub whereabouts: Whereabouts,
    /// The run that wrote it. Absent for a source record.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<RunRef>,
    /// One for each input that it cites.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub from: Vec<Branch>,
    /// Its fields that depend on whole inputs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub context: Vec<DependsOnAll>,
    /// The paths that end in restricted evidence.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub restricted: Vec<RestrictedBranch>,
    /// The assertions that this record itself cites.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub asserted: Vec<AssertionRef>,
    /// Present if the record was imported from another release.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continues: Option<Continuation>,
    /// Whether what it cites is left out, because the tree shows the record earlier.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub repeated: bool,
}

/// What one record cites of one input.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Branch {
    /// The input's name.
    pub file: String,
    /// Present if the input is a source file.
    pub source: Option<String>,
    /// For a source file: what a bundle shows of it.
    pub class: Option<EvidenceClass>,
    /// For a source file: its licence.
    pub license: Option<String>,
    /// What the input is to the record.
    pub role: Role,
    /// The kind of rule.
    pub basis: Basis,
    /// What the rule rests on.
    pub assurance: Assurance,
    /// Absent until `check` has tried the link, and for an input that is cited whole.
    pub trial: Option<Trial>,
    /// Pairs of an output field and the input field that it was checked to copy.
    pub copies: Vec<(String, String)>,
    /// The runs passed in files that the public projection does not show, nearest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub through: Vec<RunRef>,
    /// Whether the input is cited as a whole. A source file then lists no records.
    pub whole: bool,
    /// How many of its records are cited.
    pub count: u64,
    /// The first of those.
    pub records: Vec<Lineage>,
}

/// A path that ends in restricted evidence.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RestrictedBranch {
    /// The source's random id in this release.
    pub id: SourceId,
    /// What that evidence is to the record.
    pub role: Role,
}

/// The release in which an imported record's history goes on.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Continuation {
    /// As `NAME@VERSION`.
    pub release: String,
    /// The digest of its manifest.
    pub manifest: Digest,
    /// Absent in a bundle, which does not hold the bundles that it imports.
    pub record: Option<Box<Lineage>>,
}

/// Expands each record once and shows at most `limit` records of a file, so that a tree stays
/// linear however the paths join and fan out.
pub(super) struct TreeBuilder {
    limit: usize,
    shown: HashMap<FileId, usize>,
    expanded: HashSet<(FileId, Row)>,
    sources: HashMap<(FileId, Row), RecordInfo>,
    locator: Locator,
}

impl TreeBuilder {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            shown: HashMap::new(),
            expanded: HashSet::new(),
            sources: HashMap::new(),
            locator: Locator::default(),
        }
    }

    /// The source records in the tree, and the lines that it has counted.
    pub fn into_known(self) -> (HashMap<(FileId, Row), RecordInfo>, Locator) {
        (self.sources, self.locator)
    }

    pub fn grow(
        &mut self,
        view: &View,
        ranges: &Ranges,
        file: &File,
        record: RecordInfo,
    ) -> Result<Lineage> {
        self.node((view, ranges), file, record, view.graph().runs.len())
    }

    /// Only the first `earlier` runs can have written `file`, which bounds the depth.
    fn node(
        &mut self,
        (view, ranges): (&View, &Ranges),
        file: &File,
        record: RecordInfo,
        earlier: usize,
    ) -> Result<Lineage> {
        let row = record.row;
        let mut node = Lineage {
            whereabouts: self.locator.locate(view, file, &record, ranges)?,
            record,
            run: None,
            from: Vec::new(),
            context: Vec::new(),
            restricted: Vec::new(),
            asserted: Vec::new(),
            continues: None,
            repeated: false,
        };
        let Some(origin) = file.as_output() else {
            self.sources.insert((file.id, row), node.record.clone());
            node.continues = self.continuation(view, ranges, file, row)?;
            return Ok(node);
        };
        let mut runs = view.graph().runs[..earlier].iter().enumerate();
        let (place, run) = runs
            .find(|(_, run)| run.id == origin.run)
            .ok_or_else(|| view.dangling("run", origin.run.into()))?;
        node.run = Some(run.into());
        if !self.expanded.insert((file.id, row)) {
            node.repeated = true;
            return Ok(node);
        }
        let (account, evidence) = (&run.account, view.evidence());
        for link in account.links.iter().filter(|it| it.output == file.id) {
            node.from
                .extend(self.branch((view, ranges), link, row, place)?);
            node.context.extend(view.context_of(link)?);
        }
        for link in account.restricted.iter().filter(|it| it.output == file.id) {
            if evidence.set(&link.rows)?.contains(row) {
                node.restricted.push(RestrictedBranch {
                    id: link.source,
                    role: link.role,
                });
            }
        }
        for support in account.supports.iter().filter(|it| it.output == file.id) {
            if evidence.set(&support.rows)?.contains(row) {
                node.asserted.push(view.assertion_ref(support.assertion)?);
            }
        }
        Ok(node)
    }

    fn branch(
        &mut self,
        (view, ranges): (&View, &Ranges),
        link: &Link,
        row: Row,
        earlier: usize,
    ) -> Result<Option<Branch>> {
        let mut cited = view.cited_by_one(link, row)?;
        if cited.rows.is_empty() && !cited.whole {
            return Ok(None);
        }
        let input = view.file_by_id(link.input)?;
        if cited.whole && input.as_output().is_some() {
            cited.rows = RecordSet::all(input.records);
        }
        let shown = self.shown.entry(input.id).or_default();
        let rows: Vec<Row> = cited.rows.iter().take(self.limit - *shown).collect();
        *shown += rows.len();
        let records = view.describe(input, &rows)?.into_iter();
        let passed = link.runs_passed().iter();
        let source = view.source_of(input);
        Ok(Some(Branch {
            file: input.name.clone(),
            source: source.and_then(|source| source.name.clone()),
            class: input.as_source().map(|origin| origin.class),
            license: source.and_then(|source| source.license.clone()),
            role: link.role,
            basis: link.basis,
            assurance: link.assurance(),
            trial: link.trial,
            copies: link.copies.clone(),
            through: passed
                .map(|run| Ok(view.run_by_id(*run)?.into()))
                .collect::<Result<_>>()?,
            whole: cited.whole,
            count: if cited.whole {
                input.records.into()
            } else {
                cited.rows.count()
            },
            records: records
                .map(|record| self.node((view, ranges), input, record, earlier))
                .collect::<Result<_>>()?,
        }))
    }

    fn continuation(
        &mut self,
        view: &View,
        ranges: &Ranges,
        file: &File,
        row: Row,
    ) -> Result<Option<Continuation>> {
        let source = view.source_of(file);
        let Some(import) = source.and_then(|source| source.import.as_ref()) else {
            return Ok(None);
        };
        let record = match view.upstream_of(file)? {
            Some((upstream, original)) => {
                let record = upstream.describe_one(original, row)?;
                let ranges = ranges.upstream(file, upstream, original)?;
                Some(Box::new(self.grow(upstream, &ranges, original, record)?))
            }
            None => None,
        };
        Ok(Some(Continuation {
            release: import.release.clone(),
            manifest: import.manifest,
            record,
        }))
    }
}

/// An assertion that is cited.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AssertionRef {
    /// The assertion's id.
    pub id: AssertionId,
    /// What sort of statement it is.
    pub kind: String,
    /// Why it is needed.
    pub reason: String,
    /// What is stated, which a bundle lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statement: Option<String>,
    /// The curation decision that it stands for. The public projection does not show it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
}
