//! Takes a published release back.

use menba_closure::Finding;
use menba_closure::graph::Graph;
use menba_model::vocabulary::BlockingSet;
use menba_model::{Code, Error, ReleaseName, Result};
use menba_release::published;
use menba_workspace::Workspace;
use menba_workspace::history::retraction::{self, Retraction, retraction_of, retractions};

pub(crate) fn retract(
    workspace: &Workspace,
    release: &ReleaseName,
    reason: &str,
) -> Result<Retraction> {
    let frozen = published(workspace, release)?;
    retraction::retract(workspace, &frozen.graph().project, release, reason)
}

/// A retracted release gets no new copy of its bundle.
pub(crate) fn require_not_retracted(workspace: &Workspace, release: &ReleaseName) -> Result<()> {
    if retraction_of(workspace, &workspace.pipeline()?.project, release)?.is_none() {
        return Ok(());
    }
    Err(
        Error::refused(Code::Retracted, format!("`{release}` is retracted"))
            .with_hint("its version is not used again: choose a new one"),
    )
}

/// Blocks a candidate that cites the evidence of a retracted release.
pub(crate) fn retraction_findings(workspace: &Workspace, graph: &Graph) -> Result<Vec<Finding>> {
    let depends = || graph.release.iter().flat_map(|release| &release.depends);
    let retracted = retractions(workspace, &graph.project)?.into_iter();
    let names = retracted.map(|retraction| retraction.release.to_string());
    let finding = |name| {
        Finding::new(
            BlockingSet::RightsOrAttributionBlockers,
            format!("it depends on {name}, which is retracted"),
            "remove that from `depends`",
        )
    };
    Ok(names
        .filter(|name| depends().any(|it| it.release == *name))
        .map(finding)
        .collect())
}
