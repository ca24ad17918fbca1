//! Fetches a source's files, each as an acquisition run.

use std::fs;
use std::path::Path;

use menba_closure::graph::Graph;
use menba_model::vocabulary::{RunKind, TerminalStatus};
use menba_model::{Digest, IoContext, Result};
use menba_pipeline::{FetchUrl, Source};
use menba_records::hash_file;
use menba_system::{Staging, sweep};
use serde_json::json;

use crate::capture::fetch::{Body, FetchLimits};
use crate::capture::fetched::{Download, Request};
use crate::capture::{Digests, fetch, set_aside, web_page};
use crate::history::recording::{Contract, Occurrence};
use crate::listing::{self, Shape};
use crate::{Observer, Workspace};

/// Downloads each file that has a `fetch` and is not in the project, or is there for another
/// address or version; with `again`, the others too.
pub fn acquire(
    workspace: &Workspace,
    name: &str,
    source: &Source,
    again: bool,
    (known, digests): (&Graph, &Digests),
    observer: &dyn Observer,
) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    for file in source.files.values() {
        let (Some(url), path) = (&file.fetch, &file.file.path) else {
            continue;
        };
        if !seen.insert(path) {
            continue;
        }
        let wanted = Request::of(source, url);
        let bytes = |sha256| Download {
            project: name,
            path,
            sha256,
        };
        if !again
            && let Some(present) = listing::list(workspace.root(), path, Shape::File)?
            && is_current(workspace, &bytes(digests.of(&present[0])?), known, &wanted)?
        {
            continue;
        }
        observer.check_cancelled()?;
        observer.phase(&source.name, "fetching");
        let definition = json!({ "profile": "menba-fetch-v1", "url": url.public(), "version": source.version, "path": path });
        let run = Occurrence::begin(
            name,
            &source.name,
            Contract::new(RunKind::Acquisition, false, &definition),
            [],
        );
        let fetched = download(workspace, url, path, observer).map_err(|error| error.at(path));
        let (status, details) = match &fetched {
            Ok((size, sha256)) => (
                TerminalStatus::Succeeded,
                json!({ "path": path, "size": size, "sha256": sha256 }),
            ),
            Err(error) => (
                TerminalStatus::Failed,
                json!({ "path": path, "error": error.message() }),
            ),
        };
        workspace.ledger().write(|tx| {
            if let Ok((_, sha256)) = &fetched {
                bytes(*sha256).answers(tx, &wanted)?;
            }
            run.record(tx, status, &[], &details)
        })?;
        fetched?;
    }
    Ok(())
}

/// A file that someone put there is taken to be what `menba.yaml` asked for when it was first seen.
fn is_current(
    workspace: &Workspace,
    present: &Download<'_>,
    known: &Graph,
    wanted: &Request,
) -> Result<bool> {
    if let Some(request) = present.request(workspace)? {
        return Ok(request == *wanted);
    }
    let request = present.request_in_history(workspace, known, wanted)?;
    workspace
        .ledger()
        .write(|tx| present.answers(tx, &request))?;
    Ok(request == *wanted)
}

fn download(
    workspace: &Workspace,
    url: &FetchUrl,
    path: &str,
    observer: &dyn Observer,
) -> Result<(u64, Digest)> {
    let target = workspace.root().join(path);
    let folder = target.parent().unwrap_or(Path::new("."));
    sweep(folder);
    let staging = Staging::within(folder)?;
    let staged = staging.path(0);
    let Body { size, media_type } = fetch::download(
        url,
        &staged,
        &FetchLimits::default(),
        &workspace.settings().environment,
    )?;
    web_page::refuse(&staged, media_type.as_deref(), path)?;
    let sha256 = hash_file(&staged)?;
    if target.exists() {
        let earlier = hash_file(&target)?;
        if earlier != sha256 && !workspace.knows(earlier)? {
            set_aside(workspace, &[path], observer)?;
        }
    }
    fs::rename(&staged, &target).cannot("write", path)?;
    Ok((size, sha256))
}
