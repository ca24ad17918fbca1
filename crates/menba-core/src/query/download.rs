//! The bytes of a release, as its bundle has them.

use menba_closure::Bundle;
use menba_closure::graph::File;
use menba_model::{Code, Error, Result};
use menba_records::Bytes;

use crate::query::View;

impl View {
    /// One file of a released output, by its path.
    ///
    /// # Errors
    ///
    /// Refuses a file with records that the view conceals, since bytes cannot be shown in part.
    pub fn released_file(&self, path: &str) -> Result<Bytes> {
        let has_it = |file: &&File| file.parts.iter().any(|part| part.path == path);
        let holders = || self.graph().files.iter().filter(has_it);
        if !holders().any(|file| self.is_released(file)) {
            return Err(
                Error::not_found(format!("{} releases no file `{path}`", self.scope))
                    .with_hint("a summary lists each output's files as `paths`"),
            );
        }
        self.bundle_without_withdrawn(holders())?
            .part(&format!("data/{path}"))
    }

    /// The whole bundle, unless the view conceals any of its records.
    pub fn whole_bundle(&self) -> Result<&Bundle> {
        self.bundle_without_withdrawn(self.graph().files.iter())
    }

    fn bundle_without_withdrawn<'a>(
        &self,
        mut files: impl Iterator<Item = &'a File>,
    ) -> Result<&Bundle> {
        if self.scope.retracted.is_some() || files.any(|file| self.withdrawn(file).is_some()) {
            let message = format!(
                "{} is retracted, or this holds withdrawn records",
                self.scope
            );
            return Err(Error::unavailable(message).with_hint("take a later version"));
        }
        self.bundle.as_deref().ok_or_else(|| {
            Error::refused(
                Code::NotPublic,
                "only the public view of a release has a bundle",
            )
        })
    }
}
