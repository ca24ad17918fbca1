//! Tests and finds lineage by running a step again on some of its records.
//!
//! A trial shows that the cited records suffice to give the sampled records again. An experiment
//! finds which record each one needs. Both reach the step only through [`Rerun`], and draw every
//! random choice from the digests of the run's files.

mod case;
mod claim;
mod compare;
mod counter;
mod experiment;
mod judge;
mod pairing;
mod print;
mod rerun;
mod sample;
mod trials;
mod verdict;

pub use claim::{Cites, Claim};
pub use experiment::experiment_runs;
pub use rerun::{Given, Replica, Rerun};
pub use trials::Trials;
pub use verdict::{Change, Contradiction, Refutation, Verdict};

pub use crate::job::Found;

/// Changes whenever the same run and claim could get another verdict, or other edges.
pub const VERSION: &str = "menba-trial-v1";
