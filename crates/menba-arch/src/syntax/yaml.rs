use std::collections::HashMap;
use std::path::Path;

use indexmap::IndexMap;
use menba_model::Result;
use serde_saphyr::granit_parser::{ErrorKind, Event, Parser, ScalarStyle, StrInput};

use super::{Data, Tree};
use crate::diagnostic::{malformed, past_limit, too_deep};
use crate::{MAX_DEPTH, MAX_EXPANSION};

/// Every document of the text, empty ones too, with aliases and merge keys resolved.
pub(crate) fn parse_yaml(text: &str, file: &Path) -> Result<Vec<Tree>> {
    let mut reader = Reader {
        parser: Parser::new_from_str(text),
        file,
        anchors: HashMap::new(),
        copied: 0,
    };
    let mut documents = Vec::new();
    while let Some(document) = reader.value(0)? {
        documents.push(document);
    }
    Ok(documents)
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    file: &'a Path,
    anchors: HashMap<usize, Tree>,
    /// The bytes that anchors and aliases have cost.
    copied: usize,
}

impl Reader<'_> {
    /// The next value, or `None` at the end of the enclosing list, map or stream.
    fn value(&mut self, depth: usize) -> Result<Option<Tree>> {
        while let Some(next) = self.parser.next() {
            let (event, span) = next.map_err(|cause| {
                let line = cause.marker().line() as u32;
                match cause.kind() {
                    ErrorKind::RecursionLimitExceeded => too_deep(self.file, line),
                    _ => malformed(self.file, line, cause.info()),
                }
            })?;
            let line = span.start.line() as u32;
            if depth > MAX_DEPTH {
                return Err(too_deep(self.file, line));
            }
            let (data, anchor) = match event {
                Event::Scalar {
                    value,
                    style,
                    anchor_id,
                    ..
                } => {
                    // A document that spells out its null is a record, and an empty one is not.
                    let is_spelled_document =
                        depth == 0 && span.start.index() < span.end.index() && !value.is_empty();
                    let is_null = !is_spelled_document
                        && matches!(style, ScalarStyle::Plain { .. })
                        && matches!(&*value, "" | "~" | "null" | "Null" | "NULL");
                    (
                        if is_null {
                            Data::Null
                        } else {
                            Data::Text(value.into_owned())
                        },
                        anchor_id,
                    )
                }
                Event::SequenceStart { anchor_id, .. } => {
                    let mut items = Vec::new();
                    while let Some(item) = self.value(depth + 1)? {
                        items.push(item);
                    }
                    (Data::List(items), anchor_id)
                }
                Event::MappingStart { anchor_id, .. } => {
                    (Data::Map(self.members(depth + 1)?), anchor_id)
                }
                Event::Alias { anchor_id, .. } => {
                    let Some(anchored) = self.anchors.get(&anchor_id) else {
                        return Err(malformed(
                            self.file,
                            line,
                            "an alias is inside its own anchor",
                        ));
                    };
                    let copy = anchored.clone();
                    self.charge(&copy, line, depth)?;
                    (copy.data, 0)
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => return Ok(None),
                _ => continue,
            };
            let tree = Tree { line, data };
            if anchor != 0 {
                self.charge(&tree, line, depth)?;
                self.anchors.insert(anchor, tree.clone());
            }
            return Ok(Some(tree));
        }
        Ok(None)
    }

    fn members(&mut self, depth: usize) -> Result<IndexMap<String, Tree>> {
        let mut members = IndexMap::new();
        let mut merged = Vec::new();
        while let Some(key) = self.value(depth)? {
            let line = key.line;
            let data = self.value(depth)?.map_or(Data::Null, |value| value.data);
            let name = match key.data {
                Data::Text(name) => name,
                Data::Null => String::new(),
                _ => {
                    return Err(malformed(
                        self.file,
                        line,
                        "a key is a list or a map; is a template left unquoted?",
                    ));
                }
            };
            if name == "<<" {
                merged.push(Tree { line, data });
            } else if members.contains_key(&name) {
                return Err(malformed(
                    self.file,
                    line,
                    format!("the key `{name}` is repeated"),
                ));
            } else {
                members.insert(name, Tree { line, data });
            }
        }
        for (name, value) in merged.iter().flat_map(Tree::items).flat_map(Tree::members) {
            members
                .entry(name.to_owned())
                .or_insert_with(|| value.clone());
        }
        Ok(members)
    }

    fn charge(&mut self, copy: &Tree, line: u32, depth: usize) -> Result<()> {
        self.copied += size_of::<Tree>() + copy.text().map_or(0, str::len);
        if self.copied > MAX_EXPANSION {
            return Err(past_limit(
                self.file,
                line,
                "aliases expand past the limit of 16 MiB",
            ));
        }
        if depth > MAX_DEPTH {
            return Err(too_deep(self.file, line));
        }
        match &copy.data {
            Data::List(items) => items
                .iter()
                .try_for_each(|item| self.charge(item, line, depth + 1)),
            Data::Map(members) => members.iter().try_for_each(|(name, value)| {
                self.copied += name.len();
                self.charge(value, line, depth + 1)
            }),
            Data::Null | Data::Text(_) => Ok(()),
        }
    }
}
