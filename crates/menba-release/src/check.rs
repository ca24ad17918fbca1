//! Freezing and validating a candidate.

#![warn(missing_docs)]

use std::collections::BTreeMap;

use menba_closure::graph::Graph;
use menba_closure::{
    Blocking, Bundle, Finding, PrivacyNotes, Report, Request, Sink, StepAssurance, assurances,
};
use menba_model::rows::{ProvenanceClosureReport, ReleaseCandidate, ValidationAttestation};
use menba_model::vocabulary::{BlockingSet, EndpointKind, Limitation, ValidationResult};
use menba_model::{CandidateId, Digest, Error, Id, Result, canonical};
use menba_store::{Select, Tx};
use menba_workspace::Workspace;
use menba_workspace::history::standing::Withdrawals;
use rayon::prelude::*;
use serde::Serialize;

use crate::bases::record_bases;
use crate::frozen::{
    CANDIDATE_FORMAT, Contents, Frozen, Passed, Shelf, find_frozen, published, unfreed,
};
use crate::last_checked::note_checked;
use crate::precedent::{LastPassed, judge, judge_digest};

/// How many items of each set a stored report lists. Its counts are complete.
pub const STORED_ITEMS: usize = 100;

/// A frozen candidate and its closure report.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Checked {
    /// The id to approve.
    pub candidate: CandidateId,
    /// The release's name, with no version.
    pub release: String,
    /// Whether every blocking set is empty.
    pub publishable: bool,
    /// What the release does not prove.
    pub limitations: Vec<Limitation>,
    /// What each step's lineage rests on.
    pub lineage: Vec<StepAssurance>,
    /// All thirteen sets.
    pub blocking: BTreeMap<BlockingSet, Blocking>,
    /// How many values of `private` fields are too short to search for.
    pub unsearched_private_values: u64,
    /// What evidence shows, and what could not be searched.
    pub privacy: PrivacyNotes,
    /// How many records of the outputs and of the evidence lie in shards that an earlier check
    /// had passed. It is 0 for a candidate that was frozen before.
    #[serde(skip_serializing_if = "is_zero")]
    pub reused_records: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Checked {
    fn new(
        candidate: CandidateId,
        release: &str,
        graph: &Graph,
        report: &Report,
        privacy: &PrivacyNotes,
    ) -> Self {
        Self {
            candidate,
            release: release.into(),
            publishable: report.publishable,
            limitations: report.limitations.clone(),
            lineage: assurances(graph),
            blocking: report.blocking.clone(),
            unsearched_private_values: report.unsearched_private_values,
            privacy: privacy.clone(),
            reused_records: 0,
        }
    }
}

/// Freezes a graph as a candidate, and lists at most `limit` items of each blocking set (0 for all).
pub fn check_cut(
    workspace: &Workspace,
    name: &str,
    graph: &Graph,
    mut findings: Vec<Finding>,
    limit: usize,
) -> Result<Checked> {
    // What is validated is what was stored, read back.
    let stored = workspace.store_graph(graph)?;
    let withdrawals = Withdrawals::of_graph(workspace, graph)?;
    let id = unfreed(workspace, candidate_id(stored, &findings, &withdrawals))?;
    if let Some(frozen) = find_frozen(workspace, id)?
        && frozen.report().publishable
    {
        rehash(workspace, &frozen)?;
        note_checked(workspace, name, id)?;
        return Ok(Checked::new(
            id,
            name,
            graph,
            frozen.report(),
            &frozen.contents.privacy,
        ));
    }
    let graph = workspace.load_graph(stored)?;
    let earlier = dependencies(workspace, &graph)?;
    findings.extend(withdrawals.copies(&graph, &workspace.evidence())?);
    let values = withdrawals.values()?;
    let shelf = Shelf::new(workspace.blobs())?;
    let last = LastPassed::of(workspace, &graph.project, name)?;
    let last_bundle = last
        .as_ref()
        .and_then(|it| it.frozen.bundle(workspace).ok());
    let precedent = (last.as_ref().zip(last_bundle.as_ref()))
        .map(|(last, bundle)| last.precedent(bundle, withdrawals.root()));
    let menba_closure::Checked {
        mut report,
        sealed,
        privacy,
        seen,
        reused,
        ..
    } = menba_closure::check(Request {
        graph: &graph,
        evidence: &workspace.evidence(),
        findings,
        earlier: &earlier.iter().collect::<Vec<_>>(),
        withdrawn: (!values.is_empty()).then_some(&values),
        precedent,
        sink: &shelf,
        limit: if limit == 0 {
            0
        } else {
            limit.max(STORED_ITEMS)
        },
    })?;
    let mut checked = Checked::new(id, name, &graph, &report, &privacy);
    checked.reused_records = reused;
    if limit > 0 {
        truncate(&mut checked.blocking, limit);
    }
    truncate(&mut report.blocking, STORED_ITEMS);

    let contents = Contents {
        format: CANDIDATE_FORMAT.into(),
        graph: stored,
        report: shelf.put(&report.to_bytes())?,
        passed: sealed.as_ref().map(|_| Passed {
            judge: judge_digest(),
            withdrawals: withdrawals.root(),
            seen,
        }),
        sealed,
        privacy,
    };
    // Damage to the ledger can block the same runs today and not tomorrow, so a blocked
    // candidate must not take the id that they have when all is well.
    if !report.publishable {
        let blocked = CandidateId::derived("menba-blocked-candidate-v1", &(id, contents.report));
        checked.candidate = unfreed(workspace, blocked)?;
    }
    let candidate = ReleaseCandidate {
        id: checked.candidate,
        project: graph.project.clone(),
        name: name.into(),
        blob: shelf.put(&canonical::to_vec(&contents))?,
        frozen: menba_workspace::history::recording::now(),
    };
    shelf.follows(workspace, &graph.project, name)?;
    last.iter().for_each(|it| shelf.resembles(&it.frozen));
    shelf.commit()?;
    workspace.ledger().write(|tx| {
        freeze(tx, &candidate, &contents, &report)?;
        record_bases(tx, candidate.id, &graph, attestation_id(candidate.id))
    })?;
    note_checked(workspace, name, checked.candidate)?;
    Ok(checked)
}

/// The bundles of the earlier releases whose evidence this one cites.
pub(crate) fn dependencies(workspace: &Workspace, graph: &Graph) -> Result<Vec<Bundle>> {
    let depends = graph.release.iter().flat_map(|release| &release.depends);
    depends
        .map(|earlier| published(workspace, &earlier.release.parse()?)?.bundle(workspace))
        .collect()
}

/// Hashes what an earlier check made. Cutting the candidate has just hashed its data.
fn rehash(workspace: &Workspace, frozen: &Frozen) -> Result<()> {
    let parts = frozen.graph().files.iter().flat_map(|file| &file.parts);
    let data: std::collections::HashSet<Digest> = parts.map(|part| part.sha256).collect();
    let blobs = frozen.sealed()?.blobs();
    let made = blobs.into_par_iter().filter(|blob| !data.contains(blob));
    made.try_for_each(|blob| workspace.blobs().verify(blob).map(drop))
}

/// The same graph, judged by the same code, contract and withdrawals, is the same candidate.
pub(crate) fn candidate_id(
    graph: Digest,
    findings: &[Finding],
    withdrawals: &Withdrawals,
) -> CandidateId {
    let id = CandidateId::derived(CANDIDATE_FORMAT, &(graph, judge(), findings.is_empty()));
    withdrawals.root().map_or(id, |root| {
        CandidateId::derived(CANDIDATE_FORMAT, &(id, root))
    })
}

fn truncate(blocking: &mut BTreeMap<BlockingSet, Blocking>, limit: usize) {
    for set in blocking.values_mut() {
        set.cut(limit);
    }
}

pub(crate) fn report_id(candidate: CandidateId) -> Id {
    Id::derived("menba-closure-report-id-v1", &candidate)
}

pub(crate) fn attestation_id(candidate: CandidateId) -> Id {
    Id::derived("menba-closure-attestation-id-v1", &candidate)
}

pub(crate) fn policy_root(report: &Report) -> Digest {
    canonical::root("menba-policies-v1", &report.policies)
}

/// Of racing checks of the same runs, the first to get here is the one that is kept.
fn freeze(
    tx: &mut Tx<'_>,
    candidate: &ReleaseCandidate,
    contents: &Contents,
    report: &Report,
) -> Result<()> {
    if tx.count(Select::all().eq(ReleaseCandidate::ID, candidate.id))? > 0 {
        return Ok(());
    }
    let sealed = contents.sealed.as_ref();
    let counts = report.blocking.iter().map(|(set, it)| (*set, it.count));
    let counts: BTreeMap<BlockingSet, u64> = counts.collect();
    tx.insert(candidate)?;
    tx.insert(&ProvenanceClosureReport {
        id: report_id(candidate.id),
        candidate_id: candidate.id,
        private_audit_root: (report.private_root)
            .ok_or_else(|| Error::integrity("the private report has no private root"))?,
        public_projection_root: sealed.map(|sealed| sealed.public_root),
        blocking_count: counts.values().sum(),
        blocking: canonical::to_string(&counts),
        report_root: contents.report,
        public_report_root: sealed.map(|sealed| sealed.public_report),
    })?;
    tx.insert(&ValidationAttestation {
        id: attestation_id(candidate.id),
        run_id: None,
        subject_kind: EndpointKind::ClosureReport,
        subject_id: report_id(candidate.id),
        subject_root: contents.report,
        policy_root: policy_root(report),
        validator: report.validator.clone(),
        result: sealed.map_or(ValidationResult::Failed, |_| ValidationResult::Passed),
        result_root: sealed.map_or(contents.report, |sealed| sealed.attestation),
        details: "{}".into(),
    })
}
