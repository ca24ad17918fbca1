//! A provenance ledger and release gate for data, as a library.

mod assertions;
mod authority;
mod candidate;
mod capture;
pub mod curation;
mod evidence;
mod fetch;
mod git;
mod init;
mod keys;
mod log;
mod pipeline;
mod progress;
mod project;
pub mod query;
mod recording;
mod release;
mod replay;
mod rules;
mod run;
mod sandbox;
mod status;
mod tokens;
mod upkeep;
mod withdraw;

pub use assertions::Statement;
pub use authority::{Authority, Member};
pub use init::{Drafted, init};
pub use keys::signing_key;
pub use log::{Log, ReleaseEntry, RunEntry};
pub use pipeline::pipeline_schema;
pub use progress::{Event, Observer};
pub use project::{Project, Settings};
pub use release::{
    Approval, Attempt, Checked, Compatibility, OutputChange, Publication, PublicationStatus,
    ReleaseName,
};
pub use replay::{Divergence, Replay, ReplayStatus, ReplayedStep};
pub use run::{OutputReport, RunOptions, RunReport, StepReport, StepStatus};
pub use status::{Status, StepState};
pub use tokens::{IssuedToken, TokenInfo};
pub use upkeep::{Collected, Damage, GcOptions, Inspection, Transfer};
pub use withdraw::{Withdraw, WithdrawalEntry, Withdrawn};
