//! Tests of the `menba` binary, run as a user would run it.
#![allow(clippy::unwrap_used, clippy::print_stdout)]

mod init;
#[cfg(target_os = "linux")]
mod sandbox;
mod support;
