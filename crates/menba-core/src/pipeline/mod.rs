//! `menba.yaml`, validated and resolved: every name in a [`Pipeline`] refers to something in it.
//!
//! Loading reads that one file. Whether the paths that it names exist is for capture to find out.

mod claims;
mod file;
pub(crate) mod keys;
mod locator;
mod paths;
mod real_places;
mod release;
mod resolve;
mod rule;
mod schema;
mod source;
mod step;
#[cfg(test)]
mod tests;
pub(crate) mod yaml;

use std::io::Read;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use menba_model::{Code, Error, Id, IoContext, Result};

pub(crate) use file::FileSpec;
pub(crate) use locator::FetchUrl;
pub(crate) use release::{FixtureSpec, ReleaseSpec};
pub(crate) use rule::{
    Comparison, Excluded, ExclusionRule, FromRule, Many, RecordRule, Selector, Test,
};
pub use schema::pipeline_schema;
pub(crate) use source::{BundleSource, Source, SourceFile};
#[cfg(test)]
pub(crate) use step::Limits;
pub(crate) use step::{Action, Command, Execution, Input, Output, Provider, SandboxMode, Step};
use yaml::Node;
pub(crate) use yaml::require_name;

pub(crate) const FILE_NAME: &str = "menba.yaml";
const FORMAT_VERSION: u64 = 1;

/// Maps are in the order of declaration, except `steps`.
#[derive(Debug, Clone)]
pub(crate) struct Pipeline {
    pub project: String,
    /// The only ledger that may approve and publish.
    pub ledger: Option<Id>,
    pub sources: IndexMap<String, Source>,
    /// Each after the steps that it depends on.
    pub steps: IndexMap<String, Step>,
    pub releases: IndexMap<String, ReleaseSpec>,
    pub assertions: IndexMap<String, AssertionSpec>,
    /// For the user's eyes. None repeats a secret.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub(crate) struct AssertionSpec {
    pub kind: String,
    pub author: String,
    pub statement: String,
    pub reason: String,
}

impl Pipeline {
    /// Reads the pipeline file at `path`, whose folder is the project's root.
    pub fn load(path: &Path) -> Result<Self> {
        let file = match std::fs::File::open(path) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {
                let message = format!("there is no `{}`", path.display());
                return Err(Error::input(Code::NoPipeline, message).with_hint(
                    "run `menba init` to draft one, or name the project with `-C DIR`",
                ));
            }
            opened => opened.cannot("open", path)?,
        };
        let mut bytes = Vec::new();
        file.take(yaml::SIZE_LIMIT as u64 + 1)
            .read_to_end(&mut bytes)
            .cannot("read", path)?;
        let root = std::path::absolute(path).cannot("resolve", path)?;
        Self::read(&yaml::parse(&bytes)?, root.parent())
    }

    /// Reads a pipeline that has no folder yet.
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(&yaml::parse(text.as_bytes())?, None)
    }

    fn read(document: &Node, root: Option<&Path>) -> Result<Self> {
        check_version(document)?;
        let top = document.fields(&keys::TOP)?;
        let project = top.require("project")?.name()?;
        let ledger = top.read("ledger", |node| {
            node.text()?.parse().map_err(|_| {
                node.error(
                    "`ledger` is not the id of a ledger",
                    "copy the id that `menba authority list` prints",
                )
            })
        })?;
        let assertions = top.named("assertions", |_, node| read_assertion(node))?;
        let mut warnings = Vec::new();
        let mut sources = top.named("sources", |name, node| {
            Source::read(name, node, &mut warnings)
        })?;
        let steps = resolve::steps(top.get("steps"), &mut sources, root)?;
        let mut pipeline = Self {
            project,
            ledger,
            sources,
            steps,
            releases: IndexMap::new(),
            assertions,
            warnings,
        };
        pipeline.releases = top.named("releases", |name, node| {
            ReleaseSpec::read(name, node, &pipeline)
        })?;
        Ok(pipeline)
    }

    pub fn source_file(&self, name: &str) -> Option<(&Source, &SourceFile)> {
        self.sources
            .values()
            .find_map(|source| Some((source, source.files.get(name)?)))
    }

    pub fn output(&self, name: &str) -> Option<(&Step, &Output)> {
        self.steps
            .values()
            .find_map(|step| Some((step, step.outputs.get(name)?)))
    }

    /// Where its sources and outputs are now, for the sandbox to hide.
    pub fn data_paths(&self, root: &Path) -> Vec<PathBuf> {
        let sources = self
            .sources
            .values()
            .flat_map(|source| source.files.values());
        let outputs = self.steps.values().flat_map(|step| step.outputs.values());
        let files = sources
            .map(|source| &source.file)
            .chain(outputs.map(|output| &output.file));
        let escaped_root = glob::Pattern::escape(&root.to_string_lossy());
        let mut paths = Vec::new();
        for file in files {
            if file.is_glob {
                let shards = glob::glob(&format!("{escaped_root}/{}", file.path));
                paths.extend(shards.into_iter().flatten().flatten());
            } else {
                paths.push(root.join(&file.path));
            }
        }
        paths
    }

    /// Refuses an output that is, on this disk, a source, code, another output or the ledger.
    pub fn check_real_places(&self, root: &Path) -> Result<()> {
        claims::check_real_places(claims::claims(&self.sources, self.steps.values()), root)
    }

    /// A source file or an output.
    pub fn file(&self, name: &str) -> Option<&FileSpec> {
        let source = self.source_file(name).map(|(_, source)| &source.file);
        source.or_else(|| self.output(name).map(|(_, output)| &output.file))
    }
}

/// Comes before every other check, since a newer format may have keys that this one does not know.
fn check_version(document: &Node) -> Result<()> {
    let entries = document.entries()?;
    let Some((_, version)) = entries.iter().find(|(key, _)| key.is("menba")) else {
        document.fields(&keys::TOP)?;
        return Err(document.error("`menba` is missing", "begin the file with `menba: 1`"));
    };
    match version.text()?.parse::<u64>() {
        Ok(FORMAT_VERSION) => Ok(()),
        Ok(newer) if newer > FORMAT_VERSION => Err(version.error(
            format!("format {newer} is newer than this menba reads"),
            "upgrade menba",
        )),
        _ => Err(version.error(
            "`menba` is not a version of this format",
            "write `menba: 1`",
        )),
    }
}

fn read_assertion(node: &Node) -> Result<AssertionSpec> {
    let fields = node.fields(&keys::ASSERTION)?;
    let text = |key| fields.require(key)?.string();
    Ok(AssertionSpec {
        kind: text("kind")?,
        author: text("author")?,
        statement: text("statement")?,
        reason: text("reason")?,
    })
}
