//! A YAML or JSON value. Scalars stay the text that was written.

use indexmap::IndexMap;

#[derive(Debug, Clone)]
pub(crate) struct Tree {
    /// For a member of a map, the line of its key.
    pub line: u32,
    pub data: Data,
}

#[derive(Debug, Clone)]
pub(crate) enum Data {
    Null,
    Text(String),
    List(Vec<Tree>),
    Map(IndexMap<String, Tree>),
}

impl Tree {
    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.data, Data::Map(_))
    }

    pub fn text(&self) -> Option<&str> {
        match &self.data {
            Data::Text(text) => Some(text),
            _ => None,
        }
    }

    /// A member that is present and not null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        match &self.data {
            Data::Map(members) => members.get(key).filter(|member| !member.is_null()),
            _ => None,
        }
    }

    pub fn text_of(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    /// The members that are not null.
    pub fn members(&self) -> impl Iterator<Item = (&str, &Self)> {
        let members = match &self.data {
            Data::Map(members) => Some(members),
            _ => None,
        };
        let members = members.into_iter().flatten();
        members
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.as_str(), value))
    }

    /// The items of a list. Any other value is a list of itself.
    pub fn items(&self) -> &[Self] {
        match &self.data {
            Data::Null => &[],
            Data::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn items_of(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    /// Whether it holds no text at any depth.
    pub fn is_blank(&self) -> bool {
        match &self.data {
            Data::Null => true,
            Data::Text(text) => text.is_empty(),
            Data::List(items) => items.iter().all(Self::is_blank),
            Data::Map(members) => members.values().all(Self::is_blank),
        }
    }
}
