//! Finds a file among the sources and steps.

use indexmap::IndexMap;

use crate::{FileSpec, Output, Source, SourceFile, Step};

#[derive(Clone, Copy)]
pub(crate) struct Declared<'a> {
    pub sources: &'a IndexMap<String, Source>,
    pub steps: &'a IndexMap<String, Step>,
}

impl<'a> Declared<'a> {
    pub fn source_file(self, name: &str) -> Option<(&'a Source, &'a SourceFile)> {
        self.sources
            .values()
            .find_map(|source| Some((source, source.files.get(name)?)))
    }

    pub fn output(self, name: &str) -> Option<(&'a Step, &'a Output)> {
        self.steps
            .values()
            .find_map(|step| Some((step, step.outputs.get(name)?)))
    }

    /// A source file or an output.
    pub fn file(self, name: &str) -> Option<&'a FileSpec> {
        let source = self.source_file(name).map(|(_, source)| &source.file);
        source.or_else(|| self.output(name).map(|(_, output)| &output.file))
    }
}
