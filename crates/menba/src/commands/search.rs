use std::io::{self, Write};

use menba_core::query::Search;
use menba_model::Result;

use super::args::{PageArgs, ScopeArgs};
use crate::context;
use crate::tree::{Tree, counted, dim, write_scope};
use crate::ui::{Ui, Verdict};

/// Find records by a part of any value, whatever its letter case and accents
///
/// It searches the final outputs and the sources whose evidence is bundled. It finds no restricted,
/// private or withdrawn value.
#[derive(clap::Args)]
pub struct Args {
    /// A word, or a part of a value
    text: String,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    page: PageArgs,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let view = match args.scope.scope() {
        Some(scope) => context::project()?.served_view(&scope)?,
        None => args.scope.view()?,
    };
    ui.answer(&view.search(&args.text, args.page.page())?, write)?;
    Ok(Verdict::Yes)
}

fn write(search: &Search, out: &mut dyn Write) -> io::Result<()> {
    for found in &search.records {
        let about = dim(format!("in {}", found.fields.join(", ")));
        Tree::record(&found.record, about).write(out)?;
    }
    let more = match search.count > search.records.len() as u64 {
        true => " (--limit 0 lists all)",
        false => "",
    };
    let (records, files) = (search.count, search.files.len() as u64);
    writeln!(
        out,
        "{} in {}{more}",
        counted(records, "record"),
        counted(files, "file")
    )?;
    write_scope(&search.scope, out)
}
