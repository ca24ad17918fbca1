//! Cuts a release's candidate graph from the workspace, and says what is wrong outside the graph.

use std::collections::{HashMap, HashSet};

use menba_closure::graph::{
    Accepted, Assertion, BlobKind, BlobRef, Cleared, Dependency, File, Fixture, Graph, Release, Run,
};
use menba_closure::{Evidence, Finding};
use menba_model::rows::ProcessRun;
use menba_model::vocabulary::BlockingSet;
use menba_model::{AssertionId, Code, Digest, Error, FileId, ReleaseName, Result};
use menba_pipeline::{FixtureSpec, Pipeline, ReleaseSpec, Source, Step, reads_source};
use menba_records::RecordSet;
use menba_release::{published, wrong_ledger};
use menba_run::{Survey, pipeline_with_imports, selected_run};
use menba_store::Select;
use menba_workspace::Workspace;
use menba_workspace::capture::{Digests, record_rights};
use menba_workspace::history::standing::Withdrawals;
use rayon::prelude::*;

use crate::privacy;
use crate::rights::{code_tables, inherit_terms, license_columns};
use crate::takedown::{notice_findings, retraction_findings};

/// Hashes every workspace file and every blob that the candidate vouches for, but for the shards
/// of the `trusted` one. The same state gives an equal graph.
pub(crate) fn cut_candidate(
    workspace: &Workspace,
    name: &str,
    trusted: Option<&Graph>,
) -> Result<(Graph, Vec<Finding>)> {
    let pipeline = pipeline_with_imports(workspace)?;
    let spec = pipeline.releases.get(name).ok_or_else(|| {
        let known: Vec<&str> = pipeline.releases.keys().map(String::as_str).collect();
        let hint = match known.as_slice() {
            [] => "declare it under `releases`".into(),
            known => format!("its releases are: {}", known.join(", ")),
        };
        Error::not_found(format!("menba.yaml has no release `{name}`")).with_hint(hint)
    })?;
    let selection = workspace.selection()?;
    let steps = steps_of(&pipeline, spec)?;
    let sharded = trusted.iter().flat_map(|graph| &graph.files);
    let sharded = sharded.filter(|file| file.parts.len() > 1);
    let passed: HashSet<Digest> = sharded.flat_map(File::blobs).map(|it| it.digest).collect();
    let digests = Digests::load(workspace.root()).only(&passed);
    let is_used = |source: &Source| {
        reads_source(&steps, source)
            || privacy::bears_on_privacy(&pipeline, source)
            || spec
                .fixtures
                .iter()
                .any(|fixture| source.files.contains_key(&fixture.file))
    };
    // One file is one core's work, so the ledger's outputs are hashed beside the project's
    // sources, and its other blobs beside the project's outputs.
    let is_released = |file: &&File| spec.outputs.contains(&file.name);
    let released = selection.files.iter().filter(is_released);
    let released: HashSet<BlobRef<'_>> = released.flat_map(File::blobs).collect();
    let (survey, intact) = rayon::join(
        || Survey::of(workspace, &pipeline, &selection, &digests, is_used),
        || verify_blobs(workspace, &released, &passed),
    );
    let survey = survey?;

    let mut whole = selection.clone();
    take_current_rights(&mut whole, &survey.present);
    let release = resolve(workspace, spec, &survey, &mut whole)?;
    let mut graph = whole.cut(release);
    privacy::declare(&mut graph, &pipeline, &selection, &survey.present);
    let tombstones = workspace.tombstones()?;
    if let Some(run) = graph
        .runs
        .iter()
        .find(|run| tombstones.has_any(graph.blobs_made_by(run)))
    {
        let message = format!("an erasure took some of what the step `{}` made", run.step);
        return Err(Error::refused(Code::NotRun, message).with_hint("run `menba run` first"));
    }
    workspace.ledger().write(|tx| {
        graph
            .assertions
            .iter()
            .try_for_each(|assertion| survey.assertions.record(tx, assertion.id))?;
        graph
            .sources
            .iter()
            .try_for_each(|source| record_rights(tx, &graph.project, source))
    })?;
    inherit_terms(workspace, &pipeline, &selection, &mut graph)?;
    // Sets and tables are held to their roots when the validator reads them.
    let others = graph.blobs().into_iter();
    let others = others.filter(|it| it.kind != BlobKind::Members && !released.contains(it));
    let others = others.collect();
    let (findings, others_intact) = rayon::join(
        || staleness(&survey, &steps, spec, &selection),
        || verify_blobs(workspace, &others, &passed),
    );
    let mut findings = findings?;
    intact.and(others_intact)?;
    findings.extend(disagreeing_rows(workspace, &graph)?);
    let withdrawals = Withdrawals::load(workspace, &graph.project, Some(&pipeline))?.afresh();
    findings.extend(withdrawals.findings(&graph, &workspace.evidence())?);
    findings.extend(wrong_ledger(workspace, pipeline.ledger));
    findings.extend(license_columns(&pipeline, &graph, &workspace.evidence())?);
    findings.extend(code_tables(workspace, &pipeline, &graph)?);
    findings.extend(notice_findings(workspace, &pipeline, &graph)?);
    findings.extend(retraction_findings(workspace, &graph)?);
    Ok((graph, findings))
}

/// Turns the release's names into ids, and adds the assertions that it cites to the graph.
fn resolve(
    workspace: &Workspace,
    spec: &ReleaseSpec,
    survey: &Survey<'_>,
    graph: &mut Graph,
) -> Result<Release> {
    let mut cited: Vec<Assertion> = Vec::new();
    let mut assertion = |name: &str| {
        let assertion = survey.assertions.named(name).ok_or_else(|| {
            Error::not_found(format!(
                "the release `{}` cites the assertion `{name}`, and there is none",
                spec.name
            ))
            .with_hint("state it under `assertions` in menba.yaml, or with `menba assert`")
        })?;
        cited.push(assertion.clone());
        Ok::<AssertionId, Error>(assertion.id)
    };
    let id = |name: &String| Ok::<FileId, Error>(made_file(graph, name)?.id);
    let mut release = Release {
        name: spec.name.clone(),
        license: spec.license.clone(),
        outputs: spec.outputs.iter().map(id).collect::<Result<_>>()?,
        require_records: spec.require_records,
        checks: spec
            .checks
            .iter()
            .filter_map(|step| selected_run(graph, step))
            .map(|run| run.id)
            .collect(),
        fixtures: spec
            .fixtures
            .iter()
            .map(|spec| fixture(workspace, graph, spec))
            .collect::<Result<_>>()?,
        limitations: spec.limitations.clone(),
        profile: spec.profile,
        members: spec
            .members
            .iter()
            .map(|(kind, file)| Ok((kind.clone(), id(file)?)))
            .collect::<Result<_>>()?,
        crosswalk: spec.crosswalk.as_ref().map(id).transpose()?,
        ..Release::default()
    };
    for accepted in &spec.accepts {
        let assertion = accepted
            .assertion
            .as_deref()
            .map(&mut assertion)
            .transpose()?;
        release.accepts.push(Accepted {
            license: accepted.license.clone(),
            assertion,
        });
    }
    for cleared in &spec.cleared {
        release.cleared.push(Cleared {
            file: id(&cleared.file)?,
            field: cleared.field.clone(),
            assertion: assertion(&cleared.assertion)?,
        });
    }
    for earlier in &spec.depends {
        let manifest = published(workspace, &earlier.parse::<ReleaseName>()?)?.manifest_digest();
        let manifest = manifest.expect("a published release has a manifest");
        release.depends.push(Dependency {
            release: earlier.clone(),
            manifest,
        });
    }
    for assertion in cited {
        if graph.assertion(assertion.id).is_none() {
            graph.assertions.push(assertion);
        }
    }
    Ok(release)
}

fn fixture(workspace: &Workspace, graph: &Graph, spec: &FixtureSpec) -> Result<Fixture> {
    let file = made_file(graph, &spec.file)?;
    let rows: RecordSet = workspace
        .evidence()
        .find(file, &spec.key)?
        .into_iter()
        .collect();
    if rows.is_empty() {
        let message = format!(
            "no record of `{}` has the key of the fixture \"{}\"",
            spec.file, spec.purpose
        );
        return Err(Error::not_found(message)
            .with_hint("mend its `key` in menba.yaml; keys compare as exact text"));
    }
    let rows = menba_lineage::store_set(&|blob| workspace.blobs().put(blob), &rows)?;
    Ok(Fixture {
        file: file.id,
        rows,
        purpose: spec.purpose.clone(),
        expect: spec.expect,
    })
}

fn verify_blobs(
    workspace: &Workspace,
    blobs: &HashSet<BlobRef<'_>>,
    passed: &HashSet<Digest>,
) -> Result<()> {
    let (tombstones, mut owners) = (workspace.tombstones()?, HashMap::new());
    for blob in blobs {
        match tombstones.remains(blob.digest) {
            Some(remains) => owners.extend(remains.blobs().iter().map(|it| (it.digest, blob.of))),
            None => drop(owners.insert(blob.digest, blob.of)),
        }
    }
    owners.par_iter().try_for_each(|(blob, owner)| {
        let verified = match passed.contains(blob) {
            true => workspace.blobs().verify_unless_packed(*blob),
            false => workspace.blobs().verify(*blob),
        };
        verified.map(drop).map_err(|error| error.at(owner))
    })
}

/// The graph is a blob; the rows are what the database guards.
fn disagreeing_rows(workspace: &Workspace, graph: &Graph) -> Result<Vec<Finding>> {
    let rows = workspace
        .ledger()
        .select(Select::all().any_of(ProcessRun::ID, graph.runs.iter().map(|run| run.id)))?;
    let disagrees = |run: &&Run| {
        let sealed = run.seal.as_ref().map(|seal| {
            (
                seal.contract,
                seal.input_root,
                seal.output_root,
                run.status,
                run.sandbox,
            )
        });
        let row = rows.iter().find(|row| row.id == run.id);
        sealed.is_none()
            || sealed
                != row.map(|row| {
                    (
                        row.contract_id,
                        row.input_root,
                        row.output_root,
                        row.status,
                        row.sandbox,
                    )
                })
    };
    let finding = |run: &Run| {
        let cause = format!(
            "the ledger's row for the run of `{}` disagrees with the selection",
            run.step
        );
        Finding::new(
            BlockingSet::CountOrRootDisagreements,
            cause,
            "run `menba fsck`, then `menba run --force`",
        )
    };
    Ok(graph.runs.iter().filter(disagrees).map(finding).collect())
}

fn made_file<'a>(graph: &'a Graph, name: &str) -> Result<&'a File> {
    graph.file_named(name).ok_or_else(|| {
        Error::refused(
            Code::NotRun,
            format!("no run has captured or made `{name}` yet"),
        )
        .with_hint("run `menba run` first")
    })
}

/// The steps that the release's outputs, fixtures and checks depend on.
fn steps_of<'a>(pipeline: &'a Pipeline, spec: &ReleaseSpec) -> Result<Vec<&'a Step>> {
    let files = spec
        .outputs
        .iter()
        .chain(spec.fixtures.iter().map(|fixture| &fixture.file));
    let makers = files
        .filter_map(|file| pipeline.output(file))
        .map(|(step, _)| step.name.clone());
    pipeline.with_upstream(
        &makers
            .chain(spec.checks.iter().cloned())
            .collect::<Vec<_>>(),
    )
}

fn staleness(
    survey: &Survey<'_>,
    steps: &[&Step],
    spec: &ReleaseSpec,
    selection: &Graph,
) -> Result<Vec<Finding>> {
    let stale = |cause| Finding::new(BlockingSet::IncompleteRuns, cause, "run `menba run`");
    let states = survey
        .states(steps)?
        .into_iter()
        .filter(|state| state.stale);
    let mut findings: Vec<Finding> = states
        .map(|state| {
            stale(format!(
                "the step `{}` has no successful run on what is there now: {}",
                state.name,
                state.reasons.join("; ")
            ))
        })
        .collect();
    for fixture in &spec.fixtures {
        let captured = selection
            .file_named(&fixture.file)
            .filter(|file| file.as_source().is_some());
        if captured.is_some_and(|file| survey.present.file(file.id).is_none()) {
            findings.push(stale(format!(
                "the fixture file `{}` changed since it was captured",
                fixture.file
            )));
        }
    }
    Ok(findings)
}

/// Rights and privacy are judged as the pipeline file declares them now, with no need for a `run`.
fn take_current_rights(graph: &mut Graph, present: &Graph) {
    for source in &mut graph.sources {
        if let Some(now) = present.source(source.id) {
            let (commit, import) = (source.commit.take(), source.import.take());
            *source = menba_closure::graph::Source {
                commit,
                import,
                ..now.clone()
            };
        }
    }
    for file in &mut graph.files {
        if let Some(now) = present.file(file.id) {
            file.origin = now.origin.clone();
        }
    }
}
