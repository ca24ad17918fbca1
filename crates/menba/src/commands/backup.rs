use std::path::PathBuf;

use indicatif::HumanBytes;
use menba_core::Transfer;
use menba_model::Result;

use crate::ui::{Ui, Verdict};

/// Copy the ledger and its stored files into a new folder
#[derive(clap::Args)]
pub struct Args {
    /// A new or empty folder
    #[arg(value_name = "DIR")]
    to: PathBuf,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    report(
        &crate::context::project()?.backup(&args.to)?,
        "is backed up",
        ui,
    )
}

pub fn report(transfer: &Transfer, outcome: &str, ui: &Ui) -> Result<Verdict> {
    if transfer.roles == Some(false) {
        ui.warn("this database user may not make roles or grant rights, so the menba_* roles were left as they are");
    }
    ui.answer(transfer, |it, out| {
        writeln!(out, "The ledger {} {outcome}.", it.ledger)?;
        match it.rows {
            0 => Ok(()),
            rows => writeln!(
                out,
                "Rows: {rows}. Blobs copied: {} ({})",
                it.blobs,
                HumanBytes(it.bytes)
            ),
        }
    })?;
    Ok(Verdict::Yes)
}
