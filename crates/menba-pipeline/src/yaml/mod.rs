//! YAML as a tree whose scalars are text as written and whose nodes know their line.

mod parse;

use std::collections::HashSet;
use std::fmt::Display;
use std::rc::Rc;

use indexmap::IndexMap;
use menba_model::{Code, Error, Result, likeness, nearest};
pub use parse::parse;

use crate::FILE_NAME;
use crate::keys::Keys;

pub const SIZE_LIMIT: usize = 16 << 20;

#[derive(Debug, Clone)]
pub struct Node {
    line: usize,
    /// A scalar with no quotes.
    plain: bool,
    /// Aliases share their anchor's value.
    value: Rc<Value>,
}

#[derive(Debug)]
enum Value {
    /// Nothing is written.
    Absent,
    Text(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

pub(super) fn error_at(line: usize, message: impl Display, hint: impl Into<String>) -> Error {
    Error::input(
        Code::InvalidPipeline,
        format!("{FILE_NAME}, line {line}: {message}"),
    )
    .with_hint(hint)
}

/// An error of this module, for a document that is not the pipeline file.
pub fn in_document(error: &Error, name: &str, code: Code) -> Error {
    let message = error.message().replacen(FILE_NAME, name, 1);
    Error::input(code, message).with_hint(error.hint().unwrap_or_default())
}

/// Refuses a name that is not fit for a command line and a URL.
pub fn require_name(name: &str) -> Result<()> {
    let is_allowed = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
    if name.len() <= 128 && name.starts_with(char::is_alphanumeric) && name.chars().all(is_allowed)
    {
        return Ok(());
    }
    Err(Error::input(Code::BadName, format!("`{name}` cannot be a name")).with_hint(
        "use at most 128 bytes of letters, digits, `-`, `_` and `.`, and begin with a letter or a digit",
    ))
}

impl Node {
    fn new(line: usize, value: Value) -> Self {
        Self {
            line,
            plain: false,
            value: Rc::new(value),
        }
    }

    pub fn line(&self) -> usize {
        self.line
    }

    pub fn error(&self, message: impl Display, hint: impl Into<String>) -> Error {
        error_at(self.line, message, hint)
    }

    /// An error for text that is none of `known`. It suggests the nearest, if one is near.
    pub fn unknown(
        &self,
        message: impl Display,
        known: impl IntoIterator<Item = impl AsRef<str>>,
        cure: &str,
    ) -> Error {
        let text = self.text().unwrap_or_default();
        match nearest(text, known).filter(|name| likeness(text, name.as_ref()) >= 0.6) {
            Some(nearest) => {
                let nearest = nearest.as_ref();
                self.error(message, format!("did you mean `{nearest}`? If not, {cure}"))
            }
            None => self.error(message, cure),
        }
    }

    pub fn is(&self, word: &str) -> bool {
        matches!(&*self.value, Value::Text(text) if text == word)
    }

    pub fn is_plain(&self) -> bool {
        self.plain
    }

    pub fn is_map(&self) -> bool {
        matches!(*self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(*self.value, Value::List(_))
    }

    pub fn text(&self) -> Result<&str> {
        match &*self.value {
            Value::Text(text) => Ok(text),
            Value::Absent => {
                Err(self.error("a value is missing", "write the value, or remove its key"))
            }
            Value::List(_) | Value::Map(_) => Err(self.error(
                "one value is expected here, not a list or a map",
                "put quotes around text that holds `: ` or begins with `[` or `{`",
            )),
        }
    }

    /// Text that is not blank.
    pub fn string(&self) -> Result<String> {
        match self.text()? {
            blank if blank.trim().is_empty() => {
                Err(self.error("the value is blank", "write the value, or remove its key"))
            }
            text => Ok(text.to_owned()),
        }
    }

    /// The name of a project, source, step, release or assertion.
    pub fn name(&self) -> Result<String> {
        let name = self.text()?;
        require_name(name).map_err(|bad| self.error(&bad, bad.hint().unwrap_or_default()))?;
        Ok(name.to_owned())
    }

    pub fn flag(&self) -> Result<bool> {
        match self.text()? {
            "true" | "True" | "TRUE" => Ok(true),
            "false" | "False" | "FALSE" => Ok(false),
            other => Err(self.error(
                format!("`{other}` is neither true nor false"),
                "write `true` or `false`",
            )),
        }
    }

    pub fn word<T: Copy + Display>(&self, choices: &[T]) -> Result<T> {
        let text = self.text()?;
        let words: Vec<String> = choices.iter().map(T::to_string).collect();
        match words.iter().position(|word| word == text) {
            Some(found) => Ok(choices[found]),
            None => {
                let cure = format!("use one of: {}", words.join(", "));
                Err(self.unknown(format!("`{text}` is not known here"), &words, &cure))
            }
        }
    }

    /// A list's items. Any other value is a list of one.
    pub fn items(&self) -> &[Node] {
        match &*self.value {
            Value::Absent => &[],
            Value::List(items) => items,
            Value::Text(_) | Value::Map(_) => std::slice::from_ref(self),
        }
    }

    /// One or more distinct fields.
    pub fn field_names(&self) -> Result<Vec<String>> {
        let mut seen = HashSet::new();
        for item in self.items() {
            let name = item.text()?;
            if !seen.insert(name) {
                return Err(item.error(format!("the field `{name}` is listed twice"), "remove one"));
            }
        }
        if seen.is_empty() {
            return Err(self.error("no field is named", "name a field, or remove the key"));
        }
        self.items()
            .iter()
            .map(|item| Ok(item.text()?.to_owned()))
            .collect()
    }

    pub fn entries(&self) -> Result<&[(Node, Node)]> {
        match &*self.value {
            Value::Map(entries) => Ok(entries),
            Value::Absent => Ok(&[]),
            Value::Text(_) | Value::List(_) => Err(self.error(
                "a map is expected here",
                "write `NAME: VALUE` entries, with a space after each colon and no `-` before them",
            )),
        }
    }

    /// A map that has only these keys.
    pub fn fields(&self, keys: &'static Keys) -> Result<Fields<'_>> {
        let entries = self.entries()?;
        for (key, _) in entries {
            let name = key.text()?;
            if !keys.names().any(|known| known == name) {
                let nearest = nearest(name, keys.names()).unwrap_or_default();
                let known = keys.names().collect::<Vec<_>>().join(", ");
                return Err(key.error(
                    format!("{} has no key `{name}`", keys.of),
                    format!(
                        "the nearest known key is `{nearest}`; {} takes: {known}",
                        keys.of
                    ),
                ));
            }
        }
        Ok(Fields {
            node: self,
            entries,
            keys,
        })
    }
}

pub struct Fields<'a> {
    node: &'a Node,
    entries: &'a [(Node, Node)],
    keys: &'static Keys,
}

impl<'a> Fields<'a> {
    pub fn get(&self, key: &str) -> Option<&'a Node> {
        debug_assert!(
            self.keys.names().any(|known| known == key),
            "`{key}` is in the table"
        );
        let entry = self.entries.iter().find(|(name, _)| name.is(key));
        entry.map(|(_, value)| value)
    }

    pub fn require(&self, key: &str) -> Result<&'a Node> {
        let missing = || {
            self.node.error(
                format!("{} needs `{key}`", self.keys.of),
                format!("add `{key}`"),
            )
        };
        self.get(key).ok_or_else(missing)
    }

    /// Fails on the first of `keys` that is there.
    pub fn refuse(&self, keys: &[&str], why: &str) -> Result<()> {
        match keys.iter().find_map(|key| Some((key, self.get(key)?))) {
            Some((key, node)) => {
                Err(node.error(format!("`{key}` {why}"), format!("remove `{key}`")))
            }
            None => Ok(()),
        }
    }

    pub fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(&'a Node) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn items(&self, key: &str) -> &'a [Node] {
        self.get(key).map_or(&[], Node::items)
    }

    pub fn each<T>(&self, key: &str, read: impl FnMut(&'a Node) -> Result<T>) -> Result<Vec<T>> {
        self.items(key).iter().map(read).collect()
    }

    pub fn entries(&self, key: &str) -> Result<&'a [(Node, Node)]> {
        self.get(key).map_or(Ok(&[]), Node::entries)
    }

    /// A map whose keys are names.
    pub fn named<T>(
        &self,
        key: &str,
        mut read: impl FnMut(&str, &'a Node) -> Result<T>,
    ) -> Result<IndexMap<String, T>> {
        self.by_file(key, Node::name, |name, _, node| read(name, node))
    }

    /// A map in which two spellings, such as `a.csv` and `./a.csv`, may be one key.
    pub fn by_file<T>(
        &self,
        key: &str,
        name_of: impl Fn(&Node) -> Result<String>,
        mut read: impl FnMut(&str, &'a Node, &'a Node) -> Result<T>,
    ) -> Result<IndexMap<String, T>> {
        let mut map = IndexMap::new();
        for (key, node) in self.entries(key)? {
            let name = name_of(key)?;
            if map.contains_key(&name) {
                return Err(key.error(format!("the key `{name}` is repeated"), "remove one"));
            }
            let value = read(&name, key, node)?;
            map.insert(name, value);
        }
        Ok(map)
    }
}
