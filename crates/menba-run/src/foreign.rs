//! Tells the user's own files in an output folder from those that steps made.

use std::collections::HashSet;
use std::path::Path;

use menba_closure::graph::Graph;
use menba_model::{Code, Error, IoContext, Result};
use menba_pipeline::{FILE_NAME, Step};
use menba_records::path_to_text;
use menba_workspace::listing::Shape;
use walkdir::WalkDir;

/// Each marks a tree that is of no use once files are taken out of it.
pub(crate) const REPOSITORIES: [&str; 6] = [".git", ".hg", ".svn", ".jj", ".dvc", ".menba"];

/// The paths that steps wrote in the last run.
pub(crate) struct EarlierOutputs<'a>(HashSet<&'a str>);

impl<'a> EarlierOutputs<'a> {
    pub fn of(selection: &'a Graph) -> Self {
        let outputs = selection.files.iter().filter(|it| it.as_output().is_some());
        let parts = outputs.flat_map(|file| &file.parts);
        Self(parts.map(|part| part.path.as_str()).collect())
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.contains(path)
    }

    /// Refuses an output folder that holds a repository, unless a step made all of that.
    pub fn refuse_repositories(&self, root: &Path, step: &Step) -> Result<()> {
        let outputs = step.outputs.values().map(|output| &output.file);
        for output in outputs.filter(|output| Shape::of(output) == Shape::Folder) {
            let folder = root.join(&output.path);
            for entry in folder
                .is_dir()
                .then(|| WalkDir::new(&folder))
                .into_iter()
                .flatten()
            {
                let entry = entry
                    .map_err(std::io::Error::from)
                    .cannot("list", &output.path)?;
                let path = entry
                    .path()
                    .strip_prefix(root)
                    .expect("the walk is under the root");
                let is_mark = |above: &&Path| REPOSITORIES.iter().any(|it| above.ends_with(it));
                let mut inside = path.ancestors().take(entry.depth());
                if !entry.file_type().is_dir()
                    && let Some(repository) = inside.find(is_mark)
                    && !self.has(&path_to_text(path))
                {
                    let message = format!(
                        "{FILE_NAME}, line {}: the output folder `{}` holds the repository `{}`, and \
                         a run replaces all that is in the folder",
                        output.line,
                        output.path,
                        repository.display()
                    );
                    return Err(Error::input(Code::UnfitFile, message).with_hint(
                        "write into a folder inside it, or name the step's own files with a glob",
                    ));
                }
            }
        }
        Ok(())
    }
}
