//! The calendar period that a date falls in. Time zones are not converted.

use std::fmt::Write;

use jiff::civil::{Date, ISOWeekDate, Weekday};

use super::side::Side;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Period {
    Year,
    Quarter,
    Month,
    Week,
    Day,
    Hour,
}

impl Period {
    /// Writes the hour at which the period starts, or else the value as it is.
    pub fn write(self, side: Side, value: &str, out: &mut String) {
        let start = match side {
            Side::Input => self.holding(value),
            Side::Output => self.labelled(value),
        };
        match start {
            Some((date, hour)) => write!(out, "{date}T{hour:02}").expect("a string takes any text"),
            None => out.push_str(value),
        }
    }

    fn holding(self, value: &str) -> Option<(Date, i8)> {
        let (date, time) = leading_date(value)?;
        Some(match self {
            Self::Year => (date.first_of_year(), 0),
            Self::Quarter => (first_of_quarter(date.year(), (date.month() + 2) / 3)?, 0),
            Self::Month => (date.first_of_month(), 0),
            Self::Week => (date.iso_week_date().first_of_week().ok()?.date(), 0),
            Self::Day => (date, 0),
            Self::Hour => (date, leading_hour(time)?.0),
        })
    }

    /// A period goes by its name, such as `2024-Q1`, or by its first instant.
    fn labelled(self, label: &str) -> Option<(Date, i8)> {
        if let Some((date, time)) = leading_date(label) {
            if time.is_empty() || (self == Self::Week && time.starts_with('/')) {
                return Some((date, 0));
            }
            let (hour, rest) = leading_hour(time)?;
            let minutes = rest.split(['Z', '+', '-']).next()?;
            let is_sharp = minutes.chars().all(|letter| ":.0".contains(letter));
            return is_sharp.then_some((date, hour));
        }
        let year = digits(label.get(..4)?)?;
        let rest = label[4..].trim_start_matches(['-', '/', ' ']);
        let date = match self {
            Self::Year if matches!(rest, "" | ".0") => Date::new(year, 1, 1).ok()?,
            Self::Quarter => first_of_quarter(year, digits(rest.strip_prefix('Q')?)?)?,
            Self::Month => Date::new(year, digits(rest)?, 1).ok()?,
            Self::Week => {
                let week = digits(rest.strip_prefix('W').unwrap_or(rest))?;
                ISOWeekDate::new(year, week, Weekday::Monday).ok()?.date()
            }
            Self::Day => Date::new(year, digits(rest.get(..2)?)?, digits(&rest[2..])?).ok()?,
            Self::Year | Self::Hour => return None,
        };
        Some((date, 0))
    }
}

fn digits<T: std::str::FromStr>(text: &str) -> Option<T> {
    let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
    text.parse().ok().filter(|_| is_digits)
}

fn first_of_quarter(year: i16, quarter: i8) -> Option<Date> {
    Date::new(year, quarter.checked_mul(3)? - 2, 1).ok()
}

/// `YYYY-MM-DD` or `YYYY/MM/DD`, and what follows it.
fn leading_date(text: &str) -> Option<(Date, &str)> {
    let (date, rest) = text.split_at_checked(10)?;
    let mut parts = date.split(['-', '/']);
    let mut part = |length| parts.next().filter(|part| part.len() == length);
    let date = Date::new(digits(part(4)?)?, digits(part(2)?)?, digits(part(2)?)?);
    Some((date.ok()?, rest))
}

fn leading_hour(time: &str) -> Option<(i8, &str)> {
    let (hour, rest) = time.strip_prefix(['T', ' '])?.split_at_checked(2)?;
    Some((digits(hour)?, rest))
}
