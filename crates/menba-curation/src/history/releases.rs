//! Curation releases, read back from the ledger.

use std::collections::{BTreeSet, HashMap};

use menba_model::rows::{CurationRelease, CurationReleaseTransaction};
use menba_model::vocabulary::EventKind;
use menba_model::{Digest, Error, Id, ReleaseName, Result, canonical, require_format};
use menba_store::Select;
use menba_workspace::history::recording::parse_column;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Curation;
use crate::rows::Rows;
use crate::state::wording::damaged;

pub(crate) const FORMAT: &str = "menba-curation-release-v1";

#[derive(Serialize, Deserialize)]
pub(crate) struct ReleaseDetails {
    pub format: String,
    pub parent: Option<ReleaseName>,
    /// By domain: the files that hold the evidence for its entries.
    pub evidence: std::collections::BTreeMap<String, BTreeSet<String>>,
    pub time: String,
    /// The root of its state since an erasure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restated: Option<Digest>,
}

impl ReleaseDetails {
    pub fn of(row: &CurationRelease) -> Result<Self> {
        let details: Self = parse_column(row.id, &row.details)?;
        require_format(&details.format, FORMAT)?;
        Ok(details)
    }
}

/// The root that the release's state has now.
pub(crate) fn root_now(row: &CurationRelease) -> Result<Digest> {
    Ok(ReleaseDetails::of(row)?.restated.unwrap_or(row.state_root))
}

pub(crate) fn name_of(row: &CurationRelease) -> Result<ReleaseName> {
    ReleaseName::new(&row.name, &row.version)
}

pub(crate) fn parent_root(parent: Option<Id>) -> Digest {
    canonical::root("menba-curation-parent-v1", &json!({ "parent_id": parent }))
}

pub(crate) fn delta_root(transactions: impl Iterator<Item = Id>) -> Digest {
    canonical::inventory_root(
        "menba-curation-transactions-v1",
        transactions.map(|id| [id]),
    )
}

impl Curation<'_> {
    pub(crate) fn releases(&self) -> Select<CurationRelease> {
        Select::all().eq(CurationRelease::PROJECT, self.name.as_str())
    }

    pub(crate) fn latest(
        &self,
        from: &mut impl Rows,
        name: &str,
    ) -> Result<Option<CurationRelease>> {
        let versions = from.rows(self.releases().eq(CurationRelease::NAME, name))?;
        let mut versions: HashMap<_, _> = versions.into_iter().map(|it| (it.id, it)).collect();
        let published = self.events(from, EventKind::Published)?;
        let mut newest_first = published.iter().rev().filter_map(|event| event.release_id);
        Ok(newest_first.find_map(|id| versions.remove(&id)))
    }

    pub(crate) fn find_release(&self, name: &ReleaseName) -> Result<Option<CurationRelease>> {
        let versions = self.releases().eq(CurationRelease::NAME, name.name());
        (self.ledger()).first(versions.eq(CurationRelease::VERSION, name.version()))
    }

    pub(crate) fn release_named(&self, name: &ReleaseName) -> Result<CurationRelease> {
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
    pub(crate) fn chain(&self, release: &CurationRelease) -> Result<Vec<Id>> {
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
