//! The DSL as a tree of statements, with includes read and constants substituted.

use std::collections::HashMap;
use std::path::Path;

use menba_model::Result;

use crate::context::Context;
use crate::model::Place;
use crate::sources::{self, SourceId};
use crate::{MAX_DEPTH, MAX_EXPANSION};

/// What an include costs beyond its text.
const INCLUDE_COST: usize = 1024;
const TEXT_BLOCK: &str = "\"\"\"";

/// The words of one line, and the statements between its braces.
pub(super) struct Statement {
    pub words: Vec<String>,
    pub body: Vec<Statement>,
    pub place: Place,
}

impl Statement {
    /// Empty past the last word.
    pub fn word(&self, index: usize) -> &str {
        self.words.get(index).map_or("", String::as_str)
    }

    pub fn keyword(&self) -> String {
        self.word(0).to_ascii_lowercase()
    }
}

/// A workspace that this one extends comes first, as a statement of its own.
///
/// The flag says whether a remote file was left out.
pub(super) fn parse(
    cx: &mut Context<'_>,
    source: SourceId,
    text: &str,
) -> Result<(Vec<Statement>, bool)> {
    let top = Statement {
        words: Vec::new(),
        body: Vec::new(),
        place: Place::new(source, 1),
    };
    let mut parser = Parser {
        cx,
        open: Vec::new(),
        current: top,
        constants: HashMap::new(),
        including: Vec::new(),
        spent: 0,
        lacks_remote: false,
    };
    parser.file(source, text)?;
    match parser.open.is_empty() {
        true => Ok((parser.current.body, parser.lacks_remote)),
        false => Err(parser
            .cx
            .error(parser.current.place, "this `{` is never closed")),
    }
}

/// The workspace that `workspace extends` names. It may sit one folder up, as is the custom.
pub(super) fn resolve_base(
    cx: &mut Context<'_>,
    place: Place,
    target: &str,
) -> Result<std::path::PathBuf> {
    let mut root = cx.include_root()?;
    let input = cx.input().sources[0];
    let is_own_folder = root == sources::folder_of(&cx.sources.all[input].canonical);
    if cx.options.include_root.is_none()
        && is_own_folder
        && sources::has_extension(Path::new(target), &["dsl", "json"])
    {
        root.pop();
    }
    cx.resolve_include(place, target, &root)
}

struct Parser<'p, 'c> {
    cx: &'p mut Context<'c>,
    /// The blocks around `current`, outermost first.
    open: Vec<Statement>,
    current: Statement,
    constants: HashMap<String, String>,
    including: Vec<SourceId>,
    spent: usize,
    lacks_remote: bool,
}

impl Parser<'_, '_> {
    fn charge(&mut self, bytes: usize, place: Place) -> Result<()> {
        self.spent += bytes;
        if self.spent > MAX_EXPANSION {
            Err(self.cx.too_large(place))
        } else {
            Ok(())
        }
    }

    fn file(&mut self, source: SourceId, text: &str) -> Result<()> {
        self.including.push(source);
        let mut lines = (1..).zip(text.lines());
        while let Some((number, line)) = lines.next() {
            let place = Place::new(source, number);
            let mut line = line.trim().to_owned();
            let mut next = |end: &str| {
                let line = lines.next().map(|(_, line)| line.trim());
                line.ok_or_else(|| {
                    self.cx.error(
                        place,
                        format!("the file ends before the `{end}` that this line needs"),
                    )
                })
            };
            if line.starts_with("/*") {
                let mut comment = &line[2..];
                while !comment.contains("*/") {
                    comment = next("*/")?;
                }
                line = comment
                    .split_once("*/")
                    .unwrap_or_default()
                    .1
                    .trim()
                    .to_owned();
            }
            if line.is_empty() || line.starts_with('#') || line.starts_with("//") {
                continue;
            }
            while line.ends_with('\\') {
                line.pop();
                line.push_str(next("continuation")?);
            }
            if line.starts_with("!script") && line.ends_with('{') {
                let mut depth = 1;
                while depth > 0 {
                    let code = next("}")?;
                    depth += code.matches('{').count() as i64 - code.matches('}').count() as i64;
                }
                line.pop();
            }
            let mut block = None;
            if let Some(start) = line
                .strip_suffix(TEXT_BLOCK)
                .filter(|start| start.ends_with(' '))
            {
                let mut text = Vec::new();
                while let Some(inside) =
                    Some(next(TEXT_BLOCK)?).filter(|inside| *inside != TEXT_BLOCK)
                {
                    text.push(inside);
                }
                (line, block) = (start.to_owned(), Some(text.join("\n")));
            }
            let mut tokens =
                tokenize(&line).ok_or_else(|| self.cx.error(place, "a quote is never closed"))?;
            tokens.extend(block.map(Token::Word));
            self.line(tokens, place)?;
        }
        self.including.pop();
        Ok(())
    }

    fn line(&mut self, tokens: Vec<Token>, place: Place) -> Result<()> {
        let mut words = Vec::new();
        for token in tokens {
            match token {
                Token::Word(word) => words.push(self.substitute(&word, place)?),
                Token::Open => {
                    self.statement(std::mem::take(&mut words), place, true)?;
                }
                Token::Close => {
                    self.statement(std::mem::take(&mut words), place, false)?;
                    let outer = self
                        .open
                        .pop()
                        .ok_or_else(|| self.cx.error(place, "this `}` closes nothing"))?;
                    let closed = std::mem::replace(&mut self.current, outer);
                    self.current.body.push(closed);
                }
            }
        }
        self.statement(words, place, false)
    }

    fn statement(&mut self, words: Vec<String>, place: Place, opens: bool) -> Result<()> {
        let statement = Statement {
            words,
            body: Vec::new(),
            place,
        };
        let is_extension =
            statement.keyword() == "workspace" && statement.word(1).eq_ignore_ascii_case("extends");
        let target = statement.word(if is_extension { 2 } else { 1 });
        if (is_extension || statement.keyword() == "!include") && target.contains("://") {
            self.cx.warn(
                place,
                format!("`{target}` is not fetched, so what it defines is unknown"),
            );
            self.lacks_remote = true;
        } else if is_extension && !sources::has_extension(Path::new(target), &["json"]) {
            let path = resolve_base(self.cx, place, target)?;
            self.include(&path, place)?;
        } else if statement.keyword() == "!include" {
            let root = self.cx.include_root()?;
            let path = self.cx.resolve_include(place, target, &root)?;
            for file in self.cx.included_files(place, &path, &["dsl"])? {
                // A folder may hold a link that leaves the root.
                let inside = Path::new(target).join(file.strip_prefix(&path).unwrap_or(&file));
                if file != path {
                    self.cx
                        .resolve_include(place, &inside.to_string_lossy(), &root)?;
                }
                self.include(&file, place)?;
            }
        }
        match statement.keyword().as_str() {
            _ if opens && self.open.len() >= MAX_DEPTH => return Err(self.cx.too_deep(place)),
            _ if opens => self
                .open
                .push(std::mem::replace(&mut self.current, statement)),
            "!const" | "!constant" | "!var" => {
                self.constants
                    .insert(statement.word(1).to_owned(), statement.word(2).to_owned());
            }
            "!include" => {}
            _ if statement.words.is_empty() => {}
            _ => self.current.body.push(statement),
        }
        Ok(())
    }

    fn include(&mut self, path: &Path, place: Place) -> Result<()> {
        let (source, text) = self.cx.include(place, path)?;
        if self.including.contains(&source) {
            let error = self.cx.error(
                place,
                format!(
                    "an include loop: `{}` is already being included",
                    path.display()
                ),
            );
            return Err(error.with_hint("remove one of the includes"));
        }
        if self.including.len() >= MAX_DEPTH {
            return Err(self.cx.too_deep(place));
        }
        self.charge(text.len() + INCLUDE_COST, place)?;
        self.file(source, &text)
    }

    /// Replaces each `${NAME}` by its constant.
    fn substitute(&mut self, word: &str, place: Place) -> Result<String> {
        let mut pieces = word.split("${");
        let mut result = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let reference = piece.split_once('}');
            match reference.and_then(|(name, after)| Some((self.constants.get(name)?, after))) {
                Some((value, after)) => {
                    result.extend([value, after]);
                    self.charge(value.len(), place)?;
                }
                None => {
                    if let Some((name, _)) = reference {
                        self.cx.warn(
                            place,
                            format!("`{name}` is no constant, and the environment is not read"),
                        );
                    }
                    result.extend(["${", piece]);
                }
            }
        }
        Ok(result)
    }
}

enum Token {
    Word(String),
    Open,
    Close,
}

/// `None` if a quote is left open.
fn tokenize(line: &str) -> Option<Vec<Token>> {
    let mut tokens = Vec::new();
    let mut rest = line.trim_start();
    while !rest.is_empty() && !rest.starts_with("// ") {
        if let Some(inside) = rest.strip_prefix('"') {
            let (end, _) = inside
                .match_indices('"')
                .find(|(at, _)| !inside[..*at].ends_with('\\'))?;
            tokens.push(Token::Word(
                inside[..end].replace("\\\"", "\"").replace("\\n", "\n"),
            ));
            rest = &inside[end + 1..];
        } else {
            let (word, after) = rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
            match (word, word.strip_suffix('{')) {
                ("{", _) => tokens.push(Token::Open),
                ("}", _) => tokens.push(Token::Close),
                ("{}", _) => tokens.extend([Token::Open, Token::Close]),
                (_, Some(word)) => tokens.extend([Token::Word(word.to_owned()), Token::Open]),
                _ => tokens.push(Token::Word(word.to_owned())),
            }
            rest = after;
        }
        rest = rest.trim_start();
    }
    Some(tokens)
}

/// `->`, or `--archetype->`.
pub(super) fn is_arrow(word: &str) -> bool {
    word == "->" || (word.starts_with("--") && word.ends_with("->"))
}
