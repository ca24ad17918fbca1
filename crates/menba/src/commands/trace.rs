use std::io::{self, Write};

use menba_core::query::{AssertionRef, Branch, Lineage, Trace, TracedRecord};
use menba_model::Result;
use menba_model::vocabulary::{Basis, Role};

use super::args::{PageArgs, RecordArgs, ScopeArgs, Target};
use crate::tree::{Tree, bold, counted, dim, place, plain, write_scope, yellow};
use crate::ui::{Ui, Verdict};

/// Follow a record back to its runs, source records and assertions
#[derive(clap::Args)]
pub struct Args {
    /// The file that holds the record, or the record's id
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
    let selection = match target {
        Target::Record(selection) => selection,
        Target::Id(id) => view.select_id(id)?,
    };
    let trace = view.trace(&selection, args.page.page())?;
    ui.answer(&trace, |trace, out| write(trace, args.page.offset > 0, out))?;
    Ok(Verdict::Yes)
}

fn write(trace: &Trace, is_later_page: bool, out: &mut dyn Write) -> io::Result<()> {
    for (at, record) in trace.records.iter().enumerate() {
        if at > 0 {
            writeln!(out)?;
        }
        if is_later_page {
            terminals(record).write(out)?;
        } else {
            node(&record.lineage, None).write(out)?;
        }
    }
    if trace.count > trace.records.len() as u64 {
        let line = format!(
            "{} have this key (--limit 0 lists all)",
            counted(trace.count, "record")
        );
        writeln!(out, "{}", dim(line))?;
    }
    write_scope(&trace.scope, out)
}

/// An offset moves through the far ends, which have no tree of their own.
fn terminals(record: &TracedRecord) -> Tree {
    let about = dim(format!(
        "rests on {}",
        counted(record.source_count, "source")
    ));
    let mut tree = Tree::record(&record.lineage.record, about);
    for terminal in &record.sources {
        let mut leaf = Tree::new(match &terminal.disclosed {
            Some(end) => match end.row {
                Some(row) => place(&end.file, row, &end.key),
                None => format!("{} as a whole", bold(&end.file)),
            },
            None => "restricted evidence".into(),
        });
        terminal
            .disclosed
            .iter()
            .for_each(|end| leaf.whereabouts(&end.whereabouts));
        tree.children.push(leaf);
    }
    tree
}

fn node(lineage: &Lineage, cited: Option<&Branch>) -> Tree {
    let mut about: Vec<String> = cited.map(how).into_iter().collect();
    match (&lineage.run, cited) {
        (Some(run), _) => about.push(format!("written by {}", run.step)),
        (None, Some(branch)) => about.push(origin(branch)),
        (None, None) => about.push("a source record".into()),
    }
    if lineage.repeated {
        about.push("traced above".into());
    }
    let mut tree = Tree::record(&lineage.record, dim(about.join(" · ")));
    tree.whereabouts(&lineage.whereabouts);
    if let Some(branch) = cited {
        tree.note(dim(branch.assurance.describe(branch.trial)));
    }
    if lineage.record.values.is_none() && !lineage.record.withdrawn {
        tree.note(dim("(this scope does not hold its values)"));
    }
    for branch in &lineage.from {
        hang(branch, &mut tree);
    }
    for context in &lineage.context {
        let verb = if context.fields.len() == 1 {
            "depends"
        } else {
            "depend"
        };
        let fields = plain(context.fields.join(", "));
        let line = format!("{fields} also {verb} on all of {}", bold(&context.file));
        tree.children.push(Tree::new(line));
    }
    for restricted in &lineage.restricted {
        let about = dim(format!("{} · {}", restricted.role, restricted.id));
        let line = format!("{}  {about}", yellow("restricted evidence"));
        tree.children.push(Tree::new(line));
    }
    tree.children.extend(lineage.asserted.iter().map(assertion));
    if let Some(next) = &lineage.continues {
        let mut import = Tree::new(format!("imported from {}", bold(&next.release)));
        match &next.record {
            Some(record) => import.children.push(node(record, None)),
            None => import.note(dim(format!(
                "continues in that bundle, whose manifest is {}",
                next.manifest
            ))),
        }
        tree.children.push(import);
    }
    if lineage.run.is_some() && !lineage.repeated && tree.children.is_empty() {
        tree.children.push(Tree::new(yellow("cites nothing")));
    }
    tree
}

fn hang(branch: &Branch, tree: &mut Tree) {
    if !branch.whole {
        let records = branch.records.iter();
        tree.children
            .extend(records.map(|it| node(it, Some(branch))));
        return tree.more(
            branch.count,
            branch.records.len(),
            &format!("of {}", branch.file),
        );
    }
    let mut about = vec![counted(branch.count, "record")];
    about.extend(Some(how(branch)).filter(|how| how != Basis::Whole.as_str()));
    about.extend(branch.class.map(|_| origin(branch)));
    let line = format!(
        "{} as a whole  {}",
        bold(&branch.file),
        dim(about.join(" · "))
    );
    let mut whole = Tree::new(line);
    if branch.class.is_none() {
        whole.children = branch.records.iter().map(|it| node(it, None)).collect();
        whole.more(branch.count, branch.records.len(), "records");
    }
    tree.children.push(whole);
}

/// The basis of a link, and what was checked of it.
fn how(branch: &Branch) -> String {
    let mut how = match branch.basis {
        Basis::Undeclared => "undeclared: it has no `from` rule".to_owned(),
        basis => basis.to_string(),
    };
    if !matches!(branch.role, Role::DirectSource | Role::TransformationInput) {
        how += &format!(" as {}", branch.role);
    }
    let copies = branch.copies.iter().map(|(output, input)| {
        if output == input {
            input.clone()
        } else {
            format!("{input} → {output}")
        }
    });
    if !branch.copies.is_empty() {
        how += &format!(", copies {}", copies.collect::<Vec<_>>().join(", "));
    }
    for run in &branch.through {
        how += &format!(", through {}", run.step);
    }
    how
}

fn origin(branch: &Branch) -> String {
    let class = branch.class.map_or("", |class| class.as_str());
    format!("{} ({class})", branch.source.as_deref().unwrap_or("source"))
}

pub(super) fn assertion(assertion: &AssertionRef) -> Tree {
    let about = dim(format!("{} · {}", assertion.kind, assertion.id));
    let mut tree = Tree::new(format!("{}  {about}", yellow("assertion")));
    for text in assertion.statement.iter().chain([&assertion.reason]) {
        tree.note(plain(text));
    }
    if let Some(decision) = &assertion.decision {
        let (id, revision, proposal) = (decision.id, decision.revision, decision.proposal);
        tree.note(format!(
            "decision {id} on revision {revision} of the proposal {proposal}"
        ));
        tree.note(plain(format!(
            "approved by {}",
            decision.reviewers.join(", ")
        )));
        for cited in &decision.evidence {
            let line = format!(
                "evidence: {} row {} {}",
                cited.file,
                cited.row,
                cited.key.join(", ")
            );
            tree.note(plain(line.trim_end()));
        }
        if decision.evidence_count > decision.evidence.len() as u64 {
            tree.note(dim(format!(
                "{} records of evidence in all",
                decision.evidence_count
            )));
        }
    }
    tree
}
