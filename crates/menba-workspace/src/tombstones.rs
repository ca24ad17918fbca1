//! The blobs that an erasure removed, and what stands in for each.

use std::collections::HashMap;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use menba_closure::graph::{BlobKind, BlobRef};
use menba_model::rows::Tombstone;
use menba_model::{AssertionId, Digest, Error, Result, canonical};
use menba_records::{ByteSource, Bytes, Profile, RecordSet, Row};
use menba_store::{Blobs, Ledger, Select};
use serde::{Deserialize, Serialize};

/// The kind of the assertion that a tombstone names.
pub const ERASURE_KIND: &str = "erasure";

/// What is left of an erased blob: the `remains` of its tombstone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Remains {
    /// Of a document: the same, with the erased text marked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redacted: Option<Digest>,
    /// Of a data file: one for each way in which it was read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub readings: Vec<Reading>,
}

/// An erased data file, as one profile cuts it into records.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reading {
    /// The profile.
    pub profile: Profile,
    /// The records that are gone, numbered within the part.
    pub gaps: Vec<Gap>,
    /// The file without them, in its own format. Absent if no clean copy could be made.
    pub copy: Option<Digest>,
    /// The other records. Absent if there are none.
    pub rest: Option<Rest>,
}

/// Records that one erasure took for one withdrawal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gap {
    /// The erasure.
    pub erasure: AssertionId,
    /// The withdrawal that took them. Absent for records that were only made from withdrawn ones.
    pub withdrawal: Option<AssertionId>,
    /// The first and last row of each stretch.
    pub rows: Vec<(Row, Row)>,
}

/// The records that outlive an erasure.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rest {
    /// The reading's copy, or else the records' logical bytes alone.
    pub blob: Digest,
    /// Its record index.
    pub index: Option<Digest>,
    /// How it is read.
    pub profile: Profile,
    /// The original's columns, if it had any.
    pub columns: Option<Vec<String>>,
}

impl Remains {
    /// The blobs that stand in for the erased one.
    pub fn blobs(&self) -> Vec<BlobRef<'static>> {
        const OF: &str = "what an erasure left";
        let Self { redacted, readings } = self;
        let mut blobs = Vec::from_iter(BlobKind::Document.of("redacted copy", *redacted));
        for Reading {
            profile: _,
            gaps: _,
            copy,
            rest,
        } in readings
        {
            blobs.extend(BlobKind::Data.of(OF, *copy));
            if let Some(Rest {
                blob,
                index,
                profile: _,
                columns: _,
            }) = rest
            {
                blobs.extend(BlobKind::Data.of(OF, [*blob]));
                blobs.extend(BlobKind::Index.of(OF, *index));
            }
        }
        blobs
    }
}

impl Reading {
    /// All the rows that are gone.
    pub fn erased(&self) -> RecordSet {
        let stretches = self.gaps.iter().flat_map(|gap| &gap.rows);
        RecordSet::from_stretches(stretches.copied())
    }
}

/// Every tombstone of a ledger.
#[derive(Debug, Default)]
pub struct Tombstones(HashMap<Digest, (AssertionId, Remains)>);

impl Tombstones {
    /// Reads them.
    pub fn load(ledger: &Ledger) -> Result<Self> {
        let read = |row: Tombstone| {
            let remains = canonical::parse(row.remains.as_bytes()).map_err(|cause| {
                Error::integrity(format!("the tombstone of {} is unreadable", row.blob))
                    .caused_by(cause)
            })?;
            Ok((row.blob, (row.erasure_id, remains)))
        };
        let rows = ledger.select(Select::all())?.into_iter();
        rows.map(read).collect::<Result<_>>().map(Self)
    }

    /// Whether an erasure removed this blob.
    pub fn has(&self, blob: Digest) -> bool {
        self.0.contains_key(&blob)
    }

    /// Whether an erasure removed any of these.
    pub fn has_any<'a>(&self, blobs: impl IntoIterator<Item = BlobRef<'a>>) -> bool {
        !self.0.is_empty() && blobs.into_iter().any(|blob| self.has(blob.digest))
    }

    /// Every erased blob.
    pub fn blobs(&self) -> impl Iterator<Item = Digest> {
        self.0.keys().copied()
    }

    /// What is left of the blob, if it is erased.
    pub fn remains(&self, blob: Digest) -> Option<&Remains> {
        self.0.get(&blob).map(|(_, remains)| remains)
    }

    /// What is left of a data file that was read in this way.
    pub fn reading(&self, blob: Digest, profile: &Profile) -> Option<&Reading> {
        let mut readings = self.remains(blob)?.readings.iter();
        readings.find(|reading| reading.profile == *profile)
    }

    /// A blob, or its redacted copy. If it is erased and has none, any reading of it fails.
    pub fn open(&self, blobs: &Blobs, blob: Digest, name: &str) -> Result<Bytes> {
        match self.0.get(&blob) {
            None => blobs.open(blob),
            Some((
                _,
                Remains {
                    redacted: Some(copy),
                    ..
                },
            )) => blobs.open(*copy),
            Some((erasure, _)) => Ok(Arc::new(Gone(erased(format_args!("`{name}`"), *erasure)))),
        }
    }

    /// Fails with `evidence_unavailable` if the blob is erased. `what` names it.
    pub fn require_kept(&self, blob: Digest, what: impl std::fmt::Display) -> Result<()> {
        match self.0.get(&blob) {
            Some((erasure, _)) => Err(erased(what, *erasure)),
            None => Ok(()),
        }
    }
}

struct Gone(Error);

impl ByteSource for Gone {
    fn size(&self) -> u64 {
        0
    }

    fn read_at(&self, _offset: u64, _buffer: &mut [u8]) -> Result<()> {
        Err(self.0.clone())
    }

    fn reader(&self) -> Result<Box<dyn Read + Send + '_>> {
        Err(self.0.clone())
    }

    fn local_path(&self) -> Result<PathBuf> {
        Err(self.0.clone())
    }
}

/// The answer about something that is erased.
pub fn erased(what: impl std::fmt::Display, erasure: AssertionId) -> Error {
    Error::unavailable(format!("{what} was erased by the erasure {erasure}")).with_hint(format!(
        "`menba show {erasure}` says when, and for which withdrawals"
    ))
}
