//! Stores, indexes and records what a source holds now.

use std::collections::{BTreeSet, HashSet};

use menba_closure::graph::{Graph, Part, Retention};
use menba_model::{Digest, Result};
use menba_pipeline::Source;
use menba_store::Batch;

use crate::capture::digests::Digests;
use crate::capture::git::commit_holding;
use crate::capture::hashed::JustHashed;
use crate::capture::index::index;
use crate::capture::source::{SourceRelease, survey};
use crate::capture::{import, kin};
use crate::evidence::is_retained;
use crate::listing::{self, Listed, Shape};
use crate::{Observer, Workspace};

pub struct Capture<'a> {
    workspace: &'a Workspace,
    /// What need not be read, stored or indexed again.
    known: &'a Graph,
    stored: HashSet<Digest>,
    pub hashed: JustHashed,
    digests: &'a Digests,
    observer: &'a dyn Observer,
}

impl<'a> Capture<'a> {
    pub fn new(
        workspace: &'a Workspace,
        known: &'a Graph,
        digests: &'a Digests,
        observer: &'a dyn Observer,
    ) -> Self {
        let parts = known
            .files
            .iter()
            .filter(|file| is_retained(file))
            .flat_map(|file| &file.parts);
        let code = known
            .runs
            .iter()
            .filter_map(|run| run.seal.as_ref())
            .flat_map(|seal| &seal.code);
        let imported = known
            .sources
            .iter()
            .filter_map(|source| source.import.as_ref());
        let imported = imported.flat_map(|import| import.files.values());
        let stored = parts
            .map(|part| &part.sha256)
            .chain(code)
            .chain(imported)
            .copied()
            .collect();
        Self {
            workspace,
            known,
            stored,
            hashed: JustHashed::default(),
            digests,
            observer,
        }
    }

    /// The digest of a workspace file, whose bytes are in the blobs once the batch is committed.
    pub fn store(&self, file: &Listed, batch: &Batch<'_>) -> Result<Digest> {
        self.observer.check_cancelled()?;
        match self.digests.remembered(file) {
            Some(digest) if self.stored.contains(&digest) => Ok(digest),
            _ => self
                .digests
                .read(file, |path| Ok(self.hashed.note(batch.put_file(path)?))),
        }
    }

    /// Captures, indexes and records a source.
    pub fn source(&self, project_name: &str, source: &Source) -> Result<Vec<SourceRelease>> {
        let batch = self.workspace.blobs().batch()?;
        self.observer.phase(&source.name, "capturing");
        let import = import::capture(
            self.workspace,
            |file, batch| self.store(file, batch),
            project_name,
            source,
        )?;
        let mut releases = survey(
            self.workspace.root(),
            project_name,
            source,
            |file, retention| match retention {
                Retention::Retained => self.store(file, &batch),
                Retention::Reacquirable | Retention::Unretained => self.digests.of(file),
            },
        )?;
        self.observer.phase(&source.name, "indexing");
        for file in releases.iter().flat_map(|release| &release.files) {
            let earlier = self.known.file_named(&file.name);
            batch.resembles(kin::replaced(earlier, &file.parts));
        }
        let evidence = self.workspace.evidence();
        // The menba that sealed no recipe took git's word for a commit.
        let mut seals = self.known.runs.iter().filter_map(|run| run.seal.as_ref());
        let are_commits_checked = seals.all(|seal| seal.recipe.is_some());
        for release in &mut releases {
            for file in &mut release.files {
                import::check_captured(import.as_ref(), source, file)?;
                index(file, self.known, &evidence, &batch)?;
            }
            let earlier = self
                .known
                .source(release.node.id)
                .and_then(|earlier| earlier.commit.clone())
                .filter(|_| are_commits_checked);
            release.node.commit = earlier.or_else(|| self.commit_of(source, release));
            release.node.import.clone_from(&import);
        }
        batch.commit()?;
        let is_known = |release: &&SourceRelease| {
            self.known.sources.contains(&release.node)
                && release
                    .files
                    .iter()
                    .all(|file| self.known.file(file.id).is_some())
        };
        for release in releases.iter().filter(|release| !is_known(release)) {
            self.workspace
                .ledger()
                .write(|tx| release.record(tx, project_name))?;
        }
        Ok(releases)
    }

    /// The commit that holds a project-owned source exactly as it was captured.
    fn commit_of(&self, source: &Source, release: &SourceRelease) -> Option<String> {
        let root = self.workspace.root();
        let is_own = source.url.is_none()
            && source.bundle.is_none()
            && source.files.values().all(|file| file.fetch.is_none());
        if !is_own || !root.ancestors().any(|folder| folder.join(".git").exists()) {
            return None;
        }
        let parts: Vec<&Part> = release.files.iter().flat_map(|file| &file.parts).collect();
        let mut paths = BTreeSet::new();
        for file in &release.files {
            let spec = &source.files[&file.name].file;
            match spec.is_glob {
                true => paths.extend(file.parts.iter().map(|part| part.path.as_str())),
                false => paths.extend([spec.path.as_str()]),
            }
        }
        let environment = &self.workspace.settings().environment;
        let commit = commit_holding(root, &Vec::from_iter(paths), &parts, environment)?;
        // git has read the project's files, and a database with a log was captured from a copy.
        let is_as_captured = |part: &&Part| {
            let listed = listing::list(root, &part.path, Shape::File).ok().flatten();
            listed.is_some_and(|files| self.digests.of(&files[0]).ok() == Some(part.sha256))
        };
        parts.iter().all(is_as_captured).then_some(commit)
    }
}
