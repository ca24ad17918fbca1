//! A state as it is stored and hashed.

use menba_model::rows::CurationEffectiveState;
use menba_model::vocabulary::EndpointKind;
use menba_model::{Digest, Id, Result};
use menba_store::{Select, Tx};
use rayon::prelude::*;

use crate::state::entries::{Entry, State, ordered_json, text_root};

/// A state as it is stored and hashed.
pub(crate) struct Generation {
    /// By target: its id, its domain and its entry.
    entries: Vec<(Id, String, String)>,
    pub root: Digest,
}

pub(crate) fn state_root<'a>(entries: impl Iterator<Item = &'a String>) -> Digest {
    text_root("menba-curation-state-v1", entries)
}

impl Generation {
    pub fn of(state: &State) -> Self {
        let entry = |(id, entry): (&Id, &Entry)| (*id, entry.domain.clone(), ordered_json(entry));
        let entries: Vec<_> = state.0.par_iter().map(entry).collect();
        let root = state_root(entries.iter().map(|(_, _, text)| text));
        Self { entries, root }
    }

    /// Replaces the stored state of these releases with this one, for `release`.
    pub fn swap_in(self, tx: &mut Tx<'_>, release: Id, replaces: Option<Id>) -> Result<()> {
        tx.delete(Select::all().any_of(CurationEffectiveState::RELEASE_ID, replaces))?;
        let row = |(target_id, domain, state)| CurationEffectiveState {
            release_id: release,
            domain,
            target_kind: EndpointKind::Entity,
            target_id,
            state,
        };
        tx.insert_all(&self.entries.into_iter().map(row).collect::<Vec<_>>())
    }
}
