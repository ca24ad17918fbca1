//! The recorded run that trials and experiments start from.

use std::sync::{Arc, Mutex};

use menba_closure::graph::Untested;
use menba_model::{Error, Result};
use menba_records::RecordSet;
use rand::SeedableRng;
use rand::rngs::StdRng;
use xxhash_rust::xxh3::xxh3_64;

use super::rerun::{Given, Replica, Rerun};
use crate::job::{Input, Output};

/// One run of a step, ready to be tried with any number of claims.
pub struct Trials<'a> {
    pub(super) inputs: &'a [Input<'a>],
    pub(super) outputs: &'a [Output<'a>],
    pub(super) rerun: &'a dyn Rerun,
    control: Mutex<Option<Result<Arc<Replica>, Untested>>>,
}

impl<'a> Trials<'a> {
    pub fn new(inputs: &'a [Input<'a>], outputs: &'a [Output<'a>], rerun: &'a dyn Rerun) -> Self {
        Self {
            inputs,
            outputs,
            rerun,
            control: Mutex::default(),
        }
    }

    pub(super) fn input(&self, name: &str) -> Result<&'a Input<'a>> {
        let found = self.inputs.iter().find(|input| input.file.name == name);
        found.ok_or_else(|| Error::integrity(format!("the run has no input `{name}`")))
    }

    pub(super) fn output(&self, name: &str) -> Result<&'a Output<'a>> {
        let found = self.outputs.iter().find(|output| output.file.name == name);
        found.ok_or_else(|| Error::integrity(format!("the run has no output `{name}`")))
    }

    /// The rows of an input that the recorded run was given.
    pub(super) fn rows_of(&self, input: &str) -> Result<RecordSet> {
        let input = self.input(input)?;
        let mut rows = RecordSet::all(input.file.records);
        for (_, withdrawn) in &input.withdrawn {
            rows -= withdrawn;
        }
        Ok(rows)
    }

    /// The same for the same bytes, and another for each `subject`.
    pub(super) fn random(&self, subject: &str) -> StdRng {
        let inputs = self.inputs.iter().map(|input| input.file);
        let files = inputs.chain(self.outputs.iter().map(|output| output.file));
        let mut digests: Vec<String> = files.map(|file| file.sha256.to_string()).collect();
        digests.sort_unstable();
        StdRng::seed_from_u64(xxh3_64((digests.concat() + subject).as_bytes()))
    }

    /// A rerun on every record, made once: what differs there is not the fault of a claim.
    pub(super) fn control(&self) -> Result<Result<Arc<Replica>, Untested>> {
        let mut control = self.control.lock().expect("no holder panics");
        if let Some(made) = &*control {
            return Ok(made.clone());
        }
        let made = self.rerun.rerun(&Given::new(), "trial on every record")?;
        Ok(control.insert(made.map(Arc::new)).clone())
    }
}
