//! Builds the tree from the YAML parser's events, within the limits on size and depth.

use std::collections::HashMap;

use menba_model::{Error, Result};
use serde_saphyr::granit_parser::{ErrorKind, Event, Parser, ScalarStyle};

use crate::yaml::{Node, SIZE_LIMIT, Value, error_at};

const DEPTH_LIMIT: usize = 128;

fn too_deep(line: usize) -> Error {
    error_at(
        line,
        "nesting is over the limit of 128 levels",
        "flatten it",
    )
}

/// The parser notices one, pasted from a web page, on its own line or on the next.
fn no_break_space(text: &str, noticed: usize) -> Option<usize> {
    let mut near = (1..=noticed)
        .zip(text.lines())
        .skip(noticed.saturating_sub(2));
    near.find(|(_, line)| line.contains('\u{a0}'))
        .map(|(number, _)| number)
}

fn too_large(line: usize) -> Error {
    let message = "the file is over the limit of 16 MiB once its aliases are expanded";
    error_at(
        line,
        message,
        "use globs in place of long lists, and fewer aliases",
    )
}

/// A list or a map whose end has not been read yet.
struct Open {
    line: usize,
    anchor: usize,
    size_before: usize,
    children: Vec<Node>,
    height: usize,
}

/// A finished node with its size and height, aliases expanded.
#[derive(Clone)]
struct Measured {
    node: Node,
    size: usize,
    height: usize,
}

pub fn parse(bytes: &[u8]) -> Result<Node> {
    if bytes.len() > SIZE_LIMIT {
        return Err(too_large(1));
    }
    let text = std::str::from_utf8(bytes).map_err(|cause| {
        let line = 1 + bytes[..cause.valid_up_to()]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count();
        error_at(line, "the text is not UTF-8", "save the file as UTF-8")
    })?;
    let mut open: Vec<Open> = Vec::new();
    let mut anchors: HashMap<usize, Measured> = HashMap::new();
    let mut size = 0;
    let mut document = None;
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|cause| {
            if matches!(cause.kind(), ErrorKind::RecursionLimitExceeded) {
                return too_deep(cause.marker().line());
            }
            if let Some(line) = no_break_space(text, cause.marker().line()) {
                let message = "this is not valid YAML, and the line has a no-break space (U+00A0)";
                return error_at(line, message, "type an ordinary space in its place");
            }
            let hint = "check the indentation, and put quotes around text that holds `:`, `#`, `*`, `{` or `[`";
            error_at(cause.marker().line(), format!("this is not valid YAML: {}", cause.info()), hint)
        })?;
        let line = span.start.line();
        let (anchor, done) = match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                ..
            } => {
                if value.contains('\0') {
                    return Err(error_at(
                        line,
                        "the text holds a NUL character",
                        "remove it",
                    ));
                }
                let weight = value.len() + 1;
                let absent = matches!(style, ScalarStyle::Plain { implicit: true, .. });
                let value = if absent {
                    Value::Absent
                } else {
                    Value::Text(value.into_owned())
                };
                size += weight;
                (
                    anchor_id,
                    Measured {
                        node: Node {
                            plain: matches!(style, ScalarStyle::Plain { .. }),
                            ..Node::new(line, value)
                        },
                        size: weight,
                        height: 0,
                    },
                )
            }
            Event::Alias { anchor_id, .. } => {
                let Some(target) = anchors.get(&anchor_id) else {
                    return Err(error_at(
                        line,
                        "this alias is inside its own anchor",
                        "remove the alias",
                    ));
                };
                size += target.size;
                (0, target.clone())
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                open.push(Open {
                    line,
                    anchor: anchor_id,
                    size_before: size,
                    children: Vec::new(),
                    height: 0,
                });
                size += 1;
                check_depth(line, open.len())?;
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(closed) = open.pop() else { continue };
                let value = match event {
                    Event::SequenceEnd { .. } => Value::List(closed.children),
                    _ => Value::Map(pair_up(closed.children)?),
                };
                let node = Node::new(closed.line, value);
                (
                    closed.anchor,
                    Measured {
                        node,
                        size: size - closed.size_before,
                        height: closed.height + 1,
                    },
                )
            }
            _ => continue,
        };
        if size > SIZE_LIMIT {
            return Err(too_large(line));
        }
        check_depth(line, open.len() + done.height)?;
        if anchor != 0 {
            anchors.insert(anchor, done.clone());
        }
        match open.last_mut() {
            Some(parent) => {
                parent.height = parent.height.max(done.height);
                parent.children.push(done.node);
            }
            None if document.is_none() => document = Some(done.node),
            None if matches!(*done.node.value, Value::Absent) => {}
            None => {
                return Err(done.node.error(
                    "a second YAML document begins",
                    "remove the `---` before it",
                ));
            }
        }
    }
    Ok(document.unwrap_or_else(|| Node::new(1, Value::Absent)))
}

fn check_depth(line: usize, depth: usize) -> Result<()> {
    if depth > DEPTH_LIMIT {
        return Err(too_deep(line));
    }
    Ok(())
}

/// Makes a map's entries, with those of its `<<` merge key last unless the map has them itself.
fn pair_up(children: Vec<Node>) -> Result<Vec<(Node, Node)>> {
    let mut lines = HashMap::new();
    let mut entries = Vec::new();
    let mut merged = Vec::new();
    for [key, value] in children.as_chunks().0 {
        let name = key.text()?;
        if let Some(first) = lines.insert(name, key.line) {
            return Err(key.error(
                format!("the key `{name}` is repeated from line {first}"),
                "remove or rename one",
            ));
        }
        if name == "<<" {
            merged.extend(value.items());
        } else {
            // What is missing from a block is reported at its key, not at its first entry.
            let line = if matches!(*value.value, Value::Text(_)) {
                value.line
            } else {
                key.line
            };
            entries.push((
                key.clone(),
                Node {
                    line,
                    ..value.clone()
                },
            ));
        }
    }
    for map in merged {
        for (key, value) in map.entries()? {
            if lines.insert(key.text()?, key.line).is_none() {
                entries.push((key.clone(), value.clone()));
            }
        }
    }
    Ok(entries)
}
