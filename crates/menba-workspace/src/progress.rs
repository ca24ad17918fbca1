//! How long work reports to its caller, and learns that it should stop.

use std::sync::atomic::{AtomicBool, Ordering};

use menba_model::{Code, Error, Result};

#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Another command holds the project's lock.
    Waiting,
    /// The number of sources and steps ahead.
    Planned {
        tasks: usize,
    },
    /// Work on a source or a step enters a phase, such as `running`.
    Phase {
        task: &'a str,
        phase: &'a str,
    },
    Finished {
        task: &'a str,
    },
    /// A line that a step's command printed.
    Output {
        step: &'a str,
        line: &'a str,
    },
    /// Something worth a line of its own, such as how long the next piece of work may take.
    Note {
        message: &'a str,
    },
    Warning {
        message: &'a str,
        hint: Option<&'a str>,
    },
}

pub trait Observer: Sync {
    fn event(&self, _event: Event<'_>) {}

    /// Once this is true, running steps are stopped and recorded as interrupted.
    fn cancelled(&self) -> &AtomicBool {
        static NEVER: AtomicBool = AtomicBool::new(false);
        &NEVER
    }
}

/// Hears nothing and never cancels.
impl Observer for () {}

impl dyn Observer + '_ {
    pub fn check_cancelled(&self) -> Result<()> {
        if self.cancelled().load(Ordering::Relaxed) {
            return Err(Error::refused(Code::Interrupted, "interrupted")
                .with_hint("repeat the command to go on"));
        }
        Ok(())
    }

    pub fn phase(&self, task: &str, phase: &str) {
        self.event(Event::Phase { task, phase });
    }

    pub fn warn(&self, message: &str) {
        self.event(Event::Warning {
            message,
            hint: None,
        });
    }
}
