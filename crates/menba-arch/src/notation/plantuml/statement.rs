//! Preprocessed lines as statements. What only styles the picture is read and dropped here.

use menba_model::Result;

use super::c4::Call;
use super::cursor::{Cursor, plain, unquoted};
use super::kinds::{self, Family};
use super::link::{Form, Link, Name, aliased, decorations};
use super::preprocess::Line;
use crate::context::{Context, excerpt};
use crate::model::Place;

pub(super) enum Statement {
    Declare(Declaration),
    Link(Link),
    Call(Call),
    /// `}`, or `end box`.
    Close,
    /// `Name : text`: a class's member or a state's description.
    Member(Name, String),
    Title(String),
    Note(Note),
    /// `alt`, `loop` and the like, with their text.
    Fragment(String),
    Else(String),
    End,
    Activate(Name),
    Deactivate,
    Return(String),
    /// It adds nothing, but only one family of diagram has it.
    Sign(Family),
    Directive(String),
    /// A line that is not converted, as a warning names it.
    Unknown(String),
}

pub(super) struct Declaration {
    /// In lower case; empty if the name's form stands for it.
    pub keyword: String,
    /// `None` for a group without one.
    pub name: Option<Name>,
    pub label: String,
    pub stereotypes: Vec<String>,
    pub description: String,
    /// Each with whether it is implemented, not extended.
    pub supertypes: Vec<(Name, bool)>,
    pub has_members: bool,
    /// Later statements are inside it, until a `Close`.
    pub opens: bool,
}

#[derive(Default)]
pub(super) struct Note {
    pub text: String,
    pub about: Vec<Name>,
    pub alias: Option<String>,
    /// It is about the statement before it.
    pub follows: bool,
}

struct Parser<'p, 'c> {
    cx: &'p Context<'c>,
    lines: std::iter::Peekable<std::vec::IntoIter<Line>>,
    place: Place,
}

pub(super) fn parse(
    cx: &Context<'_>,
    lines: Vec<Line>,
    place: Place,
) -> Result<Vec<(Statement, Place)>> {
    let mut parser = Parser {
        cx,
        lines: lines.into_iter().peekable(),
        place,
    };
    let mut statements = Vec::new();
    while let Some(line) = parser.lines.next() {
        parser.place = line.place;
        let statement = match line.call {
            Some(mut call) => {
                call.opens |= parser.brace_follows();
                Some(Statement::Call(call))
            }
            None => parser.statement(line.text.trim())?,
        };
        statements.extend(statement.map(|statement| (statement, line.place)));
    }
    Ok(statements)
}

/// A line in lower case and without spaces, so that `end note` is `endnote`.
fn squeezed(text: &str) -> String {
    text.to_ascii_lowercase().split_whitespace().collect()
}

impl Parser<'_, '_> {
    fn brace_follows(&mut self) -> bool {
        self.lines.next_if(|line| line.text.trim() == "{").is_some()
    }

    /// The lines before the one that `is_end`, which `end` names in the error.
    fn text_until(&mut self, end: &str, mut is_end: impl FnMut(&str) -> bool) -> Result<String> {
        let mut text = Vec::new();
        for line in self.lines.by_ref() {
            if is_end(&squeezed(&line.text)) {
                return Ok(text.join("\n"));
            }
            text.push(line.text);
        }
        Err(self.cx.error(
            self.place,
            format!("this block is never closed with `{end}`"),
        ))
    }

    /// Passes over the braces that `first`, the rest of this line, leaves open.
    fn skip_braces(&mut self, first: &str) -> Result<()> {
        let balance =
            |text: &str| text.matches('{').count() as i64 - text.matches('}').count() as i64;
        let mut depth = balance(first);
        if depth > 0 {
            self.text_until("}", |line| {
                depth += balance(line);
                depth <= 0
            })?;
        }
        Ok(())
    }

    /// The rest of the line, or if that is empty the lines up to `end{keyword}`.
    fn line_or_block(&mut self, keyword: &str, rest: &str) -> Result<String> {
        let end = format!("end{keyword}");
        match rest.trim_start_matches(':').trim() {
            "" => self.text_until(&format!("end {keyword}"), |line| line == end),
            text => Ok(unquoted(text).to_owned()),
        }
    }

    fn statement(&mut self, text: &str) -> Result<Option<Statement>> {
        if text.starts_with("'!la-") {
            return Ok(Some(Statement::Directive(text[2..].to_owned())));
        }
        if let Some(link) = Link::parse(text) {
            return Ok(Some(Statement::Link(link)));
        }
        let mut cursor = Cursor::new(text.trim_start_matches(['&', '/', ' ']));
        let keyword = cursor.word().to_ascii_lowercase();
        let rest = cursor.rest.trim();
        let about_diagram = |text| {
            Statement::Note(Note {
                text,
                ..Note::default()
            })
        };
        Ok(Some(match (keyword.as_str(), squeezed(text).as_str()) {
            (_, "}" | "endbox") => Statement::Close,
            (
                _,
                ""
                | "lefttorightdirection"
                | "toptobottomdirection"
                | "allowmixing"
                | "allow_mixing",
            ) => return Ok(None),
            (_, "--" | "||") => Statement::Sign(Family::State),
            (_, "<style>") => {
                return self
                    .text_until("</style>", |line| line == "</style>")
                    .map(|_| None);
            }
            (_, whole) if whole.starts_with("<style>") && whole.ends_with("</style>") => {
                return Ok(None);
            }
            (_, whole)
                if whole.starts_with("==")
                    || whole.starts_with("...")
                    || whole.starts_with("||") =>
            {
                Statement::Sign(Family::Sequence)
            }
            (_, "start" | "stop") => Statement::Sign(Family::Activity),
            (_, whole) if whole.starts_with(':') && whole.ends_with(';') => {
                Statement::Sign(Family::Activity)
            }
            ("robust" | "concise" | "clock" | "binary" | "nwdiag" | "salt", _) => {
                Statement::Sign(Family::Other)
            }
            ("sprite", _) if rest.contains("<svg") && !rest.ends_with("</svg>") => {
                return self
                    .text_until("</svg>", |line| line.ends_with("</svg>"))
                    .map(|_| None);
            }
            ("skinparam" | "skinparamlocked" | "sprite", _) => {
                let opened = if self.brace_follows() { "{" } else { rest };
                return self.skip_braces(opened).map(|()| None);
            }
            (
                "hide" | "show" | "remove" | "restore" | "scale" | "skin" | "set" | "page"
                | "newpage" | "ignore",
                _,
            ) if !rest.starts_with(':') => {
                return Ok(None);
            }
            ("title", _) => Statement::Title(plain(&self.line_or_block("title", rest)?)),
            ("caption" | "header" | "footer" | "mainframe", _) => {
                about_diagram(self.line_or_block(&keyword, rest)?)
            }
            ("left" | "right" | "center", _)
                if rest.starts_with("header") || rest.starts_with("footer") =>
            {
                about_diagram(self.line_or_block(&rest[..6], &rest[6..])?)
            }
            ("legend", _) => {
                let is_placement = rest
                    .split_whitespace()
                    .all(|word| ["top", "bottom", "left", "right", "center"].contains(&word));
                about_diagram(self.line_or_block("legend", if is_placement { "" } else { rest })?)
            }
            ("note" | "hnote" | "rnote", _) => Statement::Note(self.note(cursor)?),
            ("ref", _) => {
                if !rest.contains(':') {
                    self.text_until("end ref", |line| matches!(line, "endref" | "end"))?;
                }
                Statement::Unknown("a reference to another interaction".to_owned())
            }
            ("alt" | "opt" | "loop" | "par" | "par2" | "break" | "critical" | "group", _)
                if !rest.ends_with('{') =>
            {
                decorations(&mut cursor);
                Statement::Fragment(plain(&format!("{keyword} {}", cursor.rest)))
            }
            ("else" | "also", _) => Statement::Else(plain(text)),
            ("end", _) => Statement::End,
            ("activate", _) => Name::parse(&mut cursor)
                .map_or(Statement::Sign(Family::Sequence), Statement::Activate),
            ("deactivate", _) => Statement::Deactivate,
            ("return", _) => Statement::Return(plain(rest)),
            ("autonumber" | "autoactivate" | "destroy", _) => Statement::Sign(Family::Sequence),
            ("create", _) => match self.declaration(rest)? {
                Some(declaration) if !declaration.keyword.is_empty() => {
                    Statement::Declare(declaration)
                }
                _ => Statement::Sign(Family::Sequence),
            },
            _ => {
                let mut cursor = Cursor::new(text);
                let owner = Name::parse(&mut cursor)
                    .filter(|name| matches!(name.form, Form::Bare | Form::Quoted));
                let is_actor = keyword == "actor" && rest.matches(':').count() > 1;
                match owner
                    .zip(cursor.skip_space().rest.strip_prefix(':'))
                    .filter(|_| !is_actor)
                {
                    Some((owner, member)) => Statement::Member(owner, plain(member)),
                    None => self
                        .declaration(text)?
                        .map_or_else(|| Statement::Unknown(excerpt(text)), Statement::Declare),
                }
            }
        }))
    }

    fn note(&mut self, mut cursor: Cursor<'_>) -> Result<Note> {
        let mut note = Note::default();
        let inline = cursor.skip_space().between("\"", "\"");
        if cursor.keyword("as") {
            note.alias = Some(cursor.word().to_owned());
        }
        decorations(&mut cursor);
        let has_side = ["left", "right", "top", "bottom", "over"]
            .iter()
            .any(|side| cursor.keyword(side));
        cursor.keyword("across");
        let is_on = cursor.keyword("of") || cursor.keyword("on");
        let is_on_link = is_on && cursor.keyword("link");
        while has_side
            && !cursor.skip_space().rest.starts_with(':')
            && let Some(name) = Name::parse(&mut cursor)
        {
            note.about.push(name);
            cursor.skip_space().eat(",");
        }
        note.follows = (has_side || is_on_link) && note.about.is_empty();
        decorations(&mut cursor);
        note.text = match inline.or(cursor.rest.strip_prefix(':')) {
            Some(text) => text.trim().replace("\\n", "\n"),
            None if cursor.rest.starts_with('{') => self.text_until("}", |line| line == "}")?,
            None => self.text_until("end note", |line| {
                matches!(line, "endnote" | "endhnote" | "endrnote")
            })?,
        };
        Ok(note)
    }

    fn declaration(&mut self, text: &str) -> Result<Option<Declaration>> {
        // A visibility may come first.
        let mut cursor = Cursor::new(text.trim_start_matches(['-', '#', '~', '+']));
        let keyword = cursor.attempt(|cursor| {
            let keyword = cursor.word().to_ascii_lowercase();
            if matches!(keyword.as_str(), "abstract" | "static") {
                cursor.keyword("class");
                return Some("class".to_owned());
            }
            cursor.eat("/");
            kinds::is_keyword(&keyword).then_some(keyword)
        });
        let mut declaration = Declaration {
            opens: keyword.as_deref() == Some("box"),
            keyword: keyword.unwrap_or_default(),
            name: None,
            label: String::new(),
            stereotypes: Vec::new(),
            description: String::new(),
            supertypes: Vec::new(),
            has_members: false,
        };
        if let Some(mut first) = Name::parse(&mut cursor) {
            if first.form == Form::Bare {
                // A box's title needs no quotes, and the name of a package or a class may have dashes.
                let is_box = declaration.opens;
                first.text.push_str(
                    cursor
                        .take_while(|c| {
                            c.is_alphanumeric() || "_-./".contains(c) || (is_box && c == ' ')
                        })
                        .trim_end(),
                );
            }
            skip_generics(&mut cursor);
            declaration
                .stereotypes
                .extend(decorations(&mut cursor).into_iter().map(str::to_owned));
            let (name, label) = aliased(first, &mut cursor);
            skip_generics(&mut cursor);
            (declaration.name, declaration.label) = (Some(name), label);
        }
        loop {
            declaration
                .stereotypes
                .extend(decorations(&mut cursor).into_iter().map(str::to_owned));
            let implements = cursor.keyword("implements");
            if implements || cursor.keyword("extends") {
                while let Some(name) = Name::parse(&mut cursor) {
                    declaration.supertypes.push((name, implements));
                    skip_generics(&mut cursor);
                    if !cursor.skip_space().eat(",") {
                        break;
                    }
                }
            } else if cursor.keyword("order") {
                cursor
                    .skip_space()
                    .take_while(|c| c.is_ascii_digit() || c == '-');
            } else {
                break;
            }
        }
        let is_bare = declaration
            .name
            .as_ref()
            .is_none_or(|name| name.form == Form::Bare);
        if declaration.keyword.is_empty() && is_bare {
            return Ok(None);
        }
        self.body(declaration, cursor.rest.trim())
    }

    /// What follows the head of a declaration: members, a description, or other declarations.
    fn body(&mut self, mut declaration: Declaration, rest: &str) -> Result<Option<Declaration>> {
        let rest = if rest.is_empty() && self.brace_follows() {
            "{"
        } else {
            rest
        };
        match rest.chars().next() {
            None => {}
            Some('{') if kinds::has_members(&declaration.keyword) => {
                declaration.has_members = true;
                self.skip_braces(rest)?;
            }
            Some('{') if rest == "{" => declaration.opens = true,
            Some('{') if squeezed(rest) == "{}" => {}
            Some('b') if rest == "begin" => declaration.opens = true,
            Some(':') => declaration.description = plain(&rest[1..]),
            Some('[') => {
                declaration.description = match rest[1..].strip_suffix(']') {
                    Some(text) => plain(text),
                    None => self.text_until("]", |line| line == "]")?,
                };
            }
            // `usecase A as "several lines`
            Some('a') if rest.starts_with("as \"") => {
                let mut last = String::new();
                let lines = self.lines.by_ref().map(|line| line.text);
                let middle: Vec<_> = lines
                    .take_while(|line| {
                        !line.ends_with('"') || {
                            last.clone_from(line);
                            false
                        }
                    })
                    .collect();
                if last.is_empty() {
                    return Err(self.cx.error(self.place, "this quote is never closed"));
                }
                declaration.description = format!(
                    "{}\n{}\n{}",
                    &rest[4..],
                    middle.join("\n"),
                    last.trim_end_matches('"')
                );
            }
            Some(_) if rest.matches('"').count() % 2 == 1 => {
                return Err(self.cx.error(self.place, "this quote is never closed"));
            }
            Some(_) => return Ok(None),
        }
        Ok((declaration.name.is_some() || declaration.opens).then_some(declaration))
    }
}

/// Passes over `<T extends List<U>>`.
fn skip_generics(cursor: &mut Cursor<'_>) {
    let rest = cursor.rest.trim_start();
    if !rest.starts_with('<') || rest.starts_with("<<") {
        return;
    }
    let mut depth = 0;
    let end = rest.find(|c| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        depth == 0
    });
    cursor.rest = end.map_or(rest, |end| &rest[end + 1..]);
}
