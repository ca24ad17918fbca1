//! Generates the files that follow from the contract, and fails when one is stale.

mod docs;
mod rows;
mod sql;
mod triggers;
mod versions;

use super::TEXT;
use super::document::Contract;
use crate::generated::{repository, require_current};
use sql::Dialect;

const NOTICE: &str = "Generated from contract/provenance-contract.yml. Do not edit.";

#[test]
fn generated_files_are_current() {
    let contract = Contract::parse(TEXT).unwrap();
    let root = Contract::root_of(TEXT).unwrap();
    let released = versions::released();
    if let Some(objection) = versions::objection(TEXT, &released) {
        panic!("{objection}");
    }
    let files = [
        ("contract/root.lock", format!("{root}\n")),
        (
            "crates/menba-model/src/rows/generated.rs",
            rows::rust(&contract),
        ),
        (
            "crates/menba-store/schema/sqlite.sql",
            sql::schema(&contract, Dialect::Sqlite),
        ),
        (
            "crates/menba-store/schema/postgres.sql",
            sql::schema(&contract, Dialect::Postgres),
        ),
        (
            "crates/menba-store/schema/postgres-roles.sql",
            sql::roles(&contract),
        ),
        (
            "crates/menba-store/schema/versions.rs",
            versions::rust(TEXT, &released),
        ),
        ("docs/contract.md", docs::page(&contract, root)),
    ];
    // The generators, too, can change a schema.
    let frozen = format!("schema/released/{}/", contract.version);
    for (name, text) in files.iter().filter(|(name, _)| name.ends_with(".sql")) {
        let path = repository().join(name.replace("schema/", &frozen));
        assert!(
            std::fs::read_to_string(path).map_or(true, |released| released == *text),
            "{name} is released as it was: a changed schema needs a new `version`"
        );
    }
    for (name, text) in files {
        require_current(name, &text);
    }
}
