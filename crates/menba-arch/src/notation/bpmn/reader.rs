//! What is known of one BPMN file while it is read.

use std::collections::{HashMap, HashSet};

use crate::context::Context;
use crate::model::{Concept, Node};
use crate::notation::xml::{Document, Element};

const FLAGS: [&str; 7] = [
    "cancelActivity",
    "triggeredByEvent",
    "parallelMultiple",
    "instantiate",
    "testBefore",
    "waitForCompletion",
    "mustUnderstand",
];

pub(super) struct Reader<'r, 'c, 'x> {
    pub(super) cx: &'r mut Context<'c>,
    pub(super) document: &'x Document<'x>,
    pub(super) by_id: HashMap<&'x str, Element<'x>>,
    /// Vendors repeat their attributes on every element, so each is reported once.
    pub(super) reported: HashSet<(&'x str, &'x str)>,
    /// In document order.
    pub(super) concepts: Vec<Concept>,
}

/// An attribute's value, typed where the schema types it.
pub(super) fn scalar<'n>(
    node: &'n mut Node,
    predicate: String,
    name: &str,
    value: &str,
) -> &'n mut Node {
    let is_flag = name.starts_with("is") || FLAGS.contains(&name);
    let is_count = name.ends_with("Quantity")
        || matches!(name, "capacity" | "loopMaximum" | "minimum" | "maximum");
    match (value, value.parse::<i64>()) {
        ("true" | "1", _) if is_flag => node.typed(predicate, true, term!(xsd:boolean)),
        ("false" | "0", _) if is_flag => node.typed(predicate, false, term!(xsd:boolean)),
        (_, Ok(count)) if is_count => node.typed(predicate, count, term!(xsd:integer)),
        _ => node.text(predicate, value),
    }
}
