//! The Rust row types.

use super::NOTICE;
use crate::contract::document::{ColumnType, Contract, Relation};

/// The columns that define an id with a type of its own, as (table, column, type).
const TYPED_IDS: &[(&str, &str, &str)] = &[
    ("curation_decision", "id", "DecisionId"),
    ("curation_proposal", "proposal_id", "ProposalId"),
    ("derived_artifact", "id", "ArtifactId"),
    ("ledger_identity", "id", "LedgerId"),
    ("process_run", "id", "RunId"),
    ("provenance_assertion", "id", "AssertionId"),
    ("release_candidate", "id", "CandidateId"),
    ("source_artifact", "id", "ArtifactId"),
    ("source_release", "id", "SourceId"),
];

pub(super) fn rust(contract: &Contract) -> String {
    let mut out = format!("// {NOTICE}\n\nwords! {{\n");
    for name in contract.vocabularies.keys() {
        out += &format!("    {name}: {},\n", pascal_case(name));
    }
    out += "}\n\nrows! {\n";
    for (name, relation) in in_dependency_order(contract) {
        let (about, row) = (&relation.about, pascal_case(name));
        out += &format!("    /// {about}\n    {row} = {name:?} {{\n");
        for (column, kind) in &relation.columns {
            let constant = column.to_uppercase();
            let rust = rust_type(kind, id_type(contract, name, column));
            out += &format!("        {constant} {column}: {rust} = {},\n", storage(kind));
        }
        let (key, replaceable) = (&relation.key, relation.permanence != "immutable");
        let inventories = inventories(contract, name).join(", ");
        out +=
            &format!("    }} key {key:?} replaceable {replaceable} inventories [{inventories}];\n");
    }
    out + "}\n"
}

fn inventories(contract: &Contract, parent: &str) -> Vec<String> {
    let mut found = Vec::new();
    for (child, relation) in contract.tables() {
        for reference in relation.references.iter().filter(|it| it.to == parent) {
            if let Some(count) = &reference.counted_by {
                let (from, key) = (&reference.from, &reference.key);
                found.push(format!("({count:?}, {child:?}, {from:?}, {key:?})"));
            }
        }
    }
    found
}

/// Each table after those that it refers to. Endpoints come with their owners.
pub(super) fn in_dependency_order(contract: &Contract) -> Vec<(&String, &Relation)> {
    let mut ordered: Vec<(&String, &Relation)> = Vec::new();
    let mut waiting: Vec<_> = contract.tables().collect();
    while !waiting.is_empty() {
        let placed = |name: &String| ordered.iter().any(|(known, _)| *known == name);
        let next = waiting.iter().position(|(name, relation)| {
            let mut targets = relation.references.iter().map(|reference| &reference.to);
            targets.all(|target| target == *name || placed(target))
        });
        ordered.push(waiting.remove(next.expect("references form no cycle")));
    }
    ordered
}

/// The type of the id that a column defines, or that its foreign keys lead to.
fn id_type(contract: &Contract, table: &str, column: &str) -> Option<&'static str> {
    if let Some((.., name)) = TYPED_IDS.iter().find(|it| (it.0, it.1) == (table, column)) {
        return Some(name);
    }
    contract.table(table)?.references.iter().find_map(|it| {
        let key = &it.key[it.from.iter().position(|from| from == column)?];
        let is_itself = it.to == table && key == column;
        (!is_itself).then(|| id_type(contract, &it.to, key))?
    })
}

fn rust_type(kind: &ColumnType, id: Option<&str>) -> String {
    let base = match kind.base.as_str() {
        "id" => id.unwrap_or("Id").into(),
        "text" | "json" => "String".into(),
        "count" => "u64".into(),
        "flag" => "bool".into(),
        "digest" | "root" | "blob" => "Digest".into(),
        vocabulary => format!("vocabulary::{}", pascal_case(vocabulary)),
    };
    if kind.nullable {
        format!("Option<{base}>")
    } else {
        base
    }
}

fn storage(kind: &ColumnType) -> String {
    match kind.base.as_str() {
        base @ ("id" | "json" | "count" | "flag" | "blob" | "digest") => pascal_case(base),
        "root" => "Digest".into(),
        _ => "Text".into(),
    }
}

fn pascal_case(name: &str) -> String {
    let capitalized = |word: &str| word[..1].to_uppercase() + &word[1..];
    name.split('_').map(capitalized).collect()
}
