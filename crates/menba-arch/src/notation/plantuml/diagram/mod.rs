//! One diagram's statements as elements and relationships.

mod c4;
mod relationships;

use std::collections::{HashMap, HashSet};

use menba_model::Result;

use super::ast::{Declaration, Family, Note, Statement};
use super::kinds;
use super::link::Name;
use crate::MAX_DEPTH;
use crate::context::Context;
use crate::model::{Concept, Drawing, Place, Role, view_node_iri};

/// What is known of a concept besides its statements.
pub(super) struct Entry {
    pub id: String,
    /// As it was written.
    name: String,
    pub label: String,
    /// Only an arrow has named it so far.
    pub is_implied: bool,
    pub parent: Option<usize>,
    /// Of a relationship.
    ends: Option<[usize; 2]>,
}

pub(super) struct Diagram<'d, 'c> {
    pub cx: &'d mut Context<'c>,
    pub family: Family,
    pub view_id: String,
    pub view: Concept,
    pub title: Option<String>,
    /// Elements and relationships, and in step with them, their entries.
    pub concepts: Vec<Concept>,
    pub entries: Vec<Entry>,
    /// C4 properties that wait for the next element.
    pub properties: Vec<[String; 2]>,
    pub boundaries_end: bool,
    /// The names of classes, which a package of the same name leaves to them as ids.
    pub class_names: HashSet<String>,
    /// Whether each container has names of its own, as in a class diagram. Elsewhere PlantUML
    /// takes one name for one element, wherever it stands.
    is_scoped: bool,
    /// By the name that lines use, and whether it is a package.
    by_name: HashMap<(String, bool), Vec<usize>>,
    ids: HashSet<String>,
    /// How often each relationship key has occurred.
    keys: HashMap<String, usize>,
    scopes: Vec<(Option<usize>, Place)>,
    /// The order in which elements are listed: a package after its members.
    order: Vec<usize>,
    /// Floating notes, by alias.
    notes: HashMap<String, String>,
    fragments: Vec<String>,
    last_message: Option<[usize; 2]>,
    activations: Vec<Option<[usize; 2]>>,
}

impl<'d, 'c> Diagram<'d, 'c> {
    pub fn new(cx: &'d mut Context<'c>, family: Family, view_id: String, place: Place) -> Self {
        Self {
            view: Concept::new(cx.view_iri(&view_id), Role::View(Box::default()), place),
            cx,
            family,
            view_id,
            title: None,
            concepts: Vec::new(),
            entries: Vec::new(),
            properties: Vec::new(),
            boundaries_end: false,
            class_names: HashSet::new(),
            is_scoped: family == Family::Class,
            by_name: HashMap::new(),
            ids: HashSet::new(),
            keys: HashMap::new(),
            scopes: Vec::new(),
            order: Vec::new(),
            notes: HashMap::new(),
            fragments: Vec::new(),
            last_message: None,
            activations: Vec::new(),
        }
    }

    pub fn apply(&mut self, statement: &Statement, place: Place) -> Result<()> {
        match statement {
            Statement::Declare(declaration) => self.declare(declaration, place)?,
            Statement::Link(link) => self.link(link, place),
            Statement::Call(call) => self.call(call, place)?,
            Statement::Close => self.close(place)?,
            Statement::Member(owner, text) => {
                let owner = self.mention(owner, &owner.text, place);
                if self.family == Family::State {
                    self.concepts[owner]
                        .node
                        .maybe(term!(skos:definition), Some(text));
                }
            }
            Statement::Title(title) => self.title = Some(title.clone()),
            Statement::Note(note) => self.note(note),
            Statement::Fragment(_) if self.fragments.len() >= MAX_DEPTH => {
                return Err(self.cx.too_deep(place));
            }
            Statement::Fragment(text) => self.fragments.push(text.clone()),
            Statement::Else(_) | Statement::End if self.fragments.is_empty() => {
                return Err(self
                    .cx
                    .error(place, "no `alt`, `loop` or other group is open here"));
            }
            Statement::Else(text) => {
                self.fragments.pop();
                self.fragments.push(text.clone());
            }
            Statement::End => _ = self.fragments.pop(),
            Statement::Activate(name) => {
                self.mention(name, &name.text, place);
                self.activations.push(self.last_message);
            }
            Statement::Deactivate => _ = self.activations.pop(),
            Statement::Return(label) => {
                match self.activations.pop().flatten().or(self.last_message) {
                    Some([caller, callee]) => {
                        let reply = self.relate([callee, caller], "Message", label, place);
                        self.concepts[reply]
                            .node
                            .link(term!(uml:messageSort), term!(uml:Reply));
                    }
                    None => self.cx.skip(place, "a `return` with no message before it"),
                }
            }
            Statement::Unknown(what, opens) => {
                self.cx.skip(place, what);
                // Its closing brace must not close something else.
                if *opens {
                    self.open(None, place)?;
                }
            }
            Statement::Separator(is_set) => {
                self.is_scoped = *is_set && self.family == Family::Class
            }
            Statement::Sign(_) | Statement::Directive(_) => {}
        }
        Ok(())
    }

    fn container(&self) -> Option<usize> {
        self.scopes
            .iter()
            .rev()
            .find_map(|(container, _)| *container)
    }

    pub fn open(&mut self, container: Option<usize>, place: Place) -> Result<()> {
        if self.scopes.len() >= MAX_DEPTH {
            return Err(self.cx.too_deep(place));
        }
        if container.is_some() && self.order.last() == container.as_ref() {
            self.order.pop();
        }
        self.scopes.push((container, place));
        Ok(())
    }

    pub fn close(&mut self, place: Place) -> Result<()> {
        let (container, _) = self
            .scopes
            .pop()
            .ok_or_else(|| self.cx.error(place, "nothing is open to be closed here"))?;
        self.order.extend(container);
        Ok(())
    }

    fn named(&self, name: &str, is_package: bool) -> &[usize] {
        (self.by_name.get(&(name.to_owned(), is_package))).map_or(&[], Vec::as_slice)
    }

    /// The element that a declaration of this name would declare again.
    fn declared_here(&self, name: &str, is_package: bool) -> Option<usize> {
        let is_here = |it: &usize| {
            !self.is_scoped || name.contains('.') || self.entries[*it].parent == self.container()
        };
        self.named(name, is_package).iter().copied().find(is_here)
    }

    /// A name that several elements have means that of the current container, or else a new one.
    pub fn find(&self, name: &str) -> Option<usize> {
        let exact = |name: &str| {
            [false, true]
                .into_iter()
                .find_map(|is_package| match self.named(name, is_package) {
                    [only] => Some(*only),
                    _ => self.declared_here(name, is_package),
                })
        };
        exact(name).or_else(|| {
            // `Class::member`, or `package.Class`.
            if let Some((owner, _)) = name.split_once("::") {
                return self.find(owner);
            }
            let (package, own) = name.rsplit_once('.')?;
            let mut namesakes = [false, true].into_iter().flat_map(|it| self.named(own, it));
            namesakes.find(|it| self.lies_in(**it, package)).copied()
        })
    }

    /// Whether the packages around an element end in this dotted path, as far as both go.
    fn lies_in(&self, element: usize, path: &str) -> bool {
        let parents =
            std::iter::successors(self.entries[element].parent, |it| self.entries[*it].parent);
        let names = parents
            .take(MAX_DEPTH)
            .flat_map(|it| self.entries[it].name.rsplit('.'));
        let mut pairs = names.zip(path.rsplit('.')).peekable();
        pairs.peek().is_some() && pairs.all(|(own, given)| own == given)
    }

    fn create(&mut self, name: &str, label: &str, is_package: bool, place: Place) -> usize {
        let (mut id, mut label, mut parent) = (name, label, self.container());
        // `a.b.C` is the class `C` of the package `a.b`, unless another class has that id.
        if self.family == Family::Class
            && !is_package
            && label == name
            && !name.contains(' ')
            && let Some((package, own)) = name
                .rsplit_once('.')
                .filter(|(package, own)| !package.is_empty() && !own.is_empty())
        {
            let known = self.named(package, true).first().copied();
            parent = known.or_else(|| {
                Some(self.declare_as(package, package, "package", term!(uml:Package), place))
            });
            label = own;
            if !self.ids.contains(own) {
                id = own;
            }
        }
        let index = self.concepts.len();
        let yields = is_package && self.class_names.contains(id);
        let mut unique = format!("{id}{}", if yields { "__package" } else { "" });
        // The first of a name keeps it as its id, and a namesake is told by its container.
        if let Some(parent) = parent
            .filter(|_| self.ids.contains(&unique) && !self.named(name, is_package).is_empty())
        {
            unique = format!(
                "{}.{unique}",
                self.entries[parent].id.trim_end_matches("__package")
            );
        }
        let mut number = 1;
        while !self.ids.insert(unique.clone()) {
            number += 1;
            unique = format!("{id}__{number}");
        }
        self.concepts.push(Concept::new(
            self.cx.element_iri(&unique),
            Role::Element,
            place,
        ));
        self.entries.push(Entry {
            id: unique,
            name: name.to_owned(),
            label: label.to_owned(),
            is_implied: true,
            parent,
            ends: None,
        });
        for known_as in HashSet::from([name, id]) {
            let key = (known_as.to_owned(), is_package);
            self.by_name.entry(key).or_default().push(index);
        }
        self.order.push(index);
        index
    }

    fn set_class(&mut self, index: usize, type_name: &str, class: &'static str) {
        let class = self
            .cx
            .mapping
            .elements
            .get(type_name)
            .unwrap_or(class.into());
        let node = &mut self.concepts[index].node;
        node.facts
            .retain(|(predicate, _)| predicate != term!(rdf:"type"));
        node.a(class);
    }

    pub fn declare_as(
        &mut self,
        name: &str,
        label: &str,
        type_name: &str,
        class: &'static str,
        place: Place,
    ) -> usize {
        let is_package = class == term!(uml:Package);
        let same = self.declared_here(name, is_package);
        let implied = || {
            self.find(name)
                .filter(|found| self.entries[*found].is_implied)
                .filter(|found| {
                    !self.is_scoped
                        || name.contains('.')
                        || self.entries[*found].parent == self.container()
                })
        };
        let index = same
            .or_else(implied)
            .unwrap_or_else(|| self.create(name, label, is_package, place));
        let container = self.container().filter(|container| *container != index);
        let entry = &mut self.entries[index];
        entry.parent = entry.parent.or(container);
        if label != name {
            entry.label = label.to_owned();
        }
        if std::mem::take(&mut entry.is_implied) {
            self.concepts[index].place = place;
            self.set_class(index, type_name, class);
        }
        index
    }

    pub fn mention_as(&mut self, name: &str, label: &str, keyword: &str, place: Place) -> usize {
        (self.find(name)).unwrap_or_else(|| self.imply(name, label, keyword, place))
    }

    fn imply(&mut self, name: &str, label: &str, keyword: &str, place: Place) -> usize {
        let index = self.create(name.split("::").next().unwrap_or(name), label, false, place);
        self.set_class(
            index,
            keyword,
            kinds::element_class(keyword, self.family, None).0,
        );
        index
    }

    fn mention(&mut self, name: &Name, label: &str, place: Place) -> usize {
        self.mention_as(
            &name.text,
            label,
            kinds::implied_keyword(name.form, self.family),
            place,
        )
    }

    fn declare(&mut self, declaration: &Declaration, place: Place) -> Result<()> {
        let Some(name) = &declaration.name else {
            return self.open(None, place);
        };
        let keyword = match declaration.keyword.as_str() {
            "" => kinds::implied_keyword(name.form, self.family),
            keyword => keyword,
        };
        let (class, is_exact) = kinds::element_class(keyword, self.family, Some(declaration));
        let index = self.declare_as(&name.text, &declaration.label, keyword, class, place);
        self.concepts[index]
            .node
            .maybe(term!(schema:keywords), (!is_exact).then_some(keyword))
            .maybe(term!(skos:definition), Some(&declaration.description));
        for (supertype, implements) in &declaration.supertypes {
            let implied = if *implements || keyword == "interface" {
                "interface"
            } else {
                "class"
            };
            // Unlike an arrow, `extends` looks for a plain name in the current package alone.
            let name = &supertype.text;
            let supertype = match self.is_scoped && !name.contains('.') {
                true => self.declared_here(name, false),
                false => self.find(name),
            };
            let supertype = supertype.unwrap_or_else(|| self.imply(name, name, implied, place));
            self.relate(
                [index, supertype],
                if *implements {
                    "Realization"
                } else {
                    "Generalization"
                },
                "",
                place,
            );
        }
        match declaration.opens {
            true => self.open(Some(index), place),
            false => Ok(()),
        }
    }

    fn note(&mut self, note: &Note) {
        if let Some(alias) = &note.alias {
            self.notes.insert(alias.clone(), note.text.clone());
        }
        let mut subjects: Vec<_> = note
            .about
            .iter()
            .filter_map(|name| self.find(&name.text))
            .collect();
        subjects.extend(self.concepts.len().checked_sub(1).filter(|_| note.follows));
        if subjects.is_empty() {
            self.view.node.maybe(term!(skos:note), Some(&note.text));
        }
        for subject in subjects {
            self.concepts[subject]
                .node
                .maybe(term!(skos:note), Some(&note.text));
        }
    }

    /// The concepts in their order, each with whether it is only implied, and last the view.
    pub fn finish(mut self) -> Result<Vec<(Concept, bool)>> {
        // PlantUML closes what is left open.
        while let Some(&(_, place)) = self.scopes.last() {
            self.close(place)?;
        }
        let view = self.view.node.iri.clone();
        let mut drawing = Drawing::default();
        for (index, entry) in self.entries.iter().enumerate() {
            let iri = self.concepts[index].node.iri.clone();
            let figure = match entry.ends {
                Some(ends) => {
                    let ends = ends.map(|end| Some(view_node_iri(&view, &self.entries[end].id)));
                    drawing.link(&view, &entry.id, Some(iri), ends)
                }
                None => {
                    let parent = entry
                        .parent
                        .map(|parent| self.concepts[parent].node.iri.clone());
                    let node = &mut self.concepts[index].node;
                    node.text(term!(skos:notation), &entry.id)
                        .label(&entry.label);
                    if let Some(parent) = parent {
                        node.link(term!(uml:namespace), parent);
                    }
                    drawing.node(&view, &entry.id, iri)
                }
            };
            drawing.nodes.push(figure);
        }
        self.view.role = Role::View(Box::new(drawing));
        let mut concepts: Vec<_> = self.concepts.into_iter().map(Some).collect();
        let listed = self
            .order
            .iter()
            .filter_map(|index| Some((concepts[*index].take()?, self.entries[*index].is_implied)));
        Ok(listed.chain([(self.view, false)]).collect())
    }
}
