//! The `'!la-` comments, with which an author adds statements of their own.

use std::collections::HashMap;

use super::cursor::{Cursor, unquoted};
use super::diagram::Diagram;
use crate::iri;
use crate::model::{Node, Place};

const NAMES: &str =
    "la-prefix, la-link, la-data, la-view-link, la-view-data and la-architecture-state";

/// Applies the directives once every element is known.
pub(super) fn apply<'s>(
    diagram: &mut Diagram<'_, '_>,
    directives: impl Iterator<Item = (&'s str, Place)>,
) {
    let mut reader = Reader {
        diagram,
        prefixes: HashMap::new(),
    };
    for (text, place) in directives {
        let (name, arguments) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        if !reader.diagram.cx.options.extension_data {
            reader.diagram.cx.skip(
                place,
                format_args!("without --emit-extension-data, `{name}`"),
            );
        } else if let Err(cause) = reader.directive(name, Cursor::new(arguments)) {
            reader
                .diagram
                .cx
                .warn(place, format!("`{name}` has no effect: {cause}"));
        }
    }
}

struct Reader<'r, 'd, 'c> {
    diagram: &'r mut Diagram<'d, 'c>,
    prefixes: HashMap<String, String>,
}

fn next<'a>(cursor: &mut Cursor<'a>) -> Result<&'a str, String> {
    let quoted = cursor
        .skip_space()
        .between("\"", "\"")
        .or_else(|| cursor.between("<", ">"));
    let argument = quoted.unwrap_or_else(|| cursor.take_while(|c| !c.is_whitespace()));
    Some(argument)
        .filter(|argument| !argument.is_empty())
        .ok_or_else(|| "an argument is missing".to_owned())
}

impl Reader<'_, '_, '_> {
    fn directive(&mut self, name: &str, mut cursor: Cursor<'_>) -> Result<(), String> {
        let subject = match name {
            "la-prefix" => {
                let prefix = next(&mut cursor)?.trim_end_matches(':');
                self.prefixes
                    .insert(prefix.to_owned(), next(&mut cursor)?.to_owned());
                return Ok(());
            }
            "la-link" | "la-data" => {
                let element = next(&mut cursor)?;
                self.element(element)
                    .ok_or_else(|| format!("there is no element `{element}`"))?
            }
            "la-view-link" | "la-view-data" | "la-architecture-state" => {
                self.diagram.view.node.iri.clone()
            }
            _ => return Err(format!("the directives are {NAMES}")),
        };
        let mut node = Node::new(&subject);
        if name == "la-architecture-state" {
            let state = next(&mut cursor)?.to_ascii_lowercase();
            if !matches!(state.as_str(), "baseline" | "target" | "transitional") {
                return Err("a state is baseline, target or transitional".to_owned());
            }
            node.link(
                term!(arch:architectureState),
                term!(arch:(iri::capitalized(&state))),
            );
        } else if name.ends_with("data") {
            node.text(
                self.iri(
                    next(&mut cursor)?,
                    self.diagram.cx.options.ns_vocab.as_ref(),
                )?,
                unquoted(cursor.rest),
            );
        } else {
            let options = self.diagram.cx.options;
            let predicate = self.iri(next(&mut cursor)?, options.ns_vocab.as_ref())?;
            let target = next(&mut cursor)?;
            let target = self
                .element(target)
                .map_or_else(|| self.iri(target, options.ns_global_id.as_ref()), Ok)?;
            let direction = cursor.rest.trim().to_ascii_lowercase();
            if !matches!(direction.as_str(), "" | "forward" | "backward" | "both") {
                return Err("a direction is Forward, Backward or Both".to_owned());
            }
            if direction != "backward" {
                node.link(predicate.clone(), target.clone());
            }
            if matches!(direction.as_str(), "backward" | "both") {
                let mut back = Node::new(target);
                back.link(predicate, subject);
                self.diagram.view.parts.push(back);
            }
        }
        self.diagram.view.parts.push(node);
        Ok(())
    }

    fn element(&self, name: &str) -> Option<String> {
        Some(
            self.diagram.concepts[self.diagram.find(name)?]
                .node
                .iri
                .clone(),
        )
    }

    /// A name with no prefix goes under `namespace`.
    fn iri(&self, text: &str, namespace: Option<&String>) -> Result<String, String> {
        let iri = match text.split_once(':') {
            Some((prefix, name)) => match self.prefixes.get(prefix) {
                Some(namespace) => Some(format!("{namespace}{name}")),
                None => self.diagram.cx.mapping.expand(text),
            },
            None => namespace.map(|namespace| format!("{namespace}{}", iri::segment(text))),
        };
        iri.filter(|iri| iri::is_absolute(iri))
            .ok_or_else(|| format!("`{text}` is no IRI and has no declared prefix"))
    }
}
