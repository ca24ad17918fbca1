//! Generates the files that follow from the contract, and fails when one is stale.

mod docs;
mod rows;
mod sql;
mod triggers;

use super::TEXT;
use super::document::Contract;
use sql::Dialect;

const NOTICE: &str = "Generated from contract/provenance-contract.yml. Do not edit.";

#[test]
fn generated_files_are_current() {
    let contract = Contract::parse(TEXT).unwrap();
    let root = Contract::root_of(TEXT).unwrap();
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
        ("docs/contract.md", docs::page(&contract, root)),
    ];
    for (name, text) in files {
        crate::generated::require_current(name, &text);
    }
}
