//! Where the components of an environment lie, so that they can be looked at again.

use std::collections::BTreeMap;

use menba_closure::graph::{Component, ComponentKind, Environment};
use menba_model::{Digest, canonical};
use serde::{Deserialize, Serialize};

use super::machine::{Machine, prefix_of};
use super::package::{self, Packages};
use crate::sandbox::is_environment;

#[derive(Serialize, Deserialize)]
pub(crate) struct Footprint {
    pub(super) watched: bool,
    pub(super) parts: Vec<Part>,
}

/// Paths are as [`Machine::spell`] gives them.
#[derive(Serialize, Deserialize)]
pub(super) struct Part {
    pub component: Component,
    pub places: Vec<Place>,
    /// Nothing was at these paths, where another copy could take its place.
    pub vacant: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Place {
    File(String),
    /// Whatever `PATH` leads to.
    Program {
        name: String,
        prefix: String,
        /// The command read other files of that installation.
        uses_prefix: bool,
    },
    Tree(String),
    /// The names and versions of the Python packages in a folder.
    Installed(String),
    Variable(String),
}

impl Place {
    fn digest(&self, machine: &Machine<'_>) -> Option<Digest> {
        match self {
            Self::File(path) => machine.digest(&machine.locate(path)),
            Self::Program { name, .. } => machine.digest(&machine.program(name)?),
            Self::Tree(path) => machine.tree_digest(&machine.locate(path)),
            Self::Installed(path) => Some(canonical::root(
                "menba-installed-v1",
                &package::installed(&machine.locate(path)),
            )),
            Self::Variable(name) => {
                let paths = std::env::split_paths(machine.variable(name)?);
                let spelled: Vec<String> = paths.map(|path| machine.spell(&path)).collect();
                Some(canonical::root("menba-variable-v1", &spelled))
            }
        }
    }

    /// The same interpreter finds other packages when it is reached through another environment.
    fn has_moved(&self, machine: &Machine<'_>) -> bool {
        let Self::Program {
            name,
            prefix,
            uses_prefix,
        } = self
        else {
            return false;
        };
        let now = machine
            .program(name)
            .and_then(|program| prefix_of(&program));
        name != "menba"
            && now.is_some_and(|now| {
                machine.spell(&now) != *prefix && (*uses_prefix || is_environment(&now))
            })
    }
}

/// The root of what is at these places now, wherever they are.
pub(super) fn root_of(places: &[Place], machine: &Machine<'_>) -> Digest {
    let digests: Vec<_> = places.iter().map(|place| place.digest(machine)).collect();
    canonical::root("menba-component-v1", &digests)
}

impl Footprint {
    /// Of several commands together.
    pub fn union(footprints: impl Iterator<Item = Self>) -> Self {
        let (mut watched, mut parts) = (true, BTreeMap::new());
        for footprint in footprints {
            watched &= footprint.watched;
            let own = footprint.parts.into_iter();
            parts.extend(own.map(|part| (canonical::to_vec(&part.component), part)));
        }
        let parts = parts.into_values().collect();
        Self { watched, parts }
    }

    pub fn environment(&self) -> Environment {
        Environment {
            watched: self.watched,
            components: self
                .parts
                .iter()
                .map(|part| part.component.clone())
                .collect(),
        }
    }

    pub(super) fn changes(&self, machine: &Machine<'_>) -> Vec<String> {
        self.parts
            .iter()
            .filter_map(|part| part.change(machine))
            .collect()
    }
}

impl Part {
    fn change(&self, machine: &Machine<'_>) -> Option<String> {
        let Self {
            component,
            places,
            vacant,
        } = self;
        if places.iter().any(|place| place.has_moved(machine)) {
            return Some(format!(
                "`PATH` now leads to another installation of {component}"
            ));
        }
        if root_of(places, machine) != component.sha256 {
            if component.kind == ComponentKind::Program
                && machine.program(&component.name).is_none()
                && places
                    .iter()
                    .any(|place| matches!(place, Place::Program { .. }))
            {
                return Some(format!("{component} is no longer on `PATH`"));
            }
            let version = places.iter().find_map(|place| match place {
                Place::File(path) => Packages::default().owner(&machine.locate(path))?.version,
                _ => None,
            });
            return Some(component.changed_to(version.as_deref()));
        }
        let is_shadowed = vacant.iter().any(|path| machine.locate(path).exists());
        is_shadowed.then(|| format!("another copy of {component} was installed"))
    }
}
