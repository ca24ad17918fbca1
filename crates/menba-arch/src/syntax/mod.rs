//! XML, YAML and JSON as trees that know their lines.

mod json;
mod tree;
pub(crate) mod xml;
mod yaml;

pub(crate) use json::parse_json;
pub(crate) use tree::{Data, Tree};
pub(crate) use yaml::parse_yaml;

/// Turns byte offsets into line numbers.
struct Lines(Vec<usize>);

impl Lines {
    fn new(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(offset, _)| offset).collect())
    }

    fn at(&self, offset: usize) -> u32 {
        self.0.partition_point(|end| *end < offset) as u32 + 1
    }
}

fn too_deep(file: &std::path::Path, line: u32) -> menba_model::Error {
    let cause = format!("nesting is deeper than the limit of {}", crate::MAX_DEPTH);
    crate::context::past_limit(file, line, cause)
}
