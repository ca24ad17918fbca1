//! What the rules are evaluated on, and what comes of it.

use std::sync::Arc;

use menba_closure::graph::{Account, File, Untested};
use menba_model::{AssertionId, Digest, Result};
use menba_pipeline::Step;
use menba_records::{Bytes, Dataset, LineageTable, RecordSet};
use serde::{Deserialize, Serialize};

/// Changes whenever the same rules could give another account of the same bytes.
pub const VERSION: &str = "menba-rules-v2";

/// Keeps what was read of a shard, for a later evaluation. It may forget anything.
pub trait Memo: Sync {
    fn recall(&self, key: Digest) -> Option<Vec<u8>>;
    fn keep(&self, key: Digest, bytes: &[u8]);
}

/// Puts a blob in the ledger.
pub type Store<'a> = &'a dyn Fn(&[u8]) -> Result<Digest>;

/// One run of a step. Files are found by name.
pub struct Job<'a> {
    pub step: &'a Step,
    pub inputs: &'a [Input<'a>],
    pub outputs: &'a [Output<'a>],
    pub reports: &'a [Report],
    /// One for each `by: experiment` rule.
    pub found: &'a [Found],
    /// The assertion of that name, if there is one.
    pub assertion: &'a dyn Fn(&str) -> Result<Option<AssertionId>>,
    pub store: Store<'a>,
    pub memo: Option<&'a dyn Memo>,
}

pub struct Input<'a> {
    pub file: &'a File,
    /// The original, with its withdrawn records.
    pub dataset: Arc<Dataset>,
    /// Each withdrawal's assertion, and the rows that it kept from the step.
    pub withdrawn: Vec<(AssertionId, RecordSet)>,
}

pub struct Output<'a> {
    pub file: &'a File,
    pub dataset: Arc<Dataset>,
}

/// A file that the step left in `$MENBA_LINEAGE`.
pub struct Report {
    /// Its path in that folder.
    pub name: String,
    pub bytes: Bytes,
}

/// The edges that an experiment found between an output and an input.
#[derive(Clone)]
pub struct Found {
    pub output: String,
    pub input: String,
    pub edges: Arc<LineageTable>,
    /// The output's rows that no single record of the input makes.
    pub undecoded: RecordSet,
    /// Why the input could not be varied.
    pub failed: Option<Untested>,
}

impl Found {
    pub fn failed(output: &str, input: &str, why: Untested) -> Self {
        Self {
            output: output.to_owned(),
            input: input.to_owned(),
            edges: Arc::new(LineageTable::from_pairs([])),
            undecoded: RecordSet::new(),
            failed: Some(why),
        }
    }
}

#[derive(Debug)]
pub struct Evaluation {
    pub account: Account,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    pub message: String,
    /// May hold several lines of YAML.
    pub hint: String,
}
