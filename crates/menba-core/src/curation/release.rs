//! Curation releases: a parent, an ordered delta of transactions, and the state that results.

use std::collections::{BTreeSet, HashMap, HashSet};

use menba_closure::signature::PublicKey;
use menba_model::rows::{CurationRelease, CurationReleaseTransaction, PublicationAuthorization};
use menba_model::vocabulary::{AuthorityRole, EventKind};
use menba_model::{Code, Digest, Error, Id, Result, canonical};
use menba_store::{Select, Tx};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::effective::{Generation, damaged, recorded, require_parity};
use super::events::Happening;
use super::{Curation, Rows};
use crate::recording::{now, parse_column};
use crate::release::require_format;
use crate::{Authority, ReleaseName};

const FORMAT: &str = "menba-curation-release-v1";

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Release {
    pub id: Id,
    pub release: ReleaseName,
    /// The version of this name that was released last.
    pub parent: Option<ReleaseName>,
    /// How many it adds to its parent's.
    pub transactions: u64,
    pub state_root: Digest,
    /// The namespaces of the records that it corrects.
    pub entities: Vec<String>,
    /// The candidate that passed the gate.
    pub candidate: Id,
    pub manifest: Id,
    pub authorization: Id,
    pub time: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Details {
    format: String,
    parent: Option<ReleaseName>,
    /// By domain: the files that hold the evidence for its entries.
    pub evidence: std::collections::BTreeMap<String, BTreeSet<String>>,
    time: String,
}

impl Details {
    pub fn of(row: &CurationRelease) -> Result<Self> {
        let details: Self = parse_column(row.id, &row.details)?;
        require_format(&details.format, FORMAT)?;
        Ok(details)
    }
}

fn name_of(row: &CurationRelease) -> Result<ReleaseName> {
    format!("{}@{}", row.name, row.version).parse()
}

fn parent_root(parent: Option<Id>) -> Digest {
    canonical::root("menba-curation-parent-v1", &json!({ "parent_id": parent }))
}

fn delta_root(transactions: impl Iterator<Item = Id>) -> Digest {
    canonical::inventory_root(
        "menba-curation-transactions-v1",
        transactions.map(|id| [id]),
    )
}

impl Release {
    fn of(row: &CurationRelease) -> Result<Self> {
        let details = Details::of(row)?;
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

/// What a release will say, before the gate has judged it.
pub(super) struct Planned<'a> {
    pub id: Id,
    pub name: &'a ReleaseName,
    pub parent: Option<Id>,
    pub delta: Vec<Id>,
    pub state_root: Digest,
}

impl Curation<'_> {
    /// Names the live state, as the next version of `name`, if it passes the gate.
    ///
    /// The actor must be an approver, and so must the user's key, which signs the registry's entry.
    /// Repeating it with nothing newly applied gives the same release.
    pub fn release(&self, name: &ReleaseName, actor: &PublicKey) -> Result<Release> {
        crate::pipeline::require_name(name.name())?;
        let _pin = self.project.pin()?;
        (self.project.authority()?).require(actor, AuthorityRole::Approver)?;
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
        let mut details = Details {
            format: FORMAT.into(),
            parent: parent.as_ref().map(name_of).transpose()?,
            evidence: Default::default(),
            time: now(),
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
        let row =
            self.project
                .authorize_curation(name, &graph, findings, |tx, authorization| {
                    Authority::current(tx)?.require(actor, AuthorityRole::Approver)?;
                    let row = self.insert_release(tx, &planned, authorization, &details)?;
                    generation.swap_in(tx, row.id, planned.parent)?;
                    self.announce(
                        tx,
                        Happening::Published(row.id),
                        actor,
                        row.state_root,
                        name.to_string(),
                    )?;
                    Ok(row)
                })?;
        Release::of(&row)
    }

    fn insert_release(
        &self,
        tx: &mut Tx<'_>,
        planned: &Planned<'_>,
        authorization: &PublicationAuthorization,
        details: &Details,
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

    pub(super) fn releases(&self) -> Select<CurationRelease> {
        Select::all().eq(CurationRelease::PROJECT, self.name.as_str())
    }

    fn latest(&self, from: &mut impl Rows, name: &str) -> Result<Option<CurationRelease>> {
        let versions = from.rows(self.releases().eq(CurationRelease::NAME, name))?;
        let mut versions: HashMap<_, _> = versions.into_iter().map(|it| (it.id, it)).collect();
        let published = self.events(from, EventKind::Published)?;
        let mut newest_first = published.iter().rev().filter_map(|event| event.release_id);
        Ok(newest_first.find_map(|id| versions.remove(&id)))
    }

    pub(super) fn find_release(&self, name: &ReleaseName) -> Result<Option<CurationRelease>> {
        let versions = self.releases().eq(CurationRelease::NAME, name.name());
        (self.ledger()).first(versions.eq(CurationRelease::VERSION, name.version()))
    }

    pub(super) fn release_named(&self, name: &ReleaseName) -> Result<CurationRelease> {
        if let Some(row) = self.find_release(name)? {
            return Ok(row);
        }
        let latest = self.latest(&mut self.ledger(), name.name())?;
        let latest = latest.map(|row| format!("; the last version is {}", row.version));
        Err(
            Error::not_found(format!("there is no curation release `{name}`")).with_hint(format!(
                "`menba curate release {name}` makes it{}",
                latest.unwrap_or_default()
            )),
        )
    }

    /// The transactions of a release and of its ancestors, oldest first, each delta checked.
    pub(super) fn chain(&self, release: &CurationRelease) -> Result<Vec<Id>> {
        let versions = self
            .releases()
            .eq(CurationRelease::NAME, release.name.as_str());
        let versions = self.ledger().select(versions)?;
        let ids = versions.iter().map(|version| version.id);
        let members = (self.ledger())
            .select(Select::all().any_of(CurationReleaseTransaction::RELEASE_ID, ids))?;
        let deltas = members.chunk_by(|a, b| a.release_id == b.release_id);
        let mut deltas: HashMap<Id, _> = deltas.map(|it| (it[0].release_id, it)).collect();
        let versions: HashMap<Id, _> = versions.iter().map(|it| (it.id, it)).collect();
        let (mut chain, mut next) = (Vec::new(), Some(release.id));
        while let Some(id) = next {
            let members = deltas.remove(&id).unwrap_or_default();
            let delta = members.iter().map(|member| member.transaction_id);
            let version = versions.get(&id).filter(|version| {
                delta_root(delta.clone()) == version.transaction_root
                    && parent_root(version.parent_id) == version.parent_release_witness_root
            });
            let broken = || {
                damaged(format_args!(
                    "the curation release {id} does not have its roots"
                ))
            };
            next = version.ok_or_else(broken)?.parent_id;
            chain.extend(delta.rev());
        }
        chain.reverse();
        Ok(chain)
    }
}
