//! A leak as a finding.

use menba_model::vocabulary::BlockingSet;

use crate::Finding;

pub(super) fn leak(cause: String, cure: impl Into<String>) -> Finding {
    Finding::new(BlockingSet::PublicMetadataLeaks, cause, cure.into())
}
