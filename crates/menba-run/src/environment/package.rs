//! Names the installed package that a file belongs to. This decides how a change is told, never
//! whether it is seen.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub(super) struct Package {
    pub name: String,
    pub version: Option<String>,
    /// The file that states the version.
    pub manifest: Option<PathBuf>,
    /// Its own folder or file.
    pub top: PathBuf,
}

/// Remembers what it has looked up.
#[derive(Default)]
pub(super) struct Packages {
    by_top: HashMap<PathBuf, Package>,
    sites: HashMap<PathBuf, BTreeMap<String, (String, String)>>,
}

pub(super) fn name_of(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Whether Python keeps installed packages in this folder.
pub(super) fn is_site(folder: &Path) -> bool {
    folder.ends_with("site-packages") || folder.ends_with("dist-packages")
}

/// Whether this is a folder such as `lib/python3.11`.
pub(super) fn is_python_library(folder: &Path) -> bool {
    let is_in_lib = folder
        .parent()
        .is_some_and(|lib| name_of(lib).starts_with("lib"));
    is_in_lib && name_of(folder).starts_with("python")
}

pub(super) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

/// By the name of each Python package in a folder, its version and the entry that states it.
pub(super) fn installed(site: &Path) -> BTreeMap<String, (String, String)> {
    let described = entries(site).filter_map(|entry| {
        let entry = name_of(&entry);
        let stem = entry
            .strip_suffix(".dist-info")
            .or(entry.strip_suffix(".egg-info"))?;
        let mut words = stem.split('-');
        Some((
            words.next()?.to_lowercase(),
            (words.next()?.to_owned(), entry.clone()),
        ))
    });
    // Of two that an upgrade left side by side, the same one must win every time.
    let mut described: Vec<_> = described.collect();
    described.sort();
    described.into_iter().collect()
}

impl Packages {
    pub fn owner(&mut self, file: &Path) -> Option<Package> {
        for top in file.ancestors() {
            if let Some(known) = self.by_top.get(top) {
                return Some(known.clone());
            }
            if let Some(package) = self.rooted_at(top) {
                self.by_top.insert(top.to_owned(), package.clone());
                return Some(package);
            }
        }
        None
    }

    fn rooted_at(&mut self, top: &Path) -> Option<Package> {
        let (folder, mut name) = (top.parent()?, name_of(top));
        let is_scoped =
            name_of(folder).starts_with('@') && folder.parent()?.ends_with("node_modules");
        let (mut version, mut manifest) = (None, None);
        if is_site(folder) {
            name = name.split(['.', '-']).next()?.to_lowercase();
            let site = self
                .sites
                .entry(folder.to_owned())
                .or_insert_with(|| installed(folder));
            if let Some((stated, entry)) = site.get(&name) {
                version = Some(stated.clone());
                manifest = Some(folder.join(entry).join("METADATA"));
            }
        } else if is_scoped || folder.ends_with("node_modules") {
            if is_scoped {
                name = format!("{}/{name}", name_of(folder));
            }
            let text = fs::read(manifest.insert(top.join("package.json"))).unwrap_or_default();
            let described: serde_json::Value = serde_json::from_slice(&text).unwrap_or_default();
            version = described["version"].as_str().map(String::from);
        } else if name_of(folder).ends_with("library") {
            // R's layout.
            let text = fs::read_to_string(manifest.insert(top.join("DESCRIPTION"))).ok()?;
            let stated = text.lines().find_map(|line| line.strip_prefix("Version:"));
            version = stated.map(|version| version.trim().to_owned());
        } else if !is_python_library(top) {
            return None;
        }
        Some(Package {
            name,
            version,
            manifest,
            top: top.to_owned(),
        })
    }
}
