//! Names for what a draft adds to a pipeline.

use std::sync::LazyLock;

use regex::Regex;

/// A name that the pipeline accepts, as near to `text` as can be.
pub(crate) fn name_from(text: &str, fallback: &str) -> String {
    let words: Vec<&str> = text
        .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
        .collect();
    let name = words.join("-");
    let name: String = name
        .trim_start_matches(['_', '-'])
        .chars()
        .take(30)
        .collect();
    if name.is_empty() {
        fallback.to_owned()
    } else {
        name
    }
}

/// `name`, or else `name-2`, `name-3` and so on.
pub(crate) fn unused_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut names = std::iter::once(name.to_owned()).chain((2..).map(|it| format!("{name}-{it}")));
    names
        .find(|name| !is_taken(name))
        .expect("there is no last number")
}

/// A glob for the names that differ from this one only in their numbers.
pub(crate) fn without_digits(name: &str) -> String {
    static DIGITS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[0-9]+").expect("the pattern is fixed and valid"));
    DIGITS.replace_all(name, "[0-9]*").into_owned()
}

/// One word for a POSIX shell.
pub fn shell_word(word: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "_-./=:,+@%".contains(letter);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
