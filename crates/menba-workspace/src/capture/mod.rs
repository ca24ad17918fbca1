//! Takes a source's files into the ledger.

mod acquire;
mod digests;
mod fetch;
mod git;
mod hashed;
mod import;
mod index;
mod replaced;
mod source;
mod store;

pub use acquire::acquire;
pub use digests::Digests;
pub use hashed::JustHashed;
pub use import::{describe_imports, imported_bundle};
pub use index::index;
pub use replaced::set_aside;
pub use source::{SourceRelease, record_rights, refuse_open_database, survey};
pub use store::Capture;
