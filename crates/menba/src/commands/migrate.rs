use std::path::{Path, PathBuf};

use menba_core::Project;
use menba_model::Result;

use crate::ui::{Ui, Verdict};

/// Set up the ledger that MENBA_LEDGER names, as a new one or as a copy, or upgrade it
#[derive(clap::Args)]
pub struct Args {
    /// Copy this SQLite ledger and its stored files: a project, its .menba folder, or the file
    #[arg(long, value_name = "PATH", num_args = 0..=1, default_missing_value = ".")]
    from: Option<PathBuf>,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let transfer = Project::migrate(
        Path::new("."),
        crate::context::settings(),
        args.from.as_deref(),
    )?;
    let outcome = match transfer.upgraded_from {
        Some(format) => format!("is upgraded from format {format}"),
        None => "is ready".into(),
    };
    super::backup::report(&transfer, &outcome, ui)
}
