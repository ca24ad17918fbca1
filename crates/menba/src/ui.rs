//! The one place that writes to the terminal and picks the exit status.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use menba_model::{Error, ErrorKind, IoContext, Result};
use serde::Serialize;

/// A command's answer, as the shell sees it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Yes,
    No,
    /// The answer lists damage to stored evidence.
    Damaged,
}

impl From<bool> for Verdict {
    fn from(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

impl From<Verdict> for ExitCode {
    fn from(verdict: Verdict) -> Self {
        Self::from(match verdict {
            Verdict::Yes => 0,
            Verdict::No => 1,
            Verdict::Damaged => 3,
        })
    }
}

pub struct Ui {
    json: bool,
    quiet: bool,
}

impl Ui {
    pub fn new(json: bool, quiet: bool) -> Self {
        Self { json, quiet }
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    pub fn is_quiet(&self) -> bool {
        self.quiet
    }

    /// Prints a result to stdout: as JSON under `--json`, else through `text`.
    pub fn answer<T: Serialize>(
        &self,
        answer: &T,
        text: impl FnOnce(&T, &mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let mut out = BufWriter::new(io::stdout().lock());
        let written = if self.json {
            write_json(answer, &mut out)
        } else {
            text(answer, &mut out)
        };
        match written.and_then(|()| out.flush()) {
            // A reader such as `head` has all that it wants.
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            other => other.cannot("write to", "standard output"),
        }
    }

    pub fn warn(&self, message: impl std::fmt::Display) {
        self.note(format_args!("warning: {message}"));
    }

    /// Prints a line of progress to stderr.
    pub fn note(&self, message: impl std::fmt::Display) {
        if !self.quiet {
            to_stderr(message);
        }
    }

    pub fn fail(&self, error: &Error) -> ExitCode {
        if self.json {
            // The exit status still tells, if stdout is gone.
            let _ = write_json(
                &serde_json::json!({ "error": error }),
                &mut io::stdout().lock(),
            );
        }
        to_stderr(format_args!("error: {error}"));
        if let Some(hint) = error.hint() {
            to_stderr(format_args!("hint: {hint}"));
        }
        ExitCode::from(match error.kind() {
            ErrorKind::Refused => 1,
            ErrorKind::Integrity => 3,
            ErrorKind::Unavailable => 4,
            _ => 2,
        })
    }
}

fn write_json(value: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}

fn to_stderr(message: impl std::fmt::Display) {
    // A closed stderr must not stop the work.
    let _ = writeln!(io::stderr(), "{}", printable(&message.to_string(), true));
}

/// Users' text with control characters spelled out, so that it cannot drive the terminal.
pub fn printable(text: &str, keep_lines: bool) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        // These reorder the rest of the line.
        let overrides = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let is_layout = keep_lines && matches!(character, '\n' | '\t');
        if overrides || (character.is_control() && !is_layout) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
