//! What withdrawals hold against a graph.

use menba_closure::graph::{File, Graph};
use menba_closure::{Evidence, Finding};
use menba_model::vocabulary::BlockingSet;
use menba_model::{ErrorKind, Result};
use menba_records::RecordSet;

use crate::Workspace;
use crate::history::standing::Withdrawals;

fn blocker(file: &File, cause: String, cure: &str) -> Finding {
    Finding::new(BlockingSet::RightsOrAttributionBlockers, cause, cure).in_file(&file.name)
}

impl Withdrawals {
    /// Those of the graph's project. A release can be asked about where there is no pipeline file.
    pub fn of_graph(workspace: &Workspace, graph: &Graph) -> Result<Self> {
        Self::load(
            workspace,
            &graph.project,
            workspace.pipeline_if_any()?.as_ref(),
        )
    }

    /// The withdrawn records that the graph's runs read.
    pub fn findings(&self, graph: &Graph, evidence: &dyn Evidence) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for file in &graph.files {
            let all = match self.all_in_file(graph, file, evidence) {
                Err(error) if error.kind() == ErrorKind::Unavailable => {
                    let cause =
                        "a withdrawal names this file, which is not at hand to be searched".into();
                    findings.push(blocker(file, cause, error.hint().unwrap_or_default()));
                    continue;
                }
                other => other?,
            };
            if all.is_empty() {
                continue;
            }
            for run in &graph.runs {
                for input in run.inputs.iter().filter(|input| input.file == file.id) {
                    let withheld = input.withheld.as_ref().map(|members| evidence.set(members));
                    let read = &all - &*withheld.transpose()?.unwrap_or_default();
                    if !read.is_empty() {
                        let cause = format!(
                            "the step `{}` read records that have been withdrawn",
                            run.step
                        );
                        findings.push(
                            blocker(file, cause, "run `menba run` to rebuild without them")
                                .with_rows(read),
                        );
                    }
                }
            }
            for fixture in graph.release.iter().flat_map(|release| &release.fixtures) {
                let kept = &all & &*evidence.set(&fixture.rows)?;
                if fixture.file == file.id && !kept.is_empty() {
                    let cause = "a fixture is a withdrawn record".into();
                    findings.push(
                        blocker(file, cause, "remove it from the release's `fixtures`")
                            .with_rows(kept),
                    );
                }
            }
        }
        Ok(findings)
    }

    /// The records that the runs use and that were withdrawn from a file of another name.
    pub fn copies(&self, graph: &Graph, evidence: &dyn Evidence) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for file in graph.files.iter().filter(|file| file.as_source().is_some()) {
            let copies = match self.copies_in_file(file, evidence) {
                // What it gives to the release is still searched for withdrawn values.
                Err(error) if error.kind() == ErrorKind::Unavailable => continue,
                copies => copies?,
            };
            for (withdrawal, rows) in copies {
                let rows = &rows & &used_rows(graph, file, evidence)?;
                if !rows.is_empty() {
                    let cause = format!(
                        "it holds records that the withdrawal {withdrawal} took from another file"
                    );
                    let cure = "withdraw them from this file too, and run `menba run`";
                    findings.push(blocker(file, cause, cure).with_rows(rows));
                }
            }
        }
        Ok(findings)
    }
}

/// The rows that some run was given and did not exclude, and those that are fixtures.
fn used_rows(graph: &Graph, file: &File, evidence: &dyn Evidence) -> Result<RecordSet> {
    let mut used = RecordSet::new();
    for run in &graph.runs {
        let Some(input) = run.inputs.iter().find(|input| input.file == file.id) else {
            continue;
        };
        if let Some(partition) = run.account.partitions.iter().find(|it| it.input == file.id) {
            used |= &*evidence.set(&partition.included)?;
        } else {
            let withheld = input.withheld.as_ref().map(|members| evidence.set(members));
            used |= &(&RecordSet::all(file.records) - &*withheld.transpose()?.unwrap_or_default());
        }
    }
    let fixtures = graph.release.iter().flat_map(|release| &release.fixtures);
    for fixture in fixtures.filter(|fixture| fixture.file == file.id) {
        used |= &*evidence.set(&fixture.rows)?;
    }
    Ok(used)
}

/// The withdrawn records that the graph's runs read.
pub fn withdrawal_findings(workspace: &Workspace, graph: &Graph) -> Result<Vec<Finding>> {
    Withdrawals::of_graph(workspace, graph)?.findings(graph, &workspace.evidence())
}
