use std::io::{self, Write};

use menba_closure::Report;
use menba_core::query::{Intake, Page, SourceSummary, StepSummary, Summary};
use menba_model::Result;

use super::args::ScopeArgs;
use crate::tree::{Tree, bold, counted, dim, green, number, plain, red, write_scope, yellow};
use crate::ui::{Ui, Verdict};

/// Sum up a scope: its sources, what each step kept and dropped, and its closure report
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scope: ScopeArgs,
    /// List at most N items of each blocking set; 0 lists all
    #[arg(long, value_name = "N", default_value_t = Page::DEFAULT_LIMIT)]
    limit: usize,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    ui.answer(&args.scope.view()?.summary(args.limit)?, write)?;
    Ok(Verdict::Yes)
}

fn write(summary: &Summary, out: &mut dyn Write) -> io::Result<()> {
    let mut sources = Tree::new(bold("Sources"));
    sources.children = summary
        .sources
        .iter()
        .map(|it| source(it, summary))
        .collect();
    sources.write(out)?;
    let mut steps = Tree::new(bold("Steps"));
    steps.children = summary.steps.iter().map(|it| step(it, summary)).collect();
    steps.write(out)?;
    if let Some(report) = &summary.report {
        closure(report, summary).write(out)?;
    }
    write_scope(&summary.scope, out)
}

fn file(name: &str, summary: &Summary) -> String {
    let file = summary.files.iter().find(|file| file.name == name);
    let records = file.map_or_else(String::new, |file| counted(file.records, "record"));
    let profile = file.map(|file| &file.profile);
    let delimiter = profile
        .and_then(|it| it.delimiter)
        .map(|it| format!("delimiter: {it:?}"));
    let skip = profile
        .and_then(|it| it.skip)
        .map(|it| format!("skip: {it}"));
    let reading = Vec::from_iter(delimiter.into_iter().chain(skip)).join(", ");
    format!("{}  {records}  {}", plain(name), dim(reading))
        .trim_end()
        .to_owned()
}

fn source(source: &SourceSummary, summary: &Summary) -> Tree {
    let mut about = vec![source.class.to_string()];
    about.extend(source.license.iter().chain(&source.version).cloned());
    about.extend(
        source
            .import
            .iter()
            .map(|release| format!("imports {release}")),
    );
    let name = source.name.clone().unwrap_or_else(|| source.id.to_string());
    let mut tree = Tree::new(format!("{}  {}", bold(name), dim(about.join(" · "))));
    if let Some(attribution) = &source.attribution {
        tree.note(plain(attribution));
    }
    let files = source
        .files
        .iter()
        .map(|name| Tree::new(file(name, summary)));
    tree.children = files.collect();
    tree
}

fn step(step: &StepSummary, summary: &Summary) -> Tree {
    let mut tree = Tree::new(format!("{}  {}", bold(&step.step), dim(step.kind)));
    tree.children = step.inputs.iter().map(intake).collect();
    if !step.restricted.is_empty() || !step.after.is_empty() {
        tree.children
            .push(Tree::new(yellow("read restricted evidence")));
    }
    let outputs = step
        .outputs
        .iter()
        .map(|name| format!("wrote {}", file(name, summary)));
    tree.children.extend(outputs.map(Tree::new));
    tree
}

fn intake(intake: &Intake) -> Tree {
    let kept = if intake.by_record {
        "kept"
    } else {
        "as a whole"
    };
    let mut parts = vec![format!("{} {kept}", number(intake.kept))];
    for excluded in &intake.excluded {
        parts.push(yellow(format!("{} {}", number(excluded.count), excluded.reason)).to_string());
    }
    if intake.unaccounted > 0 {
        parts.push(red(format!("{} unaccounted for", number(intake.unaccounted))).to_string());
    }
    Tree::new(format!(
        "read {}  {}",
        plain(&intake.file),
        parts.join(", ")
    ))
}

fn closure(report: &Report, summary: &Summary) -> Tree {
    let verdict = if report.publishable {
        green("every blocking set is empty")
    } else {
        red("blocked")
    };
    let mut tree = Tree::new(format!("{}  {verdict}", bold("Closure")));
    let mut line = |label: &str, text: String| {
        let line = format!("{} {}", dim(format_args!("{label}:")), plain(text));
        tree.children.push(Tree::new(line));
    };
    for (set, blocking) in report.blocking.iter().filter(|it| it.1.count > 0) {
        line(set.as_str(), number(blocking.count));
    }
    if let Some(license) = &summary.license {
        line("licence", license.clone());
    }
    let limitations: Vec<_> = report.limitations.iter().map(|it| it.as_str()).collect();
    line(
        "limitations",
        if limitations.is_empty() {
            "none".into()
        } else {
            limitations.join(", ")
        },
    );
    for (label, root) in [
        ("private root", report.private_root),
        ("public root", report.public_root),
    ] {
        if let Some(root) = root {
            line(label, root.to_string());
        }
    }
    for node in &summary.envelope {
        line(node.node, node.id.to_string());
    }
    tree
}
