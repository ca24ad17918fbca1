//! What a command may read: the system, the interpreters on the user's `PATH`, and its tools.
//!
//! A Landlock grant covers all that lies below it. So a folder that holds something hidden is never
//! granted; its other entries are. All paths here have their links resolved.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use menba_model::{Code, Error, Result};

use crate::sandbox::Job;

const SYSTEM: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/proc",
    "/sys",
    "/nix/store",
    "/snap",
    "/var/cache/fontconfig",
    "/dev/random",
    "/dev/urandom",
];
const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
/// Entries that mark a folder as a virtual or conda environment.
const ENVIRONMENT_MARKS: &[&str] = &["pyvenv.cfg", "conda-meta"];
/// Entries that mark a folder as wholly a version manager's, Homebrew's, a JDK's or Spark's.
const INSTALLATION_MARKS: &[&str] = &["shims", "Cellar", "lib/modules", "jars"];
/// The parts of any other prefix, such as `~/.local`, whose `share` holds the user's data.
const PROGRAM_FOLDERS: &[&str] = &["bin", "sbin", "lib", "lib64", "libexec"];
/// Version managers look for these in every folder above the one where a command starts.
const VERSION_FILES: &[&str] = &[".python-version", ".tool-versions"];

pub(super) struct Grants {
    /// The step's `tools`, absolute, with their links as written.
    pub tools: Vec<PathBuf>,
    /// The folders of the command's `PATH`, as written.
    pub path: Vec<PathBuf>,
    root: PathBuf,
    home: Option<PathBuf>,
    hidden: BTreeSet<PathBuf>,
    granted: BTreeSet<PathBuf>,
    /// The prefixes and `bin` folders that have been looked at.
    seen: BTreeSet<PathBuf>,
}

impl Grants {
    pub fn for_job(job: &Job<'_>) -> Result<Self> {
        let variable = |name| {
            job.environment
                .get(name)
                .map(Path::new)
                .filter(|path| path.is_absolute())
        };
        let home = variable("HOME");
        let ledger = job.root.join(".menba");
        let mut grants = Self {
            tools: job
                .execution
                .tools
                .iter()
                .map(|tool| locate_tool(tool, job.root, job.environment))
                .collect::<Result<_>>()?,
            path: Vec::new(),
            root: real(job.root).unwrap_or_else(|| job.root.to_owned()),
            home: home.and_then(real),
            hidden: job
                .hidden
                .iter()
                .chain([&ledger])
                .filter_map(real)
                .collect(),
            granted: BTreeSet::new(),
            seen: BTreeSet::new(),
        };
        SYSTEM.iter().for_each(|path| grants.grant(path));
        job.menba.iter().for_each(|menba| grants.grant(menba));
        for folder in job.root.ancestors() {
            VERSION_FILES
                .iter()
                .for_each(|file| grants.grant(folder.join(file)));
        }
        for tool in grants.tools.clone() {
            grants.grant(&tool);
        }
        grants.path = search_path(&grants.tools, job.root, job.environment);
        for programs in grants.path.clone().iter().filter_map(real) {
            grants.grant_programs(&programs);
        }
        let user_base = home.map(|home| home.join(".local"));
        let prefixes = [
            "JAVA_HOME",
            "SPARK_HOME",
            "PYENV_ROOT",
            "CONDA_PREFIX",
            "VIRTUAL_ENV",
        ]
        .map(variable);
        prefixes
            .into_iter()
            .chain([user_base.as_deref()])
            .flatten()
            .for_each(|prefix| grants.grant_prefix(prefix));
        Ok(grants)
    }

    pub fn readable(&self) -> Vec<PathBuf> {
        self.granted.iter().cloned().collect()
    }

    /// Whether a grant of this folder would show the project, the home folder or a hidden path.
    pub fn hides_part_of(&self, path: &Path) -> bool {
        let below = self.hidden.range(path.to_owned()..).next();
        [Some(&self.root), self.home.as_ref(), below]
            .into_iter()
            .flatten()
            .any(|kept| kept.starts_with(path))
    }

    pub fn is_granted(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.granted.contains(above))
    }

    fn grant(&mut self, path: impl AsRef<Path>) {
        let Some(path) = real(path) else { return };
        let is_hidden = path.ancestors().any(|above| self.hidden.contains(above));
        if is_hidden
            || path == self.root
            || Some(&path) == self.home.as_ref()
            || self.is_granted(&path)
        {
            return;
        }
        if !self.hides_part_of(&path) {
            self.granted.insert(path);
            return;
        }
        for entry in
            entries(&path).filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()))
        {
            self.grant(entry.path());
        }
    }

    /// Whether menba may grant this without being told to.
    fn may_discover(&self, path: &Path) -> bool {
        self.is_granted(path) || !is_projects_own(path, &self.root)
    }

    /// Grants a folder of programs, and what they and the targets of its links need to start.
    fn grant_programs(&mut self, folder: &Path) {
        if !self.seen.insert(folder.to_owned()) {
            return;
        }
        self.grant(folder);
        self.grant_prefix_of(folder);
        let links =
            entries(folder).filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
        for program in links.filter_map(|link| real(link.path())) {
            if !self.is_granted(&program) && program.is_file() && self.may_discover(&program) {
                self.grant(&program);
                self.grant_prefix_of(program.parent().unwrap_or(&program));
            }
        }
    }

    fn grant_prefix_of(&mut self, programs: &Path) {
        if ["bin", "sbin", "shims", "condabin"]
            .iter()
            .any(|name| programs.ends_with(name))
        {
            programs
                .parent()
                .into_iter()
                .for_each(|prefix| self.grant_prefix(prefix));
        }
    }

    fn grant_prefix(&mut self, prefix: &Path) {
        let Some(prefix) = real(prefix).filter(|prefix| self.may_discover(prefix)) else {
            return;
        };
        if Some(&prefix) == self.home.as_ref() || !self.seen.insert(prefix.clone()) {
            return;
        }
        let is_whole = is_environment(&prefix) || is_installation(&prefix);
        if is_whole && !self.root.starts_with(&prefix) {
            self.grant(&prefix);
        }
        PROGRAM_FOLDERS
            .iter()
            .chain(&["pyvenv.cfg"])
            .for_each(|part| self.grant(prefix.join(part)));
        let config = fs::read_to_string(prefix.join("pyvenv.cfg")).unwrap_or_default();
        let base = config
            .lines()
            .filter_map(|line| line.split_once('='))
            .find(|(key, _)| key.trim() == "home");
        if let Some(base) = base
            .and_then(|(_, base)| real(base.trim()))
            .filter(|base| self.may_discover(base))
        {
            self.grant_programs(&base);
        }
    }
}

/// The folders of a command's `PATH`, as written. `tools` are located.
pub fn search_path(
    tools: &[PathBuf],
    root: &Path,
    environment: &BTreeMap<String, String>,
) -> Vec<PathBuf> {
    let root = real(root).unwrap_or_else(|| root.to_owned());
    let real_tools = tools.iter().filter_map(real);
    let real_tools: Vec<PathBuf> = real_tools.filter(|tool| !root.starts_with(tool)).collect();
    let is_usable = |folder: PathBuf| {
        real_tools.iter().any(|tool| folder.starts_with(tool)) || !is_projects_own(&folder, &root)
    };
    let of_tools = tools
        .iter()
        .map(|tool| tool.join("bin"))
        .filter(|bin| bin.is_dir());
    let of_user = environment.get("PATH").map_or(DEFAULT_PATH, String::as_str);
    of_tools
        .chain(std::env::split_paths(of_user))
        .filter(|folder| folder.is_absolute() && real(folder).is_some_and(is_usable))
        .collect()
}

/// In the project, a folder on `PATH` holds undeclared code unless it belongs to an environment.
fn is_projects_own(path: &Path, root: &Path) -> bool {
    let mut within_project = path.ancestors().take_while(|above| *above != root);
    path.starts_with(root) && !within_project.any(is_environment)
}

pub fn is_environment(folder: &Path) -> bool {
    has_any(folder, ENVIRONMENT_MARKS)
}

pub fn is_installation(folder: &Path) -> bool {
    has_any(folder, INSTALLATION_MARKS)
}

pub fn locate_tool(
    tool: &str,
    root: &Path,
    environment: &BTreeMap<String, String>,
) -> Result<PathBuf> {
    let home = environment
        .get("HOME")
        .map(Path::new)
        .filter(|home| home.is_absolute());
    let path = match (tool.strip_prefix("~/"), home) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => root.join(tool),
    };
    if !path.exists() {
        return Err(Error::input(
            Code::MissingTool,
            format!("the tool `{tool}` does not exist"),
        )
        .with_hint("install it there, or remove it from the step's `tools`"));
    }
    Ok(path.components().collect())
}

fn real(path: impl AsRef<Path>) -> Option<PathBuf> {
    path.as_ref().canonicalize().ok()
}

/// What cannot be listed is not granted.
fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn has_any(folder: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| folder.join(name).exists())
}
