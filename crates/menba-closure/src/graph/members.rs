//! How a graph names a set or a table that is too large to hold.

use menba_model::Digest;
use serde::{Deserialize, Serialize};

/// A record set or a lineage table, by its count and the root of its logical content.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Members {
    pub count: u64,
    pub root: Digest,
    /// *Private.* The ledger's packed copy. A bundle finds its own by `root`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blob: Option<Digest>,
}
