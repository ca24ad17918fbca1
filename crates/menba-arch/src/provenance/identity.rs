//! The four facts of each source file, and the IRI segments that stand for them.
//!
//! Slugs are lossy: `a/b.yaml` and `a-b.yaml` give the same one. A slug that is shared, in this
//! run or by a file nearby on disk, gets a digest of what it stands for.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use menba_model::Result;

use super::git::Checkout;
use crate::config::{Origin, read_source_map};
use crate::context::Context;
use crate::diagnostic::Warning;
use crate::iri;
use crate::sources::{Source, folder_of};

pub(crate) struct Identity {
    pub origin: Origin,
    /// The path in the repository.
    pub path: String,
    pub sha256: String,
    /// `{repo}/{path}`: the file, at any revision.
    pub file_key: String,
    /// `{repo}/{sha}/{path}`.
    pub revision_key: String,
    /// The commit as IRIs spell it.
    pub short_commit: Option<String>,
}

impl Identity {
    pub fn blob_url(&self) -> Option<String> {
        self.origin.blob_url.clone().or_else(|| {
            let segments: Vec<_> = self.path.split('/').map(iri::segment).collect();
            Some(format!(
                "{}/{}",
                self.origin.revision.page("blob")?,
                segments.join("/")
            ))
        })
    }

    /// What holds the file: its repository, or the API that it is a snapshot of.
    fn holder(&self) -> Option<&str> {
        self.origin
            .api
            .as_deref()
            .or(self.origin.revision.repository.as_deref())
    }
}

/// The URL without its scheme and host.
pub(crate) fn repository_name(url: &str) -> &str {
    url.splitn(4, '/').last().unwrap_or(url)
}

/// One identity for each of `cx.sources`, in their order.
pub(crate) fn identify(cx: &mut Context<'_>, checkout: &Checkout) -> Result<Vec<Identity>> {
    let mut mapped = match &cx.options.source_map {
        Some(path) => read_source_map(path, &cx.sources, &mut cx.warnings)?,
        None => HashMap::new(),
    };
    let changed: HashSet<_> = checkout.changed.iter().map(PathBuf::as_path).collect();
    let common = common_folder(&cx.sources.all);
    let mut neighbours = Neighbours::default();
    let (mut identities, mut has_twin) = (Vec::new(), Vec::new());
    for (id, source) in cx.sources.all.iter().enumerate() {
        let is_changed = source
            .canonical
            .ancestors()
            .any(|path| changed.contains(path));
        let repository_root = checkout
            .root
            .as_deref()
            .filter(|root| source.canonical.starts_with(root));
        let origin = mapped.remove(&id).unwrap_or_else(|| {
            let mut origin = Origin::default();
            if checkout.root.is_none() || repository_root.is_some() {
                origin.revision = checkout.revision.clone();
            }
            if is_changed && origin.revision.commit.is_some() {
                let message = "the file differs from the commit that it is attributed to";
                cx.warnings.push(Warning::new(&source.path, 1, message));
            }
            origin
        });
        let root = repository_root.unwrap_or(&common);
        let relative = source
            .canonical
            .strip_prefix(root)
            .unwrap_or(&source.canonical);
        let path = origin
            .path
            .clone()
            .unwrap_or_else(|| with_slashes(relative));
        has_twin.push(origin.path.is_none() && neighbours.count(root, &iri::slug(&path, "-")) > 1);
        identities.push(Identity {
            sha256: origin
                .sha256
                .clone()
                .unwrap_or_else(|| source.sha256.to_string()),
            origin,
            path,
            file_key: String::new(),
            revision_key: String::new(),
            short_commit: None,
        });
    }
    assign_keys(&mut identities, &has_twin);
    Ok(identities)
}

fn assign_keys(identities: &mut [Identity], has_twin: &[bool]) {
    let (mut holders, mut paths, mut commits) =
        (Slugs::default(), Slugs::default(), Slugs::default());
    let holder_slug = |holder: &str| iri::slug(repository_name(holder), "-");
    let path_slug = |identity: &Identity| {
        (
            identity.holder().map(str::to_owned),
            iri::slug(&identity.path, "-"),
        )
    };
    let abbreviated = |commit: &str| commit[..commit.len().min(12)].to_owned();
    for identity in identities.iter() {
        if let Some(holder) = identity.holder() {
            holders.note(holder_slug(holder), holder);
        }
        if let Some(commit) = &identity.origin.revision.commit {
            commits.note(abbreviated(commit), commit);
        }
        paths.note(path_slug(identity), &identity.path);
    }
    // No slug has two dashes in a row, so a marked one cannot equal a plain one.
    let marked = |slug: String, is_shared: bool, text: &str| match is_shared || slug.is_empty() {
        true => format!("{slug}--{}", iri::digest(text, 12)),
        false => slug,
    };
    for (identity, has_twin) in identities.iter_mut().zip(has_twin) {
        let holder = identity.holder().map(|holder| {
            let slug = holder_slug(holder);
            let is_shared = holders.is_shared(&slug);
            marked(slug, is_shared, holder)
        });
        let slug = path_slug(identity);
        let is_shared = *has_twin || paths.is_shared(&slug);
        let path = Some(marked(slug.1, is_shared, &identity.path));
        identity.short_commit = identity.origin.revision.commit.as_ref().map(|commit| {
            let short = abbreviated(commit);
            if commits.is_shared(&short) {
                commit.clone()
            } else {
                short
            }
        });
        // A snapshot has no commit: its endpoint, its bytes and its time tell it from the next.
        let snapshot = identity.origin.api.as_ref().map(|api| {
            iri::digest(
                &format!(
                    "{api}\0{}\0{:?}",
                    identity.sha256, identity.origin.retrieved_at
                ),
                12,
            )
        });
        let join = |parts: &[&Option<String>]| {
            let parts: Vec<_> = parts.iter().filter_map(|part| part.as_deref()).collect();
            parts.join("/")
        };
        identity.file_key = join(&[&holder, &path]);
        identity.revision_key = join(&[&holder, &identity.short_commit, &snapshot, &path]);
    }
}

/// By slug: the first text that gave it, and whether another did too.
struct Slugs<Slug>(HashMap<Slug, (String, bool)>);

impl<Slug> Default for Slugs<Slug> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<Slug: Eq + std::hash::Hash> Slugs<Slug> {
    fn note(&mut self, slug: Slug, text: &str) {
        let (first, is_shared) = self
            .0
            .entry(slug)
            .or_insert_with(|| (text.to_owned(), false));
        *is_shared |= first != text;
    }

    fn is_shared(&self, slug: &Slug) -> bool {
        self.0.get(slug).is_some_and(|(_, is_shared)| *is_shared)
    }
}

/// Folder listings by the slugs of their names, so that separate runs in one tree agree.
#[derive(Default)]
struct Neighbours(HashMap<PathBuf, HashMap<String, Vec<(PathBuf, bool)>>>);

impl Neighbours {
    /// How many files under `folder` have a path with this slug.
    fn count(&mut self, folder: &Path, slug: &str) -> usize {
        let listing = self.0.entry(folder.to_owned()).or_insert_with(|| {
            let mut listing = HashMap::<_, Vec<_>>::new();
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
                let slug = iri::slug(&entry.file_name().to_string_lossy(), "-");
                listing
                    .entry(slug)
                    .or_default()
                    .push((entry.path(), is_folder));
            }
            listing
        });
        let named = |slug: &str| listing.get(slug).into_iter().flatten();
        let files = named(slug).filter(|(_, is_folder)| !is_folder).count();
        let mut deeper = Vec::new();
        for (dash, _) in slug.match_indices('-') {
            let folders = named(&slug[..dash]).filter(|(_, is_folder)| *is_folder);
            deeper.extend(folders.map(|(path, _)| (path.clone(), &slug[dash + 1..])));
        }
        files
            + deeper
                .iter()
                .map(|(folder, rest)| self.count(folder, rest))
                .sum::<usize>()
    }
}

/// What paths are relative to outside a repository. It is one folder for all, so no two agree.
fn common_folder(sources: &[Source]) -> PathBuf {
    let is_under = |source: &Source, folder: &Path| {
        source.path.is_relative() && source.canonical.starts_with(folder)
    };
    if let Ok(working) = Path::new(".").canonicalize()
        && sources.iter().all(|source| is_under(source, &working))
    {
        return working;
    }
    let first = sources.first().map(|source| folder_of(&source.canonical));
    let holds_all = |folder: &&Path| {
        sources
            .iter()
            .all(|source| source.canonical.starts_with(folder))
    };
    first
        .and_then(|folder| folder.ancestors().find(holds_all))
        .unwrap_or(Path::new(""))
        .to_owned()
}

pub(crate) fn with_slashes(path: &Path) -> String {
    let mut names = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => names.push(name.to_string_lossy()),
            Component::ParentDir => _ = names.pop(),
            _ => {}
        }
    }
    names.join("/")
}
