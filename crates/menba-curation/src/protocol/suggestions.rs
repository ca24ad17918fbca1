//! Machines' candidates as a reviewer goes through them: listed, and refused in bulk.

#![warn(missing_docs)]

use std::collections::{HashMap, HashSet};

use menba_closure::Evidence;
use menba_closure::graph::Graph;
use menba_closure::signature::PublicKey;
use menba_model::vocabulary::{ActionKind, AuthorityRole};
use menba_model::{AssertionId, Id, Page, Result, vocabulary};
use menba_pipeline::Pipeline;
use menba_store::Select;
use menba_workspace::history::authority::Authority;
use serde::Serialize;

use crate::history::remarks::About;
use crate::proposal::draft::{DraftAction, Intent, Pick};
use crate::proposal::suggest::draft_of;
use crate::state::upstream::curate_step;
use crate::{Curation, Draft, Promotion, ProposalStatus};

vocabulary! {
    /// What has become of a suggestion.
    SuggestionStatus {
        Open = "open",
        /// It is in the latest revision of a proposal that is not withdrawn.
        Proposed = "proposed",
        Refused = "refused",
    }
}

/// A page of suggestions.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Suggestions {
    /// How many there are, on all pages.
    pub count: u64,
    /// The best first.
    pub suggestions: Vec<Suggestion>,
}

/// One machine's candidate.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Suggestion {
    /// The candidate's id.
    pub id: Id,
    /// What made it.
    pub generator: String,
    /// As it was written.
    pub score: Option<String>,
    /// What it does.
    pub kind: ActionKind,
    /// The file that it corrects.
    pub file: String,
    /// The values of the record's key.
    pub key: Vec<String>,
    /// For `set`, as is `before`.
    pub field: Option<String>,
    /// The value in the last run, if that has the record.
    pub before: Option<String>,
    /// The value that it sets, the key that it merges into, or the values that it adds.
    pub after: Option<String>,
    /// Why it was refused.
    pub refusal: Option<String>,
}

/// A refusal that is on record.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Refusal {
    /// The refusal's id.
    pub id: AssertionId,
    /// How many suggestions it takes.
    pub count: u64,
}

impl Curation<'_> {
    /// The chosen candidates as a draft, best first. Of several for one value, the best is taken.
    /// One that is refused is taken only by its id.
    pub fn draft_from_candidates(&self, promotion: &Promotion, reason: &str) -> Result<Draft> {
        let (mut chosen, refused) = (self.chosen_candidates(promotion)?, self.refusals()?);
        chosen.retain(|(row, _)| !promotion.ids.is_empty() || !refused.contains_key(&row.id));
        draft_of(chosen, reason)
    }

    /// Lists the chosen candidates that have this status.
    pub fn suggestions(
        &self,
        choice: &Promotion,
        status: SuggestionStatus,
        page: Page,
    ) -> Result<Suggestions> {
        let (refused, proposed) = (self.refusals()?, self.proposed_candidates()?);
        let status_of = |id| match (proposed.contains(id), refused.contains_key(id)) {
            (true, _) => SuggestionStatus::Proposed,
            (false, true) => SuggestionStatus::Refused,
            (false, false) => SuggestionStatus::Open,
        };
        let all = self.chosen_candidates(choice)?;
        let chosen = Vec::from_iter(all.iter().filter(|(row, _)| status_of(&row.id) == status));
        let (pipeline, selection) = (self.workspace.pipeline()?, self.workspace.last_selection()?);
        let (selection, evidence) = (selection.unwrap_or_default(), self.workspace.evidence());
        let mut suggestions = Vec::new();
        for (row, drafted) in page.cut(&chosen) {
            let (kind, field, after) = stated(&drafted.intent);
            suggestions.push(Suggestion {
                id: row.id,
                generator: row.generator.clone(),
                score: row.score.clone(),
                kind,
                file: drafted.file.clone(),
                key: key_of(drafted).to_vec(),
                before: value_now(drafted, field, (&pipeline, &selection), &evidence)?,
                field: field.cloned(),
                after,
                refusal: refused.get(&row.id).cloned(),
            });
        }
        let count = chosen.len() as u64;
        Ok(Suggestions { count, suggestions })
    }

    /// Records that the chosen candidates are not wanted. Only a reviewer may.
    pub fn refuse(&self, choice: &Promotion, reason: &str, actor: &PublicKey) -> Result<Refusal> {
        let chosen = self.chosen_candidates(choice)?;
        let ids: Vec<Id> = chosen.iter().map(|(row, _)| row.id).collect();
        let count = ids.len() as u64;
        // It refuses a choice of none.
        draft_of(chosen, reason)?;
        self.ledger().write(|tx| {
            Authority::current(tx)?.require(actor, AuthorityRole::Reviewer)?;
            let id = self.remark(tx, About::Refused(ids.clone()), reason, actor)?;
            Ok(Refusal { id, count })
        })
    }

    fn refusals(&self) -> Result<HashMap<Id, String>> {
        let mut refused = HashMap::new();
        for remark in self.remarks()? {
            if let About::Refused(ids) = remark.about {
                refused.extend(ids.into_iter().map(|id| (id, remark.text.clone())));
            }
        }
        Ok(refused)
    }

    fn proposed_candidates(&self) -> Result<HashSet<Id>> {
        let (authority, mut proposed) = (Authority::load(self.workspace)?, HashSet::new());
        for dossier in self.dossiers(&mut self.ledger(), Select::all())? {
            if dossier.status(&authority) != ProposalStatus::Withdrawn {
                let actions = dossier.revision.actions(&mut self.ledger())?;
                proposed.extend(actions.iter().filter_map(|(_, action)| action.candidate));
            }
        }
        Ok(proposed)
    }
}

fn key_of(drafted: &DraftAction) -> &[String] {
    match &drafted.pick {
        Pick::Key(key) => key,
        Pick::Row(_) | Pick::Where(_) => &[],
    }
}

fn stated(intent: &Intent) -> (ActionKind, Option<&String>, Option<String>) {
    match intent {
        Intent::Set { field, value, .. } => (ActionKind::Set, Some(field), value.text.clone()),
        Intent::Add(values) => {
            let each = (values.iter()).map(|(field, cell)| format!("{field}: {}", cell.to_json()));
            (ActionKind::Add, None, Some(Vec::from_iter(each).join(", ")))
        }
        Intent::Merge(into) => (ActionKind::Merge, None, Some(into.join(", "))),
        Intent::Retire(_) => (ActionKind::Retire, None, None),
        Intent::Restore => (ActionKind::Restore, None, None),
    }
}

fn value_now(
    drafted: &DraftAction,
    field: Option<&String>,
    (pipeline, selection): (&Pipeline, &Graph),
    evidence: &dyn Evidence,
) -> Result<Option<String>> {
    let name = curate_step(pipeline, &drafted.file).map_or(&*drafted.file, |(_, input, _)| input);
    let (key, file) = (key_of(drafted), selection.file_named(name));
    let file = file.filter(|file| !key.is_empty() && file.profile.key.len() == key.len());
    let Some((file, field)) = file.zip(field) else {
        return Ok(None);
    };
    let records = evidence.records(file, &evidence.find(file, key)?)?;
    let contents = records.into_iter().filter_map(|record| record.content);
    let mut fields = contents.flat_map(|content| content.fields);
    Ok(fields
        .find(|(name, _)| name == field)
        .and_then(|(_, value)| value))
}
