//! PlantUML class, component, sequence, use-case and state diagrams, and C4-PlantUML.
//!
//! Text passes through `preprocess`, becomes statements, and is then read as the kind of diagram
//! that those statements show it to be.

mod ast;
mod c4;
mod cursor;
mod diagram;
mod directive;
mod kinds;
mod link;
mod omissions;
mod parse;
mod preprocess;

use std::collections::HashMap;
use std::path::PathBuf;

use menba_model::Result;

use self::ast::{Family, Statement};
use self::diagram::Diagram;
use self::preprocess::Block;
use crate::context::Context;
use crate::model::{Concept, Place, Role};
use crate::sources;

pub(super) fn read(cx: &mut Context<'_>, files: &[PathBuf]) -> Result<()> {
    if let Some(title) = cx.index.model.metadata.get("title") {
        cx.model.label(title);
    }
    // Both hold positions: of an input, and of a concept in it.
    let (mut declared, mut implied) = (HashMap::new(), Vec::new());
    for (input, path) in files.iter().enumerate() {
        let (source, bytes) = cx.begin_input(path)?;
        let lines = preprocess::logical_lines(cx, source, &sources::decode(&bytes, None, path)?)?;
        let blocks = preprocess::blocks(cx, &lines)?;
        if blocks.is_empty() && files.len() == 1 {
            return Err(cx.error(Place::new(source, 1), "there is no @startuml"));
        } else if blocks.is_empty() {
            cx.warn(
                Place::new(source, 1),
                "there is no @startuml, so the file counts only where it is included",
            );
        }
        let mut spent = 0;
        for (ordinal, block) in blocks.iter().enumerate() {
            for (concept, is_implied) in read_diagram(cx, block, ordinal, &mut spent)? {
                let position = (input, cx.input().concepts.len());
                if is_implied {
                    implied.push(position);
                } else if matches!(concept.role, Role::Element) {
                    declared.entry(concept.node.iri.clone()).or_insert(position);
                }
                cx.add(concept);
            }
        }
    }
    adopt_declarations(cx, &declared, implied);
    Ok(())
}

/// An element that one diagram only points at takes the class and label that another declares.
fn adopt_declarations(
    cx: &mut Context<'_>,
    declared: &HashMap<String, (usize, usize)>,
    implied: Vec<(usize, usize)>,
) {
    for (input, index) in implied {
        let node = &cx.inputs[input].concepts[index].node;
        let Some(&(declaring, declaration)) = declared.get(&node.iri) else {
            continue;
        };
        let declaration = &cx.inputs[declaring].concepts[declaration].node;
        let has_lifeline = [node, declaration]
            .iter()
            .any(|node| node.first(term!(rdf:"type")) == Some(term!(uml:Lifeline)));
        let is_adopted = |predicate: &str| {
            predicate == term!(skos:prefLabel) || (predicate == term!(rdf:"type") && !has_lifeline)
        };
        let adopted: Vec<_> = declaration
            .facts
            .iter()
            .filter(|(predicate, _)| is_adopted(predicate))
            .cloned()
            .collect();
        let facts = &mut cx.inputs[input].concepts[index].node.facts;
        facts.retain(|(predicate, _)| !is_adopted(predicate));
        facts.extend(adopted);
    }
}

fn read_diagram(
    cx: &mut Context<'_>,
    block: &Block,
    ordinal: usize,
    spent: &mut usize,
) -> Result<Vec<(Concept, bool)>> {
    let place = block.place;
    if block.kind != "uml" {
        cx.skip(
            place,
            format_args!("a diagram that begins with @start{}", block.kind),
        );
        return Ok(Vec::new());
    }
    let lines = preprocess::expand(cx, block, spent)?;
    let statements = parse::parse(cx, lines, place)?;
    let family = kinds::family(statements.iter().map(|(statement, _)| statement));
    if matches!(family, Family::Activity | Family::Other) {
        cx.skip(
            place,
            if family == Family::Activity {
                "an activity diagram"
            } else {
                "a timing, network or wireframe diagram"
            },
        );
        return Ok(Vec::new());
    }
    omissions::warn(cx, family, &statements);
    let calls = || {
        statements
            .iter()
            .filter_map(|(statement, _)| match statement {
                Statement::Call(call) => Some(call),
                _ => None,
            })
    };
    let entries = cx.index.entries_of(&cx.sources.all[place.source].canonical);
    let listed_title = entries
        .get(ordinal)
        .and_then(|entry| entry.metadata.get("title"))
        .cloned();
    let id = cx.next_view_id(&crate::sources::stem(cx.path(place.source)), ordinal);
    let c4_viewpoint = c4::viewpoint(calls());
    let mut diagram = Diagram::new(
        cx,
        if c4_viewpoint.is_some() {
            Family::Component
        } else {
            family
        },
        id.clone(),
        place,
    );
    diagram.boundaries_end = calls().any(c4::ends_boundary);
    for (statement, _) in &statements {
        if let Statement::Declare(declaration) = statement
            && kinds::has_members(&declaration.keyword)
        {
            diagram
                .class_names
                .extend(declaration.name.iter().map(|name| name.text.clone()));
        }
    }
    for (statement, place) in &statements {
        diagram.apply(statement, *place)?;
    }
    let directives = statements
        .iter()
        .filter_map(|(statement, place)| match statement {
            Statement::Directive(text) => Some((text.as_str(), *place)),
            _ => None,
        });
    directive::apply(&mut diagram, directives);

    let title = diagram.title.take().or(listed_title);
    if title.is_none() && diagram.cx.options.require_title {
        return Err(diagram
            .cx
            .error(place, "the diagram has no title")
            .with_hint("add a `title` line, or a title in the index"));
    }
    let name = if block.name.is_empty() {
        &id
    } else {
        &block.name
    };
    diagram
        .view
        .node
        .text(term!(skos:notation), &id)
        .label(title.as_ref().unwrap_or(name))
        .link(
            term!(arch:viewConformsToViewpoint),
            c4_viewpoint.unwrap_or(kinds::viewpoint(family)),
        );
    diagram.finish()
}
