//! Names, arrows, and the lines that join two names with an arrow.

use super::cursor::{Cursor, is_word, plain};

/// How a name is written, which implies what it is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Bare,
    Quoted,
    /// `[name]`
    Component,
    /// `(name)`
    UseCase,
    /// `:name:`
    Actor,
    /// `() name`
    Interface,
}

#[derive(Clone)]
pub(super) struct Name {
    pub text: String,
    pub form: Form,
}

impl Name {
    pub fn parse(cursor: &mut Cursor<'_>) -> Option<Self> {
        cursor.attempt(|cursor| {
            let is_interface = cursor.skip_space().eat("()");
            cursor.skip_space();
            let forms = [
                ("\"", "\"", Form::Quoted),
                ("[", "]", Form::Component),
                ("(", ")", Form::UseCase),
                (":", ":", Form::Actor),
            ];
            let enclosed = forms
                .into_iter()
                .find_map(|(open, close, form)| Some((cursor.between(open, close)?, form)));
            let (text, form) = enclosed.unwrap_or_else(|| (identifier(cursor), Form::Bare));
            if matches!(form, Form::UseCase | Form::Actor) {
                // The business variant.
                cursor.eat("/");
            }
            (!text.is_empty()).then(|| Self {
                text: Some(plain(super::cursor::unquoted(text)))
                    .filter(|name| !name.is_empty())
                    .unwrap_or(text.to_owned()),
                form: if is_interface { Form::Interface } else { form },
            })
        })
    }
}

/// Words, joined by single dots or by `::`.
fn identifier<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let is_part = |c| is_word(c) || "$@".contains(c);
    let mut ahead = *cursor;
    while !ahead.take_while(is_part).is_empty() {
        ahead.attempt(|ahead| {
            ahead
                .eat_any(&["::", "."])
                .filter(|_| ahead.rest.starts_with(is_part))
        });
    }
    cursor.advance(cursor.rest.len() - ahead.rest.len())
}

/// A name with its optional `as`, as the id that lines refer to and the text that is shown.
pub(super) fn aliased(first: Name, cursor: &mut Cursor<'_>) -> (Name, String) {
    let second = cursor.attempt(|cursor| cursor.keyword("as").then(|| Name::parse(cursor))?);
    let Some(second) = second else {
        let label = first.text.clone();
        return (first, label);
    };
    let is_plain = |form| matches!(form, Form::Bare | Form::Quoted);
    let form = if is_plain(first.form) && !is_plain(second.form) {
        second.form
    } else {
        first.form
    };
    let first_is_id = match second.form {
        Form::Bare => false,
        Form::Quoted => first.form != Form::Quoted,
        _ => first.form == Form::Bare,
    };
    let (id, shown) = if first_is_id {
        (first, second)
    } else {
        (second, first)
    };
    (
        Name {
            text: id.text,
            form,
        },
        shown.text,
    )
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Head {
    None,
    Arrow,
    /// `>>`, `\\` and `//`.
    Thin,
    Triangle,
    Diamond,
    HollowDiamond,
    Socket,
    /// Crow's feet, crosses and the like.
    Other,
}

#[derive(Clone, Copy)]
pub(super) struct Arrow {
    pub heads: [Head; 2],
    pub is_dotted: bool,
    /// Two dashes or more, which in a sequence diagram is a reply.
    pub is_long: bool,
    pub is_hidden: bool,
    /// It has a direction, or a line other than dashes.
    pub has_layout: bool,
}

const LEFT_HEADS: [(&str, Head); 24] = [
    ("<||", Head::Triangle),
    ("<|:", Head::Triangle),
    ("<|", Head::Triangle),
    ("^", Head::Triangle),
    ("<<", Head::Thin),
    ("<_", Head::Arrow),
    ("<", Head::Arrow),
    ("//", Head::Thin),
    ("\\\\", Head::Thin),
    ("/", Head::Arrow),
    ("\\", Head::Arrow),
    ("*", Head::Diamond),
    ("o", Head::HollowDiamond),
    ("()", Head::Other),
    (")", Head::Socket),
    ("}o", Head::Other),
    ("}|", Head::Other),
    ("||", Head::Other),
    ("|o", Head::Other),
    ("}", Head::Other),
    ("x", Head::Other),
    ("#", Head::Other),
    ("+", Head::Other),
    ("0", Head::Other),
];
const RIGHT_HEADS: [(&str, Head); 21] = [
    ("||>", Head::Triangle),
    (":|>", Head::Triangle),
    ("|>", Head::Triangle),
    ("^", Head::Triangle),
    (">>", Head::Thin),
    ("_>", Head::Arrow),
    (">", Head::Arrow),
    ("//", Head::Thin),
    ("\\\\", Head::Thin),
    ("/", Head::Arrow),
    ("\\", Head::Arrow),
    ("*", Head::Diamond),
    ("()", Head::Other),
    ("o{", Head::Other),
    ("|{", Head::Other),
    ("||", Head::Other),
    ("o|", Head::Other),
    ("{", Head::Other),
    ("#", Head::Other),
    ("+", Head::Other),
    ("(0", Head::Socket),
];
/// These could also start the name after the arrow, so a space or a quote must follow.
const SPACED_HEADS: [(&str, Head); 4] = [
    ("o", Head::HollowDiamond),
    ("x", Head::Other),
    ("0", Head::Other),
    ("(", Head::Socket),
];
const DIRECTIONS: [&str; 11] = [
    "left", "right", "up", "down", "le", "ri", "do", "l", "r", "u", "d",
];

impl Arrow {
    fn parse(cursor: &mut Cursor<'_>) -> Option<Self> {
        let is_line = |c| "-.=~".contains(c);
        let head = |cursor: &mut Cursor<'_>, heads: &[(&str, Head)]| {
            heads
                .iter()
                .find(|(text, _)| cursor.eat(text))
                .map(|(_, head)| *head)
        };
        let spaced = |cursor: &mut Cursor<'_>| {
            let stands_alone = |rest: &str| rest.starts_with([' ', '\t', '"', ']']);
            cursor
                .attempt(|cursor| head(cursor, &SPACED_HEADS).filter(|_| stands_alone(cursor.rest)))
        };
        // A message may have a circle or a cross outside its head.
        cursor.skip_space().attempt(|cursor| {
            cursor
                .eat_any(&["o", "x"])
                .filter(|_| cursor.rest.starts_with(['<', '/', '\\']))
        });
        let left = head(cursor, &LEFT_HEADS).unwrap_or(Head::None);
        let mut line = cursor.take_while(is_line).to_owned();
        if line.is_empty() {
            return None;
        }
        let (mut style, mut has_direction) = (String::new(), false);
        for _ in 0..3 {
            let continues =
                |cursor: &Cursor<'_>| cursor.rest.starts_with(|c| is_line(c) || ">|[".contains(c));
            let bracket =
                cursor.attempt(|cursor| cursor.between("[", "]").filter(|_| continues(cursor)));
            style.push_str(bracket.unwrap_or_default());
            let direction = cursor.attempt(|cursor| {
                let word = cursor
                    .take_while(|c| c.is_ascii_alphabetic())
                    .to_ascii_lowercase();
                (DIRECTIONS.contains(&word.as_str()) && continues(cursor)).then_some(())
            });
            let ball = cursor.attempt(|cursor| {
                cursor
                    .eat_any(&["(0)", "(0", "0)", "0"])
                    .filter(|_| continues(cursor))
            });
            has_direction |= direction.is_some() || ball.is_some();
            line.push_str(cursor.take_while(is_line));
        }
        let right = head(cursor, &RIGHT_HEADS)
            .or_else(|| spaced(cursor))
            .unwrap_or(Head::None);
        if matches!(right, Head::Arrow | Head::Thin) {
            spaced(cursor);
            // A slanted message.
            cursor.attempt(|cursor| cursor.between("(", ")")?.parse::<u32>().ok());
        }
        Some(Self {
            heads: [left, right],
            is_dotted: line.contains('.') || style.contains("dashed") || style.contains("dotted"),
            is_long: line.len() > 1,
            is_hidden: style.contains("hidden"),
            has_layout: has_direction || line.contains(['.', '=', '~']),
        })
    }

    pub fn points(head: Head) -> bool {
        matches!(head, Head::Arrow | Head::Thin)
    }
}

pub(super) struct Link {
    /// `None` is the edge of a sequence diagram.
    pub ends: [Option<(Name, String)>; 2],
    pub arrow: Arrow,
    pub label: String,
    /// It has multiplicities, roles or qualifiers.
    pub is_adorned: bool,
    /// A message's `++`, `--`, `**` or `!!`.
    pub activation: String,
}

impl Link {
    pub fn parse(text: &str) -> Option<Self> {
        let mut cursor = Cursor::new(text);
        // Parallel messages, and anchors.
        cursor.eat("&");
        cursor.skip_space().between("{", "}");
        let mut from_edge = cursor;
        if from_edge.skip_space().eat_any(&["[", "?"]).is_some()
            && let Some(link) = Self::parse_from(None, from_edge)
        {
            return Some(link);
        }
        let left = Name::parse(&mut cursor)?;
        Self::parse_from(Some(aliased(left, &mut cursor)), cursor)
    }

    fn parse_from(left: Option<(Name, String)>, mut cursor: Cursor<'_>) -> Option<Self> {
        let mut is_adorned = false;
        while left.is_some()
            && cursor
                .skip_space()
                .between("\"", "\"")
                .or_else(|| cursor.between("[", "]"))
                .is_some()
        {
            cursor.eat("/");
            is_adorned = true;
        }
        let arrow = Arrow::parse(&mut cursor)?;
        let mut right = None;
        if left.is_none() || cursor.skip_space().eat_any(&["]", "?"]).is_none() {
            let mut name = Name::parse(&mut cursor)?;
            // A quoted text before another name is a multiplicity or a role.
            while name.form == Form::Quoted
                && let Some(next) = cursor.attempt(|cursor| {
                    cursor.eat("/");
                    let is_name = !cursor.skip_space().rest.starts_with(':')
                        && !cursor.rest.starts_with("[[");
                    Name::parse(cursor).filter(|next| is_name && next.text != "as")
                })
            {
                (name, is_adorned) = (next, true);
            }
            // `State[H]` is that state's history.
            if let Some(history) = cursor.eat_any(&["[H]", "[H*]"]) {
                name.text.push_str(history);
            }
            right = Some(aliased(name, &mut cursor));
        }
        let activation = cursor
            .skip_space()
            .take_while(|c| "+-*! ".contains(c))
            .replace(' ', "");
        let stereotypes = decorations(&mut cursor);
        let label = if cursor.at_end() {
            stereotypes.concat()
        } else {
            plain(cursor.rest.strip_prefix(':')?)
        };
        let label = super::cursor::unquoted(&label);
        let label = label
            .strip_suffix(" >")
            .or(label.strip_suffix(" <"))
            .unwrap_or(label);
        let label = label
            .strip_prefix("< ")
            .or(label.strip_prefix("> "))
            .unwrap_or(label);
        Some(Self {
            ends: [left, right],
            arrow,
            label: label.to_owned(),
            is_adorned,
            activation,
        })
    }

    pub fn could_be_message(&self) -> bool {
        let Arrow {
            heads, has_layout, ..
        } = self.arrow;
        let is_simple = |(name, _): &(Name, String)| matches!(name.form, Form::Bare | Form::Quoted);
        !has_layout
            && !self.is_adorned
            && heads.into_iter().any(Arrow::points)
            && !heads
                .iter()
                .any(|head| matches!(head, Head::Triangle | Head::Diamond | Head::Socket))
            && self.ends.iter().flatten().all(is_simple)
    }
}

/// Passes over colours, links and tags, and returns the stereotypes among them.
pub(super) fn decorations<'a>(cursor: &mut Cursor<'a>) -> Vec<&'a str> {
    let mut stereotypes = Vec::new();
    loop {
        cursor.skip_space();
        if let Some(stereotype) = cursor.between("<<", ">>") {
            cursor.eat(">");
            stereotypes.push(stereotype.trim());
        } else if cursor.eat_any(&["##", "#", "$"]).is_some() {
            cursor.between("[", "]");
            // A colon goes on with the colour only after a name such as `line` or `text`.
            loop {
                let part = cursor.take_while(|c| is_word(c) || "#;./\\|-".contains(c));
                let takes_value = ["line", "text", "back", "header"]
                    .iter()
                    .any(|key| part.ends_with(key));
                if !(takes_value && cursor.eat(":")) {
                    break;
                }
            }
        } else if cursor.between("[[", "]]").is_none() {
            return stereotypes;
        }
    }
}
