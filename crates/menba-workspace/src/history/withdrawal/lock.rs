//! `menba.lock`: a line that names the format, and then a line of JSON for each act.
//!
//! Lines stand alone and may repeat, so two branches are merged by keeping the lines of both.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use menba_model::{AssertionId, Code, Digest, Error, IoContext, Result};
use menba_system::StagedFile;
use serde::{Deserialize, Serialize};

use super::act::{self, Act, Lift};

pub const LOCK_FILE: &str = "menba.lock";
const FORMAT: &str = "menba-lock-v1";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Line<'a> {
    Format(&'a str),
    Withdrawal {
        id: AssertionId,
        act: Act,
        /// The act's blob, in Base64.
        fingerprints: &'a str,
    },
    Lift {
        id: AssertionId,
        act: Lift,
    },
}

#[derive(Default)]
pub(super) struct Lock {
    text: String,
}

fn bad_line(number: usize, cause: impl std::fmt::Display) -> Error {
    Error::input(Code::BadLock, format!("{LOCK_FILE}, line {number}: {cause}")).with_hint(
        "after a merge, keep the lines of both sides and delete the markers; else restore the file from version control",
    )
}

impl Lock {
    pub fn read(root: &Path) -> Result<Self> {
        match fs::read_to_string(root.join(LOCK_FILE)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Self::default()),
            text => text.cannot("read", LOCK_FILE).map(|text| Self { text }),
        }
    }

    /// Each with its number.
    pub fn lines(&self) -> impl Iterator<Item = Result<(usize, Line<'_>)>> {
        let lines = (1..).zip(self.text.lines());
        lines
            .filter(|(_, text)| !text.trim().is_empty())
            .map(|(number, text)| {
                let line = serde_json::from_str(text)
                    .map_err(|_| bad_line(number, "it is not an act that menba wrote"))?;
                let (found, known) = match &line {
                    Line::Format(format) => (*format, FORMAT),
                    Line::Withdrawal { act, .. } if act.takes.is_empty() => {
                        return Err(bad_line(number, "it takes nothing"));
                    }
                    Line::Withdrawal { act, .. } => (act.format.as_str(), act::FORMAT),
                    Line::Lift { .. } => return Ok((number, line)),
                };
                if found != known {
                    let message =
                        format!("{LOCK_FILE} holds `{found}`, and this menba reads `{known}`");
                    return Err(
                        Error::input(Code::UnknownFormat, message).with_hint("upgrade menba")
                    );
                }
                Ok((number, line))
            })
    }

    pub fn add(&mut self, line: &Line<'_>) {
        if self.text.is_empty() && !matches!(line, Line::Format(_)) {
            self.add(&Line::Format(FORMAT));
        }
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        self.text += &serde_json::to_string(line).expect("a line has only text keys");
        self.text.push('\n');
    }

    pub fn add_withdrawal(&mut self, id: AssertionId, act: &Act, blob: &[u8]) {
        let (act, fingerprints) = (act.clone(), &BASE64_STANDARD.encode(blob));
        self.add(&Line::Withdrawal {
            id,
            act,
            fingerprints,
        });
    }

    /// Writes all of it, so that only a rename is left to fail.
    pub fn stage(&self, root: &Path) -> Result<StagedFile> {
        let write = || {
            let mut staged = StagedFile::beside(&root.join(LOCK_FILE), 0o666)?;
            staged.write_all(self.text.as_bytes())?;
            staged.file().sync_all().map(|()| staged)
        };
        write().cannot("write", LOCK_FILE)
    }
}

/// The blob of the withdrawal on a line.
pub(super) fn decode(number: usize, act: &Act, fingerprints: &str) -> Result<Vec<u8>> {
    let blob = BASE64_STANDARD.decode(fingerprints).ok();
    blob.filter(|blob| Digest::of(blob) == act.fingerprints)
        .ok_or_else(|| bad_line(number, "its fingerprints have been changed"))
}
