//! The nodes that vouch for a graph, and any row of the ledger as a node.

use menba_closure::Bundle;
use menba_model::rows::{Column, Row, Storage};
use menba_model::vocabulary::NodeClass;
use menba_model::{Id, Result, canonical, rows};
use menba_store::Select;
use menba_workspace::Workspace;
use serde_json::{Map, Value, json};

use crate::query::{Node, View};

/// The attestations and the manifests of a view's candidate.
pub(super) fn ledger_envelope(workspace: &Workspace, view: &View) -> Result<Vec<Node>> {
    use rows::{ProvenanceClosureReport, ProvenanceReleaseManifest, ValidationAttestation};
    let Some(candidate) = view.scope.candidate else {
        return Ok(Vec::new());
    };
    let attestation = NodeClass::ValidationAttestation;
    let mut nodes = Vec::new();
    for check in view.graph().release.iter().flat_map(|it| &it.checks) {
        nodes.extend(nodes_where(
            workspace,
            attestation,
            ValidationAttestation::RUN_ID,
            Some(*check),
        )?);
    }
    let reports = Select::all().eq(ProvenanceClosureReport::CANDIDATE_ID, candidate);
    for report in workspace.ledger().select(reports)? {
        nodes.extend(nodes_where(
            workspace,
            attestation,
            ValidationAttestation::SUBJECT_ID,
            report.id,
        )?);
    }
    let column = ProvenanceReleaseManifest::CANDIDATE_ID;
    let manifests = nodes_where(workspace, NodeClass::ReleaseManifest, column, candidate)?;
    let is_ours = |manifest: &Node| match &view.scope.release {
        Some(release) => manifest.details["details"]["release"] == **release,
        None => true,
    };
    nodes.extend(manifests.into_iter().filter(is_ours));
    Ok(nodes)
}

pub(super) fn nodes_where<R: Row, T: rows::Field>(
    workspace: &Workspace,
    class: NodeClass,
    column: Column<R, T>,
    value: T,
) -> Result<Vec<Node>> {
    let rows = workspace.ledger().select(Select::all().eq(column, value))?;
    rows.iter().map(|row| node_of(class, row)).collect()
}

fn node_of<R: Row>(class: NodeClass, row: &R) -> Result<Node> {
    let mut members = Map::new();
    for ((name, storage), value) in R::TABLE.columns.iter().zip(row.to_values()) {
        let value = match (storage, value) {
            (_, rows::Value::Null) => Value::Null,
            (Storage::Flag, rows::Value::Count(flag)) => json!(flag == 1),
            (_, rows::Value::Count(count)) => json!(count),
            (Storage::Json, rows::Value::Text(text)) => canonical::parse(text.as_bytes())?,
            (_, rows::Value::Text(text)) => json!(text),
        };
        members.insert((*name).to_owned(), value);
    }
    let id = members["id"].as_str().unwrap_or_default().parse()?;
    Ok(Node::new(id, class.as_str(), [Value::Object(members)]))
}

/// The public attestation and manifest. They have no ids, so their digests give them one.
pub(super) fn bundle_envelope(bundle: &Bundle) -> Result<Vec<Node>> {
    let mut nodes = Vec::new();
    let mut entries = bundle.entries().iter();
    if let Some(entry) = entries.find(|entry| entry.path == "attestation.json") {
        let id = Id::derived("menba-public-attestation-node-v1", &entry.sha256);
        let document = canonical::parse(&bundle.expanded(&entry.path)?)?;
        let parts = [document, json!({ "sha256": entry.sha256 })];
        nodes.push(Node::new(
            id,
            NodeClass::ValidationAttestation.as_str(),
            parts,
        ));
    }
    if let Some(sha256) = bundle.manifest_digest() {
        let id = Id::derived("menba-public-manifest-node-v1", &sha256);
        let files = bundle.entries().len();
        let details = json!({ "release": bundle.release(), "sha256": sha256, "file_count": files });
        nodes.push(Node::new(
            id,
            NodeClass::ReleaseManifest.as_str(),
            [details],
        ));
    }
    Ok(nodes)
}
