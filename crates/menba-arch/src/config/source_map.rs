//! The source map: where each local copy was pulled from.

use std::collections::HashMap;
use std::path::Path;

use jiff::Timestamp;
use menba_model::{Error, Result};

use super::File;
use crate::diagnostic::Warning;
use crate::iri;
use crate::revision::{self, Revision};
use crate::sources::{self, SourceId, Sources};
use crate::syntax::Tree;

/// What is known of where one file came from.
#[derive(Default, Clone)]
pub(crate) struct Origin {
    pub revision: Revision,
    pub path: Option<String>,
    pub sha256: Option<String>,
    pub blob_url: Option<String>,
    /// The endpoint, if the file is a snapshot of an API.
    pub api: Option<String>,
    pub retrieved_at: Option<Timestamp>,
    pub etag: Option<String>,
}

pub(crate) fn read_source_map(
    path: &Path,
    sources: &Sources,
    warnings: &mut Vec<Warning>,
) -> Result<HashMap<SourceId, Origin>> {
    let mut file = File { path, warnings };
    let tree = file.parse(&sources::read_file(path)?)?;
    for (key, value) in file.members(&tree)? {
        match key {
            "backstageCatalogSources" if file.text(value)? != "1" => {
                return Err(file.error(value, "only version 1 of the source map is known"));
            }
            "backstageCatalogSources" | "pulledAt" | "catalogs" => {}
            _ => file.unknown(key, value),
        }
    }
    let mut origins = HashMap::new();
    for entry in tree.items_of("catalogs") {
        let origin = origin(&mut file, entry)?;
        let local = entry
            .text_of("file")
            .ok_or_else(|| file.error(entry, "an entry has no `file`"))?;
        let mut warn = |message| file.warnings.push(Warning::new(path, entry.line, message));
        let Some(source) = sources.find(&sources::folder_of(path).join(local)) else {
            warn(format!("`{local}` is not among the inputs"));
            continue;
        };
        let actual = sources.all[source].sha256.to_string();
        if origin
            .sha256
            .as_ref()
            .is_some_and(|stated| *stated != actual)
        {
            warn(format!(
                "`contentSha256` is recorded as written, but `{local}` has the digest {actual}"
            ));
        }
        if origins.insert(source, origin).is_some() {
            return Err(file.error(entry, format!("`{local}` is listed twice")));
        }
    }
    Ok(origins)
}

fn origin(file: &mut File<'_>, entry: &Tree) -> Result<Origin> {
    let mut origin = Origin::default();
    for (key, value) in file.members(entry)? {
        let text = file.text(value)?;
        let here = |error: Error| error.at(format_args!("{}:{}", file.path.display(), value.line));
        let revision = &mut origin.revision;
        match key {
            "file" | "ref" => {}
            "repo" => revision.repository = Some(revision::repository_url(text).map_err(here)?),
            "commit" => revision.commit = Some(revision::commit_id(text).map_err(here)?),
            "commitTime" => revision.time = Some(revision::timestamp(text).map_err(here)?),
            "author" => revision.set_author(text),
            "authorEmail" => revision.set_address(text),
            "path" => origin.path = Some(text.to_owned()),
            "contentSha256" => origin.sha256 = Some(text.to_ascii_lowercase()),
            "blobUrl" => origin.blob_url = Some(iri::checked(text, "blobUrl").map_err(here)?),
            "api" => origin.api = Some(revision::without_credentials(text).map_err(here)?),
            "retrievedAt" => origin.retrieved_at = Some(revision::timestamp(text).map_err(here)?),
            "etag" => origin.etag = Some(text.to_owned()),
            _ => file.unknown(key, value),
        }
    }
    if origin.api.is_some()
        && ["repo", "commit", "blobUrl"]
            .iter()
            .any(|key| entry.get(key).is_some())
    {
        return Err(file.error(
            entry,
            "an entry is a snapshot of an `api` or a file in a `repo`, not both",
        ));
    }
    Ok(origin)
}
