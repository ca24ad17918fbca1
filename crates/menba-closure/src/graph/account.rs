//! What a step's rules found when they were evaluated on the run's exact bytes.

use std::collections::{BTreeMap, BTreeSet};

use menba_model::vocabulary::{Basis, BlockingSet, ExclusionReason, Role};
use menba_model::{AssertionId, FileId, RunId};
use menba_records::Comparison;
use serde::{Deserialize, Serialize};

use super::members::Members;
use super::spans::Spans;
use super::trial::{Assurance, Trial};
use super::{Hidden, RestrictedLink, Via};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Account {
    /// *Private.* The extraction run that evaluated the rules.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evaluation: Option<RunId>,
    /// One for each pair of an output and an input.
    pub links: Vec<Link>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub supports: Vec<Support>,
    /// One for each input that is read record by record.
    pub partitions: Vec<Partition>,
    /// *Private.* Broken rules. Each blocks a release that it reaches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
    /// In the projection: the paths that end in restricted evidence.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub restricted: Vec<RestrictedLink>,
    /// In the projection: present if the run read or wrote a file that is not shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hidden: Option<Hidden>,
    /// In a candidate and its projection, for a run behind the release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tested: Option<Tested>,
}

/// What a run's account rests on at its weakest, also where its files are opaque.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tested {
    pub assurance: Assurance,
    /// Absent if the run makes no claim that a trial could test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trial: Option<Trial>,
    /// Whether some field is in `context`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub context: bool,
    /// The reasons that it gives for exclusions that no rule tests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unchecked_exclusions: Vec<ExclusionReason>,
}

impl Tested {
    /// Of the links of these outputs, if they have any. An input that is cited whole needs no test.
    pub fn of(account: &Account, outputs: &[FileId]) -> Option<Self> {
        let links = || (account.links.iter()).filter(|link| outputs.contains(&link.output));
        links().next()?;
        let claims = links().filter(|link| link.trial.is_some() || link.edges.is_some());
        let exclusions = account.partitions.iter().flat_map(|it| &it.excluded);
        let unchecked = exclusions.filter(|it| it.unchecked).map(|it| it.reason);
        Some(Self {
            assurance: (claims.map(Link::assurance).min()).unwrap_or(Assurance::Declared),
            trial: links().filter_map(|it| it.trial).reduce(Trial::weakest),
            context: links().any(|link| !link.context.is_empty()),
            unchecked_exclusions: Vec::from_iter(BTreeSet::from_iter(unchecked)),
        })
    }
}

/// How the records of an output depend on an input.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub output: FileId,
    pub input: FileId,
    pub role: Role,
    pub basis: Basis,
    /// The lineage table of (output row, input row). Absent for `whole`, `undeclared` and `none`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edges: Option<Members>,
    /// Pairs of an output field and the input field that it was checked to copy.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub copies: Vec<(String, String)>,
    /// The ranges of the input's text that the output's fields are taken from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spans: Vec<Spans>,
    /// Absent where no rule compared fields, and in a run that an earlier menba evaluated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compares: Option<Compares>,
    /// In the projection: present if the link stands for a path through files that are not shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<Via>,
    /// Fields of the output that also depend on every other record of the input.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub context: Vec<String>,
    /// Absent until `check` has tried it, and where there is no claim to try.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trial: Option<Trial>,
}

impl Link {
    pub fn assurance(&self) -> Assurance {
        Assurance::of(self.basis, !self.copies.is_empty(), self.trial)
    }
}

/// How a rule compared fields, so that a verifier can do it again.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Compares {
    /// Pairs of an output field and the input field that it matches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<(String, String)>,
    /// By output field, where the comparison is not exact.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub by: BTreeMap<String, Comparison>,
    /// In the projection: the fields of `copies` that an opaque input may supply instead.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub elsewhere: Vec<String>,
}

/// Output records that cite an assertion.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Support {
    pub output: FileId,
    pub assertion: AssertionId,
    pub rows: Members,
    /// The fields whose values rest on the assertion alone, where they are known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// In the projection: the runs passed on the way to the assertion, nearest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub through: Vec<RunId>,
}

/// What became of each record of one input of one run.
///
/// The validator finds gaps and overlaps from these sets; they are not stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Partition {
    pub input: FileId,
    /// The records that some output of the run cites.
    pub included: Members,
    pub excluded: Vec<Exclusion>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exclusion {
    pub reason: ExclusionReason,
    pub rows: Members,
    /// For duplicates: the record that stands for each.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of: Option<Representatives>,
    /// The assertion that states a duplicate's method, or the withdrawal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assertion: Option<AssertionId>,
    /// *Private.*
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// *Private.* The rule in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// Whether the reason is only the word of a `rest` rule or of the step's report.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unchecked: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Representatives {
    /// The file that holds the representatives.
    pub input: FileId,
    /// The lineage table of (duplicate's row, representative's row).
    pub edges: Members,
}

/// Records that break a rule in a way that the sets and tables alone do not show.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    pub set: BlockingSet,
    /// An output for `missing_support`, an input for the intake sets.
    pub file: FileId,
    pub rows: Members,
    /// Names fields and rules, never a record's values.
    pub cause: String,
    pub cure: String,
}
