//! Evaluates a step's `from` and `excluded` rules on the exact bytes of one run.
//!
//! The reports are parsed first, since they decide which fields are needed. Then each file is
//! scanned once, and everything else works on the values in memory. Rows are always those of the
//! original files; only `StepFile` knows how the step, given no withdrawn records, numbered them.

mod column;
mod duplicates;
mod evaluate;
mod facts;
mod file;
mod held;
mod index;
pub mod infer;
mod intake;
mod job;
mod join;
mod links;
mod members;
mod near;
mod outcome;
mod report;
mod shards;
mod spans;
#[cfg(test)]
mod tests;
pub mod trial;
mod values;

pub use evaluate::evaluate;
pub use job::{Evaluation, Input, Job, Memo, Output, Report, Store, VERSION, Warning};
pub use members::{store_set, store_table};
