//! Preprocessed lines as statements. What only styles the picture is read and dropped here.

use menba_model::Result;

use super::{Parser, squeezed};
use crate::context::Context;
use crate::diagnostic::excerpt;
use crate::model::Place;
use crate::notation::plantuml::ast::{Family, Line, Note, Statement};
use crate::notation::plantuml::cursor::{Cursor, plain, unquoted};
use crate::notation::plantuml::link::{Form, Link, Name, decorations};

pub(crate) fn parse(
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

impl Parser<'_, '_> {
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
        // `End : text` is about a state or a class of that name.
        let takes_colon =
            ["title", "caption", "header", "footer", "note"].contains(&keyword.as_str());
        let selector = if rest.starts_with(':') && !takes_colon {
            ""
        } else {
            keyword.as_str()
        };
        let about_diagram = |text| {
            Statement::Note(Note {
                text,
                ..Note::default()
            })
        };
        Ok(Some(match (selector, squeezed(text).as_str()) {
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
                return self.skip_braces(opened).map(|_| None);
            }
            ("set", _) if rest.to_ascii_lowercase().contains("separator") => {
                Statement::Separator(!rest.to_ascii_lowercase().ends_with("none"))
            }
            (
                "hide" | "show" | "remove" | "restore" | "scale" | "skin" | "set" | "page"
                | "newpage" | "ignore",
                _,
            ) => {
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
                Statement::Unknown("a reference to another interaction".to_owned(), false)
            }
            (
                "alt" | "opt" | "loop" | "par" | "par2" | "break" | "critical" | "group"
                | "partition",
                _,
            ) if !rest.ends_with('{') => {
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
                    None => self.declaration(text)?.map_or_else(
                        || Statement::Unknown(excerpt(text), text.ends_with('{')),
                        Statement::Declare,
                    ),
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
}
