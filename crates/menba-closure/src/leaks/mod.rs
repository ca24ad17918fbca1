//! The search of a serialized bundle for what may not become public.
//!
//! A finding says where a secret is and what kind it is. It never repeats the secret.

pub(crate) mod allowlist;
mod contact;
mod dropped;
mod evidence_contacts;
mod finding;
mod in_file;
mod metadata;
mod notes;
mod ordinary;
mod patterns;
mod private;
mod restricted;
mod search;
mod secrets;
pub(crate) mod shipped;
mod spelling;
mod values;
mod withdrawn;

use std::collections::BTreeSet;

use menba_model::Result;
use menba_records::RecordSet;

pub use self::contact::holds_contact;
use self::finding::leak;
pub use self::notes::{PrivacyNotes, Unsearched};
pub(crate) use self::search::{Searched, search};
pub(crate) use self::secrets::PrivateValues;
pub use self::withdrawn::{BarredValues, search_withdrawn};
use patterns::Text;

use crate::graph::File;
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

/// Whether the key by which a bundle cites a record holds a credential or a signed URL.
pub(crate) fn is_secret_key(value: &str) -> bool {
    patterns::forbidden_in(value, Text::Selector).is_some()
}

pub(crate) fn secret_keys(file: &File, rows: RecordSet) -> Option<Finding> {
    let finding = leak(
        "its key, which the bundle shows, holds a credential or a signed URL".into(),
        "give the file another `key`, or make its source `evidence: restricted`",
    );
    (!rows.is_empty()).then(|| finding.in_file(&file.name).with_rows(rows))
}
