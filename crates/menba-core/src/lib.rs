//! A provenance ledger and release gate for data, as a library.

mod fetch;
mod git;
mod init;
mod pipeline;
mod rules;
mod sandbox;

pub use init::{Drafted, init};
pub use pipeline::pipeline_schema;
