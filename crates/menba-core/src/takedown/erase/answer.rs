//! What an erasure takes, and what it cannot reach.

use menba_model::AssertionId;
use menba_records::Row;
use serde::Serialize;

/// How to erase.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct EraseOptions {
    /// List what would go, and change nothing.
    pub dry_run: bool,
    /// The withdrawals whose records go. With none, all that stand.
    pub withdrawals: Vec<AssertionId>,
}

/// What an erasure took, or would take.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Erasure {
    /// Whether nothing was changed.
    pub dry_run: bool,
    /// The recorded act. Absent in a dry run, and if earlier ones left nothing to record.
    pub id: Option<AssertionId>,
    /// The withdrawals whose records go.
    pub withdrawals: Vec<AssertionId>,
    /// The stored files that lose records.
    pub files: Vec<ErasedFile>,
    /// How many blobs hold withdrawn keys or values.
    pub blobs: usize,
    /// Their size.
    pub bytes: u64,
    /// How many other blobs go unread, since nothing needs them.
    pub unneeded_blobs: usize,
    /// How many rows of the ledger lose text.
    pub rows: usize,
    /// How many records lose their corrections.
    pub corrected_records: usize,
    /// The files in `.menba` that go, such as hand edits that a run set aside.
    pub set_aside: Vec<String>,
    /// Where withdrawn keys or values may stay.
    pub out_of_reach: OutOfReach,
}

/// A file that loses records, in all its stored states.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct ErasedFile {
    /// Its name.
    pub file: String,
    /// How many records go, in all states together.
    pub records: u64,
    /// How many stored parts they are in.
    pub parts: usize,
    /// How many other records go, since no copy could be made without the withdrawn ones.
    pub other_records: u64,
}

/// Where withdrawn keys or values may outlive an erasure. So may they in any backup.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct OutOfReach {
    /// The project's own files that hold them.
    pub own_files: Vec<String>,
    /// The releases whose bundles hold them.
    pub bundles: Vec<String>,
    /// Records that are not withdrawn, and hold a withdrawn key or a long withdrawn text.
    pub quoted: Vec<Quoted>,
    /// Outputs with no lineage by record. They were searched, which misses a value that a step changed.
    pub searched_only: Vec<String>,
    /// Source files that a withdrawal names, and that are neither retained nor in the project.
    pub unsearched: Vec<String>,
    /// What the database and the blob store keep beyond menba's reach, a sentence each.
    pub storage: Vec<String>,
}

/// Records that stay, in one state of a file.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Quoted {
    /// The path of the file, or of its shard.
    pub file: String,
    /// Whether a last run has this state.
    pub current: bool,
    /// How many records there are.
    pub count: u64,
    /// The first of them.
    pub rows: Vec<Row>,
}

impl Erasure {
    /// Whether there is nothing to take.
    pub fn is_empty(&self) -> bool {
        self.blobs + self.unneeded_blobs + self.rows + self.set_aside.len() == 0
    }
}
