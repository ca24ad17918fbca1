//! How long work reports to its caller, and learns that it should stop.

#![warn(missing_docs)]

use std::sync::atomic::{AtomicBool, Ordering};

use menba_model::{Code, Error, Result};

/// Progress of a command.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Another command holds the project's lock.
    Waiting,
    /// The number of sources and steps ahead.
    Planned {
        /// How many.
        tasks: usize,
    },
    /// Work on a source or a step enters a phase, such as `running`.
    Phase {
        /// The source or step.
        task: &'a str,
        /// What it is doing.
        phase: &'a str,
    },
    /// A task has ended.
    Finished {
        /// The source or step.
        task: &'a str,
    },
    /// A line that a step's command printed.
    Output {
        /// The step's name.
        step: &'a str,
        /// The line, without its ending.
        line: &'a str,
    },
    /// Something worth a line of its own, such as how long the next piece of work may take.
    Note {
        /// What the user should know.
        message: &'a str,
    },
    /// Something that does not stop the command.
    Warning {
        /// What is amiss.
        message: &'a str,
        /// What to do about it.
        hint: Option<&'a str>,
    },
}

/// Hears a command's progress, and may stop it.
pub trait Observer: Sync {
    /// Takes each event, from any thread.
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
    /// Fails once the command is to stop.
    pub fn check_cancelled(&self) -> Result<()> {
        if self.cancelled().load(Ordering::Relaxed) {
            return Err(Error::refused(Code::Interrupted, "interrupted")
                .with_hint("repeat the command to go on"));
        }
        Ok(())
    }

    /// Says what a task is doing.
    pub fn phase(&self, task: &str, phase: &str) {
        self.event(Event::Phase { task, phase });
    }

    /// Gives a warning with no hint.
    pub fn warn(&self, message: &str) {
        self.event(Event::Warning {
            message,
            hint: None,
        });
    }
}
