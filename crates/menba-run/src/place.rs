//! Puts a run's outputs into the project, without losing what was there.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use menba_closure::graph::Part;
use menba_model::{Digest, IoContext, Result};
use menba_records::path_from_text;
use menba_system::{Staging, sweep};
use menba_workspace::capture::{Digests, JustHashed};
use menba_workspace::history::artifact::Artifact;
use menba_workspace::listing::Shape;
use menba_workspace::state_folder::STATE_FOLDER;
use menba_workspace::{Observer, Workspace, capture, listing};
use rayon::prelude::*;

use crate::foreign::EarlierOutputs;

/// How the project's files differ from an artifact.
pub struct Difference<'a> {
    /// Absent, or with other bytes.
    pub wanted: Vec<&'a Part>,
    /// There, and not as the artifact has them.
    pub surplus: Vec<(String, Digest)>,
}

impl<'a> Difference<'a> {
    pub fn of(
        root: &Path,
        path: &str,
        shape: Shape,
        parts: &'a [Part],
        digests: &Digests,
    ) -> Result<Self> {
        let listed = listing::list(root, path, shape)?.unwrap_or_default();
        let present = Artifact::of(path, shape, &listed, |file| digests.of(file))?.parts;
        let mut present: HashMap<String, Digest> = present
            .into_iter()
            .map(|part| (part.path, part.sha256))
            .collect();
        let programs = listed.iter().filter(|file| file.is_executable());
        let programs: HashSet<&String> = programs.map(|file| &file.path).collect();
        let mut wanted = Vec::new();
        for part in parts {
            // Some file systems show every file as a program.
            let has_mode = !part.executable || programs.contains(&part.path);
            if has_mode && present.get(&part.path) == Some(&part.sha256) {
                present.remove(&part.path);
            } else {
                wanted.push(part);
            }
        }
        Ok(Self {
            wanted,
            surplus: present.into_iter().collect(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.wanted.is_empty() && self.surplus.is_empty()
    }
}

/// Makes the project hold these artifacts. Says whether it had to change anything.
pub(crate) fn place<'a>(
    workspace: &Workspace,
    artifacts: impl Iterator<Item = &'a Artifact>,
    earlier: &EarlierOutputs<'_>,
    digests: &Digests,
    hashed: &JustHashed,
    observer: &dyn Observer,
) -> Result<bool> {
    let root = workspace.root();
    let mut staged = Vec::new();
    // Everything is staged first, so that a full disk leaves the earlier outputs as they were.
    for Artifact { path, shape, parts } in artifacts {
        let base = root.join(listing::base_of(path, *shape));
        let folder = if *shape == Shape::File {
            base.parent().unwrap_or(root)
        } else {
            &base
        };
        fs::create_dir_all(folder).cannot("create", folder)?;
        sweep(folder);
        let difference = Difference::of(root, path, *shape, parts, digests)?;
        if !difference.is_empty() {
            let staging = Staging::within(folder)?;
            let copy = |(number, part): (usize, &&Part)| {
                let copy = staging.path(number);
                hashed.copy(workspace.blobs(), part.sha256, &copy)?;
                match part.executable {
                    true => let_readers_execute(&copy).cannot("write", &part.path),
                    false => Ok(()),
                }
            };
            difference
                .wanted
                .par_iter()
                .enumerate()
                .try_for_each(copy)?;
            staged.push((difference, staging));
        }
    }
    let differences = || staged.iter().map(|(difference, _)| difference);
    let wanted = differences().flat_map(|difference| &difference.wanted);
    let replaced: HashSet<&String> = wanted.map(|part| &part.path).collect();
    let mut foreign = Vec::new();
    for (path, digest) in differences().flat_map(|difference| &difference.surplus) {
        // Another file may have the same bytes, but only a step's own path can be made again.
        let is_own = replaced.contains(path) || earlier.has(path);
        if !(is_own && workspace.knows(*digest)?) {
            foreign.push(path.as_str());
        }
    }
    foreign.sort_unstable();
    capture::set_aside(workspace, &foreign, observer)?;
    for (difference, staging) in &staged {
        for (path, _) in &difference.surplus {
            // A file that is replaced goes by the rename, so that its path is never empty.
            if !replaced.contains(path) {
                fs::remove_file(root.join(path_from_text(path))).cannot("replace", path)?;
            }
        }
        for (number, part) in difference.wanted.iter().enumerate() {
            let target = root.join(path_from_text(&part.path));
            fs::create_dir_all(target.parent().unwrap_or(root)).cannot("write", &part.path)?;
            fs::rename(staging.path(number), target).cannot("write", &part.path)?;
        }
    }
    Ok(!staged.is_empty())
}

fn let_readers_execute(file: &Path) -> std::io::Result<()> {
    let mode = file.metadata()?.permissions().mode();
    fs::set_permissions(file, fs::Permissions::from_mode(mode | (mode & 0o444) >> 2))
}

/// Copies the outputs of a run whose records cannot be read to where the user can look at them.
pub(crate) fn keep_rejected<'a>(
    workspace: &Workspace,
    artifacts: impl Iterator<Item = &'a Artifact>,
) -> Result<String> {
    let kept = format!("{STATE_FOLDER}/rejected");
    for part in artifacts.flat_map(|artifact| &artifact.parts) {
        let target = workspace
            .root()
            .join(&kept)
            .join(path_from_text(&part.path));
        fs::create_dir_all(target.parent().unwrap_or(workspace.root())).cannot("create", &kept)?;
        if target.exists() {
            fs::remove_file(&target).cannot("replace", &target)?;
        }
        workspace.blobs().copy_to(part.sha256, &target)?;
    }
    Ok(kept)
}
