//! A position in one line of PlantUML.

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub rest: &'a str,
}

pub(super) fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

impl<'a> Cursor<'a> {
    pub fn new(rest: &'a str) -> Self {
        Self { rest }
    }

    pub fn skip_space(&mut self) -> &mut Self {
        self.rest = self.rest.trim_start();
        self
    }

    pub fn at_end(&self) -> bool {
        self.rest.trim_start().is_empty()
    }

    pub fn advance(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.rest
            .strip_prefix(text)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    /// The first of `choices` that comes next.
    pub fn eat_any(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        choices.iter().copied().find(|choice| self.eat(choice))
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    pub fn word(&mut self) -> &'a str {
        self.skip_space().take_while(is_word)
    }

    /// A whole word, in any letter case.
    pub fn keyword(&mut self, keyword: &str) -> bool {
        self.attempt(|cursor| cursor.word().eq_ignore_ascii_case(keyword).then_some(()))
            .is_some()
    }

    /// What stands between `open`, which must come next, and the first `close`.
    pub fn between(&mut self, open: &str, close: &str) -> Option<&'a str> {
        let (inside, rest) = self.rest.strip_prefix(open)?.split_once(close)?;
        self.rest = rest;
        Some(inside)
    }

    /// Moves only if `parse` succeeds.
    pub fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let parsed = parse(&mut ahead)?;
        *self = ahead;
        Some(parsed)
    }

    /// The texts of `(a, "b, c", f(d))`, trimmed but still quoted.
    pub fn arguments(&mut self) -> Option<Vec<&'a str>> {
        let inside = self.rest.strip_prefix('(')?;
        let (mut arguments, mut start, mut depth, mut quote) = (Vec::new(), 0, 0_usize, None);
        let mut last = ',';
        for (at, character) in inside.char_indices() {
            match (quote, character) {
                (Some(open), _) if open == character => quote = None,
                (Some(_), _) => {}
                // An apostrophe inside a word opens nothing.
                (None, '"') => quote = Some('"'),
                (None, '\'') if !is_word(last) => quote = Some('\''),
                (None, '(' | '[' | '{') => depth += 1,
                (None, ',' | ')') if depth == 0 => {
                    let argument = inside[start..at].trim();
                    if character == ',' || !argument.is_empty() || !arguments.is_empty() {
                        arguments.push(argument);
                    }
                    start = at + 1;
                    if character == ')' {
                        self.rest = &inside[start..];
                        return Some(arguments);
                    }
                }
                (None, ')' | ']' | '}') => depth = depth.saturating_sub(1),
                (None, _) => {}
            }
            last = character;
        }
        None
    }
}

/// The inside of a text that is one quoted string.
pub(super) fn quoted(text: &str) -> Option<&str> {
    ['"', '\''].into_iter().find_map(|quote| {
        let inside = text.strip_prefix(quote)?.strip_suffix(quote)?;
        (!inside.contains(quote)).then_some(inside)
    })
}

pub(super) fn unquoted(text: &str) -> &str {
    quoted(text.trim()).unwrap_or(text.trim())
}

/// `$name = value` as its two halves.
pub(super) fn named_argument(argument: &str) -> Option<(&str, &str)> {
    let (name, value) = argument.split_once('=')?;
    let name = name.trim();
    let is_name = !name.is_empty() && name.trim_start_matches('$').chars().all(is_word);
    (is_name && !value.starts_with('=')).then_some((name, value.trim()))
}

/// A name or label on one line, without its icons.
pub(super) fn plain(text: &str) -> String {
    let text = text.replace("\\n", " ").replace("\\t", " ");
    let mut pieces = text.split('<');
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece
            .split_once('>')
            .filter(|_| piece.starts_with(['$', '&']))
        {
            Some((_icon, after)) => kept.push_str(after),
            None => kept.extend(["<", piece]),
        }
    }
    kept.split_whitespace().collect::<Vec<_>>().join(" ")
}
