use std::path::{Path, PathBuf};

use menba_core::Project;
use menba_model::Result;

use crate::ui::{Ui, Verdict};

/// Bring a backup into an empty place, or mend the same ledger from it
#[derive(clap::Args)]
pub struct Args {
    /// A folder that `menba backup` wrote
    #[arg(value_name = "DIR")]
    backup: PathBuf,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let transfer = Project::restore(Path::new("."), crate::context::settings(), &args.backup)?;
    super::backup::report(&transfer, "is restored", ui)
}
