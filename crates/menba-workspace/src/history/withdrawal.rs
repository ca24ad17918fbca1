//! A withdrawal as the ledger records it.

use menba_closure::graph::{File, Graph};
use menba_model::Digest;
use serde::{Deserialize, Serialize};

pub const KIND: &str = "withdrawal";

#[derive(Serialize, Deserialize)]
pub struct Target {
    pub source: String,
    /// The files that it named when it was made, so that it survives a new name for the source.
    pub files: Vec<String>,
    pub takes: Takes,
    pub made: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Takes {
    Source,
    File,
    Key {
        fields: Vec<String>,
        values: Vec<String>,
    },
    Content(Digest),
}

pub fn source_name<'a>(graph: &'a Graph, file: &File) -> Option<&'a str> {
    graph.source(file.as_source()?.source)?.name.as_deref()
}
