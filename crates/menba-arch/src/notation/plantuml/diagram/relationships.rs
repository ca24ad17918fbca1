//! Arrows as relationships.

use super::{Diagram, Entry};
use crate::iri;
use crate::model::Place;
use crate::notation::plantuml::ast::Family;
use crate::notation::plantuml::kinds;
use crate::notation::plantuml::link::{Form, Link, Name};

/// A longer key is cut, so that the id stays usable as a file name.
const MAX_KEY: usize = 180;

impl Diagram<'_, '_> {
    /// The start, end or history of the enclosing state, or of the whole diagram.
    fn pseudostate(&mut self, name: &Name, is_source: bool, place: Place) -> usize {
        let (owner, marker) = name.text.split_once('[').unwrap_or(("", &name.text));
        let role = match marker {
            "*" if is_source => "initial",
            "*" => "final",
            _ => "history",
        };
        let enclosing = self
            .container()
            .map_or(&self.view_id, |container| &self.entries[container].id);
        let id = format!(
            "{}__{role}",
            if owner.is_empty() { enclosing } else { owner }
        );
        self.declare_as(&id, role, "pseudostate", term!(uml:Pseudostate), place)
    }

    pub(super) fn link(&mut self, link: &Link, place: Place) {
        let (type_name, is_reversed) = kinds::meaning(link, self.family);
        let (mut ends, mut note) = (Vec::new(), None);
        for (position, end) in link.ends.iter().enumerate() {
            match end {
                None => self
                    .cx
                    .skip(place, "a message to or from the diagram's edge"),
                Some((name, _)) if self.notes.contains_key(&name.text) => {
                    note = self.notes.get(&name.text).cloned()
                }
                Some((name, _)) if self.family == Family::Class && name.form == Form::UseCase => {
                    self.cx.skip(place, "the link of an association class");
                }
                Some((name, _)) if self.family == Family::State && kinds::is_state_marker(name) => {
                    ends.push(self.pseudostate(name, (position == 0) != is_reversed, place));
                }
                Some((name, label)) => ends.push(self.mention(name, label, place)),
            }
        }
        if is_reversed {
            ends.reverse();
        }
        let message = <[usize; 2]>::try_from(ends.as_slice()).ok();
        if let Some(ends) = message {
            let index = self.relate(ends, type_name, &link.label, place);
            let node = &mut self.concepts[index].node;
            node.maybe(
                term!(schema:keywords),
                link.arrow.is_hidden.then_some("hidden"),
            );
            if self.family == Family::Sequence {
                node.link(term!(uml:messageSort), kinds::message_sort(link.arrow));
            }
        } else if let Some(&only) = ends.first() {
            self.concepts[only]
                .node
                .maybe(term!(skos:note), note.as_deref());
        }
        self.last_message = message;
        if link.activation.contains("--") {
            self.activations.pop();
        }
        if link.activation.contains("++") {
            self.activations.push(message);
        }
    }

    pub fn relate(
        &mut self,
        ends: [usize; 2],
        type_name: &'static str,
        label: &str,
        place: Place,
    ) -> usize {
        let slug = Some(iri::slug(label, "_")).filter(|slug| !slug.is_empty());
        let [source, target] = ends.map(|end| &self.entries[end].id);
        let mut key = format!(
            "{source}__{target}__{}",
            slug.unwrap_or(type_name.to_lowercase())
        );
        // A repeated arrow is another relationship, as a repeated message is another message.
        let count = self.keys.entry(key.clone()).or_default();
        *count += 1;
        if *count > 1 {
            key = format!("{key}__{count}");
        }
        let id = format!(
            "{}__{}",
            key.chars().take(MAX_KEY).collect::<String>(),
            iri::digest(&key, 20)
        );
        let iris = ends.map(|end| self.concepts[end].node.iri.clone());
        let mut relationship =
            self.cx
                .relationship(&id, kinds::relationship_type(type_name), iris, place);
        relationship
            .node
            .text(term!(skos:notation), key)
            .label(label);
        relationship
            .node
            .maybe(term!(skos:scopeNote), Some(&self.fragments.join(" / ")));
        self.order.push(self.concepts.len());
        self.concepts.push(relationship);
        self.entries.push(Entry {
            id,
            name: String::new(),
            label: String::new(),
            is_implied: false,
            parent: None,
            ends: Some(ends),
        });
        self.concepts.len() - 1
    }
}
