//! How a rule's `as` compares an output's value with an input's. No record is changed.

mod arithmetic;
mod decimal;
mod period;
mod side;

use std::fmt::Write;

pub use arithmetic::Step;
pub use decimal::Decimal;
use serde::{Deserialize, Serialize};
pub use side::Side;
use unicode_normalization::UnicodeNormalization;

use self::arithmetic::Rounding;
use self::period::Period;

/// Its serialized form is hashed with a step's rules, and is the form of `menba.yaml`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Comparison {
    Number,
    Trim,
    Casefold,
    Nfc,
    /// Null is empty text.
    Blank,
    /// The number of characters.
    Length,
    Year,
    Quarter,
    Month,
    /// From Monday.
    Week,
    Day,
    Hour,
    /// To a multiple of the step.
    Floor(Step),
    Ceil(Step),
    Trunc(Step),
    /// A half goes away from zero.
    Round(Step),
    RoundEven(Step),
    /// Divided by this.
    Over(Step),
    /// Characters from the first place up to the second, counted from 0.
    Slice(u32, u32),
    /// The text up to the first occurrence of this, or all of it.
    Before(String),
    /// The text after the last occurrence of this, or all of it.
    After(String),
    /// With this text in front and that behind.
    Affix(String, String),
    /// One after another.
    #[serde(untagged)]
    Chain(Vec<Comparison>),
}

impl Comparison {
    /// Appends a form of the value that is the same on both sides if they compare equal. Gives
    /// `false` for null.
    pub fn write(&self, side: Side, value: Option<&str>, out: &mut String) -> bool {
        match (self, value) {
            (Self::Chain(links), _) => {
                let (start, mut is_set) = (out.len(), value.is_some());
                let mut given = String::new();
                out.extend(value);
                for link in links {
                    out[start..].clone_into(&mut given);
                    out.truncate(start);
                    is_set = link.write(side, is_set.then_some(&given), out);
                }
                is_set
            }
            (_, Some(value)) => {
                self.write_text(side, value, out);
                true
            }
            (_, None) => *self == Self::Blank,
        }
    }

    /// What [`write`](Self::write) appends.
    pub fn form(&self, side: Side, value: Option<&str>) -> Option<String> {
        let mut form = String::new();
        self.write(side, value, &mut form).then_some(form)
    }

    /// Whether the output's value copies the input's. A null copies a null.
    pub fn holds(&self, output: Option<&str>, input: Option<&str>) -> bool {
        self.form(Side::Output, output) == self.form(Side::Input, input)
    }

    /// A value that is not of the expected kind, such as text for `floor`, stays as it is.
    fn write_text(&self, side: Side, value: &str, out: &mut String) {
        let is_input = side == Side::Input;
        let rounded = |way, step: &Step| step.round(way, value);
        let computed = match self {
            Self::Trim => return out.push_str(value.trim()),
            Self::Nfc if value.is_ascii() => return out.push_str(value),
            Self::Nfc => return out.extend(value.nfc()),
            Self::Casefold if value.is_ascii() => {
                return out.extend(value.chars().map(|letter| letter.to_ascii_lowercase()));
            }
            Self::Casefold => {
                return out.extend(caseless::Caseless::default_case_fold(value.chars()));
            }
            Self::Year => return Period::Year.write(side, value, out),
            Self::Quarter => return Period::Quarter.write(side, value, out),
            Self::Month => return Period::Month.write(side, value, out),
            Self::Week => return Period::Week.write(side, value, out),
            Self::Day => return Period::Day.write(side, value, out),
            Self::Hour => return Period::Hour.write(side, value, out),
            Self::Slice(from, to) if is_input => {
                return out.extend(value.chars().take(*to as usize).skip(*from as usize));
            }
            Self::Before(mark) if is_input => {
                return out.push_str(value.split_once(mark).map_or(value, |parts| parts.0));
            }
            Self::After(mark) if is_input => {
                return out.push_str(value.rsplit_once(mark).map_or(value, |parts| parts.1));
            }
            Self::Affix(front, back) if is_input => return out.extend([front, value, back]),
            Self::Slice(..)
            | Self::Before(_)
            | Self::After(_)
            | Self::Affix(..)
            | Self::Blank
            | Self::Chain(_) => return out.push_str(value),
            _ if !is_input => None,
            Self::Number => None,
            Self::Length => Some(value.chars().count().to_string()),
            Self::Floor(step) => rounded(Rounding::Floor, step),
            Self::Ceil(step) => rounded(Rounding::Ceil, step),
            Self::Trunc(step) => rounded(Rounding::Trunc, step),
            Self::Round(step) => rounded(Rounding::HalfAway, step),
            Self::RoundEven(step) => rounded(Rounding::HalfEven, step),
            Self::Over(step) => step.divide(value),
        };
        // A number's form is itself a number, so no other text has it.
        match Decimal::parse(computed.as_deref().unwrap_or(value)) {
            Some(number) => write!(out, "{number}").expect("writing to a string cannot fail"),
            None => out.push_str(value),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each line has a comparison, an input, outputs that it holds for, and outputs that it fails.
    const CASES: &str = r#"
        "number" | 7 | 7.0,007,0.7e1 | 7.1,seven,
        "trim" | a | a | b
        "casefold" | Straße | STRASSE | strase
        "casefold" | Ab | aB | ac
        "length" | göl | 3,3.0 | 4,göl
        "year" | 2024-03-09T10:00:00Z | 2024,2024.0,2024-01-01,2024-01-01 00:00:00 | 2023,2024-03
        "quarter" | 2024-05-09 | 2024Q2,2024-Q2,2024-04-01 | 2024Q1,2024-05-01
        "month" | 2024/03/09 | 2024-03,202403,2024-03-01T00:00:00 | 2024-04,2024-03-09,2024
        "week" | 2021-01-03 | 2020-W53,2020-12-28,2020-12-28/2021-01-03 | 2021-W01,2021-01-03
        "day" | 2024-03-09 23:59 | 2024-03-09,20240309 | 2024-03-10,2024-03-09 23:59
        "hour" | 2024-03-09T07:59:01 | 2024-03-09 07,2024-03-09T07:00:00 | 2024-03-09 07:59
        "month" | soon | soon | 2024-03
        {"floor":"10"} | -0.5 | -10,-10.0 | 0,-0.5
        {"floor":"0.1"} | 0.3 | 0.3 | 0.2
        {"ceil":"10"} | 41 | 50 | 40
        {"trunc":"10"} | -19 | -10 | -20
        {"round":"0.01"} | -2.675 | -2.68 | -2.67
        {"round_even":"1"} | 2.5 | 2 | 3
        {"round_even":"1"} | 3.5 | 4 | 3
        {"over":"1000"} | 373 | 0.373 | 373
        {"over":"3"} | 1 | 1 | 0.3333333333333333
        {"floor":"10"} | 1e400 | 1e400 | 0
        [{"floor":"60"},{"over":"60"}] | 125 | 2 | 120
        {"slice":[1,3]} | göller | öl | göl,öll
        [{"slice":[0,1]},"casefold"] | ada | A | Ad
        {"before":"-"} | TR-34-x | TR | TR-34
        {"after":"@"} | a@b@c | c | b@c
        {"after":"@"} | none | none | ,
        {"affix":["r/",".html"]} | 7 | r/7.html | 7,r/7"#;

    #[test]
    fn each_comparison_holds_for_its_forms_and_no_others() {
        for line in CASES.lines().skip(1) {
            let [written, input, equal, other] = line.trim().split(" | ").collect::<Vec<_>>()[..]
            else {
                panic!("{line}");
            };
            let comparison: Comparison = serde_json::from_str(written).unwrap();
            assert_eq!(serde_json::to_string(&comparison).unwrap(), written);
            for (outputs, expected) in [(equal, true), (other, false)] {
                for output in outputs.split(',') {
                    let holds = comparison.holds(Some(output), Some(input));
                    assert_eq!(holds, expected, "{written}: `{output}` from `{input}`");
                }
            }
        }
    }

    #[test]
    fn only_blank_takes_null_for_empty_text() {
        assert!(Comparison::Blank.holds(Some(""), None));
        assert!(!Comparison::Number.holds(Some(""), None));
        assert!(Comparison::Number.holds(None, None));
        let both = Comparison::Chain(vec![Comparison::Blank, Comparison::Number]);
        assert!(both.holds(None, Some("")) && both.holds(Some("1.0"), Some("1")));
    }

    #[test]
    fn a_step_is_a_positive_number() {
        for bad in ["0", "-1", "ten", "1e400"] {
            assert!(Step::new(bad).is_none(), "{bad}");
        }
    }
}
