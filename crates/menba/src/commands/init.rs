use std::path::Path;

use menba_model::Result;

use crate::ui::{Ui, Verdict, printable};

/// Draft a menba.yaml from a dvc.yaml, or list the folder's data files in one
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
        let next = match drafted.steps.is_empty() {
            true => "Fill in the licences, then add a step with `menba add -- COMMAND`.",
            false => "Check it and fill in the licences, then run `menba learn`.",
        };
        writeln!(out, "{next}")
    })?;
    Ok(Verdict::Yes)
}
