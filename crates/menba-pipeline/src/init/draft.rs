//! What `init` has found in a folder.

use indexmap::IndexSet;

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
        step.name = name_from(&step.name, "step");
        if self.steps.iter().any(|other| other.name == step.name) {
            step.name = format!("{}.{}", step.name, self.steps.len() + 1);
        }
        self.steps.push(step);
    }
}

/// A name that the pipeline accepts, as near to `text` as can be.
pub(super) fn name_from(text: &str, fallback: &str) -> String {
    let words: Vec<&str> = text
        .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
        .collect();
    let name: String = words
        .join("-")
        .trim_start_matches(['_', '-'])
        .chars()
        .take(30)
        .collect();
    if name.is_empty() {
        fallback.to_owned()
    } else {
        name
    }
}
