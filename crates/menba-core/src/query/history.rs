//! `show` for all that the ledger remembers.

use menba_model::vocabulary::NodeClass;
use menba_model::{ArtifactId, AssertionId, Code, ErrorKind, Id, Result, RunId, SourceId, rows};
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
        ($($row:ident as $class:ident: $id:expr),*) => {$(
            if let Some(node) = nodes_where(workspace, NodeClass::$class, rows::$row::ID, $id)?.pop() {
                return Ok(Some(node));
            }
        )*};
    }
    first_of!(
        SourceSystem as SourceSystem: id,
        SourceRelease as SourceRelease: SourceId::from_untyped(id),
        SourceArtifact as SourceArtifact: ArtifactId::from_untyped(id),
        SourceRecord as SourceRecord: id,
        DerivedArtifact as DerivedArtifact: ArtifactId::from_untyped(id),
        ProcessContract as ProcessContract: id,
        ProcessRun as ProcessRun: RunId::from_untyped(id),
        ProvenanceAssertion as Assertion: AssertionId::from_untyped(id),
        ValidationAttestation as ValidationAttestation: id,
        ProvenanceReleaseManifest as ReleaseManifest: id
    );
    Ok(None)
}
