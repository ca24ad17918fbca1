use std::io::{self, Write};

use menba_closure::{Blocking, Item, PrivacyNotes};
use menba_core::Checked;
use menba_model::Result;

use crate::context;
use crate::progress::Progress;
use crate::ui::{Ui, Verdict, printable};

/// Freeze a candidate of a release, and report what blocks it
///
/// The exit status is 0 if the candidate can be published, and 1 if it is blocked.
#[derive(clap::Args)]
pub struct Args {
    /// A release in menba.yaml
    name: String,
    /// List at most N items of each set; 0 lists all. Counts are always complete
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: usize,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let checked =
        context::project()?.check_observed(&args.name, args.limit, &Progress::bars_only(ui))?;
    ui.answer(&checked, render)?;
    if checked.publishable {
        ui.note(format_args!(
            "next: menba approve {}@VERSION --candidate {}",
            checked.release, checked.candidate
        ));
    }
    Ok(checked.publishable.into())
}

pub fn render(checked: &Checked, out: &mut dyn Write) -> io::Result<()> {
    let verdict = if checked.publishable {
        "can be published"
    } else {
        "is blocked"
    };
    writeln!(out, "{} {verdict}", printable(&checked.release, false))?;
    writeln!(out, "  candidate    {}", checked.candidate)?;
    let (filled, empty): (Vec<_>, Vec<_>) =
        checked.blocking.iter().partition(|(_, it)| it.count > 0);
    let (empty, all) = (empty.len(), checked.blocking.len());
    writeln!(
        out,
        "  closure      {empty} of {all} blocking sets are empty"
    )?;
    super::assurance::write_steps(&checked.lineage, out)?;
    if !checked.limitations.is_empty() {
        let codes: Vec<&str> = checked.limitations.iter().map(|it| it.as_str()).collect();
        writeln!(out, "  limitations  {}", codes.join(", "))?;
    }
    if checked.unsearched_private_values > 0 {
        let count = checked.unsearched_private_values;
        writeln!(out, "  private values too short to search for: {count}")?;
    }
    render_privacy(&checked.privacy, out)?;
    for (set, blocking) in filled {
        writeln!(out, "\n{set}: {}", blocking.count)?;
        render_set(blocking, out)?;
    }
    Ok(())
}

pub fn render_privacy(notes: &PrivacyNotes, out: &mut dyn Write) -> io::Result<()> {
    if !notes.unsearched.is_empty() {
        writeln!(out, "  not searched for private values:")?;
    }
    for unsearched in &notes.unsearched {
        let line = format!("{}: {}", unsearched.file, unsearched.cause);
        writeln!(out, "    {}", printable(&line, false))?;
    }
    if !notes.dropped_fields.is_empty() {
        writeln!(out, "  bundled evidence shows fields that no output has:")?;
    }
    for (file, fields) in &notes.dropped_fields {
        let line = format!("{file}: {}", fields.join(", "));
        writeln!(out, "    {}", printable(&line, false))?;
    }
    Ok(())
}

fn render_set(blocking: &Blocking, out: &mut dyn Write) -> io::Result<()> {
    let alike = |a: &Item, b: &Item| (&a.file, &a.cause, &a.cure) == (&b.file, &b.cause, &b.cure);
    for group in blocking.items.chunk_by(alike) {
        let Item {
            file, cause, cure, ..
        } = &group[0];
        let place = file.as_ref().map(|file| format!("{file}: "));
        let heading = format!("{}{cause}", place.unwrap_or_default());
        writeln!(out, "  {}", printable(&heading, false))?;
        for item in group {
            match (item.row, printable(&item.key.join(", "), false)) {
                (Some(row), key) if key.is_empty() => writeln!(out, "    row {row}")?,
                (Some(row), key) => writeln!(out, "    row {row}  {key}")?,
                (None, _) => {}
            }
        }
        let cure = printable(cure.trim_end(), true).replace('\n', "\n       ");
        writeln!(out, "  fix: {cure}")?;
    }
    let unlisted = blocking.count.saturating_sub(blocking.items.len() as u64);
    if unlisted > 0 {
        writeln!(
            out,
            "  and {unlisted} more: `menba check --limit 0` lists all"
        )?;
    }
    Ok(())
}
