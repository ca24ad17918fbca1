//! The scopes that can be asked about.

use menba_model::rows::{
    ProvenanceAssertion, ProvenanceClosureReport, PublishedRelease, ReleaseCandidate,
};
use menba_model::{CandidateId, Digest, Page, Result};
use menba_release::is_last_checked;
use menba_store::Select;
use menba_workspace::Workspace;
use menba_workspace::history::withdrawal::{KIND, LIFT_KIND};
use serde::Serialize;

use crate::query::View;

/// The releases and candidates of a project.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Catalog {
    /// The project's name.
    pub project: String,
    /// How many releases there are, on all pages.
    pub release_count: u64,
    /// `NAME@VERSION`, the last published first.
    pub releases: Vec<String>,
    /// How many candidates there are, on all pages.
    pub candidate_count: u64,
    /// The last frozen first. The public catalog has none.
    pub candidates: Vec<CandidateEntry>,
    /// What the workspace holds now. The public catalog has none.
    pub selection: Option<Digest>,
}

/// One candidate.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CandidateEntry {
    /// The candidate's id.
    pub id: CandidateId,
    /// The name of its release.
    pub name: String,
    /// When it was checked, in RFC 3339.
    pub frozen: String,
    /// How many items block it.
    pub blocking: u64,
    /// Where it stands now.
    pub state: CandidateState,
    /// The releases that it became.
    pub published_as: Vec<String>,
}

menba_model::vocabulary! {
    /// Where a candidate stands now.
    #[non_exhaustive]
    CandidateState {
        /// It is a release.
        Published = "published",
        /// This checkout's last check of its release gave it, and no other run is selected since.
        Current = "current",
        /// A later run or check has taken its place.
        Superseded = "superseded",
    }
}

impl Catalog {
    /// The catalog of a bundle, which has one release.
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

/// The published releases alone.
pub fn public_catalog(workspace: &Workspace, page: Page) -> Result<Catalog> {
    let project = workspace.pipeline()?.project;
    let published = Select::all().eq(PublishedRelease::PROJECT, &project);
    let rows = workspace
        .ledger()
        .select(published.descending(PublishedRelease::ORDINAL))?;
    let names = page
        .cut(&rows)
        .map(|row| format!("{}@{}", row.name, row.version));
    Ok(Catalog::new(project, rows.len(), names.collect()))
}

/// The published releases, the candidates and the workspace. The page cuts both lists.
pub fn catalog(workspace: &Workspace, page: Page) -> Result<Catalog> {
    let mut catalog = public_catalog(workspace, page)?;
    let ours = Select::all().eq(ReleaseCandidate::PROJECT, &catalog.project);
    let rows = workspace
        .ledger()
        .select(ours.descending(ReleaseCandidate::FROZEN))?;
    let published = Select::all().eq(PublishedRelease::PROJECT, &catalog.project);
    let published = workspace.ledger().select(published)?;
    catalog.candidate_count = rows.len() as u64;
    for row in page.cut(rows) {
        let report = Select::all().eq(ProvenanceClosureReport::CANDIDATE_ID, row.id);
        let published_as: Vec<String> = (published.iter())
            .filter(|it| it.candidate_id == row.id)
            .map(|it| format!("{}@{}", it.name, it.version))
            .collect();
        catalog.candidates.push(CandidateEntry {
            state: match (
                published_as.is_empty(),
                is_last_checked(workspace, &row.name, row.id)?,
            ) {
                (false, _) => CandidateState::Published,
                (true, true) => CandidateState::Current,
                (true, false) => CandidateState::Superseded,
            },
            published_as,
            id: row.id,
            name: row.name,
            frozen: row.frozen,
            blocking: workspace
                .ledger()
                .first(report)?
                .map_or(0, |it| it.blocking_count),
        });
    }
    catalog.selection = workspace.last_selection_digest()?;
    Ok(catalog)
}

/// A number that grows with each withdrawal and lift. An audit view that was opened at a smaller one
/// may lack a notice.
pub fn withdrawal_count(workspace: &Workspace) -> Result<u64> {
    let kinds = [KIND, LIFT_KIND].map(String::from);
    workspace
        .ledger()
        .count(Select::all().any_of(ProvenanceAssertion::KIND, kinds))
}
