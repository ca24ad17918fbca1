//! The formats, through `Dataset`.

#![allow(clippy::unwrap_used)]

mod delimited;
mod documents;
mod files;
mod index;
mod json;
mod parquet;
mod path_text;
mod real_data;
mod rewrite;
mod sqlite;
mod support;
