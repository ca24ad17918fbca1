use std::io::{self, Write};
use std::path::Path;

use menba_core::query::{Change, Diff, Scope, ScopeKind, View};
use menba_model::{Code, Error, Result};

use super::args::PageArgs;
use crate::context;
use crate::tree::{Span, Tree, bold, cut, dim, green, number, place, plain, red, yellow};
use crate::ui::{Ui, Verdict};

/// List the records that differ between two states of a release, each with its cause
///
/// Each side is NAME@VERSION, the id of a candidate, the folder of a bundle, or `workspace`.
#[derive(clap::Args)]
pub struct Args {
    /// The earlier side
    from: String,
    /// The later side: by default, what the last `menba run` made
    #[arg(default_value = WORKSPACE)]
    to: String,
    #[command(flatten)]
    page: PageArgs,
}

const WORKSPACE: &str = "workspace";

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let beside = |other: &View| {
        let project = context::project()?;
        if project.status()?.steps.iter().any(|step| step.stale) {
            ui.warn("some steps are stale, so this shows the last run; `menba run` brings it up to date");
        }
        project.workspace_beside(other)
    };
    let (from, to) = match (&*args.from, &*args.to) {
        (from, WORKSPACE) => open(from).and_then(|from| beside(&from).map(|to| (from, to)))?,
        (WORKSPACE, to) => open(to).and_then(|to| beside(&to).map(|from| (from, to)))?,
        (from, to) => (open(from)?, open(to)?),
    };
    ui.answer(&from.diff(&to, args.page.page())?, write)?;
    Ok(Verdict::Yes)
}

fn open(side: &str) -> Result<View> {
    let scope = match (side.parse(), side.parse()) {
        (Ok(release), _) => Scope::Release(release),
        (_, Ok(candidate)) => Scope::Candidate(candidate),
        _ if Path::new(side).is_dir() && side != WORKSPACE => {
            return View::open_bundle(side.as_ref());
        }
        _ => {
            let message = format!("`{side}` is no release, candidate or bundle to compare with");
            return Err(Error::input(Code::NoScope, message).with_hint(
                "give NAME@VERSION, the id that `menba check` printed, or a bundle's folder",
            ));
        }
    };
    context::project()?.view(&scope)
}

fn write(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    let [from, to] = [&diff.from, &diff.to].map(|scope| match (scope.kind, &scope.release) {
        (ScopeKind::Release, Some(release)) => bold(release),
        _ => bold(scope),
    });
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
    if change.previous_row.is_none() {
        tree.values(record);
    }
    for field in &change.fields {
        let [before, after] =
            [&field.before, &field.after].map(|it| it.as_deref().map_or("null".into(), cut));
        let name = dim(format_args!("{}:", field.field));
        tree.note(format!("{name} {} → {}", red(before), green(after)));
    }
    tree
}
