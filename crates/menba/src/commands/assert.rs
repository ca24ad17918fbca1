use menba_core::Statement;
use menba_model::Result;

use crate::context;
use crate::ui::{Ui, Verdict, printable};

/// Record a statement that lineage reports and releases can cite by name
#[derive(clap::Args)]
pub struct Args {
    name: String,
    /// What sort of statement it is, such as `editorial` or `rights`. Public
    #[arg(long)]
    kind: String,
    /// What is stated. Private
    #[arg(long, value_name = "TEXT")]
    statement: String,
    /// Why it is made. Public
    #[arg(long, value_name = "TEXT")]
    reason: String,
    /// Who makes it. Private [default: your key's fingerprint]
    #[arg(long)]
    author: Option<String>,
}

pub fn execute(
    Args {
        name,
        kind,
        statement,
        reason,
        author,
    }: Args,
    ui: &Ui,
) -> Result<Verdict> {
    let id = context::project_or_new()?.assert(Statement {
        name: name.clone(),
        kind,
        statement,
        reason,
        author,
    })?;
    ui.answer(&serde_json::json!({ "id": id, "name": name }), |_, out| {
        writeln!(
            out,
            "recorded the assertion `{}` as {id}",
            printable(&name, false)
        )
    })?;
    Ok(Verdict::Yes)
}
