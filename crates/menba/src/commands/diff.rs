use std::io::{self, Write};

use menba_core::ReleaseName;
use menba_core::query::{Change, Diff, Scope};
use menba_model::Result;

use super::args::PageArgs;
use crate::context;
use crate::tree::{Span, Tree, bold, cut, dim, green, number, place, plain, red, yellow};
use crate::ui::{Ui, Verdict};

/// List the records that differ between two releases, each with its cause
#[derive(clap::Args)]
pub struct Args {
    /// The earlier release
    #[arg(value_name = "NAME@VERSION")]
    from: ReleaseName,
    /// The later release
    #[arg(value_name = "NAME@VERSION")]
    to: ReleaseName,
    #[command(flatten)]
    page: PageArgs,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let project = context::project()?;
    let from = project.view(&Scope::Release(args.from))?;
    let to = project.view(&Scope::Release(args.to))?;
    ui.answer(&from.diff(&to, args.page.page())?, write)?;
    Ok(Verdict::Yes)
}

fn write(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    let [from, to] = [&diff.from, &diff.to].map(|it| bold(it.release.as_deref().unwrap_or("")));
    let mut tree = Tree::new(format!("{from} → {to}"));
    for file in &diff.files {
        let [added, removed, changed, unchanged] =
            [file.added, file.removed, file.changed, file.unchanged].map(number);
        tree.note(plain(format!(
            "{}: {added} added, {removed} removed, {changed} changed, {unchanged} unchanged",
            file.file
        )));
    }
    for step in &diff.steps {
        for change in &step.environment {
            tree.note(dim(format!("step {}: {change}", step.step)));
        }
        let what = match (step.change, step.code, step.rules) {
            ("changed", ..) if step.curation => "it applies other corrections",
            ("changed", true, true) => "its code and rules changed",
            ("changed", true, false) => "its code changed",
            ("changed", false, true) => "its rules changed",
            ("changed", false, false) => continue,
            (change, ..) => change,
        };
        tree.note(dim(format!("step {}: {what}", step.step)));
    }
    let lists = [
        (
            &diff.added,
            diff.added_count,
            "added",
            green as fn(&'static str) -> Span,
        ),
        (&diff.removed, diff.removed_count, "removed", red),
        (&diff.changed, diff.changed_count, "changed", yellow),
    ];
    for (changes, count, word, style) in lists {
        tree.children
            .extend(changes.iter().map(|it| change(it, style(word))));
        tree.more(count, changes.len(), word);
    }
    tree.write(out)
}

fn change(change: &Change, word: Span) -> Tree {
    let record = &change.record;
    let causes: Vec<_> = change.causes.iter().map(|cause| cause.as_str()).collect();
    let mut tree = Tree::new(format!(
        "{word} {}  {}",
        place(&record.file, record.row, &record.key),
        dim(format!("cause: {}", causes.join(", ")))
    ));
    for field in &change.fields {
        let [before, after] =
            [&field.before, &field.after].map(|it| it.as_deref().map_or("null".into(), cut));
        let name = dim(format_args!("{}:", field.field));
        tree.note(format!("{name} {} → {}", red(before), green(after)));
    }
    tree
}
