//! Reads the ledger for all that an erasure takes, and lists it.

use std::collections::{BTreeMap, BTreeSet};

use menba_closure::graph::BlobKind;
use menba_model::rows::ProvenanceAssertion;
use menba_model::{AssertionId, Digest, Error, Result};
use menba_records::{FileBytes, RecordSet};
use menba_release::all_published;
use menba_store::Select;
use menba_workspace::Workspace;
use menba_workspace::evidence::LedgerEvidence;
use menba_workspace::history::standing::Withdrawals;
use menba_workspace::history::withdrawal;
use menba_workspace::tombstones::Remains;

use super::answer::{ErasedFile, Erasure, Quoted};
use super::graves::Graves;
use super::holdings::Holdings;
use super::reach::Reach;

/// How many rows of a file the answer lists.
const LISTED: usize = 10;

/// The withdrawals that stand, or those of them that are `named`.
pub(super) fn chosen(
    workspace: &Workspace,
    project: &str,
    named: &[AssertionId],
) -> Result<(Withdrawals, Vec<AssertionId>)> {
    let pipeline = workspace.pipeline_if_any()?;
    let mut withdrawals = Withdrawals::load(workspace, project, pipeline.as_ref())?;
    let standing = withdrawals.entries().filter(|entry| entry.lifted.is_none());
    let mut ids: Vec<_> = standing.map(|entry| entry.id).collect();
    if let Some(unknown) = named.iter().find(|id| !ids.contains(id)) {
        return Err(
            Error::not_found(format!("no withdrawal {unknown} stands in this project"))
                .with_hint("`menba log` lists the withdrawals with their ids"),
        );
    }
    if ids.is_empty() {
        return Err(
            Error::not_found("nothing is withdrawn, so there is nothing to erase")
                .with_hint("name the records with `menba withdraw` first"),
        );
    }
    ids.retain(|id| named.is_empty() || named.contains(id));
    withdrawals.retain(&ids);
    Ok((withdrawals, ids))
}

/// Finds the records that go, and the text to seek.
pub(super) fn reach<'a>(
    workspace: &Workspace,
    evidence: &'a LedgerEvidence,
    holdings: &Holdings,
    project: &str,
    (withdrawals, ids): (&Withdrawals, &[AssertionId]),
) -> Result<Reach<'a>> {
    let mut reach = Reach::of_withdrawn(evidence, holdings, project, withdrawals)?;
    // An earlier menba kept keys in clear, also of records that are no longer stored.
    let rows = Select::all().any_of(ProvenanceAssertion::ID, ids.iter().copied());
    for row in workspace.ledger().select(rows)? {
        reach
            .sought
            .learn_key("", &[], &withdrawal::clear_keys(&row)?);
    }
    spare_code(workspace, holdings, &mut reach)?;
    reach.follow(holdings)?;
    reach.settle_shared_blobs();
    Ok(reach)
}

/// What the present code says, a step may write for any record. A key or a passage there is no
/// such word: it is sought all the same, and the answer names the file.
fn spare_code(workspace: &Workspace, holdings: &Holdings, reach: &mut Reach<'_>) -> Result<()> {
    let pipeline = workspace.root().join(menba_pipeline::FILE_NAME);
    let mut texts = Vec::new();
    if pipeline.is_file() {
        texts.push(FileBytes::open(pipeline)?);
    }
    for blob in holdings.selections.iter().flat_map(|graph| graph.blobs()) {
        if blob.kind == BlobKind::Code && !workspace.tombstones()?.has(blob.digest) {
            texts.push(workspace.blobs().open(blob.digest)?);
            reach.current_code.insert(blob.digest);
        }
    }
    texts
        .iter()
        .try_for_each(|text| reach.sought.spare_words_of(text))
}

impl Erasure {
    /// Lists the files that lose records, and what stays out of reach of the ledger.
    pub(super) fn list(&mut self, workspace: &Workspace, reach: &Reach<'_>) -> Result<()> {
        let mut files = BTreeMap::<&str, ErasedFile>::new();
        for piece in reach.pieces.values().filter(|it| !it.rows.is_empty()) {
            for name in BTreeSet::from_iter(piece.files.iter().map(|it| it.name.as_str())) {
                let file = files.entry(name).or_default();
                file.file = name.into();
                file.records += piece.rows.count();
                file.parts += 1;
            }
        }
        self.files = files.into_values().collect();
        let beyond = &mut self.out_of_reach;
        for (name, frozen) in all_published(workspace)? {
            let graph = frozen.graph();
            let released = graph.release.iter().flat_map(|release| &release.outputs);
            let mut released = released.filter_map(|id| graph.file(*id));
            if released.any(|file| !reach.rows_of(file).is_empty()) {
                beyond.bundles.push(name.to_string());
            }
        }
        for (key, rows) in &reach.quoting {
            let piece = &reach.pieces[key];
            let source = piece.files.iter().find(|file| file.as_source().is_some());
            let rows: RecordSet = rows - &piece.rows;
            beyond.quoted.extend((!rows.is_empty()).then(|| Quoted {
                file: source.unwrap_or(&piece.files[0]).parts[0].path.clone(),
                current: piece.is_current,
                count: rows.count(),
                rows: rows.iter().take(LISTED).collect(),
            }));
        }
        beyond
            .quoted
            .sort_by(|a, b| (!a.current, &a.file).cmp(&(!b.current, &b.file)));
        beyond.searched_only = reach.coarse.iter().cloned().collect();
        beyond.unsearched = reach.unsearched.iter().cloned().collect();
        Ok(())
    }

    /// Counts the records that went with their file.
    pub(super) fn list_losses(&mut self, reach: &Reach<'_>, remains: &BTreeMap<Digest, Remains>) {
        for (blob, pieces) in &Graves::of(reach).0 {
            for (piece, file) in pieces.iter().map(|piece| (piece, &piece.files[0])) {
                let mut readings = remains[blob].readings.iter();
                let gone = readings
                    .find(|it| it.profile == file.profile)
                    .map(|it| it.erased());
                let others = &(&gone.unwrap_or_default() - &piece.rows) - &piece.erased;
                let listed = self.files.iter_mut().find(|it| it.file == file.name);
                listed
                    .into_iter()
                    .for_each(|it| it.other_records += others.count());
            }
        }
    }
}
