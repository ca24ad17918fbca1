//! Another menba release as a source.

mod describe;
mod refusal;
mod stored;
mod verify;

pub use describe::describe_imports;
pub(super) use describe::manifest_digest;
pub use stored::imported_bundle;
pub(super) use verify::{capture, check_captured};
