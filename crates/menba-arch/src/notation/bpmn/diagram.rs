//! BPMN's diagram interchange: each diagram and its plane are one view.

use std::collections::HashMap;

use menba_model::Result;

use super::reader::{Reader, scalar};
use crate::model::{Concept, Drawing, Node, Role, set_bounds, view_link_iri, view_node_iri};
use crate::notation::xml::{self, Element, attribute, children, children_named, tag};

pub(super) fn read<'x>(reader: &mut Reader<'_, '_, 'x>, root: Element<'x>) -> Result<Vec<Concept>> {
    let place = reader.document.place(root);
    let stem = crate::sources::stem(reader.cx.path(place.source));
    let mut views = Vec::new();
    for diagram in children(root).filter(|child| child.has_tag_name((DI, "BPMNDiagram"))) {
        let id = reader
            .cx
            .next_view_id(attribute(diagram, "id").unwrap_or(&stem), views.len());
        views.push(view(reader, diagram, reader.cx.view_iri(&id))?);
    }
    let is_listed = !reader
        .cx
        .index
        .entries_of(&reader.cx.sources.all[place.source].canonical)
        .is_empty();
    if views.is_empty() && is_listed {
        let id = reader.cx.next_view_id(&stem, 0);
        views.push(Concept::new(
            reader.cx.view_iri(&id),
            Role::View(Box::default()),
            place,
        ));
    }
    Ok(views)
}

fn view<'x>(reader: &mut Reader<'_, '_, 'x>, diagram: Element<'x>, iri: String) -> Result<Concept> {
    let mut node = Node::new(&iri);
    node.a(term!(bpmndi:BPMNDiagram))
        .a(term!(bpmndi:BPMNPlane))
        .link(term!(bpmndi:plane), iri.clone())
        .maybe(term!(di:id), attribute(diagram, "id"))
        .maybe(term!(di:name), attribute(diagram, "name"))
        .maybe(term!(di:documentation), attribute(diagram, "documentation"));
    let mut drawing = Drawing::default();
    let mut members = Node::new(&iri);
    for plane in children_named(diagram, "BPMNPlane") {
        drawing.rows.push(reader.document.place(plane).row);
        node.maybe(term!(di:id), attribute(plane, "id"));
        if let Some(subject) = attribute(plane, "bpmnElement") {
            node.link(term!(bpmndi:bpmnElement), reader.iri_of(subject));
            if reader
                .find(subject)
                .is_some_and(|subject| matches!(tag(subject), "process" | "subProcess"))
            {
                node.link(
                    term!(arch:viewConformsToViewpoint),
                    term!(bpmnvp:ProcessFlow),
                );
            }
        }
        let figures = figures(reader, plane);
        // By the IRI of what it depicts: the first figure for it.
        let mut depicting = HashMap::new();
        for (figure, id, subject) in &figures {
            let iri_of = if tag(*figure) == "BPMNShape" {
                view_node_iri
            } else {
                view_link_iri
            };
            depicting
                .entry(reader.iri_of(subject))
                .or_insert_with(|| iri_of(&iri, id));
        }
        for (figure, id, subject) in figures {
            let mut drawn = if tag(figure) == "BPMNShape" {
                let mut shape = drawing.node(&iri, &id, reader.iri_of(subject));
                for bounds in children_named(figure, "Bounds") {
                    set_bounds(
                        &mut shape,
                        numbers(reader, bounds, ["x", "y", "width", "height"])?,
                    );
                }
                shape
            } else {
                let ends = reader
                    .find(subject)
                    .map(|flow| reader.ends(flow))
                    .unwrap_or_default();
                let ends = ends.map(|end| depicting.get(&reader.iri_of(&end?)).cloned());
                let mut edge = drawing.link(&iri, &id, Some(reader.iri_of(subject)), ends);
                let points = children_named(figure, "waypoint")
                    .map(|point| numbers(reader, point, ["x", "y"]));
                drawing.route(&mut edge, &points.collect::<Result<Vec<_>>>()?, None);
                edge
            };
            drawn
                .a(term!(bpmndi:(tag(figure))))
                .maybe(term!(di:id), attribute(figure, "id"))
                .link(term!(bpmndi:bpmnElement), reader.iri_of(subject));
            for flag in figure
                .attributes()
                .filter(|flag| flag.namespace().is_none())
            {
                if flag.name().starts_with("is") || flag.name().ends_with("Kind") {
                    scalar(
                        &mut drawn,
                        term!(bpmndi:(flag.name())),
                        flag.name(),
                        flag.value(),
                    );
                }
            }
            members.link(term!(di:planeElement), drawn.iri.clone());
            drawing.rows.push(reader.document.place(figure).row);
            drawing.nodes.push(drawn);
        }
    }
    if !members.facts.is_empty() {
        drawing.nodes.push(members);
    }
    let mut view = Concept::new(
        iri,
        Role::View(Box::new(drawing)),
        reader.document.place(diagram),
    );
    view.node = node;
    Ok(view)
}

/// The shapes and edges of a plane, each with its id and the id of what it depicts.
fn figures<'x>(
    reader: &mut Reader<'_, '_, 'x>,
    plane: Element<'x>,
) -> Vec<(Element<'x>, String, &'x str)> {
    let mut figures = Vec::new();
    for figure in children(plane) {
        let subject = attribute(figure, "bpmnElement")
            .filter(|subject| reader.find(subject).is_some() || subject.contains(':'));
        match (tag(figure), subject) {
            ("BPMNShape" | "BPMNEdge", Some(subject)) => {
                let id = attribute(figure, "id").unwrap_or(xml::local(subject));
                figures.push((figure, id.to_owned(), subject));
            }
            ("BPMNShape" | "BPMNEdge", None) => {
                let what = format_args!("a <{}> that depicts nothing in this file", tag(figure));
                reader.cx.skip(reader.document.place(figure), what);
            }
            _ => reader.document.skip(reader.cx, figure),
        }
    }
    figures
}

fn numbers<const N: usize>(
    reader: &Reader<'_, '_, '_>,
    element: Element<'_>,
    names: [&str; N],
) -> Result<[f64; N]> {
    let mut numbers = [0.0; N];
    for (number, name) in numbers.iter_mut().zip(names) {
        *number = reader.document.number(reader.cx, element, name, 0.0)?;
    }
    Ok(numbers)
}

pub(super) const DI: &str = "http://www.omg.org/spec/BPMN/20100524/DI";
