//! The `views` block: which elements and relationships each view shows.

use std::collections::HashSet;

use menba_model::Result;

use super::syntax::{Statement, is_arrow};
use super::{Builder, Named, Scope};
use crate::iri::capitalized;
use crate::notation::structurizr::workspace::{Kind, View, ViewKind};

/// A view while its statements are applied.
struct Draft {
    view: View,
    /// The software system or container that it is about.
    subject: Option<usize>,
    environment: String,
    /// The ancestors of the elements that it shows.
    enclosing: HashSet<usize>,
    hidden: HashSet<usize>,
}

impl Builder<'_, '_> {
    pub(super) fn views(&mut self, statements: &[Statement]) -> Result<()> {
        for statement in statements {
            let keyword = statement.keyword();
            match ViewKind::ALL
                .into_iter()
                .find(|kind| kind.names().0.eq_ignore_ascii_case(&keyword))
            {
                Some(kind) => self.view(kind, statement)?,
                None if [
                    "styles",
                    "theme",
                    "themes",
                    "branding",
                    "terminology",
                    "properties",
                ]
                .contains(&keyword.as_str()) => {}
                None => self.skip(statement),
            }
        }
        Ok(())
    }

    fn view(&mut self, kind: ViewKind, statement: &Statement) -> Result<()> {
        let (place, top) = (statement.place, Scope::default());
        let mut draft = Draft {
            view: View::new(kind, place),
            subject: None,
            environment: String::new(),
            enclosing: HashSet::new(),
            hidden: HashSet::new(),
        };
        let key_position = match kind {
            ViewKind::SystemLandscape | ViewKind::Custom => 1,
            ViewKind::Deployment => 3,
            ViewKind::Filtered => 4,
            _ => 2,
        };
        if matches!(key_position, 2 | 3) && statement.word(1) != "*" {
            draft.subject = self.element(statement.word(1), &top, place)?;
        }
        draft.view.description = statement.word(key_position + 1).to_owned();
        match kind {
            ViewKind::Deployment => {
                draft.environment = match self.find(statement.word(2), &top) {
                    Some(Named::Label(name)) => name,
                    _ => statement.word(2).to_owned(),
                };
            }
            ViewKind::Custom => {
                (draft.view.title, draft.view.description) =
                    (statement.word(2).to_owned(), statement.word(3).to_owned())
            }
            ViewKind::Filtered => {
                let base = self.workspace.views.get(statement.word(1));
                let base = base.ok_or_else(|| {
                    self.cx.error(
                        place,
                        format!("no view above has the key `{}`", statement.word(1)),
                    )
                })?;
                let tags: Vec<_> = statement.word(3).split(',').map(str::trim).collect();
                self.workspace.filter(
                    &mut draft.view,
                    base,
                    statement.word(2).eq_ignore_ascii_case("include"),
                    &tags,
                );
            }
            _ => {}
        }
        self.view_body(&mut draft, &statement.body)?;
        let Draft {
            mut view, hidden, ..
        } = draft;
        if !matches!(kind, ViewKind::Dynamic | ViewKind::Filtered) {
            let links = view
                .elements
                .iter()
                .flat_map(|element| self.workspace.links(*element));
            let shown = links.filter(|(index, ends)| {
                !hidden.contains(index) && ends.iter().all(|end| view.elements.contains(end))
            });
            view.relationships = shown.map(|(index, _)| index).collect();
            view.relationships.sort_unstable();
        }
        let mut key = statement.word(key_position).to_owned();
        if key.is_empty() {
            let earlier = self
                .workspace
                .views
                .values()
                .filter(|view| view.kind == kind)
                .count();
            key = format!("{}-{:03}", capitalized(kind.names().0), earlier + 1);
        }
        match self.workspace.views.insert(key.clone(), view) {
            Some(_) => Err(self
                .cx
                .error(place, format!("another view has the key `{key}`"))),
            None => Ok(()),
        }
    }

    fn view_body(&mut self, draft: &mut Draft, statements: &[Statement]) -> Result<()> {
        let is_dynamic = draft.view.kind == ViewKind::Dynamic;
        for statement in statements {
            match statement.keyword().as_str() {
                "title" => draft.view.title = statement.word(1).to_owned(),
                "description" => draft.view.description = statement.word(1).to_owned(),
                "autolayout" | "animation" | "animationstep" | "default" | "properties" => {}
                "include" | "exclude" => self.include_or_exclude(draft, statement)?,
                // A block with no words holds steps that run in parallel.
                "" if is_dynamic => self.view_body(draft, &statement.body)?,
                _ if is_dynamic => self.step(draft, statement)?,
                _ => self.skip(statement),
            }
        }
        Ok(())
    }

    fn include_or_exclude(&mut self, draft: &mut Draft, statement: &Statement) -> Result<()> {
        let includes = statement.keyword() == "include";
        let mut expressions = statement.words[1..].to_vec();
        if statement.word(2) == "->" {
            expressions = vec![expressions.concat()];
        }
        for expression in expressions {
            if includes && matches!(expression.as_str(), "*" | "*?") {
                self.defaults(draft)
                    .into_iter()
                    .for_each(|element| self.show(draft, element));
                continue;
            }
            let selection = self.select(&expression, &Scope::default(), statement.place)?;
            if includes {
                selection
                    .elements
                    .into_iter()
                    .for_each(|element| self.show(draft, element));
                draft
                    .hidden
                    .retain(|index| !selection.relationships.contains(index));
            } else {
                let is_excluded = |element: usize| {
                    let original = self.workspace.elements[element].instance_of;
                    let reach = if draft.view.kind == ViewKind::Deployment {
                        usize::MAX
                    } else {
                        1
                    };
                    self.workspace
                        .lineage(element)
                        .take(reach)
                        .chain(original)
                        .any(|found| selection.elements.contains(&found))
                };
                draft.view.elements.retain(|element| !is_excluded(*element));
                draft.enclosing = draft
                    .view
                    .elements
                    .iter()
                    .flat_map(|element| self.workspace.lineage(*element).skip(1))
                    .collect();
                draft.hidden.extend(selection.relationships);
            }
        }
        Ok(())
    }

    /// What `include *` offers to a view: its subject's parts, and their neighbours.
    fn defaults(&self, draft: &Draft) -> Vec<usize> {
        let workspace = &self.workspace;
        let all = |kinds: &[Kind]| {
            (0..workspace.elements.len())
                .filter(|index| kinds.contains(&workspace.elements[*index].kind))
                .collect()
        };
        let centre: Vec<_> = match (draft.view.kind, draft.subject) {
            (ViewKind::SystemLandscape, _) => all(&[Kind::Person, Kind::SoftwareSystem]),
            (ViewKind::Custom, _) => return all(&[Kind::Custom]),
            (ViewKind::Deployment, _) => {
                return all(&[
                    Kind::InfrastructureNode,
                    Kind::SoftwareSystemInstance,
                    Kind::ContainerInstance,
                ]);
            }
            (ViewKind::SystemContext, Some(system)) => vec![system],
            (_, Some(subject)) => workspace.elements[subject].children.clone(),
            (_, None) => Vec::new(),
        };
        let system = draft
            .subject
            .and_then(|subject| workspace.lineage(subject).last());
        // Of another system, only the whole is a neighbour.
        let is_neighbour = |element: &usize| {
            let element = &workspace.elements[*element];
            element.parent.is_none()
                || (element.kind == Kind::Container && element.parent == system)
        };
        let ends = centre
            .iter()
            .flat_map(|element| workspace.links(*element))
            .flat_map(|(_, ends)| ends);
        centre
            .iter()
            .copied()
            .chain(ends.filter(is_neighbour))
            .collect()
    }

    /// Adds `element` if the view can show it, beside what it shows already.
    fn show(&self, draft: &mut Draft, index: usize) {
        let workspace = &self.workspace;
        let element = &workspace.elements[index];
        let is_permitted = match (draft.view.kind, element.kind) {
            (ViewKind::Deployment, _) => return self.show_deployed(draft, index),
            (_, Kind::Custom) => true,
            (ViewKind::Custom, _) => false,
            (ViewKind::SystemLandscape | ViewKind::SystemContext, kind) => {
                matches!(kind, Kind::Person | Kind::SoftwareSystem)
            }
            (ViewKind::Container, Kind::Component) => false,
            (_, kind) => {
                !kind.is_deployment()
                    && !draft.subject.is_some_and(|subject| {
                        workspace.lineage(subject).any(|around| around == index)
                    })
            }
        };
        let ancestors = || workspace.lineage(index).skip(1);
        if is_permitted
            && !draft.enclosing.contains(&index)
            && !ancestors().any(|around| draft.view.elements.contains(&around))
        {
            draft.view.elements.insert(index);
            draft.enclosing.extend(ancestors());
        }
    }

    /// A node brings what is deployed on it, and an instance brings the nodes around it.
    fn show_deployed(&self, draft: &mut Draft, index: usize) {
        let workspace = &self.workspace;
        let element = &workspace.elements[index];
        let is_in_scope = match (element.kind, element.instance_of, draft.subject) {
            (Kind::DeploymentNode, ..) => {
                return element
                    .children
                    .iter()
                    .for_each(|child| self.show_deployed(draft, *child));
            }
            (Kind::SoftwareSystem | Kind::Container, ..) => {
                return self
                    .instances
                    .get(&index)
                    .into_iter()
                    .flatten()
                    .for_each(|instance| self.show_deployed(draft, *instance));
            }
            (Kind::ContainerInstance, Some(container), Some(system)) => {
                workspace.elements[container].parent == Some(system)
            }
            (Kind::SoftwareSystemInstance, original, subject) => original != subject,
            (kind, ..) => kind.is_deployment(),
        };
        if is_in_scope && element.environment == draft.environment {
            draft.view.elements.extend(workspace.lineage(index));
        }
    }

    /// `[1:] a -> b [description]`, or `[1:] relationship [description]`.
    fn step(&mut self, draft: &mut Draft, statement: &Statement) -> Result<()> {
        let order = statement.word(0).strip_suffix(':');
        let word = |index| statement.word(index + usize::from(order.is_some()));
        let (place, top) = (statement.place, Scope::default());
        let (found, description) = match self.find(word(0), &top) {
            Some(Named::Relationship(index)) => (Some(index), word(1)),
            _ if is_arrow(word(1)) => {
                let (Some(source), Some(target)) = (
                    self.element(word(0), &top, place)?,
                    self.element(word(2), &top, place)?,
                ) else {
                    return Ok(());
                };
                // A step against a relationship's direction is the response to it.
                let candidates = self
                    .by_ends
                    .get(&[source, target])
                    .or(self.by_ends.get(&[target, source]));
                let described = |index: &&usize| {
                    self.workspace.relationships[**index].details.description == word(3)
                };
                (
                    candidates
                        .and_then(|all| all.iter().find(described).or(all.first()))
                        .copied(),
                    word(3),
                )
            }
            _ => (None, ""),
        };
        let Some(index) = found else {
            self.cx
                .skip(place, "a step that follows no relationship of the model");
            return Ok(());
        };
        let relationship = &self.workspace.relationships[index];
        let order = order.map_or_else(|| (draft.view.steps.len() + 1).to_string(), str::to_owned);
        let description = if description.is_empty() {
            &relationship.details.description
        } else {
            description
        };
        draft.view.elements.extend(relationship.ends);
        draft.view.relationships.insert(index);
        draft
            .view
            .steps
            .push((index, format!("{order}: {description}")));
        self.view_body(draft, &statement.body)
    }
}
