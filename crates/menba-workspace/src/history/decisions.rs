//! The assertions that stand for curation decisions in a graph.

use menba_closure::graph::Assertion;
use menba_model::rows::ProvenanceAssertion;
use menba_model::{AssertionId, DecisionId, Result};

use crate::history::recording::parse_column;

pub const ASSERTION_KIND: &str = "curation_decision";

/// The id of the assertion that stands for a decision in the graph.
pub fn assertion_id(decision: DecisionId) -> AssertionId {
    AssertionId::derived("menba-curation-assertion-v1", &decision)
}

/// The graph's node for a row, if that stands for a decision. A user's own statement has a name.
pub fn decision_node(row: &ProvenanceAssertion) -> Result<Option<Assertion>> {
    if row.kind != ASSERTION_KIND || row.name.is_some() {
        return Ok(None);
    }
    Ok(Some(Assertion {
        id: row.id,
        kind: row.kind.clone(),
        reason: row.reason.clone(),
        name: None,
        author: row.author.clone(),
        statement: None,
        decision: Some(parse_column(row.id.into(), &row.payload)?),
    }))
}
