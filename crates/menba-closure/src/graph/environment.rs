//! The software that a command ran with, by name and digest. It holds no path.

use std::fmt;

use menba_model::Digest;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Environment {
    /// Whether menba saw what the command opened. If not, these are what its step names.
    pub watched: bool,
    pub components: Vec<Component>,
}

menba_model::vocabulary! {
    ComponentKind {
        Tool = "tool",
        Package = "package",
        Program = "program",
        Variable = "variable",
        File = "file",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Component {
    pub kind: ComponentKind,
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The root of the names of those of its files that were read.
    pub files: Digest,
    /// The root of their bytes.
    pub sha256: Digest,
}

impl Component {
    /// Says that it changed, given the version that it has now.
    pub fn changed_to(&self, version: Option<&str>) -> String {
        match (self.version.as_deref(), version) {
            (Some(then), Some(now)) if then != now => {
                format!("{self} changed from {then} to {now}")
            }
            _ => format!("{self} changed"),
        }
    }
}

impl fmt::Display for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} `{}`", self.kind.as_str(), self.name)
    }
}

impl Environment {
    /// What is surely another thing in `later`. That other files of it were read proves nothing.
    pub fn changes(&self, later: &Self) -> Vec<String> {
        let change = |then: &Component| {
            let mut later = later.components.iter();
            let now = later.find(|now| (now.kind, &now.name) == (then.kind, &then.name))?;
            let is_upgraded = then.version != now.version;
            (is_upgraded || then.files == now.files && then.sha256 != now.sha256)
                .then(|| then.changed_to(now.version.as_deref()))
        };
        self.components.iter().filter_map(change).collect()
    }
}
