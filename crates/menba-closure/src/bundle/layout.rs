//! The files of a bundle, and the manifest that lists them.

use menba_model::{Code, Digest, Error, FileId, Result, canonical};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::format::BundleFormat;
use crate::Policy;
use crate::graph::{Bulk, Members, Part};

/// The path of the manifest in a bundle.
pub const MANIFEST: &str = "manifest.json";
/// The path of the manifest's signature.
pub const SIGNATURE: &str = "manifest.json.sig";
pub(crate) const GRAPH: &str = "companions/provenance-bindings.jsonl.zst";
pub(crate) const MEMBERSHIP: &str = "companions/membership.jsonl.zst";
pub(crate) const ATTRIBUTION: &str = "ATTRIBUTION.md";
pub(crate) const REPORT: &str = "closure-report.json";
pub(crate) const ATTESTATION: &str = "attestation.json";

/// The most that a JSON document of a bundle may hold, once expanded.
pub(crate) const DOCUMENT_LIMIT: u64 = 256 << 20;

/// A smaller file is as soon hashed and read whole as looked into.
pub(crate) const LARGE_FILE: u64 = 1 << 20;
/// The end of the path of a released part's record index.
pub(crate) const RECORD_INDEX: &str = ".records";

pub(crate) fn data_path(part: &Part) -> String {
    format!("data/{}", part.path)
}

pub(crate) fn excerpt_path(file: FileId) -> String {
    format!("evidence/{file}.jsonl.zst")
}

pub(crate) fn bulk_path(bulk: Bulk, members: &Members) -> String {
    match bulk {
        Bulk::Set => format!("members/{}.set.zst", members.root),
        Bulk::Table => format!("members/{}.table.zst", members.root),
    }
}

pub(crate) fn packed_path(bulk: Bulk, members: &Members) -> String {
    match bulk {
        Bulk::Set => format!("indexes/{}.set", members.root),
        Bulk::Table => format!("indexes/{}.table", members.root),
    }
}

/// `part` counts from 0, and from 1 in the path.
pub(crate) fn index_path(file: FileId, part: usize) -> String {
    format!("indexes/{file}.{}{RECORD_INDEX}", part + 1)
}

/// One file of a bundle.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Entry {
    /// From the bundle's root, as `path_to_text` writes it.
    pub path: String,
    /// In bytes, as it is stored.
    pub size: u64,
    /// Of its stored bytes.
    pub sha256: Digest,
    /// The size of its plain bytes, if menba compressed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expanded: Option<u64>,
}

/// `manifest.json`: the bytes that the publisher signs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Manifest {
    pub format: BundleFormat,
    pub release: String,
    pub public_root: Digest,
    pub report: Digest,
    pub attestation: Digest,
    pub disclosure_policy: Policy,
    pub historical_root: Digest,
    /// In the order of their paths' bytes.
    pub files: Vec<Entry>,
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let named: Option<serde_json::Value> = serde_json::from_slice(bytes).ok();
        let format = named.and_then(|it| it["format"].as_str()?.parse().ok());
        let format: BundleFormat = format.unwrap_or(BundleFormat::CURRENT);
        parse_document(MANIFEST, format.as_str(), bytes)
    }
}

/// Refuses a list of files that is out of order, or in which a path could leave the root.
pub(crate) fn check_paths(entries: &[Entry]) -> Result<()> {
    let is_plain = |name: &str| !matches!(name, "" | "." | "..") && !name.contains('\0');
    if let Some(entry) = entries
        .iter()
        .find(|entry| !entry.path.split('/').all(is_plain))
    {
        return Err(Error::integrity(format!(
            "the path `{}` is not a plain path inside the bundle",
            entry.path
        )));
    }
    match entries.windows(2).find(|pair| pair[0].path >= pair[1].path) {
        Some(pair) => Err(Error::integrity(format!(
            "the path `{}` is listed twice or out of order",
            pair[1].path
        ))),
        None => Ok(()),
    }
}

/// Reads a document whose `format` member must be `format`.
pub(crate) fn parse_document<T: DeserializeOwned>(
    name: &str,
    format: &str,
    bytes: &[u8],
) -> Result<T> {
    let damaged = |cause: &dyn std::fmt::Display| Error::integrity(format!("`{name}`: {cause}"));
    let value: serde_json::Value = canonical::parse(bytes).map_err(|cause| damaged(&cause))?;
    match value["format"].as_str() {
        Some(found) if found == format => T::deserialize(value).map_err(|cause| damaged(&cause)),
        Some(found) => Err(Error::input(
            Code::UnknownFormat,
            format!("`{name}` has the format `{found:.80}`, and this menba reads `{format}`"),
        )
        .with_hint("use a newer menba")),
        None => Err(damaged(&"it names no format")),
    }
}
