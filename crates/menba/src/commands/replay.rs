use menba_core::ReleaseName;
use menba_model::Result;

use crate::context;
use crate::progress::Progress;
use crate::ui::{Ui, Verdict, printable};

/// Rebuild a release from the retained bytes, and name the first record that differs
#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "NAME@VERSION")]
    release: String,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let release: ReleaseName = args.release.parse()?;
    let replay = context::project()?.replay(&release, &Progress::new(ui)?)?;
    ui.answer(&replay, |replay, out| {
        for step in &replay.steps {
            writeln!(out, "{:7}  {}", step.status, printable(&step.name, false))?;
        }
        let Some(first) = &replay.difference else {
            return writeln!(out, "{} is reproduced byte for byte", replay.release);
        };
        let mut place = format!("step `{}`", first.step);
        place.extend(first.file.iter().map(|file| format!(", {file}")));
        place.extend(first.row.iter().map(|row| format!(" row {row}")));
        if !first.key.is_empty() {
            place += &format!(" ({})", first.key.join(", "));
        }
        writeln!(
            out,
            "{} is not reproduced: {}",
            replay.release,
            printable(&format!("{place}: {}", first.cause), false)
        )
    })?;
    Ok(replay.reproduced.into())
}
