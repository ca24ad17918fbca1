//! The newest candidate of a release that passed, from which a check takes what has not changed.
//!
//! It is the ledger's own: no file in a checkout can stand for it.

use menba_closure::graph::Graph;
use menba_closure::{Bundle, BundleFormat, Precedent};
use menba_model::rows::{ProvenanceClosureReport, ReleaseCandidate};
use menba_model::{Digest, Result, canonical, contract};
use menba_store::Select;
use menba_workspace::Workspace;

use crate::frozen::{Frozen, Passed, find_frozen};

/// The code and the contract by which a candidate is judged.
pub(crate) fn judge() -> (&'static str, Digest, BundleFormat) {
    let version = env!("CARGO_PKG_VERSION");
    (version, contract::root(), BundleFormat::CURRENT)
}

pub(crate) fn judge_digest() -> Digest {
    canonical::root("menba-judge-v1", &judge())
}

pub(crate) struct LastPassed {
    pub frozen: Frozen,
    passed: Passed,
}

impl LastPassed {
    /// One that is freed, erased in part or damaged is of no use, and costs only time.
    pub fn of(workspace: &Workspace, project: &str, release: &str) -> Result<Option<Self>> {
        let (ledger, tombstones) = (workspace.ledger(), workspace.tombstones()?);
        let newest_first = Select::all()
            .eq(ReleaseCandidate::PROJECT, project)
            .eq(ReleaseCandidate::NAME, release)
            .descending(ReleaseCandidate::FROZEN);
        for row in ledger.select(newest_first)? {
            let report = Select::all().eq(ProvenanceClosureReport::CANDIDATE_ID, row.id);
            if ledger
                .first(report)?
                .is_some_and(|it| it.blocking_count == 0)
            {
                let usable = |mut frozen: Frozen| {
                    let passed = frozen.contents.passed.take()?;
                    let blobs = frozen.sealed().ok()?.blobs();
                    let is_whole = !blobs.iter().any(|blob| tombstones.has(*blob));
                    (is_whole && passed.judge == judge_digest()).then_some(Self { frozen, passed })
                };
                return Ok(find_frozen(workspace, row.id)
                    .ok()
                    .flatten()
                    .and_then(usable));
            }
        }
        Ok(None)
    }

    /// `bundle` is its own, and `withdrawals` the root of those that stand now.
    pub fn precedent<'a>(
        &'a self,
        bundle: &'a Bundle,
        withdrawals: Option<Digest>,
    ) -> Precedent<'a> {
        Precedent {
            graph: self.frozen.graph(),
            bundle,
            privacy: &self.frozen.contents.privacy,
            seen: &self.passed.seen,
            has_same_withdrawals: self.passed.withdrawals == withdrawals,
        }
    }
}

/// The private graph of the release's last candidate that passed, if a check may rest on it.
pub fn last_passed(workspace: &Workspace, project: &str, release: &str) -> Result<Option<Graph>> {
    Ok(LastPassed::of(workspace, project, release)?.map(|it| it.frozen.graph().clone()))
}
