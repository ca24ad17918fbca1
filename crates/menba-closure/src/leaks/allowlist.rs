//! The disclosure policy: every member that a public graph may have. Any other is a leak.
//!
//! The projection is built field by field. This list is the second lock, so that a field added to
//! the graph stays private until someone lists it here.

use std::collections::BTreeSet;

use menba_model::vocabulary::{BlockingSet, EvidenceClass};
use serde_json::Value;

use crate::Finding;
use crate::bundle::format::BundleFormat;
use crate::graph::Graph;

/// Each kind of object with its members in format 1. `name:kind` holds objects of that kind, and a bare name
/// holds only text, numbers, or lists of those.
pub(crate) const ALLOWED: &[(&str, &str)] = &[
    (
        "graph",
        "project release:release sources:source files:file runs:run assertions:assertion disclosure:disclosure",
    ),
    (
        "release",
        "name license outputs accepts:accepted require_records checks fixtures:fixture depends:dependency limitations profile members:names crosswalk",
    ),
    ("accepted", "license assertion"),
    ("fixture", "file rows:members purpose expect"),
    ("dependency", "release manifest"),
    (
        "source",
        "id class system name url version license attribution commit import:dependency",
    ),
    ("restricted_source", "id class attribution"),
    (
        "file",
        "id artifact name origin:origin profile:profile sha256 size records parts:part",
    ),
    ("origin", "source:source_origin output:output_origin"),
    ("source_origin", "source class retention license_field"),
    ("output_origin", "run entity editorial:editorial"),
    ("editorial", "fields"),
    (
        "profile",
        "format compression within key columns delimiter encoding skip records",
    ),
    ("part", "path sha256 size records"),
    (
        "run",
        "id step kind status executor reuses sandbox deterministic inputs:input outputs account:account",
    ),
    ("input", "file withheld:members"),
    (
        "account",
        "links:link supports:support partitions:partition restricted:restricted_link hidden:hidden",
    ),
    (
        "link",
        "output input role basis edges:members copies via:via",
    ),
    ("via", "runs rows:members cites:members"),
    ("support", "output assertion rows:members fields through"),
    ("partition", "input included:members excluded:exclusion"),
    (
        "exclusion",
        "reason rows:members of:representatives assertion",
    ),
    ("representatives", "input edges:members"),
    ("restricted_link", "output source role rows:members through"),
    ("hidden", "sources runs outputs"),
    ("assertion", "id kind reason"),
    ("members", "count root"),
    ("disclosure", "excerpts:excerpt corpus:corpus"),
    (
        "excerpt",
        "file rows:members columns frames:frame earlier:earlier",
    ),
    ("frame", "first size expanded"),
    ("earlier", "release rows:members"),
    (
        "corpus",
        "profile boundary manifest coverage:coverage mapping_set:mapping_set",
    ),
    (
        "coverage",
        "member_kind membership_profile member_count membership_root",
    ),
    ("mapping_set", "attestation count root"),
];

/// The members that format 2 adds, one to a pair, in any order.
pub(crate) const ADDED_IN_V2: &[(&str, &str)] = &[
    ("compares", "by:names"),
    ("compares", "elsewhere"),
    ("compares", "keys"),
    ("link", "compares:compares"),
    ("disclosure", "terms:terms"),
    ("terms", "license"),
    ("terms", "records"),
    ("terms", "source"),
    ("account", "tested:tested"),
    ("tested", "assurance"),
    ("tested", "trial:trial"),
    ("tested", "context"),
    ("tested", "unchecked_exclusions"),
    ("link", "spans:spans"),
    ("spans", "fields"),
    ("spans", "records:members"),
    ("spans", "cited:members"),
    ("spans", "bounds:members"),
    ("spans", "offsets:members"),
    ("profile", "archive"),
    ("profile", "partitions"),
    ("link", "context"),
    ("link", "trial:trial"),
    ("trial", "verdict"),
    ("trial", "records"),
    ("trial", "why"),
    ("exclusion", "unchecked"),
];

pub(crate) fn check(graph: &Graph, format: BundleFormat) -> Vec<Finding> {
    let mut causes = BTreeSet::new();
    let value = serde_json::to_value(graph).expect("a graph has text keys");
    let added = ADDED_IN_V2.iter().filter(|_| format >= BundleFormat::V2);
    let policy = Vec::from_iter(ALLOWED.iter().chain(added).copied());
    walk(&policy, "graph", &value, &mut causes);

    let restricted = graph
        .sources
        .iter()
        .filter(|source| source.class == EvidenceClass::Restricted);
    let restricted: BTreeSet<_> = restricted.map(|source| source.id).collect();
    let released: BTreeSet<_> = graph
        .release
        .iter()
        .flat_map(|release| &release.outputs)
        .collect();
    for file in &graph.files {
        let origin = file.as_source();
        if origin.is_some_and(|it| {
            it.class == EvidenceClass::Restricted || restricted.contains(&it.source)
        }) {
            causes.insert(format!(
                "the public graph shows the restricted file {}",
                file.id
            ));
        }
        if !file.parts.is_empty() && !released.contains(&file.id) {
            causes.insert(format!(
                "the public graph lists the parts of the unreleased file {}",
                file.id
            ));
        }
    }
    let cure = "menba does not write this; do not pass the bundle on";
    causes
        .into_iter()
        .map(|cause| Finding::new(BlockingSet::PublicMetadataLeaks, cause, cure))
        .collect()
}

fn walk(policy: &[(&str, &str)], kind: &str, value: &Value, causes: &mut BTreeSet<String>) {
    let members = match value {
        Value::Array(items) => {
            return items
                .iter()
                .for_each(|item| walk(policy, kind, item, causes));
        }
        Value::Object(members) => members,
        _ => return,
    };
    let kind = match kind {
        // Its keys are the author's own words.
        "names" => return,
        "source" if value["class"] == EvidenceClass::Restricted.as_str() => "restricted_source",
        kind => kind,
    };
    let allowed = policy.iter().filter(|(known, _)| *known == kind);
    for (name, member) in members {
        let mut allowed = (allowed.clone())
            .flat_map(|(_, words)| words.split(' '))
            .map(|word| word.split_once(':').unwrap_or((word, "value")));
        match allowed.find(|(known, _)| known == name) {
            Some((_, inner)) => walk(policy, inner, member, causes),
            None => {
                _ = causes.insert(format!(
                    "the public graph shows `{name}` of a `{kind}`, which is not on the allowlist"
                ))
            }
        }
    }
}
