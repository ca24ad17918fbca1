//! BPMN 2.0 XML. Tags and attributes map to the ontology by name, so the walk is generic.

mod diagram;
mod reader;

use std::collections::{HashMap, HashSet};

use menba_model::Result;

use self::diagram::DI;
use self::reader::{Reader, scalar};
use super::xml::{self, Document, Element, attribute, children, children_named, tag};
use crate::context::{Context, RelationshipType};
use crate::iri::capitalized;
use crate::model::{Concept, Node, Role};
use crate::sources::SourceId;

const MODEL: &str = "http://www.omg.org/spec/BPMN/20100524/MODEL";

const RELATIONSHIPS: [&str; 6] = [
    "sequenceFlow",
    "messageFlow",
    "association",
    "dataInputAssociation",
    "dataOutputAssociation",
    "conversationLink",
];

pub(super) fn read(cx: &mut Context<'_>, source: SourceId, bytes: &[u8]) -> Result<()> {
    let text = xml::decode(bytes, cx.path(source))?;
    let document = Document::parse(cx, source, &text)?;
    let root = document.root();
    if !root.has_tag_name((MODEL, "definitions")) {
        let cause = format!("the root is <{}>, not BPMN 2.0's <definitions>", tag(root));
        return Err(cx
            .error(document.place(root), cause)
            .with_hint("export the model as BPMN 2.0 XML"));
    }
    let in_model = root
        .descendants()
        .filter(|element| element.tag_name().namespace() == Some(MODEL));
    let mut reader = Reader {
        by_id: in_model
            .filter_map(|element| Some((attribute(element, "id")?, element)))
            .collect(),
        cx,
        document: &document,
        reported: HashSet::new(),
        concepts: Vec::new(),
    };
    let own_id = format!(
        "{}-definitions",
        crate::sources::stem(reader.cx.path(source))
    );
    let iri = reader
        .cx
        .element_iri(attribute(root, "id").unwrap_or(&own_id));
    reader.convert(root, iri)?;
    for view in diagram::read(&mut reader, root)? {
        reader.concepts[0]
            .node
            .link(term!(infra:diagrams), view.node.iri.clone());
        reader.concepts.push(view);
    }
    let concepts = reader.concepts;
    concepts
        .into_iter()
        .try_for_each(|concept| cx.claim(concept))
}

impl<'x> Reader<'_, '_, 'x> {
    /// A reference may be a qualified name.
    fn find(&self, reference: &str) -> Option<Element<'x>> {
        let found = self
            .by_id
            .get(reference.trim())
            .or_else(|| self.by_id.get(xml::local(reference)));
        found.copied()
    }

    /// An id that the file does not declare may be in another file of the model.
    fn iri_of(&self, reference: &str) -> String {
        let element = self.find(reference);
        let id = element
            .and_then(xml::id_of)
            .unwrap_or_else(|| xml::local(reference));
        match element {
            Some(element) if RELATIONSHIPS.contains(&tag(element)) => self.cx.relationship_iri(id),
            _ => self.cx.element_iri(id),
        }
    }

    /// The ids of a relationship's ends. A data association that omits one means its activity.
    fn ends(&self, element: Element<'x>) -> [Option<String>; 2] {
        let activity = element
            .parent_element()
            .and_then(xml::id_of)
            .filter(|_| tag(element).starts_with("data"));
        ["sourceRef", "targetRef"].map(|name| {
            let written = attribute(element, name).map(str::to_owned);
            let written =
                written.or_else(|| children_named(element, name).next().map(xml::text_of));
            written
                .filter(|id| !id.trim().is_empty())
                .or(activity.map(str::to_owned))
        })
    }

    fn concept(&mut self, element: Element<'x>, iri: String) -> Option<Concept> {
        let (name, place) = (tag(element), self.document.place(element));
        let class = capitalized(name);
        if name == "definitions" {
            let mut definitions = Concept::new(iri, Role::Container, place);
            definitions.node.a(term!(infra:Definitions));
            return Some(definitions);
        }
        if !RELATIONSHIPS.contains(&name) {
            return Some(self.cx.element(iri, name, term!(bpmn:(class)), place));
        }
        let [Some(source), Some(target)] = self.ends(element) else {
            self.cx
                .skip(place, format_args!("a <{name}> that lacks an end"));
            return None;
        };
        for end in [&source, &target] {
            if self.find(end).is_none() && !end.contains(':') {
                self.cx.warn(
                    place,
                    format!("the <{name}> ends at `{end}`, which this file does not declare"),
                );
            }
        }
        let kind = RelationshipType {
            name,
            direct: Some(term!(bpmn:(name)).into()),
            qualified: term!(bpmn:(format!("qualified{class}"))).into(),
            class: term!(bpmn:(class)).into(),
        };
        let mut relationship = self.cx.relationship(
            "",
            kind,
            [self.iri_of(&source), self.iri_of(&target)],
            place,
        );
        relationship.node.iri = iri;
        Some(relationship)
    }

    /// Converts `element` and all inside it. Returns whether it became a concept.
    fn convert(&mut self, element: Element<'x>, iri: String) -> Result<bool> {
        let Some(mut concept) = self.concept(element, iri.clone()) else {
            return Ok(false);
        };
        let is_relationship = matches!(concept.role, Role::Relationship(_));
        self.attributes(element, &mut concept.node, is_relationship);
        let content = xml::text_of(element);
        if !content.trim().is_empty() {
            let is_prose = tag(element) == "documentation";
            concept.node.text(
                if is_prose {
                    term!(bpmn:text)
                } else {
                    term!(bpmn:body)
                },
                content,
            );
        }
        let index = self.concepts.len();
        self.concepts.push(concept);

        let mut seen = HashMap::<&str, usize>::new();
        for child in children(element) {
            let name = tag(child);
            if child.has_tag_name((DI, "BPMNDiagram")) {
                continue;
            }
            if child.tag_name().namespace() != Some(MODEL) {
                self.extension(child);
                continue;
            }
            let id = attribute(child, "id").filter(|_| name != "documentation");
            let ordinal = seen.entry(name).or_default();
            *ordinal += 1;
            match name {
                "extensionElements" => {
                    children(child).for_each(|extension| self.extension(extension))
                }
                "sourceRef" | "targetRef" if is_relationship && *ordinal == 1 => {}
                "text" | "script" => {
                    let text = child
                        .descendants()
                        .filter(Element::is_text)
                        .filter_map(|piece| piece.text());
                    self.concepts[index]
                        .node
                        .text(term!(bpmn:(name)), text.collect::<String>());
                }
                _ if is_reference(name)
                    || matches!(
                        name,
                        "incoming" | "outgoing" | "source" | "target" | "supports"
                    ) =>
                {
                    let target = self.iri_of(&xml::text_of(child));
                    self.concepts[index]
                        .node
                        .link(term!(bpmn:(property(element, name))), target);
                }
                _ => {
                    let child_iri = match (id, *ordinal) {
                        (Some(id), _) => self.iri_of(id),
                        (None, 1) => format!("{iri}/{}", crate::iri::segment(name)),
                        (None, _) => format!("{iri}/{}-{ordinal}", crate::iri::segment(name)),
                    };
                    if self.convert(child, child_iri.clone())? {
                        self.concepts[index]
                            .node
                            .link(term!(bpmn:(property(element, name))), child_iri);
                    }
                }
            }
        }
        Ok(true)
    }

    fn attributes(&mut self, element: Element<'x>, node: &mut Node, is_relationship: bool) {
        let is_definitions = tag(element) == "definitions";
        for found in element.attributes() {
            let (name, value) = (found.name(), found.value());
            if let Some(namespace) = found.namespace() {
                if let Some(field) = xml::dublin_core_field(Some(namespace), name)
                    .filter(|_| describes_diagram(element))
                {
                    self.describe(field, value);
                } else if namespace != xml::SCHEMA_INSTANCE
                    && self.reported.insert((namespace, name))
                {
                    let what =
                        format_args!("here and below, the attribute `{name}` of <{namespace}>");
                    self.cx.skip(self.document.place(element), what);
                }
                continue;
            }
            let may_be_external =
                matches!(name, "calledElement" | "structureRef" | "implementationRef");
            let is_link = if may_be_external {
                self.find(value).is_some()
            } else {
                is_reference(name) || name == "default"
            };
            match name {
                "sourceRef" | "targetRef" if is_relationship => continue,
                "id" => node.text(term!(bpmn:id), value),
                _ if is_definitions => node.text(term!(infra:(name)), value),
                "name" => node.maybe(term!(bpmn:name), Some(value)).label(value),
                _ if is_link => node.link(term!(bpmn:(name)), self.iri_of(value)),
                _ => scalar(node, term!(bpmn:(name)), name, value),
            };
        }
    }

    /// Dublin Core fields describe the diagram. Anything else is a vendor's own.
    fn extension(&mut self, element: Element<'x>) {
        let field_of = |element: Element<'x>| {
            xml::dublin_core_field(element.tag_name().namespace(), tag(element))
        };
        let is_semantic = |owner: &Element<'_>| {
            owner.tag_name().namespace() == Some(MODEL) && tag(*owner) != "extensionElements"
        };
        let mut fields = 0;
        if element
            .ancestors()
            .find(is_semantic)
            .is_some_and(describes_diagram)
        {
            for inner in element.descendants() {
                if let Some(field) = field_of(inner) {
                    self.describe(field, xml::text_of(inner).trim());
                    fields += 1;
                }
            }
        }
        if fields == 0 {
            self.cx.skip(
                self.document.place(element),
                format_args!("the extension <{}>", tag(element)),
            );
        }
    }

    fn describe(&mut self, field: &str, value: &str) {
        // `dct:source` on a view is the converter's to state.
        let field = if field == "source" {
            "references"
        } else {
            field
        };
        self.cx
            .input()
            .metadata
            .entry(field.to_owned())
            .or_insert_with(|| value.to_owned());
    }
}

fn describes_diagram(element: Element<'_>) -> bool {
    matches!(
        tag(element),
        "definitions" | "process" | "collaboration" | "choreography" | "documentation"
    )
}

fn is_reference(name: &str) -> bool {
    name.ends_with("Ref") || name.ends_with("Refs")
}

/// The metamodel's name for what `parent` holds in a child called `name`.
fn property(parent: Element<'_>, name: &str) -> String {
    let ends_in = |suffixes: &[&str]| {
        suffixes
            .iter()
            .any(|suffix| capitalized(name).ends_with(suffix))
    };
    let flow_elements = [
        "Task",
        "Event",
        "Gateway",
        "SubProcess",
        "Activity",
        "Choreography",
        "Transaction",
    ];
    let data = [
        "SequenceFlow",
        "DataObject",
        "DataObjectReference",
        "DataStoreReference",
    ];
    match name {
        "import" | "extension" | "relationship" => return format!("{name}s"),
        "documentation" => name,
        _ if tag(parent) == "definitions" => "rootElements",
        "association" | "group" | "textAnnotation" => "artifacts",
        "property" => "properties",
        "performer" | "humanPerformer" | "potentialOwner" | "resourceRole" => "resources",
        "conversation" | "subConversation" | "callConversation" => "conversations",
        "inputSet" | "outputSet" if tag(parent) != "ioSpecification" => name,
        "lane"
        | "laneSet"
        | "flowNodeRef"
        | "participant"
        | "messageFlow"
        | "dataInput"
        | "dataOutput"
        | "inputSet"
        | "outputSet"
        | "dataInputAssociation"
        | "dataOutputAssociation"
        | "operation"
        | "conversationLink"
        | "correlationKey"
        | "eventDefinitionRef" => return format!("{name}s"),
        _ if is_reference(name) => name,
        _ if ends_in(&["EventDefinition"]) => "eventDefinitions",
        _ if ends_in(&["LoopCharacteristics"]) => "loopCharacteristics",
        _ if ends_in(&flow_elements) || ends_in(&data) => "flowElements",
        _ => name,
    }
    .to_owned()
}
