//! A pipeline with what only its bundles and the ledger know.

use menba_model::Result;
use menba_pipeline::Pipeline;
use menba_workspace::Workspace;
use menba_workspace::capture::describe_imports;

/// The pipeline, with its imported bundles described and its `curate` steps bound.
pub fn pipeline_with_imports(workspace: &Workspace) -> Result<Pipeline> {
    let mut pipeline = workspace.pipeline()?;
    describe_imports(workspace.root(), &mut pipeline)?;
    menba_curation::bind(workspace, &mut pipeline)?;
    Ok(pipeline)
}
