use std::io::{self, BufRead, Write};

use indicatif::HumanBytes;
use menba_core::{AssertionId, EraseOptions, Erasure, OutOfReach};
use menba_model::{IoContext, Result};

use crate::context;
use crate::ui::{Ui, Verdict, printable};

/// Remove withdrawn records from all that menba keeps, for good
///
/// It lists what will go, and asks. Earlier releases still answer for their other records. The exit
/// status is 1 if you decline.
#[derive(clap::Args)]
pub struct Args {
    /// The withdrawals to erase, as `menba log` lists them; by default, all
    #[arg(value_name = "ID")]
    withdrawals: Vec<AssertionId>,
    /// Erase without asking
    #[arg(long)]
    yes: bool,
    /// List what would go, and change nothing
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let (project, mut options) = (context::project()?, EraseOptions::default());
    options.withdrawals = args.withdrawals;
    if !args.yes {
        options.dry_run = true;
        let listed = project.erase(&options, &Warnings(ui))?;
        ui.answer(&listed, render)?;
        if args.dry_run {
            return Ok(Verdict::Yes);
        }
        if ui.is_json() || !confirmed()? {
            ui.note("Nothing was erased. `menba erase --yes` erases without asking");
            return Ok(Verdict::No);
        }
        // Not one that someone has made since the list.
        (options.dry_run, options.withdrawals) = (false, listed.withdrawals);
    }
    ui.answer(&project.erase(&options, &Warnings(ui))?, render)?;
    Ok(Verdict::Yes)
}

struct Warnings<'a>(&'a Ui);

impl menba_core::Observer for Warnings<'_> {
    fn event(&self, event: menba_core::Event<'_>) {
        if matches!(event, menba_core::Event::Waiting) {
            self.0.note("waiting for another command in this folder");
        }
    }
}

fn confirmed() -> Result<bool> {
    // With no stderr nobody is asked, and the answer is still read.
    let _ = write!(io::stderr(), "This cannot be undone. Erase? [y/N] ");
    let mut answer = String::new();
    (io::stdin().lock().read_line(&mut answer)).cannot("read", "standard input")?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn render(erasure: &Erasure, out: &mut dyn Write) -> io::Result<()> {
    let mut lines = vec![match (erasure.dry_run, erasure.id) {
        (true, _) if erasure.is_empty() => "Nothing is left to erase.".into(),
        (true, _) => "To erase:".into(),
        (false, Some(id)) => format!("Erased, as the erasure {id}:"),
        (false, None) if erasure.is_empty() => "Nothing is left to erase.".into(),
        (false, None) => "Erased:".into(),
    }];
    for file in &erasure.files {
        let (records, parts) = (
            counted(file.records, "record"),
            counted(file.parts as u64, "stored file"),
        );
        lines.push(format!("  {}: {records} in {parts}", file.file));
        lines.extend((file.other_records > 0).then(|| {
            let others = counted(file.other_records, "other record");
            format!("    and {others}, since no copy could be made without the withdrawn ones")
        }));
    }
    let size = HumanBytes(erasure.bytes);
    for (count, noun, rest) in [
        (
            erasure.blobs,
            "blob",
            format!(" with withdrawn keys or values ({size})"),
        ),
        (
            erasure.unneeded_blobs,
            "blob",
            " that nothing needs, as in `gc`".into(),
        ),
        (erasure.rows, "ledger row", " with text to redact".into()),
        (
            erasure.corrected_records,
            "record",
            " with corrections".into(),
        ),
    ] {
        lines.extend((count > 0).then(|| format!("  {}{rest}", counted(count as u64, noun))));
    }
    lines.extend(erasure.set_aside.iter().map(|path| format!("  {path}")));
    lines.push("Out of menba's reach:".into());
    lines.extend(
        beyond(&erasure.out_of_reach)
            .iter()
            .map(|line| format!("  {line}")),
    );
    (lines.iter()).try_for_each(|line| writeln!(out, "{}", printable(line, false)))
}

fn beyond(reach: &OutOfReach) -> Vec<String> {
    let own = reach
        .own_files
        .iter()
        .map(|path| format!("your file {path}"));
    let bundles = (reach.bundles.iter())
        .map(|release| format!("the bundles of {release}: `menba notices` tells their holders"));
    let quoted = reach.quoted.iter().map(|it| {
        let state = if it.current {
            ""
        } else {
            "an earlier state of "
        };
        let rows: Vec<_> = it.rows.iter().map(u32::to_string).collect();
        let (records, rows) = (counted(it.count, "record"), rows.join(", "));
        format!(
            "{state}{}: {records} not withdrawn, with a withdrawn key or text (row {rows})",
            it.file
        )
    });
    let searched = reach.searched_only.iter().map(|file| {
        format!("{file}: with no lineage by record it was searched, which misses a value that a step changed")
    });
    let unsearched = (reach.unsearched.iter()).map(|file| {
        format!("what was made from {file}, which is neither retained nor in the project")
    });
    let always = "backups, exports, version control and other checkouts".to_owned();
    let known = own
        .chain(bundles)
        .chain(quoted)
        .chain(searched)
        .chain(unsearched);
    known
        .chain(reach.storage.iter().cloned())
        .chain([always])
        .collect()
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
