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
pub(crate) use gc::gc;
pub use gc::{Collected, GcOptions};
