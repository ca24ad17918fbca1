//! Actions, and the state that they add up to.
//!
//! These types are stored and hashed through [`ordered_json`](super::ordered_json), so each declares
//! its fields in code-point order.

use std::collections::{BTreeMap, HashMap};

use menba_model::vocabulary::{ActionKind, ExclusionReason};
use menba_model::{Code, DecisionId, Digest, Error, Id, MerkleTree, Result, canonical};
use menba_records::Fields;
use serde::{Deserialize, Serialize};

use crate::state::wording::{describe, quote_key};

/// A value to write.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Cell {
    /// The text is a JSON number, flag, array or object, and not a string.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub json: bool,
    /// `None` is null.
    pub text: Option<String>,
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        let text = Some(text.into());
        Self { json: false, text }
    }

    /// From one valid JSON value on one line.
    pub fn from_json(json: &str) -> Self {
        match serde_json::from_str(json) {
            Ok(text) => Self { json: false, text },
            Err(_) => Self {
                json: true,
                ..Self::text(json)
            },
        }
    }

    pub fn to_json(&self) -> String {
        match &self.text {
            Some(json) if self.json => json.clone(),
            text => serde_json::to_string(text).expect("text is JSON"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Action {
    /// The suggestion that it was promoted from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub candidate: Option<Id>,
    pub change: Change,
    /// The namespace of the target's id.
    pub domain: String,
    /// Its own evidence, by position in the revision's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<u32>,
    pub key: Vec<String>,
    /// The decision that last changed the target, when this was proposed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prior: Option<DecisionId>,
    pub target: Id,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    Set {
        /// Upstream's value.
        base: Option<String>,
        /// The value with earlier corrections in it.
        before: Option<String>,
        field: String,
        /// Whether upstream has the record.
        upstream: bool,
        value: Cell,
    },
    Add {
        key: Vec<(String, Cell)>,
        values: Vec<(String, Cell)>,
    },
    Retire {
        reason: ExclusionReason,
        seen: Option<Fields>,
    },
    Restore,
    Merge {
        into: Survivor,
        seen: Option<Fields>,
    },
}

impl Change {
    pub fn kind(&self) -> ActionKind {
        match self {
            Self::Set { .. } => ActionKind::Set,
            Self::Add { .. } => ActionKind::Add,
            Self::Retire { .. } => ActionKind::Retire,
            Self::Restore => ActionKind::Restore,
            Self::Merge { .. } => ActionKind::Merge,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Survivor {
    pub id: Id,
    pub key: Vec<String>,
}

/// What one part of an entry rests on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Grounds {
    pub decision: DecisionId,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Correction {
    pub base: Option<String>,
    pub field: String,
    pub grounds: Grounds,
    pub value: Cell,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Addition {
    pub grounds: Grounds,
    pub key: Vec<(String, Cell)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Removal {
    pub grounds: Grounds,
    pub into: Option<Survivor>,
    pub reason: ExclusionReason,
    /// Upstream's record. `None` if it had none.
    pub seen: Option<Fields>,
}

/// All that curation says of one record. It stays when its last correction is taken back.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub added: Option<Box<Addition>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub corrections: Vec<Correction>,
    /// The last to change it.
    pub decision: DecisionId,
    pub domain: String,
    pub key: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub removed: Option<Box<Removal>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restored: Option<Box<Grounds>>,
    pub target: Id,
}

impl Entry {
    pub fn correction(&self, field: &str) -> Option<&Correction> {
        self.corrections.iter().find(|it| it.field == field)
    }

    /// Those of each part that can show in an output.
    pub fn grounds(&self) -> impl Iterator<Item = &Grounds> {
        let corrections = self.corrections.iter().map(|it| &it.grounds);
        let shown = corrections
            .chain(self.added.iter().map(|it| &it.grounds))
            .chain(self.restored.as_deref())
            .filter(|_| self.removed.is_none());
        shown.chain(self.removed.iter().map(|it| &it.grounds))
    }

    fn change(&mut self, change: &Change, grounds: Grounds) -> Result<()> {
        let removal = |into, reason, seen: &Option<Fields>| {
            Some(Box::new(Removal {
                grounds: grounds.clone(),
                into,
                reason,
                seen: seen.clone(),
            }))
        };
        let correction = |field: &String, base: &Option<String>, value: &Cell| Correction {
            base: base.clone(),
            field: field.clone(),
            grounds: grounds.clone(),
            value: value.clone(),
        };
        match change {
            Change::Set {
                base,
                field,
                upstream,
                value,
                ..
            } => {
                self.require_settable(field)?;
                if *upstream {
                    self.added = None;
                }
                let place = self.corrections.iter().position(|it| it.field == *field);
                match (place, *upstream && value.text == *base) {
                    (Some(place), true) => _ = self.corrections.remove(place),
                    (Some(place), false) => {
                        self.corrections[place] = correction(field, base, value)
                    }
                    (None, true) => {}
                    (None, false) => {
                        self.corrections.reserve_exact(1);
                        self.corrections.push(correction(field, base, value));
                    }
                }
            }
            Change::Add { key, values } => {
                let values = values.iter();
                self.corrections =
                    (values.map(|(field, it)| correction(field, &None, it))).collect();
                (self.removed, self.restored) = (None, None);
                let key = key.clone();
                self.added = Some(Box::new(Addition { grounds, key }));
            }
            Change::Retire { reason, seen } => self.removed = removal(None, *reason, seen),
            Change::Merge { into, seen } => {
                self.removed = removal(Some(into.clone()), ExclusionReason::Duplicate, seen);
            }
            Change::Restore if self.removed.is_none() => {
                return Err(impossible("it is neither retired nor merged")
                    .with_hint("remove the `restore` action"));
            }
            Change::Restore => (self.removed, self.restored) = (None, Some(Box::new(grounds))),
        }
        Ok(())
    }

    fn require_settable(&self, field: &str) -> Result<()> {
        if self.removed.is_some() {
            return Err(impossible("it is retired or merged")
                .with_hint("put a `restore` action before this one"));
        }
        let mut corrected = self.corrections.iter().map(|it| &it.field);
        match corrected.find(|other| holds(other, field) || holds(field, other)) {
            Some(other) => Err(impossible(format!(
                "`{field}` overlaps `{other}`, which has a correction"
            ))
            .with_hint(format!("set `{other}` instead"))),
            None => Ok(()),
        }
    }
}

/// Whether `inner` is a JSON pointer to a part of `outer`.
pub(crate) fn holds(outer: &str, inner: &str) -> bool {
    let below = inner.strip_prefix('/');
    let rest = below.and_then(|it| it.strip_prefix(outer.strip_prefix('/').unwrap_or(outer)));
    rest.is_some_and(|rest| rest.starts_with('/'))
}

pub(crate) fn impossible(cause: impl Into<String>) -> Error {
    Error::input(Code::ImpossibleAction, cause)
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct State(pub BTreeMap<Id, Entry>);

impl State {
    pub fn get(&self, target: Id) -> Option<&Entry> {
        self.0.get(&target)
    }

    /// The entry of an erased record has no key, and says nothing any more.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> + Clone {
        self.0.values().filter(|entry| !entry.key.is_empty())
    }

    /// Gives the target's entry as the action leaves it.
    pub fn apply(&mut self, action: &Action, decision: DecisionId) -> Result<&Entry> {
        let entry = self.0.entry(action.target).or_insert_with(|| Entry {
            added: None,
            corrections: Vec::new(),
            decision,
            domain: action.domain.clone(),
            key: action.key.clone(),
            removed: None,
            restored: None,
            target: action.target,
        });
        entry.decision = decision;
        let evidence = action.evidence.clone();
        let changed = entry.change(&action.change, Grounds { decision, evidence });
        changed.map_err(|error| error.at(describe(&action.domain, &action.key)))?;
        Ok(entry)
    }

    /// For each merged record, the one at the end of its chain of merges, which must be in use.
    pub fn survivors(&self) -> Result<HashMap<Id, &Survivor>> {
        fn into(entry: &Entry) -> Option<&Survivor> {
            entry.removed.as_ref()?.into.as_ref()
        }
        let mut survivors: HashMap<Id, &Survivor> = HashMap::new();
        for start in self.entries() {
            let Some(mut last) = into(start) else {
                continue;
            };
            let mut chain = vec![start.target];
            while let Some(next) = self.get(last.id).filter(|next| next.removed.is_some()) {
                let onward = survivors.get(&next.target).copied().or(into(next));
                let Some(onward) = onward.filter(|_| chain.len() <= self.0.len()) else {
                    let cause = format!(
                        "{} is merged into {}, which would not be in the file",
                        describe(&start.domain, &start.key),
                        quote_key(&last.key)
                    );
                    return Err(impossible(cause)
                        .with_hint("merge it into a record that stays, or retire it"));
                };
                chain.push(next.target);
                last = onward;
            }
            survivors.extend(chain.into_iter().map(|merged| (merged, last)));
        }
        Ok(survivors)
    }
}

/// The root of an inventory whose members are canonical JSON already.
pub(crate) fn text_root(profile: &str, members: impl Iterator<Item = impl AsRef<str>>) -> Digest {
    let (mut tree, mut count) = (MerkleTree::new(), 0);
    for member in members {
        tree.push(member.as_ref().as_bytes());
        count += 1;
    }
    canonical::counted_root(profile, count, tree.root())
}

/// The canonical JSON of a type that declares its fields in code-point order. It builds no tree.
pub(crate) fn ordered_json(value: &impl Serialize) -> String {
    let text = serde_json::to_string(value).expect("stored types have text keys");
    debug_assert_eq!(text, canonical::to_string(value));
    text
}

const RESULTS: &str = "menba-curation-results-v1";

pub(crate) fn results_root<'a>(results: impl Iterator<Item = &'a String>) -> Digest {
    text_root(RESULTS, results)
}
