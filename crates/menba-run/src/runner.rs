//! What the parts of one `run` share.

#![warn(missing_docs)]

use std::num::NonZeroUsize;

use menba_closure::graph::{File, Graph, Run};
use menba_pipeline::Pipeline;
use menba_workspace::capture::{Capture, Digests};
use menba_workspace::history::assertions::Assertions;
use menba_workspace::history::recording::{Consumed, Occurrence};
use menba_workspace::history::standing::Withdrawals;
use menba_workspace::{Observer, Workspace};

use crate::environment::Environments;
use crate::foreign::EarlierOutputs;
use crate::recipe::Plan;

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
    /// How many steps may run at once. Default: the number of cores, and at least two.
    pub jobs: Option<NonZeroUsize>,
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

/// A step's run and its output files.
pub(crate) struct Selected {
    pub run: Run,
    pub outputs: Vec<File>,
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
