//! Warns of what a diagram says and the vocabulary cannot.

use super::ast::{Family, Statement};
use super::kinds;
use crate::context::Context;
use crate::model::Place;

/// One warning for each kind, at its first line, since a class diagram has them on most lines.
pub(super) fn warn(cx: &mut Context<'_>, family: Family, statements: &[(Statement, Place)]) {
    let has_members = |statement: &Statement| match statement {
        Statement::Declare(declaration) => declaration.lists_members,
        Statement::Member(..) => family != Family::State,
        _ => false,
    };
    let has_stereotype = |statement: &Statement| {
        matches!(statement, Statement::Declare(declaration)
            if !declaration.stereotypes.iter().all(|name| kinds::is_pseudostate(name)))
    };
    let has_multiplicity =
        |statement: &Statement| matches!(statement, Statement::Link(link) if link.is_adorned);
    let mut warn_of = |what: &str, has: &dyn Fn(&Statement) -> bool| {
        let mut found = statements.iter().filter(|(statement, _)| has(statement));
        if let Some((_, place)) = found.next() {
            let others = match found.count() {
                0 => String::new(),
                more => format!(" and in {more} more of the diagram's statements"),
            };
            let message =
                format!("{what} have no terms in the vocabulary, and are left out here{others}");
            cx.warn(*place, message);
        }
    };
    warn_of("fields, methods and enum values", &has_members);
    warn_of("stereotypes", &has_stereotype);
    warn_of("multiplicities, roles and qualifiers", &has_multiplicity);
}
