use indicatif::HumanBytes;
use menba_core::GcOptions;
use menba_model::Result;

use crate::ui::{Ui, Verdict};

/// Remove stored files that no last run, waiting candidate, release or correction needs
#[derive(clap::Args)]
pub struct Args {
    /// Count, and remove nothing
    #[arg(long)]
    dry_run: bool,
    /// Also remove earlier captures of sources, which may exist nowhere else
    #[arg(long)]
    old_sources: bool,
    /// Forget what other checkouts of a team ledger last ran
    #[arg(long)]
    other_checkouts: bool,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let mut options = GcOptions::default();
    options.dry_run = args.dry_run;
    options.old_sources = args.old_sources;
    options.other_checkouts = args.other_checkouts;
    let collected = crate::context::project()?.gc(options)?;
    ui.answer(&collected, |it, out| {
        let verb = if it.dry_run { "to remove" } else { "removed" };
        let (removed, kept) = (HumanBytes(it.removed_bytes), HumanBytes(it.kept_bytes));
        writeln!(
            out,
            "Blobs {verb}: {} ({removed}). Kept: {} ({kept})",
            it.removed, it.kept
        )
    })?;
    Ok(Verdict::Yes)
}
