//! Canonical JSON and root envelopes.
//!
//! Numbers are integers, keys are in code-point order, strings are escaped as in RFC 8785 and never
//! normalized, and there is no white space.

use std::fmt;

use serde::de::{DeserializeOwned, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::{Code, Digest, Error, MerkleTree, Result};

/// The name of this serialization.
pub const PROFILE: &str = "munderecat-canonical-json-sha256-v1";

/// The canonical bytes of a value of one of menba's own types.
///
/// # Panics
/// If the value holds a float or a map whose keys are not text. Use [`parse`] on outside input.
pub fn to_vec(value: &impl Serialize) -> Vec<u8> {
    let value = serde_json::to_value(value).expect("stored types have text keys");
    let mut bytes = Vec::with_capacity(256);
    write(&value, &mut bytes);
    bytes
}

/// As [`to_vec`], as text.
pub fn to_string(value: &impl Serialize) -> String {
    String::from_utf8(to_vec(value)).expect("JSON is UTF-8")
}

fn write(value: &Value, out: &mut Vec<u8>) {
    match value {
        Value::Array(items) => {
            out.push(b'[');
            for (position, item) in items.iter().enumerate() {
                if position > 0 {
                    out.push(b',');
                }
                write(item, out);
            }
            out.push(b']');
        }
        Value::Object(members) => {
            // Sorted here, because any dependency can switch `serde_json` to insertion order.
            let mut members: Vec<_> = members.iter().collect();
            members.sort_unstable_by_key(|(key, _)| *key);
            out.push(b'{');
            for (position, (key, member)) in members.into_iter().enumerate() {
                if position > 0 {
                    out.push(b',');
                }
                write_scalar(key, out);
                out.push(b':');
                write(member, out);
            }
            out.push(b'}');
        }
        scalar => {
            assert!(!scalar.is_f64(), "stored types hold no floats");
            write_scalar(scalar, out);
        }
    }
}

fn write_scalar(scalar: &impl Serialize, out: &mut Vec<u8>) {
    serde_json::to_writer(out, scalar).expect("writing a scalar to memory cannot fail");
}

/// Reads JSON that has a canonical form: it refuses floats, repeated keys and nesting past 128.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let bad = |cause: serde_json::Error| Error::input(Code::BadJson, cause.to_string());
    let Strict(value) = serde_json::from_slice(bytes).map_err(bad)?;
    T::deserialize(value).map_err(bad)
}

/// The canonical bytes of `{"payload": payload, "profile": profile}`.
pub fn envelope(profile: &str, payload: &impl Serialize) -> Vec<u8> {
    #[derive(Serialize)]
    struct Envelope<'a, T> {
        payload: &'a T,
        profile: &'a str,
    }
    to_vec(&Envelope { payload, profile })
}

/// The root of one value: the SHA-256 of its [`envelope`].
pub fn root(profile: &str, payload: &impl Serialize) -> Digest {
    Digest::of(&envelope(profile, payload))
}

/// The root of an ordered inventory: the [`root`] of its count and of the RFC 6962 tree over its
/// members' canonical bytes.
pub fn inventory_root(profile: &str, members: impl IntoIterator<Item = impl Serialize>) -> Digest {
    let mut tree = MerkleTree::new();
    let mut count = 0_u64;
    for member in members {
        tree.push(&to_vec(&member));
        count += 1;
    }
    counted_root(profile, count, tree.root())
}

/// The [`root`] of `{"count": count, "tree": tree}`.
pub fn counted_root(profile: &str, count: u64, tree: Digest) -> Digest {
    root(
        profile,
        &serde_json::json!({ "count": count, "tree": tree }),
    )
}

struct Strict(Value);

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StrictVisitor).map(Self)
    }
}

struct StrictVisitor;

impl<'de> Visitor<'de> for StrictVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON whose numbers are 64-bit integers")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Strict(item)) = access.next_element()? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut members = serde_json::Map::new();
        while let Some((key, Strict(value))) = access.next_entry::<String, _>()? {
            if members.contains_key(&key) {
                return Err(serde::de::Error::custom(format!(
                    "the key {key:?} is repeated"
                )));
            }
            members.insert(key, value);
        }
        Ok(Value::Object(members))
    }
}
