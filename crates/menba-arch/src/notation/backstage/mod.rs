//! Backstage catalog descriptors.

mod relations;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use menba_model::{Code, Result};

use self::relations::{Catalog, KINDS, Reference};
use crate::context::Context;
use crate::model::{Concept, Iri, Place};
use crate::syntax::{Data, Tree, parse_json, parse_yaml};
use crate::{iri, sources};

pub(super) fn read(cx: &mut Context<'_>, files: &[PathBuf]) -> Result<()> {
    let mut catalog = Catalog::default();
    let mut targets = Vec::new();
    for path in files {
        let (source, bytes) = cx.begin_input(path)?;
        let (documents, is_one_record) = match documents(&bytes, path) {
            // A folder may hold templates and other programs' files. One that is named must be right.
            Err(error) if error.code() == Code::BadModel && is_stray(cx, path, &bytes) => {
                let place = Place {
                    source,
                    line: 1,
                    row: 0,
                };
                cx.warn(
                    place,
                    format!("a template or another program's file is not converted ({error})"),
                );
                continue;
            }
            documents => documents?,
        };
        let mut row = 0;
        for document in documents.iter().filter(|document| !document.is_null()) {
            row = if is_one_record { 1 } else { row + 1 };
            let place = Place {
                source,
                line: document.line,
                row,
            };
            read_entity(cx, &mut catalog, &mut targets, document, place)?;
        }
        cx.sources.all[source].rows = row;
    }
    for (target, place) in targets {
        let path = sources::folder_of(cx.path(place.source)).join(&target);
        if cx.sources.find(&path).is_none() {
            cx.warn(
                place,
                format!("the target `{target}` is not among the inputs, and is not followed"),
            );
        }
    }
    catalog.relate(cx);
    Ok(())
}

/// Also says whether the whole file is one record.
fn documents(bytes: &[u8], path: &Path) -> Result<(Vec<Tree>, bool)> {
    let text = sources::decode(bytes, None, path)?;
    if !sources::has_extension(path, &["json"]) {
        return Ok((parse_yaml(&text, path)?, false));
    }
    // The catalog's API answers with a list of entities, bare or under `items`.
    let answer = parse_json(&text, path)?;
    Ok((
        answer.get("items").unwrap_or(&answer).items().to_vec(),
        answer.is_map(),
    ))
}

/// A descriptor that is simply broken is none: passing over it would lose its entities.
fn is_stray(cx: &Context<'_>, path: &Path, bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let is_template = text.contains("{%") || text.contains("{{");
    !cx.options.inputs.iter().any(|named| named == path)
        && (is_template || !text.contains("backstage.io/"))
}

fn read_entity(
    cx: &mut Context<'_>,
    catalog: &mut Catalog,
    targets: &mut Vec<(String, Place)>,
    document: &Tree,
    place: Place,
) -> Result<()> {
    let metadata = document.get("metadata");
    let name = metadata
        .and_then(|metadata| metadata.text_of("name"))
        .filter(|name| !name.is_empty());
    if name.is_some_and(|name| name.contains("{{")) {
        cx.skip(place, "an entity whose name a template is still to fill in");
        return Ok(());
    }
    let (Some(kind), Some(metadata), Some(name)) = (document.text_of("kind"), metadata, name)
    else {
        if document
            .text_of("apiVersion")
            .is_some_and(|version| version.contains("backstage.io/"))
        {
            return Err(cx.error(place, "an entity needs a `kind` and a `metadata.name`"));
        }
        cx.skip(place, "a document without `kind` and `metadata.name`");
        return Ok(());
    };
    let namespace = metadata.text_of("namespace").unwrap_or("default");
    let own = Reference::new(kind, namespace, name);
    let known_kind = KINDS
        .into_iter()
        .find(|known| known.eq_ignore_ascii_case(kind));
    if known_kind.is_none() && cx.mapping.elements.get(kind).is_none() {
        cx.warn(
            place,
            format!(
                "the kind `{kind}` has no class; give it one under `elements` in a type mapping"
            ),
        );
    }
    let class = term!(bs:(known_kind.unwrap_or("Entity")));
    let own = Rc::new(catalog.declare(cx, own, place));
    let mut concept = cx.element(own.iri(cx), kind, class, place);
    concept
        .node
        .label(
            metadata
                .text_of("title")
                .filter(|title| !title.is_empty())
                .unwrap_or(name),
        )
        .text(term!(skos:notation), name)
        .text(term!(bs:name), name)
        .text(term!(bs:namespace), namespace)
        .text(term!(bs:kind), kind)
        .text(term!(bs:entityRef), format!("{kind}:{namespace}/{name}"));

    let mut entity = Entity {
        cx,
        catalog,
        targets,
        concept,
        own,
    };
    for (key, value) in document.members() {
        match key {
            "apiVersion" | "kind" => {}
            "metadata" => value
                .members()
                .for_each(|(key, value)| entity.metadata(key, value)),
            "spec" if value.is_map() => value
                .members()
                .for_each(|(key, value)| entity.spec(key, value)),
            _ => entity.skip(key, value),
        }
    }
    let concept = entity.concept;
    cx.add(concept);
    Ok(())
}

struct Entity<'e, 'c> {
    cx: &'e mut Context<'c>,
    catalog: &'e mut Catalog,
    /// Of `Location` entities.
    targets: &'e mut Vec<(String, Place)>,
    concept: Concept,
    own: Rc<Reference>,
}

impl Entity<'_, '_> {
    fn place(&self, value: &Tree) -> Place {
        self.concept.place.at_line(value.line)
    }

    fn skip(&mut self, key: &str, value: &Tree) {
        if !value.is_blank() {
            self.cx.skip(self.place(value), format_args!("`{key}`"));
        }
    }

    /// The value, or each item of a list. Anything nested deeper gets a warning.
    fn texts<'t>(&mut self, key: &str, value: &'t Tree) -> Vec<&'t str> {
        let mut texts = Vec::new();
        for item in value.items() {
            match item.text() {
                Some("") => {}
                Some(text) => texts.push(text),
                None => self.skip(key, item),
            }
        }
        texts
    }

    fn literals(&mut self, predicate: impl Into<Iri> + Clone, key: &str, value: &Tree) {
        for text in self.texts(key, value) {
            self.concept.node.text(predicate.clone(), text);
        }
    }

    fn properties(&mut self, key: &str, value: &Tree) {
        for text in self.texts(key, value) {
            let Concept { node, parts, .. } = &mut self.concept;
            self.cx.property(node, parts, [key, key, text]);
        }
    }

    fn relations(&mut self, field: &str, value: &Tree) {
        for reference in self.texts(field, value) {
            let place = self.place(value);
            self.catalog
                .refer(self.cx, &self.own, field, reference, place);
        }
    }

    fn metadata(&mut self, key: &str, value: &Tree) {
        match key {
            "name" | "namespace" => {}
            "title" => self.literals(term!(bs:title), key, value),
            "description" => self.literals(term!(skos:definition), key, value),
            "tags" => self.literals(term!(bs:tag), key, value),
            "uid" | "etag" => self.properties(key, value),
            "links" => value.items().iter().for_each(|link| self.link(link)),
            "labels" | "annotations" if value.is_map() => {
                for (name, value) in value.members() {
                    match name {
                        "backstage.io/techdocs-ref" => {
                            self.literals(term!(bs:techdocsRef), name, value)
                        }
                        "backstage.io/source-template" | "backstage.io/techdocs-entity" => {
                            self.relations(name, value)
                        }
                        _ => self.properties(name, value),
                    }
                }
            }
            _ => self.skip(&format!("metadata.{key}"), value),
        }
    }

    fn link(&mut self, link: &Tree) {
        let Some(url) = link.text_of("url") else {
            return self.skip("metadata.links", link);
        };
        let identity = format!("{url}\0{}", link.text_of("title").unwrap_or_default());
        let mut part = self.concept.node.part(term!(bs:link), "link", &identity);
        part.a(term!(bs:Link))
            .typed(term!(schema:url), url, term!(xsd:anyURI))
            .maybe(term!(schema:name), link.text_of("title"))
            .maybe(term!(bs:icon), link.text_of("icon"))
            .maybe(term!(bs:linkType), link.text_of("type"));
        self.concept.parts.push(part);
    }

    fn spec(&mut self, key: &str, value: &Tree) {
        match (key, &value.data) {
            _ if relations::is_relation(self.cx, key) => self.relations(key, value),
            _ if self.cx.mapping.spec_literals.contains(key) => match self.cx.options.ns_vocab {
                Some(_) => self.properties(key, value),
                None => self.literals(term!(bs:(key)), key, value),
            },
            ("lifecycle", Data::Text(state)) => {
                self.concept
                    .node
                    .link(term!(bs:lifecycleState), term!(bs:(iri::camel_case(state))));
            }
            ("type", Data::Text(name)) => {
                let kind = self.own.kind.as_str();
                let predicate = term!(bs:(format!("{kind}Type")));
                self.concept
                    .node
                    .link(predicate, term!(bs:(type_individual(kind, name))));
            }
            ("definition", Data::Text(_)) => self.literals(term!(bs:definition), key, value),
            ("definition", Data::Map(placeholder))
                if placeholder.keys().all(|key| key.starts_with('$')) =>
            {
                for location in placeholder.values() {
                    self.literals(term!(bs:definitionLocation), key, location);
                }
            }
            ("target" | "targets", _) => {
                for target in self.texts(key, value) {
                    self.concept.node.text(term!(bs:target), target);
                    self.targets
                        .push((target.to_owned(), self.concept.place.at_line(value.line)));
                }
            }
            ("profile", Data::Map(_)) => {
                for (key, value) in value.members() {
                    match key {
                        // What a step writes may be released, and a picture's URL may hold the address.
                        "email" | "picture" if self.cx.options.is_step() => {}
                        "email" | "picture" | "displayName" => {
                            self.literals(term!(bs:(key)), key, value)
                        }
                        _ => self.skip(&format!("spec.profile.{key}"), value),
                    }
                }
            }
            _ => self.skip(&format!("spec.{key}"), value),
        }
    }
}

fn type_individual(kind: &str, name: &str) -> String {
    let camel = iri::camel_case(name);
    match (kind, name.to_ascii_lowercase().as_str()) {
        ("api", "openapi") => "OpenAPI".to_owned(),
        ("api", "asyncapi") => "AsyncAPI".to_owned(),
        ("api", "graphql") => "GraphQL".to_owned(),
        ("api", _) => camel,
        ("group", _) => format!("{camel}GroupType"),
        _ => format!("{camel}Type"),
    }
}
