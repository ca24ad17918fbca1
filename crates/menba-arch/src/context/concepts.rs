//! Making elements, relationships and properties, as the type mapping has them.

use menba_model::Result;

use super::Context;
use crate::iri;
use crate::model::{Concept, Ends, Iri, Node, Place, Role};

/// The class and predicates of a kind of relationship, before the type mapping has its say.
pub(crate) struct RelationshipType<'a> {
    /// The notation's own name for it.
    pub name: &'a str,
    pub class: Iri,
    pub direct: Option<Iri>,
    pub qualified: Iri,
}

impl<'a> Context<'a> {
    /// `type_name` is the notation's own, which the type mapping may give another class.
    pub fn element(
        &self,
        iri: String,
        type_name: &str,
        class: impl Into<Iri>,
        place: Place,
    ) -> Concept {
        let mut element = Concept::new(iri, Role::Element, place);
        let mapped = self.mapping.elements.get(type_name);
        element.node.a(mapped.unwrap_or_else(|| class.into()));
        element
    }

    pub fn relationship(
        &self,
        id: &str,
        kind: RelationshipType<'_>,
        [source, target]: [String; 2],
        place: Place,
    ) -> Concept {
        let mapping = &self.mapping;
        let ends = Ends {
            source,
            target,
            direct: mapping.predicates.get(kind.name).or(kind.direct),
            qualified: mapping
                .qualified_predicates
                .get(kind.name)
                .unwrap_or(kind.qualified),
        };
        let mut relationship =
            Concept::new(self.relationship_iri(id), Role::Relationship(ends), place);
        relationship
            .node
            .a(mapping.relationships.get(kind.name).unwrap_or(kind.class));
        relationship
    }

    pub fn add(&mut self, mut concept: Concept) {
        concept.node.facts.shrink_to_fit();
        self.input().concepts.push(concept);
    }

    /// Adds a concept whose id only another input may repeat, and only for the same thing.
    pub fn claim(&mut self, concept: Concept) -> Result<()> {
        let position = (self.inputs.len() - 1, self.input().concepts.len());
        if let Some((input, index)) = self.claims.insert(concept.node.iri.clone(), position) {
            let earlier = &self.inputs[input].concepts[index];
            if input == position.0 || identity(earlier) != identity(&concept) {
                let (file, line) = (
                    self.path(earlier.place.source).display(),
                    earlier.place.line,
                );
                let id = concept.node.iri.rsplit('/').next().unwrap_or_default();
                let cause = format!("the id `{id}` already names something else, at {file}:{line}");
                let hint = "change one id, or convert the files as separate models";
                return Err(self.error(concept.place, cause).with_hint(hint));
            }
        }
        self.add(concept);
        Ok(())
    }

    /// States an author's own property of `owner`. A pair of name and value goes on `parts`.
    pub fn property(&self, owner: &mut Node, parts: &mut Vec<Node>, [id, name, value]: [&str; 3]) {
        let as_iri = |namespace: Option<&String>| match self.mapping.expand(value) {
            Some(iri) => Some(iri),
            None => Some(format!("{}{}", namespace?, iri::segment(value))),
        };
        if name == "@id"
            && let Some(global) = as_iri(self.options.ns_global_id.as_ref())
        {
            owner.link(term!(owl:sameAs), global);
            return;
        }
        let is_object = self.mapping.object_properties.contains(name);
        let object = is_object
            .then(|| as_iri(self.options.ns_global_id.as_ref()))
            .flatten();
        let state = |node: &mut Node, predicate: Iri| match &object {
            Some(iri) => _ = node.link(predicate, iri.clone()),
            None => _ = node.text(predicate, value),
        };
        if let Some(vocabulary) = &self.options.ns_vocab {
            state(owner, format!("{vocabulary}{}", iri::segment(name)).into());
            if self.options.notation != crate::Notation::ArchiMate {
                return;
            }
        }
        let identity = format!("{id}\0{name}\0{value}");
        let mut pair = owner.part(term!(schema:additionalProperty), "property", &identity);
        pair.a(term!(schema:PropertyValue))
            .text(term!(schema:propertyID), id)
            .text(term!(schema:name), name);
        state(&mut pair, term!(schema:value).into());
        parts.push(pair);
    }
}

fn identity(concept: &Concept) -> [Option<&str>; 4] {
    let (source, target) = match &concept.role {
        Role::Relationship(ends) => (Some(ends.source.as_str()), Some(ends.target.as_str())),
        _ => (None, None),
    };
    let node = &concept.node;
    [
        node.first(term!(rdf:"type")),
        node.first(term!(skos:prefLabel)),
        source,
        target,
    ]
}
