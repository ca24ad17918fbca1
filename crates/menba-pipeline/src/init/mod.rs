//! Drafts a `menba.yaml` from what a folder holds. Every guess is text for the user to check.

#![warn(missing_docs)]

mod draft;
mod dvc;
mod folder;
mod guess;
mod render;
#[cfg(test)]
mod tests;

use std::io::Write;
use std::path::Path;

use menba_model::{Code, Error, IoContext, Result};
use serde::Serialize;

use crate::{FILE_NAME, Pipeline};

/// What [`init`] wrote.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Drafted {
    /// The source files.
    pub sources: Vec<String>,
    /// The names of the steps.
    pub steps: Vec<String>,
    /// What the draft leaves out, and why.
    pub notes: Vec<String>,
}

/// Writes a valid, commented `menba.yaml` in `root`, from its `dvc.yaml` if it has one, and else
/// from its data files. Refuses if the file is there already.
pub fn init(root: &Path) -> Result<Drafted> {
    let path = root.join(FILE_NAME);
    if path.symlink_metadata().is_ok() {
        return Err(Error::refused(
            Code::AlreadyExists,
            format!("`{FILE_NAME}` is there already"),
        )
        .with_hint("edit it, or move it away for a new draft"));
    }
    let root = root.canonicalize().cannot("open", root)?;
    let mut draft = if root.join(dvc::FILE_NAME).exists() {
        dvc::draft(&root)?
    } else {
        folder::draft(&root)
    };
    let text = render::valid_text(&root, &mut draft);
    let pipeline = Pipeline::parse(&text)?;
    let mut file = std::fs::File::create_new(&path).cannot("create", &path)?;
    file.write_all(text.as_bytes()).cannot("write", &path)?;
    Ok(Drafted {
        sources: pipeline
            .sources
            .values()
            .flat_map(|source| source.files.keys().cloned())
            .collect(),
        steps: pipeline.steps.into_keys().collect(),
        notes: draft.notes,
    })
}
