use std::io::{self, Write};

use menba_core::{AssertionId, Withdraw, WithdrawOptions, Withdrawn};
use menba_model::Result;

use super::args::{Choice, ChoiceArgs};
use super::impact::{with_rows, write_missing};
use crate::context;
use crate::tree::{Tree, counted};
use crate::ui::{Ui, Verdict, printable};

/// Bar a source, or some of its records, from every later release
#[derive(clap::Args)]
pub struct Args {
    /// A source's name, or a source file
    #[arg(value_name = "SOURCE|FILE", required_unless_present = "lift")]
    name: Option<String>,
    #[command(flatten)]
    choice: ChoiceArgs,
    /// Why. It stays private
    #[arg(long, value_name = "TEXT", required_unless_present = "dry_run")]
    reason: Option<String>,
    /// Show what it would take and reach, and record nothing
    #[arg(long)]
    dry_run: bool,
    /// Leave the known duplicates of the records where they are
    #[arg(long)]
    keep_duplicates: bool,
    /// End a mistaken withdrawal, by the id that `log` shows
    #[arg(long, value_name = "ID", conflicts_with_all = ["name", "key", "row", "keys", "tests", "dry_run", "keep_duplicates"])]
    lift: Option<AssertionId>,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let (name, reason) = (
        args.name.unwrap_or_default(),
        args.reason.unwrap_or_default(),
    );
    if let Some(id) = args.lift {
        let lift = context::project()?.lift(id, &reason)?;
        lift.warnings.iter().for_each(|warning| ui.warn(warning));
        ui.answer(&lift, |_, out| {
            writeln!(out, "lifted the withdrawal {id}")?;
            writeln!(
                out,
                "next: `menba run` rebuilds with its records; commit menba.lock"
            )
        })?;
        return Ok(Verdict::Yes);
    }
    let what = match args.choice.read()? {
        Choice::All => Withdraw::Whole(name),
        Choice::Key(key) => Withdraw::Key { file: name, key },
        Choice::Row(row) => Withdraw::Row { file: name, row },
        Choice::Keys(keys) => Withdraw::Keys { file: name, keys },
        Choice::Where(rule) => Withdraw::Where { name, rule },
    };
    let mut options = WithdrawOptions::default();
    (options.dry_run, options.keep_duplicates) = (args.dry_run, args.keep_duplicates);
    let withdrawn = context::project()?.withdraw_with(&what, &reason, &options)?;
    withdrawn
        .warnings
        .iter()
        .for_each(|warning| ui.warn(warning));
    let is_rule = matches!(what, Withdraw::Where { .. });
    ui.answer(&withdrawn, |withdrawn, out| write(withdrawn, is_rule, out))?;
    Ok(Verdict::Yes)
}

fn write(withdrawn: &Withdrawn, is_rule: bool, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "{} {} of {}{}",
        if withdrawn.dry_run {
            "would withdraw"
        } else {
            "withdrew"
        },
        counted(withdrawn.records, "record"),
        printable(&withdrawn.files.join(", "), false),
        if is_rule {
            ", and any that pass the rule later"
        } else {
            ""
        },
    )?;
    for (title, files) in [
        ("among them, as known duplicates", &withdrawn.duplicates),
        ("they reach", &withdrawn.outputs),
    ] {
        if !files.is_empty() {
            let mut tree = Tree::new(title.to_owned());
            tree.children = files.iter().map(with_rows).collect();
            tree.write(out)?;
        }
    }
    write_missing(
        &withdrawn.missing,
        "not found in the current capture, and withdrawn all the same",
        out,
    )?;
    for (title, releases) in [
        (
            "affected releases, which stay as they were published",
            &withdrawn.releases,
        ),
        ("releases that cannot be searched", &withdrawn.unsearched),
    ] {
        if !releases.is_empty() {
            writeln!(out, "{title}: {}", releases.join(", "))?;
        }
    }
    for test in &withdrawn.readable {
        let test = printable(test, false);
        writeln!(
            out,
            "`{test}` cannot be fingerprinted, so it stays readable in menba.lock and the ledger"
        )?;
    }
    if withdrawn.dry_run {
        return writeln!(out, "nothing was recorded");
    }
    writeln!(out, "recorded as {}", withdrawn.id)?;
    writeln!(
        out,
        "menba.lock has it by fingerprint, so its reader can confirm a guess at a key or a value"
    )?;
    writeln!(
        out,
        "next: `menba run` rebuilds without what is withdrawn; commit menba.lock"
    )
}
