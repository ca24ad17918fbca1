//! What a trial found, and how it is told to the owner.

use std::collections::BTreeMap;

use menba_closure::Finding;
use menba_closure::graph::{Trial, Untested};
use menba_model::vocabulary::BlockingSet;
use menba_records::{RecordSet, Row};
use serde::{Deserialize, Serialize};

use super::claim::Claim;
use crate::outcome::quoted;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Tried {
        /// For each input that is not cited as a whole.
        inputs: BTreeMap<String, Trial>,
        /// Whether two reruns gave the same records in another order.
        reorders: bool,
    },
    Contradicted(Contradiction),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contradiction {
    pub by: Refutation,
    /// The sampled records of the output that show it.
    pub rows: Vec<Row>,
    /// Every field that changed in them.
    pub fields: Vec<String>,
    /// A few of the changes.
    pub changes: Vec<Change>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refutation {
    /// On only the records that they cite, they come out otherwise.
    UncitedRecords {
        /// The inputs that are said to give nothing.
        left_out: Vec<String>,
    },
    /// They change with this record, which is said to be excluded.
    ExcludedRecord { input: String, row: Row },
    /// They come out although nothing that they cite in these inputs is given.
    MadeElsewhere { inputs: Vec<String> },
    /// They vanish when only this input, which is said to give nothing, is left out.
    NeedsInput { input: String },
    /// The same records gave the step two answers.
    TwoAnswers,
}

/// One field of one record, in the recorded run and in a rerun. Long values are cut.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub row: Row,
    pub field: String,
    pub recorded: String,
    pub rerun: String,
}

impl Verdict {
    pub(super) fn for_each_input(claim: &Claim, trial: Trial) -> Self {
        let inputs = claim.cites.iter().map(|(input, _)| (input.clone(), trial));
        Self::Tried {
            inputs: inputs.collect(),
            reorders: false,
        }
    }

    pub fn is_confirmed(&self) -> bool {
        matches!(self, Self::Tried { inputs, .. } if inputs.values().all(|it| it.why().is_none()))
    }

    /// The fields that contradict the claim, if naming them in `context` would mend it.
    pub fn context_needed(&self) -> &[String] {
        match self {
            Self::Contradicted(found) if found.by != Refutation::TwoAnswers => &found.fields,
            Self::Contradicted(_) | Self::Tried { .. } => &[],
        }
    }

    pub fn is_nondeterministic(&self) -> bool {
        matches!(self, Self::Contradicted(found) if found.by == Refutation::TwoAnswers)
    }

    /// Why the claim is not confirmed, with no value of a record.
    pub fn reason(&self) -> Option<String> {
        match self {
            Self::Tried { inputs, .. } => {
                let why = inputs.values().find_map(|trial| trial.why());
                why.map(|why| why.explain().to_owned())
            }
            Self::Contradicted(found) => Some(found.cause("a record", None)),
        }
    }

    /// What it says of the link to one input.
    pub fn on(&self, input: &str) -> Option<Trial> {
        match self {
            Self::Tried { inputs, .. } => inputs.get(input).copied(),
            Self::Contradicted(_) => Some(Trial::untested(Untested::Contradicted)),
        }
    }
}

impl Contradiction {
    /// `context` is what the output names already.
    pub fn findings(
        &self,
        step: &str,
        output: &str,
        context: &[String],
        shows_values: bool,
    ) -> Vec<Finding> {
        let cure = self.cure(step, output, context);
        let finding = |set, file: &str, rows: RecordSet, cause| {
            Finding::new(set, cause, &cure)
                .in_file(file)
                .with_rows(rows)
        };
        let mut changes = self.changes.iter().filter(|_| shows_values);
        let set = match &self.by {
            Refutation::ExcludedRecord { input, row } => {
                let changed = self.rows.first().copied().unwrap_or_default();
                let cause = self.cause(&format!("row {changed} of `{output}`"), changes.next());
                let rows = RecordSet::from_iter([*row]);
                return vec![finding(
                    BlockingSet::IntakePartitionOverlaps,
                    input,
                    rows,
                    cause,
                )];
            }
            Refutation::TwoAnswers => BlockingSet::IncompleteRuns,
            Refutation::UncitedRecords { .. }
            | Refutation::MadeElsewhere { .. }
            | Refutation::NeedsInput { .. } => BlockingSet::MissingSupport,
        };
        let mut left: RecordSet = self.rows.iter().copied().collect();
        let mut findings = Vec::new();
        for change in changes {
            left.remove(change.row);
            let rows = RecordSet::from_iter([change.row]);
            findings.push(finding(set, output, rows, self.cause("it", Some(change))));
        }
        if findings.is_empty() || !left.is_empty() {
            findings.push(finding(set, output, left, self.cause("it", None)));
        }
        findings
    }

    fn cause(&self, record: &str, change: Option<&Change>) -> String {
        let difference = match change {
            Some(change) => format!(
                "`{}` is {:?}, not {:?}",
                change.field, change.rerun, change.recorded
            ),
            None => format!("{} came out otherwise", quoted(&self.fields)),
        };
        match &self.by {
            Refutation::UncitedRecords { left_out } => {
                let without = match left_out.is_empty() {
                    true => String::new(),
                    false => format!(" and with nothing of {}", quoted(left_out)),
                };
                format!(
                    "{record} depends on records that it does not cite: rerun on the cited records{without}, {difference}"
                )
            }
            Refutation::ExcludedRecord { .. } => format!(
                "an excluded record changes {record}: in a rerun that differs by only that record, {difference}"
            ),
            Refutation::MadeElsewhere { inputs } => format!(
                "{record} comes from somewhere else: a rerun gave it with none of the records that it cites in {}",
                quoted(inputs)
            ),
            Refutation::NeedsInput { input } => format!(
                "{record} depends on `{input}`, whose rule is `none`: a rerun that lacked only that input did not give it"
            ),
            Refutation::TwoAnswers if self.fields.is_empty() => {
                "the step is not deterministic: two runs on the same records gave different records"
                    .to_owned()
            }
            Refutation::TwoAnswers => {
                format!("the step is not deterministic: rerun on the same records, {difference}")
            }
        }
    }

    fn cure(&self, step: &str, output: &str, context: &[String]) -> String {
        let fields = context.iter().chain(&self.fields);
        let fields: Vec<String> = fields.map(|field| yaml_word(field)).collect();
        let or_context = format!(
            "if it is meant to depend on the other records, as a rank does, add `context: [{}]` to `{output}`",
            fields.join(", ")
        );
        match &self.by {
            Refutation::UncitedRecords { .. } => {
                format!("mend the script or the `from` rule; {or_context}")
            }
            Refutation::ExcludedRecord { .. } => {
                format!(
                    "have the script leave the record out, or have `from` cite it; {or_context}"
                )
            }
            Refutation::MadeElsewhere { .. } => {
                "mend the script or the `from` rule; `menba learn --replace` finds the rule".into()
            }
            Refutation::NeedsInput { input } => {
                format!("give `{input}` a `match`, `by` or `whole` rule in `{output}`")
            }
            Refutation::TwoAnswers => format!(
                "seed its random numbers and keep the clock out of its outputs, or add `deterministic: false` to the step `{step}`"
            ),
        }
    }
}

/// A name as an item of a YAML list in brackets.
fn yaml_word(name: &str) -> String {
    let is_plain = name.starts_with(char::is_alphabetic)
        && name.chars().all(|it| it.is_alphanumeric() || it == '_');
    match is_plain {
        true => name.to_owned(),
        false => serde_json::Value::from(name).to_string(),
    }
}
