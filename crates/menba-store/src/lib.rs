//! The ledger and the blob store of menba.
//!
//! Write blobs, commit their [`Batch`], and only then write the rows that name them. A crash then
//! leaves garbage, never a row without its blob.

mod blobs;
mod ledger;

pub use blobs::{Batch, Blobs, Stored};
pub use ledger::{CONFLICT, Ledger, Select, Tx};
