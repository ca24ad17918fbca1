//! A node of the graph, as an answer shows it.

use menba_model::{FileId, Id};
use menba_records::Row;
use serde::Serialize;
use serde_json::{Map, Value};

/// What an id names.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Node {
    /// The id.
    pub id: Id,
    /// One of the ten node classes, `entity` for an output record, or `coverage_binding` for the
    /// records of a file.
    pub node: &'static str,
    /// What the scope discloses of it.
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

impl Node {
    /// Each of `parts` is a JSON object. Their members become the details.
    pub(super) fn new(id: Id, node: &'static str, parts: impl IntoIterator<Item = Value>) -> Self {
        let mut details = Map::new();
        for part in parts {
            if let Value::Object(members) = part {
                details.extend(members);
            }
        }
        details.retain(|name, value| name != "id" && !value.is_null());
        Self { id, node, details }
    }
}

/// For each file, its rows by the first bytes of their ids, sorted.
pub(super) struct RecordIds(pub Vec<(FileId, Vec<(u32, Row)>)>);
