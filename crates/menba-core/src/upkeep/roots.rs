//! Which last runs and candidates stay whole.

use std::collections::{HashMap, HashSet};

use menba_closure::graph::{Graph, Run};
use menba_model::Result;
use menba_model::rows::{
    FreedCandidate, ProvenanceClosureReport, RegistryEntry, ReleaseCandidate, WorkspaceSelection,
};
use menba_release::frozen;
use menba_store::Select;
use menba_workspace::Workspace;

/// The last runs and the candidates whose blobs are required.
pub(crate) struct Roots {
    pub selections: Vec<WorkspaceSelection>,
    pub candidates: Vec<ReleaseCandidate>,
}

impl Roots {
    /// Every last run, and every candidate that has not been freed.
    pub fn all(workspace: &Workspace) -> Result<Self> {
        let ledger = workspace.ledger();
        let mut candidates = ledger.select(Select::all().ascending(ReleaseCandidate::FROZEN))?;
        let freed = ledger.select(Select::<FreedCandidate>::all())?;
        let freed: HashSet<_> = freed.iter().map(|row| row.candidate_id).collect();
        candidates.retain(|row| !freed.contains(&row.id));
        Ok(Self {
            selections: ledger.select(Select::all())?,
            candidates,
        })
    }

    /// Takes out, and gives, the candidates that nobody can be waiting for. Those stay that are
    /// approved, and of each release the newest to pass and the newest of each last run.
    pub fn drop_superseded(&mut self, workspace: &Workspace) -> Result<Vec<FreedCandidate>> {
        let approvals = workspace.ledger().select(Select::<RegistryEntry>::all())?;
        let mut stay: HashSet<_> = approvals.iter().map(|row| row.candidate_id).collect();
        let selections = (self.selections.iter()).map(|row| workspace.load_graph(row.graph));
        let selections: Vec<Graph> = selections.collect::<Result<_>>()?;
        let mut newest = HashMap::new();
        for row in &self.candidates {
            let frozen = frozen(workspace, row.id)?;
            if frozen.report().publishable {
                newest.insert((&row.project, &row.name, true, None), row.id);
            }
            for (number, selection) in selections.iter().enumerate() {
                if is_cut_from(frozen.graph(), selection) {
                    let passes = frozen.report().publishable;
                    newest.insert((&row.project, &row.name, passes, Some(number)), row.id);
                }
            }
        }
        stay.extend(newest.into_values());
        Ok(self.drop_candidates(|row| !stay.contains(&row.id)))
    }

    /// Takes out, and gives, every blocked candidate.
    pub fn drop_blocked(&mut self, workspace: &Workspace) -> Result<Vec<FreedCandidate>> {
        let reports = workspace
            .ledger()
            .select(Select::<ProvenanceClosureReport>::all())?;
        let blocked = reports
            .iter()
            .filter(|it| it.public_projection_root.is_none());
        let blocked: HashSet<_> = blocked.map(|it| it.candidate_id).collect();
        Ok(self.drop_candidates(|row| blocked.contains(&row.id)))
    }

    /// Takes out the candidates that `goes` picks, and gives the rows that say so.
    fn drop_candidates(&mut self, goes: impl Fn(&ReleaseCandidate) -> bool) -> Vec<FreedCandidate> {
        let dropped = self.candidates.extract_if(.., |row| goes(row));
        dropped
            .map(|row| FreedCandidate {
                candidate_id: row.id,
            })
            .collect()
    }
}

fn is_cut_from(candidate: &Graph, selection: &Graph) -> bool {
    // Only the candidate's links have the verdicts of trials.
    let evaluation = |run: &Run| run.account.evaluation;
    let mut runs = candidate.runs.iter();
    runs.all(|run| selection.run(run.id).map(evaluation) == Some(evaluation(run)))
}
