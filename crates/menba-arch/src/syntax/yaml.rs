use std::path::Path;

use menba_model::Result;
use menba_model::yaml::{self, Cause, Fault, Limit, Node, Style, Value};

use super::{Data, Tree};
use crate::MAX_EXPANSION;
use crate::diagnostic::{malformed, past_limit, too_deep};

/// Every document of the text, empty ones too, with aliases and merge keys resolved.
pub(crate) fn parse_yaml(text: &str, file: &Path) -> Result<Vec<Tree>> {
    let limit = Limit {
        bytes: MAX_EXPANSION,
        per_node: size_of::<Tree>(),
    };
    let documents = yaml::documents(text, limit).map_err(|Fault { line, cause }| match cause {
        Cause::TooDeep => too_deep(file, line as u32),
        Cause::TooLarge => past_limit(file, line as u32, "aliases expand past the limit of 16 MiB"),
        _ => malformed(file, line as u32, &cause).with_hint(cause.cure()),
    })?;
    let document = |node: Node<'_>| {
        let mut tree = tree_of(&node, node.line);
        // A document that spells out its null is a record, and an empty one is not.
        if matches!(&*node.value, Value::Scalar(scalar) if scalar.style == Style::Null) {
            tree.data = Data::Text(node.text().to_owned());
        }
        tree
    };
    Ok(documents.into_iter().map(document).collect())
}

fn tree_of(node: &Node<'_>, line: usize) -> Tree {
    let member =
        |(key, value): &(Node<'_>, Node<'_>)| (key.text().to_owned(), tree_of(value, key.line));
    let data = match &*node.value {
        Value::Scalar(scalar) if scalar.is_null() => Data::Null,
        Value::Scalar(scalar) => Data::Text(scalar.text.to_string()),
        Value::List(items) => {
            Data::List(items.iter().map(|item| tree_of(item, item.line)).collect())
        }
        Value::Map(entries) => Data::Map(entries.iter().map(member).collect()),
    };
    Tree {
        line: line as u32,
        data,
    }
}
