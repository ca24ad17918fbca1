//! Computes again the roots that rows hold of their own content.

use std::collections::HashMap;
use std::hash::Hash;

use menba_closure::graph::RunSeal;
use menba_model::rows::{
    DerivedArtifact, ProcessContract, ProcessRun, ProcessRunInput, ProvenanceAssertion,
    ProvenanceManifestMember, ProvenanceReleaseManifest,
};
use menba_model::{ArtifactId, Digest, ErrorKind, Id, Result, canonical};
use menba_store::Select;
use menba_workspace::Workspace;
use menba_workspace::history::authority::Authority;
use menba_workspace::history::recording::Contract;

pub(super) fn disagreements(workspace: &Workspace) -> Result<Vec<String>> {
    let ledger = workspace.ledger();
    let mut found = Vec::new();
    let mut require = |holds: bool, what: &str, id: Id| {
        found.extend((!holds).then(|| format!("the {what} {id} differs from its root")));
    };
    for row in ledger.select(Select::<ProcessContract>::all())? {
        let definition: serde_json::Value =
            canonical::parse(row.definition.as_bytes()).unwrap_or_default();
        // An erasure took text out of its command, and its root is that of the text that ran.
        if definition["erased"] == true {
            continue;
        }
        let contract = Contract {
            kind: row.kind,
            deterministic: row.deterministic,
            definition,
        };
        require(
            (contract.root(), contract.id()) == (row.root, row.id),
            "contract",
            row.id,
        );
    }
    for row in ledger.select(Select::<ProvenanceAssertion>::all())? {
        require(
            Digest::of(row.payload.as_bytes()) == row.payload_sha256,
            "assertion",
            row.id.into(),
        );
    }

    // Owners before members, which are committed with them.
    let runs = ledger.select(Select::<ProcessRun>::all())?;
    let inputs = ledger.select(Select::<ProcessRunInput>::all())?;
    let outputs = ledger.select(Select::all().ascending(DerivedArtifact::ORDINAL))?;
    let mut inputs = grouped(inputs.iter().map(|row| {
        (
            row.run_id,
            (ArtifactId::from_untyped(row.endpoint_id), row.sha256),
        )
    }));
    let mut outputs = grouped(outputs.iter().map(|row| (row.run_id, (row.id, row.sha256))));
    for run in runs {
        let roots = [&mut inputs, &mut outputs]
            .map(|all| RunSeal::root_of(all.remove(&run.id).unwrap_or_default()));
        require(
            roots == [run.input_root, run.output_root],
            "run",
            run.id.into(),
        );
    }
    let manifests = ledger.select(Select::<ProvenanceReleaseManifest>::all())?;
    let members = ledger.select(Select::<ProvenanceManifestMember>::all())?;
    let mut members = grouped(
        members
            .iter()
            .map(|row| (row.manifest_id, (row.endpoint_kind, row.endpoint_id))),
    );
    for manifest in manifests {
        let members = members.remove(&manifest.id).unwrap_or_default();
        let root = menba_release::member_root(members);
        require(root == manifest.member_root, "manifest", manifest.id);
    }

    match Authority::load(workspace) {
        Err(error) if error.kind() == ErrorKind::Integrity => found.push(error.to_string()),
        Err(error) if error.kind() != ErrorKind::Refused => return Err(error),
        _ => {}
    }
    Ok(found)
}

fn grouped<K: Eq + Hash, T>(members: impl Iterator<Item = (K, T)>) -> HashMap<K, Vec<T>> {
    let mut groups: HashMap<K, Vec<T>> = HashMap::new();
    for (owner, member) in members {
        groups.entry(owner).or_default().push(member);
    }
    groups
}
