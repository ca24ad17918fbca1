//! What the preprocessor and the parser make of a text.

use super::cursor::Cursor;
use super::link::{Link, Name};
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
    /// `set separator`, and whether it names one. With none, a package is no scope.
    Separator(bool),
    Directive(String),
    /// A line that is not converted, as a warning names it, and whether it opens a block.
    Unknown(String, bool),
}

#[derive(Default)]
pub(super) struct Note {
    pub text: String,
    pub about: Vec<Name>,
    pub alias: Option<String>,
    /// It is about the statement before it.
    pub follows: bool,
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
    /// It has braces for members, which may be empty.
    pub has_members: bool,
    pub lists_members: bool,
    /// Later statements are inside it, until a `Close`.
    pub opens: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Family {
    Class,
    Component,
    UseCase,
    Sequence,
    State,
    Activity,
    Other,
}

#[derive(Clone)]
pub(super) struct Call {
    pub(super) name: String,
    pub(super) positional: Vec<String>,
    pub(super) named: Vec<(String, String)>,
    /// A `{` follows it.
    pub opens: bool,
}

impl Call {
    pub fn new(name: &str, opens: bool) -> Self {
        Self {
            name: name.to_owned(),
            positional: Vec::new(),
            named: Vec::new(),
            opens,
        }
    }

    pub fn push(&mut self, name: Option<&str>, value: String) {
        match name {
            Some(name) => self.named.push((name.to_owned(), value)),
            None => self.positional.push(value),
        }
    }
}

#[derive(Clone)]
pub(super) struct Line {
    pub text: String,
    pub place: Place,
    /// Set if the line calls a C4-PlantUML macro.
    pub call: Option<Call>,
}

impl Line {
    pub(super) fn new(text: String, place: Place) -> Self {
        Self {
            text,
            place,
            call: None,
        }
    }

    /// `!name rest` as its two halves.
    pub(super) fn directive(&self) -> Option<(&str, &str)> {
        let mut cursor = Cursor::new(self.text.strip_prefix('!')?);
        let name = cursor.word();
        Some((name, cursor.rest.trim()))
    }
}
