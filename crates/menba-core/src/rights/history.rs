//! The ledger's runs, as far as they tell where some bytes came from.

use std::collections::{HashMap, HashSet};

use menba_model::rows::{
    DerivedArtifact, ProcessRun, ProcessRunInput, SourceArtifact, SourceRelease,
};
use menba_model::{ArtifactId, Digest, Id, Result, RunId, SourceId};
use menba_store::Select;
use menba_workspace::Workspace;
use menba_workspace::history::artifact::Artifact;
use menba_workspace::history::recorded_run::RunDetails;
use menba_workspace::history::recording::parse_column;

pub(super) struct Output {
    pub id: ArtifactId,
    pub run: RunId,
    pub path: String,
    parts: HashSet<Digest>,
}

struct Capture {
    source: SourceId,
    system: Id,
    path: String,
    parts: HashSet<Digest>,
    /// The project and the start of the first run that read it.
    first_read: Option<(String, String)>,
}

pub(super) struct History {
    outputs: HashMap<ArtifactId, Output>,
    captures: HashMap<ArtifactId, Capture>,
    runs: HashMap<RunId, ProcessRun>,
    inputs: HashMap<RunId, Vec<ArtifactId>>,
}

/// An empty file has the bytes of every other.
fn parts_of(owner: ArtifactId, column: &str) -> Result<HashSet<Digest>> {
    let artifact: Artifact = parse_column(owner.into(), column)?;
    let parts = artifact.parts.iter().filter(|part| part.size > 0);
    Ok(parts.map(|part| part.sha256).collect())
}

impl History {
    /// Nothing, if no run has ever written any of these bytes.
    pub fn if_it_wrote(workspace: &Workspace, bytes: &HashSet<Digest>) -> Result<Option<Self>> {
        let ledger = workspace.ledger();
        let mut outputs = HashMap::new();
        for row in ledger.select(Select::<DerivedArtifact>::all())? {
            let output = Output {
                id: row.id,
                run: row.run_id,
                parts: parts_of(row.id, &row.parts)?,
                path: row.output_role,
            };
            outputs.insert(row.id, output);
        }
        if outputs.values().all(|it| it.parts.is_disjoint(bytes)) {
            return Ok(None);
        }
        // Rows are only ever added, so each table is read before those that it refers to.
        let read = ledger.select(Select::<ProcessRunInput>::all())?;
        let runs = ledger.select(Select::<ProcessRun>::all())?;
        let runs: HashMap<_, _> = runs.into_iter().map(|run| (run.id, run)).collect();
        let artifacts = ledger.select(Select::<SourceArtifact>::all())?;
        let releases = ledger.select(Select::<SourceRelease>::all())?;
        let systems: HashMap<_, _> = releases.iter().map(|it| (it.id, it.system_id)).collect();
        let mut captures = HashMap::new();
        for row in artifacts {
            let Some(&system) = systems.get(&row.release_id) else {
                continue;
            };
            let capture = Capture {
                source: row.release_id,
                system,
                parts: parts_of(row.id, &row.parts)?,
                path: row.locator,
                first_read: None,
            };
            captures.insert(row.id, capture);
        }
        let mut inputs = HashMap::<_, Vec<_>>::new();
        for input in read {
            let id = ArtifactId::from_untyped(input.endpoint_id);
            inputs.entry(input.run_id).or_default().push(id);
            if let (Some(capture), Some(run)) = (captures.get_mut(&id), runs.get(&input.run_id))
                && (capture.first_read.as_ref()).is_none_or(|(_, time)| run.started < *time)
            {
                capture.first_read = Some((run.project.clone(), run.started.clone()));
            }
        }
        Ok(Some(Self {
            outputs,
            captures,
            runs,
            inputs,
        }))
    }

    pub fn step_of(&self, output: &Output) -> &str {
        self.runs.get(&output.run).map_or("", |run| &run.step)
    }

    /// The outputs that had some of a source artifact's bytes before that source did, oldest first.
    ///
    /// The order matters since a step that only copies gives its output the bytes of its source.
    pub fn earlier_outputs(&self, artifact: ArtifactId, parts: &HashSet<Digest>) -> Vec<&Output> {
        let Some(capture) = self.captures.get(&artifact) else {
            return Vec::new();
        };
        let mut since = HashMap::<Digest, &str>::new();
        for other in self.captures.values() {
            let Some((project, time)) = &other.first_read else {
                continue;
            };
            let same_project = (capture.first_read.as_ref()).is_some_and(|it| it.0 == *project);
            // A source that is renamed or moved is still that source.
            if other.system == capture.system || same_project && other.path == capture.path {
                for part in other.parts.intersection(parts) {
                    let first = since.entry(*part).or_insert(time);
                    *first = (*first).min(time);
                }
            }
        }
        let started = |output: &Output| self.runs.get(&output.run).map(|it| it.started.as_str());
        let is_earlier = |output: &&Output| {
            let mut shared = output.parts.intersection(parts);
            shared.any(|part| since.get(part).is_none_or(|it| started(output) < Some(it)))
        };
        let mut earlier: Vec<&Output> = self.outputs.values().filter(is_earlier).collect();
        earlier.sort_by_key(|output| (started(output), output.id));
        earlier
    }

    /// The sources that these outputs were made from, also by way of sources that were outputs.
    pub fn sources_behind(&self, outputs: &[&Output]) -> Result<HashSet<SourceId>> {
        let mut waiting: Vec<RunId> = outputs.iter().map(|output| output.run).collect();
        let (mut passed, mut reached) = (HashSet::new(), HashSet::new());
        let mut sources = HashSet::new();
        while let Some(id) = waiting.pop() {
            let Some(run) = self.runs.get(&id).filter(|_| passed.insert(id)) else {
                continue;
            };
            let details: RunDetails = parse_column(id.into(), &run.details)?;
            let is_withheld = |input: ArtifactId| {
                let mut withheld = details.withheld.iter();
                withheld
                    .any(|(it, rows)| it.artifact == input && rows.count == u64::from(it.records))
            };
            for &input in self.inputs.get(&id).into_iter().flatten() {
                if is_withheld(input) || !reached.insert(input) {
                    continue;
                }
                waiting.extend(self.outputs.get(&input).map(|output| output.run));
                if let Some(capture) = self.captures.get(&input) {
                    sources.insert(capture.source);
                    let earlier = self.earlier_outputs(input, &capture.parts);
                    waiting.extend(earlier.iter().map(|output| output.run));
                }
            }
        }
        Ok(sources)
    }
}
