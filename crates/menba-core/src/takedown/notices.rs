//! Tells the holders of bundles what has been withdrawn, and honours what upstream projects tell.

use std::path::Path;

use menba_closure::graph::{File, Graph};
use menba_closure::signature::Trust;
use menba_closure::{Finding, Notice, NoticedFile, Notices};
use menba_model::vocabulary::{AuthorityRole, BlockingSet};
use menba_model::{Code, Error, IoContext, Result};
use menba_pipeline::{BundleSource, Pipeline, Source};
use menba_records::{RecordSet, hash_file};
use menba_release::all_published;
use menba_workspace::capture::{Capture, Digests};
use menba_workspace::history::authority::Authority;
use menba_workspace::history::recording::now;
use menba_workspace::history::standing::Withdrawals;
use menba_workspace::{Observer, Workspace, signing_key};

use super::withdraw::withdraw_rows;
use crate::query::withdrawn_view;

/// Writes the notices of every release to `out`, and their signature beside it.
pub(crate) fn write_notices(workspace: &Workspace, out: &Path) -> Result<Notices> {
    let key = signing_key(workspace.settings())?;
    Authority::load(workspace)?.require(&key.public_key(), AuthorityRole::Approver)?;
    let mut releases = Vec::new();
    for (name, frozen) in all_published(workspace)? {
        let view = withdrawn_view(workspace, &name, &frozen)?;
        let noticed = |file: &File| {
            Some(NoticedFile {
                file: file.name.clone(),
                rows: view.withdrawn(file)?.stretches(),
            })
        };
        releases.push(Notice {
            release: name.to_string(),
            manifest: frozen
                .manifest_digest()
                .expect("a published release has a manifest"),
            retracted: view.scope().retracted.is_some(),
            files: view.graph().files.iter().filter_map(noticed).collect(),
        });
    }
    let notices = Notices::new(workspace.pipeline()?.project, now(), releases);
    let (bytes, signature) = notices.sign(&key)?;
    // Cut short, the two do not agree, and every reader refuses them.
    let beside = Notices::signature_path(out);
    std::fs::write(out, bytes).cannot("write", out)?;
    std::fs::write(&beside, signature).cannot("write", &beside)?;
    Ok(notices)
}

/// The notice about a source's bundle, if the source names any notices.
fn notice_for<'a>(
    workspace: &Workspace,
    source: &'a Source,
) -> Result<Option<(&'a BundleSource, Notice)>> {
    let Some((spec, Some(path))) = source.bundle.as_ref().map(|it| (it, &it.notices)) else {
        return Ok(None);
    };
    let root = workspace.root();
    let read = || {
        let notices = Notices::read(&root.join(path), &Trust::read(&root.join(&spec.trust))?)?;
        let manifest = hash_file(&root.join(&spec.dir).join(menba_closure::MANIFEST))?;
        notices.about(manifest).cloned()
    };
    let notice = read().map_err(|error| error.at(format_args!("the source `{}`", source.name)))?;
    Ok(Some((spec, notice)))
}

/// The rows that a notice names in a graph's files, and that no withdrawal takes yet.
fn unhonoured<'g>(
    workspace: &Workspace,
    pipeline: &Pipeline,
    graph: &'g Graph,
    (spec, notice): (&BundleSource, &Notice),
) -> Result<Vec<(&'g File, RecordSet)>> {
    let withdrawals = Withdrawals::load(workspace, &pipeline.project, Some(pipeline))?;
    let mut found = Vec::new();
    for file in graph
        .files
        .iter()
        .filter(|file| is_from(graph, file, notice))
    {
        let mut noticed = notice.files.iter();
        let noticed = noticed.find(|it| spec.name_inside(&file.name) == Some(&it.file));
        let mut rows =
            &noticed.map(NoticedFile::set).unwrap_or_default() & &RecordSet::all(file.records);
        for (_, taken) in withdrawals.in_file(graph, file, &workspace.evidence())? {
            rows -= &taken;
        }
        found.extend((!rows.is_empty()).then_some((file, rows)));
    }
    Ok(found)
}

fn is_from(graph: &Graph, file: &File, notice: &Notice) -> bool {
    let source = file.as_source().and_then(|it| graph.source(it.source));
    let import = source.and_then(|source| source.import.as_ref());
    import.is_some_and(|import| import.manifest == notice.manifest)
}

/// Before a run: withdraws the records that the notices of bundle sources name.
pub(crate) fn honour_notices(workspace: &Workspace, observer: &dyn Observer) -> Result<()> {
    let names_notices = |source: &Source| source.bundle.iter().any(|it| it.notices.is_some());
    if !workspace.pipeline()?.sources.values().any(names_notices) {
        return Ok(());
    }
    let (_lock, _pin) = (workspace.lock(observer)?, workspace.pin()?);
    let pipeline = menba_run::pipeline_with_imports(workspace)?;
    let known = workspace.last_selection()?.unwrap_or_default();
    let digests = Digests::load(workspace.root());
    for source in pipeline.sources.values() {
        let Some((spec, notice)) = notice_for(workspace, source)? else {
            continue;
        };
        if notice.retracted {
            let message = format!(
                "the source `{}` is {}, which is retracted",
                source.name, notice.release
            );
            return Err(Error::refused(Code::Retracted, message).with_hint(REPLACE));
        }
        if notice.files.is_empty() {
            continue;
        }
        let mut graph = Graph {
            project: pipeline.project.clone(),
            ..Graph::default()
        };
        let capture = Capture::new(workspace, &known, &digests, observer);
        for release in capture.source(&pipeline.project, source)? {
            graph.sources.push(release.node);
            graph.files.extend(release.files);
        }
        for (file, rows) in unhonoured(workspace, &pipeline, &graph, (spec, &notice))? {
            let reason = format!("the publisher's notice about {}", notice.release);
            withdraw_rows(workspace, &graph, file, &rows, &reason)?;
            let (count, name) = (rows.count(), &file.name);
            observer.warn(&format!(
                "{reason} withdraws {count} of the records of `{name}`"
            ));
        }
    }
    Ok(())
}

const REPLACE: &str = "replace the bundle with a release that stands";

/// What the notices of a candidate's bundle sources say against it.
pub(crate) fn notice_findings(
    workspace: &Workspace,
    pipeline: &Pipeline,
    graph: &Graph,
) -> Result<Vec<Finding>> {
    let blocker = |cause, cure| Finding::new(BlockingSet::RightsOrAttributionBlockers, cause, cure);
    let mut findings = Vec::new();
    for source in pipeline.sources.values() {
        let Some((spec, notice)) = notice_for(workspace, source)? else {
            continue;
        };
        let release = &notice.release;
        if notice.retracted && graph.files.iter().any(|file| is_from(graph, file, &notice)) {
            findings.push(blocker(
                format!("it is built on {release}, which is retracted"),
                REPLACE,
            ));
        }
        for (file, rows) in unhonoured(workspace, pipeline, graph, (spec, &notice))? {
            let cause = format!("the publisher of {release} has withdrawn these records");
            let finding = blocker(cause, "run `menba run` to rebuild without them");
            findings.push(finding.in_file(&file.name).with_rows(rows));
        }
    }
    Ok(findings)
}
