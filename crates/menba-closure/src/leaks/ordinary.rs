//! Which values of a private field tell nothing of anyone.
//!
//! That a public field holds the value too is not enough: that is just how a copied column leaks.

use std::collections::HashSet;

use menba_model::{ErrorKind, Result};
use xxhash_rust::xxh3::xxh3_64;

use super::contact::each_contact;
use super::shipped::top_field;
use super::values::{ValueId, Values};
use crate::Evidence;
use crate::graph::{EVERY_FIELD, Graph};

/// With only their letters, in order.
const PLACEHOLDERS: &[&str] = &[
    "anonymized",
    "anonymous",
    "confidential",
    "declined",
    "default",
    "deleted",
    "donotknow",
    "dontknow",
    "invalid",
    "missing",
    "noanswer",
    "nodata",
    "noemail",
    "nonegiven",
    "nophone",
    "noresponse",
    "notapplicable",
    "notavailable",
    "notdisclosed",
    "notgiven",
    "notknown",
    "notlisted",
    "notprovided",
    "notrecorded",
    "notreported",
    "notset",
    "notspecified",
    "notstated",
    "pending",
    "prefernottosay",
    "private",
    "redacted",
    "refused",
    "removed",
    "suppressed",
    "unassigned",
    "unavailable",
    "undefined",
    "undisclosed",
    "unknown",
    "unlisted",
    "unspecified",
    "withheld",
];

/// Whether it stands for no value anywhere: `Unknown`, `[redacted]`, `000-000-0000`, `------`.
pub(super) fn is_placeholder(value: &str) -> bool {
    let letters = || value.chars().filter(|it| it.is_alphanumeric());
    let first = letters().next();
    if first.is_none_or(|it| "09xX".contains(it)) && letters().all(|it| Some(it) == first) {
        return value.is_ascii();
    }
    value.len() < 24 && {
        let word: String = letters().map(|it| it.to_ascii_lowercase()).collect();
        PLACEHOLDERS.binary_search(&word.as_str()).is_ok()
    }
}

/// Whether it is an address, a number or a code, rather than words.
pub(super) fn is_coded(value: &str) -> bool {
    value.bytes().any(|it| it == b'@' || it.is_ascii_digit())
}

fn print(value: &str) -> u64 {
    xxh3_64(value.trim().to_lowercase().as_bytes())
}

/// The values that sources show to be ordinary: a few words that stand in a field of addresses or
/// numbers and that some other field has too, and any value but a contact of a `public` field.
pub(super) fn ordinary(
    graph: &Graph,
    evidence: &dyn Evidence,
    values: &Values,
    is_among_codes: impl Fn(ValueId) -> bool,
) -> Result<HashSet<ValueId>> {
    let texts = || values.iter().map(String::from_utf8_lossy).enumerate();
    let is_stand_in = |id, text: &str| {
        is_among_codes(id) && !is_coded(text) && text.split_whitespace().nth(3).is_none()
    };
    let stand_ins = texts().filter(|(id, text)| is_stand_in(*id, text));
    let stand_ins: HashSet<u64> = stand_ins.map(|(_, text)| print(&text)).collect();
    let has_public = graph
        .all_files()
        .any(|it| !graph.public_fields(it).is_empty());
    let all = texts().take_while(|_| has_public);
    let all: HashSet<u64> = all.map(|(_, text)| print(&text)).collect();

    let (mut shared, mut declared) = (HashSet::<u64>::new(), HashSet::<u64>::new());
    for file in graph.all_files().filter(|file| file.as_source().is_some()) {
        let public = graph.public_fields(file);
        if stand_ins.is_empty() && public.is_empty() {
            continue;
        }
        let private = graph.private_fields(file).iter();
        let private: Vec<String> = private.map(|field| top_field(field)).collect();
        let dataset = match evidence.dataset(file) {
            Err(error) if error.kind() == ErrorKind::Unavailable => continue,
            dataset => dataset?,
        };
        dataset.scan(&[], |record| {
            record.each_value(|field, text| {
                if text == field || field.is_empty() || private.iter().any(|it| it == field) {
                    return;
                }
                if public.iter().any(|it| it == field || it == EVERY_FIELD) {
                    declared.extend(all.get(&print(text)));
                } else if !stand_ins.is_empty() && !is_coded(text) {
                    shared.extend(stand_ins.get(&print(text)));
                }
            })
        })?;
    }
    let is_ordinary = |id, text: &str| {
        let print = print(text);
        shared.contains(&print) && is_stand_in(id, text)
            || declared.contains(&print) && {
                let mut is_contact = false;
                each_contact(text, false, &mut |_, _| is_contact = true);
                !is_contact
            }
    };
    let texts = texts().take_while(|_| !shared.is_empty() || !declared.is_empty());
    let found = texts.filter(|(id, text)| is_ordinary(*id, text));
    Ok(found.map(|(id, _)| id).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_is_a_listed_word_or_filler() {
        assert!(PLACEHOLDERS.is_sorted());
        for value in [
            "Unknown",
            "[redacted]",
            "not given",
            "000-000-0000",
            "------",
        ] {
            assert!(is_placeholder(value), "{value}");
        }
        for value in ["unknown@example.org", "unknown 7", "000-000-0001", "777777"] {
            assert!(!is_placeholder(value), "{value}");
        }
    }
}
