//! `add`: runs a command on a copy of the project, and writes the step that it was seen to be.

mod copy;
mod watch;

use std::fs;
use std::io::Write;
use std::path::Path;

use menba_model::{Code, Error, IoContext, Result};
use menba_pipeline::{AddOptions, Added, FILE_NAME, add_step, empty_pipeline, shell_word};
use menba_workspace::{Observer, Settings};

use crate::rewrite;

/// A command of one word is a line for the shell. Only `menba.yaml` changes, once and at the end.
pub fn add(
    root: &Path,
    settings: &Settings,
    command: &[String],
    options: &AddOptions,
    observer: &dyn Observer,
) -> Result<Added> {
    let line = match command {
        [line] => line.clone(),
        words => Vec::from_iter(words.iter().map(|word| shell_word(word))).join(" "),
    };
    if line.trim().is_empty() {
        return Err(Error::input(Code::InvalidPipeline, "there is no command")
            .with_hint("write it after `--`"));
    }
    options.check()?;
    let root = root.canonicalize().cannot("open", root)?;
    let path = root.join(FILE_NAME);
    let before = path.exists().then(|| fs::read_to_string(&path));
    let before = before.transpose().cannot("read", &path)?;
    let text = before.clone().unwrap_or_else(|| empty_pipeline(&root));

    let watched = watch::watch(&root, settings, &line, observer)?;
    let (after, added) = add_step(&text, &watched.observed(&line), options)?;
    observer.check_cancelled()?;
    match before {
        Some(before) => rewrite::replace(&path, &before, &after)?,
        None => fs::File::create_new(&path)
            .and_then(|mut file| file.write_all(after.as_bytes()))
            .cannot("write", &path)?,
    }
    Ok(added)
}
