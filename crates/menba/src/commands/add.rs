use std::io::{self, IsTerminal, Write};
use std::path::Path;

use menba_core::{AddOptions, Added, Project};
use menba_model::vocabulary::EvidenceClass;
use menba_model::{IoContext, Result};

use crate::context;
use crate::progress::Progress;
use crate::ui::{Ui, Verdict, printable};

/// Run a command once, watch what it reads and writes, and add it to menba.yaml as a step
///
/// It runs on a copy of this folder, in the sandbox. Put a command that has a pipe or a `>` in quotes.
#[derive(clap::Args)]
pub struct Args {
    /// The licence of the data that it reads, and of the release if that has none
    #[arg(long, value_name = "SPDX")]
    license: Option<String>,
    /// Whom to credit for that data
    #[arg(long, value_name = "TEXT")]
    attribution: Option<String>,
    /// What a bundle shows of that data: bundled, referenced or restricted
    #[arg(long, value_name = "CLASS")]
    evidence: Option<EvidenceClass>,
    /// The step's name; by default, its script's
    #[arg(long)]
    name: Option<String>,
    /// The command, after `--`
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let mut options = AddOptions::default();
    (options.name, options.attribution, options.evidence) =
        (args.name, args.attribution, args.evidence);
    options.license = args
        .license
        .map_or_else(|| ask_license(ui), |it| Ok(Some(it)))?;
    let progress = Progress::new(ui)?;
    let (root, settings) = (Path::new("."), context::settings());
    let added = Project::add(root, &settings, &args.command, &options, &progress)?;
    drop(progress);
    added
        .notes
        .iter()
        .for_each(|note| ui.note(format_args!("note: {note}")));
    if options.license.is_none() && !added.sources.is_empty() {
        ui.warn("the licence of the new sources is unknown; write their `license` in menba.yaml before you publish");
    }
    if options.evidence.is_none() && !added.sources.is_empty() {
        ui.note("note: a bundle will credit the new sources and show none of their records; `evidence: bundled` shows the cited ones");
    }
    ui.answer(&added, write)?;
    Ok(Verdict::Yes)
}

fn ask_license(ui: &Ui) -> Result<Option<String>> {
    if ui.is_json() || ui.is_quiet() || !io::stdin().is_terminal() {
        return Ok(None);
    }
    ui.note("Under which licence is the data that it reads? Such as CC-BY-4.0; leave it empty if you do not know.");
    let mut line = String::new();
    io::stdin()
        .read_line(&mut line)
        .cannot("read", "standard input")?;
    Ok(Some(line.trim().to_owned()).filter(|line| !line.is_empty()))
}

fn write(added: &Added, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "Added the step {} to menba.yaml", added.step)?;
    let is_new = |name: &&String| added.sources.contains(name);
    let lines = (added.code.iter().map(|name| ("code", name)))
        .chain(
            added
                .inputs
                .iter()
                .map(|name| (if is_new(&name) { "source" } else { "input" }, name)),
        )
        .chain(added.outputs.iter().map(|name| ("output", name)));
    for (kind, name) in lines {
        writeln!(out, "  {kind:6}  {}", printable(name, false))?;
    }
    writeln!(out, "Next: add another step, or run `menba learn`.")
}
