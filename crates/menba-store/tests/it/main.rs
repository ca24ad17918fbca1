//! One suite of cases, run on each back end.
#![allow(clippy::unwrap_used)]

mod blobs;
mod chunks;
mod ledger;
#[cfg(all(feature = "postgres", feature = "s3"))]
mod postgres;
#[cfg(all(feature = "postgres", feature = "s3"))]
mod s3;
mod samples;
#[cfg(all(feature = "postgres", feature = "s3"))]
mod services;
mod sqlite;
mod upgrade;
