//! The one emitter: writes the model, semantic and views graphs of any notation.

use indexmap::{IndexMap, IndexSet};
use oxrdf::LiteralRef;
use oxrdf::vocab::xsd;

use crate::context::Context;
use crate::model::{Concept, Folder, Input, Node, Role};
use crate::provenance::{Bundle, Run};
use crate::terms::PREFIXES;
use crate::writer::Writer;
use crate::{Notation, iri};

const TYPE: &str = term!(rdf:"type");
const COMMON_PREFIXES: [&str; 10] = [
    "adms", "arch", "dct", "owl", "prov", "rdf", "schema", "skos", "vann", "xsd",
];

pub(crate) fn prefixes<'a>(cx: &'a Context<'_>) -> impl Iterator<Item = (&'a str, &'a str)> {
    let own = cx.options.notation.profile().prefixes;
    let built_in = PREFIXES.iter().copied();
    let built_in = built_in
        .filter(move |(prefix, _)| COMMON_PREFIXES.contains(prefix) || own.contains(prefix));
    let declared = cx.mapping.namespaces.iter();
    let declared = declared.map(|(prefix, namespace)| (prefix.as_str(), namespace.as_str()));
    built_in
        .chain(declared.filter(|(prefix, _)| !PREFIXES.iter().any(|(known, _)| known == prefix)))
}

/// Writes every graph. The provenance graph comes last, since it describes the others.
pub(crate) fn write(cx: &Context<'_>, run: &Run, out: &mut Writer<'_>) {
    let mut bundles = vec![Bundle {
        iri: format!("{}/graph/model", cx.namespace),
        sources: cx.index.source.into_iter().collect(),
    }];
    out.begin_graph(&bundles[0].iri);
    write_model(cx, out);

    // Two local copies of one upstream file are one partition.
    let mut partitions = IndexMap::<String, Vec<&Input>>::new();
    for input in &cx.inputs {
        let mut graph = format!("{}/graph/semantic", cx.namespace);
        if cx.inputs.len() > 1 {
            graph = format!("{graph}/{}", run.identities[input.sources[0]].file_key);
        }
        if !input.concepts.is_empty() || !input.statements.is_empty() {
            partitions.entry(graph).or_default().push(input);
        }
    }
    for (iri, inputs) in partitions {
        out.begin_graph(&iri);
        for input in &inputs {
            input
                .concepts
                .iter()
                .for_each(|concept| write_concept(cx, concept, out));
            input.statements.iter().for_each(|node| out.node(node));
        }
        bundles.push(bundle(iri, &inputs));
    }

    let options = cx.options;
    let is_drawn = |input: &&Input| input.views().any(|(_, drawing)| !drawing.nodes.is_empty());
    let drawn: Vec<_> = cx.inputs.iter().filter(is_drawn).collect();
    if !drawn.is_empty()
        && options.views_graph
        && (options.include_di || options.notation != Notation::Bpmn)
    {
        let iri = format!("{}/graph/views", cx.namespace);
        out.begin_graph(&iri);
        for (_, drawing) in drawn.iter().flat_map(|input| input.views()) {
            drawing.nodes.iter().for_each(|node| out.node(node));
        }
        bundles.push(bundle(iri, &drawn));
    }
    run.write(cx, bundles, out);
}

fn bundle(iri: String, inputs: &[&Input]) -> Bundle {
    let sources: IndexSet<_> = inputs
        .iter()
        .flat_map(|input| &input.sources)
        .copied()
        .collect();
    Bundle {
        iri,
        sources: sources.into_iter().collect(),
    }
}

fn write_concept(cx: &Context<'_>, concept: &Concept, out: &mut Writer<'_>) {
    let iri = concept.node.iri.as_str();
    let is_archimate = cx.options.notation == Notation::ArchiMate;
    let classes: &[&str] = match concept.role {
        Role::Element => &[term!(arch:Element), term!(arch:ModelConcept)],
        Role::Relationship(_) => &[term!(arch:QualifiedRelationship), term!(arch:ModelConcept)],
        Role::View(_) if is_archimate => &[
            term!(arch:View),
            term!(arch:Diagram),
            term!(arch:ModelConcept),
        ],
        Role::View(_) => &[term!(arch:View), term!(arch:Diagram)],
        Role::Container => &[],
    };
    for class in classes {
        out.link(iri, TYPE, class);
    }
    out.node(&concept.node);
    if !matches!(concept.role, Role::Container) {
        out.link(iri, term!(arch:inModel), &cx.model.iri);
    }
    if is_archimate || matches!(concept.role, Role::View(_)) {
        out.link(iri, term!(dct:isPartOf), &cx.model.iri);
    }
    match &concept.role {
        Role::Relationship(ends) => {
            out.link(iri, term!(arch:source), &ends.source);
            out.link(iri, term!(arch:target), &ends.target);
            if let Some(direct) = ends.direct.as_ref().filter(|_| cx.options.direct_triples) {
                out.reifies(iri, [&ends.source, direct, &ends.target]);
                out.link(&ends.source, direct, &ends.target);
            }
            out.link(&ends.source, &ends.qualified, iri);
        }
        Role::View(drawing) => {
            for shown in &drawing.shown {
                out.link(shown, term!(arch:inView), iri);
            }
        }
        Role::Element | Role::Container => {}
    }
    concept.parts.iter().for_each(|part| out.node(part));
}

fn write_model(cx: &Context<'_>, out: &mut Writer<'_>) {
    let mut model = Node::new(&cx.model.iri);
    model
        .a(term!(arch:Model))
        .link(
            term!(arch:modelConformsToMetamodel),
            cx.options.notation.profile().metamodel,
        )
        .text(
            term!(vann:preferredNamespaceUri),
            format!("{}/", cx.namespace),
        )
        .text(term!(vann:preferredNamespacePrefix), "m");
    out.node(&model);
    out.node(&cx.model);
    if cx.options.notation == Notation::ArchiMate {
        cx.folders
            .values()
            .for_each(|folder| write_folder(folder, out));
    } else {
        standard_folders(cx)
            .iter()
            .for_each(|folder| write_folder(folder, out));
    }
}

/// The root, then the folders of elements, relationships and views.
fn standard_folders<'a>(cx: &'a Context<'_>) -> Vec<Folder<std::borrow::Cow<'a, str>>> {
    let folder = |segment: &str, name: &str| {
        let mut node = Node::new(format!("{}/folder/{segment}", cx.namespace));
        node.text(term!(schema:name), name);
        Folder {
            node,
            items: IndexSet::new(),
        }
    };
    let mut root = folder("am-root", &cx.model_id);
    let mut children = ["Elements", "Relationships", "Views"].map(|name| folder(name, name));
    for concept in cx.inputs.iter().flat_map(|input| &input.concepts) {
        let child = match concept.role {
            Role::Element | Role::Container => 0,
            Role::Relationship(_) => 1,
            Role::View(_) => 2,
        };
        children[child]
            .items
            .insert(concept.node.iri.as_str().into());
    }
    if cx.options.notation == Notation::Bpmn {
        root.node.link(term!(dct:isPartOf), cx.model.iri.clone());
        root.items
            .extend(children.iter().map(|child| child.node.iri.clone().into()));
    } else {
        for child in &mut children {
            child.node.link(term!(dct:isPartOf), root.node.iri.clone());
        }
    }
    std::iter::once(root).chain(children).collect()
}

fn write_folder<Item: AsRef<str>>(folder: &Folder<Item>, out: &mut Writer<'_>) {
    let iri = folder.node.iri.as_str();
    let entry_of = |item: &Item| format!("{iri}/item/{}", iri::digest(item.as_ref(), 20));
    let entries: Vec<_> = folder.items.iter().map(entry_of).collect();
    out.link(iri, TYPE, term!(arch:Folder));
    out.node(&folder.node);
    for entry in &entries {
        out.link(iri, term!(schema:itemListElement), entry);
    }
    for (index, (entry, item)) in entries.iter().zip(&folder.items).enumerate() {
        let position = (index + 1).to_string();
        out.link(entry, TYPE, term!(schema:ListItem));
        out.link(entry, term!(schema:item), item.as_ref());
        out.put(
            entry,
            term!(schema:position),
            LiteralRef::new_typed_literal(&position, xsd::INT).into(),
        );
        out.link(item.as_ref(), term!(dct:isPartOf), iri);
    }
}
