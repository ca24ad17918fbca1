//! What the rules are evaluated on, and what comes of it.

use std::sync::Arc;

use menba_closure::graph::{Account, File};
use menba_model::{AssertionId, Digest, Result};
use menba_pipeline::Step;
use menba_records::{Bytes, Dataset, RecordSet};
use serde::{Deserialize, Serialize};

/// Puts a blob in the ledger.
pub type Store<'a> = &'a dyn Fn(&[u8]) -> Result<Digest>;

/// One run of a step. Files are found by name.
pub struct Job<'a> {
    pub step: &'a Step,
    pub inputs: &'a [Input<'a>],
    pub outputs: &'a [Output<'a>],
    pub reports: &'a [Report],
    /// The assertion of that name, if there is one.
    pub assertion: &'a dyn Fn(&str) -> Result<Option<AssertionId>>,
    pub store: Store<'a>,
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
