//! The C4-PlantUML library, built in: each macro's parameters and what it declares.

use super::cursor::plain;
use super::diagram::Diagram;
use crate::model::{Node, Place};

#[derive(Clone)]
pub(super) struct Call {
    name: String,
    positional: Vec<String>,
    named: Vec<(String, String)>,
    /// A `{` follows it.
    pub opens: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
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

fn meaning(name: &str) -> Option<(Meaning, &'static [&'static str])> {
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

impl Call {
    pub fn new(name: &str, opens: bool) -> Self {
        Self {
            name: name.to_owned(),
            positional: Vec::new(),
            named: Vec::new(),
            opens,
        }
    }

    pub fn push(&mut self, name: Option<&str>, value: String) {
        match name {
            Some(name) => self.named.push((name.to_owned(), value)),
            None => self.positional.push(value),
        }
    }

    /// Empty if it is not given.
    fn argument(&self, parameters: &[&str], name: &str) -> String {
        let named = self
            .named
            .iter()
            .find(|(given, _)| given == name)
            .map(|(_, value)| value);
        let positional = || {
            self.positional
                .get(parameters.iter().position(|parameter| *parameter == name)?)
        };
        named
            .or_else(positional)
            .map(|value| plain(value))
            .unwrap_or_default()
    }

    fn describe(&self, parameters: &[&str], node: &mut Node) {
        let argument = |name| self.argument(parameters, name);
        node.maybe(term!(skos:definition), Some(&argument("descr")))
            .maybe(term!(c4:technology), Some(&argument("techn")))
            .maybe(term!(c4:technology), Some(&argument("type")));
        for tag in argument("tags").split('+') {
            node.maybe(term!(schema:keywords), Some(tag.trim()));
        }
        for (mark, keyword) in [
            ("_Ext", "external"),
            ("Db", "database"),
            ("Queue", "queue"),
            ("BiRel", "bidirectional"),
        ] {
            if self.name.contains(mark) {
                node.text(term!(schema:keywords), keyword);
            }
        }
        if !argument("link").is_empty() {
            node.typed(term!(schema:url), argument("link"), term!(xsd:anyURI));
        }
    }
}

impl Diagram<'_, '_> {
    pub(super) fn call(&mut self, call: &Call, place: Place) -> menba_model::Result<()> {
        let Some((meaning, parameters)) = meaning(&call.name) else {
            return Ok(());
        };
        let argument = |name| call.argument(parameters, name);
        let required = |name| match argument(name) {
            value if value.is_empty() => Err(self
                .cx
                .error(place, format!("`{}` lacks its `{name}`", call.name))),
            value => Ok(value),
        };
        let concept = match meaning {
            Meaning::Style => return Ok(()),
            Meaning::EndBoundary => return self.close(place),
            Meaning::Property => {
                self.properties.push([argument("col1"), argument("col2")]);
                return Ok(());
            }
            Meaning::Relationship => {
                let mut ends = [required("from")?, required("to")?];
                if call.name.contains("_Back") {
                    ends.reverse();
                }
                for end in ends
                    .iter()
                    .filter(|end| self.find(end).is_none())
                    .collect::<Vec<_>>()
                {
                    self.cx.warn(
                        place,
                        format!("`{end}` is not declared, and is taken as a component"),
                    );
                }
                let ends = ends.map(|end| self.mention_as(&end, &end, "component", place));
                self.relate(ends, "Using", &argument("label"), place)
            }
            Meaning::Element(..) | Meaning::Boundary => {
                let (type_name, class) = match meaning {
                    Meaning::Element(type_name, class) => (type_name, class),
                    _ => ("Boundary", term!(uml:Package)),
                };
                let alias = required("alias")?;
                let label = Some(argument("label"))
                    .filter(|label| !label.is_empty())
                    .unwrap_or(alias.clone());
                let index = self.declare_as(&alias, &label, type_name, class, place);
                // In a sequence diagram a boundary runs to its `Boundary_End`.
                if call.opens || (meaning == Meaning::Boundary && self.boundaries_end) {
                    self.open(Some(index), place)?;
                }
                index
            }
        };
        let concept = &mut self.concepts[concept];
        call.describe(parameters, &mut concept.node);
        for [name, value] in std::mem::take(&mut self.properties) {
            self.cx.property(
                &mut concept.node,
                &mut concept.parts,
                [&name, &name, &value],
            );
        }
        Ok(())
    }
}

pub(super) fn ends_boundary(call: &Call) -> bool {
    call.name == "Boundary_End"
}
