//! The scopes that can be asked about.

use menba_model::rows::{
    ProvenanceAssertion, ProvenanceClosureReport, PublishedRelease, ReleaseCandidate,
};
use menba_model::{Digest, Id, Result};
use menba_store::Select;
use serde::Serialize;

use super::{Page, View};
use crate::Project;

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Catalog {
    pub project: String,
    pub release_count: u64,
    /// `NAME@VERSION`, the last published first.
    pub releases: Vec<String>,
    pub candidate_count: u64,
    /// The last frozen first. The public catalog has none.
    pub candidates: Vec<CandidateEntry>,
    /// What the workspace holds now. The public catalog has none.
    pub selection: Option<Digest>,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CandidateEntry {
    pub id: Id,
    pub name: String,
    pub frozen: String,
    /// How many items block it.
    pub blocking: u64,
}

impl Catalog {
    pub fn of_bundle(view: &View) -> Self {
        let releases = Vec::from_iter(view.scope.release.clone());
        Self::new(view.graph().project.clone(), releases.len(), releases)
    }

    fn new(project: String, release_count: usize, releases: Vec<String>) -> Self {
        Self {
            project,
            release_count: release_count as u64,
            releases,
            candidate_count: 0,
            candidates: Vec::new(),
            selection: None,
        }
    }
}

impl Project {
    /// The published releases alone.
    pub fn public_catalog(&self, page: Page) -> Result<Catalog> {
        let project = self.pipeline()?.project;
        let published = Select::all().eq(PublishedRelease::PROJECT, &project);
        let rows = self
            .ledger()
            .select(published.descending(PublishedRelease::ORDINAL))?;
        let names = page
            .cut(&rows)
            .map(|row| format!("{}@{}", row.name, row.version));
        Ok(Catalog::new(project, rows.len(), names.collect()))
    }

    /// The published releases, the candidates and the workspace. The page cuts both lists.
    pub fn catalog(&self, page: Page) -> Result<Catalog> {
        let mut catalog = self.public_catalog(page)?;
        let ours = Select::all().eq(ReleaseCandidate::PROJECT, &catalog.project);
        let rows = self
            .ledger()
            .select(ours.descending(ReleaseCandidate::FROZEN))?;
        catalog.candidate_count = rows.len() as u64;
        for row in page.cut(rows) {
            let report = Select::all().eq(ProvenanceClosureReport::CANDIDATE_ID, row.id);
            catalog.candidates.push(CandidateEntry {
                id: row.id,
                name: row.name,
                frozen: row.frozen,
                blocking: self
                    .ledger()
                    .first(report)?
                    .map_or(0, |it| it.blocking_count),
            });
        }
        catalog.selection = self.last_selection_digest()?;
        Ok(catalog)
    }

    /// A number that grows with each withdrawal. An audit view that was opened at a smaller one
    /// may lack a notice.
    pub fn withdrawal_count(&self) -> Result<u64> {
        self.ledger()
            .count(Select::all().eq(ProvenanceAssertion::KIND, "withdrawal"))
    }
}
