use std::io::{self, Write};

use menba_core::query::{Impact, ReachedFile, Scope, Subject};
use menba_model::Result;

use super::args::{PageArgs, RecordArgs, ScopeArgs};
use crate::context;
use crate::tree::{Tree, bold, counted, cut, cyan, dim, number, write_scope, yellow};
use crate::ui::{Ui, Verdict};

/// Follow a source or a record forward to every output record and published release
#[derive(clap::Args)]
pub struct Args {
    /// A source, or a file: all of it, unless --key or --row names a record
    #[arg(value_name = "SOURCE|FILE")]
    name: String,
    #[command(flatten)]
    record: RecordArgs,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    page: PageArgs,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let subject = match args.record.selection(&args.name) {
        Some(selection) => Subject::Records(selection),
        None => Subject::Named(args.name.clone()),
    };
    let impact = match args.scope.scope() {
        Some(Scope::Workspace) => {
            let project = context::project()?;
            project.impact(
                &project.view(&Scope::Workspace)?,
                &subject,
                args.page.page(),
            )?
        }
        _ => args.scope.view()?.impact(&subject, args.page.page())?,
    };
    ui.answer(&impact, |impact, out| write(&args, impact, out))?;
    Ok(Verdict::Yes)
}

fn write(args: &Args, impact: &Impact, out: &mut dyn Write) -> io::Result<()> {
    let which = match args.record.row {
        Some(row) => format!(" row {row}"),
        None if args.record.key.is_empty() => String::new(),
        None => format!(" [{}]", cyan(cut(&args.record.key.join(", ")))),
    };
    let mut tree = Tree::new(format!("{}{which} reaches", bold(&args.name)));
    tree.children = impact.outputs.iter().map(with_rows).collect();
    if impact.outputs.is_empty() {
        let line = format!("no output record in {}", impact.scope);
        tree.children.push(Tree::new(dim(line)));
    }
    for affected in &impact.affected {
        let mut release = Tree::new(format!("the release {}", bold(&affected.release)));
        for notice in &affected.withdrawals {
            release.note(yellow(format!(
                "a later withdrawal touches it: {}",
                notice.cause
            )));
        }
        release.children = affected.outputs.iter().map(counts).collect();
        tree.children.push(release);
    }
    for release in &impact.unsearched {
        let line = format!("perhaps {release}, whose capture of the file cannot be searched");
        tree.children.push(Tree::new(yellow(line)));
    }
    tree.write(out)?;
    write_scope(&impact.scope, out)
}

fn counts(output: &ReachedFile) -> Tree {
    let (count, of) = (number(output.count), counted(output.of, "record"));
    Tree::new(format!("{}  {count} of {of}", bold(&output.file)))
}

fn with_rows(output: &ReachedFile) -> Tree {
    const LINE_WIDTH: usize = 84;
    let mut tree = counts(output);
    let mut line = String::new();
    for (row, key) in output.rows.iter().zip(&output.keys) {
        let name = if key.is_empty() {
            format!("row {row}")
        } else {
            cut(&key.join(", "))
        };
        if !line.is_empty() {
            if line.chars().count() + name.chars().count() > LINE_WIDTH {
                tree.note(cyan(std::mem::take(&mut line)));
            } else {
                line += " · ";
            }
        }
        line += &name;
    }
    if !line.is_empty() {
        tree.note(cyan(line));
    }
    tree.more(output.count, output.rows.len(), "reached");
    tree
}
