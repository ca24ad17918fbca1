//! A provenance ledger and release gate for data, as a library.

mod fetch;
mod git;
mod pipeline;
mod rules;
mod sandbox;
