//! What the corrections add up to, and how that meets the upstream records.

pub mod conflict;
pub mod entries;
pub mod upstream;
pub mod wording;
