//! What kind of diagram a text is, and what its keywords and arrows mean there.

use super::ast::{Declaration, Family, Statement};
use super::link::{Arrow, Form, Head, Link, Name};
use crate::context::RelationshipType;

const WITH_MEMBERS: [&str; 14] = [
    "class",
    "interface",
    "enum",
    "annotation",
    "entity",
    "object",
    "struct",
    "protocol",
    "exception",
    "metaclass",
    "stereotype",
    "record",
    "map",
    "json",
];
const PARTICIPANTS: [&str; 8] = [
    "participant",
    "actor",
    "boundary",
    "control",
    "entity",
    "database",
    "collections",
    "queue",
];
const GROUPS: [&str; 9] = [
    "package",
    "namespace",
    "frame",
    "folder",
    "rectangle",
    "cloud",
    "box",
    "together",
    "group",
];
const PARTS: [&str; 16] = [
    "component",
    "node",
    "artifact",
    "agent",
    "card",
    "file",
    "hexagon",
    "label",
    "stack",
    "storage",
    "port",
    "portin",
    "portout",
    "person",
    "process",
    "action",
];
const PSEUDOSTATES: [&str; 9] = [
    "start",
    "end",
    "choice",
    "fork",
    "join",
    "history",
    "history*",
    "entrypoint",
    "exitpoint",
];

pub(super) fn is_keyword(word: &str) -> bool {
    let lists: [&[&str]; 5] = [
        &WITH_MEMBERS,
        &PARTICIPANTS,
        &GROUPS,
        &PARTS,
        &["usecase", "state", "circle", "diamond"],
    ];
    lists.iter().any(|list| list.contains(&word))
}

pub(super) fn is_pseudostate(stereotype: &str) -> bool {
    PSEUDOSTATES.contains(&stereotype.to_ascii_lowercase().as_str())
}

pub(super) fn has_members(keyword: &str) -> bool {
    WITH_MEMBERS.contains(&keyword)
}

/// `[*]`, `[H]` and `State[H]`.
pub(super) fn is_state_marker(name: &Name) -> bool {
    (name.form == Form::Component && matches!(name.text.as_str(), "*" | "H" | "H*"))
        || name.text.ends_with("[H]")
        || name.text.ends_with("[H*]")
}

/// PlantUML takes a text as the first kind that accepts all of it, and tries sequence first.
pub(super) fn family<'s>(statements: impl Iterator<Item = &'s Statement>) -> Family {
    let mut signs = Vec::new();
    let (mut fits_sequence, mut has_actor) = (true, false);
    let sign_of = |name: &Name| match name.form {
        Form::Component if name.text == "*" => Some(Family::State),
        Form::UseCase if name.text.starts_with('*') => Some(Family::Activity),
        Form::Component => Some(Family::Component),
        // `(A, B)` is an association's class.
        Form::UseCase if name.text.contains(',') => None,
        Form::UseCase | Form::Actor => Some(Family::UseCase),
        Form::Bare | Form::Quoted | Form::Interface => None,
    };
    for statement in statements {
        match statement {
            Statement::Declare(declaration) => {
                let keyword = declaration.keyword.as_str();
                fits_sequence &= keyword == "box"
                    || (PARTICIPANTS.contains(&keyword)
                        && !declaration.opens
                        && !declaration.has_members);
                has_actor |= keyword == "actor";
                signs.extend(match keyword {
                    "participant" | "box" => Some(Family::Sequence),
                    "state" => Some(Family::State),
                    "usecase" => Some(Family::UseCase),
                    "" => declaration.name.as_ref().and_then(sign_of),
                    "interface" | "entity" if !declaration.has_members => None,
                    _ if has_members(keyword) => Some(Family::Class),
                    "actor" | "circle" | "diamond" => None,
                    _ if GROUPS.contains(&keyword) && declaration.opens => None,
                    _ => Some(Family::Component),
                });
            }
            Statement::Link(link) => {
                fits_sequence &= link.could_be_message();
                signs.extend(
                    link.ends
                        .iter()
                        .flatten()
                        .filter_map(|(name, _)| sign_of(name)),
                );
            }
            Statement::Call(_) => fits_sequence = false,
            Statement::Member(..) => fits_sequence = false,
            Statement::Fragment(_) | Statement::Activate(_) | Statement::Return(_) => {
                signs.push(Family::Sequence)
            }
            Statement::Sign(family) => signs.push(*family),
            _ => {}
        }
    }
    let has = |family| signs.contains(&family);
    match [Family::Other, Family::Activity, Family::State]
        .into_iter()
        .find(|family| has(*family))
    {
        Some(family) => family,
        None if fits_sequence => Family::Sequence,
        None if has(Family::Class) => Family::Class,
        None if has(Family::Sequence) => Family::Sequence,
        None if has(Family::UseCase) => Family::UseCase,
        None if has(Family::Component) => Family::Component,
        None if has_actor => Family::UseCase,
        None => Family::Class,
    }
}

pub(super) fn viewpoint(family: Family) -> &'static str {
    match family {
        Family::Component => term!(umlvp:ComponentDiagram),
        Family::UseCase => term!(umlvp:UseCaseDiagram),
        Family::Sequence => term!(umlvp:SequenceDiagram),
        Family::State => term!(umlvp:StateMachineDiagram),
        Family::Class | Family::Activity | Family::Other => term!(umlvp:ClassDiagram),
    }
}

/// The keyword that a name stands for where it has none.
pub(super) fn implied_keyword(form: Form, family: Family) -> &'static str {
    match (form, family) {
        (_, Family::Sequence) => "participant",
        (_, Family::State) => "state",
        (Form::Component, _) => "component",
        (Form::UseCase, _) => "usecase",
        (Form::Actor, _) | (Form::Bare | Form::Quoted, Family::UseCase) => "actor",
        (Form::Interface, _) | (_, Family::Component) => "interface",
        _ => "class",
    }
}

/// The class, and whether it says all that the keyword does.
pub(super) fn element_class(
    keyword: &str,
    family: Family,
    declaration: Option<&Declaration>,
) -> (&'static str, bool) {
    let stereotypes = declaration.map_or(&[][..], |declaration| &declaration.stereotypes);
    let opens = declaration.is_some_and(|declaration| declaration.opens);
    match keyword {
        "package" | "namespace" => (term!(uml:Package), true),
        _ if GROUPS.contains(&keyword) && opens => (term!(uml:Package), false),
        _ if family == Family::Sequence => (term!(uml:Lifeline), keyword == "participant"),
        "state" if stereotypes.iter().any(|name| is_pseudostate(name)) => {
            (term!(uml:Pseudostate), true)
        }
        "state" => (term!(uml:State), true),
        "interface" | "circle" => (term!(uml:Interface), true),
        "enum" => (term!(uml:Enumeration), true),
        "usecase" => (term!(uml:UseCase), true),
        "actor" | "person" => (term!(uml:Actor), true),
        "node" | "cloud" => (term!(uml:Node), keyword == "node"),
        "artifact" | "file" => (term!(uml:Artifact), keyword == "artifact"),
        "port" | "portin" | "portout" => (term!(uml:Port), keyword == "port"),
        "object" | "map" | "json" => (term!(uml:InstanceSpecification), keyword == "object"),
        _ if has_members(keyword) || keyword == "diamond" => (term!(uml:Class), keyword == "class"),
        _ => (term!(uml:Component), keyword == "component"),
    }
}

pub(super) fn relationship_type(name: &'static str) -> RelationshipType<'static> {
    let direct = match name {
        "Association" => Some(term!(uml:associatedWith)),
        "Composition" => Some(term!(uml:composedOf)),
        "Aggregation" => Some(term!(uml:aggregates)),
        "Realization" => Some(term!(uml:realizes)),
        "Generalization" => Some(term!(uml:generalizes)),
        "Dependency" => Some(term!(uml:dependsOn)),
        "Include" => Some(term!(uml:includes)),
        "Extend" => Some(term!(uml:extends)),
        "Using" => Some(term!(c4:uses)),
        _ => None,
    };
    RelationshipType {
        name,
        class: if name == "Using" {
            term!(c4:Using).into()
        } else {
            term!(uml:(name)).into()
        },
        direct: direct.map(Into::into),
        qualified: term!(arch:hasQualifiedRelationship).into(),
    }
}

/// The name of the link's type, and whether its source is the name on the right.
pub(super) fn meaning(link: &Link, family: Family) -> (&'static str, bool) {
    let Arrow {
        heads: [left, right],
        is_dotted,
        ..
    } = link.arrow;
    let has = |head| left == head || right == head;
    let is_target = |head| Arrow::points(head) || head == Head::Socket;
    let points_left = is_target(left) && !is_target(right);
    let stereotype = crate::iri::slug(&link.label, "");
    let is_stereotyped = family == Family::UseCase || link.label.starts_with("<<");
    match family {
        Family::Sequence => ("Message", points_left),
        Family::State => ("Transition", points_left),
        _ if has(Head::Triangle) => (
            if is_dotted {
                "Realization"
            } else {
                "Generalization"
            },
            right != Head::Triangle,
        ),
        _ if has(Head::Diamond) => ("Composition", left != Head::Diamond),
        _ if has(Head::HollowDiamond) => ("Aggregation", left != Head::HollowDiamond),
        _ if is_stereotyped && matches!(stereotype.as_str(), "include" | "includes") => {
            ("Include", points_left)
        }
        _ if is_stereotyped && matches!(stereotype.as_str(), "extend" | "extends") => {
            ("Extend", points_left)
        }
        _ if is_dotted && (is_target(left) || is_target(right)) => ("Dependency", points_left),
        _ => ("Association", points_left),
    }
}

pub(super) fn message_sort(arrow: Arrow) -> &'static str {
    match (arrow.is_long, arrow.heads.contains(&Head::Thin)) {
        (true, _) => term!(uml:Reply),
        (false, true) => term!(uml:AsynchCall),
        (false, false) => term!(uml:SynchCall),
    }
}
