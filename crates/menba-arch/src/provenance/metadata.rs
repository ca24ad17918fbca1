//! Dublin Core describes the diagram: what the index and the file say of a view or the model.

use indexmap::IndexMap;

use crate::Notation;
use crate::config::status_iri;
use crate::context::Context;
use crate::model::{Iri, Metadata, Node};
use crate::writer::Writer;

pub(crate) fn write(cx: &Context<'_>, out: &mut Writer<'_>) {
    // The first value of a field stays, so the index goes before the files.
    let mut subjects = IndexMap::from([(cx.model.iri.clone(), cx.index.model.metadata.clone())]);
    let mut merge = |subject: &str, metadata: &Metadata| {
        let known = subjects.entry(subject.to_owned()).or_default();
        for (field, value) in metadata {
            known.entry(field.clone()).or_insert_with(|| value.clone());
        }
    };
    for input in &cx.inputs {
        let views: Vec<_> = input.views().map(|(view, _)| &view.node.iri).collect();
        let is_one_diagram = matches!(cx.options.notation, Notation::Bpmn | Notation::PlantUml);
        let diagram = |ordinal: usize| match views.get(ordinal) {
            Some(view) if is_one_diagram => *view,
            _ => &cx.model.iri,
        };
        let entries = cx
            .index
            .entries_of(&cx.sources.all[input.sources[0]].canonical);
        for (ordinal, entry) in entries.iter().enumerate() {
            let named = entry.id.as_ref().map(|id| cx.view_iri(id));
            let named = named.as_ref().filter(|view| views.contains(view));
            merge(named.unwrap_or_else(|| diagram(ordinal)), &entry.metadata);
        }
        merge(diagram(0), &input.metadata);
    }
    for (subject, metadata) in subjects {
        let mut node = Node::new(subject);
        for (field, value) in metadata {
            match status_iri(&value).filter(|_| field == "status") {
                Some(status) => node.link(term!(adms:status), status),
                None => node.text(predicate(cx, &field), value),
            };
        }
        out.node(&node);
    }
}

fn predicate(cx: &Context<'_>, field: &str) -> Iri {
    let mapped = cx.mapping.metadata_predicates.get(field);
    let mapped = mapped.filter(|_| cx.options.notation == Notation::Bpmn);
    mapped.unwrap_or_else(|| match field {
        "author" => term!(dct:creator).into(),
        "version" => term!(owl:versionInfo).into(),
        _ => term!(dct:(field)).into(),
    })
}
