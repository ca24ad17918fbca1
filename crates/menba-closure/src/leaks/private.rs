//! The search of a whole bundle for the values of `private` fields.

use std::collections::{BTreeSet, HashSet};

use menba_model::{Digest, Id, Result};

use super::finding::leak;
use super::in_file::Outcome;
use super::secrets::PrivateValues;
use super::spelling::Hit;
use super::{in_file, metadata, restricted, shipped};
use crate::bundle::layout::ATTRIBUTION;
use crate::graph::{File, Graph};
use crate::settled::Settled;
use crate::{Bundle, Finding, rights};

/// Metadata has few numbers, so a match that is less likely than this is no accident.
const CHANCE_IN_METADATA: f64 = 1e-4;

impl PrivateValues {
    /// Searches a bundle for these values, and its metadata for digests of restricted files.
    pub(super) fn search(
        &self,
        private: &Graph,
        (bundle, settled): (&Bundle, &Settled),
    ) -> Result<Outcome> {
        let mut findings = restricted::search(private, bundle)?;
        findings.extend(self.unread.iter().map(|(file, cause)| {
            let cure = "retain the file, and list under `private` only fields that it has";
            leak(cause.clone(), cure).in_file(file)
        }));
        let mut outcome = Outcome {
            findings,
            ..Outcome::default()
        };
        if !self.finder.is_empty() {
            for file in shipped::files(bundle) {
                let cleared = cleared(private, file);
                in_file::search(self, (bundle, settled), file, &cleared, &mut outcome)?;
            }
            outcome.findings.extend(self.in_metadata(bundle)?);
        }
        Ok(outcome)
    }

    fn in_metadata(&self, bundle: &Bundle) -> Result<Vec<Finding>> {
        let mut places = BTreeSet::new();
        metadata::visit(bundle, &mut |place, text| {
            let mut found = |value| {
                let place = place.describe(|name| self.finder.finds_any(name));
                places.insert((place, self.origin(value)));
            };
            // Any six digits turn up in some digest or id, by chance.
            if is_digest_or_id(text) {
                self.finder.exactly(text).map(found);
            } else if !place.is_fixed() {
                self.finder.search(text.as_bytes(), &mut |hit| {
                    if hit.chance < CHANCE_IN_METADATA {
                        found(hit.value);
                    }
                });
            }
        })?;
        let mut wording = HashSet::new();
        for words in rights::WORDING {
            self.finder
                .search(words.as_bytes(), &mut |hit| _ = wording.insert(hit.value));
        }
        if places.is_empty() {
            let credits = bundle.expanded(ATTRIBUTION)?;
            self.finder.search(&credits, &mut |Hit { value, chance }| {
                if chance < CHANCE_IN_METADATA && !wording.contains(&value) {
                    places.insert((format!("`{ATTRIBUTION}`"), self.origin(value)));
                }
            });
        }
        let finding = |(place, origin)| {
            let cause = format!("{place} holds {}", self.what(origin));
            leak(
                cause,
                "take it out of `menba.yaml`, or rename what bears it",
            )
        };
        Ok(places.into_iter().map(finding).collect())
    }
}

fn cleared(private: &Graph, output: &File) -> Vec<String> {
    let all = private.release.iter().flat_map(|release| &release.cleared);
    let of_output = all.filter(|it| {
        private
            .file(it.file)
            .is_some_and(|it| it.name == output.name)
    });
    of_output.map(|cleared| cleared.field.clone()).collect()
}

fn is_digest_or_id(text: &str) -> bool {
    match text.len() {
        64 => text.parse::<Digest>().is_ok(),
        36 => text.parse::<Id>().is_ok(),
        _ => false,
    }
}
