//! What menba asks of the machine in more than one place: staged files and folders, and git.

mod git;
mod staged;
mod staging;

pub use git::git;
pub use staged::{StagedFile, StagedFolder, is_free};
pub use staging::{Staging, is_staging, sweep};
