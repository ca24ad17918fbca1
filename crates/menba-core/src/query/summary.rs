//! A scope as a whole: its sources, the flow of records through each step, and its report.

use std::collections::BTreeMap;

use menba_closure::graph::{Assurance, File, Run, Source, Trial};
use menba_closure::{Report, StepAssurance, assurances};
use menba_model::vocabulary::{
    Basis, EvidenceClass, ExclusionReason, ExecutorClass, Role, RunKind, SandboxLevel,
};
use menba_model::{Digest, ExplainedLimitation, FileId, Result, RunId, SourceId};
use menba_records::{Format, Profile, RecordSet, Row};
use serde::Serialize;

use crate::query::walk::{Reached, add_new};
use crate::query::why::exclusions_of;
use crate::query::{AssertionRef, Band, Node, ScopeInfo, View};

/// A scope's sources, files and steps, with their counts.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// What was asked.
    pub scope: ScopeInfo,
    /// The release's name, without a version. Absent in a workspace.
    pub name: Option<String>,
    /// The release's licence.
    pub license: Option<String>,
    /// Its records, counted over all steps.
    pub totals: Totals,
    /// Its sources.
    pub sources: Vec<SourceSummary>,
    /// Its source files and outputs.
    pub files: Vec<FileSummary>,
    /// In dependency order.
    pub steps: Vec<StepSummary>,
    /// The assertions that it cites.
    pub assertions: Vec<AssertionRef>,
    /// The closure report. A workspace has none until `check` makes a candidate of it.
    #[serde(flatten)]
    pub report: Option<Report>,
    /// The report's limitations in plain words.
    pub limitation_meanings: Vec<ExplainedLimitation>,
    /// What each step's lineage rests on. Empty in a workspace.
    pub lineage: Vec<StepAssurance>,
    /// The attestations and the manifest that vouch for the report.
    pub envelope: Vec<Node>,
}

/// Counts of records. One that several steps treat alike counts once.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Totals {
    /// In the source files that the scope shows.
    pub source_records: u64,
    /// In the final outputs.
    pub final_records: u64,
    /// Those that some step excludes, in the files that the scope shows.
    pub excluded: u64,
    /// Those that some step neither cites nor excludes.
    pub unaccounted: u64,
    /// The restricted sources whose records, and what steps did with them, are in no count.
    pub undisclosed_sources: u64,
}

/// One source. A restricted one has little but its credit.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SourceSummary {
    /// The id of this captured state.
    pub id: SourceId,
    /// What a bundle shows of it.
    pub class: EvidenceClass,
    /// Its name in `menba.yaml`.
    pub name: Option<String>,
    /// Where it is found.
    pub url: Option<String>,
    /// Upstream's version.
    pub version: Option<String>,
    /// The git commit that holds its bytes.
    pub commit: Option<String>,
    /// An SPDX expression.
    pub license: Option<String>,
    /// The fields that give each record a licence of its own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub license_fields: Vec<String>,
    /// Whom to credit.
    pub attribution: Option<String>,
    /// The release that it was imported from.
    pub import: Option<String>,
    /// The names of its files.
    pub files: Vec<String>,
}

/// One source file or output.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FileSummary {
    /// The file's id.
    pub id: FileId,
    /// As `menba.yaml` names it.
    pub name: String,
    /// For a released output: the path of each of its files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// How it is cut into records.
    pub format: Format,
    /// The format with all its options, declared or found in the file.
    pub profile: Profile,
    /// The fields of its key.
    pub key: Vec<String>,
    /// How many records it has.
    pub records: Row,
    /// How many of its records the scope holds.
    pub held: u64,
    /// In bytes.
    pub size: u64,
    /// Its digest, or the root of its shards.
    pub sha256: Digest,
    /// Present for a source file.
    pub source: Option<String>,
    /// For a source file: what a bundle shows of it.
    pub class: Option<EvidenceClass>,
    /// Present for an output.
    pub step: Option<String>,
    /// Whether it is released, or no step reads it.
    pub r#final: bool,
}

/// One step's run.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct StepSummary {
    /// The step's name.
    pub step: String,
    /// The run's id.
    pub run: RunId,
    /// What sort of work it was.
    pub kind: RunKind,
    /// Who did the work.
    pub executor: ExecutorClass,
    /// What confined it.
    pub sandbox: Option<SandboxLevel>,
    /// What became of each input.
    pub inputs: Vec<Intake>,
    /// The names of its outputs.
    pub outputs: Vec<String>,
    /// One for each output and input.
    pub links: Vec<LinkSummary>,
    /// In the public projection: the restricted sources that it read.
    pub restricted: Vec<SourceId>,
    /// In the public projection: the steps whose undisclosed outputs it read.
    pub after: Vec<String>,
}

/// What became of one input's records.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Intake {
    /// The input's name.
    pub file: String,
    /// How many records it has.
    pub records: Row,
    /// Whether the records are accounted for one by one. If not, all that were given count as kept.
    pub by_record: bool,
    /// How many are cited.
    pub kept: u64,
    /// How many are excluded, by reason.
    pub excluded: Vec<ExcludedCount>,
    /// How many are neither.
    pub unaccounted: u64,
}

/// The records that are excluded for one reason.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ExcludedCount {
    /// The reason.
    pub reason: ExclusionReason,
    /// How many.
    pub count: u64,
    /// The notes of its rules, which a bundle lacks.
    pub notes: Vec<String>,
}

/// How one output depends on one input.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LinkSummary {
    /// The output's name.
    pub output: String,
    /// The input's name.
    pub input: String,
    /// What the input is to the output.
    pub role: Role,
    /// The kind of rule.
    pub basis: Basis,
    /// What the rule rests on.
    pub assurance: Assurance,
    /// What its trial found.
    pub trial: Option<Trial>,
    /// Fields that also depend on the whole input.
    pub context: Vec<String>,
    /// Pairs of an output field and the input field that it copies.
    pub copies: Vec<(String, String)>,
    /// How many pairs of records it joins. Absent for a whole file.
    pub edges: Option<u64>,
}

impl View {
    /// Sums the scope up. `limit` cuts the items of each blocking set, but keeps each cause; 0 is no limit.
    pub fn summary(&self, limit: usize) -> Result<Summary> {
        let graph = self.graph();
        let mut report = self.report.clone();
        for blocking in report.iter_mut().flat_map(|it| it.blocking.values_mut()) {
            blocking.cut(super::Page::new(limit, 0).limit());
        }
        let release = graph.release.as_ref();
        let limitations = self.report.as_ref().map_or(&[][..], |it| &it.limitations);
        let files = graph.files.iter().map(|file| self.file_summary(file));
        let steps = graph.runs.iter().map(|run| self.step_summary(run));
        let assertions = graph.assertions.iter().map(|it| self.assertion_ref(it.id));
        Ok(Summary {
            scope: self.scope.clone(),
            name: release.map(|release| release.name.clone()),
            license: release.and_then(|release| release.license.clone()),
            sources: graph
                .sources
                .iter()
                .map(|it| self.source_summary(it))
                .collect(),
            files: files.collect::<Result<_>>()?,
            steps: steps.collect::<Result<_>>()?,
            assertions: assertions.collect::<Result<_>>()?,
            totals: self.totals()?,
            limitation_meanings: ExplainedLimitation::all_of(limitations),
            report,
            lineage: assurances(graph),
            envelope: self.envelope.clone(),
        })
    }

    fn totals(&self) -> Result<Totals> {
        let graph = self.graph();
        let (mut excluded, mut unaccounted) = (Reached::new(), Reached::new());
        for run in &graph.runs {
            for (input, exclusion) in exclusions_of(run) {
                *excluded.entry(input).or_default() |= &*self.evidence().set(&exclusion.rows)?;
            }
            for partition in &run.account.partitions {
                *unaccounted.entry(partition.input).or_default() |= &self.gap(partition)?;
            }
        }
        let records = |counts: &dyn Fn(&File) -> bool| {
            let files = graph.files.iter().filter(|file| counts(file));
            files.map(|file| u64::from(file.records)).sum()
        };
        let is_hidden = |source: &&Source| self.is_public() && self.files_of(source).count() == 0;
        Ok(Totals {
            source_records: records(&|file| file.as_source().is_some()),
            final_records: records(&|file| self.roots.contains(&file.id)),
            excluded: excluded.values().map(RecordSet::count).sum(),
            unaccounted: unaccounted.values().map(RecordSet::count).sum(),
            undisclosed_sources: graph.sources.iter().filter(is_hidden).count() as u64,
        })
    }

    pub(super) fn source_summary(&self, source: &Source) -> SourceSummary {
        let (files, mut license_fields) = (self.files_of(source), Vec::new());
        let fields = files.filter_map(|file| file.as_source()?.license_field.clone());
        add_new(&mut license_fields, fields);
        SourceSummary {
            license_fields,
            id: source.id,
            class: source.class,
            name: source.name.clone(),
            url: source.url.clone(),
            version: source.version.clone(),
            commit: source.commit.clone(),
            license: source.license.clone(),
            attribution: source.attribution.clone(),
            import: source.import.as_ref().map(|import| import.release.clone()),
            files: self.files_of(source).map(|it| it.name.clone()).collect(),
        }
    }

    pub(super) fn files_of(&self, source: &Source) -> impl Iterator<Item = &File> {
        let files = self.graph().files.iter();
        files.filter(|file| file.as_source().is_some_and(|it| it.source == source.id))
    }

    pub(super) fn file_summary(&self, file: &File) -> Result<FileSummary> {
        let run = file.as_output().map(|origin| self.run_by_id(origin.run));
        let parts = file.parts.iter().filter(|_| self.is_released(file));
        Ok(FileSummary {
            id: file.id,
            name: file.name.clone(),
            paths: parts.map(|part| part.path.clone()).collect(),
            format: file.profile.format,
            profile: file.profile.clone(),
            key: file.profile.key_fields(),
            records: file.records,
            held: self.held(file)?.count(),
            size: file.size,
            sha256: file.sha256,
            source: self.source_of(file).and_then(|source| source.name.clone()),
            class: file.as_source().map(|origin| origin.class),
            step: run.transpose()?.map(|run| run.step.clone()),
            r#final: self.roots.contains(&file.id),
        })
    }

    pub(super) fn step_summary(&self, run: &Run) -> Result<StepSummary> {
        let name = |id: &FileId| Ok(self.file_by_id(*id)?.name.clone());
        let hidden = run.account.hidden.clone().unwrap_or_default();
        let links = run.account.links.iter().map(|link| {
            Ok(LinkSummary {
                output: name(&link.output)?,
                input: name(&link.input)?,
                role: link.role,
                basis: link.basis,
                assurance: link.assurance(),
                trial: link.trial,
                context: link.context.clone(),
                copies: link.copies.clone(),
                edges: link.edges.map(|edges| edges.count),
            })
        });
        let inputs = run.inputs.iter().map(|input| self.intake(run, input.file));
        let after = hidden.runs.iter();
        Ok(StepSummary {
            step: run.step.clone(),
            run: run.id,
            kind: run.kind,
            executor: run.executor,
            sandbox: run.sandbox,
            inputs: inputs.collect::<Result<_>>()?,
            outputs: run.outputs.iter().map(name).collect::<Result<_>>()?,
            links: links.collect::<Result<_>>()?,
            after: after
                .map(|run| Ok(self.run_by_id(*run)?.step.clone()))
                .collect::<Result<_>>()?,
            restricted: hidden.sources,
        })
    }

    fn intake(&self, run: &Run, input: FileId) -> Result<Intake> {
        let file = self.file_by_id(input)?;
        let count = |band| Ok(self.band(run, file, band)?.count());
        let mut notes = BTreeMap::<ExclusionReason, Vec<String>>::new();
        for (excluded, exclusion) in exclusions_of(run) {
            if excluded == input && exclusion.rows.count > 0 {
                add_new(notes.entry(exclusion.reason).or_default(), exclusion.note);
            }
        }
        let excluded = notes.into_iter().map(|(reason, notes)| {
            Ok(ExcludedCount {
                reason,
                count: count(Band::Excluded(reason))?,
                notes,
            })
        });
        Ok(Intake {
            file: file.name.clone(),
            records: file.records,
            by_record: run.account.partitions.iter().any(|it| it.input == input),
            kept: count(Band::Kept)?,
            excluded: excluded.collect::<Result<_>>()?,
            unaccounted: count(Band::Unaccounted)?,
        })
    }
}
