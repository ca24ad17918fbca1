//! The edges of each run: both ends exist, and role and shape fit them.

use std::collections::{HashMap, HashSet};

use menba_model::vocabulary::{Basis, EvidenceClass, Limitation, Role, RunKind};
use menba_model::{FileId, RunId, SourceId};

use super::validator::Validator;
use crate::graph::{Link, Run};

fn role_fits(role: Role, kind: RunKind) -> bool {
    match role {
        Role::DirectSource | Role::BoundaryBasis | Role::TransformationInput => true,
        Role::CurationBasis => kind == RunKind::Curation,
        Role::ValidationSubject => kind == RunKind::Validation,
        Role::ValidationResult
        | Role::RightsBasis
        | Role::AttributionBasis
        | Role::FixtureBasis
        | Role::NegativeFixtureBasis
        | Role::ExclusionBasis => false,
    }
}

fn shape_fits(link: &Link) -> bool {
    let (rows, cites) = link
        .via
        .as_ref()
        .map_or((None, None), |via| (via.rows, via.cites));
    match (link.edges, rows, cites) {
        (Some(_), None, None) | (None, Some(_), Some(_)) => link.is_by_record(),
        (None, None, None) => !link.is_by_record() && link.via.is_none(),
        (None, Some(_), None) => matches!(link.basis, Basis::Whole | Basis::Undeclared),
        _ => false,
    }
}

impl<'a> Validator<'a> {
    pub(super) fn check_links(&mut self) {
        let graph = self.graph;
        let classes: HashMap<SourceId, _> = graph
            .sources
            .iter()
            .map(|source| (source.id, source.class))
            .collect();
        for run in &graph.runs {
            for fault in self.link_faults(run, &classes) {
                self.dangling(format!("in the run of `{}`, {fault}", run.step));
            }
        }
    }

    fn link_faults(
        &self,
        run: &'a Run,
        classes: &HashMap<SourceId, EvidenceClass>,
    ) -> Vec<&'static str> {
        let (files, account) = (&self.nodes.files, &run.account);
        let inputs: HashSet<FileId> = run.inputs.iter().map(|input| input.file).collect();
        let outputs: HashSet<FileId> = run.outputs.iter().copied().collect();
        let mut faults = Vec::new();
        let mut require = |holds: bool, fault| faults.extend((!holds).then_some(fault));

        require(inputs.len() == run.inputs.len(), "an input is listed twice");
        require(
            outputs.len() == run.outputs.len(),
            "an output is listed twice",
        );
        require(
            inputs.iter().all(|id| files.contains_key(id)),
            "an input is not in the graph",
        );
        let is_own = |id: &FileId| {
            files
                .get(id)
                .and_then(|file| file.as_output())
                .is_some_and(|it| it.run == run.id)
        };
        require(
            outputs.iter().all(is_own),
            "an output is not in the graph, or names another run",
        );

        for link in &account.links {
            require(
                outputs.contains(&link.output),
                "a link starts at a file that is not an output",
            );
            require(shape_fits(link), "a link's edges do not fit its basis");
            let reader = self.last_of(run, link.runs_passed());
            let reads = |reader: &Run| reader.inputs.iter().any(|input| input.file == link.input);
            require(
                reader.is_some_and(reads),
                "a link ends at a file that is not an input",
            );
            require(
                link.via.as_ref().is_none_or(|via| !via.runs.is_empty()),
                "a link passes through no run",
            );
            require(
                self.role_fits_path(link.role, run, link.runs_passed()),
                "a link has a role that cannot join these nodes",
            );
        }
        for support in &account.supports {
            require(
                outputs.contains(&support.output),
                "an assertion supports a file that is not an output",
            );
            require(
                self.last_of(run, &support.through).is_some(),
                "a path to an assertion is broken",
            );
        }

        let is_restricted = |id: &SourceId| classes.get(id) == Some(&EvidenceClass::Restricted);
        for link in &account.restricted {
            require(
                outputs.contains(&link.output),
                "a link starts at a file that is not an output",
            );
            let hidden = self
                .last_of(run, &link.through)
                .and_then(|reader| reader.account.hidden.as_ref());
            require(
                hidden.is_some_and(|hidden| hidden.sources.contains(&link.source)),
                "a link ends at a restricted source that was not read",
            );
            require(
                self.role_fits_path(link.role, run, &link.through),
                "a link has a role that cannot join these nodes",
            );
        }
        if let Some(hidden) = &account.hidden {
            let wrote_opaque = |id: &RunId| {
                self.nodes
                    .runs
                    .get(id)
                    .and_then(|run| run.account.hidden.as_ref())
                    .is_some_and(|it| it.outputs)
            };
            require(self.is_public(), "files are hidden from the private graph");
            require(
                hidden.sources.iter().all(is_restricted),
                "a hidden input is not a restricted source",
            );
            require(
                hidden.runs.iter().all(wrote_opaque),
                "a hidden input is no run's opaque output",
            );
            require(
                // A step's output may be private where no source is.
                classes.keys().any(is_restricted)
                    || (self.release.limitations).contains(&Limitation::RestrictedEvidence),
                "files are hidden though no evidence is restricted",
            );
        }

        let mut partitioned = HashSet::new();
        for partition in &account.partitions {
            require(
                inputs.contains(&partition.input),
                "a partition is of a file that is not an input",
            );
            require(
                partitioned.insert(partition.input),
                "an input has two partitions",
            );
            let mut groups = partition
                .excluded
                .iter()
                .filter_map(|exclusion| exclusion.of.as_ref());
            require(
                groups.all(|of| inputs.contains(&of.input)),
                "a duplicate's representative is in a file that is not an input",
            );
        }
        let is_touched = |file| inputs.contains(file) || outputs.contains(file);
        require(
            account.faults.iter().all(|fault| is_touched(&fault.file)),
            "a fault is of a file that the run did not touch",
        );
        faults
    }

    /// The last run of a path through opaque files, if each run on it read from the next.
    fn last_of(&self, run: &'a Run, through: &[RunId]) -> Option<&'a Run> {
        through.iter().try_fold(run, |reader, id| {
            let hidden = reader.account.hidden.as_ref()?;
            hidden
                .runs
                .contains(id)
                .then(|| self.nodes.runs.get(id).copied())?
        })
    }

    fn role_fits_path(&self, role: Role, run: &Run, through: &[RunId]) -> bool {
        let passed = through.iter().filter_map(|id| self.nodes.runs.get(id));
        let mut kinds = passed.map(|run| run.kind).chain([run.kind]);
        // A corpus package's one run stands for runs of every kind.
        kinds.any(|kind| role_fits(role, kind))
            || self.is_corpus_package() && RunKind::ALL.iter().any(|kind| role_fits(role, *kind))
    }

    pub(super) fn is_corpus_package(&self) -> bool {
        self.is_public() && self.release.profile.is_some()
    }
}
