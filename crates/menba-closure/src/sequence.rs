//! The hash sequence. Each step binds only earlier ones, so no hash covers itself.
//!
//! 1. The public root, then the private root, which binds it.
//! 2. The private report (both roots) and the public report (the public root).
//! 3. The private attestation (both roots and reports), and its public projection.
//! 4. The audit manifest.
//! 5. The public manifest.
//!
//! The sixth, the registry entry, is the ledger's.

use std::collections::{BTreeMap, BTreeSet};

use menba_model::vocabulary::{BlockingSet, EvidenceClass, Limitation};
use menba_model::{Digest, Id, Result, canonical};
use menba_records::{ByteSource, Bytes};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::bundle::format::BundleFormat;
use crate::bundle::layout::{ATTESTATION, Entry, Manifest, REPORT};
use crate::bundle::parts::Parts;
use crate::graph::{Graph, Release};
use crate::leaks::allowlist::{ADDED_IN_V2, ALLOWED};
use crate::report::REPORT_FORMAT;
use crate::{Blocking, Bundle, Inventory, Policies, Policy, Report};

pub(crate) const ATTESTATION_FORMAT: &str = "menba-attestation-v1";
pub(crate) const AUDIT_MANIFEST_FORMAT: &str = "menba-audit-manifest-v1";
const VALIDATOR: &str = concat!("menba-closure ", env!("CARGO_PKG_VERSION"));

/// Where a candidate's files are kept, each under its SHA-256.
pub trait Sink: Sync {
    fn put(&self, bytes: &dyn ByteSource) -> Result<Digest>;

    fn get(&self, sha256: Digest) -> Result<Bytes>;
}

pub(crate) fn policies(release: &Release, format: BundleFormat) -> Policies {
    let policy = |id: &str, terms: Value| Policy {
        id: id.into(),
        sha256: canonical::root(id, &terms),
    };
    let accepts: Vec<_> = release
        .accepts
        .iter()
        .map(|it| (&it.license, it.assertion.is_some()))
        .collect();
    let mut disclosure = policy(
        BundleFormat::V1.disclosure_policy(),
        json!({ "allowed": ALLOWED, "profile": release.profile }),
    );
    if format >= BundleFormat::V2 {
        let added = BTreeSet::from_iter(ADDED_IN_V2);
        let terms = json!({ "added": added, "extends": disclosure.sha256 });
        disclosure = policy(format.disclosure_policy(), terms);
    }
    Policies {
        closure: policy(
            "menba-closure-policy-v1",
            json!({ "blocking": BlockingSet::ALL, "require_records": release.require_records }),
        ),
        rights: policy(
            "menba-rights-policy-v1",
            json!({ "accepts": accepts, "license": release.license }),
        ),
        access: policy(
            "menba-access-policy-v1",
            json!({ "classes": EvidenceClass::ALL }),
        ),
        disclosure,
    }
}

pub(crate) fn inventory<T: Serialize>(
    kind: &str,
    members: impl IntoIterator<Item = T>,
) -> (String, Inventory) {
    let logical = |member| {
        let mut value = serde_json::to_value(member).expect("a node has text keys");
        forget_layout(&mut value);
        value
    };
    let members: Vec<Value> = members.into_iter().map(logical).collect();
    let count = members.len() as u64;
    let root = canonical::inventory_root(&format!("menba-inventory-{kind}-v1"), members);
    (kind.into(), Inventory { count, root })
}

/// Drops the names of the ledger's packed copies, so that packing them anew changes no root.
fn forget_layout(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(forget_layout),
        Value::Object(members) => {
            for (beside, packed) in [("count", "blob"), ("size", "index")] {
                if members.get(beside).is_some_and(Value::is_number) {
                    members.remove(packed);
                }
            }
            members.values_mut().for_each(forget_layout);
        }
        _ => {}
    }
}

pub(crate) fn inventories(graph: &Graph) -> BTreeMap<String, Inventory> {
    let accounts = || graph.runs.iter().map(|run| &run.account);
    let release = graph.release.as_ref();
    let outputs = release.iter().flat_map(|release| &release.outputs);
    BTreeMap::from([
        inventory("sources", &graph.sources),
        inventory("files", &graph.files),
        inventory("runs", &graph.runs),
        inventory("assertions", &graph.assertions),
        inventory("links", accounts().flat_map(|account| &account.links)),
        inventory(
            "partitions",
            accounts().flat_map(|account| &account.partitions),
        ),
        inventory("outputs", outputs),
        inventory("checks", release.iter().flat_map(|release| &release.checks)),
        inventory(
            "dependencies",
            release.iter().flat_map(|release| &release.depends),
        ),
    ])
}

pub(crate) fn historical_root(release: &Release) -> Digest {
    canonical::inventory_root("menba-historical-manifests-v1", &release.depends)
}

/// Step 1. It covers every file but the report and the attestation, which come after it.
pub(crate) fn public_root<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Digest {
    let payload = entries
        .into_iter()
        .filter(|entry| entry.path != REPORT && entry.path != ATTESTATION);
    canonical::inventory_root("menba-public-projection-v1", payload)
}

/// Step 1. It binds what the report says of the private graph, but not the report's verdict.
pub(crate) fn private_root(graph: &Graph, report: &Report) -> Digest {
    canonical::root(
        "menba-private-audit-v1",
        &json!({
            "inventories": report.inventories,
            "limitations": report.limitations,
            "policies": report.policies,
            "project": graph.project,
            "public_root": report.public_root,
            "release": inventory("release", &graph.release).1,
        }),
    )
}

/// Step 2: a report in which nothing blocks, and which as yet has no root.
pub(crate) fn report(
    graph: &Graph,
    release: &Release,
    limitations: &BTreeSet<Limitation>,
) -> Report {
    Report {
        format: REPORT_FORMAT.into(),
        validator: VALIDATOR.into(),
        policies: policies(release, BundleFormat::CURRENT),
        private_root: None,
        public_root: None,
        inventories: inventories(graph),
        publishable: true,
        limitations: limitations.iter().copied().collect(),
        unsearched_private_values: 0,
        blocking: BlockingSet::ALL
            .iter()
            .map(|set| (*set, Blocking::default()))
            .collect(),
    }
}

menba_model::vocabulary! {
    /// Only a candidate that passed has an attestation.
    Outcome {
        Passed = "passed",
    }
}

/// Step 3.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Attestation {
    pub format: String,
    /// Random, and never public: it keeps the public reference from confirming a guess.
    pub id: Id,
    pub validator: String,
    pub result: Outcome,
    pub private_root: Digest,
    pub public_root: Digest,
    pub report: Digest,
    pub public_report: Digest,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PublicAttestation {
    pub format: String,
    pub validator: String,
    pub result: Outcome,
    pub public_root: Digest,
    pub report: Digest,
    /// Opaque to the public. It lets an auditor tie the private attestation to the signed bundle.
    pub audit_reference: Digest,
}

impl Attestation {
    pub fn new(
        private_root: Digest,
        public_root: Digest,
        report: Digest,
        public_report: Digest,
    ) -> Self {
        Self {
            format: ATTESTATION_FORMAT.into(),
            id: Id::fresh(),
            validator: VALIDATOR.into(),
            result: Outcome::Passed,
            private_root,
            public_root,
            report,
            public_report,
        }
    }

    pub fn public(&self) -> PublicAttestation {
        PublicAttestation {
            format: self.format.clone(),
            validator: self.validator.clone(),
            result: self.result,
            public_root: self.public_root,
            report: self.public_report,
            audit_reference: canonical::root("menba-audit-reference-v1", self),
        }
    }

    /// Step 4.
    pub fn audit_manifest(&self, release: &str) -> Vec<u8> {
        let attestation = Digest::of(&canonical::to_vec(self));
        audit_manifest(
            release,
            [
                self.private_root,
                self.public_root,
                self.report,
                self.public_report,
                attestation,
            ],
        )
    }
}

fn audit_manifest(release: &str, bound: [Digest; 5]) -> Vec<u8> {
    let [
        private_root,
        public_root,
        report,
        public_report,
        attestation,
    ] = bound;
    canonical::to_vec(&json!({
        "attestation": attestation,
        "format": AUDIT_MANIFEST_FORMAT,
        "private_root": private_root,
        "public_report": public_report,
        "public_root": public_root,
        "release": release,
        "report": report,
    }))
}

/// A candidate that passed, after step 3. It is private, and each digest that is not a root names
/// a blob in the [`Sink`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Sealed {
    pub private_root: Digest,
    pub public_root: Digest,
    /// The root of the earlier manifests that the release depends on.
    pub historical_root: Digest,
    pub report: Digest,
    pub public_report: Digest,
    pub attestation: Digest,
    pub public_attestation: Digest,
    /// The random public ids, by the private ids that they stand for.
    pub mapping: Digest,
    pub policies: Policies,
    /// Every file of the bundle but the manifest and its signature.
    pub entries: Vec<Entry>,
}

impl Sealed {
    /// The format that it was sealed in, which its disclosure policy tells.
    fn format(&self) -> BundleFormat {
        let mut formats = BundleFormat::ALL.iter().copied();
        let sealed_in = formats.find(|it| it.disclosure_policy() == self.policies.disclosure.id);
        sealed_in.unwrap_or(BundleFormat::CURRENT)
    }

    /// Every blob that it needs.
    pub fn blobs(&self) -> Vec<Digest> {
        let files = self.entries.iter().map(|entry| entry.sha256);
        files
            .chain([self.report, self.attestation, self.mapping])
            .collect()
    }

    /// The bundle that it would become, as yet with no manifest.
    pub fn bundle(&self, sink: &dyn Sink) -> Result<Bundle> {
        let file = |entry: &Entry| Ok((entry.path.clone(), sink.get(entry.sha256)?));
        let files = self.entries.iter().map(file).collect::<Result<_>>()?;
        Bundle::new(Parts::new(self.entries.clone(), &files)?, None)
    }

    /// Step 4, for `NAME@VERSION`.
    pub fn audit_manifest(&self, release: &str) -> Vec<u8> {
        audit_manifest(
            release,
            [
                self.private_root,
                self.public_root,
                self.report,
                self.public_report,
                self.attestation,
            ],
        )
    }

    /// Step 5, for `NAME@VERSION`: the bytes of `manifest.json`.
    pub fn manifest(&self, release: &str) -> Vec<u8> {
        canonical::to_vec(&Manifest {
            format: self.format(),
            release: release.into(),
            public_root: self.public_root,
            report: self.public_report,
            attestation: self.public_attestation,
            disclosure_policy: self.policies.disclosure.clone(),
            historical_root: self.historical_root,
            files: self.entries.clone(),
        })
    }
}
