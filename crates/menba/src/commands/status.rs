use menba_model::Result;

use crate::context;
use crate::ui::{Ui, Verdict, printable};

/// Say which steps are stale, and why
#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_: Args, ui: &Ui) -> Result<Verdict> {
    ui.answer(&context::project_or_new()?.status()?, |status, out| {
        for step in &status.steps {
            writeln!(
                out,
                "{}  {}",
                if step.stale { "stale" } else { "fresh" },
                printable(&step.name, false)
            )?;
            step.reasons
                .iter()
                .try_for_each(|reason| writeln!(out, "       - {}", printable(reason, false)))?;
        }
        Ok(())
    })?;
    Ok(Verdict::Yes)
}
