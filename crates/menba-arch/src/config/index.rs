//! The diagram index: which files make up the model, and what their authors say of them.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use menba_model::Result;

use super::File;
use crate::diagnostic::Warning;
use crate::model::Metadata;
use crate::sources::{self, SourceId, Sources};
use crate::syntax::Tree;

#[derive(Default)]
pub(crate) struct Index {
    pub source: Option<SourceId>,
    pub model: Entry,
    /// By canonical path, in the index's order.
    pub files: IndexMap<PathBuf, Vec<Entry>>,
}

#[derive(Default)]
pub(crate) struct Entry {
    pub id: Option<String>,
    pub file: Option<PathBuf>,
    pub metadata: Metadata,
}

pub(crate) fn status_iri(status: &str) -> Option<&'static str> {
    Some(match status.to_ascii_lowercase().as_str() {
        "publish" => "http://purl.org/adms/status/Completed",
        "draft" => "http://purl.org/adms/status/UnderDevelopment",
        "deprecated" => "http://purl.org/adms/status/Deprecated",
        "withdrawn" => "http://purl.org/adms/status/Withdrawn",
        _ => return None,
    })
}

impl Index {
    pub fn read(
        path: &Path,
        root: Option<&Path>,
        sources: &mut Sources,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        let (source, bytes) = sources.read(path)?;
        let mut file = File { path, warnings };
        let root = root.unwrap_or_else(|| sources::folder_of(path));
        let mut index = Self {
            source: Some(source),
            ..Self::default()
        };
        let tree = file.parse(&bytes)?;
        for (key, value) in file.members(&tree)? {
            match key {
                "model" => index.model = entry(&mut file, value, root)?,
                "views" => {
                    for item in value.items() {
                        let view = entry(&mut file, item, root)?;
                        let Some(listed) = &view.file else {
                            return Err(file.error(item, "a view has no `file`"));
                        };
                        let canonical = listed.canonicalize().map_err(|cause| {
                            file.error(item, format!("cannot read `{}`: {cause}", listed.display()))
                                .caused_by(cause)
                        })?;
                        index.files.entry(canonical).or_default().push(view);
                    }
                }
                _ => file.unknown(key, value),
            }
        }
        Ok(index)
    }

    pub fn entries_of(&self, canonical: &Path) -> &[Entry] {
        self.files.get(canonical).map_or(&[], Vec::as_slice)
    }
}

impl Entry {
    pub fn has_status_in(&self, states: &[String]) -> bool {
        let status = self.metadata.get("status");
        status.is_some_and(|status| {
            states
                .iter()
                .any(|state| state.eq_ignore_ascii_case(status))
        })
    }
}

fn entry(file: &mut File<'_>, tree: &Tree, root: &Path) -> Result<Entry> {
    let mut entry = Entry::default();
    for (key, value) in file.members(tree)? {
        match key {
            "id" => entry.id = Some(file.text(value)?.to_owned()),
            "file" => entry.file = Some(root.join(file.text(value)?)),
            "status" if status_iri(file.text(value)?).is_none() => {
                return Err(
                    file.error(value, "a status is publish, draft, deprecated or withdrawn")
                );
            }
            "title" | "description" | "created" | "modified" | "author" | "version" | "status" => {
                entry
                    .metadata
                    .insert(key.to_owned(), file.text(value)?.to_owned());
            }
            _ => file.unknown(key, value),
        }
    }
    Ok(entry)
}
