//! Whether a release may be published under its licence, and whom it must credit.
//!
//! Rights are judged for every source that any run on the path was given, whatever its rules say
//! that it cited. Only per-record licences go by citation. Licences are taken as declared.

mod adapted;
mod applied;
mod attribution;
mod copyleft;
mod expression;
mod judge;
mod policy;
mod recheck;
mod term;

pub(crate) use applied::{public_terms, terms_of};
pub(crate) use attribution::{WORDING, attribution};
pub use expression::{all_of_licenses, check_license, is_license, record_license, within_license};
pub(crate) use judge::judge;
pub(crate) use recheck::recheck;
