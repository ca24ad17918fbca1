//! Small JSON documents, in which what is not known is left out.

use std::io::{self, Write};

use serde_json::Value;

/// Drops each member that is null or an empty list, at any depth.
pub(crate) fn pruned(mut value: Value) -> Value {
    fn prune(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(prune),
            Value::Object(members) => members.retain(|_, member| {
                prune(member);
                !member.is_null() && member.as_array().is_none_or(|items| !items.is_empty())
            }),
            _ => {}
        }
    }
    prune(&mut value);
    value
}

pub(crate) fn write_document(out: &mut impl Write, document: Value) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, &pruned(document))?;
    writeln!(out)
}
