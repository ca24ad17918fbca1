//! The three YAML files that steer a conversion.

mod index;
mod mapping;
mod source_map;

use std::path::Path;

use menba_model::{Error, Result};

pub(crate) use self::index::{Index, status_iri};
pub(crate) use self::mapping::Mapping;
pub(crate) use self::source_map::{Origin, read_source_map};
use crate::diagnostic::{Warning, malformed};
use crate::sources;
use crate::syntax::{Data, Tree, parse_yaml};

/// One of the files, while it is read.
struct File<'a> {
    path: &'a Path,
    warnings: &'a mut Vec<Warning>,
}

impl File<'_> {
    fn parse(&self, bytes: &[u8]) -> Result<Tree> {
        let text = sources::decode(bytes, None, self.path)?;
        let documents = parse_yaml(&text, self.path)?;
        let mut documents = documents.into_iter().filter(|document| !document.is_null());
        let first = documents.next();
        match documents.next() {
            Some(second) => Err(self.error(&second, "the file holds more than one document")),
            None => Ok(first.unwrap_or(Tree {
                line: 1,
                data: Data::Null,
            })),
        }
    }

    fn error(&self, at: &Tree, cause: impl std::fmt::Display) -> Error {
        malformed(self.path, at.line, cause)
    }

    fn members<'t>(
        &self,
        map: &'t Tree,
    ) -> Result<impl Iterator<Item = (&'t str, &'t Tree)> + use<'t>> {
        match map.is_map() || map.is_null() {
            true => Ok(map.members()),
            false => Err(self.error(map, "expected a map of `key: value` lines")),
        }
    }

    fn text<'t>(&self, value: &'t Tree) -> Result<&'t str> {
        value
            .text()
            .ok_or_else(|| self.error(value, "expected a single value"))
    }

    fn unknown(&mut self, key: &str, at: &Tree) {
        let message = format!("the key `{key}` is unknown, and has no effect");
        self.warnings
            .push(Warning::new(self.path, at.line, message));
    }
}
