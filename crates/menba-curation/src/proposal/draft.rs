//! A proposal as its author states it, before its targets are looked up.

#![warn(missing_docs)]

use std::io::Read;
use std::path::Path;

use menba_model::vocabulary::{ActionKind, ExclusionReason};
use menba_model::{Code, Error, Id, IoContext, Result};
use menba_pipeline::keys::Keys;
use menba_pipeline::yaml;
use menba_pipeline::yaml::{Fields, Node};
use menba_records::Row;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::state::entries::Cell;

const TARGET: &[&str] = &["file", "key", "row", "where", "evidence"];
static PROPOSAL: Keys = Keys::plain("a proposal", &[&["reason", "actions", "evidence"]]);
static ACTION: Keys = Keys::plain(
    "an action",
    &[&["set", "add", "retire", "restore", "merge"]],
);
static SET: Keys = Keys::plain("`set`", &[TARGET, &["field", "value", "new_field"]]);
static ADD: Keys = Keys::plain("`add`", &[&["file", "key", "values", "evidence"]]);
static RETIRE: Keys = Keys::plain("`retire`", &[TARGET, &["as"]]);
static RESTORE: Keys = Keys::plain("`restore`", &[TARGET]);
static MERGE: Keys = Keys::plain("`merge`", &[TARGET, &["into"]]);
static CITATION: Keys = Keys::plain("evidence", &[&["file", "key", "row"]]);

/// A reason, actions and evidence, whose targets [`propose`](super::Curation::propose) freezes.
#[derive(Debug, Clone)]
pub struct Draft {
    pub(crate) reason: String,
    pub(crate) actions: Vec<DraftAction>,
    /// For every action.
    pub(crate) evidence: Vec<Citation>,
    pub(crate) notes: Vec<String>,
    /// It repeats an earlier revision, so what upstream has done since is taken in.
    pub(crate) restates: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct DraftAction {
    pub file: String,
    pub pick: Pick,
    pub intent: Intent,
    pub evidence: Vec<Citation>,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Origin {
    #[default]
    Unknown,
    Line(u64),
    Candidate(Id),
}

impl Origin {
    pub fn locate(self, error: Error) -> Error {
        match self {
            Self::Unknown => error,
            Self::Line(line) => error.at(format_args!("line {line}")),
            Self::Candidate(id) => error.at(format_args!("the candidate {id}")),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Pick {
    Key(Vec<String>),
    Row(Row),
    /// Records in which each field has one of its values.
    Where(Vec<(String, Vec<String>)>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Intent {
    Set {
        field: String,
        value: Cell,
        /// No record need have the field yet.
        new_field: bool,
    },
    Add(Vec<(String, Cell)>),
    Retire(ExclusionReason),
    Restore,
    Merge(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Citation {
    pub file: String,
    pub pick: Pick,
}

impl Draft {
    pub(crate) fn new(reason: &str, actions: Vec<DraftAction>) -> Self {
        Self {
            reason: reason.into(),
            actions,
            evidence: Vec::new(),
            notes: Vec::new(),
            restates: false,
        }
    }

    /// Reads a proposal file.
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let file = std::fs::File::open(path).cannot("open", path)?;
        let mut file = file.take(yaml::SIZE_LIMIT as u64 + 1);
        file.read_to_end(&mut bytes).cannot("read", path)?;
        Self::named(&path.display().to_string(), &bytes)
    }

    /// Reads the YAML or JSON of a proposal, of at most 16 MiB.
    pub fn parse(text: &[u8]) -> Result<Self> {
        Self::named("the proposal", text)
    }

    /// Adds evidence for every action.
    pub fn cite(&mut self, file: &str, key: Vec<String>) {
        let (file, pick) = (file_name(file), Pick::Key(key));
        self.evidence.push(Citation { file, pick });
    }

    fn named(name: &str, text: &[u8]) -> Result<Self> {
        let read = || {
            let document = yaml::parse(text)?;
            let top = document.fields(&PROPOSAL)?;
            top.require("actions")?;
            Ok(Self {
                evidence: top.each("evidence", citation)?,
                ..Self::new(
                    &top.require("reason")?.string()?,
                    top.each("actions", action)?,
                )
            })
        };
        read().map_err(|error| {
            let error = yaml::in_document(&error, name, Code::InvalidProposal);
            match text.len() > yaml::SIZE_LIMIT {
                true => error.with_hint("split it, or propose an edited copy or candidates"),
                false => error,
            }
        })
    }
}

pub(crate) fn file_name(text: &str) -> String {
    text.trim_start_matches("./").into()
}

fn texts(node: &Node) -> Result<Vec<String>> {
    match node.items() {
        [] => Err(node.error("a value is missing", "write the value")),
        items => items.iter().map(|item| Ok(item.text()?.into())).collect(),
    }
}

fn pick(node: &Node, fields: &Fields<'_>, ways: &[&str]) -> Result<Pick> {
    let given = ways.iter().filter_map(|way| Some((*way, fields.get(way)?)));
    match given.collect::<Vec<_>>()[..] {
        [("key", key)] => texts(key).map(Pick::Key),
        [("row", row)] => (row.text()?.parse().map(Pick::Row))
            .map_err(|_| row.error("`row` is not a row's number", "rows count from 1")),
        [(_, tests)] if !tests.entries()?.is_empty() => {
            let test = |(field, values): &(Node, Node)| Ok((field.text()?.into(), texts(values)?));
            let tests = tests.entries()?.iter().map(test);
            tests.collect::<Result<_>>().map(Pick::Where)
        }
        _ => Err(node.error(
            format!("exactly one of `{}` is needed", ways.join("`, `")),
            "name the record with `key`",
        )),
    }
}

fn citation(node: &Node) -> Result<Citation> {
    let fields = node.fields(&CITATION)?;
    Ok(Citation {
        file: file_name(&fields.require("file")?.string()?),
        pick: pick(node, &fields, &["key", "row"])?,
    })
}

fn action(node: &Node) -> Result<DraftAction> {
    node.fields(&ACTION)?;
    let [(word, body)] = node.entries()? else {
        return Err(node.error(
            "an action is exactly one of `set`, `add`, `retire`, `restore` and `merge`",
            "begin each action with `- `",
        ));
    };
    let kind = word.word(ActionKind::ALL)?;
    let fields = body.fields(match kind {
        ActionKind::Set => &SET,
        ActionKind::Add => &ADD,
        ActionKind::Retire => &RETIRE,
        ActionKind::Restore => &RESTORE,
        ActionKind::Merge => &MERGE,
    })?;
    let intent = match kind {
        ActionKind::Set => Intent::Set {
            field: fields.require("field")?.string()?,
            value: cell(fields.require("value")?)?,
            new_field: fields.read("new_field", Node::flag)?.unwrap_or(false),
        },
        ActionKind::Add => {
            let value = |(field, value): &(Node, Node)| Ok((field.string()?, cell(value)?));
            let values = fields.require("values")?.entries()?.iter().map(value);
            Intent::Add(values.collect::<Result<_>>()?)
        }
        ActionKind::Retire => {
            let mut reasons = ExclusionReason::ALL.to_vec();
            reasons.retain(|reason| *reason != ExclusionReason::Duplicate);
            let reason = fields.read("as", |node| node.word(&reasons))?;
            Intent::Retire(reason.unwrap_or(ExclusionReason::OutOfScope))
        }
        ActionKind::Restore => Intent::Restore,
        ActionKind::Merge => Intent::Merge(texts(fields.require("into")?)?),
    };
    Ok(DraftAction {
        file: file_name(&fields.require("file")?.string()?),
        pick: match kind {
            ActionKind::Add => Pick::Key(fields.read("key", texts)?.unwrap_or_default()),
            _ => pick(body, &fields, &["key", "row", "where"])?,
        },
        intent,
        evidence: fields.each("evidence", citation)?,
        origin: Origin::Line(node.line() as u64),
    })
}

fn cell(node: &Node) -> Result<Cell> {
    Ok(Cell::from_json(&to_json(node)?))
}

/// A scalar with no quotes is a number, a flag or null only if it is written as JSON writes one.
fn to_json(node: &Node) -> Result<String> {
    let string = |text: &str| serde_json::Value::from(text).to_string();
    if node.is_list() {
        let items: Vec<String> = node.items().iter().map(to_json).collect::<Result<_>>()?;
        return Ok(format!("[{}]", items.join(",")));
    }
    if node.is_map() {
        let member = |(name, value): &(Node, Node)| {
            Ok(format!("{}:{}", string(name.text()?), to_json(value)?))
        };
        let members: Vec<String> = node.entries()?.iter().map(member).collect::<Result<_>>()?;
        return Ok(format!("{{{}}}", members.join(",")));
    }
    let text = node.text()?;
    let is_literal = node.is_plain() && serde_json::from_str::<&RawValue>(text).is_ok();
    Ok(if is_literal {
        text.into()
    } else {
        string(text)
    })
}
