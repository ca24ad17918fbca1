use std::path::PathBuf;

use menba_model::{IoContext, Result};
use menba_server::Diagram;

use super::args::ScopeArgs;
use crate::ui::{Ui, Verdict};

/// Draw the pipeline, with its counts, as SVG or Mermaid
#[derive(clap::Args)]
pub struct Args {
    /// Default: mermaid if FILE ends in .mmd, else svg
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The file to write. Default: standard output
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    scope: ScopeArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Svg,
    Mermaid,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let diagram = Diagram::of(&args.scope.view()?.summary(1)?);
    let extension = args.out.as_ref().and_then(|path| path.extension());
    let is_mermaid = extension.is_some_and(|it| it.eq_ignore_ascii_case("mmd"));
    let picture = match (args.format, is_mermaid) {
        (Some(Format::Mermaid), _) | (None, true) => diagram.to_mermaid(),
        (Some(Format::Svg), _) | (None, false) => diagram.to_svg(),
    };
    if let Some(path) = &args.out {
        std::fs::write(path, &picture).cannot("write", path)?;
    }
    ui.answer(&diagram, |_, out| match args.out {
        Some(_) => Ok(()),
        None => out.write_all(picture.as_bytes()),
    })?;
    Ok(Verdict::Yes)
}
