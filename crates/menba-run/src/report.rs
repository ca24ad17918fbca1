//! What `run` answers.

#![warn(missing_docs)]

use menba_closure::graph::{File, Run};
use menba_model::vocabulary::SandboxLevel;
use menba_model::{Digest, Error, RunId, vocabulary};
use menba_pipeline::Step;
use serde::Serialize;

/// What `run` did.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RunReport {
    /// In dependency order.
    pub steps: Vec<StepReport>,
}

impl RunReport {
    /// Whether every step is up to date.
    pub fn succeeded(&self) -> bool {
        self.steps.iter().all(|step| {
            !matches!(
                step.status,
                StepStatus::Failed | StepStatus::Skipped | StepStatus::Waiting
            )
        })
    }
}

vocabulary! {
    StepStatus {
        /// Its command ran.
        Ran = "ran",
        /// An earlier execution on the same bytes stands in.
        Reused = "reused",
        /// The run that was selected before still stands.
        Fresh = "fresh",
        Failed = "failed",
        /// A step that it depends on failed, or the run was interrupted.
        Skipped = "skipped",
        /// Its shards are handed out.
        Waiting = "waiting",
    }
}

/// What `run` did about one step.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct StepReport {
    /// The step's name.
    pub name: String,
    /// How it ended.
    pub status: StepStatus,
    /// The run that stands for it now.
    pub run: Option<RunId>,
    /// What confined that run.
    pub sandbox: Option<SandboxLevel>,
    /// What it wrote.
    pub outputs: Vec<OutputReport>,
    /// Whether its rules were evaluated anew.
    pub rules_evaluated: bool,
    /// A fresh step's outputs were missing or edited, and have been put back.
    pub restored: bool,
    /// Why it failed.
    pub error: Option<Error>,
    /// The end of what a failed command printed.
    pub log: Option<String>,
    /// Of a `foreach` step that was not fresh.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shards: Option<Shards>,
    /// The shards that it waits for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tickets: Vec<HandedOut>,
}

/// What became of a step's shards.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Shards {
    /// How many ran now, and succeeded.
    pub ran: usize,
    /// How many had run before.
    pub reused: usize,
    /// The paths of those that failed.
    pub failed: Vec<String>,
}

/// A shard that is still to run.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HandedOut {
    /// Its path.
    pub shard: String,
    /// What `work` takes.
    pub ticket: Digest,
}

/// One output of a step.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct OutputReport {
    /// The output's name.
    pub file: String,
    /// How many records it has.
    pub records: u64,
}

impl StepReport {
    pub(crate) fn skipped(step: &Step) -> Self {
        Self {
            name: step.name.clone(),
            status: StepStatus::Skipped,
            run: None,
            sandbox: None,
            outputs: Vec::new(),
            rules_evaluated: false,
            restored: false,
            error: None,
            log: None,
            shards: None,
            tickets: Vec::new(),
        }
    }

    pub(crate) fn done(step: &Step, status: StepStatus, selected: &Selected) -> Self {
        let outputs = selected.outputs.iter().map(|file| OutputReport {
            file: file.name.clone(),
            records: file.records.into(),
        });
        Self {
            status,
            run: Some(selected.run.id),
            sandbox: selected.run.sandbox,
            outputs: outputs.collect(),
            ..Self::skipped(step)
        }
    }

    pub(crate) fn failed(step: &Step, failure: Failure) -> Self {
        Self {
            status: StepStatus::Failed,
            run: Some(failure.run),
            sandbox: failure.sandbox,
            error: Some(failure.error),
            log: Some(failure.output),
            ..Self::skipped(step)
        }
    }
}

/// A run that did not succeed, and is on record.
pub(crate) struct Failure {
    pub run: RunId,
    pub sandbox: Option<SandboxLevel>,
    pub error: Error,
    pub output: String,
}

/// A step's run and its output files.
pub(crate) struct Selected {
    pub run: Run,
    pub outputs: Vec<File>,
}
