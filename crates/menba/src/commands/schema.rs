use menba_model::Result;

use crate::ui::{Ui, Verdict};

/// Print the JSON Schema of menba.yaml, for an editor
#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_: Args, ui: &Ui) -> Result<Verdict> {
    ui.answer(&menba_core::pipeline_schema(), |schema, out| {
        writeln!(out, "{schema:#}")
    })?;
    Ok(Verdict::Yes)
}
