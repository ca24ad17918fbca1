//! The folder that a command runs in: only its declared inputs and code, from captured bytes.

use std::collections::HashSet;
use std::fs;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use menba_closure::graph::{File, Part};
use menba_model::{Code, Error, IoContext, Result};
use menba_pipeline::{Action, Execution};
use menba_records::{Dataset, FileBytes, Format, RecordSet, Shard, hash_file, path_from_text};
use menba_workspace::capture::JustHashed;
use menba_workspace::evidence::is_retained;
use menba_workspace::listing::{Listed, Shape};
use menba_workspace::{Settings, Workspace, capture, listing};
use rayon::prelude::*;
use tempfile::TempDir;

use crate::recipe::Recipe;
use crate::sandbox;
use crate::sandbox::{Job, Mount, Outcome};

pub(crate) const PREFIX: &str = "step-";

/// A file of this size is mounted, where it can be. A smaller one costs little to copy.
const MOUNT_FROM: u64 = 16 << 20;

pub struct Scratch<'a> {
    workspace: &'a Workspace,
    hashed: &'a JustHashed,
    folder: TempDir,
    read_only: Vec<PathBuf>,
    /// The single files that it writes. An input among them is updated in place.
    written: HashSet<PathBuf>,
    stops_at_failure: bool,
    /// Whether to note what the command runs and opens.
    pub watch: bool,
    /// Absent if every input is a copy.
    mounts: Option<Mutex<Vec<Mount>>>,
}

impl<'a> Scratch<'a> {
    /// `withheld` has the rows that the command is not to see.
    pub fn lay_out(
        workspace: &'a Workspace,
        hashed: &'a JustHashed,
        recipe: &Recipe,
        inputs: &[File],
        withheld: &[(&File, &RecordSet)],
    ) -> Result<Self> {
        let parent = workspace.scratch_folder()?;
        let folder = tempfile::Builder::new()
            .prefix(PREFIX)
            .tempdir_in(&parent)
            .cannot("write to", &parent)?;
        let mut parts = inputs.iter().flat_map(|input| &input.parts);
        let is_mounting = parts.any(|part| part.size >= MOUNT_FROM)
            && matches!(&recipe.action, Action::Run(execution) if sandbox::can_mount(execution));
        let mut scratch = Self {
            workspace,
            hashed,
            folder,
            read_only: Vec::new(),
            written: HashSet::new(),
            stops_at_failure: recipe.stops_at_failure(),
            watch: false,
            mounts: is_mounting.then(Mutex::default),
        };
        for name in ["work", "home", "tmp", "lineage"] {
            create_folder(&scratch.folder.path().join(name))?;
        }
        for (path, shape) in &recipe.outputs {
            let base = scratch.work().join(listing::base_of(path, *shape));
            if *shape == Shape::File {
                create_folder(parent_of(&base))?;
                scratch.written.insert(base);
            } else {
                create_folder(&base)?;
            }
        }
        for (path, code) in &recipe.code {
            let target = scratch.target(path)?;
            workspace
                .blobs()
                .copy_to(code.sha256, &target)
                .map_err(|error| error.at(path))?;
            scratch.set_mode(&target, code.executable)?;
            scratch.read_only.push(target);
        }
        let mut handed = HashSet::new();
        let distinct: Vec<&File> = inputs
            .iter()
            .filter(|input| handed.insert(input.artifact))
            .collect();
        let handed = distinct
            .par_iter()
            .map(|input| scratch.hand_over(input, withheld));
        let handed = handed.collect::<Result<Vec<_>>>()?;
        scratch.read_only.extend(handed.into_iter().flatten());
        Ok(scratch)
    }

    /// Gives the paths that the command must not change.
    fn hand_over(&self, input: &File, withheld: &[(&File, &RecordSet)]) -> Result<Vec<PathBuf>> {
        let own = withheld
            .iter()
            .filter(|(file, _)| file.artifact == input.artifact);
        if let [(file, rows)] = own.clone().collect::<Vec<_>>()[..]
            && let Some((copy, rows)) = self.workspace.evidence().stand_in(file, rows)?
        {
            return self.hand_over(&copy, &[(&copy, &rows)]);
        }
        let mut withheld = own.peekable();
        let tombstones = self.workspace.tombstones()?;
        let is_stored = |part: &Part| is_retained(input) && !tombstones.has(part.sha256);
        let is_updated = |part: &Part| self.written.contains(&self.work().join(&part.path));
        let is_as_stored = is_retained(input)
            && withheld.peek().is_none()
            && !input.parts.iter().any(|it| it.executable || is_updated(it));
        let targets = input.parts.par_iter().map(|part| match &self.mounts {
            Some(mounts) if is_as_stored && is_stored(part) && part.size >= MOUNT_FROM => {
                self.mount(part, mounts)
            }
            _ => self.copy(part, is_stored(part)),
        });
        let mut targets = targets.collect::<Result<Vec<PathBuf>>>()?;
        for (file, rows) in withheld {
            self.leave_out(file, rows, &mut targets)?;
        }
        let programs = input.parts.iter().filter(|part| part.executable);
        let programs = programs.map(|part| self.work().join(path_from_text(&part.path)));
        let programs: HashSet<PathBuf> = programs.collect();
        (targets.par_iter()).try_for_each(|it| self.set_mode(it, programs.contains(it)))?;
        targets.retain(|target| !self.written.contains(target));
        if input.profile.format == Format::Files
            && listing::base_of(&input.name, Shape::Glob) == input.name
        {
            targets = vec![self.work().join(&input.name)];
            create_folder(&targets[0])?;
        }
        Ok(targets)
    }

    fn mount(&self, part: &Part, mounts: &Mutex<Vec<Mount>>) -> Result<PathBuf> {
        let target = self.target(&part.path)?;
        let blob = self.hashed.path(self.workspace.blobs(), part.sha256);
        let blob = blob.map_err(|error| error.at(&part.path))?;
        fs::write(&target, "").cannot("create", &target)?;
        mounts.lock().expect("no holder panics").push(Mount {
            file: std::path::absolute(&blob).cannot("resolve", &blob)?,
            at: target.clone(),
        });
        Ok(target)
    }

    fn copy(&self, part: &Part, retained: bool) -> Result<PathBuf> {
        let target = self.target(&part.path)?;
        if retained {
            self.hashed
                .copy(self.workspace.blobs(), part.sha256, &target)
                .map_err(|error| error.at(&part.path))?;
            return Ok(target);
        }
        fs::copy(
            self.workspace.evidence().bytes(part, false)?.local_path()?,
            &target,
        )
        .cannot("copy", &part.path)?;
        if hash_file(&target)? != part.sha256 {
            return Err(Error::refused(
                Code::FileChanged,
                format!("`{}` changed during the run", part.path),
            )
            .with_hint("wait until nothing writes to it, and repeat the command"));
        }
        Ok(target)
    }

    /// Rewrites the copies of a file's parts without `rows`.
    fn leave_out(&self, file: &File, rows: &RecordSet, copies: &mut Vec<PathBuf>) -> Result<()> {
        let rewritten = self.folder.path().join(file.id.to_string());
        let mut rows = rows.iter().peekable();
        let mut before = 0;
        for (part, copy) in file.parts.iter().zip(std::mem::take(copies)) {
            let own = std::iter::from_fn(|| rows.next_if(|row| *row <= before + part.records));
            let own: RecordSet = own.map(|row| row - before).collect();
            before += part.records;
            if !own.is_empty() && file.profile.format == Format::Files {
                fs::remove_file(&copy).cannot("remove", &copy)?;
                continue;
            }
            if !own.is_empty() {
                let shard = Shard {
                    path: part.path.clone(),
                    bytes: FileBytes::open(&copy)?,
                    index: None,
                };
                Dataset::new(&file.name, file.profile.clone(), vec![shard])
                    .write_without(0, &own, &rewritten)?;
                fs::rename(&rewritten, &copy).cannot("write", &copy)?;
            }
            copies.push(copy);
        }
        Ok(())
    }

    /// Hands over one more file, which `write` makes.
    pub fn add_input(&mut self, path: &str, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let target = self.target(path)?;
        write(&target)?;
        self.set_mode(&target, false)?;
        if !self.written.contains(&target) {
            self.read_only.push(target);
        }
        Ok(())
    }

    fn set_mode(&self, file: &Path, is_program: bool) -> Result<()> {
        let writable = if self.written.contains(file) {
            0o200
        } else {
            0
        };
        let mode = writable | if is_program { 0o555 } else { 0o444 };
        fs::set_permissions(file, Permissions::from_mode(mode)).cannot("protect", file)
    }

    /// The folder goes when this does.
    pub fn into_folder(self) -> TempDir {
        self.folder
    }

    fn target(&self, path: &str) -> Result<PathBuf> {
        let target = self.work().join(path_from_text(path));
        create_folder(parent_of(&target))?;
        Ok(target)
    }

    pub fn work(&self) -> PathBuf {
        self.folder.path().join("work")
    }

    pub fn lineage(&self) -> PathBuf {
        self.folder.path().join("lineage")
    }

    /// `data` names the project's sources and outputs, which the sandbox hides wherever they really lie.
    pub fn execute(
        &self,
        execution: &Execution,
        data: Vec<PathBuf>,
        is_sealed: bool,
        cancel: &AtomicBool,
        on_output: &dyn Fn(&str),
    ) -> Result<Outcome> {
        let settings = self.workspace.settings();
        let mounts = self.mounts.as_ref();
        let mounts = mounts.map(|mounts| mounts.lock().expect("no holder panics").clone());
        sandbox::execute(Job {
            execution,
            stops_at_failure: self.stops_at_failure,
            watch: self.watch,
            root: self.workspace.root(),
            scratch: self.folder.path(),
            work: &self.work(),
            home: &self.folder.path().join("home"),
            tmp: &self.folder.path().join("tmp"),
            lineage: &self.lineage(),
            read_only: &self.read_only,
            mounts: &mounts.unwrap_or_default(),
            hidden: &[secrets(settings), data].concat(),
            environment: &settings.environment,
            menba: settings.executable.as_deref(),
            is_sealed,
            cancel,
            on_output,
        })
    }

    /// The files that the command left for one output.
    pub fn output(&self, path: &str, shape: Shape) -> Result<Vec<Listed>> {
        refuse_links(&self.work(), listing::base_of(path, shape))?;
        let list = || {
            listing::list(&self.work(), path, shape)?.ok_or_else(|| {
                Error::input(Code::MissingOutput, format!("it did not write `{path}`"))
                    .with_hint("write it at that path, from the folder that the command starts in")
            })
        };
        // A folder is taken with any logs that its databases have.
        if shape == Shape::Folder {
            return list();
        }
        for file in list()? {
            capture::apply_log(&self.work().join(path_from_text(&file.path)), &file.path)?;
        }
        let mut files = list()?;
        capture::drop_logs(&self.work(), &mut files);
        Ok(files)
    }

    /// The files of the command's lineage report, by their paths in its folder.
    pub fn reports(&self) -> Result<Vec<Listed>> {
        refuse_links(&self.lineage(), "")?;
        Ok(listing::list(&self.lineage(), "", Shape::Folder)?.unwrap_or_default())
    }
}

/// The user's keys and blobs, which no command may read.
pub(crate) fn secrets(settings: &Settings) -> Vec<PathBuf> {
    let blobs = settings.blobs_url.as_ref().map(PathBuf::from);
    let blobs = blobs.filter(|folder| folder.is_dir());
    let secrets = [settings.home.clone(), settings.key_file.clone(), blobs];
    let secrets = secrets.into_iter().flatten();
    secrets
        .filter_map(|path| std::path::absolute(path).ok())
        .collect()
}

/// A link would let a command pass off, as its own output, a file that it may not read.
fn refuse_links(folder: &Path, path: &str) -> Result<()> {
    let full = folder.join(path).components().collect::<PathBuf>();
    if full
        .ancestors()
        .take_while(|above| above.starts_with(folder))
        .any(Path::is_symlink)
    {
        return Err(Error::input(
            Code::UnfitFile,
            format!("`{path}` is, or lies behind, a symbolic link"),
        )
        .with_hint("have the command write a copy"));
    }
    Ok(())
}

fn parent_of(path: &Path) -> &Path {
    path.parent()
        .expect("a path in the scratch folder has a parent")
}

fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).cannot("create", path)
}
