//! The facts that the ledger records: runs, artifacts, statements, withdrawals and authority.

pub mod artifact;
pub mod assertions;
pub mod authority;
pub mod blockers;
pub mod decisions;
pub mod erasure;
pub mod recorded_run;
pub mod recording;
pub mod retraction;
pub mod standing;
pub mod tokens;
pub mod withdrawal;
