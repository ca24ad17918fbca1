//! References between entities. They resolve once all are read, since they ignore letter case.

use std::collections::HashMap;
use std::rc::Rc;

use menba_model::Digest;

use crate::context::{Context, RelationshipType};
use crate::iri;
use crate::model::{Iri, Place};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Reference {
    /// In lower case; empty where a reference leaves it open.
    pub kind: String,
    namespace: String,
    name: String,
}

impl Reference {
    pub fn new(kind: &str, namespace: &str, name: &str) -> Self {
        Self {
            kind: kind.to_lowercase(),
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        }
    }

    pub fn iri(&self, cx: &Context<'_>) -> String {
        let [kind, namespace, name] =
            [&self.kind, &self.namespace, &self.name].map(|part| iri::segment(part));
        [&cx.namespace, "element", &kind, &namespace, &name].join("/")
    }

    /// `text` is `[kind:][namespace/]name`, as this entity wrote it.
    fn parse(&self, text: &str, default_kind: &str) -> Option<Self> {
        let (kind, rest) = text.split_once(':').unwrap_or((default_kind, text));
        let (namespace, name) = rest.split_once('/').unwrap_or((&self.namespace, rest));
        (!namespace.is_empty() && !name.is_empty()).then(|| Self::new(kind, namespace, name))
    }

    fn key(&self) -> String {
        format!("{}:{}/{}", self.kind, self.namespace, self.name).to_lowercase()
    }

    fn dashed(&self) -> String {
        format!("{}-{}-{}", self.kind, self.namespace, self.name)
    }
}

/// A class, and its direct and qualified predicates.
#[derive(Clone, Copy)]
struct Relation([&'static str; 3]);

macro_rules! relation {
    ($class:ident, $direct:ident) => {
        Relation([term!(bs:$class), term!(bs:$direct), concat!(term!(bs:qualified), stringify!($class))])
    };
}

const DEPENDENCY: Relation = relation!(Dependency, dependsOn);

/// The relation of a field, the kind that it refers to by default, and whether it points back.
fn built_in(field: &str) -> Option<(Relation, &'static str, bool)> {
    Some(match field {
        "owner" => (relation!(Ownership, ownedBy), "group", false),
        "system" => (relation!(SystemMembership, partOfSystem), "system", false),
        "domain" => (
            relation!(DomainMembership, belongsToDomain),
            "domain",
            false,
        ),
        "providesApis" => (relation!(APIProvision, providesAPI), "api", false),
        "consumesApis" => (relation!(APIConsumption, consumesAPI), "api", false),
        "parent" => (relation!(GroupParentage, childOf), "group", false),
        "children" => (relation!(GroupParentage, childOf), "group", true),
        "dependsOn" => (DEPENDENCY, "", false),
        "dependencyOf" => (DEPENDENCY, "", true),
        "subcomponentOf" => (
            relation!(ComponentComposition, subcomponentOf),
            "component",
            false,
        ),
        "subdomainOf" => (relation!(DomainHierarchy, subdomainOf), "domain", false),
        "memberOf" => (relation!(GroupMembership, memberOf), "group", false),
        "members" => (relation!(GroupMembership, memberOf), "user", true),
        "backstage.io/source-template" => {
            (relation!(Scaffolding, scaffoldedFrom), "template", false)
        }
        "backstage.io/techdocs-entity" => (
            relation!(TechDocsDelegation, techdocsDelegatedTo),
            "component",
            false,
        ),
        _ => return None,
    })
}

pub(super) fn is_relation(cx: &Context<'_>, field: &str) -> bool {
    built_in(field).is_some() || cx.mapping.spec_relations.contains_key(field)
}

struct Pending {
    input: usize,
    from: Rc<Reference>,
    field: Box<str>,
    /// As written.
    to: Box<str>,
    place: Place,
}

#[derive(Default)]
pub(super) struct Catalog {
    declared: HashMap<String, (Reference, Place)>,
    pending: Vec<Pending>,
}

impl Catalog {
    /// Returns the entity as it was first spelled.
    pub fn declare(&mut self, cx: &mut Context<'_>, entity: Reference, place: Place) -> Reference {
        let key = entity.key();
        if let Some((first, earlier)) = self.declared.get(&key) {
            let file = cx.path(earlier.source).display();
            let message = format!(
                "`{key}` is also described at {file}:{}; the two are merged",
                earlier.line
            );
            cx.warn(place, message);
            return first.clone();
        }
        self.declared.insert(key, (entity.clone(), place));
        entity
    }

    pub fn refer(
        &mut self,
        cx: &Context<'_>,
        from: &Rc<Reference>,
        field: &str,
        text: &str,
        place: Place,
    ) {
        self.pending.push(Pending {
            input: cx.inputs.len() - 1,
            from: Rc::clone(from),
            field: field.into(),
            to: text.into(),
            place,
        });
    }

    /// Adds each relationship to the input that declares it.
    pub fn relate(mut self, cx: &mut Context<'_>) {
        // By the digest of an id: that of its ends, and the last input that stated it.
        let mut stated = HashMap::<Digest, (Digest, usize)>::new();
        let digest = |text: &str| Digest::of(text.as_bytes());
        for Pending {
            input,
            from,
            field,
            to,
            place,
        } in std::mem::take(&mut self.pending)
        {
            let built_in = built_in(&field);
            let Some(written) = from.parse(&to, built_in.map_or("", |(_, kind, _)| kind)) else {
                cx.skip(place, format_args!("the incomplete reference `{to}`"));
                continue;
            };
            let (from, to) = (&*from, &self.resolve(cx, written, place));
            let points_back = built_in.is_some_and(|(_, _, points_back)| points_back);
            let (source, target) = if points_back { (to, from) } else { (from, to) };
            let [class, direct, qualified] = match built_in {
                Some((relation, ..)) if relation.0 == DEPENDENCY.0 && target.kind == "resource" => {
                    relation!(ResourceUsage, usesResource).0.map(Iri::from)
                }
                Some((relation, ..)) => relation.0.map(Iri::from),
                None => custom(cx, &field),
            };
            let name = local_name(&direct).to_owned();
            let mut id = format!("{name}--{}--{}", source.dashed(), target.dashed());
            // Dashes are legal in names, so different ends can spell the same id.
            let ends = format!("{}\0{}", source.key(), target.key());
            if stated
                .get(&digest(&id))
                .is_some_and(|(known, _)| *known != digest(&ends))
            {
                id = format!("{id}--{}", iri::digest(&ends, 12));
            }
            if stated
                .insert(digest(&id), (digest(&ends), input))
                .is_some_and(|(_, last)| last == input)
            {
                continue;
            }
            let names = [name.as_str(), &field, local_name(&class)];
            let mapping = &cx.mapping;
            let tables = [
                &mapping.relationships,
                &mapping.predicates,
                &mapping.qualified_predicates,
            ];
            let mapped = names
                .into_iter()
                .find(|name| tables.iter().any(|table| table.get(name).is_some()));
            let kind = RelationshipType {
                name: mapped.unwrap_or_default(),
                class: class.clone(),
                direct: Some(direct),
                qualified,
            };
            let mut relationship =
                cx.relationship(&id, kind, [source.iri(cx), target.iri(cx)], place);
            relationship
                .node
                .text(term!(skos:notation), id.as_str())
                .facts
                .shrink_to_fit();
            cx.inputs[input].concepts.push(relationship);
        }
    }

    /// A target with no descriptor is linked as it is written.
    fn resolve(&self, cx: &mut Context<'_>, mut reference: Reference, place: Place) -> Reference {
        if reference.kind.is_empty() {
            let of_kind = |kind| Reference::new(kind, &reference.namespace, &reference.name);
            let mut candidates = KINDS.into_iter().map(of_kind);
            let declared =
                candidates.find(|candidate| self.declared.contains_key(&candidate.key()));
            reference = declared.unwrap_or_else(|| {
                cx.warn(
                    place,
                    format!(
                        "`{}` names no kind, and is taken as a component",
                        reference.name
                    ),
                );
                of_kind("component")
            });
        }
        self.declared
            .get(&reference.key())
            .map_or(reference, |(declared, _)| declared.clone())
    }
}

/// A field of the type mapping's `spec-relations` names its predicate, by IRI or by a bare name.
fn custom(cx: &Context<'_>, field: &str) -> [Iri; 3] {
    let relation = &cx.mapping.spec_relations[field];
    let vocabulary = cx.options.ns_vocab.as_deref().unwrap_or(namespace!(bs));
    let direct = cx
        .mapping
        .expand(relation)
        .unwrap_or_else(|| format!("{vocabulary}{}", iri::segment(relation)));
    [
        term!(bs:Relationship).into(),
        direct.into(),
        term!(arch:hasQualifiedRelationship).into(),
    ]
}

fn local_name(iri: &str) -> &str {
    iri.rsplit(['#', '/', ':']).next().unwrap_or(iri)
}

pub(super) const KINDS: [&str; 9] = [
    "Component",
    "System",
    "API",
    "Resource",
    "Domain",
    "Group",
    "User",
    "Template",
    "Location",
];
