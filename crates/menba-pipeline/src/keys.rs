//! The keys that a map takes. The parser, its hints and the JSON Schema all read the same table.

use serde_json::Value;

/// The keys of one kind of map.
pub struct Keys {
    /// What the map describes, as an error names it.
    pub(crate) of: &'static str,
    pub(crate) required: &'static [&'static str],
    /// Keys that several maps share. They come first.
    pub(crate) shared: Option<&'static Keys>,
    pub(crate) own: &'static [Key],
    /// Of a document that has no schema.
    pub(crate) plain: &'static [&'static [&'static str]],
}

pub(crate) struct Key {
    pub name: &'static str,
    pub meaning: &'static str,
    pub shape: fn() -> Value,
}

impl Keys {
    /// The keys of a map in a document that has no schema.
    pub const fn plain(of: &'static str, groups: &'static [&'static [&'static str]]) -> Self {
        Self {
            of,
            required: &[],
            shared: None,
            own: &[],
            plain: groups,
        }
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &'static Key> {
        let shared = self.shared.into_iter().flat_map(|shared| shared.own);
        shared.chain(self.own)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        let plain = self.plain.iter().flat_map(|group| group.iter().copied());
        self.all().map(|key| key.name).chain(plain)
    }
}

/// Declares a map's keys, each with the shape of its value and its meaning.
macro_rules! keys {
    (
        $table:ident of $of:literal $(, requires $required:expr)? $(, after $shared:ident)?;
        $($name:literal: $shape:expr, $meaning:literal;)*
    ) => {
        pub(crate) static $table: $crate::keys::Keys = $crate::keys::Keys {
            of: $of,
            required: [$(&$required as &[&str],)? &[]][0],
            shared: [$(Some(&$shared),)? None][0],
            own: &[$($crate::keys::Key { name: $name, meaning: $meaning, shape: || $shape },)*],
            plain: &[],
        };
    };
}
pub(crate) use keys;
