//! What a step's command and code mention. It ranks guesses, and proves nothing.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;

const MOST_LITERALS: usize = 200;

pub(super) struct Mentions<'a> {
    code: &'a str,
    /// Numbers and dates, as they are written.
    pub literals: Vec<String>,
}

impl<'a> Mentions<'a> {
    pub fn of(code: &'a str) -> Self {
        static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(?-u)\b\d{4}-\d\d-\d\d|-?\b\d[\d_]*(\.\d+)?\b";
            Regex::new(pattern).expect("the pattern is fixed")
        });
        let literals = LITERAL.find_iter(code);
        let literals: IndexSet<_> = literals.map(|it| it.as_str().replace('_', "")).collect();
        Self {
            code,
            literals: literals.into_iter().take(MOST_LITERALS).collect(),
        }
    }

    /// Whether the code has this text, other than as a part of a word.
    pub fn has(&self, text: &str) -> bool {
        let in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let stands_alone = |(at, _)| {
            !self.code[..at].ends_with(in_word)
                && !self.code[at + text.len()..].starts_with(in_word)
        };
        text.contains(in_word) && self.code.match_indices(text).any(stands_alone)
    }
}
