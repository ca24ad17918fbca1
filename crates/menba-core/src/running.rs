//! `run` and `add`, with the takedowns that come before and after it.

use std::path::Path;

use menba_model::{Code, Error, Result};
use menba_pipeline::{AddOptions, Added, FILE_NAME, FileSpec, Pipeline};
use menba_run::{RunOptions, RunReport, Unwarned};
use menba_workspace::history::authority;
use menba_workspace::listing::{self, Shape};
use menba_workspace::state_folder::{LEDGER_FILE, STATE_FOLDER};
use menba_workspace::{Event, Observer, Settings, Workspace};

use crate::takedown::{erase_returned, honour_notices};

pub(crate) fn run(
    workspace: &Workspace,
    options: &RunOptions,
    observer: &dyn Observer,
) -> Result<RunReport> {
    honour_notices(workspace, observer)?;
    let before = workspace.last_selection_digest()?;
    let report = menba_run::run(workspace, options, observer);
    // Also after a failure, which has captured the sources all the same.
    match erase_returned(workspace, before) {
        Ok(files) => files.iter().for_each(|file| {
            observer.event(Event::Warning {
                message: &format!(
                    "`{file}` has erased records again; the ledger keeps it without them"
                ),
                hint: Some("remove them from the file"),
            });
        }),
        Err(error) => observer.event(Event::Warning {
            message: &format!("the ledger may hold erased records again: {error}"),
            hint: Some("run `menba erase`"),
        }),
    }
    report
}

/// Runs the earlier steps first if their outputs are not there, since the command may read them.
pub(crate) fn add(
    root: &Path,
    settings: &Settings,
    command: &[String],
    options: &AddOptions,
    observer: &dyn Observer,
) -> Result<Added> {
    let path = root.join(FILE_NAME);
    let pipeline = path.exists().then(|| Pipeline::load(&path)).transpose()?;
    let steps = pipeline.iter().flat_map(|pipeline| pipeline.steps.values());
    let mut outputs = steps.flat_map(|step| step.outputs.values().map(|output| &output.file));
    let is_absent = |file: &FileSpec| {
        let files = listing::list(root, &file.path, Shape::of(file));
        files.is_ok_and(|files| files.is_none_or(|files| files.is_empty()))
    };
    let has_ledger = root.join(STATE_FOLDER).join(LEDGER_FILE).exists();
    let needs_run = outputs.any(is_absent);
    if !needs_run && !has_ledger {
        return menba_run::add(root, settings, command, options, observer);
    }
    let workspace = Workspace::open_or_create(root, settings.clone())?;
    authority::found(&workspace)?;
    if needs_run {
        let report = run(&workspace, &RunOptions::default(), &Unwarned(observer))?;
        if let Some((step, error)) = report
            .steps
            .iter()
            .find_map(|it| Some((&it.name, it.error.as_ref()?)))
        {
            let message = format!("the earlier step `{step}` {error}");
            return Err(Error::refused(Code::StepFailed, message)
                .with_hint("mend it first; `menba run` shows more"));
        }
    }
    // A `run` would clear the copy away.
    let _lock = workspace.lock(observer)?;
    menba_run::add(root, settings, command, options, observer)
}
