//! The machine contract: the ledger's relations, vocabularies, endpoints, roots and allowlist.

mod document;
mod drift;
#[cfg(test)]
mod generate;

use serde::Serialize;

use self::document::Contract;
pub use self::drift::compare::Drift;
use crate::{Digest, Result};

/// The contract that this version was built from.
pub const TEXT: &str = include_str!("provenance-contract.yml");

const LOCK: &str = include_str!("root.lock");

/// The accepted root of the contract. Ledgers and authorizations record it.
pub fn root() -> Digest {
    LOCK.trim().parse().expect("root.lock holds a digest")
}

/// What [`validate`] found.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Validation {
    pub valid: bool,
    pub name: String,
    pub version: u64,
    pub root: Digest,
    pub relations: usize,
    pub drift: Vec<Drift>,
}

/// Checks a contract's structure, and then its root against `lock`.
///
/// A text that is no contract at all is an error.
pub fn validate(text: &str, lock: Digest) -> Result<Validation> {
    let (contract, root) = (Contract::parse(text)?, Contract::root_of(text)?);
    let mut drift = drift::find(&contract, &Contract::parse(TEXT)?);
    if root != lock {
        let message = format!("the contract's root is {root}, and the accepted root is {lock}");
        drift.push(Drift {
            check: "root_lock",
            message,
        });
    }
    Ok(Validation {
        valid: drift.is_empty(),
        relations: contract.relations.len(),
        name: contract.name,
        version: contract.version,
        root,
        drift,
    })
}
