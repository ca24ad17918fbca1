//! One withdrawal: what it takes, and from where.

use std::borrow::Cow;

use indexmap::IndexSet;
use menba_closure::graph::{File, Graph};
use menba_model::{AssertionId, Digest, Result};
use menba_store::Blobs;
use serde::{Deserialize, Serialize};

use super::fingerprints::Fingerprints;
use super::print::Print;
use super::rule::Condition;

pub const KIND: &str = "withdrawal";
pub const LIFT_KIND: &str = "withdrawal_lift";
pub(super) const FORMAT: &str = "menba-withdrawal-v2";

/// The payload of a withdrawal's row. Its reason is not part of it, since this is shared.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Act {
    pub format: String,
    pub made: String,
    /// The key of its fingerprints.
    pub salt: Digest,
    /// What was asked for, and then its known duplicates.
    pub takes: Vec<Take>,
    /// The blob.
    pub fingerprints: Digest,
    /// How many it took when it was made.
    pub records: Option<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Take {
    pub source: String,
    /// The files that it named when it was made, so that it survives a new name for the source.
    pub files: Vec<String>,
    pub what: What,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum What {
    Source,
    File,
    /// Records by the values of these fields.
    Keys(Vec<String>),
    /// Records by all their values.
    Content,
    /// Records by the digest of their bytes, as the first format named those with no key.
    Bytes,
    Where(Vec<Condition<Print>>),
    /// In each file of the source that has the fields.
    SourceWhere(Vec<Condition<Print>>),
}

#[derive(Clone)]
pub struct Withdrawal {
    pub(crate) id: AssertionId,
    pub(crate) reason: String,
    pub(crate) act: Act,
    /// The blob, unless the ledger has it.
    pub(super) unstored: Option<Vec<u8>>,
}

impl Withdrawal {
    pub(super) fn new(
        id: AssertionId,
        made: String,
        salt: Digest,
        takes: Vec<Take>,
        fingerprints: &Fingerprints,
    ) -> Self {
        let blob = fingerprints.to_blob();
        let act = Act {
            format: FORMAT.into(),
            made,
            salt,
            takes,
            fingerprints: Digest::of(&blob),
            records: None,
        };
        Self {
            id,
            reason: String::new(),
            act,
            unstored: Some(blob),
        }
    }

    pub fn id(&self) -> AssertionId {
        self.id
    }

    /// The files that it named when it was made.
    pub fn files(&self) -> Vec<String> {
        let files: IndexSet<&String> = self.act.takes.iter().flat_map(|it| &it.files).collect();
        files.into_iter().cloned().collect()
    }

    pub(super) fn blob(&self, blobs: &Blobs) -> Result<Cow<'_, [u8]>> {
        match &self.unstored {
            Some(blob) => Ok(blob.into()),
            None => blobs
                .read(self.act.fingerprints)
                .map(Cow::Owned)
                .map_err(|error| error.at(format_args!("the withdrawal {}", self.id))),
        }
    }

    pub(crate) fn fingerprints(&self, blobs: &Blobs) -> Result<Fingerprints> {
        Fingerprints::from_blob(&self.blob(blobs)?, self.act.takes.len())
    }
}

/// The payload of the row that lifts a withdrawal.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Lift {
    pub withdrawal: AssertionId,
    pub made: String,
}

pub fn source_name<'a>(graph: &'a Graph, file: &File) -> Option<&'a str> {
    graph.source(file.as_source()?.source)?.name.as_deref()
}
