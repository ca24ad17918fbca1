//! A Structurizr workspace, whichever way it was written. Parts refer to each other by position.

use indexmap::{IndexMap, IndexSet};

use crate::model::Place;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Person,
    SoftwareSystem,
    Container,
    Component,
    Custom,
    DeploymentNode,
    InfrastructureNode,
    SoftwareSystemInstance,
    ContainerInstance,
}

impl Kind {
    pub const ALL: [Self; 9] = [
        Self::Person,
        Self::SoftwareSystem,
        Self::Container,
        Self::Component,
        Self::Custom,
        Self::DeploymentNode,
        Self::InfrastructureNode,
        Self::SoftwareSystemInstance,
        Self::ContainerInstance,
    ];

    /// The DSL's keyword, the tag that Structurizr gives it, and its class.
    pub fn names(self) -> [&'static str; 3] {
        match self {
            Self::Person => ["person", "Person", term!(c4:Person)],
            Self::SoftwareSystem => [
                "softwareSystem",
                "Software System",
                term!(c4:SoftwareSystem),
            ],
            Self::Container => ["container", "Container", term!(c4:Container)],
            Self::Component => ["component", "Component", term!(c4:Component)],
            Self::Custom => ["element", "Element", term!(structurizr:CustomElement)],
            Self::DeploymentNode => [
                "deploymentNode",
                "Deployment Node",
                term!(structurizr:DeploymentNode),
            ],
            Self::InfrastructureNode => [
                "infrastructureNode",
                "Infrastructure Node",
                term!(structurizr:InfrastructureNode),
            ],
            Self::SoftwareSystemInstance => [
                "softwareSystemInstance",
                "Software System Instance",
                term!(structurizr:SoftwareSystemInstance),
            ],
            Self::ContainerInstance => [
                "containerInstance",
                "Container Instance",
                term!(structurizr:ContainerInstance),
            ],
        }
    }

    pub fn from_keyword(keyword: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|kind| kind.names()[0].eq_ignore_ascii_case(keyword))
    }

    pub fn is_instance(self) -> bool {
        matches!(self, Self::SoftwareSystemInstance | Self::ContainerInstance)
    }

    pub fn is_deployment(self) -> bool {
        self.is_instance() || matches!(self, Self::DeploymentNode | Self::InfrastructureNode)
    }
}

/// What elements and relationships have in common.
#[derive(Clone, Default)]
pub(super) struct Details {
    pub description: String,
    pub technology: String,
    pub url: String,
    pub tags: IndexSet<String>,
    pub properties: IndexMap<String, String>,
    /// Its name in the DSL.
    pub identifier: String,
}

impl Details {
    pub fn add_tags(&mut self, list: &str) {
        let tags = list.split(',').map(str::trim).filter(|tag| !tag.is_empty());
        self.tags.extend(tags.map(str::to_owned));
    }
}

pub(super) struct Element {
    pub id: String,
    pub kind: Kind,
    pub name: String,
    pub details: Details,
    pub parent: Option<usize>,
    pub group: String,
    pub environment: String,
    pub instances: String,
    pub instance_of: Option<usize>,
    pub deployment_groups: Vec<String>,
    pub children: Vec<usize>,
    /// Those that start or end here.
    pub relationships: Vec<usize>,
    pub place: Place,
}

pub(super) struct Relationship {
    pub id: String,
    pub ends: [usize; 2],
    pub details: Details,
    /// The id of the relationship that implies it.
    pub implied_by: Option<String>,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ViewKind {
    SystemLandscape,
    SystemContext,
    Container,
    Component,
    Dynamic,
    Deployment,
    Filtered,
    Custom,
    Image,
}

impl ViewKind {
    pub const ALL: [Self; 9] = [
        Self::SystemLandscape,
        Self::SystemContext,
        Self::Container,
        Self::Component,
        Self::Dynamic,
        Self::Deployment,
        Self::Custom,
        Self::Image,
        Self::Filtered,
    ];

    /// The DSL's keyword, and the viewpoint.
    pub fn names(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::SystemLandscape => ("systemLandscape", Some(term!(c4vp:SystemLandscape))),
            Self::SystemContext => ("systemContext", Some(term!(c4vp:SystemContext))),
            Self::Container => ("container", Some(term!(c4vp:ContainerDiagram))),
            Self::Component => ("component", Some(term!(c4vp:ComponentDiagram))),
            Self::Dynamic => ("dynamic", Some(term!(c4vp:DynamicDiagram))),
            Self::Deployment => ("deployment", Some(term!(c4vp:DeploymentDiagram))),
            Self::Filtered => ("filtered", None),
            Self::Custom => ("custom", None),
            Self::Image => ("image", None),
        }
    }
}

pub(super) struct View {
    pub kind: ViewKind,
    pub title: String,
    pub description: String,
    pub elements: IndexSet<usize>,
    pub relationships: IndexSet<usize>,
    /// A dynamic view's own words for its relationships.
    pub steps: Vec<(usize, String)>,
    pub place: Place,
}

impl View {
    pub fn new(kind: ViewKind, place: Place) -> Self {
        Self {
            kind,
            title: String::new(),
            description: String::new(),
            elements: IndexSet::new(),
            relationships: IndexSet::new(),
            steps: Vec::new(),
            place,
        }
    }
}

/// A section of the documentation, of an element or of the workspace.
pub(super) struct Section {
    pub about: Option<usize>,
    pub name: String,
    pub text: String,
    pub is_asciidoc: bool,
}

#[derive(Default)]
pub(super) struct Workspace {
    pub name: String,
    pub details: Details,
    pub elements: Vec<Element>,
    pub relationships: Vec<Relationship>,
    /// By key.
    pub views: IndexMap<String, View>,
    pub sections: Vec<Section>,
}

impl Workspace {
    pub fn add_element(
        &mut self,
        id: String,
        kind: Kind,
        parent: Option<usize>,
        place: Place,
    ) -> usize {
        let index = self.elements.len();
        if let Some(parent) = parent {
            self.elements[parent].children.push(index);
        }
        self.elements.push(Element {
            id,
            kind,
            name: String::new(),
            details: Details::default(),
            parent,
            group: String::new(),
            environment: String::new(),
            instances: String::new(),
            instance_of: None,
            deployment_groups: Vec::new(),
            children: Vec::new(),
            relationships: Vec::new(),
            place,
        });
        index
    }

    pub fn add_relationship(&mut self, relationship: Relationship) -> usize {
        let index = self.relationships.len();
        for end in relationship.ends {
            self.elements[end].relationships.push(index);
        }
        self.relationships.push(relationship);
        index
    }

    /// The element, then its parent, and so on.
    pub fn lineage(&self, element: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(element), |element| self.elements[*element].parent)
    }

    /// The ends of each relationship at `element`.
    pub fn links(&self, element: usize) -> impl Iterator<Item = (usize, [usize; 2])> {
        let relationships = self.elements[element].relationships.iter();
        relationships.map(|index| (*index, self.relationships[*index].ends))
    }

    pub fn element_has_tag(&self, element: usize, tag: &str) -> bool {
        let element = &self.elements[element];
        tag == "Element"
            || tag == element.kind.names()[1]
            || element.details.tags.contains(tag)
            || element
                .instance_of
                .is_some_and(|original| self.elements[original].details.tags.contains(tag))
    }

    pub fn relationship_has_tag(&self, relationship: usize, tag: &str) -> bool {
        tag == "Relationship" || self.relationships[relationship].details.tags.contains(tag)
    }

    /// Fills a filtered view with what in `base` has one of `tags`, or with what has none.
    pub fn filter(&self, view: &mut View, base: &View, keeps_tagged: bool, tags: &[&str]) {
        let keeps_element = |element: &usize| {
            tags.iter().any(|tag| self.element_has_tag(*element, tag)) == keeps_tagged
        };
        view.elements = base
            .elements
            .iter()
            .copied()
            .filter(keeps_element)
            .collect();
        let keeps_relationship = |index: &usize| {
            tags.iter()
                .any(|tag| self.relationship_has_tag(*index, tag))
                == keeps_tagged
                && self.relationships[*index]
                    .ends
                    .iter()
                    .all(|end| view.elements.contains(end))
        };
        view.relationships = base
            .relationships
            .iter()
            .copied()
            .filter(keeps_relationship)
            .collect();
    }
}
