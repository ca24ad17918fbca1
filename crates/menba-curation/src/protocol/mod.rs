//! Propose, review, decide, apply and release.

pub mod apply;
pub mod conflicts;
pub mod gate;
pub mod listing;
pub mod propose;
pub mod release;
pub mod review;
pub mod suggestions;
pub mod thread;
