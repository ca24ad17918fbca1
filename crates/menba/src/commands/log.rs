use menba_core::{Id, RunEntry};
use menba_model::Result;

use crate::context;
use crate::ui::{Ui, Verdict, printable};

/// List runs, publications and withdrawals, newest first
#[derive(clap::Args)]
pub struct Args {
    /// List at most N runs; 0 for all
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: usize,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    ui.answer(&context::project()?.log(args.limit)?, |log, out| {
        let runs = log
            .runs
            .iter()
            .map(|run| (&run.started, Id::from(run.id), describe(run)));
        let releases = log.releases.iter().map(|entry| {
            (
                &entry.published,
                Id::from(entry.candidate),
                format!("published {}", entry.release),
            )
        });
        let withdrawals = log.withdrawals.iter().map(|entry| {
            (
                &entry.made,
                Id::from(entry.id),
                format!(
                    "withdrawal from {}: {}",
                    entry.files.join(", "),
                    entry.reason
                ),
            )
        });
        let mut lines: Vec<_> = runs.chain(releases).chain(withdrawals).collect();
        lines.sort_by(|a, b| b.0.cmp(a.0));
        for (time, id, what) in lines {
            writeln!(out, "{time:.19}Z  {id}  {}", printable(&what, false))?;
        }
        match log.count - log.runs.len() as u64 {
            0 => Ok(()),
            more => writeln!(out, "and {more} earlier runs; `--limit 0` lists all"),
        }
    })?;
    Ok(Verdict::Yes)
}

fn describe(run: &RunEntry) -> String {
    let what = match (run.evaluates, run.reuses) {
        (Some(_), _) => "rules".into(),
        (None, Some(real)) => format!("{}, reusing {real},", run.kind),
        (None, None) => run.kind.to_string(),
    };
    let error = run
        .error
        .as_ref()
        .map(|error| format!(": {error}"))
        .unwrap_or_default();
    format!("{}: {what} {}{error}", run.step, run.status)
}
