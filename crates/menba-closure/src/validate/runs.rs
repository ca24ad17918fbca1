//! Runs are complete, checks passed on these outputs, and terminals can be had again.

use std::collections::HashSet;

use menba_model::FileId;
use menba_model::vocabulary::BlockingSet::{
    CountOrRootDisagreements, IncompleteRuns, UnverifiedTerminalSources,
};
use menba_model::vocabulary::{
    EvidenceClass, ExecutorClass, Limitation, RunKind, SandboxLevel, TerminalStatus,
};

use super::validator::Validator;
use crate::Finding;
use crate::graph::{Retention, Run, RunSeal};

impl Validator<'_> {
    pub(super) fn check_runs(&mut self) {
        let (graph, release) = (self.graph, self.release);
        for run in &graph.runs {
            if self.uses.runs.contains(&run.id) {
                self.check_execution(run);
                self.check_seal(run);
            }
            if self.uses.path.contains(&run.id) {
                self.check_every_input_is_linked(run);
            }
        }
        for id in &release.checks {
            let check = self.nodes.runs[id];
            let step = &check.step;
            if check.kind != RunKind::Validation {
                self.incomplete(
                    format!("the check `{step}` is not a validation"),
                    "give the step `kind: validation`",
                );
            } else if !check
                .inputs
                .iter()
                .any(|input| release.outputs.contains(&input.file))
            {
                self.incomplete(
                    format!("the check `{step}` did not read any of these exact outputs"),
                    "list the released outputs in its `inputs`, and run `menba run`",
                );
            }
        }
    }

    fn incomplete(&mut self, cause: String, cure: &str) {
        self.findings
            .push(Finding::new(IncompleteRuns, cause, cure));
    }

    fn check_execution(&mut self, run: &Run) {
        let step = &run.step;
        if run.status != TerminalStatus::Succeeded {
            let cause = format!("the run of `{step}` ended as `{}`", run.status);
            self.incomplete(cause, "mend the step, and run `menba run`");
        }
        if (run.executor == ExecutorClass::Reused) != run.reuses.is_some()
            || run.reuses == Some(run.id)
        {
            self.broken(
                IncompleteRuns,
                format!("the run of `{step}` does not name its real execution"),
            );
        }
        match run.sandbox {
            None if run.executor == ExecutorClass::Command => {
                self.broken(
                    IncompleteRuns,
                    format!("the run of `{step}` does not say what confined it"),
                );
            }
            Some(SandboxLevel::None)
                if !self
                    .release
                    .limitations
                    .contains(&Limitation::UnconfinedRun) =>
            {
                self.incomplete(
                    format!("`{step}` ran with no sandbox, so it may have read undeclared inputs"),
                    "run it again with `menba run --force` where a sandbox is enforced, \
                     or add `unconfined_run` to the release's `limitations`",
                );
            }
            Some(SandboxLevel::Files) => {
                _ = self.limitations.insert(Limitation::NetworkNotConfined)
            }
            _ => {}
        }
        if !run.deterministic {
            self.limitations.insert(Limitation::NondeterministicRun);
        }
    }

    fn check_seal(&mut self, run: &Run) {
        let step = &run.step;
        let Some(seal) = &run.seal else {
            if !self.is_public() {
                self.broken(
                    IncompleteRuns,
                    format!("the run of `{step}` has no contract"),
                );
            }
            return;
        };
        let artifact = |id: &FileId| (self.file(*id).artifact, self.file(*id).sha256);
        let inputs = RunSeal::root_of(run.inputs.iter().map(|input| artifact(&input.file)));
        let outputs = RunSeal::root_of(run.outputs.iter().map(artifact));
        for (side, agrees) in [
            ("inputs", inputs == seal.input_root),
            ("outputs", outputs == seal.output_root),
        ] {
            if !agrees {
                let cause = format!("the {side} of `{step}` are not those that its run recorded");
                self.broken(CountOrRootDisagreements, cause);
            }
        }
    }

    fn check_every_input_is_linked(&mut self, run: &Run) {
        let direct = run.account.links.iter().filter(|link| link.via.is_none());
        let linked: HashSet<(FileId, FileId)> =
            direct.map(|link| (link.output, link.input)).collect();
        for output in &run.outputs {
            let mut inputs = run.inputs.iter();
            if let Some(input) = inputs.find(|input| !linked.contains(&(*output, input.file))) {
                let (output, input) = (&self.file(*output).name, &self.file(input.file).name);
                let cause = format!(
                    "the run of `{}` does not say how `{output}` depends on `{input}`",
                    run.step
                );
                self.broken(IncompleteRuns, cause);
            }
        }
    }

    /// One valid source does not excuse another, so this holds for every input, cited or not.
    pub(super) fn check_terminals(&mut self) {
        let graph = self.graph;
        for file in graph
            .files
            .iter()
            .filter(|file| self.uses.files.contains(&file.id))
        {
            let Some(origin) = file.as_source() else {
                continue;
            };
            match origin.retention {
                Retention::Retained => {}
                Retention::Reacquirable => {
                    _ = self.limitations.insert(Limitation::UnretainedSource)
                }
                Retention::Unretained => self.findings.push(
                    Finding::new(
                        UnverifiedTerminalSources,
                        "its bytes are not retained, and cannot be fetched again",
                        "remove `retain: false`, or give the file a `fetch` URL",
                    )
                    .in_file(&file.name),
                ),
            }
            if origin.class == EvidenceClass::Restricted {
                self.limitations.insert(Limitation::RestrictedEvidence);
            }
        }
        let mut sources = graph.sources.iter();
        let is_private = |file| !graph.private_fields(file).is_empty();
        if self.release.profile.is_some()
            || graph.files.iter().any(is_private)
            || sources.any(|source| source.class == EvidenceClass::Restricted)
        {
            self.limitations.insert(Limitation::RestrictedEvidence);
        }
    }
}
