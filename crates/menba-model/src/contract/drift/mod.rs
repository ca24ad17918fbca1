//! The ten structural checks. None of them looks at the root lock.
//!
//! What no contract may ever change is written out here, so that it holds for the accepted contract
//! too. The rest is compared with the accepted contract, of which nothing may be lost.

pub(super) mod compare;
mod guarantees;
mod structure;
#[cfg(test)]
mod tests;

use self::compare::Drift;
use super::document::Contract;

/// The contract under test, the accepted one, and where to say what is wrong.
type Check = fn(&Contract, &Contract, &mut Vec<String>);

/// Each check's name, what it rejects, and the check.
pub(super) const CHECKS: [(&str, &str, Check); 10] = [
    (
        "vocabulary",
        "A relation, endpoint kind, role pair or word was added or removed.",
        structure::vocabulary,
    ),
    (
        "relation_class",
        "A relation's permanence or authority changed, or two identities were merged.",
        structure::relation_class,
    ),
    (
        "lost_constraint",
        "A required column, key, identity, unique key, foreign key or check was lost.",
        structure::lost_constraint,
    ),
    (
        "foreign_key",
        "A foreign key has no unique target, does not fit it, or cascades.",
        structure::foreign_key,
    ),
    (
        "polymorphic_field",
        "An id or an endpoint is not held by a typed key.",
        structure::polymorphic_field,
    ),
    (
        "curation_binding",
        "A row is not tied to its proposal's revision, or an event lacks its typed subject.",
        guarantees::curation_binding,
    ),
    (
        "endpoint_identity",
        "An endpoint has an id other than its owner's.",
        guarantees::endpoint_identity,
    ),
    (
        "failure_path",
        "A failed run can have an output, or an unaccepted decision a transaction.",
        guarantees::failure_path,
    ),
    (
        "disclosure",
        "The allowlist, the leak search, the blocking sets or a role's rights were weakened.",
        guarantees::disclosure,
    ),
    (
        "canonical_form",
        "A column left its vocabulary, a root lost its preimage, or a profile changed.",
        guarantees::canonical_form,
    ),
];

pub(super) fn find(contract: &Contract, accepted: &Contract) -> Vec<Drift> {
    let mut drift = Vec::new();
    for (check, _, run) in CHECKS {
        let mut messages = Vec::new();
        run(contract, accepted, &mut messages);
        drift.extend(messages.into_iter().map(|message| Drift { check, message }));
    }
    drift
}
