//! What a candidate declares about the release that it would become.

use std::collections::BTreeMap;

use menba_model::vocabulary::Limitation;
use menba_model::{AssertionId, Digest, FileId, RunId};
use serde::{Deserialize, Serialize};

use super::members::Members;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Release {
    pub name: String,
    /// An SPDX expression. Absent is unknown, and blocks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    /// Files.
    pub outputs: Vec<FileId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepts: Vec<Accepted>,
    /// Whether `whole` support is refused.
    pub require_records: bool,
    /// Validation runs that must have passed on these outputs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<RunId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixtures: Vec<Fixture>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends: Vec<Dependency>,
    /// *Private.*
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cleared: Vec<Cleared>,
    /// *Private.*
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub privacy: Option<Privacy>,
    /// Those that the author lists. The report adds those that menba sees.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub limitations: Vec<Limitation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<ReleaseProfile>,
    /// In a corpus: the released output that holds each kind of member.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub members: BTreeMap<String, FileId>,
    /// In a corpus: the released output that maps earlier identifiers to members.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub crosswalk: Option<FileId>,
}

menba_model::vocabulary! {
    /// A narrower public projection.
    ReleaseProfile {
        Corpus = "corpus",
    }
}

/// A source licence that the release may draw on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accepted {
    pub license: String,
    /// States why terms that the release's licence does not carry on are met all the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assertion: Option<AssertionId>,
}

/// Records that the release keeps as test cases.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fixture {
    pub file: FileId,
    pub rows: Members,
    pub purpose: String,
    pub expect: Expectation,
}

menba_model::vocabulary! {
    Expectation {
        Pass = "pass",
        Fail = "fail",
    }
}

/// An earlier release whose evidence this one cites without copying.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dependency {
    /// `NAME@VERSION`.
    pub release: String,
    /// The digest of its `manifest.json`.
    pub manifest: Digest,
}

/// An output field that is exempt from the search for private values.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cleared {
    pub file: FileId,
    pub field: String,
    pub assertion: AssertionId,
}

/// In `public` and `cleared`: every field, and the text outside them.
pub const EVERY_FIELD: &str = "*";

/// What the project declares of its fields, besides a source file's own `private`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Privacy {
    /// The `private` fields of steps' outputs, by the file's name.
    pub private: BTreeMap<String, Vec<String>>,
    /// The `public` fields of source files, by the file's name.
    pub public: BTreeMap<String, Vec<String>>,
    /// The files with `private` fields that the project does not hold.
    pub absent: Vec<String>,
}
