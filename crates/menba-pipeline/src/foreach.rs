//! `foreach`: a step that runs once for each shard of one input.

use std::collections::BTreeMap;

use menba_model::Result;
use serde::{Deserialize, Serialize};

use crate::paths;
use crate::yaml::Node;

const SHARD: &str = "{shard}";
const NAME: &str = "{name}";
/// The variables that hold a shard's path and its file name while its command runs.
pub const SHARD_VARIABLES: [&str; 2] = ["MENBA_SHARD", "MENBA_SHARD_NAME"];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Foreach {
    /// The name of the input, whose path is a glob.
    pub input: String,
    /// By the glob that names an output, its path with `{shard}` or `{name}`.
    pub outputs: BTreeMap<String, String>,
}

impl Foreach {
    pub(crate) fn read(node: &Node) -> Result<Self> {
        let input = paths::file_name(node)?;
        if !paths::is_glob(paths::split_name(&input).0) {
            return Err(node.error(
                format!("`foreach` names `{input}`, which is not a glob"),
                "name an input that has shards, such as `raw/*.jsonl`",
            ));
        }
        let outputs = BTreeMap::new();
        Ok(Self { input, outputs })
    }

    /// The name by which the rest of the pipeline knows an output.
    pub(crate) fn output_name(&self, key: &Node) -> Result<String> {
        let written = paths::file_name(key)?;
        let (template, within) = written.split_at(paths::split_name(&written).0.len());
        let input = paths::split_name(&self.input).0;
        let input = input
            .strip_suffix("**")
            .map_or(input.into(), |it| format!("{it}**/*"));
        let glob = fill(template, &input);
        if paths::is_glob(template) || !paths::is_glob(&glob) {
            return Err(key.error(
                format!("under `foreach`, `{template}` is not one file for each shard"),
                "put `{name}` in the path, or `{shard}` if only the shards' folders differ, and no wildcard",
            ));
        }
        Ok(glob + within)
    }

    /// The file that one shard's run writes of the output with this glob.
    pub fn output_of(&self, glob: &str, shard: &str) -> Option<String> {
        self.outputs.get(glob).map(|it| fill(it, shard))
    }
}

/// A shard's path and its file name.
pub fn shard_words(shard: &str) -> [&str; 2] {
    [shard, shard.rsplit('/').next().unwrap_or(shard)]
}

/// The text with the shard in place of `{shard}` and `{name}`.
pub fn fill(text: &str, shard: &str) -> String {
    replace(text, |which, _| shard_words(shard)[which].to_owned())
}

/// As [`fill`], for `sh`. A name that the shell could misread goes by way of its variable.
pub fn fill_script(script: &str, shard: &str) -> String {
    let is_plain = |it: char| it.is_alphanumeric() || "_-./=+@%:,".contains(it);
    if shard.chars().all(is_plain) {
        return fill(script, shard);
    }
    replace(script, |which, before| {
        let variable = SHARD_VARIABLES[which];
        match open_quote(before) {
            None => format!("\"${{{variable}}}\""),
            Some('"') => format!("${{{variable}}}"),
            Some(_) => format!("'\"${{{variable}}}\"'"),
        }
    })
}

/// `word` is given which of the two it replaces, and the text before it. `${name}` is the shell's.
fn replace(text: &str, word: impl Fn(usize, &str) -> String) -> String {
    let (mut filled, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices('{') {
        let marks = [SHARD, NAME];
        if let Some(which) = marks.iter().position(|it| text[at..].starts_with(it))
            && !text[..at].ends_with('$')
        {
            filled += &text[done..at];
            filled += &word(which, &text[..at]);
            done = at + marks[which].len();
        }
    }
    filled + &text[done..]
}

fn open_quote(script: &str) -> Option<char> {
    let (mut quote, mut characters, mut last) = (None, script.chars(), ' ');
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None | Some('"'), '\\') => _ = characters.next(),
            (None, '#') if last.is_whitespace() => _ = characters.find(|it| *it == '\n'),
            (None, '"' | '\'') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            _ => {}
        }
        last = character;
    }
    quote
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_reaches_the_command_as_it_is_in_any_quotes() {
        let script = "# it's {name}\nname=n; printf '%s|' {shard} \"a{name}\" 'b{name}' ${name}";
        for shard in ["raw/a.csv", "raw/a b.csv", "raw/$(echo x)'\"*;.csv"] {
            let [path, name] = shard_words(shard);
            let mut shell = std::process::Command::new("sh");
            shell.args(["-c", &fill_script(script, shard)]);
            let printed = shell.envs(SHARD_VARIABLES.into_iter().zip([path, name]));
            let printed = String::from_utf8(printed.output().unwrap().stdout).unwrap();
            assert_eq!(printed, format!("{path}|a{name}|b{name}|n|"));
        }
    }
}
