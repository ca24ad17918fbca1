//! What a publisher should know of a candidate's privacy, though it does not block.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// No bundle holds these.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PrivacyNotes {
    /// What the search for private values could not reach.
    pub unsearched: Vec<Unsearched>,
    /// By source file: the fields that its bundled evidence shows, and that no released output has.
    pub dropped_fields: BTreeMap<String, Vec<String>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unsearched {
    pub file: String,
    pub cause: String,
}
