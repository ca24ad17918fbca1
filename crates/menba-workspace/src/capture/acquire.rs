//! Fetches a source's files, each as an acquisition run.

use std::fs;
use std::path::Path;

use menba_model::vocabulary::{RunKind, TerminalStatus};
use menba_model::{Digest, IoContext, Result};
use menba_pipeline::{FetchUrl, Source};
use menba_records::hash_file;
use menba_system::{Staging, sweep};
use serde_json::json;

use crate::capture::fetch::FetchLimits;
use crate::capture::{fetch, set_aside};
use crate::history::recording::{Contract, Occurrence};
use crate::{Observer, Workspace};

/// Downloads each file that has a `fetch` and is not in the project; with `again`, the others too.
pub fn acquire(
    workspace: &Workspace,
    name: &str,
    source: &Source,
    again: bool,
    observer: &dyn Observer,
) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    for file in source.files.values() {
        let (Some(url), path) = (&file.fetch, &file.file.path) else {
            continue;
        };
        if !seen.insert(path) || (workspace.root().join(path).exists() && !again) {
            continue;
        }
        observer.check_cancelled()?;
        observer.phase(&source.name, "fetching");
        let definition = json!({ "profile": "menba-fetch-v1", "url": url.public(), "path": path });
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
        workspace
            .ledger()
            .write(|tx| run.record(tx, status, &[], &details))?;
        fetched?;
    }
    Ok(())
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
    let size = fetch::download(
        url,
        &staged,
        &FetchLimits::default(),
        &workspace.settings().environment,
    )?;
    let sha256 = hash_file(&staged)?;
    if target.exists() {
        let earlier = hash_file(&target)?;
        if earlier != sha256 && !workspace.blobs().contains(earlier)? {
            set_aside(workspace, &[path], observer)?;
        }
    }
    fs::rename(&staged, &target).cannot("write", path)?;
    Ok((size, sha256))
}
