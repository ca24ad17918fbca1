//! How `check`, `verify` and the queries word what lineage rests on.

use std::io::{self, Write};

use menba_closure::StepAssurance;
use menba_core::query::Influence;

use crate::tree::{Tree, bold, dim, plain, yellow};
use crate::ui::printable;

/// A line for each step.
pub fn write_steps(steps: &[StepAssurance], out: &mut dyn Write) -> io::Result<()> {
    for (place, step) in steps.iter().enumerate() {
        let label = if place == 0 { "lineage" } else { "" };
        let name = printable(&step.step, false);
        writeln!(out, "  {label:<13}{name}: {}", step.summary)?;
    }
    Ok(())
}

pub fn influence(influence: &Influence) -> Tree {
    Tree::new(format!(
        "{} {} in every record of {}  {}",
        yellow("may change"),
        plain(influence.fields.join(", ")),
        bold(&influence.file),
        dim(format!("context in {}", influence.step))
    ))
}
