//! This machine as one step finds it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use menba_model::{Digest, canonical};
use menba_pipeline::Execution;
use menba_records::{path_from_text, path_to_text};
use menba_workspace::Workspace;
use menba_workspace::capture::Digests;
use menba_workspace::listing::{Listed, is_litter};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::sandbox;

pub(super) struct Machine<'a> {
    pub execution: &'a Execution,
    /// Those of the step's that exist.
    pub tools: Vec<PathBuf>,
    workspace: &'a Workspace,
    digests: &'a Digests,
    search_path: Vec<PathBuf>,
}

impl<'a> Machine<'a> {
    pub fn new(workspace: &'a Workspace, execution: &'a Execution, digests: &'a Digests) -> Self {
        let (root, variables) = (workspace.root(), &workspace.settings().environment);
        let tools = execution.tools.iter();
        let tools: Vec<PathBuf> = tools
            .filter_map(|tool| sandbox::locate_tool(tool, root, variables).ok())
            .collect();
        let search_path = match execution.env.get("PATH") {
            Some(path) => std::env::split_paths(path)
                .map(|folder| root.join(folder))
                .collect(),
            None => sandbox::search_path(&tools, root, variables),
        };
        Self {
            execution,
            tools,
            workspace,
            digests,
            search_path,
        }
    }

    pub fn variable(&self, name: &str) -> Option<&'a str> {
        let mut levels = [&self.execution.env, &self.workspace.settings().environment].into_iter();
        levels.find_map(|level| level.get(name)).map(String::as_str)
    }

    pub fn home(&self) -> Option<&'a Path> {
        let home = self.workspace.settings().environment.get("HOME");
        home.map(Path::new).filter(|home| home.is_absolute())
    }

    /// A spelling that holds in a teammate's checkout, and after the project has moved.
    pub fn spell(&self, path: &Path) -> String {
        let anchors = [(Some(self.workspace.root()), "./"), (self.home(), "~/")];
        let below = anchors.into_iter().find_map(|(folder, mark)| {
            Some(format!(
                "{mark}{}",
                path_to_text(path.strip_prefix(folder?).ok()?)
            ))
        });
        below.unwrap_or_else(|| path_to_text(path))
    }

    pub fn locate(&self, spelled: &str) -> PathBuf {
        match spelled.strip_prefix("~/").zip(self.home()) {
            Some((rest, home)) => home.join(path_from_text(rest)),
            None => self
                .workspace
                .root()
                .join(path_from_text(spelled.trim_start_matches("./"))),
        }
    }

    /// The file that the step runs under this name.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        if name == "menba"
            && let Some(menba) = &self.workspace.settings().executable
        {
            return Some(menba.clone());
        }
        let mut places = self.search_path.iter().map(|folder| folder.join(name));
        places.find(|place| is_program(place))
    }

    /// Nothing for what is not a file that can be read. A file with its old stamp is not read.
    pub fn digest(&self, path: &Path) -> Option<Digest> {
        let metadata = path.metadata().ok().filter(fs::Metadata::is_file)?;
        self.digests
            .of(&Listed {
                path: path_to_text(path),
                metadata,
            })
            .ok()
    }

    /// Of the names and bytes of all that a tool holds.
    pub fn tree_digest(&self, tool: &Path) -> Option<Digest> {
        let is_part = |entry: &walkdir::DirEntry| {
            let name = entry.file_name();
            !(is_litter(name)
                || ["__pycache__", ".git", ".menba"]
                    .iter()
                    .any(|it| name == *it)
                || [Some(self.workspace.root()), self.home()].contains(&Some(entry.path())))
        };
        let entries = WalkDir::new(tool)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_part);
        let files: Vec<_> = entries
            .flatten()
            .filter(|it| !it.file_type().is_dir())
            .collect();
        let files = files.par_iter().filter_map(|file| {
            Some((
                path_to_text(file.path().strip_prefix(tool).ok()?),
                self.digest(file.path())?,
            ))
        });
        tool.exists()
            .then(|| canonical::root("menba-tool-v1", &files.collect::<Vec<_>>()))
    }
}

pub(super) fn is_program(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// The installation that a program belongs to: the folder above its `bin`, with links resolved.
pub(super) fn prefix_of(program: &Path) -> Option<PathBuf> {
    Some(program.parent()?.canonicalize().ok()?.parent()?.to_owned())
}
