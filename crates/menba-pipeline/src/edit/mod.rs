//! Changes values in the text of `menba.yaml`, and leaves every other byte as it is.
//!
//! Each change is read back. One that means anything but what was asked is refused.

mod outline;
mod rules;
mod splice;
#[cfg(test)]
mod tests;
mod value;

use menba_model::{Code, Error, Result};
pub use value::Value;

use self::splice::{Text, is_same_key};
use crate::{FILE_NAME, yaml};

/// How often an anchor or an alias may have to be moved out of one change's way.
const MOST_DETOURS: usize = 256;

pub struct Editor {
    text: String,
}

impl Editor {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Gives the key at the end of `path` this value, and adds the maps above it that are missing.
    pub fn set(&mut self, path: &[&str], value: &Value) -> Result<()> {
        self.change(path, Some(value))
    }

    /// Removes a key, if it is there.
    pub fn remove(&mut self, path: &[&str]) -> Result<()> {
        self.change(path, None)
    }

    /// Puts `# MARK REMARK` after a value that ends its line, in place of an earlier comment with
    /// that mark. With no remark, it only removes that one. Any other comment stays, and wins.
    pub fn remark(&mut self, path: &[&str], mark: &str, remark: Option<&str>) {
        let edited = Text::of(&self.text).and_then(|text| text.remark(path, mark, remark));
        if let Some(edited) = edited {
            self.text = edited;
        }
    }

    pub fn has_remark(&self, path: &[&str], mark: &str) -> bool {
        Text::of(&self.text).is_some_and(|text| text.remark(path, mark, None).is_some())
    }

    fn change(&mut self, path: &[&str], value: Option<&Value>) -> Result<()> {
        let before = meaning(&self.text)?;
        let mut wanted = before.clone();
        apply(&mut wanted, path, value);
        if wanted.means(&before) {
            return Ok(());
        }
        let means = |text: &str, it: &Value| meaning(text).is_ok_and(|read| read.means(it));
        let mut current = self.text.clone();
        for _ in 0..MOST_DETOURS {
            let Some(text) = Text::of(&current) else {
                break;
            };
            let edited = text.change(path, value);
            if let Some(edited) = edited.filter(|edited| means(edited, &wanted)) {
                self.text = edited;
                return Ok(());
            }
            match text.unshare(path, &before) {
                Some(unshared) if means(&unshared, &before) => current = unshared,
                _ => break,
            }
        }
        let place = path.join(" > ");
        let hint = match value {
            Some(value) => format!("write it there yourself: {}", value.inline()),
            None => "remove it yourself".to_owned(),
        };
        let message = format!("{FILE_NAME}: `{place}` cannot be changed without changing more");
        Err(Error::input(Code::InvalidPipeline, message).with_hint(hint))
    }
}

fn meaning(text: &str) -> Result<Value> {
    Ok(Value::of(&yaml::parse(text.as_bytes())?))
}

fn apply(tree: &mut Value, path: &[&str], value: Option<&Value>) {
    let Some((key, rest)) = path.split_first() else {
        return;
    };
    if value.is_some() && !matches!(tree, Value::Map(_)) {
        *tree = Value::Map(Vec::new());
    }
    let Value::Map(entries) = tree else { return };
    let at = match entries.iter().position(|entry| is_same_key(&entry.0, key)) {
        Some(at) => at,
        None if value.is_none() => return,
        None => {
            entries.push(((*key).to_owned(), Value::Absent));
            entries.len() - 1
        }
    };
    match (rest, value) {
        ([], Some(value)) => entries[at].1 = value.clone(),
        ([], None) => drop(entries.remove(at)),
        _ => apply(&mut entries[at].1, rest, value),
    }
}
