//! Fetches a source's files, each as an acquisition run.

use std::fs;
use std::path::Path;

use menba_model::vocabulary::{RunKind, TerminalStatus};
use menba_model::{Digest, IoContext, Result};
use serde_json::json;

use super::{hash_file, set_aside};
use crate::Project;
use crate::fetch::{self, FetchLimits};
use crate::pipeline::{FetchUrl, Source};
use crate::progress::Observer;
use crate::recording::{Contract, Occurrence};
use crate::staging::{self, Staging};

/// Downloads each file that has a `fetch` and is not in the project; with `again`, the others too.
pub(crate) fn acquire(
    project: &Project,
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
        if !seen.insert(path) || (project.root().join(path).exists() && !again) {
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
        let fetched = download(project, url, path, observer).map_err(|error| error.at(path));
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
        project
            .ledger()
            .write(|tx| run.record(tx, status, &[], &details))?;
        fetched?;
    }
    Ok(())
}

fn download(
    project: &Project,
    url: &FetchUrl,
    path: &str,
    observer: &dyn Observer,
) -> Result<(u64, Digest)> {
    let target = project.root().join(path);
    let folder = target.parent().unwrap_or(Path::new("."));
    staging::sweep(folder);
    let staging = Staging::within(folder)?;
    let staged = staging.path(0);
    let size = fetch::download(
        url,
        &staged,
        &FetchLimits::default(),
        &project.settings().environment,
    )?;
    let sha256 = hash_file(&staged)?;
    if target.exists() {
        let earlier = hash_file(&target)?;
        if earlier != sha256 && !project.blobs().contains(earlier)? {
            set_aside(project, &[path], observer)?;
        }
    }
    fs::rename(&staged, &target).cannot("write", path)?;
    Ok((size, sha256))
}
