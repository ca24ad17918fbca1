//! Documents as trees, with aliases and merge keys resolved.

use std::collections::HashMap;
use std::rc::Rc;

use super::events::{Event, Events, Limit, Scalar, Style};
use super::fault::{Cause, Fault};

/// A value and where it stands.
#[derive(Debug, Clone)]
pub struct Node<'a> {
    /// From 1. An alias has its anchor's.
    pub line: usize,
    /// An alias shares its anchor's.
    pub value: Rc<Value<'a>>,
}

/// What a node holds.
#[derive(Debug)]
pub enum Value<'a> {
    /// Text, or nothing.
    Scalar(Scalar<'a>),
    /// Its items.
    List(Vec<Node<'a>>),
    /// Keys, which are distinct scalars, with their values. Those that `<<` brings come last.
    Map(Vec<(Node<'a>, Node<'a>)>),
}

impl<'a> Node<'a> {
    fn new(line: usize, value: Value<'a>) -> Self {
        let value = Rc::new(value);
        Self { line, value }
    }

    /// The text of a scalar, such as a key. A list or a map has none.
    pub fn text(&self) -> &str {
        match &*self.value {
            Value::Scalar(scalar) => &scalar.text,
            Value::List(_) | Value::Map(_) => "",
        }
    }

    fn is_merge_key(&self) -> bool {
        matches!(&*self.value, Value::Scalar(Scalar { text, style: Style::Plain }) if text == "<<")
    }
}

/// Every document of the text, empty ones too.
pub fn documents(text: &str, limit: Limit) -> Result<Vec<Node<'_>>, Fault> {
    let mut anchors: HashMap<usize, Node<'_>> = HashMap::new();
    // For each open list or map: its line, whether it is a map, and its siblings so far.
    let mut open = Vec::new();
    let mut nodes = Vec::new();
    for event in Events::new(text, limit) {
        let (line, event) = event?;
        let (node, anchor) = match event {
            Event::Scalar(scalar, anchor) => (Node::new(line, Value::Scalar(scalar)), anchor),
            Event::Alias(anchor) => (anchors[&anchor].clone(), None),
            Event::List | Event::Map => {
                open.push((
                    line,
                    matches!(event, Event::Map),
                    std::mem::take(&mut nodes),
                ));
                continue;
            }
            Event::End(anchor) => {
                let (line, is_map, siblings) = open.pop().expect("every end has its start");
                let children = std::mem::replace(&mut nodes, siblings);
                let value = match is_map {
                    true => Value::Map(pair_up(&children)?),
                    false => Value::List(children),
                };
                (Node::new(line, value), anchor)
            }
        };
        anchors.extend(anchor.map(|anchor| (anchor, node.clone())));
        nodes.push(node);
    }
    Ok(nodes)
}

fn pair_up<'a>(children: &[Node<'a>]) -> Result<Vec<(Node<'a>, Node<'a>)>, Fault> {
    let mut lines = HashMap::new();
    let (mut entries, mut merged) = (Vec::new(), Vec::new());
    for [key, value] in children.as_chunks().0 {
        if key.is_merge_key() {
            let maps = match &*value.value {
                Value::List(items) => items,
                _ => std::slice::from_ref(value),
            };
            merged.extend(maps.iter().map(|map| (key.line, map)));
        } else if let Some(first) = lines.insert(key.text(), key.line) {
            return Err(Cause::RepeatedKey(key.text().to_owned(), first).at(key.line));
        } else {
            entries.push((key.clone(), value.clone()));
        }
    }
    for (line, map) in merged {
        match &*map.value {
            Value::Map(more) => {
                let new = more
                    .iter()
                    .filter(|(key, _)| lines.insert(key.text(), key.line).is_none());
                entries.extend(new.cloned());
            }
            Value::Scalar(scalar) if scalar.is_null() => {}
            _ => return Err(Cause::MergeOfNoMap.at(line)),
        }
    }
    Ok(entries)
}
