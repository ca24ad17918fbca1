//! The IRIs and ids of what a model holds.

use super::Context;
use crate::iri;

impl<'a> Context<'a> {
    pub fn element_iri(&self, id: &str) -> String {
        [&self.namespace, "element", &iri::segment(id)].join("/")
    }

    pub fn relationship_iri(&self, id: &str) -> String {
        [&self.namespace, "relationship", &iri::segment(id)].join("/")
    }

    pub fn view_iri(&self, id: &str) -> String {
        format!("{}/view/{}", self.namespace, iri::segment(id))
    }

    /// The id of the next diagram of the current input: the index's, else `own`, made unique.
    pub fn next_view_id(&mut self, own: &str, ordinal: usize) -> String {
        let source = self.input().sources[0];
        let entries = self.index.entries_of(&self.sources.all[source].canonical);
        let listed = entries.get(ordinal).and_then(|entry| entry.id.as_deref());
        let wanted = listed.unwrap_or(own);
        let mut id = wanted.to_owned();
        let mut number = 1;
        while !self.view_ids.insert(id.clone()) {
            number = (number + 1).max(ordinal + 1).max(self.inputs.len());
            id = format!("{wanted}-{number}");
        }
        id
    }
}
