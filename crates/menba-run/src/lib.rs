//! Executes steps: `run`, `status` and `replay`.

mod account;
mod action;
mod bound;
mod environment;
mod execute;
mod experiment;
mod foreign;
mod interrupted;
mod place;
mod recipe;
mod recorded;
mod replay;
mod report;
mod rerun;
mod reuse;
mod run;
mod runner;
mod sandbox;
mod schedule;
mod schemas;
mod scratch;
mod selection;
mod sources;
mod status;
mod step;
mod trial;

pub use bound::pipeline_with_imports;
pub use recipe::Recipe;
pub use replay::{Divergence, Replay, ReplayStatus, ReplayedStep, replay};
pub use report::{OutputReport, RunReport, StepReport, StepStatus};
pub use rerun::Reruns;
pub use run::run;
pub use runner::RunOptions;
pub use status::{Status, StepState, Survey, status};
pub use step::selected_run;
pub use trial::{recall_verdicts, standing_verdicts, try_candidate};
