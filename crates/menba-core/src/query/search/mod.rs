//! Finds, filters and sorts records by their values.

mod columns;
mod fields;
mod find;

pub use columns::Order;
pub use find::{Found, Search, SearchedFile};
