//! Which nodes a release uses: used-source closure at the level of nodes.

use std::collections::{HashMap, HashSet};

use menba_model::{AssertionId, FileId, RunId, SourceId, dependency_order};

use super::members::Members;
use super::{File, Graph, Release, Run};

/// A graph's files and runs by id.
pub(crate) struct Nodes<'g> {
    pub files: HashMap<FileId, &'g File>,
    pub runs: HashMap<RunId, &'g Run>,
}

impl<'g> Nodes<'g> {
    pub fn of(graph: &'g Graph) -> Self {
        Self {
            files: graph.files.iter().map(|file| (file.id, file)).collect(),
            runs: graph.runs.iter().map(|run| (run.id, run)).collect(),
        }
    }

    fn generator(&self, file: FileId) -> Option<RunId> {
        Some(self.files.get(&file)?.as_output()?.run)
    }

    /// The runs whose outputs a run reads.
    pub fn before(&self, run: &'g Run) -> impl Iterator<Item = RunId> {
        let hidden = run.account.hidden.iter().flat_map(|hidden| &hidden.runs);
        let shown = run
            .inputs
            .iter()
            .filter_map(|input| self.generator(input.file));
        shown.chain(hidden.copied())
    }

    /// These runs, and all that they read from.
    pub fn ancestors(&self, mut waiting: Vec<RunId>) -> HashSet<RunId> {
        let mut found = HashSet::new();
        while let Some(id) = waiting.pop() {
            if let Some(run) = self.runs.get(&id)
                && found.insert(id)
            {
                waiting.extend(self.before(run));
            }
        }
        found
    }

    /// The runs, each before those that it reads from. It leaves out every run of a cycle, and
    /// those behind one.
    pub fn latest_first(&self, runs: &'g [Run]) -> Vec<&'g Run> {
        let position: HashMap<RunId, usize> = runs.iter().map(|run| run.id).zip(0..).collect();
        let mut needs = Vec::new();
        for (reader, run) in runs.iter().enumerate() {
            let earlier = self.before(run).filter_map(|id| position.get(&id));
            needs.extend(earlier.map(|&earlier| (earlier, reader)));
        }
        let order = dependency_order(runs.len(), needs);
        order.into_iter().map(|index| &runs[index]).collect()
    }
}

pub(crate) struct Uses {
    /// The runs behind the released outputs and the fixtures.
    pub path: HashSet<RunId>,
    /// Those, the checks, and the runs behind the checks.
    pub runs: HashSet<RunId>,
    /// What is released, kept as a fixture, or read by one of `runs`.
    pub files: HashSet<FileId>,
    pub sources: HashSet<SourceId>,
    pub assertions: HashSet<AssertionId>,
}

impl Uses {
    pub fn of(nodes: &Nodes<'_>, release: &Release) -> Self {
        let fixtures = release.fixtures.iter().map(|fixture| fixture.file);
        let mut files: HashSet<FileId> = release.outputs.iter().copied().chain(fixtures).collect();
        let path = nodes.ancestors(
            files
                .iter()
                .filter_map(|file| nodes.generator(*file))
                .collect(),
        );
        let runs = &path | &nodes.ancestors(release.checks.clone());

        let mut sources = HashSet::new();
        let mut assertions: HashSet<AssertionId> = release.assertions().collect();
        for run in runs.iter().map(|id| nodes.runs[id]) {
            files.extend(run.inputs.iter().map(|input| input.file));
            sources.extend(run.account.hidden.iter().flat_map(|hidden| &hidden.sources));
            assertions.extend(run.assertions());
        }
        let origins = files
            .iter()
            .filter_map(|file| nodes.files.get(file)?.as_source());
        sources.extend(origins.map(|origin| origin.source));
        Self {
            path,
            runs,
            files,
            sources,
            assertions,
        }
    }
}

/// Which of the two kinds of bulk a [`Members`] names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Bulk {
    Set,
    Table,
}

impl Release {
    pub(crate) fn assertions(&self) -> impl Iterator<Item = AssertionId> {
        let accepted = self
            .accepts
            .iter()
            .filter_map(|accepted| accepted.assertion);
        accepted.chain(self.cleared.iter().map(|cleared| cleared.assertion))
    }
}

impl Run {
    pub(crate) fn assertions(&self) -> impl Iterator<Item = AssertionId> {
        let partitions = &self.account.partitions;
        let exclusions = partitions.iter().flat_map(|partition| &partition.excluded);
        let supports = self
            .account
            .supports
            .iter()
            .map(|support| support.assertion);
        supports.chain(exclusions.filter_map(|exclusion| exclusion.assertion))
    }
}

impl Graph {
    /// The files whose records can reach a candidate's release.
    pub fn claimed_files(&self) -> HashSet<FileId> {
        let Some(release) = &self.release else {
            return HashSet::new();
        };
        let unchecked = Release {
            checks: Vec::new(),
            ..release.clone()
        };
        Uses::of(&Nodes::of(self), &unchecked).files
    }

    /// The candidate of a release: what it uses and nothing else, with every output of each run.
    pub fn cut(&self, release: Release) -> Self {
        fn keep<T: Clone>(nodes: &[T], used: impl Fn(&T) -> bool) -> Vec<T> {
            nodes.iter().filter(|node| used(node)).cloned().collect()
        }
        let uses = Uses::of(&Nodes::of(self), &release);
        let is_written = |file: &File| {
            file.as_output()
                .is_some_and(|output| uses.runs.contains(&output.run))
        };
        Self {
            project: self.project.clone(),
            sources: keep(&self.sources, |source| uses.sources.contains(&source.id)),
            files: keep(&self.files, |file| {
                uses.files.contains(&file.id) || is_written(file)
            }),
            runs: keep(&self.runs, |run| uses.runs.contains(&run.id)),
            assertions: keep(&self.assertions, |assertion| {
                uses.assertions.contains(&assertion.id)
            }),
            release: Some(release),
            disclosure: None,
            beside: Vec::new(),
        }
    }

    /// Every set and table that the graph names, each once.
    pub(crate) fn bulk(&self) -> Vec<(Bulk, Members)> {
        let (mut sets, mut tables) = (Vec::new(), Vec::new());
        for run in &self.runs {
            let account = &run.account;
            sets.extend(run.inputs.iter().filter_map(|input| input.withheld));
            for link in &account.links {
                tables.extend(link.edges);
                tables.extend(link.spans.iter().flat_map(|spans| spans.tables()));
                sets.extend(
                    link.via
                        .iter()
                        .flat_map(|via| [via.rows, via.cites])
                        .flatten(),
                );
            }
            for partition in &account.partitions {
                sets.push(partition.included);
                for exclusion in &partition.excluded {
                    sets.push(exclusion.rows);
                    tables.extend(exclusion.of.as_ref().map(|of| of.edges));
                }
            }
            sets.extend(account.supports.iter().map(|support| support.rows));
            sets.extend(account.faults.iter().map(|fault| fault.rows));
            sets.extend(account.restricted.iter().map(|link| link.rows));
        }
        let fixtures = self.release.iter().flat_map(|release| &release.fixtures);
        sets.extend(fixtures.map(|fixture| fixture.rows));
        for excerpt in self.excerpts() {
            sets.push(excerpt.rows);
            sets.extend(excerpt.earlier.iter().map(|earlier| earlier.rows));
        }
        let mut seen = HashSet::new();
        let sets = sets.into_iter().map(|set| (Bulk::Set, set));
        let tables = tables.into_iter().map(|table| (Bulk::Table, table));
        tables
            .chain(sets)
            .filter(|bulk| seen.insert(*bulk))
            .collect()
    }

    /// The licences that a bundle names for its sources. A private graph has none.
    pub fn terms(&self) -> &[super::Terms] {
        self.disclosure.as_ref().map_or(&[], |it| &it.terms)
    }

    /// What a bundle shows of its sources' records. A private graph has none.
    pub fn excerpts(&self) -> &[super::Excerpt] {
        self.disclosure
            .as_ref()
            .map_or(&[], |disclosure| &disclosure.excerpts)
    }
}
