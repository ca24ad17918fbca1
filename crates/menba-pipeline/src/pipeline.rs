//! A whole pipeline, and how it is loaded.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use menba_model::{Code, Error, IoContext, LedgerId, Result};
use serde_json::json;
use yaml::Node;

use crate::declared::Declared;
use crate::file::FileSpec;
use crate::file_name::FORMAT_VERSION;
use crate::keys::keys;
use crate::release::ReleaseSpec;
use crate::shapes::{defined, list_of, map_of, text};
use crate::source::{Source, SourceFile};
use crate::step::{Output, Provider, Step};
use crate::{claims, paths, resolve, yaml};

keys! {
    TOP of "a pipeline", requires ["menba", "project"];
    "menba": json!({ "const": FORMAT_VERSION }),
        "The version of this format.";
    "project": text(),
        "The namespace of stable ids.";
    "ledger": text(),
        "The id of the only ledger that may approve and publish.";
    "sources": map_of(defined("source")),
        "Source systems, by name.";
    "steps": map_of(defined("step")),
        "Steps, by name.";
    "own": list_of(text()),
        "Tables under `code` that the project made itself: files, folders or globs.";
    "releases": map_of(defined("release")),
        "Releases, by name.";
    "assertions": map_of(defined("assertion")),
        "Version-controlled statements, by name.";
}

keys! {
    ASSERTION of "an assertion", requires ["kind", "author", "statement", "reason"];
    "kind": text(),
        "What sort of statement it is. Public.";
    "author": text(),
        "Who makes it. Private.";
    "statement": text(),
        "What is stated. Private.";
    "reason": text(),
        "Why it is needed. Public.";
}

/// Maps are in the order of declaration, except `steps`.
#[derive(Debug, Clone)]
pub struct Pipeline {
    pub project: String,
    /// The only ledger that may approve and publish.
    pub ledger: Option<LedgerId>,
    pub sources: IndexMap<String, Source>,
    /// Each after the steps that it depends on.
    pub steps: IndexMap<String, Step>,
    own: Vec<String>,
    pub releases: IndexMap<String, ReleaseSpec>,
    pub assertions: IndexMap<String, AssertionSpec>,
    /// For the user's eyes. None repeats a secret.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct AssertionSpec {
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
        let top = document.fields(&TOP)?;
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
            own: top.each("own", paths::project_path)?,
            releases: IndexMap::new(),
            assertions,
            warnings,
        };
        pipeline.releases = top.named("releases", |name, node| {
            ReleaseSpec::read(name, node, pipeline.declared())
        })?;
        Ok(pipeline)
    }

    pub fn source_file(&self, name: &str) -> Option<(&Source, &SourceFile)> {
        self.declared().source_file(name)
    }

    /// Whether `own` lists this file, or a folder above it.
    pub fn owns(&self, path: &str) -> bool {
        (self.own.iter()).any(|own| paths::covers(own, path))
    }

    pub fn output(&self, name: &str) -> Option<(&Step, &Output)> {
        self.declared().output(name)
    }

    /// A source file or an output.
    pub fn file(&self, name: &str) -> Option<&FileSpec> {
        self.declared().file(name)
    }

    fn declared(&self) -> Declared<'_> {
        Declared {
            sources: &self.sources,
            steps: &self.steps,
        }
    }

    /// The named steps and all that they depend on, in dependency order. No names mean every step.
    pub fn with_upstream(&self, names: &[String]) -> Result<Vec<&Step>> {
        if let Some(unknown) = names.iter().find(|name| !self.steps.contains_key(*name)) {
            let known: Vec<&str> = self.steps.keys().map(String::as_str).collect();
            return Err(
                Error::not_found(format!("menba.yaml has no step `{unknown}`"))
                    .with_hint(format!("its steps are: {}", known.join(", "))),
            );
        }
        let mut wanted: HashSet<&String> = names.iter().collect();
        for step in self.steps.values().rev() {
            if wanted.contains(&step.name) {
                wanted.extend(&step.upstream);
            }
        }
        Ok(self
            .steps
            .values()
            .filter(|step| names.is_empty() || wanted.contains(&step.name))
            .collect())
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
}

/// Comes before every other check, since a newer format may have keys that this one does not know.
fn check_version(document: &Node) -> Result<()> {
    let entries = document.entries()?;
    let Some((_, version)) = entries.iter().find(|(key, _)| key.is("menba")) else {
        document.fields(&TOP)?;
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
    let fields = node.fields(&ASSERTION)?;
    let text = |key| fields.require(key)?.string();
    Ok(AssertionSpec {
        kind: text("kind")?,
        author: text("author")?,
        statement: text("statement")?,
        reason: text("reason")?,
    })
}

/// Whether any of these steps reads a file of the source.
pub fn reads_source(steps: &[&Step], source: &Source) -> bool {
    let mut inputs = steps.iter().flat_map(|step| &step.inputs);
    inputs.any(|input| matches!(&input.provider, Provider::Source(name) if *name == source.name))
}
