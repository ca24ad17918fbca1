use menba_core::{Id, RunEntry, WithdrawalEntry};
use menba_model::Result;

use crate::context;
use crate::tree::counted;
use crate::ui::{Ui, Verdict, printable};

/// List runs, publications and withdrawals, newest first
#[derive(clap::Args)]
pub struct Args {
    /// List at most N runs and N withdrawals; 0 for all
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
        let most = if args.limit == 0 {
            usize::MAX
        } else {
            args.limit
        };
        let mut acts = acts(&log.withdrawals);
        let earlier_acts = acts.split_off(most.min(acts.len())).len();
        let mut lines: Vec<_> = runs.chain(releases).chain(acts).collect();
        lines.extend(log.erasures.iter().map(|entry| {
            let count = entry.act.withdrawals.len();
            let what = format!(
                "erasure of {count} withdrawal{}",
                if count == 1 { "" } else { "s" }
            );
            (&entry.act.made, entry.id.into(), what)
        }));
        lines.extend(log.retractions.iter().map(|it| {
            (
                &it.made,
                it.id.into(),
                format!("retracted {}: {}", it.release, it.reason),
            )
        }));
        lines.sort_by(|a, b| b.0.cmp(a.0));
        for (time, id, what) in lines {
            writeln!(out, "{time:.19}Z  {id}  {}", printable(&what, false))?;
        }
        if earlier_acts > 0 {
            writeln!(
                out,
                "and {earlier_acts} earlier withdrawals and lifts; `--limit 0` lists all"
            )?;
        }
        match log.count - log.runs.len() as u64 {
            0 => Ok(()),
            more => writeln!(out, "and {more} earlier runs; `--limit 0` lists all"),
        }
    })?;
    Ok(Verdict::Yes)
}

/// A line for each withdrawal and each lift, newest first.
fn acts(withdrawals: &[WithdrawalEntry]) -> Vec<(&String, Id, String)> {
    let mut lines = Vec::new();
    for entry in withdrawals {
        let what = format!(
            "withdrawal{}{} from {}{}: {}",
            entry
                .records
                .map(|count| format!(" of {}", counted(count, "record")))
                .unwrap_or_default(),
            if entry.rule { " by a rule" } else { "" },
            entry.files.join(", "),
            if entry.lifted.is_some() {
                ", since lifted"
            } else {
                ""
            },
            entry.reason
        );
        lines.push((&entry.made, Id::from(entry.id), what));
        if let Some(lift) = &entry.lifted {
            let what = format!("lifted the withdrawal {}: {}", entry.id, lift.reason);
            lines.push((&lift.made, Id::from(lift.id), what));
        }
    }
    lines.sort_by(|a, b| b.0.cmp(a.0));
    lines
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
