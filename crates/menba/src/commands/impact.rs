use std::io::{self, Write};

use menba_core::query::{Impact, ReachedFile, Scope, Selection, Subject};
use menba_model::Result;

use super::args::{Choice, ChoiceArgs, PageArgs, ScopeArgs};
use super::assurance::influence;
use crate::context;
use crate::tree::{Tree, bold, counted, cut, cyan, dim, number, write_scope, yellow};
use crate::ui::{Ui, Verdict};

/// Follow a source or a record forward to every output record and published release
#[derive(clap::Args)]
pub struct Args {
    /// A source, or a file: all of it, unless an option names records
    #[arg(value_name = "SOURCE|FILE")]
    name: String,
    #[command(flatten)]
    choice: ChoiceArgs,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    page: PageArgs,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let name = args.name.clone();
    let subject = match args.choice.read()? {
        Choice::All => Subject::Named(name),
        Choice::Key(key) => Subject::Records(Selection::key(name, key)),
        Choice::Row(row) => Subject::Records(Selection::row(name, row)),
        Choice::Keys(keys) => Subject::Keys { file: name, keys },
        Choice::Where(rule) => Subject::Where { name, rule },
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
    ui.answer(&impact, |impact, out| write(&args, &subject, impact, out))?;
    Ok(Verdict::Yes)
}

fn write(args: &Args, subject: &Subject, impact: &Impact, out: &mut dyn Write) -> io::Result<()> {
    let record = &args.choice.record;
    let which = match (subject, record.row) {
        (Subject::Named(_), _) => String::new(),
        (_, Some(row)) => format!(" row {row}"),
        (Subject::Records(_), None) => format!(" [{}]", cyan(cut(&record.key.join(", ")))),
        _ => format!(" ({})", counted(impact.records, "record")),
    };
    let mut tree = Tree::new(format!("{}{which} reaches", bold(&args.name)));
    tree.children = impact.outputs.iter().map(with_rows).collect();
    tree.children.extend(impact.context.iter().map(influence));
    if tree.children.is_empty() {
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
        release
            .children
            .extend(affected.context.iter().map(influence));
        tree.children.push(release);
    }
    for release in &impact.unsearched {
        let line = format!("perhaps {release}, whose capture of the file cannot be searched");
        tree.children.push(Tree::new(yellow(line)));
    }
    tree.write(out)?;
    if !impact.duplicates.is_empty() {
        let mut tree = Tree::new("known duplicates, which a withdrawal takes too");
        tree.children = impact.duplicates.iter().map(with_rows).collect();
        tree.write(out)?;
    }
    write_missing(&impact.missing, "not found", out)?;
    write_scope(&impact.scope, out)
}

fn counts(output: &ReachedFile) -> Tree {
    let (count, of) = (number(output.count), counted(output.of, "record"));
    Tree::new(format!("{}  {count} of {of}", bold(&output.file)))
}

/// Names the first keys of a list that the file lacks.
pub(super) fn write_missing(
    keys: &[Vec<String>],
    what: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    const SHOWN: usize = 20;
    if keys.is_empty() {
        return Ok(());
    }
    let mut tree = Tree::new(format!("{} {what}", counted(keys.len() as u64, "key")));
    for key in keys.iter().take(SHOWN) {
        tree.note(cyan(cut(&key.join(", "))));
    }
    if keys.len() > SHOWN {
        tree.note(dim("`--json` lists all"));
    }
    tree.write(out)
}

pub(super) fn with_rows(output: &ReachedFile) -> Tree {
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
