use std::path::Path;

use menba_model::Result;

use crate::ui::{Ui, Verdict, printable};

/// Draft a menba.yaml from the folder's data and scripts, or from its dvc.yaml
///
/// An existing menba.yaml is never overwritten.
#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_: Args, ui: &Ui) -> Result<Verdict> {
    let drafted = menba_core::init(Path::new("."))?;
    drafted.notes.iter().for_each(|note| ui.warn(note));
    ui.answer(&drafted, |drafted, out| {
        writeln!(out, "Wrote menba.yaml")?;
        for source in &drafted.sources {
            writeln!(out, "  source  {}", printable(source, false))?;
        }
        for step in &drafted.steps {
            writeln!(out, "  step    {step}")?;
        }
        let next = if drafted.steps.is_empty() {
            "Follow its example to add a step"
        } else {
            "Check it and fill in the licences"
        };
        writeln!(out, "{next}, then run `menba learn`.")
    })?;
    Ok(Verdict::Yes)
}
