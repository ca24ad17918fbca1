//! Remembers executions, so that the same work is done once.

use menba_closure::graph::Part;
use menba_model::rows::CacheEntry;
use menba_model::vocabulary::{ExecutorClass, TerminalStatus};
use menba_model::{ErrorKind, Result, RunId};
use menba_pipeline::FileSpec;
use menba_records::{Dataset, Shard};
use menba_store::Select;
use menba_workspace::Event;
use menba_workspace::history::artifact::Artifact;
use menba_workspace::history::recorded_run::{RecordedRun, RunDetails, record_run};
use menba_workspace::history::recording::{Contract, Occurrence};

use crate::environment::{self, Footprint};
use crate::recipe::Plan;
use crate::runner::Runner;
use crate::same_records::first_difference;
use crate::trial::varied_cure;

const CACHE: &str = "execution";

impl Runner<'_> {
    /// Whether the step would run with the programs and packages of this real execution.
    pub(crate) fn has_environment_of(&self, plan: &Plan<'_>, run: RunId) -> Result<bool> {
        Ok(self
            .environments
            .changes(&plan.recipe.action, run)?
            .is_empty())
    }

    /// Of the same recipe on the same bytes, with the same programs and packages.
    fn last_execution(&self, plan: &Plan<'_>) -> Result<Option<RecordedRun>> {
        let cached = Select::all()
            .eq(CacheEntry::NAMESPACE, CACHE)
            .eq(CacheEntry::KEY, plan.execution());
        let entry = self.workspace.ledger().first(cached)?;
        match entry.and_then(|entry| entry.run_id) {
            Some(run) if self.has_environment_of(plan, run)? => {
                RecordedRun::load(self.workspace, run).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The outputs of a deterministic step that its last execution gave other bytes. Warns of them.
    pub(crate) fn varied(&self, plan: &Plan<'_>, outputs: &[Artifact]) -> Result<Vec<String>> {
        let last = self.last_execution(plan)?;
        let Some(last) = last.filter(|_| plan.contract.deterministic) else {
            return Ok(Vec::new());
        };
        let (mut varied, step) = (Vec::new(), &plan.step.name);
        for output in outputs {
            let mut earlier = last.artifacts.iter().map(|(_, artifact)| artifact);
            if let Some(earlier) = earlier.find(|it| it.path == output.path)
                && earlier.sha256() != output.sha256()
                && !self.differ_only_in_stamps(plan, [earlier, output])?
            {
                varied.push(output.path.clone());
            }
        }
        for path in &varied {
            self.observer.event(Event::Warning {
                message: &format!(
                    "`{step}` is not deterministic: it gave `{path}` other bytes on the same inputs and code, which blocks a release"
                ),
                hint: Some(&varied_cure(step)),
            });
        }
        Ok(varied)
    }

    /// Whether a format that notes the time of writing has the same records in both.
    fn differ_only_in_stamps(&self, plan: &Plan<'_>, makings: [&Artifact; 2]) -> Result<bool> {
        let evidence = self.workspace.evidence();
        let open = |artifact: &Artifact, spec: &FileSpec| {
            let shard = |part: &Part| {
                let (path, bytes) = (part.path.clone(), evidence.bytes(part, true)?);
                Ok(Shard {
                    path,
                    bytes,
                    index: None,
                })
            };
            let shards = artifact.parts.iter().map(shard).collect::<Result<_>>()?;
            let profile = artifact.reading(spec, |part| evidence.bytes(part, true))?;
            Ok(Dataset::new(&spec.name, profile, shards))
        };
        let is_same = |spec: &FileSpec| -> Result<bool> {
            let [then, now]: [Result<Dataset>; 2] = makings.map(|it| open(it, spec));
            Ok(first_difference(&then?, &now?)?.is_none())
        };
        let specs = plan.step.outputs.values().map(|output| &output.file);
        for spec in specs.filter(|spec| spec.path == makings[0].path) {
            match spec.profile.has_unstable_bytes().then(|| is_same(spec)) {
                Some(Ok(true)) => {}
                Some(Err(error)) if error.kind() == ErrorKind::Integrity => return Err(error),
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Takes over an earlier execution of a deterministic step on the same bytes, by anyone.
    pub(crate) fn reuse(&self, plan: &Plan<'_>) -> Result<Option<RecordedRun>> {
        let Some(real) = self.last_execution(plan)? else {
            return Ok(None);
        };
        if !real.is_stored(self.workspace)? {
            return Ok(None);
        }
        let run = Occurrence {
            executor: ExecutorClass::Reused,
            reuses: Some(real.row.id),
            sandbox: real.row.sandbox,
            contract: Contract::load(self.workspace, real.row.contract_id)?,
            ..self.begin(plan)
        };
        if (run.input_root(), &run.label, &run.project)
            == (real.row.input_root, &real.row.step, &real.row.project)
        {
            return Ok(Some(real));
        }
        let outputs: Vec<Artifact> = real
            .artifacts
            .into_iter()
            .map(|(_, artifact)| artifact)
            .collect();
        self.workspace
            .ledger()
            .write(|tx| record_run(tx, &run, TerminalStatus::Succeeded, &outputs, &real.details))?;
        RecordedRun::load(self.workspace, run.id).map(Some)
    }

    /// Records an execution whose blobs are stored, so that it can be reused.
    pub(crate) fn succeed(
        &self,
        plan: &Plan<'_>,
        run: &Occurrence,
        outputs: &[Artifact],
        details: &RunDetails,
        footprint: Option<&Footprint>,
    ) -> Result<RecordedRun> {
        self.workspace.ledger().write(|tx| {
            record_run(tx, run, TerminalStatus::Succeeded, outputs, details)?;
            if let Some(footprint) = footprint {
                environment::remember(tx, run.id, footprint)?;
            }
            tx.put(&CacheEntry {
                namespace: CACHE.into(),
                key: plan.execution(),
                run_id: Some(run.id),
                value: "null".into(),
            })
        })?;
        RecordedRun::load(self.workspace, run.id)
    }
}
