use clap::CommandFactory;
use clap_complete::Shell;
use menba_model::Result;
use serde::Serialize;

use crate::ui::{Ui, Verdict};

/// Print a script that completes menba's commands in a shell
///
/// For bash, add `source <(menba completions bash)` to ~/.bashrc.
#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

#[derive(Serialize)]
struct Answer {
    script: String,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    // `generate` panics when a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "menba", &mut script);
    let script = String::from_utf8_lossy(&script).into_owned();
    ui.answer(&Answer { script }, |answer, out| {
        out.write_all(answer.script.as_bytes())
    })?;
    Ok(Verdict::Yes)
}
