use std::io::{self, Write};

use menba_core::query::{Scope, Shown};
use menba_model::Result;
use serde_json::Value;

use super::args::{RecordArgs, ScopeArgs, Target};
use crate::context;
use crate::tree::{Tree, bold, dim, plain, write_scope};
use crate::ui::{Ui, Verdict};

/// Show one node of the graph, a source record or an entity
#[derive(clap::Args)]
pub struct Args {
    /// An id, or the file that holds the record
    #[arg(value_name = "ID|FILE")]
    target: String,
    #[command(flatten)]
    record: RecordArgs,
    #[command(flatten)]
    scope: ScopeArgs,
}

pub fn execute(args: Args, ui: &Ui) -> Result<Verdict> {
    let shown = match (args.record.target(&args.target)?, args.scope.scope()) {
        (Target::Id(id), Some(Scope::Workspace)) => context::project()?.show(id)?,
        (Target::Id(id), _) => args.scope.view()?.show(id)?,
        (Target::Record(selection), _) => args.scope.view()?.show_record(&selection)?,
    };
    ui.answer(&shown, write)?;
    Ok(Verdict::Yes)
}

fn write(shown: &Shown, out: &mut dyn Write) -> io::Result<()> {
    let mut tree = Tree::new(format!("{} {}", bold(shown.node.node), shown.node.id));
    let details = shown.node.details.iter();
    tree.children = details
        .filter_map(|(name, value)| member(name, value))
        .collect();
    tree.write(out)?;
    match &shown.scope {
        Some(scope) => write_scope(scope, out),
        None => writeln!(out, "\n{}", dim("Answered from the ledger's history")),
    }
}

/// `None` for a member that holds nothing.
fn member(name: &str, value: &Value) -> Option<Tree> {
    let label = dim(format_args!("{name}:"));
    if let Some(text) = on_one_line(value) {
        return (!text.is_empty()).then(|| Tree::new(format!("{label} {}", plain(text))));
    }
    let mut tree = Tree::new(label);
    tree.children = match value {
        Value::Object(members) => members
            .iter()
            .filter_map(|(name, it)| member(name, it))
            .collect(),
        Value::Array(items) => (1..)
            .zip(items)
            .filter_map(|(at, it): (u32, _)| member(&at.to_string(), it))
            .collect(),
        _ => Vec::new(),
    };
    Some(tree)
}

fn on_one_line(value: &Value) -> Option<String> {
    match value {
        Value::Null => Some(String::new()),
        Value::String(text) => Some(text.clone()),
        Value::Array(items) => {
            let items: Option<Vec<String>> = items.iter().map(on_one_line).collect();
            Some(items?.join(", "))
        }
        Value::Object(_) => None,
        scalar => Some(scalar.to_string()),
    }
}
