//! Turns actions that pick by `row` or `where` into one action for each key.

use std::collections::HashMap;

use indexmap::IndexSet;
use menba_closure::Evidence;
use menba_closure::graph::File;
use menba_model::{Code, Error, Result};

use crate::proposal::draft::{DraftAction, Intent, Pick};
use crate::state::entries::{Entry, State};
use crate::state::upstream::{Base, Hashing};

/// The most actions that bulk selections may grow into.
const LIMIT: usize = 2_000_000;

/// The keys that each action picks, in the file's order. `named` is the file as the actions name it.
///
/// `where` sees the records as the live state leaves them.
pub(crate) fn keys_of(
    drafted: &[&DraftAction],
    named: impl Fn() -> Result<File>,
    base: &Base<'_>,
    live: &State,
    evidence: &dyn Evidence,
) -> Result<Vec<Vec<Vec<String>>>> {
    let mut picked = vec![Vec::new(); drafted.len()];
    let mut fields: IndexSet<String> = base.file.profile.key.iter().cloned().collect();
    let (mut rows, mut searches) = (Vec::new(), Vec::new());
    for (number, drafted) in drafted.iter().enumerate() {
        match &drafted.pick {
            Pick::Key(key) => picked[number].push(key.clone()),
            Pick::Row(row) => rows.push((number, *row)),
            Pick::Where(tests) => {
                let tests = tests.iter();
                let tests = tests.map(|(field, any)| (fields.insert_full(field.clone()).0, any));
                let tests: Vec<_> = tests
                    .map(|(field, any)| {
                        (
                            field,
                            IndexSet::<_>::from_iter(any.iter().map(String::as_str)),
                        )
                    })
                    .collect();
                searches.push((number, tests));
            }
        }
    }
    if !rows.is_empty() {
        let (numbers, rows): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        for (number, record) in numbers.into_iter().zip(evidence.records(&named()?, &rows)?) {
            picked[number].push(record.key);
        }
    }
    if searches.is_empty() {
        return Ok(picked);
    }

    let fields = Vec::from_iter(fields);
    let key_length = base.file.profile.key.len();
    let mut total = 0;
    let mut consider = |entry: Option<&Entry>, values: &[Option<&str>]| {
        let value = |field: usize| match entry.and_then(|it| it.correction(&fields[field])) {
            Some(correction) => correction.value.text.as_deref(),
            None => values.get(field).copied().flatten(),
        };
        let is_removed = entry.is_some_and(|entry| entry.removed.is_some());
        for (number, tests) in &searches {
            let passes = |(field, any): &(usize, IndexSet<&str>)| {
                value(*field).is_some_and(|it| any.contains(it))
            };
            if is_removed == (drafted[*number].intent == Intent::Restore)
                && tests.iter().all(passes)
            {
                let key = values[..key_length].iter().flatten();
                picked[*number].push(key.map(|value| (*value).to_owned()).collect());
                total += 1;
            }
        }
        if total <= LIMIT {
            return Ok(());
        }
        let message = format!("`where` picks more than the limit of {LIMIT} records");
        Err(Error::input(Code::TooLarge, message)
            .with_hint("make such a change in a step's script"))
    };
    let mut hashing = Hashing::default();
    let in_domain = live.entries().filter(|entry| entry.domain == base.domain);
    let mut entries: HashMap<u128, &Entry> =
        in_domain.map(|it| (hashing.key(&it.key), it)).collect();
    evidence.dataset(base.file)?.scan(&fields, |record| {
        let values: Vec<_> = (0..fields.len()).map(|field| record.value(field)).collect();
        let key = hashing.values(values[..key_length].iter().copied());
        consider(entries.remove(&key), &values)
    })?;
    let mut added: Vec<&Entry> = entries.into_values().collect();
    added.retain(|entry| entry.added.is_some() && entry.key.len() == key_length);
    added.sort_by_key(|entry| &entry.key);
    for entry in added {
        let key: Vec<_> = entry.key.iter().map(|value| Some(value.as_str())).collect();
        consider(Some(entry), &key)?;
    }
    match picked.iter().position(Vec::is_empty) {
        Some(number) => Err(drafted[number].origin.locate(
            Error::not_found(format!("`where` picks no record of `{}`", base.file.name))
                .with_hint("values compare as exact text"),
        )),
        None => Ok(picked),
    }
}
