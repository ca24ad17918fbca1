//! Tests of the `menba` binary, run as a user would run it.
#![allow(clippy::unwrap_used, clippy::print_stdout)]

mod corpus;
mod diff;
mod history;
mod authority;
mod check;
mod gate_support;
mod init;
mod queries;
mod run;
mod run_faults;
#[cfg(target_os = "linux")]
mod sandbox;
mod privacy;
mod publish;
mod rights;
mod support;
#[cfg(feature = "team")]
mod team;
mod upkeep;
