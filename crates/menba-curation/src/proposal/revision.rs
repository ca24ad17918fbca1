//! One immutable revision of a proposal, and the roots that its reviewers sign.

use std::collections::BTreeMap;

use menba_closure::graph::File;
use menba_closure::signature::PublicKey;
use menba_model::rows::{CatalogEntity, CurationAction, CurationProposal};
use menba_model::vocabulary::{ActionKind, EndpointKind};
use menba_model::{
    DecisionId, Digest, Error, FileId, Id, ProposalId, Result, canonical, require_format,
};
use menba_store::{Blobs, Select, Tx};
use menba_workspace::Workspace;
use menba_workspace::history::erasure::{MARK, Redactor};
use menba_workspace::history::recording::{now, parse_column};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::proposal::cite::{Citations, Cited};
use crate::rows::Rows;
use crate::state::entries::{Action, Grounds, ordered_json, text_root};

const FORMAT: &str = "menba-curation-proposal-v1";
const EVIDENCE: &str = "menba-curation-evidence-v1";

/// The file whose values a revision froze.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CuratedFile {
    pub domain: String,
    pub name: String,
    pub id: FileId,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RevisionDetails {
    format: String,
    pub time: String,
    pub counts: BTreeMap<ActionKind, u64>,
    pub files: Vec<CuratedFile>,
    /// Large, so the row names it as a blob: the database reads a whole row for each of its members.
    #[serde(skip)]
    pub evidence: Vec<Cited>,
    /// How many of `evidence`, from the first, support every action.
    pub shared: u32,
    #[serde(skip)]
    pub evidence_files: Vec<File>,
    evidence_blob: Option<Digest>,
    /// For each root of something that an erasure has changed: the root that this has now.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    restated: BTreeMap<Digest, Digest>,
}

#[derive(Debug, Clone)]
pub(crate) struct Revision {
    pub row: CurationProposal,
    pub details: RevisionDetails,
}

fn payload_root(row: &CurationProposal, shared: u32) -> Digest {
    let payload = json!({
        "project": row.project,
        "proposal_id": row.proposal_id,
        "revision": row.revision,
        "author": row.author,
        "reason": row.reason,
        "action_root": row.action_root,
        "evidence_root": row.evidence_root,
        "shared_evidence": shared,
        "expected_state_root": row.expected_state_root,
    });
    canonical::root(FORMAT, &payload)
}

/// [`canonical::root`] of an action that is text already.
fn action_root(payload: &str) -> Digest {
    let envelope = format!(r#"{{"payload":{payload},"profile":"menba-curation-action-v1"}}"#);
    Digest::of(envelope.as_bytes())
}

fn actions_root(rows: &[CurationAction]) -> Digest {
    let members = rows.iter().map(|row| format!("[\"{}\"]", row.action_root));
    text_root("menba-curation-actions-v1", members)
}

/// The root of each action's target with the decision that last changed it.
pub(crate) fn expectation_root(targets: impl Iterator<Item = (Id, Option<DecisionId>)>) -> Digest {
    let members = targets.map(|pair| ordered_json(&pair));
    text_root("menba-curation-expectation-v1", members)
}

/// A revision that is not in the ledger yet.
pub(crate) struct Submission {
    pub revision: Revision,
    actions: Vec<CurationAction>,
    targets: Vec<CatalogEntity>,
    candidates: Vec<Id>,
    citations: Citations,
}

impl Submission {
    pub fn new(
        project: &str,
        (proposal_id, revision): (ProposalId, u64),
        author: &PublicKey,
        reason: &str,
        frozen: FrozenActions,
        citations: Citations,
        blobs: &Blobs,
    ) -> Result<Self> {
        let row = |(ordinal, action): (usize, &Action)| {
            let payload = ordered_json(action);
            CurationAction {
                proposal_id,
                revision,
                ordinal: ordinal as u64,
                kind: action.change.kind(),
                target_kind: EndpointKind::Entity,
                target_id: action.target,
                action_root: action_root(&payload),
                payload,
            }
        };
        let actions: Vec<_> = frozen.actions.par_iter().enumerate().map(row).collect();
        let (action_root, expected_state_root) = rayon::join(
            || actions_root(&actions),
            || expectation_root(frozen.actions.iter().map(|it| (it.target, it.prior))),
        );
        let mut counts = BTreeMap::new();
        for action in &actions {
            *counts.entry(action.kind).or_default() += 1;
        }
        let candidates = frozen
            .actions
            .iter()
            .filter_map(|it| it.candidate)
            .collect();
        let entity = |action: Action| CatalogEntity {
            id: action.target,
            project: project.into(),
            namespace: action.domain,
        };
        let mut targets: Vec<_> = frozen.actions.into_iter().map(entity).collect();
        targets.sort_unstable_by_key(|entity| entity.id);
        targets.dedup_by_key(|entity| entity.id);
        let evidence = (&citations.cited, &citations.files);
        let evidence_blob =
            (!citations.cited.is_empty()).then(|| blobs.put(&canonical::to_vec(&evidence)));
        let details = RevisionDetails {
            evidence_blob: evidence_blob.transpose()?,
            restated: BTreeMap::new(),
            format: FORMAT.into(),
            time: now(),
            counts,
            files: frozen.files,
            evidence: citations.cited.clone(),
            shared: citations.shared,
            evidence_files: citations.files.clone(),
        };
        let mut row = CurationProposal {
            proposal_id,
            revision,
            revision_id: Id::fresh(),
            project: project.into(),
            parent_proposal_id: (revision > 1).then_some(proposal_id),
            parent_revision: (revision > 1).then(|| revision - 1),
            author: author.fingerprint(),
            reason: reason.into(),
            action_count: actions.len() as u64,
            action_root,
            evidence_root: canonical::inventory_root(EVIDENCE, &details.evidence),
            expected_state_root,
            payload_root: action_root,
            details: canonical::to_string(&details),
        };
        row.payload_root = payload_root(&row, details.shared);
        Ok(Self {
            revision: Revision { row, details },
            actions,
            targets,
            candidates,
            citations,
        })
    }

    pub fn insert(&self, tx: &mut Tx<'_>) -> Result<()> {
        let row = &self.revision.row;
        tx.insert(row)?;
        tx.ensure_all(&self.targets)?;
        tx.insert_all(&self.actions)?;
        (self.citations).record(tx, row.revision_id, self.candidates.iter().copied())
    }
}

impl Revision {
    /// Checks the row against its own root.
    pub fn read(row: CurationProposal, blobs: &Blobs) -> Result<Self> {
        let mut details: RevisionDetails = parse_column(row.revision_id, &row.details)?;
        require_format(&details.format, FORMAT)?;
        if let Some(blob) = details.evidence_blob {
            let evidence = blobs.read(blob)?;
            (details.evidence, details.evidence_files) =
                parse_column(row.revision_id, &String::from_utf8_lossy(&evidence))?;
        }
        let roots = (
            payload_root(&row, details.shared),
            canonical::inventory_root(EVIDENCE, &details.evidence),
        );
        let revision = Self { row, details };
        match roots
            == (
                revision.now(revision.row.payload_root),
                revision.now(revision.row.evidence_root),
            ) {
            true => Ok(revision),
            false => Err(revision.damaged()),
        }
    }

    fn now(&self, root: Digest) -> Digest {
        self.details.restated.get(&root).copied().unwrap_or(root)
    }

    /// Notes that an erasure has changed the payload of one of its actions.
    pub fn restate_action(&mut self, row: &CurationAction) {
        (self.details.restated).insert(row.action_root, action_root(&row.payload));
    }

    /// Takes what is erased out of its reason and its evidence. Gives a new list of evidence to store.
    pub fn redact(&mut self, redactor: &dyn Redactor) -> Result<Option<Vec<u8>>> {
        let (row, details) = (&mut self.row, &mut self.details);
        if redactor.holds(&row.reason) {
            row.reason = MARK.into();
            (details.restated).insert(row.payload_root, payload_root(row, details.shared));
        }
        let before = (details.evidence.clone(), details.evidence_files.clone());
        for cited in &mut details.evidence {
            if redactor.takes(&cited.file, &cited.key)? {
                cited.key.clear();
            }
        }
        details
            .evidence_files
            .iter_mut()
            .for_each(|file| redactor.redact_paths(file));
        let evidence = (&details.evidence, &details.evidence_files);
        let list = (evidence != (&before.0, &before.1)).then(|| canonical::to_vec(&evidence));
        if let Some(list) = &list {
            details.evidence_blob = Some(Digest::of(list));
            let root = canonical::inventory_root(EVIDENCE, &details.evidence);
            details.restated.insert(row.evidence_root, root);
        }
        if !details.restated.is_empty() {
            row.details = canonical::to_string(details);
        }
        Ok(list)
    }

    fn damaged(&self) -> Error {
        Error::integrity(format!("{self} is not what was proposed"))
            .with_hint("restore the ledger from a backup")
    }

    pub fn select_actions(&self) -> Select<CurationAction> {
        Select::all()
            .eq(CurationAction::PROPOSAL_ID, self.row.proposal_id)
            .eq(CurationAction::REVISION, self.row.revision)
    }

    pub fn action(&self, row: &CurationAction) -> Result<Action> {
        if action_root(&row.payload) != self.now(row.action_root) {
            return Err(self.damaged());
        }
        parse_column(self.row.revision_id, &row.payload)
    }

    /// The actions with their roots, if they are those that the revision binds.
    pub fn actions(&self, from: &mut impl Rows) -> Result<Vec<(Digest, Action)>> {
        let rows = from.rows(self.select_actions())?;
        let read = |row: &CurationAction| Ok((row.action_root, self.action(row)?));
        let (root, actions) = rayon::join(
            || actions_root(&rows),
            || rows.par_iter().map(read).collect(),
        );
        if root != self.row.action_root {
            return Err(self.damaged());
        }
        actions
    }

    /// The evidence for one of its actions.
    pub fn evidence_of(&self, grounds: &Grounds) -> impl Iterator<Item = &Cited> {
        let positions = (0..self.details.shared).chain(grounds.evidence.iter().copied());
        positions.filter_map(|position| self.details.evidence.get(position as usize))
    }

    /// The file that held this domain's records when the revision was made.
    pub fn file_of<'a>(&'a self, domain: &'a str) -> &'a str {
        let file = self.details.files.iter().find(|file| file.domain == domain);
        file.map_or(domain, |file| &file.name)
    }
}

/// The blob that lists a revision's evidence, and the files in which that is.
pub fn cited_files(
    workspace: &Workspace,
    row: CurationProposal,
) -> Result<(Option<Digest>, Vec<File>)> {
    let details = Revision::read(row, workspace.blobs())?.details;
    Ok((details.evidence_blob, details.evidence_files))
}

impl std::fmt::Display for Revision {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let row = &self.row;
        write!(
            f,
            "revision {} of the proposal {}",
            row.revision, row.proposal_id
        )
    }
}

pub(crate) struct FrozenActions {
    pub actions: Vec<Action>,
    pub files: Vec<CuratedFile>,
    pub notes: Vec<String>,
}
