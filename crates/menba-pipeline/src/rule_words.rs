//! A rule of exclusion, in words for a reader who has not seen `menba.yaml`.

use std::fmt;

use crate::rule::{Excluded, Test};

/// A long list would be stored with each run.
const LISTED_VALUES: usize = 5;

impl fmt::Display for Excluded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Where(tests) => {
                let each =
                    |(field, test): &(String, Test)| format!("`{field}` {}", words(test, ""));
                f.write_str(&Vec::from_iter(tests.iter().map(each)).join(" and "))
            }
            Self::Same(fields) => write!(f, "a kept record has the same `{}`", fields.join("`, `")),
            Self::Near { fields, percent } => {
                let fields = fields.join("`, `");
                write!(f, "a kept record is {percent}% or more alike in `{fields}`")
            }
            Self::Rest(most) => write!(f, "it is among the rest, of at most {most}"),
        }
    }
}

fn words(test: &Test, not: &str) -> String {
    let opposite = if not.is_empty() { "not " } else { "" };
    match test {
        Test::OneOf(values) => {
            let (listed, rest) = values.split_at(values.len().min(LISTED_VALUES));
            let more = (!rest.is_empty()).then(|| format!(" or one of {} more", rest.len()));
            format!(
                "is {not}`{}`{}",
                listed.join("` or `"),
                more.unwrap_or_default()
            )
        }
        Test::Not(test) => words(test, opposite),
        Test::Lt(bound) => format!("is {not}below {bound}"),
        Test::Gt(bound) => format!("is {not}above {bound}"),
        Test::Empty(true) => format!("is {not}empty"),
        Test::Empty(false) => format!("is {opposite}empty"),
        Test::Regex(pattern) => format!("is {not}matched by `{pattern}`"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn negations_read_rightly() {
        let not = |test| Test::Not(Box::new(test));
        let rule = Excluded::Where(vec![
            ("a".into(), not(Test::OneOf(vec!["x".into(), "y".into()]))),
            ("b".into(), not(Test::Empty(false))),
        ]);
        assert_eq!(rule.to_string(), "`a` is not `x` or `y` and `b` is empty");
    }
}
