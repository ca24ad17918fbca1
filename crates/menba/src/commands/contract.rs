use std::fs;
use std::path::PathBuf;

use menba_model::{IoContext, Result, contract};

use crate::ui::{Ui, Verdict, printable};

/// Check the ledger's data contract for drift
#[derive(clap::Args)]
pub struct Args {
    /// A contract to check, in place of the one that menba was built from
    file: Option<PathBuf>,
    /// A file that holds the accepted root, in place of menba's own
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
    /// Print menba's own contract
    #[arg(long, conflicts_with_all = ["file", "lock"])]
    print: bool,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    if args.print {
        let answer = serde_json::json!({ "root": contract::root(), "text": contract::TEXT });
        ui.answer(&answer, |_, out| out.write_all(contract::TEXT.as_bytes()))?;
        return Ok(Verdict::Yes);
    }
    let read = |path| fs::read_to_string(path).cannot("read", path);
    let lock = match &args.lock {
        Some(path) => read(path)?
            .trim()
            .parse()
            .map_err(|error: menba_model::Error| error.at(path.display()))?,
        None => contract::root(),
    };
    let validation = match &args.file {
        Some(path) => {
            contract::validate(&read(path)?, lock).map_err(|error| error.at(path.display()))?
        }
        None => contract::validate(contract::TEXT, lock)?,
    };
    ui.answer(&validation, |found, out| {
        for drift in &found.drift {
            writeln!(out, "{}: {}", drift.check, printable(&drift.message, false))?;
        }
        let verdict = if found.valid { "valid" } else { "not valid" };
        writeln!(
            out,
            "The contract is {verdict}: {} relations, root {}",
            found.relations, found.root
        )
    })?;
    Ok(validation.valid.into())
}
