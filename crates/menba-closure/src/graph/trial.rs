//! How far a claim of lineage can be trusted.

use menba_model::vocabulary;
use menba_model::vocabulary::Basis;
use serde::{Deserialize, Serialize};

/// What rerunning the step showed of one link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "snake_case", deny_unknown_fields)]
pub enum Trial {
    Confirmed {
        /// How many output records came back. Zero in the projection of a run that has opaque files.
        records: u64,
    },
    Untested {
        why: Untested,
    },
}

vocabulary! {
    /// Why no trial confirmed a claim.
    Untested {
        TrialOff = "trial_off",
        SandboxOff = "sandbox_off",
        NoSandbox = "no_sandbox",
        Nondeterministic = "nondeterministic",
        StepFailed = "step_failed",
        TimedOut = "timed_out",
        RecordsAbsent = "records_absent",
        NothingToCompare = "nothing_to_compare",
        NeedsNoRecord = "needs_no_record",
        BrokenRules = "broken_rules",
        Contradicted = "contradicted",
        NotTried = "not_tried",
    }
}

vocabulary! {
    /// From the weakest.
    Assurance {
        /// The author or the step says so.
        Declared = "declared",
        /// It fits the bytes.
        Checked = "checked",
        /// Sampled records came out again from only the records that they cite.
        Confirmed = "confirmed",
    }
}

impl Trial {
    pub fn untested(why: Untested) -> Self {
        Self::Untested { why }
    }

    /// Why it confirmed nothing.
    pub fn why(self) -> Option<Untested> {
        match self {
            Self::Confirmed { .. } => None,
            Self::Untested { why } => Some(why),
        }
    }

    /// What holds of two claims together.
    pub fn weakest(self, other: Self) -> Self {
        match (self, other) {
            (Self::Confirmed { records }, Self::Confirmed { records: more }) => Self::Confirmed {
                records: records.min(more),
            },
            (Self::Untested { .. }, _) => self,
            (_, Self::Untested { .. }) => other,
        }
    }
}

impl Untested {
    pub fn explain(self) -> &'static str {
        match self {
            Self::TrialOff => "the step has `trial: off`",
            Self::SandboxOff => "the step has `sandbox: off`, so only `trial: on` reruns it",
            Self::NoSandbox => "no sandbox could confine a rerun, so only `trial: on` makes one",
            Self::Nondeterministic => "the step has `deterministic: false`",
            Self::StepFailed => "the step failed when it was rerun on a sample",
            Self::TimedOut => "a rerun passed its time limit",
            Self::RecordsAbsent => "sampled records did not come out of a rerun",
            Self::NothingToCompare => "its records differ only in counters and `context`",
            Self::NeedsNoRecord => "sampled records came out without the records that they cite",
            Self::BrokenRules => "its rules do not fit the bytes",
            Self::Contradicted => "a trial contradicts it",
            Self::NotTried => "the run is out of date",
        }
    }
}

impl Assurance {
    pub fn of(basis: Basis, has_copies: bool, trial: Option<Trial>) -> Self {
        match (basis, trial) {
            (_, Some(Trial::Confirmed { .. })) => Self::Confirmed,
            (Basis::Match | Basis::Experiment | Basis::Curation, _) => Self::Checked,
            (Basis::Position | Basis::Reported, _) if has_copies => Self::Checked,
            (Basis::Position | Basis::Reported, _) => Self::Declared,
            (Basis::Whole | Basis::Undeclared | Basis::None, _) => Self::Declared,
        }
    }

    /// As in "confirmed by a trial on 12 records".
    pub fn describe(self, trial: Option<Trial>) -> String {
        let words = match self {
            Self::Declared => "declared",
            Self::Checked => "checked against the bytes",
            Self::Confirmed => "confirmed by a trial",
        };
        match trial {
            None | Some(Trial::Confirmed { records: 0 }) => words.to_owned(),
            Some(Trial::Confirmed { records: 1 }) => format!("{words} on 1 record"),
            Some(Trial::Confirmed { records }) => format!("{words} on {records} records"),
            Some(Trial::Untested { why }) => format!("{words}; untested: {}", why.explain()),
        }
    }
}
