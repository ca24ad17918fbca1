//! What inference asks of whoever can run the step.

use menba_model::Result;
use menba_pipeline::Step;

use crate::trial::{Found, Rerun, Trials};

pub trait Lab {
    /// The step's reruns, or why there may be none.
    fn reruns(&self) -> Result<&dyn Rerun, String>;

    /// The edges of each `by: experiment` rule of `step`.
    fn find_edges(&self, trials: &Trials<'_>, step: &Step) -> Result<Vec<Found>>;

    /// Whether an experiment of so many runs takes long enough to be worth avoiding.
    fn is_slow(&self, runs: usize) -> bool;

    /// Hears that an experiment of so many runs is about to begin.
    fn announce(&self, _output: &str, _input: &str, _runs: usize) {}

    /// Hears what is being done. An error stops the work.
    fn progress(&self, _phase: &str) -> Result<()> {
        Ok(())
    }
}
