//! The edges of `by: experiment` rules, found once for each execution.

use std::collections::BTreeMap;
use std::sync::Arc;

use menba_closure::Evidence;
use menba_closure::graph::{File, Members, Untested};
use menba_lineage::trial::{self, Found, Trials};
use menba_model::rows::CacheEntry;
use menba_model::{Digest, Result, canonical};
use menba_pipeline::{FromRule, Output, Selector, Step};
use menba_records::Profile;
use menba_store::Select;
use menba_workspace::history::recorded_run::RecordedRun;

use crate::recipe::Plan;
use crate::rerun::Reruns;
use crate::runner::Runner;

const CACHE: &str = "experiment";

/// The outputs of a step that have `by: experiment` for this input.
fn outputs_by_experiment<'a>(step: &'a Step, input: &str) -> impl Iterator<Item = &'a Output> {
    step.outputs.values().filter(move |output| {
        let rule = output.from.get(input);
        matches!(rule, Some(FromRule::Records(rule)) if rule.by == Selector::Experiment)
    })
}

/// What each `by: experiment` rule of a step gives if the step cannot be rerun.
pub(crate) fn all_failed(step: &Step, why: Untested) -> Vec<Found> {
    let mut found = Vec::new();
    for input in step.inputs.iter().map(|input| &input.name) {
        let outputs = outputs_by_experiment(step, input);
        found.extend(outputs.map(|output| Found::failed(&output.file.name, input, why)));
    }
    found
}

impl Runner<'_> {
    pub(crate) fn experiment(
        &self,
        plan: &Plan<'_>,
        recorded: &RecordedRun,
        inputs: &[menba_lineage::Input<'_>],
        outputs: &[menba_lineage::Output<'_>],
    ) -> Result<Vec<Found>> {
        let (step, mut names) = (plan.step, plan.inputs.iter().map(|input| &input.name));
        if names.all(|input| outputs_by_experiment(step, input).next().is_none()) {
            return Ok(Vec::new());
        }
        let written = outputs.iter().map(|output| output.file.clone());
        let files = [plan.inputs.clone(), written.collect()];
        match Reruns::new(
            self.workspace,
            self.pipeline,
            step,
            recorded,
            files,
            self.observer,
        )? {
            Ok(reruns) => reruns.find_edges(&Trials::new(inputs, outputs, &reruns), step),
            Err(why) => Ok(all_failed(step, why)),
        }
    }
}

impl Reruns<'_> {
    /// The edges of each `by: experiment` rule of `step`. The ledger remembers them.
    pub fn find_edges(&self, trials: &Trials<'_>, step: &Step) -> Result<Vec<Found>> {
        let mut found = Vec::new();
        for input in step.inputs.iter().map(|input| &input.name) {
            let mut unknown = Vec::new();
            for output in outputs_by_experiment(step, input) {
                match self.recall(input, output)? {
                    Some(known) => found.push(known),
                    None => unknown.push(output),
                }
            }
            if unknown.is_empty() {
                continue;
            }
            let asked = unknown.iter().map(|it| (&*it.file.name, &*it.context));
            let new = trials.experiment(input, &Vec::from_iter(asked))?;
            for (output, new) in unknown.iter().zip(new) {
                if new.failed.is_none() {
                    self.remember(self.key(input, output), &new)?;
                }
                found.push(new);
            }
        }
        Ok(found)
    }

    fn key(&self, input: &str, output: &Output) -> Digest {
        // A key names records, and moves none.
        let cut = |file: &File| Profile {
            key: Vec::new(),
            ..file.profile.clone()
        };
        let files = self.inputs.iter().chain(&self.outputs);
        let profiles = files.map(|file| (&file.name, cut(file)));
        let profiles: BTreeMap<_, _> = profiles.collect();
        let rule = (input, &output.file.name, &output.context);
        canonical::root(trial::VERSION, &(self.execution_run, profiles, rule))
    }

    /// `gc` may have removed the blobs of an earlier experiment.
    fn recall(&self, input: &str, output: &Output) -> Result<Option<Found>> {
        let entry = Select::all()
            .eq(CacheEntry::NAMESPACE, CACHE)
            .eq(CacheEntry::KEY, self.key(input, output));
        let Some(entry) = self.workspace.ledger().first(entry)? else {
            return Ok(None);
        };
        let [edges, undecoded]: [Members; 2] = canonical::parse(entry.value.as_bytes())?;
        for blob in [edges.blob, undecoded.blob].into_iter().flatten() {
            if !self.workspace.blobs().contains(blob)? {
                return Ok(None);
            }
        }
        let evidence = self.workspace.evidence();
        Ok(Some(Found {
            output: output.file.name.clone(),
            input: input.to_owned(),
            edges: evidence.table(&edges)?,
            undecoded: Arc::unwrap_or_clone(evidence.set(&undecoded)?),
            failed: None,
        }))
    }

    fn remember(&self, key: Digest, found: &Found) -> Result<()> {
        let batch = self.workspace.blobs().batch()?;
        let store = |blob: &[u8]| Ok(batch.put_bytes(blob)?.digest);
        let stored = [
            menba_lineage::store_table(&store, &found.edges)?,
            menba_lineage::store_set(&store, &found.undecoded)?,
        ];
        batch.commit()?;
        self.workspace.ledger().write(|tx| {
            tx.put(&CacheEntry {
                namespace: CACHE.into(),
                key,
                run_id: None,
                value: canonical::to_string(&stored),
            })
        })
    }
}
