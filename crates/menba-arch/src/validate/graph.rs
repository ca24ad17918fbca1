//! An RDF graph, indexed for the two questions that shapes ask of it.

use std::collections::HashMap;

use indexmap::IndexSet;
use oxrdf::{NamedNodeRef, Term, TermRef};

/// The position of a term in its graph.
pub(super) type Id = u32;

#[derive(Default)]
pub(super) struct Graph {
    terms: IndexSet<Term>,
    /// Subject, predicate, object; sorted by `seal`.
    forward: Vec<[Id; 3]>,
    /// Predicate, object, subject.
    backward: Vec<[Id; 3]>,
    predicates: HashMap<String, Id>,
}

impl Graph {
    pub fn intern(&mut self, term: impl Into<Term>) -> Id {
        self.terms.insert_full(term.into()).0 as Id
    }

    /// Returns the subject.
    pub fn insert(&mut self, quad: oxrdf::Quad) -> Id {
        let predicate = self
            .predicates
            .get(quad.predicate.as_str())
            .copied()
            .unwrap_or_else(|| {
                let id = self.intern(quad.predicate.clone());
                self.predicates.insert(quad.predicate.into_string(), id);
                id
            });
        let triple = [
            self.intern(quad.subject),
            predicate,
            self.intern(quad.object),
        ];
        self.forward.push(triple);
        triple[0]
    }

    /// Makes what was inserted ready for questions.
    pub fn seal(&mut self) {
        self.forward.sort_unstable();
        self.forward.dedup();
        self.backward = self
            .forward
            .iter()
            .map(|&[subject, predicate, object]| [predicate, object, subject])
            .collect();
        self.backward.sort_unstable();
    }

    pub fn term(&self, id: Id) -> &Term {
        &self.terms[id as usize]
    }

    pub fn id(&self, term: &Term) -> Option<Id> {
        self.terms.get_index_of(term).map(|index| index as Id)
    }

    pub fn named(&self, iri: &str) -> Option<Id> {
        self.id(&NamedNodeRef::new_unchecked(iri).into())
    }

    /// An IRI, or a literal's lexical form.
    pub fn text(&self, id: Id) -> Option<&str> {
        match self.term(id).as_ref() {
            TermRef::NamedNode(node) => Some(node.as_str()),
            TermRef::Literal(literal) => Some(literal.value()),
            _ => None,
        }
    }

    pub fn len(&self) -> usize {
        self.forward.len()
    }

    /// Each predicate and object of `subject`.
    pub fn facts(&self, subject: Id) -> impl Iterator<Item = (&str, Id)> {
        let facts = starting_with(&self.forward, &[subject]).iter();
        facts.map(|triple| (self.text(triple[1]).unwrap_or_default(), triple[2]))
    }

    pub fn objects(&self, subject: Id, predicate: &str) -> impl Iterator<Item = Id> + use<'_> {
        let found = self
            .predicates
            .get(predicate)
            .map(|predicate| starting_with(&self.forward, &[subject, *predicate]));
        found.unwrap_or_default().iter().map(|triple| triple[2])
    }

    pub fn subjects(&self, predicate: &str, object: Id) -> impl Iterator<Item = Id> + use<'_> {
        let found = self
            .predicates
            .get(predicate)
            .map(|predicate| starting_with(&self.backward, &[*predicate, object]));
        found.unwrap_or_default().iter().map(|triple| triple[2])
    }

    /// The subject and object of each statement with `predicate`.
    pub fn pairs(&self, predicate: &str) -> impl Iterator<Item = [Id; 2]> + use<'_> {
        let found = self
            .predicates
            .get(predicate)
            .map(|predicate| starting_with(&self.backward, &[*predicate]));
        found
            .unwrap_or_default()
            .iter()
            .map(|triple| [triple[2], triple[1]])
    }

    /// The members of an RDF list. A list that loops ends where it would repeat.
    pub fn list(&self, head: Id) -> Vec<Id> {
        let mut cells = IndexSet::from([head]);
        while let Some(next) = self.objects(cells[cells.len() - 1], term!(rdf:rest)).next()
            && cells.insert(next)
        {}
        cells
            .into_iter()
            .filter_map(|cell| self.objects(cell, term!(rdf:first)).next())
            .collect()
    }

    /// `start`, and all that repeating `step` reaches from it.
    pub fn closure<Next: IntoIterator<Item = Id>>(
        start: Id,
        mut step: impl FnMut(Id) -> Next,
    ) -> IndexSet<Id> {
        let mut reached = IndexSet::from([start]);
        let mut done = 0;
        while let Some(&node) = reached.get_index(done) {
            reached.extend(step(node));
            done += 1;
        }
        reached
    }
}

fn starting_with<'t>(sorted: &'t [[Id; 3]], prefix: &[Id]) -> &'t [[Id; 3]] {
    let start = sorted.partition_point(|triple| &triple[..prefix.len()] < prefix);
    let length = sorted[start..].partition_point(|triple| &triple[..prefix.len()] == prefix);
    &sorted[start..start + length]
}
