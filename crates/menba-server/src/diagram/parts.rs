//! The boxes and lines of a diagram.

use serde::Serialize;

/// A pipeline that is laid out. Its JSON form is what the pages draw.
#[derive(Debug, Serialize)]
pub struct Diagram {
    pub(super) width: u32,
    pub(super) height: u32,
    pub(super) nodes: Vec<Node>,
    pub(super) edges: Vec<Edge>,
}

#[derive(Debug, Serialize)]
pub(super) struct Node {
    /// `source`, `restricted`, `step`, `blocked` (a step with a gap), `file` or `final`.
    pub(super) kind: &'static str,
    /// The file or step, uncut.
    pub(super) name: String,
    pub(super) label: String,
    pub(super) detail: String,
    /// The centre.
    pub(super) x: u32,
    pub(super) y: u32,
    pub(super) width: u32,
    pub(super) height: u32,
}

#[derive(Debug, Serialize)]
pub(super) struct Edge {
    pub(super) from: usize,
    pub(super) to: usize,
    /// Whether the input is not followed record by record.
    pub(super) whole: bool,
    /// SVG path data.
    pub(super) path: String,
}

impl Node {
    pub(super) fn is_step(&self) -> bool {
        matches!(self.kind, "step" | "blocked")
    }
}
