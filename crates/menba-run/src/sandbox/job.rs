//! A command to confine, and how it ended.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use menba_model::vocabulary::{SandboxLevel, TerminalStatus};
use menba_pipeline::Execution;

use crate::sandbox::accesses::Accesses;

pub const SHELL: &str = "/bin/sh";

/// Every path is absolute.
pub struct Job<'a> {
    pub execution: &'a Execution,
    /// Whether a shell script stops at its first failure.
    pub stops_at_failure: bool,
    /// Whether to note what the command runs and opens. It then cannot gain privileges or use a debugger.
    pub watch: bool,
    /// The project.
    pub root: &'a Path,
    /// The only folder that the command may write. It holds the next four, which exist.
    pub scratch: &'a Path,
    /// Where the command starts.
    pub work: &'a Path,
    pub home: &'a Path,
    pub tmp: &'a Path,
    pub lineage: &'a Path,
    /// Files and folders in `work`. A command that changes one of these files fails.
    pub read_only: &'a [PathBuf],
    /// Empty unless [`can_mount`].
    pub mounts: &'a [Mount],
    /// Sources, outputs, keys and blobs: out of reach even inside a system folder or a tool.
    pub hidden: &'a [PathBuf],
    /// The user's environment. It locates interpreters, and little of it reaches the command.
    pub environment: &'a BTreeMap<String, String>,
    /// The program that the command finds as `menba`.
    pub menba: Option<&'a Path>,
    /// Whether it may open no socket that leads outside. False unless [`can_seal`].
    pub is_sealed: bool,
    pub cancel: &'a AtomicBool,
    /// Takes each line of the command's standard output and standard error.
    pub on_output: &'a dyn Fn(&str),
}

/// A file that the command sees, and cannot change, in place of an empty one in `work`.
#[derive(Clone)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub struct Mount {
    pub file: PathBuf,
    pub at: PathBuf,
}

#[derive(Debug)]
pub struct Outcome {
    pub status: TerminalStatus,
    /// Completes "the command ...", as in "exited with status 1".
    pub exit: String,
    pub level: SandboxLevel,
    /// The last lines that it printed.
    pub tail: String,
    /// What it ran and read outside its scratch folder. Absent if it was not watched.
    pub used: Option<Accesses>,
    /// All that it asked for, granted or not.
    pub asked: Option<Accesses>,
}
