//! The ids of graph nodes and entities.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Code, Error, canonical};

/// The UUIDv5 namespace of every id that content defines.
const NAMESPACE: Uuid = uuid::uuid!("0b0f4f6e-5d0c-4c57-9a55-6d656e626131");

/// A UUID: version 5 where content defines the thing, version 4 for an occurrence.
///
/// An endpoint has its owner's id, so one type serves every node class.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Id(Uuid);

impl Id {
    /// An id made once, for an occurrence. It says nothing about what it names.
    pub fn fresh() -> Self {
        Self(Uuid::new_v4())
    }

    /// The UUIDv5 of the identity envelope `{"payload": identity, "profile": profile}`.
    pub fn derived(profile: &str, identity: &impl Serialize) -> Self {
        Self(Uuid::new_v5(
            &NAMESPACE,
            &canonical::envelope(profile, identity),
        ))
    }

    /// The id of an output record that has a key.
    pub fn of_entity(project: &str, entity: &str, key: &[impl AsRef<str>]) -> Self {
        let key: Vec<&str> = key.iter().map(AsRef::as_ref).collect();
        Self::derived("menba-entity-v1", &(project, entity, key))
    }

    /// The id of an output record that has no key, from the digest of its bytes.
    pub fn of_keyless_entity(project: &str, entity: &str, content: crate::Digest) -> Self {
        Self::derived("menba-keyless-entity-v1", &(project, entity, content))
    }

    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(Uuid::from_bytes(bytes))
    }

    pub fn as_bytes(&self) -> &[u8; 16] {
        self.0.as_bytes()
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0.hyphenated().encode_lower(&mut Uuid::encode_buffer()))
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Id {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.parse().map(Self).map_err(|_| {
            Error::input(Code::BadId, format!("{text:?} is not an id"))
                .with_hint("an id is a UUID, as `--json` answers give it")
        })
    }
}
