//! Remembers for which address and version a file's bytes were fetched.

use menba_closure::graph::Graph;
use menba_model::rows::{CacheEntry, ProcessRun};
use menba_model::vocabulary::{RunKind, TerminalStatus};
use menba_model::{Code, Digest, Error, Result, canonical};
use menba_pipeline::{FetchUrl, Source};
use menba_store::{Select, Tx};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Workspace;
use crate::history::recording::{Contract, parse_column};

const CACHE: &str = "fetched";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Request {
    pub url: String,
    pub version: Option<String>,
}

impl Request {
    pub fn of(source: &Source, url: &FetchUrl) -> Self {
        Self {
            url: url.public().into(),
            version: source.version.clone(),
        }
    }
}

/// Some bytes at a path of a project.
#[derive(Serialize)]
pub(super) struct Download<'a> {
    pub project: &'a str,
    pub path: &'a str,
    pub sha256: Digest,
}

impl Download<'_> {
    fn key(&self) -> Digest {
        canonical::root("menba-fetched-v1", self)
    }

    pub fn request(&self, workspace: &Workspace) -> Result<Option<Request>> {
        let entry = Select::all()
            .eq(CacheEntry::NAMESPACE, CACHE)
            .eq(CacheEntry::KEY, self.key());
        let entry = workspace.ledger().first(entry)?;
        Ok(entry.and_then(|entry| serde_json::from_str(&entry.value).ok()))
    }

    pub fn answers(&self, tx: &mut Tx<'_>, request: &Request) -> Result<()> {
        tx.put(&CacheEntry {
            namespace: CACHE.into(),
            key: self.key(),
            run_id: None,
            value: canonical::to_string(request),
        })
    }

    /// For bytes that are not remembered: `wanted`, except where the history says otherwise.
    pub fn request_in_history(
        &self,
        workspace: &Workspace,
        known: &Graph,
        wanted: &Request,
    ) -> Result<Request> {
        let mut request = wanted.clone();
        let mut files = known.files.iter().filter(|file| file.sha256 == self.sha256);
        let captured = files.find(|file| file.parts.iter().any(|part| part.path == self.path));
        if let Some(source) = captured.and_then(|file| known.source(file.as_source()?.source)) {
            request.version.clone_from(&source.version);
        }
        let downloads = Select::all()
            .eq(ProcessRun::PROJECT, self.project)
            .eq(ProcessRun::KIND, RunKind::Acquisition)
            .eq(ProcessRun::STATUS, TerminalStatus::Succeeded)
            .ascending(ProcessRun::STARTED);
        for run in workspace.ledger().select(downloads)?.iter().rev() {
            let details: Value = parse_column(run.id.into(), &run.details)?;
            if details["path"] == self.path && details["sha256"] == self.sha256.to_string() {
                let definition = Contract::load(workspace, run.contract_id)?.definition;
                request.url = definition["url"].as_str().unwrap_or_default().into();
                break;
            }
        }
        Ok(request)
    }
}

/// Fails if `present` has a file of the source that was fetched for another address or version.
pub fn check_fetched(
    workspace: &Workspace,
    project: &str,
    source: &Source,
    present: &Graph,
) -> Result<()> {
    for (name, file) in &source.files {
        let (Some(url), Some(found)) = (&file.fetch, present.file_named(name)) else {
            continue;
        };
        let path = &file.file.path;
        let download = Download {
            project,
            path,
            sha256: found.sha256,
        };
        if download
            .request(workspace)?
            .is_some_and(|then| then != Request::of(source, url))
        {
            let message = format!("`{path}` was fetched for another `fetch` address or `version`");
            return Err(Error::input(Code::UnfitFile, message).with_hint("run `menba run`"));
        }
    }
    Ok(())
}
