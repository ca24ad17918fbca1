//! The `excluded` rules: why each uncited record of an input is in no output.
//!
//! A record goes to the first that takes it: a withdrawal, the step's report, then each rule.

use menba_closure::graph::{Exclusion, Partition, Representatives};
use menba_model::vocabulary::{BlockingSet, ExclusionReason};
use menba_model::{AssertionId, Result};
use menba_pipeline::{Excluded, ExclusionRule};
use menba_records::{RecordSet, Row};

use crate::duplicates;
use crate::facts::Facts;
use crate::index::Index;
use crate::links::Cited;
use crate::near;
use crate::outcome::Outcome;

/// Records that one withdrawal, rule or kind of report line takes.
struct Taken {
    reason: ExclusionReason,
    rows: RecordSet,
    /// The input that holds the representatives, and (duplicate, representative) pairs.
    of: Option<(usize, Vec<(Row, Row)>)>,
    assertion: Option<AssertionId>,
    note: Option<String>,
    rule: Option<String>,
    /// The rows for which no rule tests the reason.
    untested: RecordSet,
}

impl Taken {
    fn new(reason: ExclusionReason, rows: RecordSet) -> Self {
        Self {
            reason,
            rows,
            of: None,
            assertion: None,
            note: None,
            rule: None,
            untested: RecordSet::new(),
        }
    }
}

struct Intake<'a> {
    facts: &'a Facts<'a>,
    input: usize,
    included: &'a RecordSet,
    /// Rows that nothing has excluded yet, cited or not.
    open: RecordSet,
    taken: Vec<Taken>,
}

pub(crate) fn account_for_inputs(
    facts: &Facts<'_>,
    cited: &[Cited],
    outcome: &mut Outcome<'_>,
) -> Result<()> {
    let nothing = RecordSet::new();
    for (input, of_input) in cited.iter().enumerate() {
        let file = facts.files[input].file;
        let rules = facts
            .step
            .excluded
            .get(&file.name)
            .map_or(&[][..], Vec::as_slice);
        let reported = facts
            .reported
            .exclusions
            .keys()
            .any(|kind| kind.input == input);
        let excludes = reported || !rules.is_empty();
        let included = match &of_input.rows {
            Some(rows) => rows,
            None if !excludes => continue,
            None if !of_input.whole => &nothing,
            None => {
                outcome.warn(
                    format!(
                        "the exclusions of `{}` are not used, since the step depends on all of it",
                        file.name
                    ),
                    "give it a `match`, `by: position` or `by: reported` rule, or remove them",
                );
                continue;
            }
        };
        let mut intake = Intake {
            facts,
            input,
            included,
            open: RecordSet::all(file.records),
            taken: Vec::new(),
        };
        intake.take_withdrawn();
        intake.take_reported(cited, outcome)?;
        intake.take_by_rules(rules, outcome)?;
        intake.finish(outcome)?;
    }
    Ok(())
}

impl Intake<'_> {
    fn take(&mut self, taken: Taken) {
        if !taken.rows.is_empty() {
            self.open -= &taken.rows;
            self.taken.push(taken);
        }
    }

    fn take_withdrawn(&mut self) {
        for (withdrawal, rows) in self.facts.files[self.input].withdrawals {
            self.take(Taken {
                assertion: Some(*withdrawal),
                ..Taken::new(ExclusionReason::RightsBlocked, rows & &self.open)
            });
        }
    }

    fn take_reported(&mut self, cited: &[Cited], outcome: &mut Outcome<'_>) -> Result<()> {
        let (facts, input) = (self.facts, self.input);
        let mut repeated = RecordSet::new();
        for (kind, lines) in facts
            .reported
            .exclusions
            .iter()
            .filter(|(kind, _)| kind.input == input)
        {
            let mut pairs = lines.clone();
            pairs.sort_by_key(|pair| pair.0);
            pairs.dedup_by(|later, first| {
                let again = later.0 == first.0;
                repeated.extend(again.then_some(first.0));
                again
            });
            pairs.retain(|pair| {
                let open = self.open.contains(pair.0);
                repeated.extend((!open).then_some(pair.0));
                open
            });
            if kind.reason == ExclusionReason::Duplicate {
                duplicates::check(facts, kind, &pairs, cited, outcome)?;
            }
            let rows: RecordSet = pairs.iter().map(|pair| pair.0).collect();
            let is_compared = kind.reason == ExclusionReason::Duplicate && kind.assertion.is_none();
            self.take(Taken {
                untested: if is_compared {
                    RecordSet::new()
                } else {
                    rows.clone()
                },
                of: kind.of.map(|of| (of, pairs)),
                assertion: kind.assertion,
                ..Taken::new(kind.reason, rows)
            });
        }
        outcome.fault(
            BlockingSet::IntakePartitionDuplicates,
            facts.files[input].file,
            &repeated,
            "excluded more than once in the step's report",
            "report each excluded record once, with one reason",
        )
    }

    fn take_by_rules(&mut self, rules: &[ExclusionRule], outcome: &mut Outcome<'_>) -> Result<()> {
        let file = &self.facts.files[self.input];
        let mut passing = self.facts.values[self.input].passing.iter();
        for rule in rules {
            let mut taken = match &rule.takes {
                Excluded::Where(_) => {
                    let passing = passing.next().expect("each `where` rule was loaded");
                    // It also bears out a report that gives the same reason.
                    for reported in self.taken.iter_mut().filter(|it| it.reason == rule.reason) {
                        reported.untested -= passing;
                    }
                    Taken::new(rule.reason, passing & &self.open)
                }
                Excluded::Same(fields) => self.same_as_cited(fields),
                Excluded::Near { fields, percent } => {
                    let columns = self.facts.values[self.input].exact(fields);
                    let left = &self.open - self.included;
                    self.duplicates(near::representatives(
                        &columns,
                        &left,
                        self.included,
                        *percent,
                    ))
                }
                Excluded::Rest(most) => {
                    let left = &self.open - self.included;
                    if !most.allows(left.count(), file.given.count()) {
                        return outcome.fault(
                            BlockingSet::IntakePartitionGaps,
                            file.file,
                            &left,
                            &format!("neither cited nor excluded, and more than `rest: {most}` allows"),
                            "find out why the step drops them, then add a rule that says so, or raise `rest`",
                        );
                    }
                    Taken {
                        untested: left.clone(),
                        ..Taken::new(rule.reason, left)
                    }
                }
            };
            taken.note.clone_from(&rule.note);
            taken.rule = Some(rule.takes.to_string());
            self.take(taken);
        }
        outcome.warn_of(
            file.file,
            &(&self.open - self.included),
            "neither cited nor excluded",
            "mend the step if it drops them by mistake; else say why in the step's `excluded`",
        );
        Ok(())
    }

    /// The first cited record with the same values is the representative.
    fn same_as_cited(&self, fields: &[String]) -> Taken {
        let columns = self.facts.values[self.input].exact(fields);
        let cited = (self.included.count(), self.included.iter());
        let index = Index::of(columns.clone(), cited, &RecordSet::new());
        let (open, mut pairs) = (
            Vec::from_iter((&self.open - self.included).iter()),
            Vec::new(),
        );
        for rows in open.chunks(index.batch()) {
            let values_of = |at: usize| columns.iter().map(move |column| column.value(rows[at]));
            let found = rows.iter().zip(index.find_all(rows.len(), values_of));
            pairs.extend(found.filter_map(|(row, group)| Some((*row, group?.first))));
        }
        self.duplicates(pairs)
    }

    fn duplicates(&self, pairs: Vec<(Row, Row)>) -> Taken {
        let rows = pairs.iter().map(|pair| pair.0).collect();
        Taken {
            of: Some((self.input, pairs)),
            ..Taken::new(ExclusionReason::Duplicate, rows)
        }
    }

    fn finish(self, outcome: &mut Outcome<'_>) -> Result<()> {
        let file = self.facts.files[self.input].file;
        let mut excluded = Vec::new();
        for taken in self.taken {
            outcome.warn_of(
                file,
                &(&taken.rows & self.included),
                &format!("both cited and excluded as `{}`", taken.reason),
                "narrow the exclusion, or mend the step so that it leaves them out",
            );
            let of = match taken.of {
                Some((input, pairs)) => Some(Representatives {
                    input: self.facts.files[input].file.id,
                    edges: outcome.table(pairs)?,
                }),
                None => None,
            };
            excluded.push(Exclusion {
                reason: taken.reason,
                rows: outcome.set(&taken.rows)?,
                of,
                assertion: taken.assertion,
                note: taken.note,
                rule: taken.rule,
                unchecked: taken.reason != ExclusionReason::Unused && !taken.untested.is_empty(),
            });
        }
        outcome.account.partitions.push(Partition {
            input: file.id,
            included: outcome.set(self.included)?,
            excluded,
        });
        Ok(())
    }
}
