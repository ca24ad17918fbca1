//! `show` for all that the ledger remembers.

use menba_model::vocabulary::NodeClass;
use menba_model::{Code, ErrorKind, Id, Result, rows};
use menba_release::all_published;
use menba_workspace::Workspace;

use crate::query::envelope::nodes_where;
use crate::query::open::{release_view, view};
use crate::query::{Node, Scope, Shown};

/// The node with this id: from the workspace, else from the ledger's history, else from the
/// latest published release that has it. The answer's scope is absent for the history.
pub fn show(workspace: &Workspace, id: Id) -> Result<Shown> {
    let absent = match view(workspace, &Scope::Workspace).and_then(|view| view.show(id)) {
        Err(error) if matches!(error.code(), Code::NotFound | Code::NotRun) => error,
        other => return other,
    };
    if let Some(node) = remembered(workspace, id)? {
        return Ok(Shown { scope: None, node });
    }
    for (name, frozen) in all_published(workspace)?.iter().rev() {
        match release_view(workspace, name, frozen)?.show(id) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            other => return other,
        }
    }
    Err(absent)
}

fn remembered(workspace: &Workspace, id: Id) -> Result<Option<Node>> {
    macro_rules! first_of {
        ($($row:ident as $class:ident),*) => {$(
            if let Some(node) = nodes_where(workspace, NodeClass::$class, rows::$row::ID, id)?.pop() {
                return Ok(Some(node));
            }
        )*};
    }
    first_of!(
        SourceSystem as SourceSystem,
        SourceRelease as SourceRelease,
        SourceArtifact as SourceArtifact,
        SourceRecord as SourceRecord,
        DerivedArtifact as DerivedArtifact,
        ProcessContract as ProcessContract,
        ProcessRun as ProcessRun,
        ProvenanceAssertion as Assertion,
        ValidationAttestation as ValidationAttestation,
        ProvenanceReleaseManifest as ReleaseManifest
    );
    Ok(None)
}
