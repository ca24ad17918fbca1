//! Shows long work on stderr: bars on a terminal, plain lines elsewhere. Turns Ctrl-C into a request to stop.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use menba_core::{Event, Observer};
use menba_model::{Error, Result};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::ui::{Ui, printable};

/// More than this from one command would bury menba's own warnings.
const LINES_SHOWN: usize = 200;

pub struct Progress<'a> {
    ui: &'a Ui,
    bars: MultiProgress,
    overall: ProgressBar,
    tasks: Mutex<HashMap<String, ProgressBar>>,
    lines: Mutex<HashMap<String, usize>>,
    cancelled: Arc<AtomicBool>,
}

impl<'a> Progress<'a> {
    pub fn new(ui: &'a Ui) -> Result<Self> {
        let progress = Self::bars_only(ui);
        let cancelled = &progress.cancelled;
        for signal in [SIGINT, SIGTERM] {
            // The second signal ends the process at once.
            signal_hook::flag::register_conditional_default(signal, cancelled.clone())
                .and_then(|_| signal_hook::flag::register(signal, cancelled.clone()))
                .map_err(|cause| Error::io(format!("cannot listen for Ctrl-C: {cause}")))?;
        }
        Ok(progress)
    }

    /// Leaves Ctrl-C to end the process at once, for work that is safe to kill.
    pub fn bars_only(ui: &'a Ui) -> Self {
        let target = if ui.is_quiet() {
            ProgressDrawTarget::hidden()
        } else {
            ProgressDrawTarget::stderr()
        };
        let bars = MultiProgress::with_draw_target(target);
        let overall = bars
            .add(ProgressBar::new(0).with_style(style("{bar:30.cyan/dim} {pos}/{len} {elapsed}")));
        Self {
            ui,
            bars,
            overall,
            tasks: Mutex::default(),
            lines: Mutex::default(),
            cancelled: Arc::default(),
        }
    }

    /// Whether the user has seen a step's whole log. A `curate` step has one without printing it.
    pub fn showed_all_of(&self, step: &str) -> bool {
        !self.ui.is_quiet()
            && self
                .lines
                .lock()
                .expect("no holder panics")
                .get(step)
                .is_some_and(|lines| *lines <= LINES_SHOWN)
    }

    fn note(&self, message: impl std::fmt::Display) {
        self.bars.suspend(|| self.ui.note(message));
    }

    fn spinner(&self) -> ProgressBar {
        let bar = self.bars.add(
            ProgressBar::new_spinner()
                .with_style(style("{spinner:.cyan} {wide_msg} {elapsed:.dim}")),
        );
        if !self.bars.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        bar
    }
}

fn style(template: &'static str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is fixed")
}

impl Observer for Progress<'_> {
    fn event(&self, event: Event<'_>) {
        let tasks = || self.tasks.lock().expect("no holder panics");
        match event {
            Event::Waiting => {
                self.note("waiting for another menba command in this folder to finish")
            }
            Event::Planned { tasks } => self.overall.inc_length(tasks as u64),
            Event::Phase { task, phase } => {
                let message = printable(&format!("{task}: {phase}"), false);
                tasks()
                    .entry(task.into())
                    .or_insert_with(|| self.spinner())
                    .set_message(message);
            }
            Event::Finished { task } => {
                if let Some(bar) = tasks().remove(task) {
                    bar.finish_and_clear();
                }
                self.overall.inc(1);
            }
            Event::Output { step, line } => {
                let mut lines = self.lines.lock().expect("no holder panics");
                let printed = lines.entry(step.into()).or_default();
                *printed += 1;
                if *printed <= LINES_SHOWN {
                    self.note(format_args!("{step} | {line}"));
                } else if *printed == LINES_SHOWN + 1 {
                    self.note(format_args!("{step} | (further output is not shown)"));
                }
            }
            Event::Note { message } => self.note(message),
            Event::Warning { message, hint } => self.bars.suspend(|| {
                self.ui.warn(message);
                hint.inspect(|hint| self.ui.note(format_args!("hint: {hint}")));
            }),
            _ => {}
        }
    }

    fn cancelled(&self) -> &AtomicBool {
        &self.cancelled
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.overall.finish_and_clear();
    }
}
