//! The C4-PlantUML library, built in: each macro's parameters and what it declares.

use super::ast::Call;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    /// The name of its type in a type mapping, and its class.
    Element(&'static str, &'static str),
    Boundary,
    EndBoundary,
    Relationship,
    Property,
    /// It only styles or arranges the picture.
    Style,
}

const ACTOR: &[&str] = &["alias", "label", "descr", "sprite", "tags", "link", "type"];
const PART: &[&str] = &["alias", "label", "techn", "descr", "sprite", "tags", "link"];
const NODE: &[&str] = &["alias", "label", "type", "descr", "sprite", "tags", "link"];
const BOUNDARY: &[&str] = &["alias", "label", "type", "tags", "link", "descr"];
const TYPED_BOUNDARY: &[&str] = &["alias", "label", "tags", "link", "descr"];
const REL: &[&str] = &[
    "from", "to", "label", "techn", "descr", "sprite", "tags", "link",
];
const INDEXED_REL: &[&str] = &[
    "index", "from", "to", "label", "techn", "descr", "sprite", "tags", "link",
];
const REL_SUFFIXES: [&str; 13] = [
    "",
    "_",
    "_U",
    "_D",
    "_L",
    "_R",
    "_Up",
    "_Down",
    "_Left",
    "_Right",
    "_Back",
    "_Neighbor",
    "_Back_Neighbor",
];
const STYLE_PREFIXES: [&str; 9] = [
    "LAYOUT_",
    "SHOW_",
    "HIDE_",
    "Lay_",
    "SET_SKETCH_STYLE",
    "SetDefault",
    "SetProperty",
    "WithoutProperty",
    "UpdateLegend",
];

pub(super) fn meaning(name: &str) -> Option<(Meaning, &'static [&'static str])> {
    let shape = name
        .trim_end_matches("_Ext")
        .trim_end_matches("Db")
        .trim_end_matches("Queue");
    let is_rel = |prefix| {
        name.strip_prefix(prefix)
            .is_some_and(|suffix| REL_SUFFIXES.contains(&suffix))
    };
    let is_style = STYLE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || (name.starts_with("Add") && name.ends_with("Tag"))
        || (name.starts_with("Update") && name.ends_with("Style"))
        || matches!(
            name,
            "increment" | "setIndex" | "UpdateSkinparamsAndLegendEntry"
        );
    Some(match shape {
        "Person" => (Meaning::Element("Person", term!(c4:Person)), ACTOR),
        "System" => (Meaning::Element("System", term!(c4:SoftwareSystem)), ACTOR),
        "Container" => (Meaning::Element("Container", term!(c4:Container)), PART),
        "Component" => (Meaning::Element("Component", term!(c4:Component)), PART),
        "Deployment_Node" | "Deployment_Node_L" | "Deployment_Node_R" | "Node" | "Node_L"
        | "Node_R" => (
            Meaning::Element("Deployment_Node", term!(structurizr:DeploymentNode)),
            NODE,
        ),
        "Boundary" => (Meaning::Boundary, BOUNDARY),
        "Enterprise_Boundary" | "System_Boundary" | "Container_Boundary" => {
            (Meaning::Boundary, TYPED_BOUNDARY)
        }
        "Boundary_End" => (Meaning::EndBoundary, &[]),
        "AddProperty" => (Meaning::Property, &["col1", "col2"]),
        _ if is_rel("Rel") || is_rel("BiRel") => (Meaning::Relationship, REL),
        _ if is_rel("RelIndex") => (Meaning::Relationship, INDEXED_REL),
        _ if is_style => (Meaning::Style, &[]),
        _ => return None,
    })
}

pub(super) fn is_macro(name: &str) -> bool {
    meaning(name).is_some()
}

/// The most detailed level of the C4 model that the calls draw.
pub(super) fn viewpoint<'c>(calls: impl Iterator<Item = &'c Call>) -> Option<&'static str> {
    let level = |call: &Call| match meaning(&call.name)?.0 {
        Meaning::Element("Deployment_Node", _) => Some((4, term!(c4vp:DeploymentDiagram))),
        Meaning::Element("Component", _) => Some((3, term!(c4vp:ComponentDiagram))),
        Meaning::Element("Container", _) => Some((2, term!(c4vp:ContainerDiagram))),
        Meaning::Element(..) => Some((1, term!(c4vp:SystemContext))),
        _ => None,
    };
    calls
        .filter_map(level)
        .max()
        .map(|(_, viewpoint)| viewpoint)
}

pub(super) fn ends_boundary(call: &Call) -> bool {
    call.name == "Boundary_End"
}
