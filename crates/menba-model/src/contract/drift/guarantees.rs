//! Checks of what the contract promises about curation, failure, disclosure and roots.

use super::compare::{compare, has, references};
use crate::contract::document::Contract;
use crate::vocabulary::{BlockingSet, EventKind};

const SCALARS: [&str; 8] = [
    "id", "text", "json", "count", "flag", "digest", "root", "blob",
];

pub(super) fn curation_binding(contract: &Contract, _: &Contract, drift: &mut Vec<String>) {
    let bindings: [(&str, &str, &[&str]); 7] = [
        ("curation_action", "curation_proposal", &[]),
        ("curation_event", "curation_proposal", &[]),
        ("curation_review", "curation_proposal", &["payload_root"]),
        ("curation_decision", "curation_proposal", &["payload_root"]),
        (
            "curation_transaction",
            "curation_decision",
            &["decision_id", "decision_root", "authority_epoch"],
        ),
        (
            "curation_transaction_action",
            "curation_transaction",
            &["transaction_id"],
        ),
        (
            "curation_transaction_action",
            "curation_action",
            &["ordinal", "action_root"],
        ),
    ];
    for (table, target, more) in bindings {
        let due = [&["proposal_id", "revision"], more].concat();
        let mut keys = references(contract, table)
            .iter()
            .filter(|it| it.to == target);
        if !keys.any(|key| due.iter().all(|column| has(&key.from, column))) {
            drift.push(format!(
                "`{table}` must refer to `{target}` by ({})",
                due.join(", ")
            ));
        }
    }
    let variants = contract
        .table("curation_event")
        .and_then(|event| event.variants.as_ref());
    for kind in EventKind::ALL {
        let subject = subject_of(*kind);
        let stated = variants
            .filter(|it| it.by == "kind")
            .and_then(|it| it.cases.get(kind.as_str()));
        let keys = references(contract, "curation_event");
        let typed = subject
            .iter()
            .all(|column| keys.iter().any(|key| has(&key.from, column)));
        if !typed || stated.is_none_or(|stated| stated != subject) {
            drift.push(format!(
                "the event `{kind}` must have the typed subject ({})",
                subject.join(", ")
            ));
        }
    }
}

fn subject_of(kind: EventKind) -> &'static [&'static str] {
    match kind {
        EventKind::ProposalSubmitted | EventKind::ProposalWithdrawn => &["proposal_id", "revision"],
        EventKind::ProposalSuperseded => &[
            "proposal_id",
            "revision",
            "successor_proposal_id",
            "successor_revision",
        ],
        EventKind::ReviewRecorded => &["review_id"],
        EventKind::DecisionRecorded => &["decision_id"],
        EventKind::Applied | EventKind::ApplicationFailed => &["transaction_id"],
        EventKind::Published => &["release_id"],
    }
}

pub(super) fn endpoint_identity(contract: &Contract, _: &Contract, drift: &mut Vec<String>) {
    if contract.endpoints.identity != "owner_id" {
        drift.push("an endpoint's identity must be `owner_id`".into());
    }
    if let Some(endpoint) = contract.table("provenance_endpoint") {
        compare(
            "`provenance_endpoint`",
            endpoint.columns.keys(),
            &["id", "kind"],
            drift,
        );
        compare(
            "the key of `provenance_endpoint`",
            &endpoint.key,
            &["id"],
            drift,
        );
    }
}

pub(super) fn failure_path(contract: &Contract, _: &Contract, drift: &mut Vec<String>) {
    for rule in [
        ["derived_artifact", "process_run", "status", "succeeded"],
        ["process_run_output", "process_run", "status", "succeeded"],
        [
            "curation_transaction",
            "curation_decision",
            "outcome",
            "accepted",
        ],
        [
            "curation_transaction_action",
            "curation_transaction",
            "status",
            "applied",
        ],
        [
            "curation_release_transaction",
            "curation_transaction",
            "status",
            "applied",
        ],
    ] {
        require(contract, rule, drift);
    }
}

fn require(
    contract: &Contract,
    [table, target, column, value]: [&str; 4],
    drift: &mut Vec<String>,
) {
    let mut keys = references(contract, table)
        .iter()
        .filter(|key| key.to == target);
    if !keys.any(|key| key.requires.get(column).is_some_and(|due| due == value)) {
        drift.push(format!(
            "`{table}` must require a `{target}` whose `{column}` is `{value}`"
        ));
    }
}

pub(super) fn disclosure(contract: &Contract, accepted: &Contract, drift: &mut Vec<String>) {
    let (public, known) = (&contract.public, &accepted.public);
    if public.default != "deny" {
        drift.push("what the allowlist does not name must be denied".into());
    }
    let always = [
        "private_audit_root",
        "manifest_root",
        "result_root",
        "inventory_root",
        "selector",
    ];
    let never = always
        .into_iter()
        .chain(known.never.iter().map(String::as_str));
    for column in never.collect::<std::collections::BTreeSet<_>>() {
        if !has(&public.never, column) {
            drift.push(format!("`{column}` must never be public"));
        }
    }
    for (table, columns) in &public.allow {
        for column in columns {
            let accepted = known
                .allow
                .get(table)
                .is_some_and(|known| known.contains(column));
            if !accepted || public.never.contains(column) {
                drift.push(format!("`{table}.{column}` has become public"));
            }
        }
    }
    for class in known
        .leak_classes
        .iter()
        .filter(|class| !public.leak_classes.contains(class))
    {
        drift.push(format!("the search for leaks has lost `{class}`"));
    }
    for (name, relation) in accepted.tables() {
        let writers = contract
            .table(name)
            .into_iter()
            .flat_map(|now| &now.writers);
        for role in writers.filter(|role| !relation.writers.contains(role)) {
            drift.push(format!("the role `{role}` may now write `{name}`"));
        }
    }
    let sets: Vec<_> = BlockingSet::ALL.iter().map(|set| set.as_str()).collect();
    compare("`blocking_sets`", &contract.blocking_sets, &sets, drift);
    for rule in [
        [
            "publication_authorization",
            "provenance_closure_report",
            "blocking_count",
            "0",
        ],
        [
            "publication_authorization",
            "validation_attestation",
            "result",
            "passed",
        ],
    ] {
        require(contract, rule, drift);
    }
}

pub(super) fn canonical_form(contract: &Contract, accepted: &Contract, drift: &mut Vec<String>) {
    let profile = contract.canonical.get("profile");
    if contract.canonical != accepted.canonical
        || profile.is_none_or(|it| it != crate::canonical::PROFILE)
    {
        drift.push("the canonical profile has changed".into());
    }
    for (profile, envelope) in &accepted.root_envelopes {
        if contract.root_envelopes.get(profile) != Some(envelope) {
            drift.push(format!("the preimage of `{profile}` is lost or changed"));
        }
    }
    for (profile, envelope) in &contract.root_envelopes {
        let ordered = matches!(envelope.shape.as_str(), "inventory" | "tuples" | "chunks");
        if envelope.fields.is_empty() || ordered != envelope.order.is_some() {
            drift.push(format!(
                "`{profile}` must state its fields, and an inventory its order"
            ));
        }
    }
    for (name, relation) in contract.tables() {
        for (column, kind) in &relation.columns {
            let base = &kind.base;
            let known = accepted
                .table(name)
                .and_then(|known| known.columns.get(column));
            if let Some(known) = known.filter(|known| known.base != *base) {
                drift.push(format!("`{name}.{column}` is no longer a `{}`", known.base));
            } else if !SCALARS.contains(&base.as_str()) && !contract.vocabularies.contains_key(base)
            {
                drift.push(format!("`{name}.{column}` has the unknown type `{base}`"));
            } else if base == "root" && !has_preimage(contract, name, column) {
                drift.push(format!(
                    "no envelope states the preimage of `{name}.{column}`"
                ));
            }
        }
    }
}

/// An envelope binds the column, or one that a foreign key ties it to.
fn has_preimage(contract: &Contract, table: &str, column: &str) -> bool {
    let bound = |table: &str, column: &str| {
        let name = format!("{table}.{column}");
        contract
            .root_envelopes
            .values()
            .any(|envelope| envelope.binds.contains(&name))
    };
    bound(table, column)
        || references(contract, table).iter().any(|reference| {
            let mut pairs = reference.from.iter().zip(&reference.key);
            pairs.any(|(from, key)| from == column && bound(&reference.to, key))
        })
}
