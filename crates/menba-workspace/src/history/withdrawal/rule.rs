//! The tests of `--where`.

#![warn(missing_docs)]

use std::fmt;

use menba_model::{Code, Error, Result};
use menba_pipeline::{Filter, Test};
use serde::{Deserialize, Serialize};
use url::Url;

use super::print::{Print, Printer, Role};

const FORMS: &str = "write FIELD=VALUE, or FIELD:TEST=VALUE with one of `host`, `lt`, `gt`, \
                     `regex` and `empty`; `FIELD:not=VALUE` and `FIELD:not:TEST=VALUE` reverse it";

/// Tests that a record must all pass.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rule(Vec<Condition<String>>);

/// `T` is an operand: text, or its fingerprint.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Condition<T> {
    pub field: String,
    negated: bool,
    test: Check<T>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Check<T> {
    OneOf(Vec<T>),
    /// The host of a URL is one of these, or lies under one.
    Host(Vec<T>),
    Readable(Test),
}

impl Rule {
    /// Reads tests such as `lang=tr`, `year:lt=2020` and `url:host=example.org`.
    ///
    /// Several values, or several hosts, for one field are a choice among them.
    pub fn parse(tests: &[impl AsRef<str>]) -> Result<Self> {
        let mut all: Vec<Condition<String>> = Vec::new();
        for text in tests {
            let new = Condition::parse(text.as_ref())?;
            if !all.iter_mut().any(|earlier| earlier.absorb(&new)) {
                all.push(new);
            }
        }
        if all.is_empty() {
            return Err(bad("the rule has no test"));
        }
        Ok(Self(all))
    }

    /// The tests that no fingerprint can stand for, and that are therefore stored as they are.
    pub fn readable(&self) -> Vec<String> {
        let readable = |it: &&Condition<String>| matches!(it.test, Check::Readable(_));
        self.0
            .iter()
            .filter(readable)
            .map(ToString::to_string)
            .collect()
    }

    pub(super) fn seal(&self, printer: &mut Printer) -> Vec<Condition<Print>> {
        let mut prints =
            |operands: &[String]| operands.iter().map(|it| operand(printer, it)).collect();
        let seal = |condition: &Condition<String>| Condition {
            field: condition.field.clone(),
            negated: condition.negated,
            test: match &condition.test {
                Check::OneOf(values) => Check::OneOf(prints(values)),
                Check::Host(hosts) => Check::Host(prints(hosts)),
                Check::Readable(test) => Check::Readable(test.clone()),
            },
        };
        self.0.iter().map(seal).collect()
    }
}

fn bad(message: impl Into<String>) -> Error {
    Error::input(Code::BadRule, message).with_hint(FORMS)
}

fn operand(printer: &mut Printer, text: &str) -> Print {
    printer.of(Role::Operand, [text.as_bytes()])
}

impl Condition<String> {
    fn parse(text: &str) -> Result<Self> {
        let (left, value) = text
            .split_once('=')
            .ok_or_else(|| bad(format!("`{text}` is not a test")))?;
        let (field, name) = left.rsplit_once(':').unwrap_or((left, ""));
        let owned = || value.to_owned();
        let (field, test) = match name {
            "is" => (field, Check::OneOf(vec![owned()])),
            "host" => {
                let host =
                    host_of(value).filter(|host| !host.contains('*') && !host.starts_with('.'));
                let no_host = || bad(format!("`{value}` is not a host such as `example.org`"));
                (field, Check::Host(vec![host.ok_or_else(no_host)?]))
            }
            "lt" => (field, Check::Readable(Test::Lt(owned()))),
            "gt" => (field, Check::Readable(Test::Gt(owned()))),
            "regex" => (field, Check::Readable(Test::Regex(owned()))),
            "empty" => {
                let empty = value
                    .parse()
                    .map_err(|_| bad("`empty` is `true` or `false`"))?;
                (field, Check::Readable(Test::Empty(empty)))
            }
            _ => (left, Check::OneOf(vec![owned()])),
        };
        if let Check::Readable(test) = &test {
            Filter::new(test)?;
        }
        let positive = field.strip_suffix(":not");
        Ok(Self {
            field: positive.unwrap_or(field).into(),
            negated: positive.is_some(),
            test,
        })
    }

    fn absorb(&mut self, other: &Self) -> bool {
        match (&mut self.test, &other.test) {
            (Check::OneOf(ours), Check::OneOf(theirs))
            | (Check::Host(ours), Check::Host(theirs))
                if (&self.field, self.negated) == (&other.field, other.negated) =>
            {
                ours.extend_from_slice(theirs);
                true
            }
            _ => false,
        }
    }
}

impl fmt::Display for Condition<String> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            self.field,
            if self.negated { ":not" } else { "" }
        )?;
        match &self.test {
            Check::OneOf(values) => write!(f, "={}", values.join(", ")),
            Check::Host(hosts) => write!(f, ":host={}", hosts.join(", ")),
            Check::Readable(Test::Lt(bound)) => write!(f, ":lt={bound}"),
            Check::Readable(Test::Gt(bound)) => write!(f, ":gt={bound}"),
            Check::Readable(Test::Regex(pattern)) => write!(f, ":regex={pattern}"),
            Check::Readable(Test::Empty(empty)) => write!(f, ":empty={empty}"),
            Check::Readable(other) => write!(f, " {other:?}"),
        }
    }
}

/// In lower case and in ASCII, with no port. The scheme may be missing.
fn host_of(text: &str) -> Option<String> {
    let text = text.trim();
    let has_scheme = |(scheme, _): &(&str, &str)| !scheme.contains(['/', '?', '#']);
    let rest = text
        .split_once("://")
        .filter(has_scheme)
        .map_or(text, |(_, rest)| rest);
    let url = Url::parse(&format!("http://{rest}")).ok()?;
    Some(url.host_str()?.trim_end_matches('.').to_owned())
}

/// The prints of one value that tests ask for. Rules on one field share them.
#[derive(Default)]
pub(super) struct Operands {
    value: Option<Print>,
    hosts: Option<Vec<Print>>,
}

/// A condition that is ready for records.
pub(super) struct Tester<'a> {
    condition: &'a Condition<Print>,
    filter: Option<Filter<'a>>,
}

impl<'a> Tester<'a> {
    pub fn new(condition: &'a Condition<Print>) -> Result<Self> {
        let filter = match &condition.test {
            Check::Readable(test) => Some(Filter::new(test)?),
            Check::OneOf(_) | Check::Host(_) => None,
        };
        Ok(Self { condition, filter })
    }

    pub fn passes(&self, value: Option<&str>, printer: &mut Printer, known: &mut Operands) -> bool {
        let passes = match (&self.condition.test, value) {
            (Check::Readable(_), _) => self.filter.as_ref().is_some_and(|it| it.passes(value)),
            (_, None) => false,
            (Check::OneOf(wanted), Some(value)) => {
                wanted.contains(known.value.get_or_insert_with(|| operand(printer, value)))
            }
            (Check::Host(wanted), Some(value)) => {
                let hosts = known.hosts.get_or_insert_with(|| {
                    let host = host_of(value).unwrap_or_default();
                    let starts = host.match_indices('.').map(|(dot, _)| dot + 1).chain([0]);
                    starts
                        .map(|start| operand(printer, &host[start..]))
                        .collect()
                });
                hosts.iter().any(|host| wanted.contains(host))
            }
        };
        passes != self.condition.negated
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(tests: &[&str], value: Option<&str>) -> bool {
        let printer = &mut Printer::new(menba_model::Digest::of(b"salt"));
        let sealed = Rule::parse(tests).unwrap().seal(printer);
        let mut testers = sealed.iter().map(|it| Tester::new(it).unwrap());
        testers.all(|it| it.passes(value, printer, &mut Operands::default()))
    }

    #[test]
    fn a_host_takes_its_subdomains_and_no_lookalike() {
        let rule = ["url:host=Bücher.example"];
        for url in [
            "https://bücher.example/a",
            "HTTP://user@WWW.xn--bcher-kva.example.:8080?x",
            "bücher.example/a?to=http://other.example",
            "//bücher.example",
        ] {
            assert!(passes(&rule, Some(url)), "{url}");
        }
        for url in [
            "https://altbücher.example",
            "https://bücher.example.org",
            "https://other.example/bücher.example",
            "https://bücher.example@other.example",
            "",
        ] {
            assert!(!passes(&rule, Some(url)), "{url}");
        }
    }

    #[test]
    fn values_of_one_field_are_a_choice_and_other_tests_add_up() {
        assert!(passes(&["a=x", "a=y=z"], Some("y=z")) && !passes(&["a=x", "a=y"], Some("X")));
        assert!(
            passes(&["a:not=x", "a:not=y"], None) && !passes(&["a:not=x", "a:not=y"], Some("y"))
        );
        let range = ["a:gt=9", "a:lt=100", "a:not:regex=^5"];
        assert!(passes(&range, Some("10")));
        assert!(!passes(&range, Some("50")) && !passes(&range, Some("100")));
        assert!(passes(&["a:empty=true"], None) && !passes(&["a:empty=true"], Some("x")));
        assert_eq!(Rule::parse(&["dc:title=x"]).unwrap().0[0].field, "dc:title");
        assert_eq!(
            Rule::parse(&["a=x", "b:not:lt=3"]).unwrap().readable(),
            ["b:not:lt=3"]
        );
    }

    #[test]
    fn a_malformed_test_is_refused() {
        for test in [
            "a",
            "a:empty=yes",
            "a:regex=(",
            "a:host=",
            "a:host=*.example.org",
        ] {
            assert!(Rule::parse(&[test]).is_err(), "{test}");
        }
    }
}
