//! Tests of the `menba` binary, run as a user would run it.
#![allow(clippy::unwrap_used, clippy::print_stdout)]

#[cfg(target_os = "linux")]
mod add;
mod altered_graph;
#[cfg(feature = "arch")]
mod arch;
mod as_saved;
mod authority;
mod capture;
mod check;
mod check_reuse;
mod corpus;
mod curation;
mod diff;
#[cfg(target_os = "linux")]
mod environment;
mod foreach;
mod gate_support;
mod history;
mod init;
mod own_files;
mod privacy;
mod privacy_evidence;
mod publish;
mod queries;
mod query_evidence;
mod query_figures;
mod readme;
mod rights;
mod rights_undeclared;
mod run;
mod run_faults;
#[cfg(target_os = "linux")]
mod sandbox;
mod spans;
mod steps_as_written;
mod support;
#[cfg(feature = "team")]
mod team;
mod upkeep;
