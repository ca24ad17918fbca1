use std::path::{Path, PathBuf};

use jiff::Timestamp;
use menba_core::query::Scope;
use menba_core::signing_key;
use menba_export::{BaseIri, Export};
use menba_model::{Code, Error, Result};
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
    /// The new file to write; for ro-crate and audit, a folder
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// Export the private view, restricted evidence too, in place of what the bundle shows
    #[arg(long)]
    audit: bool,
    /// What the IRIs of prov-o and prov-json start with [default: urn:menba:]
    #[arg(long, value_name = "IRI")]
    base_iri: Option<String>,
    /// Where the dataset is published, for croissant
    #[arg(long)]
    url: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Format {
    /// W3C PROV-O down to records, in Turtle (N-Triples if PATH ends in .nt)
    ProvO,
    /// The same in PROV-JSON
    ProvJson,
    /// Run events with column lineage, as JSON Lines
    Openlineage,
    /// SLSA provenance in a DSSE envelope, signed with your key
    InToto,
    /// A folder with the outputs and their description
    RoCrate,
    /// Metadata with which machine-learning tools load the outputs
    Croissant,
    /// A row for each pair of an output record and a source record
    Parquet,
    /// A release's private graph and restricted records, for `verify --audit`
    Audit,
}

#[derive(Serialize)]
struct Answer {
    format: Format,
    out: String,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let (base, out) = (base_iri(&args)?, args.out.as_path());
    match args.format {
        Format::ProvO => open(&args)?.prov_o(&base, out),
        Format::ProvJson => open(&args)?.prov_json(&base, out),
        Format::Openlineage => open(&args)?.openlineage(Timestamp::now(), out),
        Format::InToto => open(&args)?.in_toto(&signing_key(&context::settings())?, out),
        Format::RoCrate => open(&args)?.ro_crate(Timestamp::now(), out),
        Format::Croissant => open(&args)?.croissant_at(args.url.as_deref(), out),
        Format::Parquet => open(&args)?.parquet(out),
        Format::Audit => audit(&args.scope, out),
    }?;
    if args.audit || matches!(args.format, Format::Audit) {
        ui.warn("an audit holds restricted evidence: give it only to those who may see that");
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

fn base_iri(args: &Args) -> Result<BaseIri> {
    match (&args.base_iri, args.format) {
        (None, _) => Ok(BaseIri::default()),
        (Some(text), Format::ProvO | Format::ProvJson) => text.parse(),
        (Some(_), _) => Err(Error::input(
            Code::BadUsage,
            "only prov-o and prov-json have a base IRI",
        )
        .with_hint("leave out `--base-iri`")),
    }
}

fn open(args: &Args) -> Result<Export> {
    let scope = args.scope.scope().unwrap_or(Scope::Workspace);
    match (&args.scope.bundle, args.audit) {
        (Some(bundle), false) => Export::of_bundle(bundle),
        (Some(_), true) => Err(
            Error::input(Code::NoLedger, "a bundle holds no private view")
                .with_hint("leave out `--audit`, or ask the project with `--release NAME@VERSION`"),
        ),
        (None, true) => Export::audit(&context::project()?, &scope),
        (None, false) if scope == Scope::Workspace => Err(Error::input(
            Code::NoScope,
            "an export shows what a release makes public, and none is named",
        )
        .with_hint(
            "add `--release NAME@VERSION` (`menba log` lists them), `--candidate ID` (from `menba \
             check NAME`) or `--bundle DIR`; or `--audit` for the private view of the last run",
        )),
        (None, false) => Export::public(&context::project()?, &scope),
    }
}

fn audit(scope: &ScopeArgs, out: &Path) -> Result<()> {
    let release = match scope.scope() {
        Some(Scope::Release(release)) => release,
        Some(Scope::Candidate(candidate)) => context::project()?.release_of(candidate)?,
        _ => {
            let message = "an audit is of a published release, and comes from its ledger";
            return Err(
                Error::input(Code::NoRelease, message).with_hint("add `--release NAME@VERSION`")
            );
        }
    };
    context::project()?.export_audit(&release, out)
}
