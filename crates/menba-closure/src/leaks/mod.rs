//! The search of a serialized bundle for what may not become public.
//!
//! A finding says where a secret is and what kind it is. It never repeats the secret.

mod metadata;
mod patterns;
mod private;
mod restricted;
mod values;

use std::collections::BTreeSet;

use menba_model::Result;
use menba_model::vocabulary::BlockingSet;

use patterns::Text;
pub(crate) use private::PrivateValues;

use crate::{Bundle, Finding};

/// Searches provenance metadata for credentials, signed URLs, absolute paths, private hosts and
/// container ids. It needs no private knowledge, so `verify` does it too.
pub(crate) fn scan_metadata(bundle: &Bundle) -> Result<Vec<Finding>> {
    let mut found = BTreeSet::new();
    metadata::visit(bundle, &mut |place, text| {
        if let Some(leak) = patterns::forbidden_in(text, place.kind()) {
            let is_secret = |name: &str| patterns::forbidden_in(name, Text::Name).is_some();
            found.insert((place.describe(is_secret), leak));
        }
    })?;
    let finding = |(place, what)| {
        leak(
            format!("{place} holds {what}"),
            "take it out of `menba.yaml`, or make the source `evidence: restricted`; \
             revoke any secret that others have seen",
        )
    };
    Ok(found.into_iter().map(finding).collect())
}

fn leak(cause: String, cure: impl Into<String>) -> Finding {
    Finding::new(BlockingSet::PublicMetadataLeaks, cause, cure.into())
}
