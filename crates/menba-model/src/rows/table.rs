//! Tables, columns and values, apart from any database.

use std::marker::PhantomData;

use crate::{
    ArtifactId, AssertionId, CandidateId, DecisionId, Digest, Error, Id, LedgerId, ProposalId,
    Result, RunId, SourceId,
};

/// One row of a table of the contract.
pub trait Row: Sized {
    const TABLE: &'static Table;

    /// In the order of the table's columns.
    fn to_values(&self) -> Vec<Value>;

    /// Gives an integrity error for a value that its column cannot hold.
    fn from_values(values: Vec<Value>) -> Result<Self>;
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Table {
    pub name: &'static str,
    pub columns: &'static [(&'static str, Storage)],
    pub key: &'static [&'static str],
    /// Whether rows may be replaced and deleted. History may not.
    pub replaceable: bool,
    pub inventories: &'static [Inventory],
}

/// A column that says how many rows of another table refer to this row.
#[derive(Debug)]
#[non_exhaustive]
pub struct Inventory {
    pub count: &'static str,
    pub members: &'static str,
    /// The members' columns that name the row.
    pub from: &'static [&'static str],
    /// The row's columns that they name.
    pub to: &'static [&'static str],
}

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Id,
    Text,
    Json,
    Count,
    Flag,
    Digest,
    /// The digest of a stored blob.
    Blob,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Value {
    Null,
    Count(u64),
    Text(String),
}

/// A column of the row type `R` that holds a `T`.
pub struct Column<R, T> {
    name: &'static str,
    types: PhantomData<fn(R) -> T>,
}

impl<R, T> Column<R, T> {
    pub(super) const fn named(name: &'static str) -> Self {
        Self {
            name,
            types: PhantomData,
        }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }
}

/// A type that a column can hold.
pub trait Field: Sized {
    fn to_value(&self) -> Value;
    fn from_value(value: Value) -> Option<Self>;
}

pub(super) fn field<T: Field>(value: Option<Value>, table: &str, column: &str) -> Result<T> {
    value.and_then(T::from_value).ok_or_else(|| {
        Error::integrity(format!(
            "the ledger's `{table}.{column}` holds a value of another type"
        ))
        .with_hint("restore the ledger from a backup")
    })
}

impl Field for String {
    fn to_value(&self) -> Value {
        Value::Text(self.clone())
    }

    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Text(text) => Some(text),
            Value::Null | Value::Count(_) => None,
        }
    }
}

impl Field for u64 {
    fn to_value(&self) -> Value {
        Value::Count(*self)
    }

    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Count(count) => Some(count),
            Value::Null | Value::Text(_) => None,
        }
    }
}

impl Field for bool {
    fn to_value(&self) -> Value {
        Value::Count(u64::from(*self))
    }

    fn from_value(value: Value) -> Option<Self> {
        u64::from_value(value)
            .filter(|flag| *flag <= 1)
            .map(|flag| flag == 1)
    }
}

macro_rules! stored_as_text {
    ($($type:ty),*) => {$(
        impl Field for $type {
            fn to_value(&self) -> Value {
                Value::Text(self.to_string())
            }

            fn from_value(value: Value) -> Option<Self> {
                String::from_value(value)?.parse().ok()
            }
        }
    )*};
}

stored_as_text! { Digest, Id, ArtifactId, AssertionId, CandidateId, DecisionId, LedgerId, ProposalId, RunId, SourceId }

impl<T: Field> Field for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_value)
    }

    fn from_value(value: Value) -> Option<Self> {
        match value {
            Value::Null => Some(None),
            value => T::from_value(value).map(Some),
        }
    }
}
