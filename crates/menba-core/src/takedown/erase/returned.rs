//! Keeps erased records out of the ledger when a source brings them again.

use menba_closure::Evidence;
use menba_closure::graph::{BlobKind, Graph};
use menba_model::{Digest, Result};
use menba_workspace::Workspace;
use menba_workspace::history::erasure::erasures;

use super::graves;
use super::holdings::Holdings;
use super::perform::record_tombstones;
use super::survey;

/// After a run: erases from its captures what earlier erasures took. `before` is the selection that
/// the run found. Gives the names of the files that had such records.
pub(crate) fn erase_returned(workspace: &Workspace, before: Option<Digest>) -> Result<Vec<String>> {
    let Some(selection) = workspace.last_selection_digest()? else {
        return Ok(Vec::new());
    };
    let graph = workspace.load_graph(selection)?;
    let earlier = erasures(workspace, &graph.project)?;
    let Some(erasure) = earlier.last().map(|last| last.id) else {
        return Ok(Vec::new());
    };
    let tombstones = workspace.tombstones()?;
    // A file that is captured again, byte for byte, has its tombstone already.
    let (mut files, mut blobs) = (Vec::new(), Vec::new());
    for blob in graph
        .blobs()
        .into_iter()
        .filter(|it| tombstones.has(it.digest))
    {
        if workspace.blobs().contains(blob.digest)? {
            files.extend((blob.kind == BlobKind::Data).then(|| blob.of.to_owned()));
            blobs.push(blob.digest);
        }
    }
    let is_new = before != Some(selection) && withholds_stored(workspace, &graph)?;
    if blobs.is_empty() && !is_new {
        return Ok(files);
    }
    let alone = workspace.ledger().begin_collection()?;
    if is_new {
        let ids: Vec<_> = earlier
            .into_iter()
            .flat_map(|it| it.act.withdrawals)
            .collect();
        let (project, evidence) = (graph.project.clone(), workspace.evidence());
        let (withdrawals, ids) = survey::chosen(workspace, &project, &ids)?;
        // Whatever the outputs hold, no step was given these records.
        let mut sources = Graph {
            runs: Vec::new(),
            ..graph
        };
        sources.files.retain(|file| file.as_source().is_some());
        let holdings = Holdings {
            selections: vec![sources],
            candidates: Vec::new(),
            loose: Vec::new(),
        };
        let reach = survey::reach(
            workspace,
            &evidence,
            &holdings,
            &project,
            (&withdrawals, &ids),
        )?;
        let remains = graves::bury(workspace, &reach, &Default::default(), erasure)?;
        (workspace.ledger()).write(|tx| record_tombstones(tx, &remains, erasure))?;
        let losing = reach.pieces.values().filter(|piece| !piece.rows.is_empty());
        files.extend(losing.map(|piece| piece.files[0].parts[0].path.clone()));
        blobs.extend(remains.keys());
    }
    workspace.blobs().remove(&blobs, &alone)?;
    Ok(files)
}

/// Whether some step was denied records that the ledger holds.
fn withholds_stored(workspace: &Workspace, graph: &Graph) -> Result<bool> {
    let evidence = workspace.evidence();
    for input in graph.runs.iter().flat_map(|run| &run.inputs) {
        if let (Some(withheld), Some(file)) = (input.withheld, graph.file(input.file)) {
            let erased: u64 = evidence
                .erased(file)?
                .iter()
                .map(|it| it.rows.count())
                .sum();
            if withheld.count > erased {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
