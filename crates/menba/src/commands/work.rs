use menba_model::{Digest, Result};

use crate::context;
use crate::progress::Progress;
use crate::ui::{Ui, Verdict, printable};

/// Run one shard that `run --hand-out` listed, on any machine that reaches the ledger
#[derive(clap::Args)]
pub struct Args {
    ticket: Digest,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let progress = Progress::new(ui)?;
    let worked = context::project()?.work(args.ticket, &progress)?;
    drop(progress);
    ui.answer(&worked, |it, out| {
        let line = match &it.failure {
            Some(error) => format!("failed  {}  {}  {error}", it.step, it.shard),
            None => format!("ran  {}  {}", it.step, it.shard),
        };
        writeln!(out, "{}", printable(&line, false))
    })?;
    Ok(worked.failure.is_none().into())
}
