//! The `menba` command: arguments in, text or JSON out.

mod commands;
mod context;
mod limits;
mod progress;
mod tree;
mod ui;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::ui::Ui;

const EXIT_STATUS: &str = "\
Exit status:
  0  yes
  1  no: blocked, refused, a step failed, or a bundle is invalid
  2  bad usage or input
  3  integrity_error: promised evidence is missing or damaged
  4  evidence_unavailable: evidence that was never retained is not at hand";

/// A provenance ledger and release gate for data.
#[derive(Parser)]
#[command(name = "menba", version, after_help = EXIT_STATUS)]
struct Cli {
    /// Work as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR")]
    directory: Option<PathBuf>,
    /// Answer in JSON
    #[arg(long, global = true)]
    json: bool,
    /// Print no progress and no warnings
    #[arg(long, short, global = true)]
    quiet: bool,
    /// Spill to disk what does not fit in this much memory
    #[arg(long, global = true, value_name = "SIZE", env = "MENBA_MEMORY", default_value = "512MB", value_parser = limits::parse_budget)]
    memory: bytesize::ByteSize,
    /// Keep this much of unpacked and fetched copies for later commands
    #[arg(
        long,
        global = true,
        value_name = "SIZE",
        env = "MENBA_CACHE",
        default_value = "0"
    )]
    cache: bytesize::ByteSize,
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    hush_caught_panics();
    let cli = Cli::parse();
    let ui = Ui::new(cli.json, cli.quiet);
    match execute(cli, &ui) {
        Ok(verdict) => verdict.into(),
        Err(error) => ui.fail(&error),
    }
}

fn execute(cli: Cli, ui: &Ui) -> menba_model::Result<ui::Verdict> {
    use menba_model::IoContext;
    if let Some(directory) = &cli.directory {
        std::env::set_current_dir(directory).cannot("enter", directory)?;
    }
    limits::impose(cli.memory, cli.json);
    context::keep_in_cache(cli.cache.as_u64());
    cli.command.execute(ui)
}

/// The Parquet and workbook libraries panic on some damaged files. The reader turns that into an error.
fn hush_caught_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| {
            ["/parquet-", "/calamine-"]
                .iter()
                .any(|it| place.file().contains(it))
        }) {
            report(panic);
        }
    }));
}
