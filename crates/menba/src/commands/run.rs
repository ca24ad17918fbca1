use std::io::{self, Write};
use std::num::NonZeroUsize;

use menba_core::{RunOptions, RunReport, StepReport};
use menba_model::Result;
use menba_model::vocabulary::SandboxLevel;

use crate::context;
use crate::progress::Progress;
use crate::ui::{Ui, Verdict, printable};

/// Capture the sources and run the steps that are stale
#[derive(clap::Args)]
pub struct Args {
    /// Only these steps and those that they depend on
    #[arg(value_name = "STEP")]
    steps: Vec<String>,
    /// Capture and execute everything again
    #[arg(long)]
    force: bool,
    /// Download again the files that have a `fetch`
    #[arg(long)]
    fetch: bool,
    /// Run at most N steps, and N shards of each, at once
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Run no shard of a `foreach` step, but list tickets for `menba work`
    #[arg(long, conflicts_with = "force")]
    hand_out: bool,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let mut options = RunOptions::default();
    (options.steps, options.force, options.fetch, options.jobs) =
        (args.steps, args.force, args.fetch, args.jobs);
    options.hand_out = args.hand_out;
    let progress = Progress::new(ui)?;
    let report = context::project_or_new()?.run(&options, &progress)?;
    let unseen = unseen_logs(&report, &progress);
    drop(progress);
    for step in report
        .steps
        .iter()
        .filter(|step| step.sandbox == Some(SandboxLevel::None))
    {
        ui.warn(format_args!("the step `{}` ran with no sandbox, so its releases must list the limitation `unconfined_run`", step.name));
    }
    ui.answer(&report, |report, out| write_report(report, &unseen, out))?;
    Ok(report.succeeded().into())
}

/// For each step, whether some of its log has not been shown.
pub fn unseen_logs(report: &RunReport, progress: &Progress<'_>) -> Vec<bool> {
    let steps = report.steps.iter();
    steps
        .map(|step| !progress.showed_all_of(&step.name))
        .collect()
}

pub fn write_report(report: &RunReport, unseen: &[bool], out: &mut dyn Write) -> io::Result<()> {
    let width = report
        .steps
        .iter()
        .map(|step| step.name.chars().count())
        .max()
        .unwrap_or(0);
    for (step, unseen) in report.steps.iter().zip(unseen) {
        let line = format!(
            "{:7}  {:width$}  {}",
            step.status,
            step.name,
            describe(step)
        );
        writeln!(out, "{}", printable(line.trim_end(), false))?;
        let log = step
            .log
            .iter()
            .filter(|_| *unseen)
            .flat_map(|log| log.lines());
        log.into_iter()
            .try_for_each(|line| writeln!(out, "  | {}", printable(line, true)))?;
        for it in &step.tickets {
            writeln!(out, "  {}  {}", it.ticket, printable(&it.shard, false))?;
        }
        if let Some(hint) = step.error.as_ref().and_then(|error| error.hint()) {
            writeln!(out, "  hint: {}", printable(hint, true))?;
        }
    }
    if report.steps.is_empty() {
        writeln!(out, "the sources are captured; menba.yaml has no steps")?;
    }
    Ok(())
}

fn describe(step: &StepReport) -> String {
    if let Some(error) = &step.error {
        return error.to_string();
    }
    let outputs = step.outputs.iter().map(|output| {
        format!(
            "{} ({} record{})",
            output.file,
            output.records,
            if output.records == 1 { "" } else { "s" }
        )
    });
    let is_fresh = step.status == menba_core::StepStatus::Fresh;
    let notes = [
        (is_fresh && step.rules_evaluated, "rules evaluated again"),
        (step.restored, "outputs put back"),
    ];
    let notes = notes
        .into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, note)| note.to_owned());
    let shards = step.shards.iter();
    let shards = shards.map(|it| format!("{} of {} shards run", it.ran, it.ran + it.reused));
    outputs
        .chain(shards)
        .chain(notes)
        .collect::<Vec<_>>()
        .join(", ")
}
