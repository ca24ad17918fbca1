//! `run`: captures sources and brings steps up to date.

use menba_closure::graph::Graph;
use menba_model::Result;
use menba_pipeline::Pipeline;
use menba_workspace::capture::{Capture, Digests};
use menba_workspace::history::assertions::Assertions;
use menba_workspace::history::standing::Withdrawals;
use menba_workspace::history::withdrawal::synchronize;
use menba_workspace::{Observer, Workspace};

use crate::bound::pipeline_with_imports;
use crate::environment::Environments;
use crate::foreign::EarlierOutputs;
use crate::interrupted;
use crate::report::RunReport;
use crate::runner::{RunOptions, Runner};

/// Captures the sources and runs what is stale. A second call in the same folder waits.
///
/// A command that fails is in the report. A malformed output or lineage report is an error; the
/// steps that it does not touch are still run and kept.
pub fn run(
    workspace: &Workspace,
    options: &RunOptions,
    observer: &dyn Observer,
) -> Result<RunReport> {
    let _lock = workspace.lock(observer)?;
    let _pin = workspace.pin()?;
    run_locked(
        workspace,
        &pipeline_with_imports(workspace)?,
        options,
        observer,
    )
}

/// For a caller that holds the lock and a pin.
pub(crate) fn run_locked(
    workspace: &Workspace,
    pipeline: &Pipeline,
    options: &RunOptions,
    observer: &dyn Observer,
) -> Result<RunReport> {
    pipeline.check_real_places(workspace.root())?;
    let steps = pipeline.with_upstream(&options.steps)?;
    let synchronized = synchronize(workspace, &pipeline.project)?;
    let withdrawals = Withdrawals::load(workspace, &pipeline.project, Some(pipeline))?;
    for warning in pipeline
        .warnings
        .iter()
        .cloned()
        .chain(synchronized.warning)
        .chain(withdrawals.warnings(pipeline))
    {
        observer.warn(&warning);
    }
    interrupted::recover(workspace)?;
    let previous = match workspace.last_selection() {
        // Under `force`, a damaged selection is simply replaced.
        Err(_) if options.force => None,
        stored => stored?,
    };
    let previous = previous
        .filter(|graph| graph.project == pipeline.project)
        .unwrap_or_default();
    let earlier = EarlierOutputs::of(&previous);
    for step in &steps {
        earlier.refuse_repositories(workspace.root(), step)?;
    }
    let nothing = Graph::default();
    let (known, digests) = if options.force {
        (&nothing, Digests::empty(workspace.root()))
    } else {
        (&previous, Digests::load(workspace.root()))
    };
    let environments = Environments::load(workspace);
    let runner = Runner {
        workspace,
        pipeline,
        options,
        observer,
        known,
        earlier,
        digests: &digests,
        environments: &environments,
        capture: Capture::new(workspace, known, &digests, observer),
        assertions: Assertions::load(workspace, pipeline)?,
        withdrawals,
    };
    let mut current = runner.capture_sources(&steps)?;
    let report = runner.run_steps(&steps, &mut current);
    let selection = runner.selection(current, &previous);
    if selection != previous || options.force {
        workspace.select(&selection)?;
    }
    digests.save()?;
    environments.save()?;
    report
}
