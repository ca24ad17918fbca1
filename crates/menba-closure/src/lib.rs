//! The closure validator, public projection and bundle reader of menba. No database.

pub mod graph;
pub mod signature;
