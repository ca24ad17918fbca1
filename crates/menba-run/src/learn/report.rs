//! What `learn` answers.

#![warn(missing_docs)]

use serde::Serialize;

use crate::report::RunReport;

/// What `learn` found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LearnReport {
    /// In dependency order. A step that did not run is absent.
    pub steps: Vec<LearnedStep>,
    /// The keys that it added.
    pub keys: Vec<LearnedKey>,
    /// Of `menba.yaml`, in the unified format. Empty if there is nothing to change.
    pub diff: String,
    /// Whether `menba.yaml` was changed.
    pub written: bool,
    /// What running the steps gave: under the new rules, if they were written.
    pub run: RunReport,
}

impl LearnReport {
    /// Whether the steps ran, and each output now has a rule for each input, if only `whole`.
    pub fn succeeded(&self) -> bool {
        let mut rules = self.steps.iter().flat_map(|step| &step.rules);
        self.run.succeeded() && rules.all(|rule| rule.rule.is_some())
    }
}

/// What was found for one step.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LearnedStep {
    /// The step's name.
    pub name: String,
    /// One for each output and input that lacked a rule.
    pub rules: Vec<LearnedRule>,
    /// How often the step was run again.
    pub reruns: usize,
}

/// The rule for one output and one input.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LearnedRule {
    /// The output's name.
    pub output: String,
    /// The input's name.
    pub input: String,
    /// As YAML on one line. Absent if none is written.
    pub rule: Option<String>,
    /// How many records of the output a trial gave again.
    pub confirmed: Option<u64>,
    /// Why the rule is `whole`, or why there is none.
    pub reason: Option<String>,
}

/// A key for a file that had none.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LearnedKey {
    /// The file's name.
    pub file: String,
    /// The fields of the key.
    pub key: Vec<String>,
}
