//! Freezes drafted actions: each on one id, with the values that it would replace.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use menba_closure::Evidence;
use menba_closure::graph::Graph;
use menba_model::vocabulary::{ActionKind, ExclusionReason};
use menba_model::{Code, DecisionId, Error, Id, Result};
use menba_pipeline::Pipeline;
use menba_records::Format;
use rayon::prelude::*;

use crate::proposal::bulk;
use crate::proposal::cite::Citations;
use crate::proposal::draft::{Draft, DraftAction, Intent, Origin};
use crate::proposal::revision::{CuratedFile, FrozenActions};
use crate::state::entries::{Action, Cell, Change, Entry, State, Survivor, holds, impossible};
use crate::state::upstream::{Base, Found, Upstream, selected};
use crate::state::wording::{describe, quote_key};

pub(crate) struct Freezer<'a> {
    pub pipeline: &'a Pipeline,
    pub selection: &'a Graph,
    pub evidence: &'a dyn Evidence,
    pub draft: &'a Draft,
}

/// One drafted action for one record.
struct Aim<'a> {
    drafted: &'a DraftAction,
    base: usize,
    key: Vec<String>,
}

impl Freezer<'_> {
    pub fn freeze(&self, mut state: State, citations: &Citations) -> Result<FrozenActions> {
        let (bases, aims) = self.aim(&state)?;
        let upstreams = self.look_up(&bases, &aims)?;
        let id = |aim: &Aim<'_>| {
            Id::of_entity(&self.pipeline.project, &bases[aim.base].domain, &aim.key)
        };
        let targets: Vec<Id> = aims.par_iter().map(id).collect();
        let priors = targets
            .iter()
            .map(|id| state.get(*id).map(|it| it.decision));
        let priors: Vec<Option<DecisionId>> = priors.collect();

        let (trial, mut touched) = (DecisionId::fresh(), HashSet::new());
        let (mut actions, mut idle, mut vanished) = (Vec::with_capacity(aims.len()), 0, 0);
        for ((aim, target), prior) in aims.into_iter().zip(targets).zip(priors) {
            let (base, drafted) = (&bases[aim.base], aim.drafted);
            let record = Record {
                project: &self.pipeline.project,
                base,
                upstream: &upstreams[aim.base],
                key: &aim.key,
                state: &state,
                entry: state.get(target),
                restates: self.draft.restates,
            };
            let locate = |error: Error| {
                drafted
                    .origin
                    .locate(error.at(describe(&drafted.file, &aim.key)))
            };
            let changes = record.changes(drafted).map_err(locate)?;
            idle += usize::from(changes.is_empty());
            for change in changes {
                let field = match &change {
                    Change::Set { field, .. } => Some(field.clone()),
                    _ => None,
                };
                let is_removal = matches!(change.kind(), ActionKind::Retire | ActionKind::Merge);
                vanished += usize::from(is_removal && matches!(drafted.intent, Intent::Set { .. }));
                if !touched.insert((target, field)) && !self.draft.restates {
                    let cause = "an earlier action makes a change of this kind to it too";
                    let error = Error::input(Code::AmbiguousTarget, cause);
                    return Err(locate(error.with_hint("keep one of the two")));
                }
                let action = Action {
                    candidate: match drafted.origin {
                        Origin::Candidate(id) => Some(id),
                        Origin::Line(_) | Origin::Unknown => None,
                    },
                    change,
                    domain: base.domain.clone(),
                    evidence: drafted
                        .evidence
                        .iter()
                        .map(|it| citations.position(it))
                        .collect(),
                    key: aim.key.clone(),
                    prior,
                    target,
                };
                (state.apply(&action, trial)).map_err(|error| drafted.origin.locate(error))?;
                actions.push(action);
            }
        }
        state.survivors()?;

        let mut notes = self.draft.notes.clone();
        if idle > 0 {
            notes.push(format!(
                "actions left out, since they change nothing: {idle}"
            ));
        }
        if vanished > 0 {
            notes.push(format!(
                "records that upstream has dropped, and this retires: {vanished}"
            ));
        }
        let file = |base: Base<'_>| CuratedFile {
            domain: base.domain,
            name: base.file.name.clone(),
            id: base.file.id,
        };
        Ok(FrozenActions {
            actions,
            files: bases.into_iter().map(file).collect(),
            notes,
        })
    }

    /// The files that the actions correct, and the records, in the order of the actions.
    fn aim(&self, live: &State) -> Result<(Vec<Base<'_>>, Vec<Aim<'_>>)> {
        let mut by_name: IndexMap<&str, Vec<&DraftAction>> = IndexMap::new();
        for drafted in &self.draft.actions {
            by_name.entry(&drafted.file).or_default().push(drafted);
        }
        let (mut bases, mut picked) = (IndexMap::new(), HashMap::new());
        for (name, drafted) in by_name {
            let base = Base::of(name, self.pipeline, self.selection, live);
            let base = base.map_err(|error| drafted[0].origin.locate(error))?;
            let named = || selected(self.selection, name).cloned();
            let keys = bulk::keys_of(&drafted, named, &base, live, self.evidence)?;
            picked.insert(
                name,
                (bases.insert_full(base.file.id, base).0, keys.into_iter()),
            );
        }
        let mut aims = Vec::with_capacity(self.draft.actions.len());
        for drafted in &self.draft.actions {
            let (base, keys) = picked
                .get_mut(drafted.file.as_str())
                .expect("each name is picked");
            for key in keys.next().into_iter().flatten() {
                let key = whole_key(drafted, key, &bases[*base])
                    .map_err(|it| drafted.origin.locate(it))?;
                let base = *base;
                aims.push(Aim { drafted, base, key });
            }
        }
        Ok((bases.into_values().collect(), aims))
    }

    fn look_up(&self, bases: &[Base<'_>], aims: &[Aim<'_>]) -> Result<Vec<Upstream>> {
        let mut upstreams: Vec<_> = bases
            .iter()
            .map(|base| Upstream::new(&base.file.profile.key))
            .collect();
        for Aim { drafted, base, key } in aims {
            let (upstream, none) = (&mut upstreams[*base], std::iter::empty);
            match &drafted.intent {
                Intent::Set { field, .. } => upstream.ask(key, [field].into_iter(), false),
                Intent::Add(values) => upstream.ask(key, values.iter().map(|it| &it.0), false),
                Intent::Retire(_) => upstream.ask(key, none(), true),
                Intent::Restore => upstream.ask(key, none(), false),
                Intent::Merge(into) => {
                    upstream.ask(key, none(), true);
                    upstream.ask(into, none(), false);
                }
            }
        }
        for (upstream, base) in upstreams.iter_mut().zip(bases) {
            let dataset = self.evidence.dataset(base.file)?;
            upstream.scan(&dataset)?;
            upstream.require_exact_names(&dataset)?;
        }
        Ok(upstreams)
    }
}

/// The key as given or, for a new record, as its values give it.
fn whole_key(drafted: &DraftAction, mut key: Vec<String>, base: &Base<'_>) -> Result<Vec<String>> {
    let fields = &base.file.profile.key;
    if let Intent::Add(values) = &drafted.intent {
        let value = |field| values.iter().find(|(name, _)| name == field);
        let stated: Vec<_> = fields.iter().map(|it| value(it)?.1.text.clone()).collect();
        if key.is_empty() {
            key = stated.into_iter().flatten().collect();
        } else if (stated.iter().zip(&key)).any(|(a, b)| a.as_ref().is_some_and(|a| a != b)) {
            return Err(
                Error::input(Code::BadKey, "`key` and `values` give two different keys")
                    .with_hint("remove `key`"),
            );
        }
    }
    if key.len() == fields.len() {
        return Ok(key);
    }
    let message = format!("the key of `{}` is `{}`", drafted.file, fields.join("`, `"));
    Err(Error::input(Code::BadKey, message).with_hint("give one value for each of these fields"))
}

/// One record, as upstream and the state have it.
struct Record<'a> {
    project: &'a str,
    base: &'a Base<'a>,
    upstream: &'a Upstream,
    key: &'a [String],
    state: &'a State,
    entry: Option<&'a Entry>,
    restates: bool,
}

fn unknown() -> Error {
    Error::not_found("no record has this key")
        .with_hint("keys compare as exact text; `add` makes a new record")
}

impl Record<'_> {
    fn find(&self, key: &[String]) -> Result<Option<Found<'_>>> {
        match self.upstream.get(key) {
            Some(found) if found.repeated => Err(Error::input(
                Code::AmbiguousTarget,
                format!("several records have the key {}", quote_key(key)),
            )
            .with_hint("give the file a `key` that no two records share")),
            found => Ok(found),
        }
    }

    /// Empty if the action holds already.
    fn changes(&self, drafted: &DraftAction) -> Result<Vec<Change>> {
        let found = self.find(self.key)?;
        let is_added = self.entry.is_some_and(|entry| entry.added.is_some());
        let is_removed = self.entry.is_some_and(|entry| entry.removed.is_some());
        let exists = found.is_some() || is_added;
        let seen = || found.map(|found| found.whole().to_vec());
        let change = match &drafted.intent {
            Intent::Set { .. } if self.restates && !exists => {
                (!is_removed).then_some(Change::Retire {
                    reason: ExclusionReason::Stale,
                    seen: None,
                })
            }
            Intent::Set { .. } | Intent::Restore if !exists => return Err(unknown()),
            Intent::Set {
                field,
                value,
                new_field,
            } => {
                let is_known =
                    self.base.is_table() || self.upstream.uses(field) || self.is_corrected(field);
                if !is_known && !new_field {
                    return Err(
                        Error::not_found(format!("no record has the field `{field}`"))
                            .with_hint("mend its name, or add `new_field: true` to the action"),
                    );
                }
                // Saying a correction again renews its evidence, which a machine should not do.
                let renews = !matches!(drafted.origin, Origin::Candidate(_));
                self.set(field, value, found, renews)?
            }
            Intent::Add(values) if self.restates && found.is_some() => {
                let values = values.iter().filter(|(field, _)| !self.is_key(field));
                let sets = values.map(|(field, value)| self.set(field, value, found, true));
                return sets.filter_map(Result::transpose).collect();
            }
            Intent::Add(_) if found.is_some() || (is_added && !is_removed && !self.restates) => {
                let cure = if is_removed {
                    "`restore` it"
                } else {
                    "`set` its fields"
                };
                return Err(impossible("a record has this key already").with_hint(cure));
            }
            Intent::Add(values) => Some(self.add(values)?),
            Intent::Retire(_) | Intent::Merge(_) if !exists && self.entry.is_none() => {
                return self.restates.then(Vec::new).ok_or_else(unknown);
            }
            Intent::Retire(reason) => Some(Change::Retire {
                reason: *reason,
                seen: seen(),
            }),
            Intent::Merge(into) => Some(Change::Merge {
                into: self.survivor(into)?,
                seen: seen(),
            }),
            Intent::Restore => (is_removed || !self.restates).then_some(Change::Restore),
        };
        Ok(Vec::from_iter(change))
    }

    fn is_key(&self, field: &str) -> bool {
        self.base.file.profile.key.iter().any(|key| key == field)
    }

    fn is_corrected(&self, field: &str) -> bool {
        self.entry.is_some_and(|it| it.correction(field).is_some())
    }

    fn set(
        &self,
        field: &str,
        value: &Cell,
        found: Option<Found<'_>>,
        renews: bool,
    ) -> Result<Option<Change>> {
        let overlaps = |key: &String| {
            self.name(key) == self.name(field) || holds(field, key) || holds(key, field)
        };
        if self.base.file.profile.key.iter().any(overlaps) {
            return Err(impossible(format!("`{field}` is part of the key"))
                .with_hint("`retire` the record, and `add` it under its new key"));
        }
        let value = self.cell(field, value)?;
        let base = found.and_then(|found| found.value(field)).map(String::from);
        let field = self.name(field);
        let correction = self.entry.and_then(|entry| entry.correction(field));
        let before = correction.map_or(&base, |it| &it.value.text).clone();
        let is_idle = value.text == before && !(renews && correction.is_some());
        Ok((!is_idle).then(|| Change::Set {
            base,
            before,
            field: field.into(),
            upstream: found.is_some(),
            value,
        }))
    }

    /// In JSON, `/name` and `name` are one field.
    fn name<'f>(&self, field: &'f str) -> &'f str {
        match field.strip_prefix('/') {
            Some(name) if !self.base.is_table() && !name.contains(['/', '~']) => name,
            _ => field,
        }
    }

    /// The value as the file's format can hold it.
    fn cell(&self, field: &str, value: &Cell) -> Result<Cell> {
        let profile = &self.base.file.profile;
        let text = value.text.as_deref().unwrap_or_default();
        let breaks = [profile.delimiter.unwrap_or('\t'), '\n', '\r'];
        let label = profile.encoding.as_deref().unwrap_or("utf-8");
        let encoding = encoding_rs::Encoding::for_label(label.as_bytes());
        let cause = if profile.format == Format::Tsv && text.contains(breaks) {
            "`tsv` has no quoting for its delimiter or a line break".into()
        } else if encoding.is_some_and(|encoding| encoding.encode(text).2) {
            format!("the encoding `{label}` lacks one of its characters")
        } else if self.base.is_table() {
            return Ok(Cell::text(text));
        } else {
            return Ok(value.clone());
        };
        Err(
            impossible(format!("the value of `{field}` cannot be written: {cause}"))
                .with_hint("change the value, or have the step write UTF-8 `csv` or `jsonl`"),
        )
    }

    fn add(&self, stated: &[(String, Cell)]) -> Result<Change> {
        let (mut key, mut values) = (Vec::new(), Vec::new());
        for (field, text) in self.base.file.profile.key.iter().zip(self.key) {
            let stated = stated
                .iter()
                .find(|(name, it)| name == field && it.text.is_some());
            let value = stated.map_or_else(|| Cell::text(text), |(_, value)| value.clone());
            key.push((field.clone(), self.cell(field, &value)?));
        }
        for (field, value) in stated.iter().filter(|(field, _)| !self.is_key(field)) {
            values.push((self.name(field).into(), self.cell(field, value)?));
        }
        Ok(Change::Add { key, values })
    }

    fn survivor(&self, key: &[String]) -> Result<Survivor> {
        let id = Id::of_entity(self.project, &self.base.domain, key);
        let error = if key == self.key {
            impossible("it cannot be merged into itself")
        } else if self.find(key)?.is_some() {
            let key = key.to_vec();
            return Ok(Survivor { id, key });
        } else if self.state.get(id).is_some_and(|it| it.added.is_some()) {
            impossible(format!(
                "{} is an added record, so it stands for no other",
                quote_key(key)
            ))
        } else {
            Error::not_found(format!(
                "no record has the key {} of `into`",
                quote_key(key)
            ))
        };
        Err(error.with_hint("merge it into another record of upstream, or retire it"))
    }
}
