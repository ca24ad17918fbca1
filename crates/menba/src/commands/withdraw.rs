use menba_core::Withdraw;
use menba_model::Result;

use crate::context;
use crate::ui::{Ui, Verdict, printable};

/// Bar a source, or one of its records, from every later release
#[derive(clap::Args)]
pub struct Args {
    /// A source's name, or a source file
    #[arg(value_name = "SOURCE|FILE")]
    name: String,
    /// The record's key; repeat it for a compound key
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    key: Vec<String>,
    /// The record's number, from 1
    #[arg(long, value_name = "N", conflicts_with = "key")]
    row: Option<u32>,
    /// Why. It stays private
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

pub fn execute(
    Args {
        name,
        key,
        row,
        reason,
    }: Args,
    ui: &Ui,
) -> Result<Verdict> {
    let what = match row {
        Some(row) => Withdraw::Row { file: name, row },
        None if key.is_empty() => Withdraw::Whole(name),
        None => Withdraw::Key { file: name, key },
    };
    ui.answer(
        &context::project()?.withdraw(&what, &reason)?,
        |withdrawn, out| {
            let plural = if withdrawn.records == 1 { "" } else { "s" };
            writeln!(
                out,
                "withdrew {} record{plural} of {}",
                withdrawn.records,
                printable(&withdrawn.files.join(", "), false)
            )?;
            if !withdrawn.releases.is_empty() {
                writeln!(
                    out,
                    "affected releases, which stay as they were published: {}",
                    withdrawn.releases.join(", ")
                )?;
            }
            writeln!(out, "next: `menba run` rebuilds without what is withdrawn")
        },
    )?;
    Ok(Verdict::Yes)
}
