//! Curation releases: a parent, an ordered delta of transactions, and the state that results.

#![warn(missing_docs)]

use std::collections::HashSet;

use menba_closure::signature::PublicKey;
use menba_model::rows::{CurationRelease, CurationReleaseTransaction, PublicationAuthorization};
use menba_model::vocabulary::AuthorityRole;
use menba_model::{CandidateId, Code, Digest, Error, Id, ReleaseName, Result, canonical};
use menba_release::authorize_curation;
use menba_store::Tx;
use menba_workspace::history::authority::Authority;
use menba_workspace::history::recording::now;
use serde::Serialize;

use crate::Curation;
use crate::history::events::EventSubject;
use crate::history::generation::Generation;
use crate::history::releases::{FORMAT, ReleaseDetails, delta_root, name_of, parent_root};
use crate::history::replay::{recorded, require_parity};
use crate::protocol::gate::Planned;

/// A named state of the corrections.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Release {
    /// The release's id.
    pub id: Id,
    /// Its name and version.
    pub release: ReleaseName,
    /// The version of this name that was released last.
    pub parent: Option<ReleaseName>,
    /// How many it adds to its parent's.
    pub transactions: u64,
    /// The root of the state.
    pub state_root: Digest,
    /// The namespaces of the records that it corrects.
    pub entities: Vec<String>,
    /// The candidate that passed the gate.
    pub candidate: CandidateId,
    /// The id of its manifest.
    pub manifest: Id,
    /// The id of its authorization.
    pub authorization: Id,
    /// When, in RFC 3339.
    pub time: String,
}

impl Release {
    fn of(row: &CurationRelease) -> Result<Self> {
        let details = ReleaseDetails::of(row)?;
        Ok(Self {
            id: row.id,
            release: name_of(row)?,
            parent: details.parent,
            transactions: row.transaction_count,
            state_root: row.state_root,
            entities: details.evidence.into_keys().collect(),
            candidate: row.candidate_id,
            manifest: row.manifest_id,
            authorization: row.authorization_id,
            time: details.time,
        })
    }
}

impl Curation<'_> {
    /// Names the live state, as the next version of `name`, if it passes the gate.
    ///
    /// The actor must be an approver, and so must the user's key, which signs the registry's entry.
    /// Repeating it with nothing newly applied gives the same release.
    pub fn release(&self, name: &ReleaseName, actor: &PublicKey) -> Result<Release> {
        menba_pipeline::require_name(name.name())?;
        let _pin = self.workspace.pin()?;
        (Authority::load(self.workspace)?).require(actor, AuthorityRole::Approver)?;
        let parent = self.latest(&mut self.ledger(), name.name())?;
        let applied = self.applied(&mut self.ledger())?;
        let released = parent
            .as_ref()
            .map(|parent| self.chain(parent))
            .transpose()?;
        let released: HashSet<Id> = released.into_iter().flatten().collect();
        let delta: Vec<_> = applied
            .iter()
            .filter(|it| !released.contains(&it.id))
            .collect();
        match self.find_release(name)? {
            Some(row) if delta.is_empty() && parent.as_ref() == Some(&row) => {
                return Release::of(&row);
            }
            Some(_) => {
                let message = format!("the curation release `{name}` exists, with another state");
                return Err(Error::refused(Code::VersionTaken, message)
                    .with_hint("a release never changes: choose a new version"));
            }
            None if delta.is_empty() => {
                let message = format!(
                    "no applied proposal waits for a release of `{}`",
                    name.name()
                );
                return Err(Error::refused(Code::NothingToRelease, message)
                    .with_hint("`menba curate apply ID` applies an accepted one"));
            }
            None => {}
        }

        let (state, live) = rayon::join(
            || self.replay(&applied),
            || recorded(&mut self.ledger(), &applied),
        );
        let state = state?;
        require_parity(&state, &live?)?;
        let generation = Generation::of(&state);
        let (parent_id, ids) = (
            parent.as_ref().map(|it| it.id),
            delta.iter().map(|it| it.id),
        );
        let identity = (
            &self.name,
            name,
            parent_root(parent_id),
            delta_root(ids.clone()),
            generation.root,
        );
        let planned = Planned {
            id: Id::derived(FORMAT, &identity),
            name,
            parent: parent_id,
            delta: ids.collect(),
            state_root: generation.root,
        };
        let revisions = self.revisions(applied.iter().map(|it| it.decision_id))?;
        let mut details = ReleaseDetails {
            format: FORMAT.into(),
            parent: parent.as_ref().map(name_of).transpose()?,
            evidence: Default::default(),
            time: now(),
            restated: None,
        };
        let mut cited = HashSet::new();
        for entry in state.entries() {
            cited.insert((&entry.domain, None));
            for grounds in entry.grounds() {
                let evidence = revisions[&grounds.decision].evidence_of(grounds);
                cited.extend(evidence.map(|item| (&entry.domain, Some(&item.file))));
            }
        }
        for (domain, file) in cited {
            details
                .evidence
                .entry(domain.clone())
                .or_default()
                .extend(file.cloned());
        }
        let (graph, findings) = self.candidate(&planned, &delta, &state, &revisions)?;
        drop(state);
        let row = authorize_curation(
            self.workspace,
            name,
            &graph,
            findings,
            |tx, authorization| {
                Authority::current(tx)?.require(actor, AuthorityRole::Approver)?;
                let row = self.insert_release(tx, &planned, authorization, &details)?;
                generation.swap_in(tx, row.id, planned.parent)?;
                self.announce(
                    tx,
                    EventSubject::Published(row.id),
                    actor,
                    row.state_root,
                    name.to_string(),
                )?;
                Ok(row)
            },
        )?;
        Release::of(&row)
    }

    fn insert_release(
        &self,
        tx: &mut Tx<'_>,
        planned: &Planned<'_>,
        authorization: &PublicationAuthorization,
        details: &ReleaseDetails,
    ) -> Result<CurationRelease> {
        let name = planned.name;
        if self.latest(tx, name.name())?.map(|latest| latest.id) != planned.parent {
            let message = format!("someone has just released a version of `{}`", name.name());
            return Err(Error::refused(Code::StaleState, message).with_hint("repeat the command"));
        }
        let row = CurationRelease {
            id: planned.id,
            project: self.name.clone(),
            name: name.name().into(),
            version: name.version().into(),
            parent_id: planned.parent,
            parent_release_witness_root: parent_root(planned.parent),
            transaction_count: planned.delta.len() as u64,
            transaction_root: delta_root(planned.delta.iter().copied()),
            state_root: planned.state_root,
            manifest_id: authorization.manifest_id,
            candidate_id: authorization.candidate_id,
            authorization_id: authorization.id,
            details: canonical::to_string(details),
        };
        tx.insert(&row)?;
        let member = |(ordinal, id): (u64, &Id)| CurationReleaseTransaction {
            release_id: row.id,
            ordinal,
            transaction_id: *id,
        };
        tx.insert_all(&(0..).zip(&planned.delta).map(member).collect::<Vec<_>>())?;
        Ok(row)
    }
}
