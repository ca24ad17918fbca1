//! What `init` has found in a folder.

use indexmap::IndexSet;

use crate::naming::{name_from, unused_name};

/// Paths are from the project's root, with `/` at the end of a folder's.
#[derive(Default)]
pub(super) struct Draft {
    /// Data files that no step makes.
    pub sources: IndexSet<String>,
    pub steps: Vec<DraftStep>,
    pub notes: Vec<String>,
}

pub(super) struct DraftStep {
    pub name: String,
    pub run: String,
    pub code: IndexSet<String>,
    pub inputs: IndexSet<String>,
    pub outputs: IndexSet<String>,
}

impl Draft {
    pub fn add_step(&mut self, mut step: DraftStep) {
        let is_taken = |name: &str| self.steps.iter().any(|other| other.name == name);
        step.name = unused_name(&name_from(&step.name, "step"), is_taken);
        self.steps.push(step);
    }
}
