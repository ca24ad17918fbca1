use std::path::PathBuf;

use menba_model::Result;

use crate::context;
use crate::ui::{Ui, Verdict, printable};

/// Write a signed list of what is withdrawn or retracted in each release, with no content
///
/// Holders of a bundle check it with `menba verify DIR --notices FILE`.
#[derive(clap::Args)]
pub struct Args {
    /// The file to write. Its signature goes to FILE.sig
    #[arg(long, short, value_name = "FILE")]
    out: PathBuf,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    ui.answer(&context::project()?.notices(&args.out)?, |notices, out| {
        for notice in &notices.releases {
            let files = notice.files.iter();
            let files = files.map(|it| format!("{} withdrawn in {}", it.set().count(), it.file));
            let retracted = notice.retracted.then(|| "retracted".to_owned());
            let said: Vec<_> = retracted.into_iter().chain(files).collect();
            let said = if said.is_empty() {
                "stands".into()
            } else {
                said.join(", ")
            };
            writeln!(out, "{}: {}", notice.release, printable(&said, false))?;
        }
        let path = printable(&args.out.display().to_string(), false);
        writeln!(out, "Wrote {path} and {path}.sig")
    })?;
    Ok(Verdict::Yes)
}
