//! The tests of a `where` rule.

use std::cmp::Ordering;
use std::collections::HashSet;

use menba_model::{Code, Error, Result};
use menba_records::Decimal;
use regex::Regex;

use crate::rule::Test;

/// A [`Test`] that is ready for values.
pub enum Filter<'a> {
    Is(&'a str),
    OneOf(HashSet<&'a str>),
    Not(Box<Self>),
    /// The side of the bound that a value must be on.
    Number(Ordering, Decimal<'a>),
    /// A bound that is no number, such as a date, is compared in code-point order.
    Text(Ordering, &'a str),
    Empty(bool),
    Regex(Regex),
}

impl<'a> Filter<'a> {
    pub fn new(test: &'a Test) -> Result<Self> {
        let bounded = |side, bound: &'a str| match Decimal::parse(bound) {
            Some(number) => Self::Number(side, number),
            None => Self::Text(side, bound),
        };
        Ok(match test {
            Test::OneOf(values) if values.len() == 1 => Self::Is(&values[0]),
            Test::OneOf(values) => Self::OneOf(values.iter().map(String::as_str).collect()),
            Test::Not(test) => Self::Not(Box::new(Self::new(test)?)),
            Test::Lt(bound) => bounded(Ordering::Less, bound),
            Test::Gt(bound) => bounded(Ordering::Greater, bound),
            Test::Empty(empty) => Self::Empty(*empty),
            Test::Regex(pattern) => Self::Regex(Regex::new(pattern).map_err(|cause| {
                Error::input(Code::BadRegex, cause.to_string()).caused_by(cause)
            })?),
        })
    }

    pub fn passes(&self, value: Option<&str>) -> bool {
        match (self, value) {
            (Self::Not(filter), _) => !filter.passes(value),
            (Self::Empty(empty), _) => value.is_none_or(str::is_empty) == *empty,
            (_, None) => false,
            (Self::Is(wanted), Some(value)) => value == *wanted,
            (Self::OneOf(wanted), Some(value)) => wanted.contains(value),
            (Self::Number(side, bound), Some(value)) => {
                Decimal::parse(value).is_some_and(|number| number.compare(*bound) == *side)
            }
            // A blank cell is not an early date.
            (Self::Text(side, bound), Some(value)) => {
                !value.is_empty() && value.cmp(bound) == *side
            }
            (Self::Regex(regex), Some(value)) => regex.is_match(value),
        }
    }
}
