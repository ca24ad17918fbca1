use std::path::{Path, PathBuf};

use menba_core::query::Scope;
use menba_model::{Error, Result};
use serde::Serialize;

use super::args::ScopeArgs;
use crate::context;
use crate::ui::{Ui, Verdict, printable};

/// Write provenance in another form
#[derive(clap::Args)]
pub struct Args {
    format: Format,
    #[command(flatten)]
    scope: ScopeArgs,
    /// The file or folder to write
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Format {
    /// A release's private graph and restricted records, for `verify --audit`
    Audit,
}

#[derive(Serialize)]
struct Answer {
    format: Format,
    out: String,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    match args.format {
        Format::Audit => audit(&args.scope, &args.out, ui)?,
    }
    let answer = Answer {
        format: args.format,
        out: menba_records::path_to_text(&args.out),
    };
    ui.answer(&answer, |answer, out| {
        writeln!(out, "wrote {}", printable(&answer.out, false))
    })?;
    Ok(Verdict::Yes)
}

fn audit(scope: &ScopeArgs, out: &Path, ui: &Ui) -> Result<()> {
    let release = match scope.scope() {
        Some(Scope::Release(release)) => release,
        Some(Scope::Candidate(candidate)) => context::project()?.release_of(candidate)?,
        _ => {
            let message = "an audit is of a published release, and comes from its ledger";
            return Err(
                Error::input("no_release", message).with_hint("add `--release NAME@VERSION`")
            );
        }
    };
    context::project()?.export_audit(&release, out)?;
    ui.warn("an audit holds restricted evidence: give it only to those who may see that");
    Ok(())
}
