use std::sync::LazyLock;

use crate::Code;
use serde_json::{Value, json};

use crate::contract::document::{Contract, from_yaml};
use crate::contract::{TEXT, root, validate};

static DOCUMENT: LazyLock<Value> = LazyLock::new(|| from_yaml(TEXT).unwrap());
static ACCEPTED: LazyLock<Contract> = LazyLock::new(|| Contract::parse(TEXT).unwrap());

/// The contract with one member set, or removed if `value` is null. `-` appends.
fn mutated(pointer: &str, value: Value) -> Value {
    let mut document = DOCUMENT.clone();
    let (parent, last) = pointer.rsplit_once('/').unwrap();
    match (document.pointer_mut(parent).unwrap(), value) {
        (Value::Array(items), Value::Null) => drop(items.remove(last.parse().unwrap())),
        (Value::Array(items), value) => items.push(value),
        (Value::Object(members), Value::Null) => drop(members.remove(last).unwrap()),
        (parent, value) => parent[last] = value,
    }
    document
}

/// Each mutation trips `check`. The first also does so through the text, with a lock that matches.
#[track_caller]
fn assert_caught(check: &str, mutations: &[(&str, Value)]) {
    for (pointer, value) in mutations {
        let contract = serde_json::from_value(mutated(pointer, value.clone())).unwrap();
        let drift = super::find(&contract, &ACCEPTED);
        assert!(
            drift.iter().any(|it| it.check == check),
            "{pointer}: {drift:?}"
        );
    }
    let text = mutated(mutations[0].0, mutations[0].1.clone()).to_string();
    let found = validate(&text, Contract::root_of(&text).unwrap()).unwrap();
    assert!(
        !found.valid && found.drift.iter().all(|it| it.check == check),
        "{found:?}"
    );
}

#[test]
fn the_accepted_contract_is_valid_and_its_vocabularies_are_the_code_s() {
    let found = validate(TEXT, root()).unwrap();
    assert!(found.valid, "{:#?}", found.drift);
    assert_eq!(found.relations, 31);
}

#[test]
fn the_lock_catches_any_other_change_but_not_layout() {
    let reworded = mutated("/relations/source_system/about", json!("Other words.")).to_string();
    let drift = validate(&reworded, root()).unwrap().drift;
    assert_eq!(
        drift.iter().map(|it| it.check).collect::<Vec<_>>(),
        ["root_lock"]
    );
    assert!(
        validate(&format!("# A comment\n{}", *DOCUMENT), root())
            .unwrap()
            .valid
    );
    assert_eq!(
        validate("relations: 7", root()).unwrap_err().code(),
        Code::BadContract
    );
}

#[test]
fn vocabulary() {
    assert_caught(
        "vocabulary",
        &[
            ("/vocabularies/role/-", json!("related_to")),
            ("/vocabularies/action_kind/0", Value::Null),
            ("/vocabularies/terminal_status", Value::Null),
            ("/relations/source_record", Value::Null),
            ("/endpoints/kinds/entity", Value::Null),
            ("/role_pairs/rights_basis", Value::Null),
            ("/role_pairs/rights_basis/from/-", json!("process_run")),
        ],
    );
}

#[test]
fn relation_class() {
    assert_caught(
        "relation_class",
        &[
            ("/relations/process_run/permanence", json!("replaceable")),
            ("/relations/curation_candidate/authority", json!("control")),
            (
                "/operational/registry_entry/permanence",
                json!("replaceable"),
            ),
            (
                "/endpoints/kinds/derived_artifact/owner",
                json!("source_artifact"),
            ),
        ],
    );
}

#[test]
fn lost_constraint() {
    assert_caught(
        "lost_constraint",
        &[
            ("/relations/source_artifact/columns/size", Value::Null),
            (
                "/relations/source_artifact/columns/sha256",
                json!("digest?"),
            ),
            ("/relations/process_run_input/key", Value::Null),
            ("/relations/source_record/identity/3", Value::Null),
            ("/relations/source_release/unique/0", Value::Null),
            ("/relations/source_release/references/0", Value::Null),
            (
                "/relations/process_run_input/references/0/counted_by",
                Value::Null,
            ),
            ("/relations/evidence_edge/checks", Value::Null),
            ("/relations/intake_disposition/variants", Value::Null),
            ("/relations/process_run/indexes/-", json!(["absent"])),
            ("/operational/published_release", Value::Null),
        ],
    );
}

#[test]
fn foreign_key() {
    assert_caught(
        "foreign_key",
        &[
            (
                "/relations/source_release/references/0/on_delete",
                json!("cascade"),
            ),
            (
                "/relations/source_record/references/0/key",
                json!(["release_id"]),
            ),
            (
                "/relations/source_release/references/0/key",
                json!(["project", "system_key"]),
            ),
            ("/relations/source_release/references/0/to", json!("absent")),
        ],
    );
}

#[test]
fn polymorphic_field() {
    assert_caught(
        "polymorphic_field",
        &[
            ("/relations/evidence_edge/columns/table_name", json!("text")),
            ("/relations/evidence_edge/columns/record_id", json!("text")),
            ("/relations/evidence_edge/columns/other", json!("id")),
            (
                "/relations/evidence_edge/columns/other_kind",
                json!("endpoint_kind"),
            ),
            ("/endpoints/kinds/entity/bridge", json!("unchecked")),
            (
                "/endpoints/kinds/curation_proposal/owner_fields",
                json!(["proposal_id"]),
            ),
        ],
    );
}

#[test]
fn curation_binding() {
    let breaks = [
        (
            "/relations/curation_review/references/0/from",
            json!(["proposal_id", "revision"]),
        ),
        (
            "/relations/curation_event/variants/cases/published",
            json!([]),
        ),
        (
            "/relations/curation_event/variants/cases/review_recorded",
            Value::Null,
        ),
    ];
    for (pointer, value) in breaks {
        // Held against itself, so that only the rule that is written out can catch it.
        let text = mutated(pointer, value).to_string();
        let contract = Contract::parse(&text).unwrap();
        let trips = |drift: Vec<crate::contract::Drift>| {
            drift.iter().any(|it| it.check == "curation_binding")
        };
        assert!(trips(super::find(&contract, &contract)), "{pointer}");
        assert!(trips(
            validate(&text, Contract::root_of(&text).unwrap())
                .unwrap()
                .drift
        ));
    }
}

#[test]
fn endpoint_identity() {
    assert_caught(
        "endpoint_identity",
        &[
            ("/endpoints/identity", json!("generated")),
            (
                "/relations/provenance_endpoint/columns/owner_id",
                json!("id"),
            ),
            ("/relations/provenance_endpoint/key/-", json!("kind")),
        ],
    );
}

#[test]
fn failure_path() {
    assert_caught(
        "failure_path",
        &[
            (
                "/relations/derived_artifact/references/0/requires",
                Value::Null,
            ),
            (
                "/relations/process_run_output/references/0/requires/status",
                json!("failed"),
            ),
            (
                "/relations/curation_transaction/references/0/requires",
                Value::Null,
            ),
        ],
    );
}

#[test]
fn disclosure() {
    assert_caught(
        "disclosure",
        &[
            (
                "/public/allow/provenance_release_manifest/-",
                json!("private_audit_root"),
            ),
            ("/public/default", json!("allow")),
            ("/public/never/0", Value::Null),
            ("/public/leak_classes/0", Value::Null),
            ("/blocking_sets/12", Value::Null),
            ("/operational/published_release/writers/-", json!("reader")),
            (
                "/relations/publication_authorization/references/1/requires",
                Value::Null,
            ),
        ],
    );
}

#[test]
fn canonical_form() {
    assert_caught(
        "canonical_form",
        &[
            ("/relations/process_run/columns/status", json!("text")),
            ("/relations/process_run/columns/mood", json!("feeling")),
            ("/relations/process_run/columns/extra_root", json!("root")),
            (
                "/root_envelopes/menba-run-inventory-v1/fields/0",
                Value::Null,
            ),
            (
                "/root_envelopes/new-v1",
                json!({ "shape": "inventory", "fields": ["id"] }),
            ),
            ("/canonical/normalization", json!("nfc")),
        ],
    );
}
