use std::io::{self, Write};

use menba_core::{LearnOptions, LearnReport, LearnedRule};
use menba_model::Result;

use super::run;
use crate::context;
use crate::progress::Progress;
use crate::ui::{Ui, Verdict, printable};

/// Find the `key`, `from` and `excluded` that steps lack, and write them into menba.yaml
///
/// It runs what is stale, and then reruns each step in the sandbox on parts of its inputs. It
/// writes a rule only once such a trial confirms it, and otherwise `whole` with the reason.
#[derive(clap::Args)]
pub struct Args {
    /// Only these steps
    #[arg(value_name = "STEP")]
    steps: Vec<String>,
    /// Also replace the `from`, `context` and `excluded` that are there
    #[arg(long)]
    replace: bool,
    /// Print the change, and leave menba.yaml as it is
    #[arg(long)]
    dry_run: bool,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let mut options = LearnOptions::default();
    (options.steps, options.replace, options.dry_run) = (args.steps, args.replace, args.dry_run);
    let progress = Progress::new(ui)?;
    let report = context::project_or_new()?.learn(&options, &progress)?;
    let unseen = run::unseen_logs(&report.run, &progress);
    drop(progress);
    ui.answer(&report, |report, out| {
        if !report.run.succeeded() {
            run::write_report(&report.run, &unseen, out)?;
        }
        write_report(report, out)
    })?;
    Ok(report.succeeded().into())
}

fn write_report(report: &LearnReport, out: &mut dyn Write) -> io::Result<()> {
    for line in report.diff.lines() {
        writeln!(out, "{}", printable(line, true))?;
    }
    if !report.diff.is_empty() {
        writeln!(out)?;
    }
    for step in &report.steps {
        for rule in &step.rules {
            let (output, input, outcome) = (&rule.output, &rule.input, outcome(rule));
            let line = format!("{}: {output} from {input}: {outcome}", step.name);
            writeln!(out, "{}", printable(&line, false))?;
        }
    }
    let last = match (report.written, report.diff.is_empty(), report.succeeded()) {
        (true, _, true) => {
            "Wrote menba.yaml, and the steps are up to date. Next: `menba check RELEASE`."
        }
        (true, _, false) => "Wrote menba.yaml. Mend the above, and run `menba learn` again.",
        (false, false, _) => "menba.yaml is as it was. Without `--dry-run`, this is written.",
        (false, true, true) => "menba.yaml is as it was: there is nothing to add.",
        (false, true, false) => {
            "menba.yaml is as it was. Mend the above, and run `menba learn` again."
        }
    };
    writeln!(out, "{last}")
}

fn outcome(rule: &LearnedRule) -> String {
    let reason = rule.reason.as_deref().unwrap_or_default();
    match (rule.confirmed, &rule.rule) {
        (Some(1), _) => "confirmed on 1 record".to_owned(),
        (Some(records), _) => format!("confirmed on {records} records"),
        (None, Some(_)) => format!("whole, since {reason}"),
        (None, None) => format!("no rule, since {reason}"),
    }
}
