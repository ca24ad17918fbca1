//! Sorts what a command used into the components of its environment.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use menba_closure::graph::{Component, ComponentKind};
use menba_model::{Digest, canonical};
use menba_pipeline::Command;
use rayon::prelude::*;

use super::footprint::{Footprint, Part, Place, root_of};
use super::machine::{Machine, is_program, prefix_of};
use super::package::{Packages, entries, is_python_library, is_site, name_of};
use crate::sandbox::{Accesses, SHELL, is_environment, is_installation};

/// The machine's state and settings, which change with no upgrade.
const NOT_SOFTWARE: [&str; 6] = ["/proc", "/sys", "/dev", "/run", "/etc", "/var/cache"];
/// Each chooses among installations that may all be there.
const CHOOSERS: [&str; 4] = [
    "JAVA_HOME",
    "LD_LIBRARY_PATH",
    "PYENV_VERSION",
    "SPARK_HOME",
];

#[derive(Default)]
struct Draft {
    version: Option<String>,
    places: BTreeSet<Place>,
    vacant: BTreeSet<String>,
    changed_meanwhile: bool,
}

struct Survey<'a> {
    machine: &'a Machine<'a>,
    drafts: BTreeMap<(ComponentKind, String), Draft>,
}

pub(super) fn survey(
    machine: &Machine<'_>,
    used: Option<&Accesses>,
    started: SystemTime,
) -> Footprint {
    let mut survey = Survey {
        machine,
        drafts: BTreeMap::new(),
    };
    // Of a folder of installed software, only what the command used counts.
    let is_whole = |tool: &&PathBuf| {
        let is_installed = is_installation(tool) || is_site(tool) || tool.ends_with("node_modules");
        !(is_environment(tool) || is_installed && used.is_some())
    };
    let mut whole = Vec::new();
    for tool in machine.tools.iter().filter(is_whole) {
        survey.add(
            ComponentKind::Tool,
            name_of(tool),
            Place::Tree(machine.spell(tool)),
        );
        whole.extend(tool.canonicalize());
    }
    match used {
        Some(used) => survey.add_used(used, &whole, started),
        None => survey.add_named(),
    }
    let parts = survey.drafts.into_par_iter();
    Footprint {
        watched: used.is_some(),
        parts: parts
            .map(|((kind, name), draft)| draft.finish(kind, name, machine))
            .collect(),
    }
}

impl Survey<'_> {
    fn add(&mut self, kind: ComponentKind, name: String, place: Place) -> &mut Draft {
        let draft = self.drafts.entry((kind, name)).or_default();
        draft.places.insert(place);
        draft
    }

    /// `files` has the real paths of all else that the command read.
    fn add_program(&mut self, program: &Path, files: &[PathBuf]) -> &mut Draft {
        let name = name_of(program);
        let is_found = |found: PathBuf| {
            let is_same = found.canonicalize().ok() == program.canonicalize().ok();
            is_same && (name == "menba" || prefix_of(&found) == prefix_of(program))
        };
        let place = match prefix_of(program) {
            Some(prefix) if self.machine.program(&name).is_some_and(is_found) => Place::Program {
                name: name.clone(),
                uses_prefix: is_environment(&prefix)
                    || files.iter().any(|file| file.starts_with(&prefix)),
                prefix: self.machine.spell(&prefix),
            },
            _ => Place::File(self.machine.spell(program)),
        };
        self.add(ComponentKind::Program, name, place)
    }

    fn add_used(&mut self, used: &Accesses, whole_tools: &[PathBuf], started: SystemTime) {
        let software = |paths: &BTreeSet<PathBuf>| -> Vec<(PathBuf, PathBuf)> {
            paths.iter().filter_map(|path| software_at(path)).collect()
        };
        let (programs, mut files) = (software(&used.executed), software(&used.read));
        let run: BTreeSet<&PathBuf> = programs.iter().map(|(_, real)| real).collect();
        files.retain(|(_, real)| !run.contains(real));
        let real_files: Vec<PathBuf> = files.iter().map(|(_, real)| real.clone()).collect();
        // A program shows up under its own name too, once it runs; the name that was used counts.
        let spelled_otherwise: BTreeSet<_> = programs
            .iter()
            .filter(|(path, real)| path != real)
            .map(|(_, real)| real)
            .collect();
        for (path, real) in &programs {
            let is_on_path = self.machine.program(&name_of(path)).as_ref() == Some(path);
            if is_on_path || path != real || !spelled_otherwise.contains(real) {
                self.add_program(path, &real_files).changed_meanwhile |=
                    changed_since(real, started);
            }
        }
        let sites = self.python_sites(used);
        let mut packages = Packages::default();
        for (path, real) in &files {
            if whole_tools.iter().any(|tool| real.starts_with(tool)) {
                continue;
            }
            let (machine, place) = (self.machine, Place::File(self.machine.spell(path)));
            let Some(package) = packages.owner(path) else {
                self.add(ComponentKind::File, name_of(path), place)
                    .changed_meanwhile |= changed_since(real, started);
                continue;
            };
            let draft = self.add(ComponentKind::Package, package.name, place);
            draft.changed_meanwhile |= changed_since(real, started);
            if draft.version.is_none() {
                draft.version = package.version;
                draft
                    .places
                    .extend(package.manifest.map(|it| Place::File(machine.spell(&it))));
            }
            if package.top.parent().is_some_and(is_site) {
                let elsewhere = sites.iter().map(|site| site.join(name_of(&package.top)));
                draft
                    .vacant
                    .extend(elsewhere.map(|path| machine.spell(&path)));
            }
        }
        for name in CHOOSERS {
            let choices = self
                .machine
                .variable(name)
                .into_iter()
                .flat_map(|value| value.split(':'));
            let mut choices = choices.filter(|choice| !choice.is_empty());
            let paths = || {
                programs
                    .iter()
                    .chain(&files)
                    .map(|(path, _)| path.to_string_lossy())
            };
            if choices.any(|choice| paths().any(|path| path.contains(choice))) {
                self.add(
                    ComponentKind::Variable,
                    name.into(),
                    Place::Variable(name.into()),
                );
            }
        }
    }

    /// The folders in which Python looked for packages, or would have if they had been there.
    fn python_sites(&self, used: &Accesses) -> BTreeSet<PathBuf> {
        let mut sites: BTreeSet<PathBuf> = used
            .listed
            .iter()
            .filter(|it| is_site(it))
            .cloned()
            .collect();
        let is_isolated = used
            .read
            .iter()
            .any(|it| it.ends_with("pyvenv.cfg") && it.exists());
        if let Some(home) = self.machine.home().filter(|_| !is_isolated) {
            let libraries = used.listed.iter().filter(|it| is_python_library(it));
            sites.extend(libraries.map(|it| {
                home.join(".local/lib")
                    .join(name_of(it))
                    .join("site-packages")
            }));
        }
        sites
    }

    /// For a command that was not watched: the programs that it names, and their Python packages.
    fn add_named(&mut self) {
        let words: Vec<&str> = match &self.machine.execution.command {
            Command::Shell(script) => {
                let is_separator = |it: char| !(it.is_alphanumeric() || "_.+-/".contains(it));
                script.split(is_separator).chain([SHELL]).collect()
            }
            Command::Argv(words) => words.iter().map(String::as_str).collect(),
        };
        for word in BTreeSet::from_iter(words) {
            let program = match word.contains('/') {
                true => Some(self.machine.locate(word)).filter(|path| {
                    let is_tool = self.machine.tools.iter().any(|tool| path.starts_with(tool));
                    is_program(path) && (is_tool || word.starts_with('/'))
                }),
                false => self.machine.program(word),
            };
            let Some(program) = program else { continue };
            self.add_program(&program, &[]);
            let is_python = |prefix: &PathBuf| {
                is_environment(prefix) || name_of(&program).starts_with("python")
            };
            let prefix = prefix_of(&program).filter(is_python);
            let libraries = prefix
                .iter()
                .flat_map(|prefix| entries(&prefix.join("lib")));
            let libraries = libraries.filter(|library| is_python_library(library));
            for site in libraries
                .flat_map(|it| entries(&it))
                .filter(|it| is_site(it))
            {
                let place = Place::Installed(self.machine.spell(&site));
                self.add(ComponentKind::Package, name_of(&site), place);
            }
        }
    }
}

impl Draft {
    fn finish(self, kind: ComponentKind, name: String, machine: &Machine<'_>) -> Part {
        let places = Vec::from_iter(self.places);
        let names = places.iter().filter_map(|place| match place {
            Place::File(path) if kind != ComponentKind::Program => Some(name_of(Path::new(path))),
            _ => None,
        });
        let component = Component {
            kind,
            name,
            version: self.version,
            files: canonical::root("menba-component-files-v1", &names.collect::<Vec<_>>()),
            sha256: match self.changed_meanwhile {
                // What the command read is gone, so nothing may ever match it.
                true => Digest::of(b"changed while the command ran"),
                false => root_of(&places, machine),
            },
        };
        let vacant = self
            .vacant
            .into_iter()
            .filter(|path| !machine.locate(path).exists());
        Part {
            component,
            places,
            vacant: vacant.collect(),
        }
    }
}

/// The path to look at from now on, and the real one, if a file of software is there.
fn software_at(path: &Path) -> Option<(PathBuf, PathBuf)> {
    let path = match path
        .parent()
        .filter(|folder| folder.ends_with("__pycache__"))
    {
        // Python reads this in place of the source, and makes it again when the source changes.
        Some(cache) => cache.with_file_name(format!("{}.py", name_of(path).split('.').next()?)),
        None => path.components().collect(),
    };
    let real = path.canonicalize().ok().filter(|real| real.is_file())?;
    let is_state = NOT_SOFTWARE
        .iter()
        .any(|it| path.starts_with(it) || real.starts_with(it));
    // A virtual environment's own description holds the path at which it was made.
    (!is_state && !path.ends_with("pyvenv.cfg")).then_some((path, real))
}

fn changed_since(path: &Path, started: SystemTime) -> bool {
    path.metadata().is_ok_and(|file| {
        let changed = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        (started..SystemTime::now()).contains(&(UNIX_EPOCH + changed))
    })
}
