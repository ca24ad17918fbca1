//! The shape of the contract file.

use indexmap::IndexMap;
use serde::Deserialize;

use crate::{Code, Digest, Error, Result, canonical};

pub(super) type Names = Vec<String>;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Contract {
    pub name: String,
    pub version: u64,
    pub canonical: IndexMap<String, String>,
    pub vocabularies: IndexMap<String, Names>,
    pub endpoints: Endpoints,
    pub role_pairs: IndexMap<String, RolePair>,
    pub relations: IndexMap<String, Relation>,
    pub operational: IndexMap<String, Relation>,
    pub root_envelopes: IndexMap<String, Envelope>,
    pub public: Public,
    pub blocking_sets: Names,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Endpoints {
    pub identity: String,
    pub kinds: IndexMap<String, Endpoint>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Endpoint {
    pub owner: String,
    pub owner_fields: Names,
    pub bridge: String,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RolePair {
    pub from: Names,
    pub to: Names,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Relation {
    #[cfg_attr(not(test), expect(dead_code, reason = "only the generators read it"))]
    pub about: String,
    pub permanence: String,
    pub authority: String,
    pub writers: Names,
    pub columns: IndexMap<String, ColumnType>,
    #[serde(default)]
    pub key: Names,
    #[serde(default)]
    pub identity: Names,
    #[serde(default)]
    pub unique: Vec<Names>,
    #[serde(default)]
    pub indexes: Vec<Names>,
    #[serde(default)]
    pub references: Vec<Reference>,
    pub variants: Option<Variants>,
    #[serde(default)]
    pub checks: IndexMap<String, String>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(from = "String")]
pub(super) struct ColumnType {
    pub base: String,
    pub nullable: bool,
}

impl From<String> for ColumnType {
    fn from(text: String) -> Self {
        let base = text.strip_suffix('?');
        Self {
            nullable: base.is_some(),
            base: base.unwrap_or(&text).to_owned(),
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Reference {
    pub from: Names,
    pub to: String,
    pub key: Names,
    #[serde(default)]
    pub requires: IndexMap<String, String>,
    pub counted_by: Option<String>,
    /// Only `restrict`, the default, is accepted.
    pub on_delete: Option<String>,
}

/// For each word of the column `by`, the optional columns that are present. The others are null.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Variants {
    pub by: String,
    pub cases: IndexMap<String, Names>,
}

/// The preimage of a root.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Envelope {
    pub shape: String,
    /// The members of the value, or of each item of the inventory.
    pub fields: Names,
    /// How an inventory's items are ordered.
    pub order: Option<String>,
    /// The columns, as `relation.column`, that hold this root.
    #[serde(default)]
    pub binds: Names,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Public {
    pub default: String,
    pub allow: IndexMap<String, Names>,
    pub never: Names,
    pub leak_classes: Names,
}

impl Contract {
    pub fn parse(text: &str) -> Result<Self> {
        from_yaml(text)
    }

    /// The root of all that the file says, whatever its layout and comments.
    pub fn root_of(text: &str) -> Result<Digest> {
        let json = from_yaml::<serde_json::Value>(text)?.to_string();
        let value: serde_json::Value = canonical::parse(json.as_bytes())?;
        Ok(canonical::root("menba-contract-v1", &value))
    }

    pub fn tables(&self) -> impl Iterator<Item = (&String, &Relation)> {
        self.relations.iter().chain(&self.operational)
    }

    pub fn table(&self, name: &str) -> Option<&Relation> {
        self.relations.get(name).or(self.operational.get(name))
    }
}

pub(super) fn from_yaml<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    serde_saphyr::from_str(text).map_err(|cause| {
        Error::input(Code::BadContract, cause.to_string())
            .with_hint("compare the file with the output of `menba contract --print`")
            .caused_by(cause)
    })
}
