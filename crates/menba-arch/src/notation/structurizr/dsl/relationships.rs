//! Relationships: those that are written, and those that Structurizr derives from them.

use menba_model::Result;

use super::model::{Definition, override_with};
use super::syntax::{Statement, is_arrow};
use super::{Builder, Named, Scope, apply_detail};
use crate::diagnostic::past_limit;
use crate::model::Place;
use crate::notation::structurizr::workspace::{Details, Relationship};

/// Bulk statements and instances multiply, so a few lines could ask for any number of these.
const MAX_DERIVED: usize = 1_000_000;

impl Builder<'_, '_> {
    pub(super) fn charge(&mut self, statements: usize, place: Place) -> Result<()> {
        self.derived += statements;
        if self.derived > MAX_DERIVED {
            let cause = format!("the model expands past the limit of {MAX_DERIVED} statements");
            return Err(past_limit(self.cx.path(place.source), place.line, cause));
        }
        Ok(())
    }

    pub(super) fn relationship(
        &mut self,
        definition: &Definition<'_>,
        scope: &Scope,
    ) -> Result<()> {
        let place = definition.statement.place;
        let arrow = usize::from(!is_arrow(definition.word(0)));
        let source = self.element(
            if arrow == 0 {
                "this"
            } else {
                definition.word(0)
            },
            scope,
            place,
        )?;
        let (Some(source), Some(target)) = (
            source,
            self.element(definition.word(arrow + 1), scope, place)?,
        ) else {
            return Ok(());
        };
        if definition.words.len() > arrow + 5 {
            return Err(self.cx.error(
                place,
                "a relationship takes fewer words; is a quote missing?",
            ));
        }
        let mut details = match definition
            .word(arrow)
            .trim_end_matches("->")
            .trim_start_matches('-')
        {
            "" => Details::default(),
            name => match self.archetypes.get(&name.to_ascii_lowercase()) {
                Some((_, defaults)) => defaults.clone(),
                None => return Err(self.cx.error(place, format!("`{name}` is no archetype"))),
            },
        };
        override_with(
            &mut details,
            [2, 3, 4].map(|offset| definition.word(arrow + offset)),
        );
        let index = self.add_relationship([source, target], details, None, place);
        let identifier = self.register(
            definition.identifier,
            scope,
            Named::Relationship(index),
            place,
        )?;
        self.workspace.relationships[index].details.identifier = identifier;
        self.describe_relationship(index, definition.statement);
        if self.implies && !self.workspace.elements[source].kind.is_deployment() {
            self.imply(index);
        }
        Ok(())
    }

    pub(super) fn describe_relationship(&mut self, index: usize, statement: &Statement) {
        for inner in &statement.body {
            if !apply_detail(&mut self.workspace.relationships[index].details, inner) {
                self.skip(inner);
            }
        }
    }

    fn add_relationship(
        &mut self,
        ends: [usize; 2],
        details: Details,
        implied_by: Option<String>,
        place: Place,
    ) -> usize {
        let id = self.next_id();
        let index = self.workspace.add_relationship(Relationship {
            id,
            ends,
            details,
            implied_by,
            place,
        });
        self.by_ends.entry(ends).or_default().push(index);
        index
    }

    fn derive(&mut self, original: usize, ends: [usize; 2], place: Place) {
        let original = &self.workspace.relationships[original];
        let details = Details {
            identifier: String::new(),
            properties: Default::default(),
            ..original.details.clone()
        };
        self.add_relationship(ends, details, Some(original.id.clone()), place);
    }

    /// Relates the ends' ancestors too, unless they are related already or one holds the other.
    fn imply(&mut self, index: usize) {
        let Relationship { ends, place, .. } = self.workspace.relationships[index];
        let [sources, targets] = ends.map(|end| self.workspace.lineage(end).collect::<Vec<_>>());
        for source in sources.iter().filter(|source| !targets.contains(source)) {
            for target in targets.iter().filter(|target| !sources.contains(target)) {
                if !self.by_ends.contains_key(&[*source, *target]) {
                    self.derive(index, [*source, *target], place);
                }
            }
        }
    }

    /// Gives a new instance its original's relationships, with the instances deployed beside it.
    pub(super) fn replicate(&mut self, instance: usize, original: usize) -> Result<()> {
        let elements = &self.workspace.elements;
        let own = &elements[instance];
        let groups_of = |groups: &[String]| {
            if groups.is_empty() {
                vec!["Default".to_owned()]
            } else {
                groups.to_vec()
            }
        };
        let (groups, place) = (groups_of(&own.deployment_groups), own.place);
        let mut copies = Vec::new();
        for (relationship, [source, target]) in self.workspace.links(original) {
            let other = if source == original { target } else { source };
            for &peer in self.instances.get(&other).into_iter().flatten() {
                let shares_group = groups_of(&elements[peer].deployment_groups)
                    .iter()
                    .any(|group| groups.contains(group));
                if elements[peer].environment == own.environment && shares_group {
                    copies.push((peer, source != original, relationship));
                }
            }
        }
        copies.sort_unstable();
        copies.dedup();
        self.charge(copies.len(), place)?;
        for (peer, is_inbound, relationship) in copies {
            self.derive(
                relationship,
                if is_inbound {
                    [peer, instance]
                } else {
                    [instance, peer]
                },
                place,
            );
        }
        self.instances.entry(original).or_default().push(instance);
        Ok(())
    }
}
