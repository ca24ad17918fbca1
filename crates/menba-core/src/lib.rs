//! A provenance ledger and release gate for data, as a library.

mod pipeline;
mod rules;
mod sandbox;
