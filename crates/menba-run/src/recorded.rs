//! What it takes to carry out a recorded run again.

use menba_closure::Evidence;
use menba_closure::graph::File;
use menba_model::rows::ProcessContract;
use menba_model::{Error, Result};
use menba_records::RecordSet;
use menba_store::Select;
use menba_workspace::Workspace;
use menba_workspace::history::recorded_run::RecordedRun;
use menba_workspace::history::recording::parse_column;

use crate::recipe::Recipe;

pub(crate) fn recipe_of(workspace: &Workspace, recorded: &RecordedRun) -> Result<Recipe> {
    let contract = workspace
        .ledger()
        .first(Select::all().eq(ProcessContract::ID, recorded.row.contract_id))?;
    let contract = contract.ok_or_else(|| Error::integrity("the ledger lacks its contract"))?;
    parse_column(contract.id, &contract.definition)
}

/// The rows that the run was not given, of its `inputs` and of the other tables beside them.
pub(crate) fn withheld_in(
    recorded: &RecordedRun,
    inputs: &[File],
    evidence: &dyn Evidence,
) -> Result<Vec<(File, RecordSet)>> {
    fn paths(file: &File) -> impl Iterator<Item = &String> {
        file.parts.iter().map(|part| &part.path)
    }
    let mut withheld = Vec::new();
    for (file, rows) in &recorded.details.withheld {
        // A reused run names the files of the real execution, which had the same bytes.
        if let Some(input) = inputs.iter().find(|input| paths(input).eq(paths(file))) {
            let file = File {
                artifact: input.artifact,
                ..file.clone()
            };
            withheld.push((file, (*evidence.set(rows)?).clone()));
        }
    }
    Ok(withheld)
}
