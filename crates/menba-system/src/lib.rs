//! What menba asks of the machine: staged files and folders, memory within a budget, and git.

mod git;
#[allow(unsafe_code)]
mod spill;
mod staged;
mod staging;
#[allow(unsafe_code)]
mod writeback;

pub use git::git;
pub use spill::{Budget, Shortage, Spilling};
pub use staged::{StagedFile, StagedFolder, is_free};
pub use staging::{Staging, is_staging, sweep};
pub use writeback::{WritingBack, start_writeback};
