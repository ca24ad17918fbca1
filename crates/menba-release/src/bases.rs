//! The edges that bind a candidate to its fixtures and to the verdicts on it.

use menba_closure::graph::{Expectation, Graph};
use menba_model::rows::ValidationAttestation;
use menba_model::vocabulary::{EndpointKind, MemberKind, Role};
use menba_model::{CandidateId, Id, Result};
use menba_store::{Select, Tx};
use menba_workspace::history::recording::{Edge, record_members};
use serde_json::json;

/// `closure` is the attestation of the candidate's own check.
pub(crate) fn record_bases(
    tx: &mut Tx<'_>,
    candidate: CandidateId,
    graph: &Graph,
    closure: Id,
) -> Result<()> {
    let Some(release) = &graph.release else {
        return Ok(());
    };
    let edge = |role, from, coverage| Edge {
        role,
        from,
        to: (EndpointKind::CandidateRelease, candidate.into()),
        run: None,
        coverage,
    };
    for fixture in &release.fixtures {
        let role = match fixture.expect {
            Expectation::Pass => Role::FixtureBasis,
            Expectation::Fail => Role::NegativeFixtureBasis,
        };
        let rows = record_members(tx, MemberKind::RecordSet, &fixture.rows)?;
        edge(
            role,
            (EndpointKind::CoverageBinding, fixture.file.into()),
            Some(rows),
        )
        .record(tx, &json!({ "purpose": fixture.purpose }))?;
    }
    let checks = release.checks.iter().map(|run| Some(*run));
    let verdicts = tx.select(Select::all().any_of(ValidationAttestation::RUN_ID, checks))?;
    for verdict in verdicts.iter().map(|verdict| verdict.id).chain([closure]) {
        let from = (EndpointKind::ValidationAttestation, verdict);
        edge(Role::ValidationResult, from, None).record(tx, &json!({}))?;
    }
    Ok(())
}
