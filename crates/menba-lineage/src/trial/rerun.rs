//! How a trial reaches the step.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Mutex;

use menba_closure::graph::Untested;
use menba_model::Result;
use menba_records::{Dataset, RecordSet};

/// By input, the rows that the step is given. An input that is not named stays whole.
pub type Given = BTreeMap<String, RecordSet>;

/// What a rerun wrote.
pub struct Replica {
    /// An output that the step did not write is absent.
    pub outputs: Vec<Dataset>,
    /// Whatever must live as long as the outputs are read, such as their folder.
    pub keep: Box<dyn Any + Send + Sync>,
}

impl Replica {
    pub(super) fn output(&self, name: &str) -> Option<&Dataset> {
        self.outputs.iter().find(|output| output.name() == name)
    }
}

/// Runs one recorded run's command again, with no effect on anything else.
pub trait Rerun: Sync {
    /// The inner error is the step's own failure. `purpose` is for the progress display.
    fn rerun(&self, given: &Given, purpose: &str) -> Result<Result<Replica, Untested>>;

    /// How many reruns may go side by side.
    fn at_once(&self) -> usize;

    /// Whether a rerun costs so little that a small file can have one for each record.
    fn is_quick(&self) -> bool;
}

/// Maps the items on threads of their own, since each waits for a process. An error stops the rest.
pub(super) fn side_by_side<T: Sync, U: Send>(
    rerun: &dyn Rerun,
    items: &[T],
    work: impl Fn(&T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let waiting = Mutex::new(items.iter().enumerate());
    let next = || waiting.lock().expect("no holder panics").next();
    let worker = || {
        let mut done = Vec::new();
        while let Some((place, item)) = next() {
            let outcome = work(item).inspect_err(|_| while next().is_some() {});
            done.push((place, outcome));
        }
        done
    };
    let mut done = std::thread::scope(|scope| {
        let others = 1..rerun.at_once().min(items.len());
        let others: Vec<_> = others.map(|_| scope.spawn(worker)).collect();
        let mut done = worker();
        for other in others {
            let joined = other.join();
            done.extend(joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_by_key(|(place, _)| *place);
    done.into_iter().map(|(_, outcome)| outcome).collect()
}

/// A file that a rerun left unreadable is the step's failure, and no fault of the project.
pub(super) fn unless_malformed<T>(read: Result<T>) -> Result<Result<T, Untested>> {
    match read {
        Err(error) if error.code().blames_data() => Ok(Err(Untested::StepFailed)),
        read => read.map(Ok),
    }
}
