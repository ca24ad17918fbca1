//! One suite of cases, run on each back end.
#![allow(clippy::unwrap_used)]

mod blobs;
mod ledger;
mod samples;
mod sqlite;
