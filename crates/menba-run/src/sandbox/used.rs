//! Picks, from all that a command opened, what it took from the machine.

use std::collections::BTreeSet;
use std::path::PathBuf;

use menba_model::vocabulary::SandboxLevel;

use crate::sandbox::grants::Grants;
use crate::sandbox::{Accesses, Job};

/// Those of the files that the command could open which outlast its scratch folder.
pub(super) fn outside_scratch(
    all: &Accesses,
    job: &Job<'_>,
    grants: &Grants,
    level: SandboxLevel,
) -> Accesses {
    let scratch = job
        .scratch
        .canonicalize()
        .unwrap_or_else(|_| job.scratch.to_owned());
    let real_work = job
        .work
        .canonicalize()
        .unwrap_or_else(|_| job.work.to_owned());
    let lasting = |mut path: PathBuf, is_program: bool| {
        let inside = [job.work, &real_work]
            .into_iter()
            .find_map(|work| path.strip_prefix(work).ok());
        let in_project = inside.map(|inside| job.root.join(inside));
        let is_in_tool = |path: &PathBuf| grants.tools.iter().any(|tool| path.starts_with(tool));
        let is_in_scratch = path.starts_with(job.scratch) || path.starts_with(&scratch);
        if let Some(linked) = in_project.filter(is_in_tool) {
            path = linked;
        } else if is_in_scratch && (is_program || path.iter().any(|part| part == "..")) {
            path = path.canonicalize().ok()?;
        } else if is_in_scratch {
            return None;
        }
        let real = path.canonicalize().ok()?;
        let is_allowed = level == SandboxLevel::None || grants.is_granted(&real);
        (is_allowed && !real.starts_with(&scratch)).then_some(path)
    };
    let keep = |paths: &BTreeSet<PathBuf>, is_program| {
        paths
            .iter()
            .filter_map(|path| lasting(path.clone(), is_program))
            .collect()
    };
    Accesses {
        executed: keep(&all.executed, true),
        read: keep(&all.read, false),
        listed: keep(&all.listed, false),
        written: BTreeSet::new(),
    }
}
