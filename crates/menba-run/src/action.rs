//! Carries out a step's action in a scratch folder, and records nothing.

use std::fs;
use std::path::PathBuf;

use menba_closure::graph::File;
use menba_curation::Outcome;
use menba_lineage::Store;
use menba_model::vocabulary::{SandboxLevel, TerminalStatus};
use menba_model::{Code, Error, IoContext, Result};
use menba_pipeline::{Action, Binding};
use menba_records::{RecordSet, path_from_text};
use menba_workspace::capture::JustHashed;
use menba_workspace::{Event, Observer, Workspace};

use crate::recipe::Recipe;
use crate::sandbox::Accesses;
use crate::scratch::Scratch;

/// An action, and what it is given.
pub(crate) struct Task<'a> {
    pub step: &'a str,
    pub recipe: &'a Recipe,
    pub inputs: &'a [File],
    /// The rows that it is not to see.
    pub withheld: &'a [(&'a File, &'a RecordSet)],
    /// The project's sources and outputs, which the sandbox hides wherever they really lie.
    pub hidden: &'a [PathBuf],
}

#[derive(Default)]
pub(crate) struct Performed {
    /// Absent where menba itself did the work.
    pub sandbox: Option<SandboxLevel>,
    pub failure: Option<(TerminalStatus, Error)>,
    /// The last of what it printed.
    pub output: String,
    /// Absent unless it was watched.
    pub used: Option<Accesses>,
}

impl Task<'_> {
    pub fn lay_out<'a>(
        &self,
        workspace: &'a Workspace,
        hashed: &'a JustHashed,
    ) -> Result<Scratch<'a>> {
        let inputs = match self.recipe.action {
            Action::Run(_) => self.inputs,
            // Corrections are applied straight from the ledger's copy.
            Action::Curate { .. } => &[],
        };
        Scratch::lay_out(workspace, hashed, self.recipe, inputs, self.withheld)
    }

    /// Leaves the outputs and the lineage report in `scratch`.
    pub fn perform(
        &self,
        workspace: &Workspace,
        scratch: &Scratch<'_>,
        store: Store<'_>,
        observer: &dyn Observer,
    ) -> Result<Performed> {
        match &self.recipe.action {
            Action::Run(execution) => {
                let (step, hidden) = (self.step, self.hidden.to_vec());
                let relay = |line: &str| observer.event(Event::Output { step, line });
                let outcome =
                    scratch.execute(execution, hidden, false, observer.cancelled(), &relay)?;
                let failed = outcome.status != TerminalStatus::Succeeded;
                Ok(Performed {
                    sandbox: Some(outcome.level),
                    failure: failed
                        .then(|| (outcome.status, Error::input(Code::StepFailed, outcome.exit))),
                    output: outcome.tail,
                    used: outcome.used,
                })
            }
            Action::Curate { binding, .. } => {
                let unbound = || Error::integrity("its contract names no curation release");
                self.curate(
                    workspace,
                    binding.as_ref().ok_or_else(unbound)?,
                    scratch,
                    store,
                )
            }
        }
    }

    fn curate(
        &self,
        workspace: &Workspace,
        binding: &Binding,
        scratch: &Scratch<'_>,
        store: Store<'_>,
    ) -> Result<Performed> {
        let withheld_from = |input: &File| {
            let found = self
                .withheld
                .iter()
                .find(|(file, _)| file.name == input.name);
            found.map(|(_, rows)| (*rows).clone()).unwrap_or_default()
        };
        let inputs = Vec::from_iter(self.inputs.iter().map(|it| (it, withheld_from(it))));
        let output = self.recipe.outputs.keys().next();
        let output = output.ok_or_else(|| Error::integrity("its contract names no output"))?;
        let to = scratch.work().join(path_from_text(output));
        let (error, output) = match menba_curation::execute(workspace, binding, &inputs, &to, store)
        {
            Ok(Outcome::Written(report)) => {
                let path = scratch.lineage().join("curation");
                fs::write(&path, report).cannot("write", &path)?;
                return Ok(Performed::default());
            }
            Ok(Outcome::Conflicts(error, lines)) => (error, lines),
            Err(error) if error.code().blames_data() => (error, String::new()),
            Err(error) => return Err(error),
        };
        Ok(Performed {
            sandbox: None,
            failure: Some((TerminalStatus::Failed, error)),
            output,
            used: None,
        })
    }
}
