//! Reading the files that an input asks for, within the include root.

use std::path::{Path, PathBuf};

use menba_model::{Error, IoContext, Result};

use super::Context;
use crate::model::Place;
use crate::sources::{self, SourceId};

impl<'a> Context<'a> {
    /// The folder that includes of the current input may not leave.
    pub fn include_root(&mut self) -> Result<PathBuf> {
        if let Some(root) = &self.options.include_root {
            return root.canonicalize().cannot("read", root);
        }
        let source = self.input().sources[0];
        let input = &self.sources.all[source].canonical;
        let working = Path::new(".").canonicalize().ok();
        let working = working.filter(|folder| input.starts_with(folder));
        Ok(working.unwrap_or_else(|| sources::folder_of(input).to_owned()))
    }

    /// Where `target`, as written at `place`, leads. Links are resolved before the root is checked.
    pub fn resolve_include(&self, place: Place, target: &str, root: &Path) -> Result<PathBuf> {
        let path = sources::folder_of(self.path(place.source)).join(target);
        let canonical = path.canonicalize();
        let canonical = canonical.map_err(|cause| {
            self.error(place, format!("cannot include `{target}`: {cause}"))
                .caused_by(cause)
        })?;
        if !canonical.starts_with(root) {
            let cause = format!(
                "`{target}` is outside the include root `{}`",
                root.display()
            );
            let hint = "move the file, or name a folder that holds both with --include-root";
            return Err(self.error(place, cause).with_hint(hint));
        }
        Ok(path)
    }

    /// Reads the file that `place` asks for, on behalf of the current input.
    pub fn include(&mut self, place: Place, path: &Path) -> Result<(SourceId, String)> {
        let read = self.sources.read(path);
        let (source, bytes) = read.map_err(|error| self.located(place, error))?;
        self.input().sources.insert(source);
        Ok((source, sources::decode(&bytes, None, path)?))
    }

    /// The files that `place` asks for by naming a file or a folder.
    pub fn included_files(
        &self,
        place: Place,
        path: &Path,
        extensions: &[&str],
    ) -> Result<Vec<PathBuf>> {
        sources::expand(path, extensions).map_err(|error| self.located(place, error))
    }

    fn located(&self, place: Place, error: Error) -> Error {
        let file = self.path(place.source).display();
        error.at(format_args!("{file}:{}", place.line))
    }
}
