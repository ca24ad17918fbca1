use menba_core::ReleaseName;
use menba_model::Result;

use crate::context;
use crate::ui::{Ui, Verdict};

/// Take a published release back, for good
#[derive(clap::Args)]
pub struct Args {
    /// A published release
    #[arg(value_name = "NAME@VERSION")]
    release: ReleaseName,
    /// Why. It stays private
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let retraction = context::project()?.retract(&args.release, &args.reason)?;
    ui.answer(&retraction, |it, out| {
        writeln!(out, "{} is retracted", it.release)?;
        writeln!(
            out,
            "next: `menba notices --out FILE` tells the holders of its bundle"
        )
    })?;
    Ok(Verdict::Yes)
}
