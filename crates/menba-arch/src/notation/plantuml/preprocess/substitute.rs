//! Variables and macro calls within text.

use std::collections::HashMap;
use std::rc::Rc;

use menba_model::Result;
use serde_json::Value;

use super::expression::is_built_in;
use super::text::name;
use super::value::text_of;
use super::{LINE_COST, Macro, MacroKind, Preprocessor};
use crate::notation::plantuml::ast::{Call, Line};
use crate::notation::plantuml::c4;
use crate::notation::plantuml::cursor::{Cursor, is_word, named_argument, quoted, unquoted};

impl Preprocessor<'_, '_> {
    /// A line that is no directive: a procedure's call, a C4 macro's, or text.
    pub(super) fn text_line(&mut self, text: &str) -> Result<()> {
        let mut cursor = Cursor::new(text);
        let called = name(&mut cursor);
        let arguments = if cursor.at_end() {
            Some(Vec::new())
        } else {
            cursor.skip_space().arguments()
        };
        let defined = arguments
            .as_ref()
            .and_then(|arguments| self.overload(called, arguments.len()));
        match (defined, arguments) {
            (Some(procedure), Some(arguments)) if procedure.kind == MacroKind::Procedure => {
                let place = self.place;
                let before = self.output.len();
                self.call(&procedure, &arguments)?;
                // What follows the call continues its last line, most often with a `{`.
                let rest = self.substitute(cursor.rest)?;
                match self.output[before..].last_mut() {
                    Some(Line {
                        call: Some(call), ..
                    }) => call.opens |= rest.trim() == "{",
                    Some(last) => last.text.push_str(&rest),
                    None => self.output.push(Line::new(rest, place)),
                }
            }
            (None, Some(arguments))
                if c4::is_macro(called)
                    && text.contains('(')
                    && matches!(cursor.rest.trim(), "" | "{") =>
            {
                let mut call = Call::new(called, !cursor.at_end());
                for argument in arguments {
                    let named = named_argument(argument).filter(|(name, _)| name.starts_with('$'));
                    let value =
                        text_of(&self.argument(named.map_or(argument, |(_, value)| value), true)?);
                    call.push(named.map(|(name, _)| &name[1..]), value);
                }
                let mut line = Line::new(text.to_owned(), self.place);
                line.call = Some(call);
                self.output.push(line);
            }
            (None, None) if c4::is_macro(called) && cursor.rest.starts_with('(') => {
                return Err(self.cx.error(
                    self.place,
                    format!("the call of `{called}` lacks a closing quote or bracket"),
                ));
            }
            (defined, _) => {
                let expanded = self.substitute(text)?;
                if defined.is_some() && expanded != text {
                    return self.nested(|this| this.text_line(expanded.trim()));
                }
                self.output.push(Line::new(expanded, self.place));
            }
        }
        Ok(())
    }

    pub(super) fn overload(&self, name: &str, count: usize) -> Option<Rc<Macro>> {
        let overloads = self.macros.get(name)?;
        let fitting = overloads
            .iter()
            .filter(|found| found.parameters.len() >= count);
        fitting.min_by_key(|found| found.parameters.len()).cloned()
    }

    pub(super) fn substitute(&mut self, text: &str) -> Result<String> {
        let mut cursor = Cursor::new(text);
        let mut result = String::new();
        while !cursor.rest.is_empty() {
            result.push_str(cursor.take_while(|c| !is_word(c) && !"$%".contains(c)));
            let word = name(&mut cursor);
            let is_callable = cursor.rest.starts_with('(')
                && (self.macros.contains_key(word) || is_built_in(word));
            let value = if is_callable {
                self.charge(cursor.rest.len())?;
                let mut after = cursor;
                let value = after
                    .arguments()
                    .map(|arguments| self.invoke(word, &arguments))
                    .transpose()?
                    .flatten();
                value.inspect(|_| cursor = after)
            } else {
                self.read_variable(word, &mut cursor)?
            };
            match value {
                Some(value) => {
                    // `a##b` glues a parameter to its neighbour.
                    result.truncate(result.strip_suffix("##").unwrap_or(&result).len());
                    cursor.eat("##");
                    result.push_str(&text_of(&value));
                }
                None => result.push_str(word),
            }
        }
        Ok(result)
    }

    /// The variable, through any `.member` and `[index]` that follows it.
    pub(super) fn read_variable(
        &mut self,
        word: &str,
        cursor: &mut Cursor<'_>,
    ) -> Result<Option<Value>> {
        let Some(mut value) = self.variable(word) else {
            return Ok(None);
        };
        while let Some(inner) = cursor.attempt(|cursor| match value {
            Value::Object(members) if cursor.eat(".") => members.get(cursor.take_while(is_word)),
            Value::Object(_) | Value::Array(_) => {
                let key = cursor
                    .eat("[")
                    .then(|| cursor.take_while(|c| !"[]".contains(c)))?;
                cursor.eat("]").then_some(())?;
                let key = self
                    .variable(key)
                    .map_or_else(|| unquoted(key).to_owned(), text_of);
                value
                    .get(&key)
                    .or_else(|| value.get(key.parse::<usize>().ok()?))
            }
            _ => None,
        }) {
            value = inner;
        }
        let value = value.clone();
        self.charge(text_of(&value).len())?;
        Ok(Some(value))
    }

    /// Calls a function or an inline macro. `None` if none of that name takes these arguments.
    pub(super) fn invoke(&mut self, name: &str, arguments: &[&str]) -> Result<Option<Value>> {
        self.nested(|this| {
            let value = match this.overload(name, arguments.len()) {
                Some(found) => Some(this.call(&found, arguments)?),
                None if is_built_in(name) => {
                    let values = arguments
                        .iter()
                        .map(|argument| this.argument(argument, false));
                    let values = values.collect::<Result<Vec<_>>>()?;
                    this.built_in(name, &values)?
                }
                None => None,
            };
            this.charge(LINE_COST + value.as_ref().map_or(0, |value| text_of(value).len()))?;
            Ok(value)
        })
    }

    fn argument(&mut self, text: &str, is_unquoted: bool) -> Result<Value> {
        let is_expression =
            !is_unquoted || (text.starts_with(['$', '%', '"']) && quoted(text).is_none());
        match is_expression
            .then(|| self.evaluate(text))
            .transpose()?
            .flatten()
        {
            Some(value) => Ok(value),
            None => self.substitute(unquoted(text)).map(Value::from),
        }
    }

    fn call(&mut self, called: &Macro, arguments: &[&str]) -> Result<Value> {
        let mut locals = HashMap::new();
        let mut positional = called.parameters.iter();
        for argument in arguments {
            let named = named_argument(argument)
                .filter(|(name, _)| called.parameters.iter().any(|(known, _)| known == name));
            let by_position = || {
                positional
                    .next()
                    .map(|(name, _)| (name.as_str(), *argument))
            };
            if let Some((name, text)) = named.or_else(by_position) {
                locals.insert(name.to_owned(), self.argument(text, called.is_unquoted)?);
            }
        }
        for (name, default) in &called.parameters {
            if !locals.contains_key(name) {
                self.charge(name.len() + default.as_ref().map_or(0, String::len) + 1)?;
                locals.insert(
                    name.clone(),
                    self.argument(default.as_deref().unwrap_or_default(), false)?,
                );
            }
        }
        let (call_site, place) = (self.call_site, self.place);
        self.call_site = Some(place);
        self.scopes.push(locals);
        let value = match (called.kind, called.body.first()) {
            (MacroKind::Inline, Some(line)) => {
                self.charge(line.text.len())?;
                Some(self.substitute(&line.text)?.into())
            }
            _ => self.run_charged(&called.body)?,
        };
        self.scopes.pop();
        (self.call_site, self.place) = (call_site, place);
        Ok(value.unwrap_or_else(|| "".into()))
    }
}
