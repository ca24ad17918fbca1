//! Takes a source's files into the ledger.

mod acquire;
mod database;
mod digests;
mod fetch;
mod fetched;
mod git;
mod hashed;
mod import;
mod index;
pub mod kin;
mod replaced;
mod source;
mod store;
mod web_page;

pub use acquire::acquire;
pub use database::{apply_log, drop_logs};
pub use digests::Digests;
pub use fetched::check_fetched;
pub use hashed::JustHashed;
pub use import::{describe_imports, imported_bundle};
pub use index::index;
pub use replaced::set_aside;
pub use source::{SourceRelease, record_rights, survey};
pub use store::Capture;
