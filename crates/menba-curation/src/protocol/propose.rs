//! Making, revising and withdrawing a proposal.

use std::collections::{BTreeMap, BTreeSet};

use menba_closure::graph::{File, Graph};
use menba_closure::signature::PublicKey;
use menba_model::{Code, DecisionId, Error, ProposalId, Result};
use menba_pipeline::Pipeline;
use menba_records::RecordSet;
use menba_workspace::history::authority::{Authority, Epochs};
use menba_workspace::history::standing::Withdrawals;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::history::dossier::Dossier;
use crate::history::events::EventSubject;
use crate::proposal::cite::{Citations, Cited, Relocation, Whereabouts};
use crate::proposal::draft::{Citation, Draft, DraftAction, Intent, Origin, Pick};
use crate::proposal::freeze::Freezer;
use crate::proposal::revision::{FrozenActions, Submission};
use crate::state::entries::{Action, Cell, Change, Entry, State};
use crate::state::upstream::{file_now, provider_before};
use crate::{Curation, Proposal, ProposalStatus};

/// The most links from actions to the evidence that all of them share.
const LINK_LIMIT: u64 = 5_000_000;
const REASON_LIMIT: usize = 8 << 10;

/// Edits to a revision. Actions are named by their `ordinal`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct Amendment {
    /// Another reason.
    pub reason: Option<String>,
    /// The actions to leave out.
    pub drop: BTreeSet<u64>,
    /// Other values for actions that `set` one. A JSON value stays one.
    pub values: BTreeMap<u64, String>,
}

impl Curation<'_> {
    /// The latest revision with these edits, as a draft for [`revise`](Self::revise).
    pub fn amended(&self, id: ProposalId, amendment: &Amendment) -> Result<Draft> {
        let dossier = self.dossier(&mut self.ledger(), id)?;
        let mut named = amendment.drop.iter().chain(amendment.values.keys());
        if let Some(ordinal) = named.find(|it| **it >= dossier.revision.row.action_count) {
            return Err(
                Error::not_found(format!("{} has no action {ordinal}", dossier.revision))
                    .with_hint("actions count from 0"),
            );
        }
        self.restate(&dossier, &self.live(&mut self.ledger())?, amendment)
    }

    /// Freezes a draft against the files of the last run, as revision 1 of a new proposal.
    pub fn propose(&self, draft: &Draft, author: &PublicKey) -> Result<Proposal> {
        let live = self.live(&mut self.ledger())?;
        self.submit((ProposalId::fresh(), 1), draft, live, author)
    }

    /// Supersedes a proposal's latest revision, which voids its reviews.
    ///
    /// With no draft, it restates the same actions on the values that the files have now.
    pub fn revise(
        &self,
        id: ProposalId,
        draft: Option<&Draft>,
        author: &PublicKey,
    ) -> Result<Proposal> {
        let dossier = self.dossier(&mut self.ledger(), id)?;
        let live = self.live(&mut self.ledger())?;
        let next = (id, dossier.revision.row.revision + 1);
        match draft {
            Some(draft) => self.submit(next, draft, live, author),
            None => self.submit(
                next,
                &self.restate(&dossier, &live, &Amendment::default())?,
                live,
                author,
            ),
        }
    }

    /// Closes a proposal whose latest revision is not applied. Repeating it changes nothing.
    pub fn withdraw(&self, id: ProposalId, actor: &PublicKey) -> Result<Proposal> {
        self.ledger().write(|tx| {
            let (dossier, authority) = (self.dossier(tx, id)?, Authority::current(tx)?);
            dossier.require_party(actor, &authority)?;
            let row = &dossier.revision.row;
            match dossier.status(&authority) {
                ProposalStatus::Applied => return Err(dossier.refusal(ProposalStatus::Applied)),
                ProposalStatus::Withdrawn => {}
                ProposalStatus::Open | ProposalStatus::Accepted | ProposalStatus::Rejected => {
                    let happening = EventSubject::Withdrawn(id, row.revision);
                    self.announce(tx, happening, actor, row.payload_root, row.reason.clone())?;
                }
            }
            self.dossier(tx, id)?.summary(&Epochs::current_in(tx)?)
        })
    }

    fn submit(
        &self,
        (id, revision): (ProposalId, u64),
        draft: &Draft,
        live: State,
        author: &PublicKey,
    ) -> Result<Proposal> {
        if draft.reason.trim().is_empty() {
            return Err(Error::input(Code::EmptyReason, "the reason is empty")
                .with_hint("say why the records are wrong"));
        }
        if draft.reason.len() > REASON_LIMIT {
            return Err(
                Error::input(Code::TooLarge, "the reason is over the limit of 8 KiB").with_hint(
                    "shorten it; a long account can be a source that the proposal cites",
                ),
            );
        }
        let _pin = self.workspace.pin()?;
        let (pipeline, selection) = (self.workspace.pipeline()?, self.workspace.selection()?);
        let evidence = self.workspace.evidence();
        let withdrawals = Withdrawals::load(self.workspace, &self.name, Some(&pipeline))?;
        let citations = Citations::of(draft, &selection, &evidence, &withdrawals);
        let citations = citations.map_err(|error| error.at("the evidence"))?;
        let freezer = Freezer {
            pipeline: &pipeline,
            selection: &selection,
            evidence: &evidence,
            draft,
        };
        let frozen = freezer.freeze(live, &citations)?;
        require_sound(&frozen, &citations, &pipeline)?;
        let notes = frozen.notes.clone();
        let submission = Submission::new(
            &self.name,
            (id, revision),
            author,
            &draft.reason,
            frozen,
            citations,
            self.workspace.blobs(),
        )?;
        let row = &submission.revision.row;
        self.ledger().write(|tx| {
            let authority = Authority::current(tx)?;
            let earlier = (revision > 1).then(|| self.dossier(tx, id)).transpose()?;
            if let Some(earlier) = &earlier {
                require_revisable(earlier, revision, author, &authority)?;
            }
            submission.insert(tx)?;
            let happening = EventSubject::Submitted(id, revision);
            self.announce(tx, happening, author, row.payload_root, row.reason.clone())?;
            if let Some(earlier) = earlier {
                let (happening, summary) = (
                    EventSubject::Superseded(id, revision - 1),
                    format!("by revision {revision}"),
                );
                self.announce(
                    tx,
                    happening,
                    author,
                    earlier.revision.row.payload_root,
                    summary,
                )?;
            }
            let made = Curation::of(self.workspace, &self.name).dossier(tx, id)?;
            let proposal = made.summary(&Epochs::current_in(tx)?)?;
            Ok(Proposal { notes, ..proposal })
        })
    }

    /// The revision as a draft. Of one that is applied, only what no later decision has replaced.
    fn restate(&self, dossier: &Dossier, live: &State, amendment: &Amendment) -> Result<Draft> {
        let (revision, selection) = (&dossier.revision, self.workspace.selection()?);
        let pipeline = self.workspace.pipeline()?;
        let evidence = self.recite(&revision.details.evidence, &selection)?;
        let applied = dossier.applied.as_ref().map(|it| it.decision_id);
        let mut actions = Vec::new();
        for (ordinal, (_, action)) in (0..).zip(revision.actions(&mut self.ledger())?) {
            if action.key.is_empty() || amendment.drop.contains(&ordinal) {
                continue;
            }
            let entry = live.get(action.target);
            let Some(mut intent) = restated(&action, entry.zip(applied)) else {
                continue;
            };
            if let Some(text) = amendment.values.get(&ordinal) {
                amend(&mut intent, text).map_err(|it| it.at(format_args!("action {ordinal}")))?;
            }
            let cited = action
                .evidence
                .iter()
                .filter_map(|it| evidence.get(*it as usize));
            actions.push(DraftAction {
                file: file_now(&pipeline, &action.domain)
                    .unwrap_or(revision.file_of(&action.domain))
                    .into(),
                pick: Pick::Key(action.key.clone()),
                intent,
                evidence: cited.cloned().collect(),
                origin: action.candidate.map_or(Origin::Unknown, Origin::Candidate),
            });
        }
        let shared = revision.details.shared as usize;
        Ok(Draft {
            evidence: evidence.into_iter().take(shared).collect(),
            restates: true,
            ..Draft::new(
                amendment.reason.as_ref().unwrap_or(&revision.row.reason),
                actions,
            )
        })
    }

    /// Cites the same records where they are unchanged, and else those that have their keys.
    fn recite(&self, cited: &[Cited], selection: &Graph) -> Result<Vec<Citation>> {
        let is_current = |file: &&File| selection.file_named(&file.name) == Some(file);
        let files = selection.files.iter().filter(is_current);
        let files: Vec<_> = files.map(|file| (file, RecordSet::new())).collect();
        let relocation =
            Relocation::of(&Vec::from_iter(cited), &files, &self.workspace.evidence())?;
        let mut citations = Vec::new();
        for item in cited {
            let pick = match relocation.find(item) {
                Whereabouts::At(_, row) => Pick::Row(row),
                _ if !item.key.is_empty() => Pick::Key(item.key.clone()),
                _ => {
                    let message = format!("the evidence {} is gone", item.describe());
                    return Err(Error::not_found(message).with_hint("give `revise` a file"));
                }
            };
            let file = item.file.clone();
            citations.push(Citation { file, pick });
        }
        Ok(citations)
    }
}

fn amend(intent: &mut Intent, text: &str) -> Result<()> {
    let bad = |cause, cure| Err(Error::input(Code::InvalidProposal, cause).with_hint(cure));
    match (intent, serde_json::from_str::<&RawValue>(text)) {
        (Intent::Set { value, .. }, _) if !value.json => *value = Cell::text(text),
        (Intent::Set { value, .. }, Ok(json)) => {
            *value = Cell::from_json(&json.get().replace(['\n', '\r'], " "));
        }
        (Intent::Set { .. }, Err(_)) => return bad("the value is not JSON", "put text in quotes"),
        _ => return bad("it sets no value", "drop it, and propose another"),
    }
    Ok(())
}

/// `applied` is the target's entry, with the decision that applied the action.
fn restated(action: &Action, applied: Option<(&Entry, DecisionId)>) -> Option<Intent> {
    let intent = match &action.change {
        Change::Set { field, value, .. } => Intent::Set {
            field: field.clone(),
            value: value.clone(),
            new_field: true,
        },
        Change::Add { key, values } => Intent::Add([&key[..], values].concat()),
        Change::Retire { reason, .. } => Intent::Retire(*reason),
        Change::Restore => Intent::Restore,
        Change::Merge { into, .. } => Intent::Merge(into.key.clone()),
    };
    let Some((entry, decision)) = applied else {
        return Some(intent);
    };
    let grounds = match (&intent, &entry.removed) {
        (Intent::Retire(_) | Intent::Merge(_), Some(removal)) => &removal.grounds,
        (Intent::Set { field, .. }, None) => &entry.correction(field)?.grounds,
        (Intent::Add(_), None) => {
            // Later corrections of the added record go with it.
            let added = entry
                .added
                .as_ref()
                .filter(|it| it.grounds.decision == decision)?;
            let values = entry
                .corrections
                .iter()
                .map(|it| (it.field.clone(), it.value.clone()));
            return Some(Intent::Add(
                added.key.iter().cloned().chain(values).collect(),
            ));
        }
        _ => return None,
    };
    (grounds.decision == decision).then_some(intent)
}

fn require_revisable(
    earlier: &Dossier,
    next: u64,
    author: &PublicKey,
    authority: &Authority,
) -> Result<()> {
    earlier.require_party(author, authority)?;
    if earlier.status(authority) == ProposalStatus::Withdrawn {
        return Err(earlier.refusal(ProposalStatus::Withdrawn));
    }
    if earlier.revision.row.revision + 1 != next {
        let message = format!("someone has just made {}", earlier.revision);
        return Err(
            Error::refused(Code::StaleRevision, message).with_hint("read it, and revise again")
        );
    }
    Ok(())
}

fn require_sound(frozen: &FrozenActions, citations: &Citations, pipeline: &Pipeline) -> Result<()> {
    if frozen.actions.is_empty() {
        let notes: String = frozen
            .notes
            .iter()
            .map(|note| format!("; {note}"))
            .collect();
        return Err(Error::input(
            Code::EmptyProposal,
            format!("the proposal changes nothing{notes}"),
        )
        .with_hint("give it an action that changes a record"));
    }
    let links = frozen.actions.len() as u64 * u64::from(citations.shared);
    if links > LINK_LIMIT {
        let message = format!(
            "its actions and their shared evidence make {links} links, past the limit of {LINK_LIMIT}"
        );
        return Err(
            Error::input(Code::TooLarge, message).with_hint("give each action its own `evidence`")
        );
    }
    // The `curate` step reads the evidence, so that must be made before it runs.
    for cited in citations.files.iter().filter(|it| it.as_output().is_some()) {
        for file in &frozen.files {
            if provider_before(pipeline, &cited.name, &file.name)?.is_none() {
                let message = format!(
                    "the evidence `{}` is not a source, nor made on the way to `{}`",
                    cited.name, file.name
                );
                return Err(Error::input(Code::BadEvidence, message)
                    .with_hint("cite the source records that `menba trace` names for it"));
            }
        }
    }
    Ok(())
}
