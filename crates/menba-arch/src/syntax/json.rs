use std::path::Path;

use indexmap::IndexMap;
use menba_model::Result;
use serde_json::value::RawValue;

use super::{Data, Lines, Tree};
use crate::MAX_DEPTH;
use crate::diagnostic::{malformed, too_deep};

pub(crate) fn parse_json(text: &str, file: &Path) -> Result<Tree> {
    let root =
        serde_json::from_str(text).map_err(|cause| malformed(file, cause.line() as u32, cause))?;
    let lines = Lines::new(text);
    Document { text, file, lines }.tree(root, 0)
}

struct Document<'a> {
    text: &'a str,
    file: &'a Path,
    lines: Lines,
}

impl Document<'_> {
    /// A raw value is a slice of the text, which is how it knows its line.
    fn tree(&self, value: &RawValue, depth: usize) -> Result<Tree> {
        let json = value.get();
        let line = self
            .lines
            .at(json.as_ptr().addr() - self.text.as_ptr().addr());
        if depth > MAX_DEPTH {
            return Err(too_deep(self.file, line));
        }
        let fail = |cause| malformed(self.file, line, cause);
        let data = match json.as_bytes().first() {
            Some(b'{') => {
                let members: IndexMap<String, &RawValue> =
                    serde_json::from_str(json).map_err(fail)?;
                let member = |(key, value)| Ok((key, self.tree(value, depth + 1)?));
                Data::Map(members.into_iter().map(member).collect::<Result<_>>()?)
            }
            Some(b'[') => {
                let items: Vec<&RawValue> = serde_json::from_str(json).map_err(fail)?;
                let items = items.into_iter().map(|item| self.tree(item, depth + 1));
                Data::List(items.collect::<Result<_>>()?)
            }
            Some(b'"') => Data::Text(serde_json::from_str(json).map_err(fail)?),
            Some(b'n') => Data::Null,
            _ => Data::Text(json.to_owned()),
        };
        Ok(Tree { line, data })
    }
}
