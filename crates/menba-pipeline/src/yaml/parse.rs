//! Reads the one document of a file, within the limit on its size.

use std::collections::HashMap;
use std::rc::Rc;

use menba_model::yaml::{self, Cause, Fault, Limit, Style};
use menba_model::{Error, Result};

use crate::yaml::{Node, SIZE_LIMIT, Value, error_at};

fn too_large(line: usize) -> Error {
    let message = "the file is over the limit of 16 MiB once its aliases are expanded";
    error_at(
        line,
        message,
        "use globs in place of long lists, and fewer aliases",
    )
}

pub fn parse(bytes: &[u8]) -> Result<Node> {
    let room = SIZE_LIMIT.checked_sub(bytes.len());
    let limit = Limit {
        bytes: room.ok_or_else(|| too_large(1))?,
        per_node: 1,
    };
    let text = std::str::from_utf8(bytes).map_err(|cause| {
        let line = 1 + bytes[..cause.valid_up_to()]
            .iter()
            .filter(|&&byte| byte == b'\n')
            .count();
        error_at(line, "the text is not UTF-8", "save the file as UTF-8")
    })?;
    let documents = yaml::documents(text, limit).map_err(|Fault { line, cause }| match cause {
        Cause::TooLarge => too_large(line),
        _ => error_at(line, &cause, cause.cure()),
    })?;
    let mut adopted = HashMap::new();
    let mut documents = documents
        .iter()
        .map(|document| adopt(document, &mut adopted));
    let first = documents.next().transpose()?;
    for later in documents {
        let later = later?;
        if !matches!(*later.value, Value::Absent) {
            return Err(later.error(
                "a second YAML document begins",
                "remove the `---` before it",
            ));
        }
    }
    Ok(first.unwrap_or_else(|| Node::new(1, Value::Absent)))
}

/// `adopted` holds the values that aliases share, so that they are still shared and never copied.
fn adopt<'a>(
    node: &yaml::Node<'a>,
    adopted: &mut HashMap<*const yaml::Value<'a>, Node>,
) -> Result<Node> {
    let address = Rc::as_ptr(&node.value);
    if let Some(known) = adopted.get(&address) {
        return Ok(known.clone());
    }
    let mut plain = false;
    let value = match &*node.value {
        yaml::Value::Scalar(scalar) if scalar.text.contains('\0') => {
            return Err(error_at(
                node.line,
                "the text holds a NUL character",
                "remove it",
            ));
        }
        yaml::Value::Scalar(scalar) => {
            plain = scalar.style != Style::Quoted;
            match scalar.style {
                Style::Absent => Value::Absent,
                Style::Null | Style::Plain | Style::Quoted => Value::Text(scalar.text.to_string()),
            }
        }
        yaml::Value::List(items) => {
            let items = items.iter().map(|item| adopt(item, adopted));
            Value::List(items.collect::<Result<_>>()?)
        }
        yaml::Value::Map(entries) => {
            let entries = entries.iter().map(|(key, value)| {
                let (key, mut value) = (adopt(key, adopted)?, adopt(value, adopted)?);
                // What is missing from a block is reported at its key, not at its first entry.
                if !matches!(*value.value, Value::Text(_)) {
                    value.line = key.line;
                }
                Ok((key, value))
            });
            Value::Map(entries.collect::<Result<_>>()?)
        }
    };
    let own = Node {
        plain,
        ..Node::new(node.line, value)
    };
    if Rc::strong_count(&node.value) > 1 {
        adopted.insert(address, own.clone());
    }
    Ok(own)
}
