//! The ledger's rows, generated from the contract, and what a store needs to know of them.

mod table;

pub use table::{Column, Field, Inventory, Row, Storage, Table, Value};

use crate::{
    ArtifactId, AssertionId, CandidateId, DecisionId, Digest, Id, LedgerId, ProposalId, Result,
    RunId, SourceId, vocabulary,
};

macro_rules! words {
    ($($name:ident: $words:ident,)*) => {
        $(impl Field for vocabulary::$words {
            fn to_value(&self) -> Value {
                Value::Text(self.as_str().into())
            }

            fn from_value(value: Value) -> Option<Self> {
                String::from_value(value)?.parse().ok()
            }
        })*

        /// Each vocabulary of the contract, as the code knows it.
        pub(crate) fn vocabularies() -> Vec<(&'static str, Vec<&'static str>)> {
            vec![$((
                stringify!($name),
                vocabulary::$words::ALL.iter().map(|word| word.as_str()).collect(),
            )),*]
        }
    };
}

macro_rules! rows {
    ($(
        $(#[$doc:meta])*
        $row:ident = $name:literal { $($constant:ident $field:ident: $type:ty = $storage:ident,)* }
        key $key:tt replaceable $replaceable:literal
        inventories [$(($count:literal, $members:literal, $from:tt, $to:tt)),*];
    )*) => {
        /// Every table, each after those that it refers to.
        pub const TABLES: &[&Table] = &[$($row::TABLE),*];

        $(
            $(#[$doc])*
            #[derive(Debug, Clone, PartialEq, Eq)]
            pub struct $row {
                $(pub $field: $type,)*
            }

            impl $row {
                $(pub const $constant: Column<Self, $type> = Column::named(stringify!($field));)*
            }

            impl Row for $row {
                const TABLE: &'static Table = &Table {
                    name: $name,
                    columns: &[$((stringify!($field), Storage::$storage)),*],
                    key: &$key,
                    replaceable: $replaceable,
                    inventories: &[$(
                        Inventory { count: $count, members: $members, from: &$from, to: &$to }
                    ),*],
                };

                fn to_values(&self) -> Vec<Value> {
                    vec![$(self.$field.to_value()),*]
                }

                fn from_values(values: Vec<Value>) -> Result<Self> {
                    let mut values = values.into_iter();
                    Ok(Self {
                        $($field: table::field(values.next(), $name, stringify!($field))?,)*
                    })
                }
            }
        )*
    };
}

include!("generated.rs");
