//! Files outside the ledger: menba's own in `.menba`, which go, and the user's, which are named.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use menba_model::rows::ProcessContract;
use menba_model::{Digest, IoContext, Result};
use menba_pipeline::FILE_NAME;
use menba_records::{Dataset, FileBytes, Profile, Shard, hash_file, path_from_text, path_to_text};
use menba_run::Recipe;
use menba_store::Select;
use menba_workspace::Workspace;
use menba_workspace::state_folder::{BLOBS_FOLDER, LEDGER_FILE, STATE_FOLDER, VALUES_FOLDER};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::reach::Reach;

/// What menba makes again at need. Nobody would miss it, so it goes unread.
const DISPOSABLE: [&str; 5] = ["cache", "digests-v1.json", "rejected", "tmp", VALUES_FOLDER];
/// What holds nothing of any record, and must stay.
const NO_DATA: [&str; 4] = [".gitignore", "run.lock", "withdrawn-v1", "workspace"];

pub(super) struct LocalFiles<'a> {
    root: &'a Path,
    reach: &'a Reach<'a>,
    erased: &'a HashSet<Digest>,
    /// How each path was read, among those of files that have withdrawn records or are touched.
    profiles: BTreeMap<&'a str, &'a Profile>,
}

impl<'a> LocalFiles<'a> {
    pub fn new(root: &'a Path, reach: &'a Reach<'a>, erased: &'a HashSet<Digest>) -> Self {
        let pieces = reach
            .pieces
            .iter()
            .filter(|(key, _)| erased.contains(&key.0));
        let files = pieces.flat_map(|(_, piece)| &piece.files);
        Self {
            root,
            reach,
            erased,
            profiles: files
                .map(|it| (it.parts[0].path.as_str(), &it.profile))
                .collect(),
        }
    }

    /// Whether the file at `place`, which is or was at `path` in the project, holds what is erased.
    fn holds(&self, place: &Path, path: &str) -> Result<bool> {
        let sought = &self.reach.sought;
        if self.erased.contains(&hash_file(place)?) {
            return Ok(true);
        }
        if sought.is_empty() {
            return Ok(false);
        }
        let (bytes, known) = (FileBytes::open(place)?, self.profiles.get(path));
        if sought.is_in(&bytes, path)? {
            return Ok(true);
        }
        let profile = known.map_or_else(|| Profile::for_path(path), |it| (*it).clone());
        let shard = Shard {
            path: path.into(),
            bytes,
            index: None,
        };
        match sought.rows_in(&Dataset::new(path, profile, vec![shard]), known.is_some()) {
            Err(error) if error.code().blames_data() => Ok(known.is_some()),
            rows => Ok(!rows?.is_empty()),
        }
    }

    /// The project's files that hold erased records.
    pub fn own(&self, workspace: &Workspace) -> Result<BTreeSet<String>> {
        let holding = self.profiles.par_iter().map(|(path, _)| {
            let place = self.root.join(path_from_text(path));
            // A later run may have written a file that is clean and cannot be searched.
            let is_clean = |digest| self.reach.has_piece(digest) && !self.erased.contains(&digest);
            let holds =
                place.is_file() && !is_clean(hash_file(&place)?) && self.holds(&place, path)?;
            Ok(holds.then(|| (*path).to_owned()))
        });
        let mut own: BTreeSet<_> = holding
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect();
        let mut code = vec![FILE_NAME.to_owned()];
        for row in workspace
            .ledger()
            .select(Select::<ProcessContract>::all())?
        {
            code.extend(
                Recipe::in_contract(&row)?
                    .into_iter()
                    .flat_map(|it| it.code.into_keys()),
            );
        }
        for path in BTreeSet::from_iter(code) {
            let place = self.root.join(path_from_text(&path));
            if place.is_file() && self.reach.sought.is_in(&FileBytes::open(place)?, &path)? {
                own.insert(path);
            }
        }
        Ok(own)
    }

    /// The files in `.menba`, such as hand edits that a run set aside, that hold erased records.
    pub fn set_aside(&self) -> Result<Vec<PathBuf>> {
        let state = self.root.join(STATE_FOLDER);
        let is_searched = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let mut others = DISPOSABLE.iter().chain(&NO_DATA).chain(&[BLOBS_FOLDER]);
            entry.depth() != 1 || !(name.starts_with(LEDGER_FILE) || others.any(|it| name == *it))
        };
        let mut found = Vec::new();
        let walk = state
            .is_dir()
            .then(|| WalkDir::new(&state).sort_by_file_name());
        for entry in walk
            .into_iter()
            .flat_map(|it| it.into_iter().filter_entry(is_searched))
        {
            let entry = entry.map_err(std::io::Error::from).cannot("list", &state)?;
            let inside = entry.path().strip_prefix(self.root).unwrap_or(entry.path());
            // A file that was set aside has its old path, under `.menba/replaced/ID`.
            let path = path_to_text(&inside.components().skip(3).collect::<PathBuf>());
            let is_key =
                self.reach.sought.paths.contains(&path) || self.reach.sought.is_in_text(&path);
            if entry.file_type().is_file() && (is_key || self.holds(entry.path(), &path)?) {
                found.push(inside.to_owned());
            }
        }
        Ok(found)
    }
}

/// Removes these files, and each folder that this leaves empty.
pub(super) fn remove(root: &Path, files: &[PathBuf]) -> Result<()> {
    for file in files {
        fs::remove_file(root.join(file)).cannot("remove", file)?;
        let above = file
            .ancestors()
            .skip(1)
            .take_while(|it| *it != Path::new(STATE_FOLDER));
        // The first folder that holds something else ends it.
        let _ = above
            .into_iter()
            .try_for_each(|folder| fs::remove_dir(root.join(folder)));
    }
    Ok(())
}

/// Removes caches and scratch folders.
pub(super) fn remove_disposable(root: &Path) -> Result<()> {
    for name in DISPOSABLE {
        let path = root.join(STATE_FOLDER).join(name);
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => fs::remove_dir_all(&path).cannot("remove", &path)?,
            Ok(_) => fs::remove_file(&path).cannot("remove", &path)?,
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {}
            Err(cause) => return Err(cause).cannot("remove", &path),
        }
    }
    Ok(())
}
