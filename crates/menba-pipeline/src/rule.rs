//! A step's `from` and `excluded` rules. Their serialized form is hashed.

use menba_model::vocabulary::{ExclusionReason, Role};
use menba_model::{Result, vocabulary};
use menba_records::Comparison;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::comparison;
use crate::keys::keys;
use crate::shapes::{defined, flag, list_of, map_of, text, words};
use crate::yaml::{Fields, Node};

keys! {
    FROM_RULE of "a `from` rule";
    "match": map_of(text()),
        "Output fields, each with the input field that it equals.";
    "via": text(),
        "Another input, whose cited records have the fields that `match` looks up.";
    "by": words(&["position", "reported", "experiment"]),
        "Record n from record n, as the step reports, or as reruns show.";
    "many": words(Many::ALL),
        "Which of several hits a record cites.";
    "optional": flag(),
        "Whether a record may have no hit.";
    "copies": map_of(text()),
        "Output fields, each with the field of a cited record that it must equal.";
    "spans": map_of(text()),
        "Output fields, each with the field of a cited record in which its text must occur.";
    "role": words(&["direct_source", "boundary_basis"]),
        "By default, `direct_source`.";
    "as": map_of(comparison::shape()),
        "How to compare an output field. By default, as exact text.";
}

keys! {
    EXCLUSION of "an `excluded` rule", requires ["reason"];
    "reason": words(ExclusionReason::ALL),
        "Why the records are left out.";
    "where": map_of(test_shape()),
        "By field, the tests that the records pass.";
    "same": list_of(text()),
        "The fields in which a duplicate equals a cited record.";
    "near": list_of(text()),
        "The fields in which a duplicate has most of the words of a cited record.";
    "similarity": text(),
        "With `near`: the least share of pairs of words in common. By default, `50%`.";
    "rest": text(),
        "All that is left, up to a count or a share such as `20%`.";
    "note": text(),
        "A private remark.";
}

keys! {
    TEST of "a test";
    "not": test_shape(),
        "A test that the value fails.";
    "lt": text(),
        "The value is less than this.";
    "gt": text(),
        "The value is greater than this.";
    "empty": flag(),
        "Whether the value is empty.";
    "regex": text(),
        "A regular expression, not anchored.";
}

fn test_shape() -> serde_json::Value {
    json!({ "anyOf": [text(), { "type": "array", "items": text() }, defined("test")] })
}

/// How the records of an output depend on one input.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FromRule {
    Records(RecordRule),
    Whole,
    None,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct RecordRule {
    pub by: Selector,
    /// Pairs of an output field and an input field.
    pub copies: Vec<(String, String)>,
    /// Pairs of an output field and the input field that it is a part of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub spans: Vec<(String, String)>,
    /// `direct_source` or `boundary_basis`.
    pub role: Role,
    /// `as`, by output field. Each field is in `match` or `copies`.
    pub comparisons: Vec<(String, Comparison)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Selector {
    Match {
        /// Another input of the output, which has a record rule. No chain of these is a circle.
        #[serde(skip_serializing_if = "Option::is_none")]
        via: Option<String>,
        /// Pairs of a field of the output, or of `via`, and an input field; at least one.
        fields: Vec<(String, String)>,
        many: Option<Many>,
        optional: bool,
    },
    Position,
    Reported,
    Experiment,
}

vocabulary! {
    /// Which of several hits a record cites.
    Many { All = "all", First = "first", Last = "last" }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ExclusionRule {
    pub reason: ExclusionReason,
    pub takes: Excluded,
    pub note: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Excluded {
    /// Records that pass every test. A field may have several. The reason is never `duplicate`.
    Where(Vec<(String, Test)>),
    /// The reason is `duplicate`.
    Same(Vec<String>),
    /// The reason is `duplicate`.
    Near { fields: Vec<String>, percent: u8 },
    /// The last rule of its input. The reason is never `duplicate`.
    Rest(Rest),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    OneOf(Vec<String>),
    Not(Box<Test>),
    /// The bound as it is written.
    Lt(String),
    Gt(String),
    Empty(bool),
    /// Known to compile.
    Regex(String),
}

/// The most that a `rest` rule may take.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rest {
    Records(u64),
    /// Of the input's records: `20%` is 200,000.
    PerMillion(u32),
}

/// How similar a near-duplicate is, unless its rule says otherwise.
pub const NEAR_PERCENT: u8 = 50;

const MILLION: u32 = 1_000_000;

impl Rest {
    /// Whether `left` records of an input of `total` are within the bound.
    pub fn allows(self, left: u64, total: u64) -> bool {
        match self {
            Self::Records(most) => left <= most,
            Self::PerMillion(share) => {
                u128::from(left) * u128::from(MILLION) <= u128::from(total) * u128::from(share)
            }
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let Some(percent) = text.strip_suffix('%') else {
            return text.parse().ok().map(Self::Records);
        };
        let percent = percent.trim_end();
        let (whole, fraction) = percent.split_once('.').unwrap_or((percent, ""));
        let share: u32 = format!("{whole}{fraction:0<4}").parse().ok()?;
        (!whole.is_empty() && fraction.len() <= 4 && share <= MILLION)
            .then_some(Self::PerMillion(share))
    }
}

impl std::fmt::Display for Rest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Records(most) => write!(f, "{most}"),
            Self::PerMillion(share) => write!(f, "{}%", f64::from(*share) / 10_000.0),
        }
    }
}

impl FromRule {
    pub(crate) fn read(node: &Node, input_named: impl Fn(&Node) -> Result<String>) -> Result<Self> {
        const FORMS: &str = "write `{ match: { OUT: IN } }`, `{ by: position }`, `{ by: reported }`, `{ by: experiment }`, `whole` or `none`";
        if node.is("whole") {
            return Ok(Self::Whole);
        } else if node.is("none") {
            return Ok(Self::None);
        } else if !node.is_map() {
            return Err(node.error("this is not a `from` rule", FORMS));
        }
        let fields = node.fields(&FROM_RULE)?;
        let by = match (fields.get("match"), fields.get("by")) {
            (Some(pairs), None) => Selector::Match {
                via: fields.read("via", input_named)?,
                fields: field_pairs(pairs)?,
                many: fields.read("many", |node| node.word(Many::ALL))?,
                optional: fields.read("optional", Node::flag)?.unwrap_or(false),
            },
            (None, Some(by)) => {
                fields.refuse(&["via", "many", "optional"], "belongs to a `match` rule")?;
                match by.word(&["position", "reported", "experiment"])? {
                    "position" => Selector::Position,
                    "experiment" => Selector::Experiment,
                    _ => Selector::Reported,
                }
            }
            _ => {
                return Err(
                    node.error("a `from` rule needs exactly one of `match` and `by`", FORMS)
                );
            }
        };
        let mut rule = RecordRule {
            by,
            copies: fields.read("copies", field_pairs)?.unwrap_or_default(),
            spans: fields.read("spans", field_pairs)?.unwrap_or_default(),
            role: fields
                .read("role", |node| {
                    node.word(&[Role::DirectSource, Role::BoundaryBasis])
                })?
                .unwrap_or(Role::DirectSource),
            comparisons: Vec::new(),
        };
        for (field, value) in fields.entries("as")? {
            let name = field.string()?;
            if !rule.compares(&name) {
                return Err(field.error(
                    format!("`as` names `{name}`, which this rule does not compare"),
                    "name an output field that is in the rule's `match` or `copies`",
                ));
            }
            rule.comparisons.push((name, comparison::read(value)?));
        }
        Ok(Self::Records(rule))
    }
}

impl RecordRule {
    /// The pairs of its `match`, if it has one.
    pub fn matched(&self) -> &[(String, String)] {
        match &self.by {
            Selector::Match { fields, .. } => fields,
            _ => &[],
        }
    }

    pub fn via(&self) -> Option<&str> {
        match &self.by {
            Selector::Match { via, .. } => via.as_deref(),
            _ => None,
        }
    }

    fn compares(&self, name: &str) -> bool {
        let mut pairs = self.matched().iter().chain(&self.copies);
        pairs.any(|(field, _)| field == name)
    }
}

fn field_pairs(node: &Node) -> Result<Vec<(String, String)>> {
    if !node.is_map() || node.entries()?.is_empty() {
        return Err(node.error(
            "pairs of fields are expected here",
            "write `{ OUTPUT_FIELD: INPUT_FIELD }`",
        ));
    }
    let pair = |(output, input): &(Node, Node)| Ok((output.string()?, input.string()?));
    node.entries()?.iter().map(pair).collect()
}

impl ExclusionRule {
    /// Reads the rules of one input.
    pub(crate) fn read_all(node: &Node) -> Result<Vec<Self>> {
        let mut rules: Vec<Self> = Vec::new();
        for item in node.items() {
            if let Some(Self {
                takes: Excluded::Rest(_),
                ..
            }) = rules.last()
            {
                return Err(item.error(
                    "this rule comes after `rest`, which leaves nothing for it",
                    "move the `rest` rule to the end of the list",
                ));
            }
            rules.push(Self::read(item)?);
        }
        Ok(rules)
    }

    fn read(node: &Node) -> Result<Self> {
        let fields = node.fields(&EXCLUSION)?;
        let reason = fields.require("reason")?.word(ExclusionReason::ALL)?;
        let takes = read_excluded(node, &fields)?;
        if (reason == ExclusionReason::Duplicate)
            != matches!(takes, Excluded::Same(_) | Excluded::Near { .. })
        {
            return Err(node.error(
                "`duplicate` and `same` go together (or `near`), since a duplicate needs a representative",
                "write `{ reason: duplicate, same: [FIELD] }`, or have the step report its duplicates",
            ));
        }
        let note = fields.read("note", Node::string)?;
        Ok(Self {
            reason,
            takes,
            note,
        })
    }
}

fn read_excluded(node: &Node, fields: &Fields<'_>) -> Result<Excluded> {
    if let Some(near) = fields.get("near") {
        fields.refuse(&["where", "same", "rest"], "does not go with `near`")?;
        return Ok(Excluded::Near {
            fields: near.field_names()?,
            percent: fields
                .read("similarity", read_percent)?
                .unwrap_or(NEAR_PERCENT),
        });
    }
    fields.refuse(&["similarity"], "belongs to a `near` rule")?;
    match (fields.get("where"), fields.get("same"), fields.get("rest")) {
        (Some(tests), None, None) => {
            let mut all = Vec::new();
            for (field, test) in tests.entries()? {
                let field = field.string()?;
                all.extend(read_tests(test)?.into_iter().map(|test| (field.clone(), test)));
            }
            if all.is_empty() {
                return Err(tests.error("`where` has no test", "write `where: { FIELD: VALUE }`"));
            }
            Ok(Excluded::Where(all))
        }
        (None, Some(same), None) => Ok(Excluded::Same(same.field_names()?)),
        (None, None, Some(rest)) => Rest::parse(rest.text()?).map(Excluded::Rest).ok_or_else(|| {
            rest.error(
                "`rest` is neither a count nor a share",
                "write a count such as `5`, or a share from `0%` to `100%` with at most four decimals",
            )
        }),
        _ => Err(node.error(
            "an `excluded` rule needs exactly one of `where`, `same`, `near` and `rest`",
            "write one rule for each",
        )),
    }
}

fn read_percent(node: &Node) -> Result<u8> {
    let percent = node
        .text()?
        .strip_suffix('%')
        .and_then(|it| it.parse().ok());
    percent.filter(|it| (10..=100).contains(it)).ok_or_else(|| {
        node.error(
            "`similarity` is not a share",
            "write a whole share from `10%` to `100%`",
        )
    })
}

/// `{ gt: 1, lt: 9 }` is two tests of one field.
fn read_tests(node: &Node) -> Result<Vec<Test>> {
    const FORMS: &str =
        "write a value, a list of values, or one of `not`, `lt`, `gt`, `empty` and `regex`";
    if !node.is_map() {
        let values = node
            .items()
            .iter()
            .map(|value| Ok(value.text()?.to_owned()));
        let values = values.collect::<Result<Vec<_>>>()?;
        if values.is_empty() {
            return Err(node.error("the test has no value", FORMS));
        }
        return Ok(vec![Test::OneOf(values)]);
    }
    let fields = node.fields(&TEST)?;
    let tests = [
        fields.read("not", |inner| {
            match <[Test; 1]>::try_from(read_tests(inner)?) {
                Ok([test]) => Ok(Test::Not(Box::new(test))),
                Err(_) => Err(inner.error("`not` takes one test", "write one rule for each test")),
            }
        })?,
        fields.read("lt", Node::string)?.map(Test::Lt),
        fields.read("gt", Node::string)?.map(Test::Gt),
        fields.read("empty", Node::flag)?.map(Test::Empty),
        fields.read("regex", read_regex)?,
    ];
    let tests: Vec<Test> = tests.into_iter().flatten().collect();
    if tests.is_empty() {
        return Err(node.error("the test is empty", FORMS));
    }
    Ok(tests)
}

fn read_regex(node: &Node) -> Result<Test> {
    let pattern = node.string()?;
    match regex::Regex::new(&pattern) {
        Ok(_) => Ok(Test::Regex(pattern)),
        Err(cause) => {
            let cause = cause.to_string();
            let cause = cause
                .lines()
                .last()
                .unwrap_or_default()
                .trim_start_matches("error: ");
            Err(node.error(
                format!("`{pattern}` is not a regular expression: {cause}"),
                "use the syntax of Rust's `regex` crate, in single quotes",
            ))
        }
    }
}
