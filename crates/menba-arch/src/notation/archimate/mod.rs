//! ArchiMate, as The Open Group's exchange XML or as Archi's own file, plain or zipped.

mod types;
mod view;

use std::collections::{HashMap, HashSet};
use std::io::{Cursor, Read};
use std::path::Path;

use indexmap::IndexSet;
use menba_model::Result;
use oxrdf::Literal;

use super::xml::{self, Document, Element, attribute, children, children_named, tag};
use crate::context::Context;
use crate::diagnostic::{malformed, past_limit};
use crate::iri;
use crate::model::{Concept, Folder, Node, Value};
use crate::sources::SourceId;

const EXCHANGE: &str = "http://www.opengroup.org/xsd/archimate/3.";
const EXCHANGE_2: &str = "http://www.opengroup.org/xsd/archimate";
const ARCHI: [&str; 2] = [
    "http://www.archimatetool.com/archimate",
    "http://www.bolton.ac.uk/archimate",
];
const MAX_UNZIPPED: u64 = 64 << 20;

pub(super) fn read(cx: &mut Context<'_>, source: SourceId, bytes: &[u8]) -> Result<()> {
    let unzipped = bytes
        .starts_with(b"PK")
        .then(|| unzip(bytes, cx.path(source)))
        .transpose()?;
    let text = xml::decode(unzipped.as_deref().unwrap_or(bytes), cx.path(source))?;
    let mut document = Document::parse(cx, source, &text)?;
    if unzipped.is_some() {
        document.make_one_record(cx);
    }
    let root = document.root();
    let namespace = root.tag_name().namespace().unwrap_or_default();
    let is_archi = ARCHI.contains(&namespace);
    if tag(root) != "model"
        || !(is_archi || namespace.starts_with(EXCHANGE) || namespace == EXCHANGE_2)
    {
        let cause = format!(
            "<{}> of {namespace:?} is no ArchiMate exchange file and no Archi file",
            tag(root)
        );
        return Err(cx
            .error(document.place(root), cause)
            .with_hint("export the model in the ArchiMate 3 exchange format"));
    }
    let mut reader = Reader {
        cx,
        document: &document,
        is_archi,
        iris: HashMap::new(),
        definitions: HashMap::new(),
    };
    reader.read(root)
}

/// Archi zips a model that has images.
fn unzip(bytes: &[u8], file: &Path) -> Result<Vec<u8>> {
    let mut model = Vec::new();
    let mut extract = || -> zip::result::ZipResult<usize> {
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
        Ok(archive
            .by_name("model.xml")?
            .take(MAX_UNZIPPED + 1)
            .read_to_end(&mut model)?)
    };
    let size = extract().map_err(|cause| {
        malformed(file, 1, format!("cannot unzip `model.xml`: {cause}")).caused_by(cause)
    })?;
    if size as u64 > MAX_UNZIPPED {
        return Err(
            past_limit(file, 1, "`model.xml` unzips past the limit of 64 MiB")
                .with_hint("unzip it, and convert `model.xml`"),
        );
    }
    Ok(model)
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Element,
    Relationship,
    View,
    /// Archi's sketches and canvases.
    Freehand,
}

struct Reader<'r, 'c, 'x> {
    cx: &'r mut Context<'c>,
    document: &'x Document<'x>,
    is_archi: bool,
    /// Of elements, relationships and views, by id.
    iris: HashMap<&'x str, String>,
    /// The names of property definitions, by id.
    definitions: HashMap<&'x str, String>,
}

fn type_of(element: Element<'_>) -> &str {
    xml::local(
        element
            .attribute((xml::SCHEMA_INSTANCE, "type"))
            .unwrap_or_default(),
    )
}

impl<'x> Reader<'_, '_, 'x> {
    fn kind_of(&self, element: Element<'x>) -> Option<Kind> {
        Some(match (tag(element), tag(element.parent_element()?)) {
            ("element", "elements") => Kind::Element,
            ("relationship", "relationships") => Kind::Relationship,
            ("view", "diagrams" | "views") => Kind::View,
            ("element", "folder") => match type_of(element) {
                "ArchimateDiagramModel" | "DiagramModel" => Kind::View,
                "SketchModel" | "CanvasModel" => Kind::Freehand,
                name if name.ends_with("Relationship") => Kind::Relationship,
                _ => Kind::Element,
            },
            _ => return None,
        })
    }

    fn id(&self, element: Element<'x>) -> Result<&'x str> {
        self.document.required(
            self.cx,
            element,
            if self.is_archi { "id" } else { "identifier" },
        )
    }

    fn read(&mut self, root: Element<'x>) -> Result<()> {
        let mut concepts = Vec::new();
        for element in root.descendants().filter(Element::is_element) {
            if matches!(tag(element), "propertyDefinition" | "propertydef") {
                let name = children_named(element, "name").next().map(xml::text_of);
                let name = name.or(attribute(element, "name").map(String::from));
                self.definitions
                    .insert(self.id(element)?, name.unwrap_or_default());
            }
            let Some(kind) = self.kind_of(element) else {
                continue;
            };
            let id = self.id(element)?;
            let iri = match kind {
                Kind::Element => self.cx.element_iri(id),
                Kind::Relationship => self.cx.relationship_iri(id),
                Kind::View => self.cx.view_iri(id),
                Kind::Freehand => {
                    self.cx.skip(
                        self.document.place(element),
                        format_args!("a {}", type_of(element)),
                    );
                    continue;
                }
            };
            self.iris.insert(id, iri.clone());
            concepts.push((element, kind, id, iri));
        }
        self.model(root);
        for (element, kind, id, iri) in concepts {
            let (mut concept, own_children) = match kind {
                Kind::Relationship => (self.relationship(element, id)?, [].as_slice()),
                Kind::View => (
                    self.view(element, iri)?,
                    ["node", "connection", "child"].as_slice(),
                ),
                Kind::Element | Kind::Freehand => (self.element(element, iri)?, [].as_slice()),
            };
            concept.node.text(term!(skos:notation), id);
            self.describe(element, &mut concept.node, &mut concept.parts, own_children);
            self.cx.claim(concept)?;
        }
        Ok(())
    }

    fn model(&mut self, root: Element<'x>) {
        let (mut about, mut parts) = (Node::new(&self.cx.model.iri), Vec::new());
        let sections = [
            "elements",
            "relationships",
            "views",
            "propertyDefinitions",
            "propertydefs",
            "organizations",
            "organization",
            "folder",
            "metadata",
            "profile",
        ];
        self.describe(root, &mut about, &mut parts, &sections);
        // The name is curation; the rest is what this input asserts.
        let names: Vec<_> = about
            .facts
            .extract_if(.., |(predicate, _)| predicate == term!(skos:prefLabel))
            .collect();
        if self.cx.model.facts.is_empty() {
            self.cx.model.facts = names;
            self.cx.model.text(
                term!(skos:notation),
                xml::id_of(root).unwrap_or(&self.cx.model_id),
            );
        }
        if !about.facts.is_empty() {
            self.cx.input().statements.push(about);
            self.cx.input().statements.extend(parts);
        }
        for section in children(root) {
            match tag(section) {
                "metadata" => self.metadata(section),
                "organizations" | "organization" => {
                    children(section).for_each(|item| self.folder(item, None))
                }
                "folder" => self.folder(section, None),
                "profile" => self
                    .cx
                    .skip(self.document.place(section), "a specialization profile"),
                "views" => children_named(section, "viewpoints")
                    .for_each(|custom| self.document.skip(self.cx, custom)),
                _ => {}
            }
        }
    }

    fn metadata(&mut self, section: Element<'x>) {
        for entry in children(section) {
            let field = xml::dublin_core_field(entry.tag_name().namespace(), tag(entry));
            let (field, value) = match (field, attribute(entry, "key")) {
                (Some(field), _) => (field, xml::text_of(entry)),
                (None, Some(key)) => (
                    key,
                    attribute(entry, "value").unwrap_or_default().to_owned(),
                ),
                (None, None) if tag(entry).starts_with("schema") => continue,
                (None, None) => {
                    self.document.skip(self.cx, entry);
                    continue;
                }
            };
            let field = match field {
                "creator" => "author",
                // `dct:source` on the model is the converter's to state.
                "source" => "references",
                _ => field,
            };
            self.cx.input().metadata.insert(field.to_owned(), value);
        }
    }

    /// An exchange file's `item`, or Archi's `folder` or `element`. `parent` is a folder's IRI.
    fn folder(&mut self, item: Element<'x>, parent: Option<&str>) {
        let member = attribute(item, "identifierRef")
            .or(attribute(item, "identifierref"))
            .or(attribute(item, "id").filter(|_| tag(item) == "element"));
        if let Some(id) = member {
            match (
                self.iris.get(id),
                parent.and_then(|parent| self.cx.folders.get_mut(parent)),
            ) {
                (Some(iri), Some(folder)) => _ = folder.items.insert(iri.clone()),
                (None, _) if !self.is_archi => {
                    self.cx.skip(
                        self.document.place(item),
                        format_args!("an item for the unknown id `{id}`"),
                    );
                }
                _ => {}
            }
        }
        let label = match tag(item) {
            "folder" => attribute(item, "name").map(str::to_owned),
            _ => children_named(item, "label").next().map(xml::text_of),
        };
        let own = label.filter(|label| !label.is_empty()).map(|label| {
            let segment = label.to_lowercase();
            let top = format!("{}/folder", self.cx.namespace);
            let iri = format!("{}/{}", parent.unwrap_or(&top), iri::segment(&segment));
            let mut node = Node::new(&iri);
            node.text(term!(schema:name), label)
                .text(term!(skos:notation), segment)
                .link(
                    term!(dct:isPartOf),
                    parent.unwrap_or(&self.cx.model.iri).to_owned(),
                );
            for documentation in children_named(item, "documentation") {
                self.tagged(&mut node, term!(skos:definition), documentation);
            }
            for property in children_named(item, "property") {
                self.cx
                    .skip(self.document.place(property), "a folder's property");
            }
            self.cx.folders.entry(iri.clone()).or_insert(Folder {
                node,
                items: IndexSet::new(),
            });
            iri
        });
        for child in
            children(item).filter(|child| matches!(tag(*child), "item" | "folder" | "element"))
        {
            self.folder(child, own.as_deref().or(parent));
        }
    }

    fn element(&mut self, element: Element<'x>, iri: String) -> Result<Concept> {
        let (written, place) = (type_of(element), self.document.place(element));
        if written.is_empty() {
            return Err(self.cx.error(place, "an <element> has no `xsi:type`"));
        }
        let class = types::element_class(written, attribute(element, "type"));
        if !types::is_element_class(class) && self.cx.mapping.elements.get(written).is_none() {
            self.cx.warn(
                place,
                format!("`{written}` is no ArchiMate 3 type, and is kept as written"),
            );
        }
        Ok(self.cx.element(iri, written, term!(am:(class)), place))
    }

    fn relationship(&mut self, element: Element<'x>, id: &str) -> Result<Concept> {
        let (written, place) = (type_of(element), self.document.place(element));
        let mut ends = [String::new(), String::new()];
        for (end, name) in ends.iter_mut().zip(["source", "target"]) {
            let id = self.document.required(self.cx, element, name)?;
            *end = self.iris.get(id).cloned().unwrap_or_else(|| {
                self.cx
                    .warn(place, format!("the {name} `{id}` is not in this file"));
                self.cx.element_iri(id)
            });
        }
        let kind = types::relationship_type(written);
        let name = kind.name;
        if name.is_empty() {
            return Err(self.cx.error(place, "a <relationship> has no `xsi:type`"));
        }
        if kind.direct.is_none() && self.cx.mapping.relationships.get(name).is_none() {
            self.cx.warn(
                place,
                format!("`{written}` is no ArchiMate 3 relationship, and is kept as written"),
            );
        }
        let mut relationship = self.cx.relationship(id, kind, ends, place);
        let either =
            |exchange, archi| attribute(element, exchange).or_else(|| attribute(element, archi));
        let refined = match (name, attribute(element, "accessType")) {
            ("Access", Some("Read" | "1")) => Some(term!(am:ReadAccess)),
            ("Access", Some("Write" | "0") | None) => Some(term!(am:WriteAccess)),
            ("Access", Some("ReadWrite" | "3")) => Some(term!(am:ReadWriteAccess)),
            ("Association", _)
                if matches!(either("isDirected", "directed"), Some("true" | "1")) =>
            {
                Some(term!(am:DirectedAssociation))
            }
            _ => None,
        };
        if let Some(class) = refined.filter(|_| self.cx.mapping.relationships.get(name).is_none()) {
            relationship.node.a(class);
        }
        relationship
            .node
            .maybe(term!(am:influenceStrength), either("modifier", "strength"));
        Ok(relationship)
    }

    /// Names, documentation and properties. Children other than those and `handled` get a warning.
    fn describe(
        &mut self,
        element: Element<'x>,
        node: &mut Node,
        parts: &mut Vec<Node>,
        handled: &[&str],
    ) {
        node.label(attribute(element, "name").unwrap_or_default());
        let mut stated = HashSet::new();
        let wrapped = children_named(element, "properties").flat_map(children);
        for child in children(element).chain(wrapped) {
            match tag(child) {
                "name" | "label" => self.tagged(node, term!(skos:prefLabel), child),
                "documentation" | "purpose" => self.tagged(node, term!(skos:definition), child),
                "property" => {
                    let id = attribute(child, "propertyDefinitionRef")
                        .or(attribute(child, "identifierref"))
                        .or(attribute(child, "key"))
                        .unwrap_or_default();
                    let name = self.definitions.get(id).map_or(id, String::as_str);
                    let mut values: Vec<_> =
                        children_named(child, "value").map(xml::text_of).collect();
                    if values.is_empty() {
                        values.push(attribute(child, "value").unwrap_or_default().to_owned());
                    }
                    for value in values
                        .iter()
                        .filter(|value| stated.insert((id, (*value).clone())))
                    {
                        self.cx.property(node, parts, [id, name, value]);
                    }
                }
                "properties" | "feature" => {}
                name if handled.contains(&name) => {}
                _ => self.document.skip(self.cx, child),
            }
        }
    }

    /// States the text of `element` in its `xml:lang`.
    fn tagged(&mut self, node: &mut Node, predicate: &'static str, element: Element<'x>) {
        let written = element
            .attribute((roxmltree::NS_XML_URI, "lang"))
            .filter(|language| !language.is_empty());
        let mut language = written
            .unwrap_or("en")
            .replace('_', "-")
            .to_ascii_lowercase();
        if Literal::new_language_tagged_literal("", &language).is_err() {
            self.cx.skip(
                self.document.place(element),
                format_args!("the malformed language tag {language:?}"),
            );
            language = "und".to_owned();
        }
        let text = xml::text_of(element);
        if !text.is_empty() {
            node.add(predicate, Value::Tagged(text, language.into()));
        }
    }
}
