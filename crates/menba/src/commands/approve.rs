use menba_core::ReleaseName;
use menba_model::{CandidateId, Result};

use crate::context;
use crate::ui::{Ui, Verdict, printable};

/// Sign a candidate into the ledger's registry, as one version of a release
#[derive(clap::Args)]
pub struct Args {
    /// The release, and the version to give it
    #[arg(value_name = "NAME@VERSION")]
    release: String,
    /// The id that `menba check` printed
    #[arg(long, value_name = "ID")]
    candidate: String,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let (release, candidate): (ReleaseName, CandidateId) =
        (args.release.parse()?, args.candidate.parse()?);
    let approval = context::project()?.approve(&release, candidate)?;
    ui.answer(&approval, |approval, out| {
        let approver = printable(&approval.approver, false);
        writeln!(out, "approved {}", printable(&release.to_string(), false))?;
        writeln!(out, "  candidate  {}", approval.candidate)?;
        writeln!(out, "  approver   {approver}, {}", approval.key)?;
        writeln!(out, "  epoch      {}", approval.epoch)
    })?;
    ui.note(format_args!("next: menba publish {release} --out DIR"));
    Ok(Verdict::Yes)
}
