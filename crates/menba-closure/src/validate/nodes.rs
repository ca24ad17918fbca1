//! The nodes: each has one id, names nodes that exist, is on no cycle, and is used.

use std::collections::{HashMap, HashSet};

use menba_model::vocabulary::BlockingSet;
use menba_model::{AssertionId, FileId, Id, RunId, SourceId};

use super::validator::{REBUILD, Validator};
use crate::Finding;
use crate::graph::{File, Origin};

impl Validator<'_> {
    pub(super) fn check_nodes(&mut self) {
        let (graph, release) = (self.graph, self.release);
        let sources: HashSet<SourceId> = graph.sources.iter().map(|source| source.id).collect();
        let assertions: HashSet<AssertionId> = graph.assertions.iter().map(|it| it.id).collect();

        let mut ids = HashSet::new();
        let all = (graph.sources.iter().map(|source| Id::from(source.id)))
            .chain(graph.files.iter().map(|file| file.id.into()))
            .chain(graph.runs.iter().map(|run| run.id.into()))
            .chain(graph.assertions.iter().map(|assertion| assertion.id.into()));
        for id in all.filter(|id| !ids.insert(*id)) {
            self.dangling(format!("two nodes have the id {id}"));
        }

        let written: HashSet<(RunId, FileId)> = (graph.runs.iter())
            .flat_map(|run| run.outputs.iter().map(|output| (run.id, *output)))
            .collect();
        let mut names = HashSet::new();
        for file in &graph.files {
            let name = &file.name;
            if !names.insert(name) {
                self.findings.push(
                    Finding::new(
                        BlockingSet::DanglingOrIncompatibleEdges,
                        "the release rests on two different states of this file",
                        "run `menba run`, so that every step reads the same one",
                    )
                    .in_file(name),
                );
            }
            if file.id != File::id_of(file.artifact, &file.profile) {
                self.dangling(format!(
                    "the id of `{name}` is not that of its artifact and profile"
                ));
            }
            match &file.origin {
                Origin::Source(origin) if !sources.contains(&origin.source) => {
                    self.dangling(format!(
                        "`{name}` belongs to a source that is not in the graph"
                    ));
                }
                Origin::Output(origin) if !written.contains(&(origin.run, file.id)) => {
                    self.dangling(format!(
                        "`{name}` is not an output of the run that it names"
                    ));
                }
                Origin::Source(_) | Origin::Output(_) => {}
            }
        }

        let cited = graph.runs.iter().flat_map(|run| run.assertions());
        for id in cited
            .chain(release.assertions())
            .filter(|id| !assertions.contains(id))
        {
            self.dangling(format!(
                "the assertion {id} is cited, and is not in the graph"
            ));
        }
        self.check_release_node();
    }

    fn check_release_node(&mut self) {
        let release = self.release;
        let mut released = HashSet::new();
        for id in &release.outputs {
            let is_output = self
                .nodes
                .files
                .get(id)
                .is_some_and(|file| file.as_output().is_some());
            if !is_output || !released.insert(id) {
                self.dangling(format!(
                    "the released file {id} is no run's output, or is listed twice"
                ));
            }
        }
        if released.is_empty() {
            self.dangling("the release has no outputs".into());
        }
        let fixtures = release.fixtures.iter().map(|fixture| fixture.file);
        for id in fixtures.chain(release.cleared.iter().map(|cleared| cleared.file)) {
            if !self.nodes.files.contains_key(&id) {
                self.dangling(format!(
                    "the release names the file {id}, which is not in the graph"
                ));
            }
        }
        for id in &release.checks {
            if !self.nodes.runs.contains_key(id) {
                self.dangling(format!("the check {id} is not in the graph"));
            }
        }
        for id in release.members.values().chain(&release.crosswalk) {
            if !released.contains(id) {
                self.findings.push(Finding::new(
                    BlockingSet::DanglingOrIncompatibleEdges,
                    "a file of `members` or `crosswalk` is not released",
                    "add it to the release's `outputs`",
                ));
            }
        }
    }

    pub(super) fn check_lineage_cycles(&mut self) {
        let runs = &self.graph.runs;
        let ordered: HashSet<RunId> = self
            .nodes
            .latest_first(runs)
            .iter()
            .map(|run| run.id)
            .collect();
        // What is left is on a cycle or behind one; a run is on one if it is its own ancestor.
        for run in runs.iter().filter(|run| !ordered.contains(&run.id)) {
            if self
                .nodes
                .ancestors(self.nodes.before(run).collect())
                .contains(&run.id)
            {
                let cause = format!("the step `{}` depends on its own output", run.step);
                self.broken(BlockingSet::LineageCycles, cause);
            }
        }
    }

    /// A system holds source releases, which hold artifacts, which hold files.
    pub(super) fn check_containment_cycles(&mut self) {
        let graph = self.graph;
        let mut holder = HashMap::new();
        holder.extend(
            graph
                .sources
                .iter()
                .filter_map(|source| Some((Id::from(source.id), source.system?))),
        );
        for file in &graph.files {
            holder.insert(file.id.into(), file.artifact.into());
            holder.extend(
                file.as_source()
                    .map(|origin| (Id::from(file.artifact), Id::from(origin.source))),
            );
        }
        let mut starts: Vec<Id> = holder.keys().copied().collect();
        starts.sort_unstable();
        let mut walk_of = HashMap::new();
        for start in starts {
            let mut at = Some(start);
            while let Some(id) = at {
                if let Some(walk) = walk_of.get(&id) {
                    if *walk == start {
                        let cause = format!("the source, artifact or file {id} contains itself");
                        self.broken(BlockingSet::ContainmentCycles, cause);
                    }
                    break;
                }
                walk_of.insert(id, start);
                at = holder.get(&id).copied();
            }
        }
    }

    pub(super) fn check_unused_nodes(&mut self) {
        let (graph, uses) = (self.graph, &self.uses);
        let is_private = !self.is_public();
        // A run's seal covers all its outputs, so the private graph keeps them.
        let is_sealed = |file: &File| {
            is_private
                && file
                    .as_output()
                    .is_some_and(|it| uses.runs.contains(&it.run))
        };
        let files = graph
            .files
            .iter()
            .filter(|file| !uses.files.contains(&file.id) && !is_sealed(file));
        let sources = graph
            .sources
            .iter()
            .filter(|source| !uses.sources.contains(&source.id));
        let runs = graph.runs.iter().filter(|run| !uses.runs.contains(&run.id));
        let assertions = graph
            .assertions
            .iter()
            .filter(|it| !uses.assertions.contains(&it.id));
        let unused = (files.map(|file| format!("the file `{}`", file.name)))
            .chain(sources.map(|source| format!("the source {}", source.id)))
            .chain(runs.map(|run| format!("the run of `{}`", run.step)))
            .chain(assertions.map(|assertion| format!("the assertion {}", assertion.id)));
        self.findings.extend(unused.map(|node| {
            let cause = format!("{node} leads to no released output, fixture or check");
            Finding::new(BlockingSet::UnusedBundledEvidence, cause, REBUILD)
        }));
    }
}
