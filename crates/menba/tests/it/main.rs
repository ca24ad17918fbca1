//! Tests of the `menba` binary, run as a user would run it.
#![allow(clippy::unwrap_used, clippy::print_stdout)]

mod corpus;
mod diff;
mod history;
mod init;
mod queries;
mod run;
mod run_faults;
#[cfg(target_os = "linux")]
mod sandbox;
mod support;
#[cfg(feature = "team")]
mod team;
mod upkeep;
