//! Runs one command in a scratch folder, kept from all that it did not declare.
//!
//! Landlock confines files, and a network namespace confines traffic. Both are settled before the
//! command starts, and it does not start if either then fails: the level that is reported is the
//! level that was enforced.

mod accesses;
mod confine;
mod environment;
mod grants;
mod job;
mod memory;
mod seal;
mod shell;
#[allow(unsafe_code)]
mod spawn;
#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests;
#[allow(unsafe_code)]
mod trace;
mod used;
mod watch;

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::{fs, process};

pub use accesses::Accesses;
use confine::Support;
use grants::Grants;
pub use grants::{is_environment, is_installation, locate_tool, search_path};
pub use job::{Job, Mount, Outcome, SHELL};
use menba_model::vocabulary::TerminalStatus;
use menba_model::{Error, IoContext, Result};
use menba_pipeline::{Command, Execution, SandboxMode};
use trace::Tracer;
use watch::Ending;

/// Returns once the command and every process that it started have ended.
///
/// A command that fails or cannot start is an [`Outcome`]. A sandbox that is required and cannot be
/// had is an error.
pub fn execute(job: Job<'_>) -> Result<Outcome> {
    execute_with(&job, support_for(job.execution))
}

pub fn can_mount(execution: &Execution) -> bool {
    support_for(execution).can_mount()
}

/// Whether the command can be kept from every file and every socket outside its folder.
pub fn can_seal(execution: &Execution) -> bool {
    support_for(execution).landlock && seal::seal(false).is_some()
}

fn support_for(execution: &Execution) -> Support {
    match execution.sandbox {
        SandboxMode::Off => Support::NONE,
        SandboxMode::Best | SandboxMode::Required => Support::detect(),
    }
}

fn execute_with(job: &Job<'_>, support: Support) -> Result<Outcome> {
    if job.execution.sandbox == SandboxMode::Required {
        support.require_full()?;
    }
    let level = support.level();
    let grants = Grants::for_job(job)?;
    let links = Links::make(job, &grants)?;
    let before = fingerprints(job.read_only)?;

    let argv = match &job.execution.command {
        Command::Shell(script) if job.stops_at_failure => {
            vec![
                SHELL.into(),
                "-c".into(),
                shell::stopping_at_failure(script),
            ]
        }
        Command::Shell(script) => vec![SHELL.into(), "-c".into(), script.clone()],
        Command::Argv(argv) => argv.clone(),
    };
    let program = argv.first().map_or("", String::as_str);
    let (output, printer) = std::io::pipe().cannot("make a pipe for", program)?;
    let mut command = process::Command::new(program);
    command
        .args(argv.iter().skip(1))
        .current_dir(job.work)
        .env_clear()
        .envs(environment::for_job(job, &grants, links.bin.path(), level)?)
        .stdin(Stdio::null())
        .stdout(printer.try_clone().cannot("make a pipe for", program)?)
        .stderr(printer);
    let mut confinement = support.confinement(job, &grants)?;
    let tracing = job.watch.then(Tracer::start).transpose();
    let (tracer, tracee) = tracing.cannot("watch", program)?.unzip();
    confinement.tracee = tracee;
    let supervised = match spawn::supervised(command, confinement) {
        Ok(supervised) => supervised,
        Err(cause) => {
            let exit = format!("could not start `{program}`: {cause}");
            return Ok(Outcome {
                status: TerminalStatus::Failed,
                exit,
                level,
                tail: String::new(),
                used: None,
                asked: None,
            });
        }
    };
    let (ending, tail) = watch::until_end(supervised, output, job).cannot("watch", program)?;

    let (status, exit) = match ending {
        Ending::Exited(status) if status.success() => match changed(&before) {
            Some(path) => {
                let path = path.strip_prefix(job.work).unwrap_or(path).display();
                (
                    TerminalStatus::Failed,
                    format!("changed `{path}`, which it may only read"),
                )
            }
            None => (TerminalStatus::Succeeded, describe(status)),
        },
        Ending::Exited(status) => (TerminalStatus::Failed, describe(status)),
        Ending::Lost => (
            TerminalStatus::Failed,
            "lost the process that watched it".to_owned(),
        ),
        Ending::Cancelled => (TerminalStatus::Interrupted, "was interrupted".to_owned()),
        Ending::OverTime(limit) => (
            TerminalStatus::TimedOut,
            format!("ran past its time limit of {limit:?}"),
        ),
        Ending::OverMemory(limit) => (
            TerminalStatus::Failed,
            format!(
                "used more than its memory limit of {} MB",
                limit / 1_000_000
            ),
        ),
    };
    let asked = tracer.and_then(Tracer::finish);
    Ok(Outcome {
        status,
        exit,
        level,
        tail,
        used: (asked.as_ref()).map(|all| used::outside_scratch(all, job, &grants, level)),
        asked,
    })
}

fn describe(status: ExitStatus) -> String {
    match (status.code(), status.signal()) {
        (Some(code), _) => format!("exited with status {code}"),
        (None, signal) => format!("was killed by signal {}", signal.unwrap_or_default()),
    }
}

/// The links that make `menba` and the project's own tools reachable while the command runs.
struct Links {
    bin: tempfile::TempDir,
    tools: Vec<PathBuf>,
}

impl Links {
    fn make(job: &Job<'_>, grants: &Grants) -> Result<Self> {
        let bin = tempfile::tempdir_in(job.scratch).cannot("make a folder in", job.scratch)?;
        let mut links = Self {
            bin,
            tools: Vec::new(),
        };
        if let Some(menba) = job.menba {
            std::os::unix::fs::symlink(menba, links.bin.path().join("menba"))
                .cannot("link", menba)?;
        }
        for tool in &grants.tools {
            let Ok(inside) = tool.strip_prefix(job.root) else {
                continue;
            };
            let link = job.work.join(inside);
            if inside.iter().any(|part| part == "..") || link.exists() {
                continue;
            }
            fs::create_dir_all(link.parent().unwrap_or(job.work))
                .cannot("make the folder of", &link)?;
            std::os::unix::fs::symlink(tool, &link).cannot("link", tool)?;
            links.tools.push(link);
        }
        Ok(links)
    }
}

impl Drop for Links {
    fn drop(&mut self) {
        for link in &self.tools {
            // A link that stays goes with the scratch folder.
            let _ = fs::remove_file(link);
        }
    }
}

/// A file's inode, size and mode, and the times of its last change.
type Fingerprint = (u64, u64, u32, [i64; 4]);

fn fingerprint(path: &Path) -> std::io::Result<Fingerprint> {
    let file = fs::symlink_metadata(path)?;
    let times = [
        file.mtime(),
        file.mtime_nsec(),
        file.ctime(),
        file.ctime_nsec(),
    ];
    Ok((file.ino(), file.size(), file.mode(), times))
}

/// Landlock cannot make a file read-only inside a folder that is writable, and a file's owner can
/// always change its mode. So a change is detected, at every level.
fn fingerprints(read_only: &[PathBuf]) -> Result<Vec<(PathBuf, Fingerprint)>> {
    let mut files = Vec::new();
    for entry in read_only.iter().flat_map(walkdir::WalkDir::new) {
        let entry = entry.map_err(|cause| {
            Error::io(format!("cannot list a step's inputs: {cause}")).caused_by(cause)
        })?;
        if !entry.file_type().is_dir() {
            let fingerprint = fingerprint(entry.path()).cannot("read", entry.path())?;
            files.push((entry.into_path(), fingerprint));
        }
    }
    Ok(files)
}

fn changed(before: &[(PathBuf, Fingerprint)]) -> Option<&Path> {
    let changed = before
        .iter()
        .find(|(path, then)| fingerprint(path).ok() != Some(*then));
    changed.map(|(path, _)| path.as_path())
}
