//! The withdrawals on record, and the rows that they take from a file.

use std::collections::{HashMap, HashSet};

use menba_closure::graph::{Assertion, File, Graph};
use menba_closure::{Evidence, Finding};
use menba_model::rows::ProvenanceAssertion;
use menba_model::vocabulary::BlockingSet;
use menba_model::{AssertionId, Digest, ErrorKind, Result};
use menba_pipeline::Pipeline;
use menba_records::RecordSet;
use menba_store::Select;
use serde::Serialize;

use crate::Workspace;
use crate::history::recording::parse_column;
use crate::history::withdrawal::{KIND, Takes, Target, source_name};

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct WithdrawalEntry {
    pub id: AssertionId,
    pub source: String,
    pub files: Vec<String>,
    pub reason: String,
    pub made: String,
}

struct Withdrawal {
    id: AssertionId,
    reason: String,
    target: Target,
    /// The pipeline no longer has its file, so it holds for every file of its source.
    moved: bool,
}

pub struct Withdrawals(Vec<Withdrawal>);

impl Withdrawals {
    /// One withdrawal that is being made.
    pub fn only(id: AssertionId, reason: &str, target: Target) -> Self {
        Self(vec![Withdrawal {
            id,
            reason: reason.into(),
            target,
            moved: false,
        }])
    }

    pub fn load(workspace: &Workspace, name: &str, pipeline: Option<&Pipeline>) -> Result<Self> {
        let is_declared = |file: &str| pipeline.is_none_or(|it| it.source_file(file).is_some());
        Self::among(workspace, name, is_declared)
    }

    /// `is_declared` says whether the project still has a source file of that name.
    pub fn among(
        workspace: &Workspace,
        name: &str,
        is_declared: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let rows = Select::all()
            .eq(ProvenanceAssertion::PROJECT, name)
            .eq(ProvenanceAssertion::KIND, KIND);
        let mut all = Vec::new();
        // A named assertion of this kind is a user's statement, not a withdrawal.
        for row in workspace
            .ledger()
            .select(rows)?
            .into_iter()
            .filter(|row| row.name.is_none())
        {
            let target: Target = parse_column(row.id.into(), &row.payload)?;
            let moved = !target.files.iter().any(|file| is_declared(file));
            all.push(Withdrawal {
                id: row.id,
                reason: row.reason,
                target,
                moved,
            });
        }
        all.sort_by(|a, b| a.target.made.cmp(&b.target.made));
        Ok(Self(all))
    }

    /// Oldest first.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = WithdrawalEntry> {
        self.0.iter().map(
            |Withdrawal {
                 id, reason, target, ..
             }| WithdrawalEntry {
                id: *id,
                source: target.source.clone(),
                files: target.files.clone(),
                reason: reason.clone(),
                made: target.made.clone(),
            },
        )
    }

    /// The node of a withdrawal. Its reason may name a person, so that stays private.
    pub fn assertion(&self, id: AssertionId) -> Option<Assertion> {
        self.0
            .iter()
            .find(|withdrawal| withdrawal.id == id)
            .map(|withdrawal| Assertion {
                id,
                kind: KIND.into(),
                reason: "withdrawn by the maintainers".into(),
                name: None,
                author: None,
                statement: Some(withdrawal.reason.clone()),
                decision: None,
            })
    }

    /// The rows that each withdrawal takes from a file. A row belongs to the first that takes it.
    pub fn in_file(
        &self,
        graph: &Graph,
        file: &File,
        evidence: &dyn Evidence,
    ) -> Result<Vec<(AssertionId, RecordSet)>> {
        let Some(source) = source_name(graph, file) else {
            return Ok(Vec::new());
        };
        let mut by_content = None;
        let mut taken = RecordSet::new();
        let mut found = Vec::new();
        for Withdrawal {
            id, target, moved, ..
        } in &self.0
        {
            let named = target.files.contains(&file.name);
            let in_source = target.source == source;
            let rows = match &target.takes {
                Takes::Source if named || in_source => RecordSet::all(file.records),
                Takes::File if named => RecordSet::all(file.records),
                Takes::Key { fields, values }
                    if *fields == file.profile.key && (named || (*moved && in_source)) =>
                {
                    evidence.find(file, values)?.into_iter().collect()
                }
                Takes::Key { fields, values } if named => {
                    rows_with(file, evidence, fields, values)?
                }
                Takes::Content(digest) if named || (*moved && in_source) => {
                    let rows = match &mut by_content {
                        Some(rows) => rows,
                        unread => unread.insert(self.rows_by_content(file, evidence)?),
                    };
                    rows.remove(digest).unwrap_or_default()
                }
                _ => continue,
            };
            let rows = &rows - &taken;
            if !rows.is_empty() {
                taken = &taken | &rows;
                found.push((*id, rows));
            }
        }
        Ok(found)
    }

    fn rows_by_content(
        &self,
        file: &File,
        evidence: &dyn Evidence,
    ) -> Result<HashMap<Digest, RecordSet>> {
        let contents = self
            .0
            .iter()
            .filter_map(|withdrawal| match withdrawal.target.takes {
                Takes::Content(digest) => Some(digest),
                _ => None,
            });
        let wanted: HashSet<Digest> = contents.collect();
        let mut rows: HashMap<Digest, RecordSet> = HashMap::new();
        evidence.dataset(file)?.scan(&[], |record| {
            let digest = record.sha256()?;
            if wanted.contains(&digest) {
                rows.entry(digest).or_default().insert(record.row());
            }
            Ok(())
        })?;
        Ok(rows)
    }

    pub fn findings(&self, graph: &Graph, evidence: &dyn Evidence) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        let blocker = |file: &File, cause: String, cure: &str| {
            Finding::new(BlockingSet::RightsOrAttributionBlockers, cause, cure).in_file(&file.name)
        };
        for file in &graph.files {
            let withdrawn = match self.in_file(graph, file, evidence) {
                Err(error) if error.kind() == ErrorKind::Unavailable => {
                    let cause =
                        "a withdrawal names this file, which is not at hand to be searched".into();
                    findings.push(blocker(file, cause, error.hint().unwrap_or_default()));
                    continue;
                }
                other => other?,
            };
            let all = withdrawn
                .iter()
                .fold(RecordSet::new(), |all, (_, rows)| &all | rows);
            if all.is_empty() {
                continue;
            }
            for run in &graph.runs {
                for input in run.inputs.iter().filter(|input| input.file == file.id) {
                    let withheld = input
                        .withheld
                        .as_ref()
                        .map(|members| evidence.set(members))
                        .transpose()?;
                    let read = &all - &*withheld.unwrap_or_default();
                    if !read.is_empty() {
                        let cause = format!(
                            "the step `{}` read records that have been withdrawn",
                            run.step
                        );
                        findings.push(
                            blocker(file, cause, "run `menba run` to rebuild without them")
                                .with_rows(read),
                        );
                    }
                }
            }
            for fixture in graph.release.iter().flat_map(|release| &release.fixtures) {
                let kept = &all & &*evidence.set(&fixture.rows)?;
                if fixture.file == file.id && !kept.is_empty() {
                    let cause = "a fixture is a withdrawn record".into();
                    findings.push(
                        blocker(file, cause, "remove it from the release's `fixtures`")
                            .with_rows(kept),
                    );
                }
            }
        }
        Ok(findings)
    }

    /// Says which withdrawals can no longer be matched to a file of the pipeline.
    pub fn warnings(&self, pipeline: &Pipeline) -> impl Iterator<Item = String> {
        let is_lost = |withdrawal: &&Withdrawal| {
            let in_pipeline = pipeline.sources.contains_key(&withdrawal.target.source);
            withdrawal.moved && (!in_pipeline || matches!(withdrawal.target.takes, Takes::File))
        };
        self.0.iter().filter(is_lost).map(|withdrawal| {
            let files = withdrawal.target.files.join("`, `");
            format!("a withdrawal names `{files}`, which the pipeline no longer has; if it has a new name, withdraw it again")
        })
    }
}

/// For a withdrawal made when the file had another key.
fn rows_with(
    file: &File,
    evidence: &dyn Evidence,
    fields: &[String],
    values: &[String],
) -> Result<RecordSet> {
    let mut rows = RecordSet::new();
    let scanned = evidence.dataset(file)?.scan(fields, |record| {
        if values
            .iter()
            .enumerate()
            .all(|(field, value)| record.value(field) == Some(value))
        {
            rows.insert(record.row());
        }
        Ok(())
    });
    scanned.map_err(|error| error.at("a withdrawal names records by an earlier key"))?;
    Ok(rows)
}

/// The withdrawn records that the graph's runs read.
pub fn withdrawal_findings(workspace: &Workspace, graph: &Graph) -> Result<Vec<Finding>> {
    // A release can be asked about where there is no pipeline file.
    let pipeline = workspace.pipeline_if_any()?;
    Withdrawals::load(workspace, &graph.project, pipeline.as_ref())?
        .findings(graph, &workspace.evidence())
}
