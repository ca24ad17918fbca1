//! Checks of the relations, their keys and their references.

use super::compare::{compare, has};
use crate::contract::document::{Contract, Names, Relation};

const EVIDENCE: [&str; 17] = [
    "source_system",
    "source_release",
    "source_artifact",
    "source_record",
    "process_contract",
    "process_run",
    "process_run_input",
    "derived_artifact",
    "process_run_output",
    "provenance_assertion",
    "provenance_endpoint",
    "evidence_edge",
    "validation_attestation",
    "coverage_binding",
    "intake_partition",
    "intake_disposition",
    "curation_candidate",
];
const CONTROL: [&str; 13] = [
    "provenance_release_manifest",
    "provenance_manifest_member",
    "provenance_closure_report",
    "publication_authorization",
    "curation_proposal",
    "curation_action",
    "curation_review",
    "curation_decision",
    "curation_transaction",
    "curation_transaction_action",
    "curation_release",
    "curation_release_transaction",
    "curation_event",
];
const DERIVED: [&str; 1] = ["curation_effective_state"];

const BRIDGES: [&str; 4] = [
    "local_typed_bridge_fk",
    "external_typed_bridge_fk",
    "catalog_fk",
    "coverage_manifest_fk",
];

pub(super) fn vocabulary(contract: &Contract, accepted: &Contract, drift: &mut Vec<String>) {
    let relations = [&EVIDENCE[..], &CONTROL, &DERIVED].concat();
    compare("`relations`", contract.relations.keys(), &relations, drift);
    let known = crate::rows::vocabularies();
    let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
    compare(
        "`vocabularies`",
        contract.vocabularies.keys(),
        &names,
        drift,
    );
    for (name, words) in &known {
        if let Some(listed) = contract.vocabularies.get(*name) {
            compare(&format!("the vocabulary `{name}`"), listed, words, drift);
        }
        match *name {
            "endpoint_kind" => {
                compare("`endpoints`", contract.endpoints.kinds.keys(), words, drift)
            }
            "role" => compare("`role_pairs`", contract.role_pairs.keys(), words, drift),
            _ => {}
        }
    }
    for (role, pair) in &contract.role_pairs {
        if accepted
            .role_pairs
            .get(role)
            .is_some_and(|known| known != pair)
        {
            drift.push(format!("the role `{role}` joins other kinds"));
        }
    }
}

pub(super) fn relation_class(contract: &Contract, accepted: &Contract, drift: &mut Vec<String>) {
    for (name, relation) in contract.tables() {
        let due = match (name.as_str(), accepted.operational.get(name)) {
            (name, _) if EVIDENCE.contains(&name) => ("immutable", "evidence"),
            (name, _) if CONTROL.contains(&name) => ("immutable", "control"),
            (name, _) if DERIVED.contains(&name) => ("rebuildable", "derived"),
            (_, Some(known)) => (known.permanence.as_str(), "operational"),
            (_, None) => continue,
        };
        if (relation.permanence.as_str(), relation.authority.as_str()) != due {
            drift.push(format!(
                "`{name}` must be {} and of the authority `{}`",
                due.0, due.1
            ));
        }
    }
    let mut owners = std::collections::HashMap::new();
    for (kind, endpoint) in &contract.endpoints.kinds {
        if let Some(other) = owners.insert(&endpoint.owner, kind) {
            drift.push(format!(
                "`{}` holds two identities, `{other}` and `{kind}`",
                endpoint.owner
            ));
        }
    }
}

pub(super) fn lost_constraint(contract: &Contract, accepted: &Contract, drift: &mut Vec<String>) {
    for (name, relation) in contract.tables() {
        if relation.key.is_empty() || relation.identity.is_empty() {
            drift.push(format!("`{name}` needs a key and an identity"));
        }
        let keys = [&relation.key, &relation.identity]
            .into_iter()
            .chain(&relation.unique);
        let named = keys
            .chain(&relation.indexes)
            .chain(relation.references.iter().map(|it| &it.from));
        for column in named
            .flatten()
            .filter(|column| !relation.columns.contains_key(*column))
        {
            drift.push(format!(
                "`{name}` has a key on `{column}`, which is not one of its columns"
            ));
        }
    }
    for (name, known) in accepted.tables() {
        match contract.table(name) {
            Some(relation) => {
                drift.extend(
                    losses(relation, known)
                        .iter()
                        .map(|loss| format!("`{name}` has lost {loss}")),
                );
            }
            None => drift.push(format!("`{name}` is lost")),
        }
    }
}

fn losses(relation: &Relation, known: &Relation) -> Vec<String> {
    let mut lost = Vec::new();
    for (column, kind) in &known.columns {
        if relation
            .columns
            .get(column)
            .is_none_or(|now| now.nullable && !kind.nullable)
        {
            lost.push(format!("the required column `{column}`"));
        }
    }
    for (what, kept) in [
        ("its primary key", relation.key == known.key),
        ("its identity", relation.identity == known.identity),
        (
            "its variants",
            known.variants.is_none() || relation.variants == known.variants,
        ),
    ] {
        lost.extend((!kept).then(|| what.to_owned()));
    }
    for unique in known
        .unique
        .iter()
        .filter(|unique| !relation.unique.contains(unique))
    {
        lost.push(format!("the unique key ({})", unique.join(", ")));
    }
    for due in &known.references {
        let mut now = relation.references.iter();
        if !now
            .any(|it| (&it.from, &it.to, &it.counted_by) == (&due.from, &due.to, &due.counted_by))
        {
            lost.push(format!(
                "the foreign key ({}) to `{}`",
                due.from.join(", "),
                due.to
            ));
        }
    }
    for (check, expression) in &known.checks {
        if relation.checks.get(check) != Some(expression) {
            lost.push(format!("the check `{check}`"));
        }
    }
    lost
}

pub(super) fn foreign_key(contract: &Contract, _: &Contract, drift: &mut Vec<String>) {
    for (name, relation) in contract.tables() {
        for reference in &relation.references {
            let fault = match contract.table(&reference.to) {
                None => "names no relation",
                Some(target) if !is_unique(target, &reference.key) => "names no unique key",
                Some(target)
                    if types(relation, &reference.from) != types(target, &reference.key) =>
                {
                    "differs from its target in the number or types of its columns"
                }
                Some(_)
                    if reference
                        .on_delete
                        .as_ref()
                        .is_some_and(|it| it != "restrict") =>
                {
                    "must restrict deletes"
                }
                Some(_) => continue,
            };
            drift.push(format!(
                "the foreign key of `{name}` to `{}` {fault}",
                reference.to
            ));
        }
    }
}

pub(super) fn polymorphic_field(contract: &Contract, _: &Contract, drift: &mut Vec<String>) {
    for (name, relation) in contract
        .tables()
        .filter(|(name, _)| *name != "provenance_endpoint")
    {
        for (column, kind) in &relation.columns {
            let mut holders = relation
                .references
                .iter()
                .filter(|it| has(&it.from, column));
            let own_id = has(&relation.key, column) || is_unique(relation, &vec![column.clone()]);
            let typed = match kind.base.as_str() {
                "endpoint_kind" => holders.any(|it| it.to == "provenance_endpoint"),
                "id" => own_id || holders.next().is_some(),
                _ => !column.ends_with("_id") && !column.contains("table"),
            };
            if !typed {
                drift.push(format!(
                    "`{name}.{column}` points at rows with no foreign key"
                ));
            }
        }
    }
    for (kind, endpoint) in &contract.endpoints.kinds {
        let fields = &endpoint.owner_fields;
        let owner = contract.table(&endpoint.owner);
        let owned =
            owner.is_some_and(|it| is_unique(it, fields) && types(it, fields) == [Some("id")]);
        if !owned || !BRIDGES.contains(&endpoint.bridge.as_str()) {
            drift.push(format!(
                "the endpoint kind `{kind}` has no typed bridge to one unique id"
            ));
        }
    }
}

fn is_unique(relation: &Relation, columns: &Names) -> bool {
    relation.key == *columns || relation.unique.contains(columns)
}

fn types<'a>(relation: &'a Relation, columns: &Names) -> Vec<Option<&'a str>> {
    let base = |column| relation.columns.get(column).map(|kind| kind.base.as_str());
    columns.iter().map(base).collect()
}
