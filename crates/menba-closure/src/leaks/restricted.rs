//! Digests and ids that would confirm a guess at restricted evidence.

use std::collections::{BTreeSet, HashSet};

use menba_model::Result;
use menba_model::vocabulary::EvidenceClass;

use super::finding::leak;
use super::metadata;
use super::values::{Searcher, Values};
use crate::graph::{File, Graph};
use crate::{Bundle, Finding};

/// Searches metadata for the digest or id of any file that must stay opaque.
pub(super) fn search(private: &Graph, bundle: &Bundle) -> Result<Vec<Finding>> {
    let released = |file: &File| {
        let mut releases = private.release.iter();
        releases.any(|release| release.outputs.contains(&file.id))
    };
    let restricted = |file: &&File| {
        file.as_source().map(|origin| origin.class) == Some(EvidenceClass::Restricted)
            || !private.private_fields(file).is_empty() && !released(file)
    };
    let restricted = private.files.iter().filter(restricted);
    let mut derived: HashSet<_> = restricted.map(|file| file.id).collect();
    if derived.is_empty() {
        return Ok(Vec::new());
    }
    for run in &private.runs {
        let outputs = run.outputs.iter().filter_map(|&id| private.file(id));
        if run.inputs.iter().any(|input| derived.contains(&input.file)) {
            derived.extend(outputs.filter(|file| !released(file)).map(|file| file.id));
        }
    }
    let (opaque, shown): (Vec<_>, Vec<_>) =
        (private.files.iter()).partition(|file| derived.contains(&file.id));
    // Bytes that are published anyway may show their digest.
    let shown: HashSet<String> = shown.into_iter().flat_map(witnesses).collect();
    let mut values = Values::default();
    for witness in opaque.into_iter().flat_map(witnesses) {
        if !shown.contains(&witness) {
            values.insert(witness.as_bytes());
        }
    }
    let searcher = Searcher::new(values.into());
    let mut places = BTreeSet::new();
    metadata::visit(bundle, &mut |place, text| {
        if searcher.finds_any(text) {
            places.insert(place.describe(|name| searcher.finds_any(name)));
        }
    })?;
    let finding = |place| {
        leak(
            format!("{place} holds the digest or the id of a restricted file"),
            "take it out of `menba.yaml`: it would confirm a guess at that file",
        )
    };
    Ok(places.into_iter().map(finding).collect())
}

fn witnesses(file: &File) -> impl Iterator<Item = String> {
    let parts = file.parts.iter().map(|part| part.sha256);
    let digests = parts.chain([file.sha256]).map(|digest| digest.to_string());
    digests.chain([file.id.to_string(), file.artifact.to_string()])
}
