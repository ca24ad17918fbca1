//! The ids of graph nodes and entities.

#![warn(missing_docs)]

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Code, Error, canonical};

/// The UUIDv5 namespace of every id that content defines.
const NAMESPACE: Uuid = uuid::uuid!("0b0f4f6e-5d0c-4c57-9a55-6d656e626131");

/// A UUID: version 5 where content defines the thing, version 4 for an occurrence.
///
/// This is the id of any node, as an edge or `show` names it. Where the kind is known, the id has
/// a type of its own, such as [`FileId`].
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

    /// The UUID with these bytes.
    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(Uuid::from_bytes(bytes))
    }

    /// Its 16 bytes.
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

/// Declares ids of one kind each. They are stored, printed and parsed as an [`Id`] is.
macro_rules! typed_ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(Id);

        impl $name {
            /// See [`Id::fresh`].
            pub fn fresh() -> Self {
                Self(Id::fresh())
            }

            /// See [`Id::derived`].
            pub fn derived(profile: &str, identity: &impl Serialize) -> Self {
                Self(Id::derived(profile, identity))
            }

            /// Takes the id of any node for one of this kind. Nothing checks that it is.
            pub const fn from_untyped(id: Id) -> Self {
                Self(id)
            }
        }

        impl From<$name> for Id {
            fn from(id: $name) -> Self {
                id.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.0, f)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.0, f)
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                text.parse().map(Self)
            }
        }
    )*};
}

typed_ids! {
    /// Bytes that a source holds or a run wrote, however they are read.
    ArtifactId,
    /// A statement by a person or the project.
    AssertionId,
    /// A release candidate.
    CandidateId,
    /// The decision on a curation proposal.
    DecisionId,
    /// An artifact read as records. Two tables of one database are two files of one artifact.
    FileId,
    /// A ledger.
    LedgerId,
    /// A curation proposal, through all its revisions.
    ProposalId,
    /// One run of a step.
    RunId,
    /// One release of a source.
    SourceId,
    /// An access token. It is not the secret.
    TokenId,
}
