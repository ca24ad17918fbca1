//! Structurizr's workspace JSON.

use std::collections::HashMap;

use menba_model::Result;

use super::workspace::{Details, Kind, Relationship, Section, View, ViewKind, Workspace};
use crate::context::Context;
use crate::model::Place;
use crate::sources::SourceId;
use crate::syntax::{Tree, parse_json};

const CHILDREN: [(&str, Kind); 10] = [
    ("people", Kind::Person),
    ("softwareSystems", Kind::SoftwareSystem),
    ("customElements", Kind::Custom),
    ("containers", Kind::Container),
    ("components", Kind::Component),
    ("deploymentNodes", Kind::DeploymentNode),
    ("children", Kind::DeploymentNode),
    ("infrastructureNodes", Kind::InfrastructureNode),
    ("softwareSystemInstances", Kind::SoftwareSystemInstance),
    ("containerInstances", Kind::ContainerInstance),
];
const DETAILS: [&str; 6] = [
    "id",
    "description",
    "technology",
    "url",
    "tags",
    "properties",
];
const ELEMENT_KEYS: [&str; 13] = [
    "name",
    "group",
    "environment",
    "instances",
    "instanceId",
    "containerId",
    "softwareSystemId",
    "deploymentGroups",
    "relationships",
    "documentation",
    "location",
    "metadata",
    "size",
];
const RELATIONSHIP_KEYS: [&str; 4] = [
    "sourceId",
    "destinationId",
    "linkedRelationshipId",
    "interactionStyle",
];

pub(super) fn read(cx: &mut Context<'_>, source: SourceId, text: &str) -> Result<Workspace> {
    let root = parse_json(text, cx.path(source))?;
    let Some(model) = root.get("model") else {
        return Err(cx.error(
            Place::new(source, root.line),
            "there is no `model`, so this is no Structurizr workspace",
        ));
    };
    let mut reader = Reader {
        cx,
        source,
        workspace: Workspace::default(),
        trees: Vec::new(),
        by_id: HashMap::new(),
    };
    reader.workspace.name = text_of(&root, "name");
    reader.workspace.details = details(&root);
    reader
        .workspace
        .details
        .properties
        .extend(details(model).properties);
    reader.children(model, None, &["properties", "enterprise"])?;
    let mut relationships = HashMap::new();
    for (element, tree) in reader.trees.clone().into_iter().enumerate() {
        if reader.workspace.elements[element].kind.is_instance() {
            let key = if tree.get("containerId").is_some() {
                "containerId"
            } else {
                "softwareSystemId"
            };
            reader.workspace.elements[element].instance_of = Some(reader.element(tree, key)?);
        }
        for tree in tree.items_of("relationships") {
            relationships.insert(reader.id(tree)?, reader.relationship(tree, element)?);
        }
        reader.documentation(tree, Some(element));
    }
    reader.documentation(&root, None);
    for views in root.items_of("views") {
        for kind in ViewKind::ALL {
            for tree in views.items_of(&format!("{}Views", kind.names().0)) {
                reader.view(tree, kind, &relationships)?;
            }
        }
        let is_known = |key: &str| {
            ViewKind::ALL
                .iter()
                .any(|kind| key.strip_suffix("Views") == Some(kind.names().0))
        };
        reader.skip_rest(views, |key| key == "configuration" || is_known(key));
    }
    Ok(reader.workspace)
}

fn text_of(tree: &Tree, key: &str) -> String {
    tree.text_of(key).unwrap_or_default().to_owned()
}

fn details(tree: &Tree) -> Details {
    let properties = tree.items_of("properties").iter().flat_map(Tree::members);
    let mut details = Details {
        description: text_of(tree, "description"),
        technology: text_of(tree, "technology"),
        url: text_of(tree, "url"),
        properties: properties
            .filter_map(|(name, value)| Some((name.to_owned(), value.text()?.to_owned())))
            .collect(),
        ..Details::default()
    };
    details.identifier = details
        .properties
        .shift_remove("structurizr.dsl.identifier")
        .unwrap_or_default();
    details.add_tags(tree.text_of("tags").unwrap_or_default());
    if tree.text_of("location") == Some("External") {
        details.add_tags("External");
    }
    details
}

struct Reader<'r, 'c, 't> {
    cx: &'r mut Context<'c>,
    source: SourceId,
    workspace: Workspace,
    /// In step with the workspace's elements.
    trees: Vec<&'t Tree>,
    by_id: HashMap<&'t str, usize>,
}

impl<'t> Reader<'_, '_, 't> {
    fn place(&self, tree: &Tree) -> Place {
        Place::new(self.source, tree.line)
    }

    fn id(&self, tree: &'t Tree) -> Result<&'t str> {
        tree.text_of("id")
            .ok_or_else(|| self.cx.error(self.place(tree), "an `id` is missing"))
    }

    fn element(&self, tree: &Tree, key: &str) -> Result<usize> {
        let id = tree.text_of(key).unwrap_or_default();
        let found = self.by_id.get(id).copied();
        found.ok_or_else(|| {
            self.cx.error(
                self.place(tree),
                format!("`{key}` is {id:?}, which no element has as its id"),
            )
        })
    }

    fn skip_rest(&mut self, tree: &Tree, is_read: impl Fn(&str) -> bool) {
        for (key, value) in tree
            .members()
            .filter(|(key, value)| !is_read(key) && !value.is_blank())
        {
            self.cx.skip(self.place(value), format_args!("`{key}`"));
        }
    }

    fn children(
        &mut self,
        owner: &'t Tree,
        parent: Option<usize>,
        own_keys: &[&str],
    ) -> Result<()> {
        for (key, kind) in CHILDREN {
            for tree in owner.items_of(key) {
                let id = self.id(tree)?;
                let index =
                    self.workspace
                        .add_element(id.to_owned(), kind, parent, self.place(tree));
                let element = &mut self.workspace.elements[index];
                element.details = details(tree);
                element.name = text_of(tree, "name");
                element.group = text_of(tree, "group");
                element.environment = text_of(tree, "environment");
                element.instances = text_of(tree, "instances");
                element.deployment_groups = tree
                    .items_of("deploymentGroups")
                    .iter()
                    .filter_map(Tree::text)
                    .map(str::to_owned)
                    .collect();
                if kind == Kind::Custom {
                    element.details.technology = text_of(tree, "metadata");
                }
                self.trees.push(tree);
                self.by_id.insert(id, index);
                self.children(tree, Some(index), &ELEMENT_KEYS)?;
            }
        }
        self.skip_rest(owner, |key| {
            own_keys.contains(&key)
                || DETAILS.contains(&key)
                || CHILDREN.iter().any(|(known, _)| *known == key)
        });
        Ok(())
    }

    fn relationship(&mut self, tree: &'t Tree, owner: usize) -> Result<usize> {
        let source = if tree.get("sourceId").is_some() {
            self.element(tree, "sourceId")?
        } else {
            owner
        };
        let mut relationship = Relationship {
            id: self.id(tree)?.to_owned(),
            ends: [source, self.element(tree, "destinationId")?],
            details: details(tree),
            implied_by: tree.text_of("linkedRelationshipId").map(str::to_owned),
            place: self.place(tree),
        };
        relationship
            .details
            .add_tags(tree.text_of("interactionStyle").unwrap_or_default());
        self.skip_rest(tree, |key| {
            DETAILS.contains(&key) || RELATIONSHIP_KEYS.contains(&key)
        });
        Ok(self.workspace.add_relationship(relationship))
    }

    fn documentation(&mut self, owner: &Tree, about: Option<usize>) {
        for documentation in owner.items_of("documentation") {
            for section in documentation.items_of("sections") {
                self.workspace.sections.push(Section {
                    about: section
                        .text_of("elementId")
                        .and_then(|id| self.by_id.get(id).copied())
                        .or(about),
                    name: section
                        .text_of("filename")
                        .or(section.text_of("title"))
                        .unwrap_or_default()
                        .to_owned(),
                    text: text_of(section, "content"),
                    is_asciidoc: section.text_of("format") == Some("AsciiDoc"),
                });
            }
            self.skip_rest(documentation, |key| key == "sections");
        }
    }

    fn view(
        &mut self,
        tree: &'t Tree,
        kind: ViewKind,
        relationships: &HashMap<&str, usize>,
    ) -> Result<()> {
        let place = self.place(tree);
        let key = tree
            .text_of("key")
            .ok_or_else(|| self.cx.error(place, "a view has no `key`"))?;
        let mut view = View::new(kind, place);
        (view.title, view.description) = (text_of(tree, "title"), text_of(tree, "description"));
        for shown in tree.items_of("elements") {
            view.elements.insert(self.element(shown, "id")?);
        }
        for shown in tree.items_of("relationships") {
            let Some(&index) = relationships.get(self.id(shown)?) else {
                return Err(self
                    .cx
                    .error(self.place(shown), "no relationship has this id"));
            };
            view.relationships.insert(index);
            if let Some(order) = shown.text_of("order") {
                view.steps
                    .push((index, format!("{order}: {}", text_of(shown, "description"))));
            }
        }
        if let Some(base) = tree.text_of("baseViewKey") {
            let base = self.workspace.views.get(base);
            let base =
                base.ok_or_else(|| self.cx.error(place, "no view has this `baseViewKey`"))?;
            let tags: Vec<_> = tree
                .items_of("tags")
                .iter()
                .filter_map(Tree::text)
                .collect();
            self.workspace.filter(
                &mut view,
                base,
                tree.text_of("mode") == Some("Include"),
                &tags,
            );
        }
        if kind == ViewKind::Image {
            self.cx.skip(place, "the picture of an image view");
        }
        match self.workspace.views.insert(key.to_owned(), view) {
            Some(_) => Err(self
                .cx
                .error(place, format!("another view has the key `{key}`"))),
            None => Ok(()),
        }
    }
}
