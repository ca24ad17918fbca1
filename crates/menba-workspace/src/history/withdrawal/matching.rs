//! Finds the records that takes name, in one pass over a file however many takes there are.

use std::collections::HashMap;

use menba_model::{Code, Digest, Error, Result};
use menba_records::{Dataset, RecordSet, Scanned};
use menba_store::Blobs;

use super::act::{What, Withdrawal};
use super::print::{Print, Printer, Role};
use super::rule::{Condition, Operands, Rule, Tester};

/// One take of a withdrawal, to be looked for in a file.
#[derive(Clone, Copy)]
pub(crate) struct Sought<'a> {
    pub withdrawal: &'a Withdrawal,
    pub take: usize,
    /// A rule that did not name this file passes it over if it lacks the fields.
    pub needs_fields: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    /// The scanned fields that make the key.
    Key(Vec<usize>),
    Content,
    Bytes,
}

struct RuleSearch<'a> {
    result: usize,
    /// Each with its scanned field.
    tests: Vec<(usize, Tester<'a>)>,
}

/// All that is sought with one salt. A result is a place in the list of answers.
struct Searches<'a> {
    printer: Printer,
    prints: Vec<(Identity, HashMap<Print, Vec<usize>>)>,
    rules: Vec<RuleSearch<'a>>,
    operands: Vec<Operands>,
}

#[derive(Default)]
struct Pass<'a> {
    fields: Vec<String>,
    by_salt: Vec<(Digest, Searches<'a>)>,
}

impl<'a> Pass<'a> {
    fn slot(&mut self, field: &str) -> usize {
        self.fields
            .iter()
            .position(|it| it == field)
            .unwrap_or_else(|| {
                self.fields.push(field.into());
                self.fields.len() - 1
            })
    }

    fn with_salt(&mut self, salt: Digest) -> &mut Searches<'a> {
        entry(&mut self.by_salt, salt, || Searches {
            printer: Printer::new(salt),
            prints: Vec::new(),
            rules: Vec::new(),
            operands: Vec::new(),
        })
    }

    fn seek(&mut self, salt: Digest, identity: Identity, prints: &[Print], result: usize) {
        let table = entry(&mut self.with_salt(salt).prints, identity, HashMap::new);
        table.reserve(prints.len());
        for print in prints {
            table.entry(*print).or_default().push(result);
        }
    }

    fn test(
        &mut self,
        salt: Digest,
        conditions: &'a [Condition<Print>],
        result: usize,
    ) -> Result<()> {
        let tests = conditions
            .iter()
            .map(|it| Ok((self.slot(&it.field), Tester::new(it)?)));
        let tests = tests.collect::<Result<_>>()?;
        self.with_salt(salt)
            .rules
            .push(RuleSearch { result, tests });
        Ok(())
    }

    /// The answers, and the fields for which no record has a value.
    fn run(mut self, dataset: &Dataset, results: usize) -> Result<(Vec<RecordSet>, Vec<String>)> {
        let mut answers = vec![RecordSet::new(); results];
        let mut seen = vec![false; self.fields.len()];
        if !self.by_salt.is_empty() {
            dataset.scan(&self.fields, |record| {
                for (slot, seen) in seen.iter_mut().enumerate() {
                    *seen |= record.value(slot).is_some();
                }
                let mut searches = self.by_salt.iter_mut();
                searches.try_for_each(|(_, it)| it.visit(dataset, record, seen.len(), &mut answers))
            })?;
        }
        let unseen = self.fields.into_iter().zip(seen).filter(|(_, seen)| !seen);
        Ok((answers, unseen.map(|(field, _)| field).collect()))
    }
}

fn entry<K: PartialEq, V>(list: &mut Vec<(K, V)>, key: K, make: impl FnOnce() -> V) -> &mut V {
    let place = list.iter().position(|it| it.0 == key).unwrap_or(list.len());
    if place == list.len() {
        list.push((key, make()));
    }
    &mut list[place].1
}

impl Searches<'_> {
    fn visit(
        &mut self,
        dataset: &Dataset,
        record: &Scanned<'_>,
        fields: usize,
        answers: &mut [RecordSet],
    ) -> Result<()> {
        let Self {
            printer,
            prints,
            rules,
            operands,
        } = self;
        for (identity, table) in prints {
            let print = match identity {
                Identity::Key(slots) if slots.iter().any(|&slot| record.value(slot).is_none()) => {
                    continue;
                }
                Identity::Key(slots) => {
                    let values = slots.iter().filter_map(|&slot| record.value(slot));
                    printer.of(Role::Key, values.map(str::as_bytes))
                }
                Identity::Content => printer.of_record(dataset.profile().format, record)?,
                Identity::Bytes => printer.of_bytes(record.sha256()?),
            };
            for &result in table.get(&print).into_iter().flatten() {
                answers[result].insert(record.row());
            }
        }
        operands.clear();
        operands.resize_with(fields, Operands::default);
        for rule in rules {
            let mut tests = rule.tests.iter();
            if tests
                .all(|(slot, test)| test.passes(record.value(*slot), printer, &mut operands[*slot]))
            {
                answers[rule.result].insert(record.row());
            }
        }
        Ok(())
    }
}

/// The rows that each of `sought` takes.
pub(crate) fn rows_taken(
    dataset: &Dataset,
    sought: &[Sought<'_>],
    blobs: &Blobs,
) -> Result<Vec<RecordSet>> {
    let mut pass = Pass::default();
    let mut optional = Vec::new();
    for (
        result,
        Sought {
            withdrawal,
            take,
            needs_fields,
        },
    ) in sought.iter().enumerate()
    {
        let salt = withdrawal.act.salt;
        let fingerprints = || withdrawal.fingerprints(blobs);
        match &withdrawal.act.takes[*take].what {
            What::Source | What::File => {}
            What::Keys(fields) => {
                let slots = fields.iter().map(|field| pass.slot(field)).collect();
                pass.seek(
                    salt,
                    Identity::Key(slots),
                    &fingerprints()?.keys[*take],
                    result,
                );
            }
            What::Bytes => pass.seek(salt, Identity::Bytes, &fingerprints()?.keys[*take], result),
            What::Content => pass.seek(salt, Identity::Content, &fingerprints()?.records, result),
            What::Where(conditions) | What::SourceWhere(conditions) => {
                if *needs_fields || can_read(dataset, conditions)? {
                    pass.test(salt, conditions, result)?;
                    optional.extend((!needs_fields).then_some((result, conditions)));
                }
            }
        }
    }
    let (mut answers, unseen) =
        pass.run(dataset, sought.len())
            .map_err(|error| match error.code() {
                Code::UnknownField => {
                    error.at("a withdrawal names records by an earlier key or field")
                }
                _ => error,
            })?;
    for (result, conditions) in optional {
        if conditions.iter().any(|it| unseen.contains(&it.field)) {
            answers[result] = RecordSet::new();
        }
    }
    Ok(answers)
}

fn can_read(dataset: &Dataset, conditions: &[Condition<Print>]) -> Result<bool> {
    let fields: Vec<String> = conditions.iter().map(|it| it.field.clone()).collect();
    match dataset.scan_until(&fields, |_| Ok(std::ops::ControlFlow::Break(()))) {
        Err(error) if error.code() == Code::UnknownField => Ok(false),
        read => read.map(|_| true),
    }
}

/// For each withdrawal, the records that have all the names and values of one that it took.
pub(crate) fn identical_records(
    dataset: &Dataset,
    withdrawals: &[&Withdrawal],
    blobs: &Blobs,
) -> Result<Vec<RecordSet>> {
    let mut pass = Pass::default();
    for (result, withdrawal) in withdrawals.iter().enumerate() {
        let records = withdrawal.fingerprints(blobs)?.records;
        if !records.is_empty() {
            pass.seek(withdrawal.act.salt, Identity::Content, &records, result);
        }
    }
    Ok(pass.run(dataset, withdrawals.len())?.0)
}

/// The rows that pass a rule. A field for which no record has a value is taken for a slip.
pub fn rows_passing(dataset: &Dataset, rule: &Rule) -> Result<RecordSet> {
    let salt = Digest::of(&[]);
    let conditions = rule.seal(&mut Printer::new(salt));
    let mut pass = Pass::default();
    pass.test(salt, &conditions, 0)?;
    let (mut answers, unseen) = pass.run(dataset, 1)?;
    match unseen.first() {
        Some(field) if dataset.columns()?.is_none() && dataset.count()? > 0 => {
            let message = format!("no record of `{}` has the field `{field}`", dataset.name());
            Err(Error::input(Code::UnknownField, message)
                .with_hint("write FIELD=VALUE or FIELD:TEST=VALUE; a nested field is a pointer such as `/meta/url`"))
        }
        _ => Ok(answers.remove(0)),
    }
}
