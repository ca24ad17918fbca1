//! Findings, and the closure report that counts them.

#![warn(missing_docs)]

use std::collections::{BTreeMap, HashMap, HashSet};

use menba_model::vocabulary::{BlockingSet, Limitation};
use menba_model::{Digest, canonical};
use menba_records::{RecordSet, Row};
use serde::{Deserialize, Serialize};

use crate::Evidence;
use crate::graph::Graph;

pub(crate) const REPORT_FORMAT: &str = "menba-closure-report-v1";

/// One fault that blocks a release.
#[derive(Debug, Clone, PartialEq)]
pub struct Finding {
    /// The set that it lands in.
    pub set: BlockingSet,
    /// The file at fault, if there is one.
    pub file: Option<String>,
    /// The records at fault, if records are. Otherwise the finding counts once.
    pub rows: Option<RecordSet>,
    /// Names fields and rules, never a record's values.
    pub cause: String,
    /// What to change.
    pub cure: String,
}

impl Finding {
    /// A finding about no file in particular.
    pub fn new(set: BlockingSet, cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Self {
            set,
            file: None,
            rows: None,
            cause: cause.into(),
            cure: cure.into(),
        }
    }

    /// Names the file at fault.
    #[must_use]
    pub fn in_file(mut self, name: impl Into<String>) -> Self {
        self.file = Some(name.into());
        self
    }

    /// Names the records at fault.
    #[must_use]
    pub fn with_rows(mut self, rows: RecordSet) -> Self {
        self.rows = Some(rows);
        self
    }
}

/// The closure report. Its public form has no `private_root`, and counts the public graph.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Report {
    /// The version of this document.
    pub format: String,
    /// The name and version of the code that validated.
    pub validator: String,
    /// The rules that were applied.
    pub policies: Policies,
    /// The root of the private graph. Absent in a bundle.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub private_root: Option<Digest>,
    /// Absent if the candidate is blocked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub public_root: Option<Digest>,
    /// By kind of node.
    pub inventories: BTreeMap<String, Inventory>,
    /// Whether every blocking set is empty.
    pub publishable: bool,
    /// What the release does not prove.
    pub limitations: Vec<Limitation>,
    /// *Private.* How many private values are too short to search for.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unsearched_private_values: u64,
    /// All thirteen sets.
    pub blocking: BTreeMap<BlockingSet, Blocking>,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Report {
    /// The exact bytes that its hash covers.
    pub fn to_bytes(&self) -> Vec<u8> {
        canonical::to_vec(self)
    }
}

/// The rules under which a release was judged.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Policies {
    /// Of lineage and intake.
    pub closure: Policy,
    /// Of licences and credits.
    pub rights: Policy,
    /// Of who may see which evidence.
    pub access: Policy,
    /// Of what a bundle shows.
    pub disclosure: Policy,
}

/// A versioned set of rules.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Policy {
    /// Its name and version.
    pub id: String,
    /// The digest of its definition.
    pub sha256: Digest,
}

/// The nodes or edges of one kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Inventory {
    /// How many nodes there are.
    pub count: u64,
    /// The root of those nodes.
    pub root: Digest,
}

/// One blocking set.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Blocking {
    /// Complete, however few items are listed. A record counts once.
    pub count: u64,
    /// The first of its faults.
    pub items: Vec<Item>,
}

impl Blocking {
    /// Keeps the first `limit` items, and past those the first of each other cause.
    pub fn cut(&mut self, limit: usize) {
        let (mut causes, mut seen) = (HashSet::new(), 0);
        self.items.retain(|item| {
            seen += 1;
            causes.insert((item.file.clone(), item.cause.clone())) || seen <= limit
        });
    }
}

/// One fault that blocks a release.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Item {
    /// The file at fault.
    pub file: Option<String>,
    /// The record at fault.
    pub row: Option<Row>,
    /// Empty where the record has none, or where it may be a private value.
    pub key: Vec<String>,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub cure: String,
}

/// Sorts findings into the thirteen sets, and lists `limit` items of each (0 for all), and past
/// those one for each other cause.
///
/// A record that several findings of a set name is listed under the first.
pub fn tally(
    findings: &[Finding],
    graph: &Graph,
    evidence: &dyn Evidence,
    limit: usize,
) -> BTreeMap<BlockingSet, Blocking> {
    let limit = if limit == 0 { usize::MAX } else { limit };
    let tally_set = |set: BlockingSet| {
        let mut blocking = Blocking::default();
        let mut counted: HashMap<Option<&str>, RecordSet> = HashMap::new();
        for finding in findings.iter().filter(|finding| finding.set == set) {
            let room = limit.saturating_sub(blocking.items.len()).max(1);
            let item = |row, key| Item {
                file: finding.file.clone(),
                row,
                key,
                cause: finding.cause.clone(),
                cure: finding.cure.clone(),
            };
            let Some(rows) = finding.rows.as_ref().filter(|rows| !rows.is_empty()) else {
                blocking.count += 1;
                blocking.items.push(item(None, vec![]));
                continue;
            };
            let counted = counted.entry(finding.file.as_deref()).or_default();
            let new = rows - counted;
            *counted |= &new;
            blocking.count += new.count();
            let listed: Vec<Row> = new.iter().take(room).collect();
            for rows in listed.chunks(4096) {
                let mut keys = keys_of(finding, rows, graph, evidence).unwrap_or_default();
                keys.resize(rows.len(), Vec::new());
                let items = rows
                    .iter()
                    .zip(keys)
                    .map(|(row, key)| item(Some(*row), key));
                blocking.items.extend(items);
            }
        }
        blocking.cut(limit);
        (set, blocking)
    };
    BlockingSet::ALL.iter().copied().map(tally_set).collect()
}

/// Keys only help a reader find the records, so a file that cannot be read hides no finding.
fn keys_of(
    finding: &Finding,
    rows: &[Row],
    graph: &Graph,
    evidence: &dyn Evidence,
) -> Option<Vec<Vec<String>>> {
    let file = graph.file_named(finding.file.as_deref()?)?;
    let key = &file.profile.key;
    let key_is_private = graph.private_fields(file).iter().any(|it| key.contains(it));
    if key.is_empty() || key_is_private || finding.set == BlockingSet::PublicMetadataLeaks {
        return None;
    }
    let records = evidence.records(file, rows).ok()?;
    Some(records.into_iter().map(|record| record.key).collect())
}
