//! What each limitation means to the reader of a release.

use serde::Serialize;

use crate::vocabulary::Limitation;

impl Limitation {
    /// One sentence, for someone who has never read the manual.
    pub const fn meaning(self) -> &'static str {
        match self {
            Self::WholeFileLineage => "Some records depend on a whole file, not on named records.",
            Self::UncheckedLineage => "Some lineage is taken from a step's own report or order.",
            Self::UnconfinedRun => "Some step ran with no sandbox.",
            Self::NetworkNotConfined => "Some step was not kept from the network.",
            Self::NondeterministicRun => "Some step may not give the same bytes twice.",
            Self::RestrictedEvidence => "Only an auditor can check some of the evidence.",
            Self::UnretainedSource => "Some source must be fetched again to be checked.",
            Self::EditorialContent => "Some values rest on an editor's decision.",
            Self::UnsearchedPrivateValues => "Some private values were too short to search for.",
            Self::UnsearchedContent => "The search for private values could not read everything.",
            Self::PartialCoverage => "The sources cover only part of their subject.",
            Self::UntestedLineage => "No rerun has confirmed some step's lineage.",
            Self::UncheckedExclusions => "Some reason for leaving records out is not tested.",
        }
    }
}

/// A limitation with its meaning, as an answer shows it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ExplainedLimitation {
    pub code: Limitation,
    pub meaning: &'static str,
}

impl ExplainedLimitation {
    pub fn all_of(codes: &[Limitation]) -> Vec<Self> {
        let explain = |&code: &Limitation| Self {
            code,
            meaning: code.meaning(),
        };
        codes.iter().map(explain).collect()
    }
}
