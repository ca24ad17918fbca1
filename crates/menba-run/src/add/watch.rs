//! Runs a command on a copy of the project, as a step would run, and notes the files that it uses.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use menba_model::vocabulary::TerminalStatus;
use menba_model::{Code, Error, Result};
use menba_pipeline::{Command, Execution, Limits, Observed, SandboxMode};
use menba_records::path_to_text;
use menba_workspace::{Event, Observer, Settings};

use super::copy::Copy;
use crate::sandbox::{self, Accesses, Job, Outcome};
use crate::scratch::secrets;

const TASK: &str = "add";

pub(super) struct Watched {
    root: PathBuf,
    copy: Copy,
    asked: Accesses,
    tools: Vec<String>,
}

/// What differs between two tries of a command.
#[derive(Clone, Copy)]
struct Attempt {
    /// Whether `make` takes every target for stale. One that downloads then fails.
    remakes: bool,
    /// Whether it gets the project's environments that it does not name, as a Makefile may.
    has_every_tool: bool,
}

/// A command that fails is tried again only if a target or a tool may be the cause.
pub(super) fn watch(
    root: &Path,
    settings: &Settings,
    line: &str,
    observer: &dyn Observer,
) -> Result<Watched> {
    let mut attempt = Attempt {
        remakes: true,
        has_every_tool: false,
    };
    loop {
        observer.phase(TASK, "copying the project");
        let copy = Copy::of(root, observer)?;
        let mut tools = copy.environments.clone();
        tools.retain(|it| {
            attempt.has_every_tool || it.ends_with("node_modules") || line.contains(it)
        });
        observer.phase(TASK, "running");
        let execution = execution(line, &tools, attempt);
        let outcome = execute(root, settings, &copy, &execution, observer)?;
        observer.check_cancelled()?;
        let has_failed = outcome.status != TerminalStatus::Succeeded;
        let asked = outcome.asked.ok_or_else(|| {
            let message = "this system does not let menba watch which files a command opens";
            Error::refused(Code::StepFailed, message)
                .with_hint("run `menba init`, and write the step into menba.yaml yourself")
        })?;
        let is_make = |program: &PathBuf| program.ends_with("make") || program.ends_with("gmake");
        let message = if !has_failed {
            return Ok(Watched {
                root: root.into(),
                copy,
                asked,
                tools,
            });
        } else if tools.len() < copy.environments.len() {
            attempt.has_every_tool = true;
            "the command failed; trying it with the project's environments"
        } else if attempt.remakes && asked.executed.iter().any(is_make) {
            attempt.remakes = false;
            "the command failed; trying it without remaking the targets that are there"
        } else {
            let message = format!("the command {}", outcome.exit);
            return Err(
                Error::refused(Code::StepFailed, message).with_hint(cure(root, &copy, &asked))
            );
        };
        observer.event(Event::Note { message });
    }
}

fn execution(line: &str, tools: &[String], attempt: Attempt) -> Execution {
    let remake = attempt.remakes.then(|| ("MAKEFLAGS".into(), "B".into()));
    Execution {
        foreach: None,
        command: Command::Shell(line.into()),
        env: remake.into_iter().collect(),
        tools: tools.to_vec(),
        limits: Limits::default(),
        deterministic: true,
        sandbox: SandboxMode::Best,
    }
}

fn execute(
    root: &Path,
    settings: &Settings,
    copy: &Copy,
    execution: &Execution,
    observer: &dyn Observer,
) -> Result<Outcome> {
    let [home, tmp, lineage] = ["home", "tmp", "lineage"].map(|name| copy.folder().join(name));
    sandbox::execute(Job {
        execution,
        stops_at_failure: true,
        watch: true,
        root,
        scratch: copy.folder(),
        work: &copy.work,
        home: &home,
        tmp: &tmp,
        lineage: &lineage,
        read_only: &[],
        mounts: &[],
        hidden: &secrets(settings),
        environment: &settings.environment,
        menba: settings.executable.as_deref(),
        is_sealed: false,
        cancel: observer.cancelled(),
        on_output: &|line| observer.event(Event::Output { step: TASK, line }),
    })
}

fn cure(root: &Path, copy: &Copy, asked: &Accesses) -> String {
    let paths = asked.read.iter().chain(&asked.written);
    let mut own = paths.filter_map(|path| path.strip_prefix(root).ok());
    match own.find(|path| copy.had(&path_to_text(path))) {
        Some(path) => format!(
            "it names `{}` by an absolute path; a step runs on copies, so use the path from the project's folder",
            path.display()
        ),
        None => "it runs as a step does: on a copy of this folder, with no network, no other data and few environment variables".into(),
    }
}

impl Watched {
    pub fn observed<'a>(&'a self, command: &'a str) -> Observed<'a> {
        let asked = &self.asked;
        let inside = |paths: &'a BTreeSet<PathBuf>| paths.iter().filter_map(|it| self.inside(it));
        let existing = |paths| BTreeSet::from_iter(inside(paths).filter(|it| self.copy.had(it)));
        let is_used = |tool: &&String| {
            let places = [self.root.join(tool), self.copy.work.join(tool)];
            let mut paths = asked.executed.iter().chain(&asked.read);
            paths.any(|path| places.iter().any(|place| path.starts_with(place)))
        };
        Observed {
            command,
            copy: &self.copy.work,
            read: &existing(&asked.read) | &existing(&asked.executed),
            executed: existing(&asked.executed),
            written: self.copy.written(),
            listed: inside(&asked.listed).collect(),
            tools: self.tools.iter().filter(is_used).cloned().collect(),
        }
    }

    /// The copy has no links, so `..` is resolved by the names alone.
    fn inside(&self, path: &Path) -> Option<String> {
        let mut plain = PathBuf::new();
        for part in path.components() {
            match part {
                Component::ParentDir => drop(plain.pop()),
                name => plain.push(name),
            }
        }
        plain.strip_prefix(&self.copy.work).ok().map(path_to_text)
    }
}
