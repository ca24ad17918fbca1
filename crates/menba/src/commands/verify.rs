use std::io::{self, Write};
use std::path::PathBuf;

use menba_closure::signature::Trust;
use menba_model::{ExplainedLimitation, Result};

use crate::ui::{Ui, Verdict, printable};

/// Check a bundle, with no project, ledger or network
///
/// The exit status is 0 if the bundle is valid, and 1 if it is not.
#[derive(clap::Args)]
pub struct Args {
    /// The bundle's folder
    #[arg(value_name = "DIR")]
    bundle: PathBuf,
    /// Accept only these signers: public keys, one a line, or an `allowed_signers` file
    #[arg(long, value_name = "KEYFILE")]
    trust: Option<PathBuf>,
    /// Also check the restricted evidence that `menba export audit` wrote here
    #[arg(long, value_name = "DIR")]
    audit: Option<PathBuf>,
    /// Also fail if these signed notices retract the release or withdraw any of its records
    #[arg(long, value_name = "FILE")]
    notices: Option<PathBuf>,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let trust = args.trust.as_deref().map(Trust::read).transpose()?;
    let mut verdict = match &args.audit {
        Some(audit) => menba_closure::verify_audit(&args.bundle, audit, trust.as_ref())?,
        None => menba_closure::verify(&args.bundle, trust.as_ref())?,
    };
    if let Some(notices) = &args.notices {
        verdict.check_notices(&args.bundle, notices, trust.as_ref())?;
    }
    ui.answer(&verdict, |verdict, out| {
        render(verdict, out)?;
        if verdict.valid && args.audit.is_some() {
            writeln!(out, "  the restricted evidence closes too")?;
        }
        if verdict.valid && args.notices.is_some() {
            writeln!(out, "  the notices withdraw nothing of it")?;
        }
        render_limitations(&verdict.limitations, out)
    })?;
    Ok(verdict.valid.into())
}

pub fn render_limitations(
    limitations: &[ExplainedLimitation],
    out: &mut dyn Write,
) -> io::Result<()> {
    if !limitations.is_empty() {
        writeln!(out, "its limitations:")?;
    }
    (limitations.iter()).try_for_each(|it| writeln!(out, "  {} ({})", it.meaning, it.code))
}

fn render(verdict: &menba_closure::Verdict, out: &mut dyn Write) -> io::Result<()> {
    let release = printable(verdict.release.as_deref().unwrap_or("the bundle"), false);
    if !verdict.valid {
        writeln!(out, "{release} is not valid")?;
        let mut problems = verdict.problems.iter();
        return problems.try_for_each(|problem| writeln!(out, "  {}", printable(problem, false)));
    }
    writeln!(out, "{release} is valid")?;
    writeln!(
        out,
        "  every file matches the manifest, and the provenance closes"
    )?;
    super::assurance::write_steps(&verdict.lineage, out)?;
    if verdict.authenticated {
        writeln!(out, "  the signer is a trusted key")
    } else {
        writeln!(
            out,
            "  the signer is not authenticated: name their key with --trust KEYFILE"
        )
    }
}
