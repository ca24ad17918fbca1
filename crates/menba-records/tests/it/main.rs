//! The formats, through `Dataset`.

#![allow(clippy::unwrap_used)]

mod delimited;
mod documents;
mod files;
mod index;
mod json;
mod parquet;
mod real_data;
mod rewrite;
mod sqlite;
mod support;
