//! Finds, filters and sorts records by their values.

mod columns;
mod fields;
pub(super) mod find;
pub(super) mod text;

pub use columns::Order;
pub use find::{Found, Search, SearchedFile};
