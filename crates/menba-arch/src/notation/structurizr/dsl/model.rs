//! The statements of the `model` block.

use menba_model::Result;

use super::syntax::{Statement, is_arrow};
use super::{Builder, Named, Scope, apply_detail};
use crate::notation::structurizr::workspace::{Details, Kind};

/// A statement without its `identifier =`.
pub(super) struct Definition<'s> {
    pub identifier: &'s str,
    pub words: &'s [String],
    pub statement: &'s Statement,
}

impl<'s> Definition<'s> {
    fn new(statement: &'s Statement) -> Self {
        let (identifier, words) = match statement.word(1) {
            "=" => (statement.word(0), &statement.words[2..]),
            _ => ("", &statement.words[..]),
        };
        Self {
            identifier,
            words,
            statement,
        }
    }

    pub fn word(&self, index: usize) -> &'s str {
        self.words.get(index).map_or("", String::as_str)
    }
}

impl Builder<'_, '_> {
    pub(super) fn block(&mut self, statements: &[Statement], scope: &Scope) -> Result<()> {
        statements
            .iter()
            .try_for_each(|statement| self.model_statement(statement, scope))
    }

    fn model_statement(&mut self, statement: &Statement, scope: &Scope) -> Result<()> {
        let definition = Definition::new(statement);
        let (name, place) = (definition.word(1), statement.place);
        if is_arrow(definition.word(0)) || is_arrow(name) {
            return self.relationship(&definition, scope);
        }
        let written = definition.word(0).to_ascii_lowercase();
        let (keyword, defaults) = self
            .archetypes
            .get(&written)
            .cloned()
            .unwrap_or((written, Details::default()));
        if let Some(kind) = Kind::from_keyword(&keyword)
            .or((keyword == "instanceof").then_some(Kind::ContainerInstance))
        {
            return self.declare(kind, defaults, &definition, scope);
        }
        match (keyword.as_str(), scope.element) {
            ("group", Some(element))
                if statement.body.is_empty()
                    && self.workspace.elements[element].kind == Kind::Component =>
            {
                self.workspace.elements[element].group = name.to_owned();
            }
            ("group" | "enterprise", _) => {
                let mut inner = scope.clone();
                let separator = self
                    .workspace
                    .details
                    .properties
                    .get("structurizr.groupSeparator")
                    .map_or("/", String::as_str);
                inner.group = if scope.group.is_empty() {
                    name.to_owned()
                } else {
                    format!("{}{separator}{name}", scope.group)
                };
                inner.groups.push(self.groups.len());
                self.register(
                    definition.identifier,
                    scope,
                    Named::Group(self.groups.len()),
                    place,
                )?;
                self.groups.push(Vec::new());
                self.block(&statement.body, &inner)?;
            }
            ("deploymentenvironment", _) => {
                let full = self.register(
                    definition.identifier,
                    &Scope::default(),
                    Named::Label(name.to_owned()),
                    place,
                )?;
                let prefix = format!("{}.", if full.is_empty() { name } else { &full });
                self.block(
                    &statement.body,
                    &Scope {
                        environment: name.to_owned(),
                        prefix,
                        ..Scope::default()
                    },
                )?;
            }
            ("deploymentgroup", _) => {
                _ = self.register(
                    definition.identifier,
                    scope,
                    Named::Label(name.to_owned()),
                    place,
                )?
            }
            ("archetypes", _) => statement
                .body
                .iter()
                .try_for_each(|archetype| self.archetype(archetype))?,
            ("!ref" | "!extend" | "!element" | "!relationship", _) => {
                self.extend(&definition, scope)?
            }
            ("!elements" | "!relationships", _) => {
                let selection = self.select(name, scope, place)?;
                if keyword == "!elements" {
                    selection
                        .elements
                        .into_iter()
                        .try_for_each(|element| self.extend_element(element, statement, scope))?;
                } else {
                    selection
                        .relationships
                        .into_iter()
                        .for_each(|index| self.describe_relationship(index, statement));
                }
            }
            ("!docs", element) => self.documentation(statement, element)?,
            ("instances", Some(element)) => {
                self.workspace.elements[element].instances = name.to_owned()
            }
            (_, Some(element))
                if apply_detail(&mut self.workspace.elements[element].details, statement) => {}
            ("properties", None) => _ = apply_detail(&mut self.workspace.details, statement),
            _ => self.setting(statement)?,
        }
        Ok(())
    }

    fn archetype(&mut self, statement: &Statement) -> Result<()> {
        let definition = Definition::new(statement);
        if definition.identifier.is_empty() {
            return Err(self
                .cx
                .error(statement.place, "an archetype is `name = keyword`"));
        }
        let written = definition.word(0).to_ascii_lowercase();
        let base = self
            .archetypes
            .get(written.trim_start_matches("--").trim_end_matches("->"))
            .cloned();
        let (keyword, mut defaults) = base.unwrap_or((written, Details::default()));
        for inner in &statement.body {
            if !apply_detail(&mut defaults, inner) {
                self.skip(inner);
            }
        }
        self.archetypes.insert(
            definition.identifier.to_ascii_lowercase(),
            (keyword, defaults),
        );
        Ok(())
    }

    fn declare(
        &mut self,
        mut kind: Kind,
        mut details: Details,
        definition: &Definition<'_>,
        scope: &Scope,
    ) -> Result<()> {
        let place = definition.statement.place;
        let parent_kind = scope
            .element
            .map(|parent| self.workspace.elements[parent].kind);
        let (fits, home) = match kind {
            Kind::Person | Kind::SoftwareSystem | Kind::Custom => {
                (parent_kind.is_none(), "the model")
            }
            Kind::Container => (
                parent_kind == Some(Kind::SoftwareSystem),
                "a softwareSystem",
            ),
            Kind::Component => (parent_kind == Some(Kind::Container), "a container"),
            Kind::DeploymentNode => (
                parent_kind.is_none_or(|kind| kind == Kind::DeploymentNode),
                "a deploymentEnvironment",
            ),
            _ => (
                parent_kind == Some(Kind::DeploymentNode),
                "a deploymentNode",
            ),
        };
        if !fits || definition.word(1).is_empty() {
            return Err(self.cx.error(
                place,
                format!(
                    "a {} needs a name, and belongs directly in {home}",
                    definition.word(0)
                ),
            ));
        }
        let mut original = None;
        if kind.is_instance() {
            let Some(element) = self.element(definition.word(1), scope, place)? else {
                return Ok(());
            };
            kind = match self.workspace.elements[element].kind {
                Kind::SoftwareSystem => Kind::SoftwareSystemInstance,
                Kind::Container => Kind::ContainerInstance,
                _ => {
                    return Err(self
                        .cx
                        .error(place, "only a softwareSystem or a container has instances"));
                }
            };
            original = Some(element);
        }
        // The positions of the description, the technology and the tags; nothing is at the last.
        let [description, technology, tags] = match kind {
            Kind::Person | Kind::SoftwareSystem => [2, usize::MAX, 3],
            Kind::Custom => [3, 2, 4],
            Kind::SoftwareSystemInstance | Kind::ContainerInstance => [usize::MAX, usize::MAX, 3],
            _ => [2, 3, 4],
        };
        if definition.words.len() > tags + 1 + usize::from(kind == Kind::DeploymentNode) {
            return Err(self.cx.error(
                place,
                format!(
                    "a {} takes fewer words; is a quote missing?",
                    definition.word(0)
                ),
            ));
        }
        override_with(
            &mut details,
            [description, technology, tags].map(|position| definition.word(position)),
        );

        let id = self.next_id();
        let index = self.workspace.add_element(id, kind, scope.element, place);
        details.identifier =
            self.register(definition.identifier, scope, Named::Element(index), place)?;
        let label = |name: &str| match self.find(name.trim(), scope) {
            Some(Named::Label(label)) => label,
            _ => name.trim().to_owned(),
        };
        let deployment_groups = original.map(|_| {
            definition
                .word(2)
                .split(',')
                .filter(|name| !name.is_empty())
                .map(label)
                .collect()
        });
        let element = &mut self.workspace.elements[index];
        element.name = definition.word(1).to_owned();
        element.details = details;
        element.group.clone_from(&scope.group);
        element.environment.clone_from(&scope.environment);
        element.instances = definition.word(5).to_owned();
        element.instance_of = original;
        element.deployment_groups = deployment_groups.unwrap_or_default();
        scope
            .groups
            .iter()
            .for_each(|group| self.groups[*group].push(index));
        if let Some(original) = original {
            self.replicate(index, original)?;
        }
        self.extend_element(index, definition.statement, scope)
    }

    /// Runs the body of `statement` inside `element`.
    fn extend_element(&mut self, index: usize, statement: &Statement, outer: &Scope) -> Result<()> {
        self.charge(statement.body.len(), statement.place)?;
        let element = &self.workspace.elements[index];
        let prefix = match element.details.identifier.as_str() {
            _ if !self.is_hierarchical => String::new(),
            "" => format!("{}#{index}.", outer.prefix),
            identifier => format!("{identifier}."),
        };
        let scope = Scope {
            element: Some(index),
            prefix,
            environment: element.environment.clone(),
            ..Scope::default()
        };
        self.block(&statement.body, &scope)
    }

    /// `!element` and its kin, by identifier or by a name such as `Container://System.Name`.
    fn extend(&mut self, definition: &Definition<'_>, scope: &Scope) -> Result<()> {
        let (reference, statement) = (definition.word(1), definition.statement);
        if let Some(Named::Relationship(index)) = self.find(reference, scope) {
            self.describe_relationship(index, statement);
            return Ok(());
        }
        let by_name = reference.contains("://").then(|| {
            (0..self.workspace.elements.len())
                .find(|index| self.canonical_name(*index) == reference)
        });
        let Some(element) = by_name.flatten().map_or_else(
            || self.element(reference, scope, statement.place),
            |found| Ok(Some(found)),
        )?
        else {
            return Ok(());
        };
        let identifier = self.register(
            definition.identifier,
            scope,
            Named::Element(element),
            statement.place,
        )?;
        if !identifier.is_empty() {
            self.workspace.elements[element].details.identifier = identifier;
        }
        self.extend_element(element, statement, scope)
    }

    fn canonical_name(&self, index: usize) -> String {
        let element = &self.workspace.elements[index];
        let mut names: Vec<_> = self
            .workspace
            .lineage(index)
            .map(|index| self.workspace.elements[index].name.as_str())
            .collect();
        names.extend(
            element
                .kind
                .is_deployment()
                .then_some(element.environment.as_str()),
        );
        names.reverse();
        format!(
            "{:?}://{}",
            element.kind,
            names.join(if element.kind.is_deployment() {
                "/"
            } else {
                "."
            })
        )
    }
}

/// Words that are given replace an archetype's defaults; tags add to them.
pub(super) fn override_with(details: &mut Details, [description, technology, tags]: [&str; 3]) {
    for (field, given) in [
        (&mut details.description, description),
        (&mut details.technology, technology),
    ] {
        if !given.is_empty() {
            *field = given.to_owned();
        }
    }
    details.add_tags(tags);
}
