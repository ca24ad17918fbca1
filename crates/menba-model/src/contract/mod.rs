//! The machine contract: the ledger's relations, vocabularies, endpoints, roots and allowlist.

mod document;
#[cfg(test)]
mod generate;

use crate::Digest;

/// The contract that this version was built from.
pub const TEXT: &str = include_str!("provenance-contract.yml");

const LOCK: &str = include_str!("root.lock");

/// The accepted root of the contract. Ledgers and authorizations record it.
pub fn root() -> Digest {
    LOCK.trim().parse().expect("root.lock holds a digest")
}
