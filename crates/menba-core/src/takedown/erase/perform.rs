//! The order in which an erasure does its work.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use menba_curation::Redactions;
use menba_model::rows::{ProvenanceAssertion, Tombstone, WorkspaceSelection};
use menba_model::vocabulary::{AuthorityRole, Channel};
use menba_model::{AssertionId, Digest, Result};
use menba_records::path_to_text;
use menba_store::{Collection, Select, Tx};
use menba_workspace::history::assertions::declared_row;
use menba_workspace::history::authority::Authority;
use menba_workspace::history::erasure::{ErasureAct, erasures};
use menba_workspace::history::recording::now;
use menba_workspace::state_folder::STATE_FOLDER;
use menba_workspace::tombstones::{ERASURE_KIND, Remains};
use menba_workspace::{Observer, Workspace, signing_key};

use super::answer::{EraseOptions, Erasure};
use super::documents::Documents;
use super::graves::{self, Graves};
use super::holdings::Holdings;
use super::local::{self, LocalFiles};
use super::survey;
use super::texts::{RedactedRows, Texts};
use crate::upkeep::{Need, Reference, References, Roots, forget_work, own_blobs, remove_drafts};

pub(crate) fn erase(
    workspace: &Workspace,
    options: &EraseOptions,
    observer: &dyn Observer,
) -> Result<Erasure> {
    let project = workspace.pipeline()?.project;
    let key = signing_key(workspace.settings())?.public_key();
    Authority::load(workspace)?.require(&key, AuthorityRole::Admin)?;
    let (withdrawals, ids) = survey::chosen(workspace, &project, &options.withdrawals)?;
    let _lock = workspace.lock(observer)?;
    let _pin = options
        .dry_run
        .then(|| workspace.ledger().pin())
        .transpose()?;
    let alone = (!options.dry_run).then(|| workspace.ledger().begin_collection());
    let alone = alone.transpose()?;

    let (stored, mut roots) = (own_blobs(workspace)?, Roots::all(workspace)?);
    let mut freed = roots.drop_superseded(workspace)?;
    // The report of a blocked candidate lists keys.
    freed.extend(roots.drop_blocked(workspace)?);
    let kept = kept_blobs(workspace, &roots, &stored)?;
    let (holdings, evidence) = (
        Holdings::of(workspace, &roots, &stored)?,
        workspace.evidence(),
    );
    let reach = survey::reach(
        workspace,
        &evidence,
        &holdings,
        &project,
        (&withdrawals, &ids),
    )?;
    let texts = Texts {
        reach: &reach,
        evidence: &evidence,
        selections: &holdings.selections,
        root: workspace.root(),
    };
    let documents = Documents::of(workspace, &texts, (&roots, &holdings), &kept)?;
    let tombstones = workspace.tombstones()?;
    let mut erased: HashSet<Digest> = Graves::of(&reach).blobs().collect();
    erased.extend(documents.erased.keys().copied().chain(tombstones.blobs()));
    let local = LocalFiles::new(workspace.root(), &reach, &erased);
    let set_aside = local.set_aside()?;

    let mut answer = Erasure {
        dry_run: options.dry_run,
        withdrawals: ids.clone(),
        set_aside: set_aside.iter().map(|path| path_to_text(path)).collect(),
        ..Erasure::default()
    };
    answer.list(workspace, &reach)?;
    answer.out_of_reach.own_files = local.own(workspace)?.into_iter().collect();
    answer.out_of_reach.storage = workspace.blobs().beyond_removal();
    let doomed = Vec::from_iter(stored.iter().copied().filter(|it| erased.contains(it)));
    let sizes = workspace.blobs().sizes_without(&doomed)?;
    answer.bytes = sizes.before - sizes.after;
    for blob in &stored {
        if erased.contains(blob) {
            answer.blobs += 1;
        } else {
            answer.unneeded_blobs += usize::from(!kept.contains_key(blob));
        }
    }
    let redactions = |answer: &mut Erasure| {
        let rows = RedactedRows::of(workspace, &texts, &ids)?;
        let corrections = Redactions::of(workspace, &project, &texts)?;
        answer.rows = rows.count() + corrections.rows();
        answer.corrected_records = corrections.records();
        Ok::<_, menba_model::Error>((rows, corrections))
    };
    let Some(alone) = alone else {
        return redactions(&mut answer).map(|_| answer);
    };

    let id = AssertionId::fresh();
    let remains = graves::bury(workspace, &reach, &documents.erased, id)?;
    answer.list_losses(&reach, &remains);
    observer.check_cancelled()?;
    // Once the transaction is through, nothing is left to recognize these by.
    local::remove(workspace.root(), &set_aside)?;
    let earlier = erasures(workspace, &project)?;
    let is_new = |id| earlier.iter().all(|it| !it.act.withdrawals.contains(id));
    workspace.ledger().write(|tx| {
        let (rows, corrections) = redactions(&mut answer)?;
        if ids.iter().any(is_new) || !remains.is_empty() || answer.rows > 0 {
            tx.insert(&act(id, &project, &key.fingerprint(), &ids))?;
            answer.id = Some(id);
        }
        rows.apply(workspace, tx)?;
        corrections.apply(workspace, tx)?;
        tx.ensure_all(&freed)?;
        record_tombstones(tx, &remains, id)?;
        forget_work(workspace, tx, |blob| {
            erased.contains(&blob) || !kept.contains_key(&blob)
        })
    })?;
    answer
        .out_of_reach
        .storage
        .extend(sweep(workspace, &alone)?);
    Ok(answer)
}

/// The stored blobs that `gc` would keep.
fn kept_blobs(
    workspace: &Workspace,
    roots: &Roots,
    stored: &BTreeSet<Digest>,
) -> Result<BTreeMap<Digest, Reference>> {
    let mut named = References::of(workspace, roots)?.known()?;
    named.retain(|blob, it| it.need > Need::Reproducible && stored.contains(blob));
    Ok(named)
}

fn act(id: AssertionId, project: &str, author: &str, ids: &[AssertionId]) -> ProvenanceAssertion {
    let act = ErasureAct {
        withdrawals: ids.into(),
        made: now(),
    };
    ProvenanceAssertion {
        id,
        author: Some(author.into()),
        channel: Channel::Interactive,
        ..declared_row(project, ERASURE_KIND, "withdrawn records were erased", &act)
    }
}

/// A last run takes the redacted copy of its graph, so that the next `run` may store any graph.
pub(super) fn record_tombstones(
    tx: &mut Tx<'_>,
    remains: &BTreeMap<Digest, Remains>,
    erasure: AssertionId,
) -> Result<()> {
    let mut rows: Vec<Tombstone> = graves::rows(remains, erasure);
    for selection in tx.select(Select::<WorkspaceSelection>::all())? {
        if let Some(graph) = remains.get(&selection.graph).and_then(|it| it.redacted) {
            rows.retain(|row| row.blob != selection.graph);
            tx.put(&WorkspaceSelection { graph, ..selection })?;
        }
    }
    rows.iter().try_for_each(|row| tx.put(row))
}

/// Removes all that the ledger no longer names. Gives what the database could not scrub.
fn sweep(workspace: &Workspace, alone: &Collection) -> Result<Vec<String>> {
    let stored = own_blobs(workspace)?;
    let kept = kept_blobs(workspace, &Roots::all(workspace)?, &stored)?;
    let garbage: Vec<Digest> = stored
        .into_iter()
        .filter(|it| !kept.contains_key(it))
        .collect();
    workspace.blobs().remove(&garbage, alone)?;
    remove_drafts(&workspace.root().join(STATE_FOLDER))?;
    local::remove_disposable(workspace.root())?;
    workspace.ledger().scrub(alone)
}
