use indicatif::HumanBytes;
use menba_model::Result;

use crate::ui::{Ui, Verdict, printable};

/// Hash the ledger and every stored file again, and list the damage
#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_: Args, ui: &Ui) -> Result<Verdict> {
    let inspection = crate::context::project()?.fsck()?;
    ui.answer(&inspection, |found, out| {
        for damage in &found.damage {
            writeln!(out, "{}", printable(&damage.message, false))?;
        }
        let verdict = if found.intact { "intact" } else { "damaged" };
        writeln!(
            out,
            "The ledger is {verdict}. Blobs hashed: {} ({})",
            found.blobs,
            HumanBytes(found.bytes)
        )
    })?;
    if inspection.unerased > 0 {
        let count = inspection.unerased;
        ui.warn(format_args!(
            "{count} erased blobs are still stored: repeat `menba erase`"
        ));
    }
    if inspection.intact {
        return Ok(Verdict::Yes);
    }
    ui.note("hint: `menba restore BACKUP` mends blobs, and `menba run --force` stores the project's own files again");
    Ok(Verdict::Damaged)
}
