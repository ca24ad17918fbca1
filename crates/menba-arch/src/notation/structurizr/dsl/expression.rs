//! The expressions that pick elements and relationships, in `include`, `exclude` and `!elements`.

use indexmap::{IndexMap, IndexSet};
use menba_model::Result;

use super::{Builder, Named, Scope};
use crate::model::Place;
use crate::notation::structurizr::workspace::Kind;

#[derive(Default)]
pub(super) struct Selection {
    pub elements: IndexSet<usize>,
    pub relationships: IndexSet<usize>,
}

impl Builder<'_, '_> {
    pub(super) fn select(
        &mut self,
        expression: &str,
        scope: &Scope,
        place: Place,
    ) -> Result<Selection> {
        let mut union = Selection::default();
        for alternative in expression.split(" || ") {
            let mut all: Option<Selection> = None;
            for term in alternative.split(" && ") {
                let mut selection = self.term(term.trim(), scope, place)?;
                if let Some(earlier) = all {
                    selection
                        .elements
                        .retain(|element| earlier.elements.contains(element));
                    selection
                        .relationships
                        .retain(|index| earlier.relationships.contains(index));
                }
                all = Some(selection);
            }
            let all = all.unwrap_or_default();
            union.elements.extend(all.elements);
            union.relationships.extend(all.relationships);
        }
        Ok(union)
    }

    fn term(&mut self, term: &str, scope: &Scope, place: Place) -> Result<Selection> {
        let term = match term {
            "relationship==*" => "*->*",
            _ => term
                .strip_prefix("element==")
                .or(term.strip_prefix("relationship=="))
                .map_or(term, str::trim),
        };
        let (before, after) = (term.strip_prefix("->"), term.strip_suffix("->"));
        let mut selection = Selection::default();
        if before.is_some() || after.is_some() {
            let centre = self.simple_term(
                term.trim_start_matches("->").trim_end_matches("->").trim(),
                scope,
                place,
            )?;
            for &element in &centre.elements {
                selection.elements.insert(element);
                for (_, [source, target]) in self.workspace.links(element) {
                    selection
                        .elements
                        .extend(before.and(Some(source)).filter(|_| target == element));
                    selection
                        .elements
                        .extend(after.and(Some(target)).filter(|_| source == element));
                }
            }
        } else if let Some((from, to)) = term.split_once("->") {
            let (from, to) = (
                self.simple_term(from.trim(), scope, place)?,
                self.simple_term(to.trim(), scope, place)?,
            );
            let links = from
                .elements
                .iter()
                .flat_map(|element| self.workspace.links(*element));
            let between = links.filter(|(_, [source, target])| {
                from.elements.contains(source) && to.elements.contains(target)
            });
            selection
                .relationships
                .extend(between.map(|(index, _)| index));
        } else {
            selection = self.simple_term(term, scope, place)?;
        }
        Ok(selection)
    }

    /// `*`, an identifier, or `element.FIELD==VALUE` and its kin.
    fn simple_term(&mut self, term: &str, scope: &Scope, place: Place) -> Result<Selection> {
        let mut selection = Selection::default();
        let (elements, relationships) = (
            0..self.workspace.elements.len(),
            0..self.workspace.relationships.len(),
        );
        let comparison = term
            .split_once("==")
            .map(|halves| (halves, true))
            .or(term.split_once("!=").map(|halves| (halves, false)));
        let Some(((field, value), wanted)) = comparison else {
            match self.find(term, scope) {
                _ if term == "*" => {
                    selection = Selection {
                        elements: elements.collect(),
                        relationships: relationships.collect(),
                    }
                }
                Some(Named::Group(group)) => selection.elements.extend(&self.groups[group]),
                Some(Named::Relationship(index)) => _ = selection.relationships.insert(index),
                _ => selection.elements.extend(self.element(term, scope, place)?),
            }
            return Ok(selection);
        };
        let (field, value) = (field.trim(), value.trim());
        let is_about_element = [
            "element.parent",
            "relationship.source",
            "relationship.destination",
        ]
        .contains(&field);
        let named = if is_about_element {
            self.element(value, scope, place)?
        } else {
            None
        };
        let workspace = &self.workspace;
        let has_property = |properties: &IndexMap<String, String>| {
            let name = field.split_once(".properties[")?.1.strip_suffix(']')?;
            Some(properties.get(name).is_some_and(|found| found == value))
        };
        let tags = || value.split(',').map(str::trim);
        let matches: Option<Vec<bool>> = match field.split_once('.') {
            Some(("element", field)) => elements
                .map(|index| {
                    let element = &workspace.elements[index];
                    Some(match field {
                        "tag" => tags().all(|tag| workspace.element_has_tag(index, tag)),
                        "type" => {
                            Kind::from_keyword(value)
                                .or((value == "Custom").then_some(Kind::Custom))?
                                == element.kind
                        }
                        "parent" => named.is_some() && element.parent == named,
                        "technology" => element.details.technology == value,
                        "group" => element.group == value,
                        _ => has_property(&element.details.properties)?,
                    })
                })
                .collect(),
            Some(("relationship", field)) => relationships
                .map(|index| {
                    let relationship = &workspace.relationships[index];
                    Some(match field {
                        "tag" => tags().all(|tag| workspace.relationship_has_tag(index, tag)),
                        "source" => named == Some(relationship.ends[0]),
                        "destination" => named == Some(relationship.ends[1]),
                        _ => has_property(&relationship.details.properties)?,
                    })
                })
                .collect(),
            _ => None,
        };
        let Some(matches) = matches else {
            self.cx.skip(place, format_args!("the expression `{term}`"));
            return Ok(selection);
        };
        let picked = if field.starts_with("element") {
            &mut selection.elements
        } else {
            &mut selection.relationships
        };
        picked.extend((0..matches.len()).filter(|index| matches[*index] == wanted));
        Ok(selection)
    }
}
