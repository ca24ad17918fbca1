//! The type mapping: an organisation's own classes and predicates in place of the notation's.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::IndexMap;
use menba_model::Result;

use super::File;
use crate::diagnostic::Warning;
use crate::model::Iri;
use crate::syntax::Tree;
use crate::terms::PREFIXES;
use crate::{iri, sources};

const CORE_TERMS: [&str; 10] = [
    "ModelConcept",
    "Element",
    "QualifiedRelationship",
    "Model",
    "View",
    "Diagram",
    "Folder",
    "source",
    "target",
    "hasQualifiedRelationship",
];

#[derive(Default)]
pub(crate) struct Mapping {
    pub namespaces: IndexMap<String, String>,
    /// From a core term's IRI to its replacement.
    pub vocab: HashMap<String, String>,
    pub elements: Table,
    pub relationships: Table,
    pub predicates: Table,
    pub qualified_predicates: Table,
    pub metadata_predicates: Table,
    pub object_properties: HashSet<String>,
    pub spec_relations: HashMap<String, String>,
    pub spec_literals: HashSet<String>,
}

/// From a name, in any letter case, to an IRI.
#[derive(Default)]
pub(crate) struct Table(HashMap<String, String>);

impl Table {
    pub fn get(&self, name: &str) -> Option<Iri> {
        if self.0.is_empty() {
            return None;
        }
        self.0
            .get(&name.to_ascii_lowercase())
            .cloned()
            .map(Iri::from)
    }
}

impl Mapping {
    pub fn read(path: &Path, warnings: &mut Vec<Warning>) -> Result<Self> {
        let mut file = File { path, warnings };
        let tree = file.parse(&sources::read_file(path)?)?;
        let mut mapping = Self::default();
        for section in tree.items_of("namespaces") {
            for (prefix, value) in file.members(section)? {
                let is_name = prefix.starts_with(|c: char| c.is_ascii_alphabetic())
                    && prefix
                        .chars()
                        .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
                if !is_name {
                    return Err(file.error(value, format!("`{prefix}` cannot be a prefix")));
                }
                let namespace = mapping.iri(&file, value)?;
                mapping.namespaces.insert(prefix.to_owned(), namespace);
            }
        }
        for (key, section) in file.members(&tree)? {
            match key {
                "namespaces" => {}
                "vocab" => {
                    for (name, value) in file.members(section)? {
                        let name = name.trim_start_matches("arch:");
                        if CORE_TERMS.contains(&name) {
                            mapping
                                .vocab
                                .insert(term!(arch:(name)), mapping.iri(&file, value)?);
                        } else {
                            file.unknown(name, value);
                        }
                    }
                }
                "elements" => mapping.elements = mapping.table(&file, section)?,
                "relationships" => mapping.relationships = mapping.table(&file, section)?,
                "predicates" => mapping.predicates = mapping.table(&file, section)?,
                "qualifiedPredicates" => {
                    mapping.qualified_predicates = mapping.table(&file, section)?
                }
                "metadata-predicates" => {
                    mapping.metadata_predicates = mapping.table(&file, section)?
                }
                "object-properties" => mapping.object_properties = names(&file, section)?,
                "spec-literals" => mapping.spec_literals = names(&file, section)?,
                "spec-relations" => {
                    for (field, relation) in file.members(section)? {
                        mapping
                            .spec_relations
                            .insert(field.to_owned(), file.text(relation)?.to_owned());
                    }
                }
                _ => file.unknown(key, section),
            }
        }
        Ok(mapping)
    }

    /// The IRI that `text` is, or that it abbreviates with a declared or built-in prefix.
    pub fn expand(&self, text: &str) -> Option<String> {
        let (prefix, name) = text.split_once(':')?;
        let built_in = PREFIXES.iter().find(|(known, _)| *known == prefix);
        let namespace = self.namespaces.get(prefix).map(String::as_str);
        let iri = match namespace.or(built_in.map(|(_, namespace)| *namespace)) {
            Some(namespace) => format!("{namespace}{name}"),
            None if name.starts_with("//") || matches!(prefix, "urn" | "mailto" | "tag") => {
                text.to_owned()
            }
            None => return None,
        };
        iri::is_absolute(&iri).then_some(iri)
    }

    fn iri(&self, file: &File<'_>, value: &Tree) -> Result<String> {
        let text = file.text(value)?;
        self.expand(text).ok_or_else(|| {
            file.error(value, format!("{text:?} is no IRI"))
                .with_hint("write the full IRI, or declare its prefix under `namespaces`")
        })
    }

    fn table(&self, file: &File<'_>, section: &Tree) -> Result<Table> {
        let pair =
            |(name, value): (&str, &Tree)| Ok((name.to_ascii_lowercase(), self.iri(file, value)?));
        file.members(section)?
            .map(pair)
            .collect::<Result<_>>()
            .map(Table)
    }
}

fn names(file: &File<'_>, section: &Tree) -> Result<HashSet<String>> {
    let names = section.items().iter();
    names
        .map(|name| file.text(name).map(str::to_owned))
        .collect()
}
