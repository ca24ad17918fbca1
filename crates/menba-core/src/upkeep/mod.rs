//! Keeps a ledger and its blobs whole: `fsck`, `gc`, `backup`, `restore` and `migrate`.

mod backup;
mod fsck;
mod gc;
mod references;
mod roots;
mod rows;

pub use backup::Transfer;
pub(crate) use backup::{backup, migrate, restore};
pub(crate) use fsck::fsck;
pub use fsck::{Damage, Inspection};
pub use gc::{Collected, GcOptions};
pub(crate) use gc::{forget_work, gc, own_blobs, remove_drafts};
pub(crate) use references::{Need, Reference, References};
pub(crate) use roots::Roots;
