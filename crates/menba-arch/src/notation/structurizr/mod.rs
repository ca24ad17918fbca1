//! Structurizr workspaces, from JSON or from the DSL.

mod dsl;
mod json;
mod workspace;

use menba_model::Result;

use self::workspace::{Details, Element, Kind, View, Workspace};
use crate::context::{Context, RelationshipType};
use crate::model::{Concept, Drawing, Node, Role, view_node_iri};
use crate::sources::{self, SourceId};

pub(super) fn read(cx: &mut Context<'_>, source: SourceId, bytes: &[u8]) -> Result<()> {
    let text = sources::decode(bytes, None, cx.path(source))?;
    let is_json =
        sources::has_extension(cx.path(source), &["json"]) || text.trim_start().starts_with('{');
    let workspace = if is_json {
        json::read(cx, source, &text)?
    } else {
        dsl::read(cx, source, &text)?
    };
    describe_model(cx, &workspace);
    for element in &workspace.elements {
        let concept = element_concept(cx, &workspace, element);
        cx.claim(concept)?;
    }
    add_relationships(cx, &workspace)?;
    for (key, view) in &workspace.views {
        let concept = view_concept(cx, &workspace, key, view);
        cx.claim(concept)?;
    }
    Ok(())
}

fn iri_of(cx: &Context<'_>, workspace: &Workspace, element: usize) -> String {
    cx.element_iri(&workspace.elements[element].id)
}

fn describe_model(cx: &mut Context<'_>, workspace: &Workspace) {
    if cx.model.facts.is_empty() {
        cx.model.label(&workspace.name);
    }
    let (mut model, mut statements) = (Node::new(&cx.model.iri), Vec::new());
    describe(cx, &workspace.details, &mut model, &mut statements);
    model.maybe(term!(skos:definition), Some(&workspace.details.description));
    for (index, section) in workspace.sections.iter().enumerate() {
        let (subject, owner) = match section.about {
            Some(element) => (
                iri_of(cx, workspace, element),
                format!(
                    "element/{}",
                    crate::iri::segment(&workspace.elements[element].id)
                ),
            ),
            None => (cx.model.iri.clone(), "workspace".to_owned()),
        };
        let mut work = Node::new(format!(
            "{}/documentation/{owner}/{}",
            cx.namespace,
            index + 1
        ));
        work.a(term!(schema:CreativeWork))
            .maybe(term!(schema:name), Some(&section.name))
            .text(term!(schema:text), &section.text)
            .text(
                term!(schema:encodingFormat),
                if section.is_asciidoc {
                    "text/asciidoc"
                } else {
                    "text/markdown"
                },
            )
            .typed(term!(schema:position), index + 1, term!(xsd:int));
        let mut about = Node::new(subject);
        about.link(term!(schema:subjectOf), work.iri.clone());
        statements.extend([about, work]);
    }
    statements.push(model);
    statements.retain(|node| !node.facts.is_empty());
    cx.input().statements = statements;
}

fn describe(cx: &Context<'_>, details: &Details, node: &mut Node, parts: &mut Vec<Node>) {
    let is_built_in =
        |tag: &str| tag == "Relationship" || Kind::ALL.iter().any(|kind| kind.names()[1] == tag);
    for tag in details.tags.iter().filter(|tag| !is_built_in(tag)) {
        node.text(term!(schema:keywords), tag);
    }
    node.maybe(term!(dct:identifier), Some(&details.identifier));
    if !details.url.is_empty() {
        node.typed(term!(schema:url), &details.url, term!(xsd:anyURI));
    }
    // The rest of these are settings of Structurizr's own.
    for (name, value) in details
        .properties
        .iter()
        .filter(|(name, _)| !name.starts_with("structurizr."))
    {
        cx.property(node, parts, [name, name, value]);
    }
}

fn element_concept(cx: &Context<'_>, workspace: &Workspace, element: &Element) -> Concept {
    let [keyword, _, class] = element.kind.names();
    let mut concept = cx.element(cx.element_iri(&element.id), keyword, class, element.place);
    let original = element
        .instance_of
        .map_or(element, |original| &workspace.elements[original]);
    let node = &mut concept.node;
    node.text(term!(skos:notation), &element.id)
        .label(&original.name)
        .maybe(term!(skos:definition), Some(&element.details.description))
        .maybe(term!(c4:technology), Some(&element.details.technology))
        .maybe(term!(schema:category), Some(&element.group))
        .maybe(term!(structurizr:environment), Some(&element.environment))
        .maybe(
            term!(structurizr:instances),
            Some(element.instances.as_str()).filter(|count| *count != "1"),
        );
    if let Some(original) = element.instance_of {
        node.link(term!(schema:isBasedOn), iri_of(cx, workspace, original));
    }
    for child in &element.children {
        let predicate = match workspace.elements[*child].kind {
            Kind::Container => term!(c4:hasContainer),
            Kind::Component => term!(c4:hasComponent),
            _ => term!(arch:hasPart),
        };
        node.link(predicate, iri_of(cx, workspace, *child));
    }
    describe(cx, &element.details, node, &mut concept.parts);
    concept
}

fn add_relationships(cx: &mut Context<'_>, workspace: &Workspace) -> Result<()> {
    for relationship in &workspace.relationships {
        let kind = RelationshipType {
            name: "Using",
            class: term!(c4:Using).into(),
            direct: Some(term!(c4:uses).into()),
            qualified: term!(c4:qualifiedUsing).into(),
        };
        let ends = relationship.ends.map(|end| iri_of(cx, workspace, end));
        let mut concept = cx.relationship(&relationship.id, kind, ends, relationship.place);
        let details = &relationship.details;
        concept
            .node
            .text(term!(skos:notation), &relationship.id)
            .label(&details.description)
            .text(term!(c4:technology), &details.technology);
        if let Some(original) = &relationship.implied_by {
            concept
                .node
                .link(term!(schema:isBasedOn), cx.relationship_iri(original));
        }
        describe(cx, details, &mut concept.node, &mut concept.parts);
        cx.claim(concept)?;
    }
    for instance in &workspace.elements {
        if let (Some(original), Some(node)) = (instance.instance_of, instance.parent) {
            let kind = RelationshipType {
                name: "Deployment",
                class: term!(structurizr:Deployment).into(),
                direct: Some(term!(structurizr:deployedOn).into()),
                qualified: term!(structurizr:qualifiedDeployment).into(),
            };
            let id = format!("{}-deployment", instance.id);
            let mut concept = cx.relationship(
                &id,
                kind,
                [original, node].map(|end| iri_of(cx, workspace, end)),
                instance.place,
            );
            concept.node.text(term!(skos:notation), id);
            cx.claim(concept)?;
        }
    }
    Ok(())
}

fn view_concept(cx: &Context<'_>, workspace: &Workspace, key: &str, view: &View) -> Concept {
    let iri = cx.view_iri(key);
    let mut drawing = Drawing::default();
    for element in &view.elements {
        let node = drawing.node(
            &iri,
            &workspace.elements[*element].id,
            iri_of(cx, workspace, *element),
        );
        drawing.nodes.push(node);
    }
    for relationship in view
        .relationships
        .iter()
        .map(|index| &workspace.relationships[*index])
    {
        let ends = relationship.ends.map(|end| {
            view.elements
                .contains(&end)
                .then(|| view_node_iri(&iri, &workspace.elements[end].id))
        });
        let link = drawing.link(
            &iri,
            &relationship.id,
            Some(cx.relationship_iri(&relationship.id)),
            ends,
        );
        drawing.nodes.push(link);
    }
    for (relationship, step) in &view.steps {
        let mut link = Node::new(crate::model::view_link_iri(
            &iri,
            &workspace.relationships[*relationship].id,
        ));
        link.text(term!(skos:note), step);
        drawing.nodes.push(link);
    }
    let mut concept = Concept::new(iri, Role::View(Box::new(drawing)), view.place);
    concept
        .node
        .text(term!(skos:notation), key)
        .label(if view.title.is_empty() {
            key
        } else {
            &view.title
        })
        .maybe(term!(skos:definition), Some(&view.description));
    if let (_, Some(viewpoint)) = view.kind.names() {
        concept
            .node
            .link(term!(arch:viewConformsToViewpoint), viewpoint);
    }
    concept
}
