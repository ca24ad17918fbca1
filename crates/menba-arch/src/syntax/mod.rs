//! XML, YAML and JSON as trees that know their lines.

mod json;
mod tree;
mod yaml;

pub(crate) use self::json::parse_json;
pub(crate) use self::tree::{Data, Tree};
pub(crate) use self::yaml::parse_yaml;

/// Turns byte offsets into line numbers.
pub(crate) struct Lines(Vec<usize>);

impl Lines {
    pub fn new(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(offset, _)| offset).collect())
    }

    pub fn at(&self, offset: usize) -> u32 {
        self.0.partition_point(|end| *end < offset) as u32 + 1
    }
}
