//! The public projection of a private graph.
//!
//! Every node is built field by field, never copied and then trimmed. Given the same [`Mapping`],
//! the same private graph gives the same projection, which is how an auditor checks one.

mod account;
mod compose;
pub(crate) mod corpus;
mod opacity;

use std::collections::{BTreeSet, HashMap, HashSet};

use menba_model::vocabulary::{EvidenceClass, ExclusionReason, Limitation, RunKind};
use menba_model::{AssertionId, FileId, Result, SourceId};
use menba_records::RecordSet;

pub(crate) use self::opacity::{MAPPING_FORMAT, Mapping, opaque_files};
use crate::Evidence;
use crate::graph::{
    Accepted, Assertion, Disclosure, File, Fixture, Graph, Import, Nodes, Origin, OutputOrigin,
    Part, Release, Run, RunInput, Source, SourceOrigin, Uses, release_of,
};
use crate::overlay::Overlay;
use crate::validate::Trail;

/// Stands for the reason of a curation decision or a withdrawal.
const UNDISCLOSED: &str = "not disclosed";

/// The public graph, as yet with no excerpts. Its sets and tables are added to `evidence`.
///
/// Every id of the private graph must resolve.
pub(crate) fn project(
    graph: &Graph,
    evidence: &Overlay<'_>,
    limitations: &BTreeSet<Limitation>,
    mapping: &mut Mapping,
) -> Result<(Graph, Trail)> {
    let mut release = release_of(graph)?.clone();
    let opaque = opaque_files(graph, &release);
    release
        .fixtures
        .retain(|fixture| !opaque.contains(&fixture.file));
    if release.profile.is_some() {
        release.checks.clear();
    }
    let nodes = Nodes::of(graph);
    let mut projector = Projector {
        graph,
        uses: Uses::of(&nodes, &release),
        release: &release,
        nodes,
        evidence,
        opaque,
        mapping,
        reached: HashMap::new(),
    };
    let mut public = projector.graph(limitations)?;
    if release.profile.is_some() {
        corpus::materialize(&mut public, mapping);
    }
    let trail = Trail::of(&public, evidence)?;
    for file in &mut public.files {
        if let Origin::Source(origin) = &mut file.origin
            && trail.cited_in(file.id).is_empty()
        {
            origin.class = EvidenceClass::Referenced;
        }
    }
    Ok((public, trail))
}

struct Projector<'a> {
    graph: &'a Graph,
    release: &'a Release,
    nodes: Nodes<'a>,
    uses: Uses,
    evidence: &'a Overlay<'a>,
    opaque: HashSet<FileId>,
    mapping: &'a mut Mapping,
    /// The reached records of each shown file, complete once all its readers are projected.
    reached: HashMap<FileId, RecordSet>,
}

impl<'a> Projector<'a> {
    fn graph(&mut self, limitations: &BTreeSet<Limitation>) -> Result<Graph> {
        let graph = self.graph;
        let release = self.release(limitations)?;
        let mut runs = HashMap::new();
        for run in self.nodes.latest_first(&graph.runs) {
            if self.uses.runs.contains(&run.id) {
                runs.insert(run.id, self.run(run)?);
            }
        }
        let runs: Vec<Run> = graph
            .runs
            .iter()
            .filter_map(|run| runs.remove(&run.id))
            .collect();
        let shown = graph.files.iter().filter(|file| self.is_shown(file.id));
        let files: Vec<File> = shown.map(|file| self.file(file)).collect();
        Ok(Graph {
            project: graph.project.clone(),
            sources: self.sources(&files),
            assertions: self.assertions(&runs, &release),
            files,
            runs,
            release: Some(release),
            disclosure: Some(Disclosure::default()),
            beside: Vec::new(),
        })
    }

    fn is_shown(&self, file: FileId) -> bool {
        self.uses.files.contains(&file) && !self.opaque.contains(&file)
    }

    fn release(&mut self, limitations: &BTreeSet<Limitation>) -> Result<Release> {
        let release = self.release;
        for output in &release.outputs {
            self.reached
                .insert(*output, RecordSet::all(self.nodes.files[output].records));
        }
        let mut fixtures = Vec::new();
        for fixture in &release.fixtures {
            *self.reached.entry(fixture.file).or_default() |= &*self.evidence.set(&fixture.rows)?;
            fixtures.push(Fixture {
                file: fixture.file,
                rows: self.set(&fixture.rows)?,
                purpose: fixture.purpose.clone(),
                expect: fixture.expect,
            });
        }
        let accepted = |accepted: &Accepted| Accepted {
            license: accepted.license.clone(),
            assertion: accepted.assertion.map(|id| self.mapping.assertion(id)),
        };
        Ok(Release {
            name: release.name.clone(),
            license: release.license.clone(),
            outputs: release.outputs.clone(),
            accepts: release.accepts.iter().map(accepted).collect(),
            require_records: release.require_records,
            checks: release.checks.clone(),
            fixtures,
            depends: release.depends.clone(),
            cleared: Vec::new(),
            privacy: None,
            // The public graph alone would not show those that lie behind opaque files.
            limitations: limitations.iter().copied().collect(),
            profile: release.profile,
            members: release.members.clone(),
            crosswalk: release.crosswalk,
        })
    }

    fn run(&mut self, run: &'a Run) -> Result<Run> {
        let mut inputs = Vec::new();
        for input in run.inputs.iter().filter(|input| self.is_shown(input.file)) {
            let withheld = input.withheld.map(|rows| self.set(&rows)).transpose()?;
            inputs.push(RunInput {
                file: input.file,
                withheld,
            });
        }
        let outputs: Vec<FileId> = run
            .outputs
            .iter()
            .copied()
            .filter(|id| self.is_shown(*id))
            .collect();
        Ok(Run {
            id: run.id,
            step: run.step.clone(),
            kind: run.kind,
            status: run.status,
            executor: run.executor,
            reuses: run.reuses,
            sandbox: run.sandbox,
            deterministic: run.deterministic,
            inputs,
            account: self.account(run, &outputs)?,
            outputs,
            seal: None,
        })
    }

    fn file(&self, file: &File) -> File {
        let origin = match &file.origin {
            Origin::Source(origin) => Origin::Source(SourceOrigin {
                source: origin.source,
                class: origin.class,
                retention: origin.retention,
                private: Vec::new(),
                license_field: origin.license_field.clone(),
            }),
            Origin::Output(origin) => Origin::Output(OutputOrigin {
                run: origin.run,
                entity: origin.entity.clone(),
                editorial: origin.editorial.clone(),
            }),
        };
        let part = |part: &Part| Part {
            path: part.path.clone(),
            sha256: part.sha256,
            size: part.size,
            records: part.records,
            index: None,
            executable: false,
        };
        let is_released = self.release.outputs.contains(&file.id);
        File {
            id: file.id,
            artifact: file.artifact,
            name: file.name.clone(),
            origin,
            profile: file.profile.clone(),
            sha256: file.sha256,
            size: file.size,
            records: file.records,
            parts: file
                .parts
                .iter()
                .filter(|_| is_released)
                .map(part)
                .collect(),
        }
    }

    fn sources(&mut self, shown: &[File]) -> Vec<Source> {
        let source_of = |file: &File| Some(file.as_source()?.source);
        let open: HashSet<SourceId> = shown.iter().filter_map(source_of).collect();
        let hidden = self.uses.files.intersection(&self.opaque);
        let restricted: HashSet<SourceId> = hidden
            .filter_map(|id| source_of(self.nodes.files[id]))
            .collect();

        let mut sources = Vec::new();
        for source in self
            .graph
            .sources
            .iter()
            .filter(|source| restricted.contains(&source.id))
        {
            sources.push(Source {
                id: self.mapping.source(source.id),
                class: EvidenceClass::Restricted,
                attribution: source.attribution.clone(),
                system: None,
                name: None,
                url: None,
                version: None,
                license: None,
                commit: None,
                import: None,
                inherits: None,
            });
        }
        sources.sort_by_key(|source| source.id);
        let open = self
            .graph
            .sources
            .iter()
            .filter(|source| open.contains(&source.id));
        let open = open.map(|source| Source {
            id: source.id,
            class: source.class,
            system: source.system,
            name: source.name.clone(),
            url: source.url.clone(),
            version: source.version.clone(),
            license: source.license.clone(),
            attribution: source.attribution.clone(),
            commit: source.commit.clone(),
            inherits: None,
            import: source.import.as_ref().map(|import| Import {
                release: import.release.clone(),
                manifest: import.manifest,
                run: None,
                files: Default::default(),
            }),
        });
        open.chain(sources).collect()
    }

    fn assertions(&mut self, runs: &[Run], release: &Release) -> Vec<Assertion> {
        let mut undisclosed = HashSet::new();
        for run in &self.graph.runs {
            if run.kind == RunKind::Curation {
                undisclosed.extend(run.assertions());
            }
            let exclusions = run
                .account
                .partitions
                .iter()
                .flat_map(|partition| &partition.excluded);
            let withdrawals = exclusions.filter(|it| it.reason == ExclusionReason::RightsBlocked);
            undisclosed.extend(withdrawals.filter_map(|withdrawal| withdrawal.assertion));
        }
        let cited: HashSet<AssertionId> = runs
            .iter()
            .flat_map(Run::assertions)
            .chain(release.assertions())
            .collect();
        let mut assertions = Vec::new();
        for assertion in &self.graph.assertions {
            let id = self.mapping.assertion(assertion.id);
            if cited.contains(&id) {
                let reason = if undisclosed.contains(&assertion.id) {
                    UNDISCLOSED
                } else {
                    &assertion.reason
                };
                assertions.push(Assertion {
                    id,
                    kind: assertion.kind.clone(),
                    reason: reason.into(),
                    name: None,
                    author: None,
                    statement: None,
                    decision: None,
                });
            }
        }
        assertions.sort_by_key(|assertion| assertion.id);
        assertions
    }
}
