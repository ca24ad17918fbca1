//! Removes withdrawn keys and values from all that menba keeps.
//!
//! 1. A data file that loses records gets a tombstone, which names a copy without them. The other
//!    records keep their numbers, so lineage stays as it is.
//! 2. What nothing needs goes unread, as in `gc`.
//! 3. Copies are stored, then one transaction records it all, then the blobs go. After a kill the
//!    ledger is sound, and what has a tombstone or no row is removed by the next erasure.

mod answer;
mod documents;
mod graves;
mod holdings;
mod local;
mod perform;
mod phrases;
mod reach;
mod remains;
mod returned;
mod sought;
mod survey;
mod texts;

pub use answer::{EraseOptions, ErasedFile, Erasure, OutOfReach, Quoted};
pub(crate) use perform::erase;
pub(crate) use returned::erase_returned;
