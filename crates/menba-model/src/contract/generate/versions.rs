//! The versions of the contract that users' ledgers may have, and what binds the next one.

use super::NOTICE;
use crate::contract::TEXT;
use crate::contract::document::Contract;
use crate::generated::repository;

/// The text of each released contract, from version 1 on.
pub(super) fn released() -> Vec<String> {
    let path = |version: u64| repository().join(format!("contract/released/{version}.yml"));
    (1..)
        .map_while(|version| std::fs::read_to_string(path(version)).ok())
        .collect()
}

/// Why a ledger of a released version could not follow the contract `text`, if it could not.
pub(super) fn objection(text: &str, released: &[String]) -> Option<String> {
    let (contract, last) = (Contract::parse(text).unwrap(), released.len() as u64);
    let root = |text: &str| Contract::root_of(text).unwrap();
    let is_last = released.last().is_some_and(|it| root(it) == root(text));
    if !is_last && contract.version != last + 1 {
        let next = last + 1;
        return Some(format!(
            "version {last} is the last that is released: a changed contract needs `version: {next}`"
        ));
    }
    for earlier in released.iter().map(|text| Contract::parse(text).unwrap()) {
        for (name, words) in &earlier.vocabularies {
            let now = contract.vocabularies.get(name);
            let mut words = words.iter();
            if let Some(word) = words.find(|word| now.is_none_or(|now| !now.contains(word))) {
                return Some(format!("stored ledgers may hold the {name} `{word}`"));
            }
        }
    }
    None
}

/// The list that the store upgrades from.
pub(super) fn rust(text: &str, released: &[String]) -> String {
    let entry = |text: &str, folder: &str| {
        format!(
            "Version {{ number: {}, root: \"{}\", sqlite: include_str!(\"{folder}sqlite.sql\"), \
             postgres: include_str!(\"{folder}postgres.sql\") }}",
            Contract::parse(text).unwrap().version,
            Contract::root_of(text).unwrap(),
        )
    };
    let current = Contract::parse(text).unwrap().version;
    let earlier: String = (1..current)
        .zip(released)
        .map(|(number, text)| format!("    {},\n", entry(text, &format!("released/{number}/"))))
        .collect();
    format!(
        "// {NOTICE}\n\npub(super) const CURRENT: Version = {};\n\nconst EARLIER: &[Version] = &[\n{earlier}];\n",
        entry(text, "")
    )
}

#[test]
fn a_released_contract_changes_only_under_a_new_version_and_keeps_its_words() {
    let version = Contract::parse(TEXT).unwrap().version;
    let mut released = released();
    released.truncate(version as usize - 1);
    released.push(TEXT.into());
    assert_eq!(objection(TEXT, &released), None);

    let changed = TEXT.replace("[passed, failed]", "[passed, failed, skipped]");
    let said = objection(&changed, &released).unwrap();
    assert!(said.contains(&format!("`version: {}`", version + 1)));
    let [now, next] = [version, version + 1].map(|it| format!("\nversion: {it}\n"));
    let changed = changed.replace(&now, &next);
    assert_eq!(objection(&changed, &released), None);

    let said = objection(&changed.replace("[passed, failed,", "[passed,"), &released);
    assert!(said.unwrap().contains("validation_result `failed`"));
}
