//! A Parquet schema as the shape of a JSON value, by the format's rules for lists and maps.

use std::collections::HashSet;
use std::ops::Range;

use menba_model::Result;
use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::Type;

use super::file::corrupt;
use super::leaf::Meaning;
use crate::fault::{MAX_DEPTH, bad_record, too_deep, unknown_field};

#[derive(Clone)]
pub(super) struct Node {
    /// Below this definition level, the value is null.
    pub(super) defined: i16,
    /// Never empty.
    pub(super) leaves: Range<usize>,
    pub(super) shape: Shape,
}

#[derive(Clone)]
pub(super) enum Shape {
    Leaf(Meaning),
    Struct(Vec<(String, Node)>),
    /// It has items from the next definition level on, and each but the first has this repetition level.
    Repeated {
        repetition: i16,
        key: Option<Box<Node>>,
        item: Box<Node>,
    },
}

#[derive(Clone, Copy, Default)]
struct Level {
    definition: i16,
    repetition: i16,
    depth: usize,
}

impl Level {
    fn repeated(self) -> Self {
        Self {
            definition: self.definition + 1,
            repetition: self.repetition + 1,
            ..self
        }
    }
}

fn repetition(field: &Type) -> Repetition {
    let info = field.get_basic_info();
    if info.has_repetition() {
        info.repetition()
    } else {
        Repetition::REQUIRED
    }
}

/// Counts the leaves so far.
struct Builder(usize);

impl Builder {
    fn field(&mut self, field: &Type, level: Level) -> Result<Node> {
        match repetition(field) {
            Repetition::REQUIRED => self.value(field, level),
            Repetition::OPTIONAL => self.value(
                field,
                Level {
                    definition: level.definition + 1,
                    ..level
                },
            ),
            Repetition::REPEATED => Ok(repeated(level, None, self.value(field, level.repeated())?)),
        }
    }

    /// The field, once its own repetition is counted in `level`.
    fn value(&mut self, field: &Type, level: Level) -> Result<Node> {
        let (first, level) = (
            self.0,
            Level {
                depth: level.depth + 1,
                ..level
            },
        );
        if field.is_primitive() {
            self.0 += 1;
            return Ok(Node {
                defined: level.definition,
                leaves: first..self.0,
                shape: Shape::Leaf(Meaning::of(field)?),
            });
        }
        if level.depth > MAX_DEPTH {
            return Err(too_deep());
        }
        if let [entries] = field.get_fields()
            && repetition(entries) == Repetition::REPEATED
        {
            let inside = if entries.is_group() {
                entries.get_fields()
            } else {
                &[]
            };
            let is_item =
                entries.name() == "array" || entries.name() == format!("{}_tuple", field.name());
            let below = level.repeated();
            match (field.get_basic_info().converted_type(), inside) {
                (ConvertedType::LIST, [item])
                    if !is_item && repetition(item) != Repetition::REPEATED =>
                {
                    return Ok(repeated(level, None, self.field(item, below)?));
                }
                (ConvertedType::LIST, _) => {
                    return Ok(repeated(level, None, self.value(entries, below)?));
                }
                (ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, [key, item]) => {
                    return Ok(repeated(
                        level,
                        Some(self.field(key, below)?),
                        self.field(item, below)?,
                    ));
                }
                _ => {}
            }
        }
        let (mut members, mut names) = (Vec::new(), HashSet::new());
        for member in field.get_fields() {
            if !names.insert(member.name()) {
                return Err(bad_record(
                    format!("the schema repeats the name {:?}", member.name()),
                    "rename one of the columns",
                ));
            }
            members.push((member.name().to_owned(), self.field(member, level)?));
        }
        if members.is_empty() && level.depth > 1 {
            return Err(corrupt(format_args!(
                "the group {:?} has no columns",
                field.name()
            )));
        }
        Ok(Node {
            defined: level.definition,
            leaves: first..self.0,
            shape: Shape::Struct(members),
        })
    }
}

fn repeated(level: Level, key: Option<Node>, item: Node) -> Node {
    Node {
        defined: level.definition,
        leaves: key.as_ref().unwrap_or(&item).leaves.start..item.leaves.end,
        shape: Shape::Repeated {
            repetition: level.repetition + 1,
            key: key.map(Box::new),
            item: Box::new(item),
        },
    }
}

impl Node {
    /// Its leaves are empty only in a file that has no columns, and so no rows.
    pub(super) fn root(schema: &Type) -> Result<Self> {
        Builder(0).value(schema, Level::default())
    }

    /// Leaves out the last column of a root, unless that is nested or the only one.
    pub(super) fn drop_last_leaf(&mut self) {
        if let Shape::Struct(members) = &mut self.shape
            && let [_, .., (_, last)] = members.as_slice()
            && matches!(last.shape, Shape::Leaf(_))
        {
            members.pop();
            self.leaves.end -= 1;
        }
    }

    pub(super) fn names(&self) -> Vec<String> {
        match &self.shape {
            Shape::Struct(members) => members.iter().map(|(name, _)| name.clone()).collect(),
            _ => Vec::new(),
        }
    }

    /// The smallest node that holds what `path` names, and the rest of the path inside it.
    pub(super) fn narrow<'a>(&self, path: &'a [String]) -> Result<(&Self, &'a [String])> {
        match (&self.shape, path) {
            (Shape::Struct(members), [first, rest @ ..]) => {
                match members.iter().find(|(name, _)| name == first) {
                    Some((_, member)) => member.narrow(rest),
                    None => Err(unknown_field(first, &self.names())),
                }
            }
            (Shape::Leaf(_), [first, ..]) => {
                Err(unknown_field(first, &self.names())
                    .with_hint("the column above it is not nested"))
            }
            _ => Ok((self, path)),
        }
    }
}
