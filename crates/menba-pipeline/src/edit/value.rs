//! A value to write into the pipeline file, and its text.

use menba_model::yaml::quote;
use menba_records::Decimal;

use crate::yaml::Node;

/// The length past which a map or a list is given a line for each entry, where YAML allows it.
const WIDTH: usize = 100;

#[derive(Debug, Clone)]
pub enum Value {
    /// A key with nothing after it.
    Absent,
    Flag(bool),
    Text(String),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
    /// A map or a list that has a line for each entry, however short it is.
    Lines(Box<Value>),
}

impl Value {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    pub fn map<K: ToString>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        let entries = entries.into_iter();
        Self::Map(entries.map(|(key, it)| (key.to_string(), it)).collect())
    }

    pub fn list(items: &[impl ToString]) -> Self {
        let items = items.iter().map(|item| Self::Text(item.to_string()));
        Self::List(items.collect())
    }

    /// One item needs no brackets.
    pub fn one_or_list(items: &[impl ToString]) -> Self {
        match items {
            [item] => Self::Text(item.to_string()),
            _ => Self::list(items),
        }
    }

    pub fn on_lines(self) -> Self {
        Self::Lines(Box::new(self))
    }

    /// With aliases and merges expanded.
    pub(super) fn of(node: &Node) -> Self {
        if let Ok(text) = node.text() {
            return match text.parse() {
                Ok(flag) if node.is_plain() => Self::Flag(flag),
                _ => Self::text(text),
            };
        }
        let entry =
            |(key, it): &(Node, Node)| (key.text().unwrap_or_default().into(), Self::of(it));
        match node.entries() {
            Ok(entries) if node.is_map() => Self::Map(entries.iter().map(entry).collect()),
            Ok(_) => Self::Absent,
            Err(_) => Self::List(node.items().iter().map(Self::of).collect()),
        }
    }

    /// Whether menba reads both alike, whatever their layout and the order of their keys.
    pub(super) fn means(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Lines(inner), other) | (other, Self::Lines(inner)) => inner.means(other),
            (Self::Absent, Self::Absent) => true,
            (Self::Absent, Self::Map(map)) | (Self::Map(map), Self::Absent) => map.is_empty(),
            (Self::Flag(a), Self::Flag(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::List(a), Self::List(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.means(b))
            }
            (Self::Map(a), Self::Map(b)) => {
                let (a, b) = (sorted(a), sorted(b));
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && a.1.means(&b.1))
            }
            _ => false,
        }
    }

    /// On one line.
    pub fn inline(&self) -> String {
        match self {
            Self::Absent => "{}".into(),
            Self::Flag(flag) => flag.to_string(),
            Self::Text(text) => scalar(text),
            Self::List(items) => {
                let items: Vec<_> = items.iter().map(Self::inline).collect();
                format!("[{}]", items.join(", "))
            }
            Self::Map(entries) if entries.is_empty() => "{}".into(),
            Self::Map(entries) => {
                let entry =
                    |(key, it): &(String, Self)| format!("{}: {}", scalar(key), it.inline());
                let entries: Vec<_> = entries.iter().map(entry).collect();
                format!("{{ {} }}", entries.join(", "))
            }
            Self::Lines(inner) => inner.inline(),
        }
    }

    /// What follows `key:` in a block whose keys stand in `column`. Lines end in `\n`.
    pub(super) fn after_key(&self, key: &str, column: usize, indent: usize) -> String {
        let inline = self.inline();
        let inner = match self {
            Self::Lines(inner) => inner,
            _ if column + key.chars().count() + 2 + inline.chars().count() > WIDTH => self,
            _ => &Self::Absent,
        };
        let margin = " ".repeat(column + indent);
        match inner {
            Self::List(items) if !items.is_empty() => {
                let line = |item: &Self| format!("\n{margin}- {}", item.inline());
                items.iter().map(line).collect()
            }
            Self::Map(entries) if !entries.is_empty() => {
                let line = |(key, value): &(String, Self)| {
                    let value = value.after_key(key, column + indent, indent);
                    format!("\n{margin}{}:{value}", scalar(key))
                };
                entries.iter().map(line).collect()
            }
            _ => format!(" {inline}"),
        }
    }
}

fn sorted(entries: &[(String, Value)]) -> Vec<&(String, Value)> {
    let mut sorted: Vec<_> = entries.iter().collect();
    sorted.sort_by_key(|entry| &entry.0);
    sorted
}

/// A number or a percentage needs no quotes, since menba reads it as it is written.
pub(super) fn scalar(text: &str) -> String {
    let is_number = Decimal::parse(text.strip_suffix('%').unwrap_or(text)).is_some();
    if is_number {
        text.to_owned()
    } else {
        quote(text)
    }
}
