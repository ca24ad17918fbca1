//! What only the public projection holds.
//!
//! A restricted file, and an unreleased file that derives from one, is *opaque*: it has no node.
//! Paths through it are joined end to end, so that what lies behind it can still be traced.

use menba_model::vocabulary::Role;
use menba_model::{Digest, FileId, Id, RunId, SourceId};
use menba_records::Row;
use serde::{Deserialize, Serialize};

use super::members::Members;

/// What a bundle shows of its sources' records.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Disclosure {
    /// One for each source file of which some record is cited.
    pub excerpts: Vec<Excerpt>,
    /// One for each source of which some run was given a record, in the order of their ids.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub terms: Vec<Terms>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub corpus: Option<Corpus>,
}

/// The licences under which a release draws on one source, whatever the source's class.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Terms {
    pub source: SourceId,
    /// Absent if a `license_field` stands in for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    /// The distinct licences of its records that reach the release.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub records: Vec<String>,
}

/// What a corpus package binds in place of its sources' records. Its ids are new at each attempt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Corpus {
    pub profile: String,
    pub boundary: Id,
    pub manifest: Id,
    /// One for each kind of member, in the order of the kinds' names.
    pub coverage: Vec<Coverage>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mapping_set: Option<MappingSet>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Coverage {
    pub member_kind: String,
    pub membership_profile: String,
    pub member_count: u64,
    pub membership_root: Digest,
}

/// The records of the crosswalk, whatever their order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MappingSet {
    pub attestation: Id,
    pub count: u64,
    pub root: Digest,
}

/// The cited records of one source file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Excerpt {
    pub file: FileId,
    /// The records that this bundle holds, a line each.
    pub rows: Members,
    /// The field names of a bundled table, which its records do not repeat.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub columns: Option<Vec<String>>,
    /// How the lines are cut into zstd frames.
    pub frames: Vec<Frame>,
    /// The cited records that an earlier bundle holds instead.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<HeldEarlier>,
}

/// A run of whole lines that can be decoded alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Frame {
    /// The row of its first line.
    pub first: Row,
    pub size: u32,
    pub expanded: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeldEarlier {
    /// One of the release's `depends`.
    pub release: String,
    pub rows: Members,
}

/// The opaque stretch of a link.
///
/// A link with `edges` has neither `rows` nor `cites`. In any other, each of the output's `rows`
/// depends on each of the input's `cites`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Via {
    /// The runs passed, nearest first. The last one read the input.
    pub runs: Vec<RunId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rows: Option<Members>,
    /// Absent if the input is cited as a whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cites: Option<Members>,
}

/// Output records that rest on a restricted source.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RestrictedLink {
    pub output: FileId,
    /// The source's random id.
    pub source: SourceId,
    pub role: Role,
    /// Of the output.
    pub rows: Members,
    /// The runs passed, nearest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub through: Vec<RunId>,
}

/// What stands in for a run's opaque inputs and outputs. It does not tell how many there are.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hidden {
    /// The restricted sources that it read.
    pub sources: Vec<SourceId>,
    /// The runs whose opaque outputs it read.
    pub runs: Vec<RunId>,
    /// Whether it wrote an opaque file. If so, its partitions are not shown either.
    pub outputs: bool,
}
