use std::io::{self, Write};

use menba_core::query::{Dropped, ExplainedRecord, Use, Why};
use menba_model::Result;

use super::args::{PageArgs, RecordArgs, ScopeArgs, Target};
use super::assurance::influence;
use super::trace::assertion;
use crate::tree::{Tree, bold, dim, green, marked, place, plain, red, write_scope, yellow};
use crate::ui::{Ui, Verdict};

/// Say which outputs use a record or a node, or why a record was left out
#[derive(clap::Args)]
pub struct Args {
    /// The file that holds the record, or the id of a record or a node
    #[arg(value_name = "FILE|ID")]
    target: String,
    #[command(flatten)]
    record: RecordArgs,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    page: PageArgs,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let target = args.record.target(&args.target)?;
    let view = args.scope.view()?;
    let why = match target {
        Target::Record(selection) => view.why(&selection, args.page.page())?,
        Target::Id(id) => view.why_id(id, args.page.page())?,
    };
    ui.answer(&why, write)?;
    Ok(Verdict::Yes)
}

fn write(why: &Why, out: &mut dyn Write) -> io::Result<()> {
    if let (Some(node), Some(uses), Some(count)) = (&why.node, &why.used_by, why.used_by_count) {
        let mut tree = Tree::new(format!("{} {}", bold(node.node), node.id));
        let bindings = why.bound_as.iter().map(|binding| Tree::new(plain(binding)));
        tree.children = bindings.chain(uses.iter().map(used)).collect();
        tree.more(count, uses.len(), "uses");
        or_unused(tree).write(out)?;
    }
    for (at, record) in why.records.iter().enumerate() {
        if at > 0 {
            writeln!(out)?;
        }
        explained(record).write(out)?;
    }
    if why.count > why.records.len() as u64 {
        let line = format!("{} records have this key (--limit 0 lists all)", why.count);
        writeln!(out, "{}", dim(line))?;
    }
    write_scope(&why.scope, out)
}

fn explained(record: &ExplainedRecord) -> Tree {
    let mut tree = Tree::record(&record.record, "");
    for use_ in &record.used_by {
        let is_itself = use_.path.len() == 1;
        tree.children.push(if is_itself {
            Tree::new(green("is itself in a final output"))
        } else {
            used(use_)
        });
    }
    tree.more(record.used_by_count, record.used_by.len(), "uses");
    for fixture in &record.fixtures {
        let about = format!("{} (expected to {})", fixture.purpose, fixture.expect);
        let line = format!("{} {}", green("kept as a fixture:"), plain(about));
        tree.children.push(Tree::new(line));
    }
    let drops = record.excluded.iter().map(|it| dropped(it, record));
    tree.children.extend(drops);
    tree.more(record.excluded_count, record.excluded.len(), "exclusions");
    tree.children.extend(record.context.iter().map(influence));
    if !record.uncited.is_empty() {
        let mut uncited = Tree::new(yellow("nothing cites these parts of its text"));
        record
            .uncited
            .iter()
            .for_each(|passage| uncited.note(marked(passage)));
        tree.children.push(uncited);
    }
    for gap in &record.unaccounted {
        let mut line = Tree::new(red(format!("unaccounted for in {}", gap.step)));
        line.note(dim("no output cites it and no `excluded` rule takes it"));
        tree.children.push(line);
    }
    or_unused(tree)
}

fn or_unused(mut tree: Tree) -> Tree {
    if tree.children.is_empty() {
        let line = dim("reaches no final output in this scope");
        tree.children.push(Tree::new(line));
    }
    tree
}

fn used(use_: &Use) -> Tree {
    let record = &use_.record;
    let mut tree = Tree::new(format!(
        "{} {}",
        green("used by"),
        place(&record.file, record.row, &record.key)
    ));
    for (from, to) in use_.path.iter().zip(use_.path.iter().skip(1)) {
        if let (Some(step), Some(basis), Some(assurance)) = (&to.step, to.basis, to.assurance) {
            let (from, to) = ((&from.file, from.row), (&to.file, to.row));
            tree.note(dim(format!(
                "{step} ({basis}, {assurance}): {} row {} → {} row {}",
                from.0, from.1, to.0, to.1
            )));
        }
    }
    tree
}

fn dropped(dropped: &Dropped, asked: &ExplainedRecord) -> Tree {
    let how = yellow(format!(
        "excluded by {} as {}",
        dropped.step, dropped.reason
    ));
    let is_itself = (&dropped.file, dropped.row) == (&asked.record.file, asked.record.row);
    let mut tree = Tree::new(if is_itself {
        how.to_string()
    } else {
        let place = place(&dropped.file, dropped.row, &dropped.key);
        format!("went into {place}, {how}")
    });
    if let Some(note) = &dropped.note {
        tree.note(plain(note));
    }
    if dropped.unchecked {
        tree.note(dim("no rule tests this reason"));
    }
    if let Some(kept) = &dropped.representative {
        tree.children.push(Tree::record(kept, dim("stands for it")));
    }
    tree.children
        .extend(dropped.assertion.iter().map(assertion));
    tree
}
