//! PlantUML's preprocessor: includes, variables, conditions, loops, macros and procedures.
//!
//! Every repetition and every substitution is charged to one budget, and every recursion to one
//! depth, so that no input runs for long.

mod expression;
mod include;
mod substitute;
mod text;
mod value;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use menba_model::Result;
use serde_json::Value;

pub(super) use self::text::{Block, blocks, logical_lines};
use super::ast::Line;
use super::cursor::{Cursor, is_word, named_argument};
use crate::context::Context;
use crate::diagnostic::excerpt;
use crate::model::Place;
use crate::sources::SourceId;
use crate::{MAX_DEPTH, MAX_EXPANSION};

/// What running a line costs beyond its text.
const LINE_COST: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum MacroKind {
    /// `!define f(x)`: replaced within a line.
    Inline,
    /// `!procedure` and `!definelong`: gives lines.
    Procedure,
    Function,
}

struct Macro {
    kind: MacroKind,
    /// Its arguments are text, not expressions.
    is_unquoted: bool,
    /// Names, and the expressions of their defaults.
    parameters: Vec<(String, Option<String>)>,
    body: Vec<Line>,
}

pub(super) struct Preprocessor<'p, 'c> {
    cx: &'p mut Context<'c>,
    /// The globals, then the locals of each call in progress.
    scopes: Vec<HashMap<String, Value>>,
    /// By name, one for each number of parameters.
    macros: HashMap<String, Vec<Rc<Macro>>>,
    including: Vec<SourceId>,
    included: HashSet<(SourceId, String)>,
    /// Lines that a macro gives are reported where it was first called.
    call_site: Option<Place>,
    place: Place,
    depth: usize,
    spent: &'p mut usize,
    output: Vec<Line>,
}

/// `spent` is the budget of the whole file.
pub(super) fn expand(cx: &mut Context<'_>, block: &Block, spent: &mut usize) -> Result<Vec<Line>> {
    let mut preprocessor = Preprocessor {
        cx,
        scopes: vec![HashMap::new()],
        macros: HashMap::new(),
        including: vec![block.place.source],
        included: HashSet::new(),
        call_site: None,
        place: block.place,
        depth: 0,
        spent,
        output: Vec::new(),
    };
    preprocessor.run(&block.lines)?;
    Ok(preprocessor.output)
}

/// The family of block that a directive opens.
fn opens(name: &str, rest: &str) -> Option<&'static str> {
    match name {
        "if" | "ifdef" | "ifndef" => Some("if"),
        "while" => Some("while"),
        "foreach" => Some("for"),
        "definelong" => Some("definelong"),
        "procedure" => Some("procedure"),
        "function" if !rest.contains("!return") => Some("function"),
        "unquoted" | "final" => {
            let mut cursor = Cursor::new(rest.trim_start_matches("unquoted"));
            let name =
                Some(cursor.word()).filter(|name| matches!(*name, "procedure" | "function"))?;
            opens(name, cursor.rest)
        }
        _ => None,
    }
}

impl Preprocessor<'_, '_> {
    fn charge(&mut self, bytes: usize) -> Result<()> {
        *self.spent += bytes;
        match *self.spent > MAX_EXPANSION {
            true => Err(self.cx.too_large(self.place)),
            false => Ok(()),
        }
    }

    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_DEPTH {
            return Err(self.cx.too_deep(self.place));
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    /// Runs lines that are not the file's own, or not for the first time.
    fn run_charged(&mut self, lines: &[Line]) -> Result<Option<Value>> {
        self.charge(
            LINE_COST
                + lines
                    .iter()
                    .map(|line| line.text.len() + LINE_COST)
                    .sum::<usize>(),
        )?;
        self.run(lines)
    }

    /// Returns the value of a `!return`.
    fn run(&mut self, lines: &[Line]) -> Result<Option<Value>> {
        self.nested(|this| {
            let mut index = 0;
            while let Some(line) = lines.get(index) {
                this.place = this.call_site.unwrap_or(line.place);
                let mut length = 1;
                let returned = match line.directive() {
                    None => this.text_line(&line.text).map(|()| None),
                    Some((name, rest)) => match opens(name, rest) {
                        Some(family) => {
                            let cuts = this.extent(&lines[index..], family)?;
                            length += cuts[cuts.len() - 1];
                            this.block(&lines[index..], &cuts, family)
                        }
                        None if name.is_empty() && rest.ends_with(['{', '[']) => {
                            length = this.json_assignment(&lines[index..])?;
                            Ok(None)
                        }
                        None => this.directive(line, name, rest),
                    },
                }?;
                if returned.is_some() {
                    return Ok(returned);
                }
                index += length;
            }
            Ok(None)
        })
    }

    /// The positions of the block's first line, of each `!else` or `!elseif`, and of its end.
    fn extent(&self, lines: &[Line], family: &str) -> Result<Vec<usize>> {
        let (mut cuts, mut depth) = (vec![0], 0);
        for (index, line) in lines.iter().enumerate() {
            let Some((name, rest)) = line.directive() else {
                continue;
            };
            let closes = name
                .strip_prefix("end")
                .map(|closed| if closed.is_empty() { rest } else { closed });
            if opens(name, rest) == Some(family) {
                depth += 1;
            } else if closes == Some(family) {
                depth -= 1;
            }
            if depth == 0 || (depth == 1 && family == "if" && matches!(name, "else" | "elseif")) {
                cuts.push(index);
            }
            if depth == 0 {
                return Ok(cuts);
            }
        }
        Err(self
            .cx
            .error(lines[0].place, format!("this block has no !end{family}")))
    }

    fn block(&mut self, lines: &[Line], cuts: &[usize], family: &str) -> Result<Option<Value>> {
        for pair in cuts.windows(2) {
            let (name, rest) = lines[pair[0]].directive().unwrap_or_default();
            let body = &lines[pair[0] + 1..pair[1]];
            match family {
                "if" if self.holds(name, rest)? => return self.run(body),
                "if" => {}
                "while" => {
                    while self.holds(name, rest)? {
                        if let Some(returned) = self.run_charged(body)? {
                            return Ok(Some(returned));
                        }
                        self.charge(rest.len())?;
                    }
                }
                "for" => return self.for_each(rest, body),
                _ => self.define(&lines[pair[0]], body)?,
            }
        }
        Ok(None)
    }

    fn holds(&mut self, directive: &str, condition: &str) -> Result<bool> {
        let is_defined = |name: &str| {
            self.variable(name.trim()).is_some() || self.macros.contains_key(name.trim())
        };
        let any_defined = || {
            condition
                .split("||")
                .any(|all| all.split("&&").all(is_defined))
        };
        Ok(match directive {
            "else" => true,
            "ifdef" => any_defined(),
            "ifndef" => !any_defined(),
            _ => value::is_true(&self.value_or_warn(condition)?),
        })
    }

    fn for_each(&mut self, header: &str, body: &[Line]) -> Result<Option<Value>> {
        let Some((name, list)) = header.split_once(" in ") else {
            return Err(self
                .cx
                .error(self.place, "expected `!foreach $item in LIST`"));
        };
        let Value::Array(items) = self.value_or_warn(list)? else {
            self.cx
                .skip(self.place, "a loop over something other than a list");
            return Ok(None);
        };
        for item in items {
            self.set(name.trim(), item, false);
            if let Some(returned) = self.run_charged(body)? {
                return Ok(Some(returned));
            }
        }
        Ok(None)
    }

    fn directive(&mut self, line: &Line, name: &str, rest: &str) -> Result<Option<Value>> {
        match name {
            "include" | "include_once" | "include_many" | "includeurl" | "includesub" => {
                self.include(name, rest)?
            }
            "define" => {
                let mut cursor = Cursor::new(rest);
                let constant = cursor.take_while(|c| is_word(c) || c == '$');
                if cursor.rest.starts_with('(') {
                    self.define(line, &[])?;
                } else {
                    let value = self.substitute(cursor.rest.trim())?;
                    self.scopes[0].insert(constant.to_owned(), value.into());
                }
            }
            "function" | "unquoted" | "final" => self.define(line, &[])?,
            "undef" => {
                self.scopes[0].remove(rest);
                self.macros.remove(rest);
            }
            "return" => return self.value_or_warn(rest).map(Some),
            "theme" | "pragma" | "log" | "assert" | "option" | "startsub" | "endsub"
            | "dump_memory" => {}
            "global" | "local" => self.assign(rest, name)?,
            _ if name.starts_with("end") || matches!(name, "else" | "elseif") => {
                return Err(self.cx.error(self.place, format!("!{name} closes nothing")));
            }
            _ => self.assign(&line.text[1..], "")?,
        }
        Ok(None)
    }

    /// `scope` is `global`, `local` or empty.
    fn assign(&mut self, text: &str, scope: &str) -> Result<()> {
        let mut cursor = Cursor::new(text);
        let name = cursor.skip_space().take_while(|c| is_word(c) || c == '$');
        match cursor.skip_space().eat_any(&["?=", "="]) {
            Some("?=") if self.variable(name).is_some() => {}
            Some(_) => {
                let value = self.value_or_warn(cursor.rest)?;
                match scope {
                    "global" => _ = self.scopes[0].insert(name.to_owned(), value),
                    _ => self.set(name, value, scope == "local"),
                }
            }
            None => self.cx.skip(
                self.place,
                format_args!("the directive {}", excerpt(&format!("!{text}"))),
            ),
        }
        Ok(())
    }

    /// `!$name = {`, through the line that balances it. Returns how many lines that is.
    fn json_assignment(&mut self, lines: &[Line]) -> Result<usize> {
        let (mut text, mut depth) = (String::new(), 0);
        for (index, line) in lines.iter().enumerate() {
            text.push_str(&line.text);
            depth += line.text.matches(['{', '[']).count() as i64
                - line.text.matches(['}', ']']).count() as i64;
            if depth <= 0 {
                return self.assign(&text[1..], "").map(|()| index + 1);
            }
        }
        Err(self.cx.error(self.place, "this JSON value is never closed"))
    }

    fn variable(&self, name: &str) -> Option<&Value> {
        self.scopes
            .last()?
            .get(name)
            .or_else(|| self.scopes[0].get(name))
    }

    fn set(&mut self, name: &str, value: Value, is_local: bool) {
        let innermost = self.scopes.len() - 1;
        let is_global = !is_local
            && !self.scopes[innermost].contains_key(name)
            && self.scopes[0].contains_key(name);
        self.scopes[if is_global { 0 } else { innermost }].insert(name.to_owned(), value);
    }

    fn define(&mut self, header: &Line, body: &[Line]) -> Result<()> {
        let mut cursor = Cursor::new(&header.text[1..]);
        cursor.keyword("final");
        let is_unquoted = cursor.keyword("unquoted");
        let keyword = cursor.word();
        let name = cursor.skip_space().take_while(|c| is_word(c) || c == '$');
        let parameters = match cursor.skip_space().arguments() {
            Some(parameters) => parameters,
            None if cursor.at_end() => Vec::new(),
            None => {
                return Err(self.cx.error(
                    self.place,
                    format!("the parameters of `{name}` are malformed"),
                ));
            }
        };
        let parameter = |text: &str| match named_argument(text) {
            Some((name, default)) => (name.to_owned(), Some(default.to_owned())),
            None => (text.to_owned(), None),
        };
        let defined = Rc::new(Macro {
            kind: match keyword {
                "define" => MacroKind::Inline,
                "function" => MacroKind::Function,
                _ => MacroKind::Procedure,
            },
            is_unquoted: is_unquoted || keyword.starts_with("define"),
            parameters: parameters.into_iter().map(parameter).collect(),
            body: match cursor.at_end() {
                true => body.to_vec(),
                false => vec![Line::new(cursor.rest.trim().to_owned(), header.place)],
            },
        });
        let overloads = self.macros.entry(name.to_owned()).or_default();
        overloads.retain(|earlier| earlier.parameters.len() != defined.parameters.len());
        overloads.push(defined);
        Ok(())
    }
}
