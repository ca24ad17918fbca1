//! Rows that the contract accepts, for cases to start from.

use menba_model::rows::*;
use menba_model::vocabulary::*;
use menba_model::{DecisionId, Digest, Id, ProposalId, Result, RunId};
use menba_store::Tx;

pub fn digest() -> Digest {
    Digest::of(b"sample")
}

pub fn system(key: &str) -> SourceSystem {
    SourceSystem {
        id: Id::derived("sample", &key),
        project: "p".into(),
        system_key: key.into(),
    }
}

/// A run of a contract that this inserts.
pub fn run(tx: &mut Tx<'_>, status: TerminalStatus) -> Result<ProcessRun> {
    let contract = ProcessContract {
        id: Id::derived("contract", &()),
        kind: RunKind::Transformation,
        deterministic: true,
        definition: "{}".into(),
        root: digest(),
    };
    tx.ensure(&contract)?;
    Ok(ProcessRun {
        id: RunId::fresh(),
        project: "p".into(),
        step: "clean".into(),
        contract_id: contract.id,
        kind: contract.kind,
        executor: ExecutorClass::Command,
        reuses_id: None,
        sandbox: Some(SandboxLevel::Full),
        status,
        input_count: 0,
        input_root: digest(),
        output_count: 0,
        output_root: digest(),
        started: "2026-01-01T00:00:00Z".into(),
        finished: "2026-01-01T00:00:01Z".into(),
        details: "{}".into(),
    })
}

pub fn input(run: RunId, ordinal: u64, system: Id) -> ProcessRunInput {
    ProcessRunInput {
        run_id: run,
        ordinal,
        role: Role::TransformationInput,
        endpoint_kind: EndpointKind::SourceSystem,
        endpoint_id: system,
        sha256: digest(),
    }
}

pub fn entity() -> CatalogEntity {
    CatalogEntity {
        id: Id::fresh(),
        project: "p".into(),
        namespace: "out/a.csv".into(),
    }
}

pub fn cache(key: &str, value: &str) -> CacheEntry {
    CacheEntry {
        namespace: "n".into(),
        key: Digest::of(key.as_bytes()),
        run_id: None,
        value: value.into(),
    }
}

pub fn proposal(actions: u64) -> CurationProposal {
    CurationProposal {
        proposal_id: ProposalId::fresh(),
        revision: 1,
        revision_id: Id::fresh(),
        project: "p".into(),
        parent_proposal_id: None,
        parent_revision: None,
        author: "maintainer".into(),
        reason: "spelling".into(),
        action_count: actions,
        action_root: digest(),
        evidence_root: digest(),
        expected_state_root: digest(),
        payload_root: digest(),
        details: "{}".into(),
    }
}

pub fn action(proposal: &CurationProposal, ordinal: u64, target: Id) -> CurationAction {
    CurationAction {
        proposal_id: proposal.proposal_id,
        revision: proposal.revision,
        ordinal,
        kind: ActionKind::Set,
        target_kind: EndpointKind::Entity,
        target_id: target,
        payload: r#"{"field":"name","value":"İstanbul"}"#.into(),
        action_root: digest(),
    }
}

/// Inserts an epoch, a proposal and a decision on it.
pub fn decide(tx: &mut Tx<'_>, outcome: DecisionOutcome) -> Result<CurationDecision> {
    let epoch = AuthorityEpoch {
        epoch: 1,
        quorum: 1,
        snapshot: "{}".into(),
        root: digest(),
        details: "{}".into(),
    };
    tx.ensure(&epoch)?;
    let proposal = proposal(0);
    tx.insert(&proposal)?;
    let decision = CurationDecision {
        id: DecisionId::fresh(),
        proposal_id: proposal.proposal_id,
        revision: 1,
        payload_root: digest(),
        outcome,
        authority_epoch: 1,
        authority_root: digest(),
        review_count: 1,
        review_root: digest(),
        decision_root: digest(),
        details: "{}".into(),
    };
    tx.insert(&decision).map(|()| decision)
}

pub fn submitted(proposal: &CurationProposal, previous: Option<&CurationEvent>) -> CurationEvent {
    CurationEvent {
        id: Id::fresh(),
        stream: "p".into(),
        sequence: previous.map_or(1, |event| event.sequence + 1),
        previous_sequence: previous.map(|event| event.sequence),
        previous_id: previous.map(|event| event.id),
        previous_root: previous.map(|event| event.root),
        kind: EventKind::ProposalSubmitted,
        proposal_id: Some(proposal.proposal_id),
        revision: Some(proposal.revision),
        successor_proposal_id: None,
        successor_revision: None,
        review_id: None,
        decision_id: None,
        transaction_id: None,
        release_id: None,
        payload: "{}".into(),
        root: digest(),
    }
}

/// Rows that refer to one another, and to rows of their own table.
pub fn history(tx: &mut Tx<'_>) -> Result<()> {
    let real = ProcessRun {
        id: RunId::from_untyped(Id::from_bytes([0xff; 16])),
        input_count: 1,
        ..run(tx, TerminalStatus::Succeeded)?
    };
    let reuse = ProcessRun {
        executor: ExecutorClass::Reused,
        reuses_id: Some(real.id),
        ..run(tx, TerminalStatus::Succeeded)?
    };
    let (target, proposal) = (entity(), proposal(1));
    tx.insert(&system("a"))?;
    tx.insert(&real)?;
    tx.insert(&input(real.id, 0, system("a").id))?;
    tx.insert(&reuse)?;
    tx.insert(&target)?;
    tx.insert(&proposal)?;
    tx.insert(&action(&proposal, 0, target.id))?;
    let first = CurationEvent {
        id: Id::from_bytes([0xfe; 16]),
        ..submitted(&proposal, None)
    };
    tx.insert(&first)?;
    tx.insert(&submitted(&proposal, Some(&first)))?;
    decide(tx, DecisionOutcome::Accepted)?;
    tx.put(&cache("k", "{}"))
}
