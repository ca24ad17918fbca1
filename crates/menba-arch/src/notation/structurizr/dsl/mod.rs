//! The Structurizr DSL. Ids count up as Structurizr's own do, over elements and relationships.

mod expression;
mod model;
mod relationships;
mod syntax;
mod views;

use std::collections::HashMap;
use std::path::Path;

use menba_model::Result;

use self::syntax::Statement;
use super::workspace::{Details, Section, Workspace};
use crate::context::Context;
use crate::diagnostic::excerpt;
use crate::model::Place;
use crate::sources::{self, SourceId};

pub(super) fn read(cx: &mut Context<'_>, source: SourceId, text: &str) -> Result<Workspace> {
    let (statements, lacks_remote) = syntax::parse(cx, source, text)?;
    if !statements
        .iter()
        .any(|statement| statement.keyword() == "workspace")
    {
        let place = statements
            .first()
            .map_or(Place::new(source, 1), |first| first.place);
        let hint = "convert the workspace that includes this file";
        return Err(cx
            .error(place, "there is no `workspace { ... }`")
            .with_hint(hint));
    }
    let mut builder = Builder {
        cx,
        workspace: Workspace::default(),
        identifiers: HashMap::new(),
        archetypes: HashMap::new(),
        groups: Vec::new(),
        by_ends: HashMap::new(),
        instances: HashMap::new(),
        is_hierarchical: false,
        implies: true,
        lacks_remote,
        last_id: 0,
        derived: 0,
    };
    for statement in &statements {
        match statement.keyword().as_str() {
            "workspace" => builder.workspace(statement)?,
            _ => builder.setting(statement)?,
        }
    }
    Ok(builder.workspace)
}

/// What an identifier names.
#[derive(Clone)]
enum Named {
    Element(usize),
    Relationship(usize),
    Group(usize),
    /// A deployment environment or a deployment group.
    Label(String),
}

/// Where a statement stands.
#[derive(Clone, Default)]
struct Scope {
    element: Option<usize>,
    /// What a hierarchical identifier starts with here: `a.b.`.
    prefix: String,
    environment: String,
    group: String,
    /// The groups that an element declared here belongs to.
    groups: Vec<usize>,
}

struct Builder<'b, 'c> {
    cx: &'b mut Context<'c>,
    workspace: Workspace,
    /// In lower case.
    identifiers: HashMap<String, Named>,
    /// By name in lower case: the keyword that it stands for, and its defaults.
    archetypes: HashMap<String, (String, Details)>,
    /// The members of each group.
    groups: Vec<Vec<usize>>,
    /// The relationships between each pair of elements.
    by_ends: HashMap<[usize; 2], Vec<usize>>,
    /// By element: its instances.
    instances: HashMap<usize, Vec<usize>>,
    is_hierarchical: bool,
    implies: bool,
    /// An unknown identifier may be in a file that was not fetched.
    lacks_remote: bool,
    last_id: u64,
    /// Statements run inside elements, and relationships copied to instances.
    derived: usize,
}

impl Builder<'_, '_> {
    fn next_id(&mut self) -> String {
        self.last_id += 1;
        self.last_id.to_string()
    }

    fn skip(&mut self, statement: &Statement) {
        self.cx
            .skip(statement.place, excerpt(&statement.words.join(" ")));
    }

    fn workspace(&mut self, workspace: &Statement) -> Result<()> {
        if !workspace.word(1).eq_ignore_ascii_case("extends") {
            self.workspace.name = workspace.word(1).to_owned();
            self.workspace.details.description = workspace.word(2).to_owned();
        } else if !workspace.word(2).contains("://")
            && sources::has_extension(Path::new(workspace.word(2)), &["json"])
        {
            self.extend_json(workspace)?;
        }
        for statement in &workspace.body {
            match statement.keyword().as_str() {
                "name" => self.workspace.name = statement.word(1).to_owned(),
                "description" | "properties" => {
                    _ = apply_detail(&mut self.workspace.details, statement)
                }
                "model" => self.block(&statement.body, &Scope::default())?,
                "views" => self.views(&statement.body)?,
                "!docs" => self.documentation(statement, None)?,
                // Who may see the workspace on a Structurizr server.
                "configuration" => {}
                _ => self.setting(statement)?,
            }
        }
        Ok(())
    }

    fn extend_json(&mut self, statement: &Statement) -> Result<()> {
        if !self.workspace.elements.is_empty() {
            return Err(self.cx.error(statement.place, "a file holds one workspace"));
        }
        let path = syntax::resolve_base(self.cx, statement.place, statement.word(2))?;
        let (source, text) = self.cx.include(statement.place, &path)?;
        self.workspace = super::json::read(self.cx, source, &text)?;
        let mut remember = |id: &str, details: &Details, named| {
            self.last_id = self
                .last_id
                .max(id.parse::<u32>().unwrap_or_default().into());
            self.identifiers
                .insert(details.identifier.to_lowercase(), named);
        };
        for (index, element) in self.workspace.elements.iter().enumerate() {
            remember(&element.id, &element.details, Named::Element(index));
            if let Some(original) = element.instance_of {
                self.instances.entry(original).or_default().push(index);
            }
        }
        for (index, relationship) in self.workspace.relationships.iter().enumerate() {
            remember(
                &relationship.id,
                &relationship.details,
                Named::Relationship(index),
            );
            self.by_ends
                .entry(relationship.ends)
                .or_default()
                .push(index);
        }
        self.identifiers.remove("");
        Ok(())
    }

    /// A switch that may stand anywhere. Any other statement gets a warning.
    fn setting(&mut self, statement: &Statement) -> Result<()> {
        match (
            statement.keyword().as_str(),
            statement.word(1).to_ascii_lowercase().as_str(),
        ) {
            ("!identifiers", "hierarchical") => self.is_hierarchical = true,
            ("!identifiers", "flat") => self.is_hierarchical = false,
            ("!identifiers", _) => {
                return Err(self
                    .cx
                    .error(statement.place, "identifiers are `flat` or `hierarchical`"));
            }
            ("!impliedrelationships" | "impliedrelationships", "true") => self.implies = true,
            ("!impliedrelationships" | "impliedrelationships", "false") => self.implies = false,
            _ => self.skip(statement),
        }
        Ok(())
    }

    /// `!docs FOLDER`. A folder that is missing costs only the documentation.
    fn documentation(&mut self, statement: &Statement, about: Option<usize>) -> Result<()> {
        let (place, target) = (statement.place, statement.word(1));
        let folder = sources::folder_of(self.cx.path(place.source)).join(target);
        if !folder.exists() {
            self.cx
                .warn(place, format!("the documentation `{target}` is not there"));
            return Ok(());
        }
        let root = self.cx.include_root()?;
        self.cx.resolve_include(place, target, &root)?;
        let extensions = ["md", "markdown", "adoc", "asciidoc"];
        for file in self.cx.included_files(place, &folder, &extensions)? {
            let name = file
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            if file != folder {
                if sources::folder_of(&file) != folder {
                    continue;
                }
                self.cx
                    .resolve_include(place, &format!("{target}/{name}"), &root)?;
            }
            let (_, text) = self.cx.include(place, &file)?;
            let is_asciidoc = sources::has_extension(&file, &["adoc", "asciidoc"]);
            self.workspace.sections.push(Section {
                about,
                name,
                text,
                is_asciidoc,
            });
        }
        Ok(())
    }

    /// An identifier, tried within `scope` and then within each scope around it.
    fn find(&self, identifier: &str, scope: &Scope) -> Option<Named> {
        if identifier.eq_ignore_ascii_case("this") {
            return scope.element.map(Named::Element);
        }
        let ends = scope
            .prefix
            .rmatch_indices('.')
            .map(|(dot, _)| dot + 1)
            .chain([0]);
        let mut candidates =
            ends.map(|end| format!("{}{identifier}", &scope.prefix[..end]).to_lowercase());
        candidates
            .find_map(|candidate| self.identifiers.get(&candidate))
            .cloned()
    }

    /// `None`, after a warning, only where the element may be in a file that was not fetched.
    fn element(&mut self, identifier: &str, scope: &Scope, place: Place) -> Result<Option<usize>> {
        match self.find(identifier, scope) {
            Some(Named::Element(element)) => Ok(Some(element)),
            None if self.lacks_remote => {
                self.cx.skip(
                    place,
                    format_args!("a statement about the unknown `{identifier}`"),
                );
                Ok(None)
            }
            _ => Err(self.cx.error(
                place,
                format!("`{identifier}` names no element that is declared above"),
            )),
        }
    }

    /// Returns the identifier in full.
    fn register(
        &mut self,
        identifier: &str,
        scope: &Scope,
        named: Named,
        place: Place,
    ) -> Result<String> {
        let is_nested = self.is_hierarchical && !matches!(named, Named::Relationship(_));
        let full = format!("{}{identifier}", if is_nested { &scope.prefix } else { "" });
        if !identifier.is_empty()
            && self
                .identifiers
                .insert(full.to_lowercase(), named)
                .is_some()
        {
            return Err(self.cx.error(
                place,
                format!("the identifier `{identifier}` is already in use"),
            ));
        }
        Ok(if identifier.is_empty() {
            String::new()
        } else {
            full
        })
    }
}

/// Applies a statement that elements and relationships share. Returns whether it was one.
fn apply_detail(details: &mut Details, statement: &Statement) -> bool {
    match statement.keyword().as_str() {
        "description" => details.description = statement.word(1).to_owned(),
        "technology" | "metadata" => details.technology = statement.word(1).to_owned(),
        "url" => details.url = statement.word(1).to_owned(),
        "tag" | "tags" => statement.words[1..]
            .iter()
            .for_each(|tags| details.add_tags(tags)),
        "properties" => {
            let pairs = statement
                .body
                .iter()
                .map(|pair| (pair.word(0).to_owned(), pair.word(1).to_owned()));
            details.properties.extend(pairs);
        }
        _ => return false,
    }
    true
}
