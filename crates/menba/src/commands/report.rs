use std::path::PathBuf;

use menba_core::ReleaseName;
use menba_core::query::View;
use menba_model::{IoContext, Result};

use crate::context;
use crate::ui::{Ui, Verdict, printable};

/// Write a release's data card: one HTML file, from the public projection
#[derive(clap::Args)]
pub struct Args {
    /// A published release
    #[arg(value_name = "NAME@VERSION", required_unless_present = "bundle")]
    release: Option<ReleaseName>,
    /// Describe a bundle instead, with no project or ledger
    #[arg(long, value_name = "DIR", conflicts_with = "release")]
    bundle: Option<PathBuf>,
    /// The file to write
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let view = match (&args.release, &args.bundle) {
        (Some(release), _) => context::project()?.public_view(release)?,
        (None, bundle) => View::open_bundle(&bundle.clone().unwrap_or_default())?,
    };
    std::fs::write(&args.out, menba_server::data_card(&view)?).cannot("write", &args.out)?;
    let path = args.out.display().to_string();
    let answer = serde_json::json!({ "release": view.scope().release, "out": path });
    ui.answer(&answer, |_, out| {
        writeln!(out, "Wrote {}", printable(&path, false))
    })?;
    Ok(Verdict::Yes)
}
