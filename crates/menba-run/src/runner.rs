//! What the parts of one `run` share.

#![warn(missing_docs)]

use std::num::NonZeroUsize;

use menba_closure::graph::Graph;
use menba_pipeline::Pipeline;
use menba_workspace::capture::{Capture, Digests};
use menba_workspace::history::assertions::Assertions;
use menba_workspace::history::recorded_run::RecordedRun;
use menba_workspace::history::recording::{Consumed, Occurrence};
use menba_workspace::history::standing::Withdrawals;
use menba_workspace::{Observer, Workspace};

use crate::environment::Environments;
use crate::foreign::EarlierOutputs;
use crate::recipe::Plan;
use crate::report::{Failure, HandedOut, Shards, StepStatus};

/// What to run, and how.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// These steps and those that they depend on. Empty is all.
    pub steps: Vec<String>,
    /// Trust nothing that is remembered: capture and execute everything again.
    pub force: bool,
    /// Download again the files that have a `fetch` and are there already.
    pub fetch: bool,
    /// How many steps, and shards of each, may run at once. Default: the number of cores, and at least two.
    pub jobs: Option<NonZeroUsize>,
    /// Run no shard of a `foreach` step, but give a ticket for each that is still to run.
    pub hand_out: bool,
}

impl RunOptions {
    pub(crate) fn jobs(&self) -> usize {
        let cores = std::thread::available_parallelism().map_or(2, |cores| cores.get().max(2));
        self.jobs.map_or(cores, NonZeroUsize::get)
    }
}

/// What came of a step that had to be carried out.
pub(crate) enum Made {
    Recorded(StepStatus, Box<RecordedRun>, Option<Shards>),
    Failed(Failure, Option<Shards>),
    HandedOut(Vec<HandedOut>),
}

pub(crate) struct Runner<'a> {
    pub workspace: &'a Workspace,
    pub pipeline: &'a Pipeline,
    pub options: &'a RunOptions,
    pub observer: &'a dyn Observer,
    /// The previous selection, or nothing under `force`.
    pub known: &'a Graph,
    pub earlier: EarlierOutputs<'a>,
    pub digests: &'a Digests,
    pub environments: &'a Environments<'a>,
    pub capture: Capture<'a>,
    pub assertions: Assertions,
    pub withdrawals: Withdrawals,
}

impl Runner<'_> {
    pub(crate) fn begin(&self, plan: &Plan<'_>) -> Occurrence {
        let inputs = plan.inputs.iter().map(Consumed::from);
        Occurrence::begin(
            &self.pipeline.project,
            &plan.step.name,
            plan.contract.clone(),
            inputs,
        )
    }
}
