//! Decimal numbers, compared exactly as they are written. No value passes through a float.

use std::cmp::Ordering;
use std::fmt;

/// The number `0.DIGITS × 10^exponent`, whose digits neither start nor end in zero.
#[derive(Debug, Clone, Copy)]
pub struct Decimal<'a> {
    /// How it compares with zero.
    sign: Ordering,
    /// The digits before and after the point.
    digits: [&'a str; 2],
    exponent: i128,
}

impl<'a> Decimal<'a> {
    /// Takes `7`, `+7.`, `-.5` and `1E-3`; no white space, separator, infinity or NaN.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (sign, unsigned) = match text.strip_prefix('-') {
            Some(rest) => (Ordering::Less, rest),
            None => (Ordering::Greater, text.strip_prefix('+').unwrap_or(text)),
        };
        let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, exponent.parse::<i64>().ok()?),
            None => (unsigned, 0),
        };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let mut written = whole.bytes().chain(fraction.bytes()).peekable();
        if written.peek().is_none() || !written.all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let whole = whole.trim_start_matches('0');
        let fraction = fraction.trim_end_matches('0');
        let (sign, digits, point) = match (whole, fraction) {
            ("", "") => (Ordering::Equal, ["", ""], -i128::from(exponent)),
            ("", _) => {
                let digits = fraction.trim_start_matches('0');
                (
                    sign,
                    ["", digits],
                    digits.len() as i128 - fraction.len() as i128,
                )
            }
            (_, "") => (sign, [whole.trim_end_matches('0'), ""], whole.len() as i128),
            _ => (sign, [whole, fraction], whole.len() as i128),
        };
        Some(Self {
            sign,
            digits,
            exponent: point + i128::from(exponent),
        })
    }

    /// As a whole number and a power of ten, if it has at most 30 digits on each side of the point.
    pub(super) fn scaled(self) -> Option<(i128, i32)> {
        let mut digits = self.digits.into_iter().flat_map(str::bytes);
        let count = digits.clone().count() as i128;
        let whole = digits.try_fold(0_i128, |all, digit| {
            all.checked_mul(10)?.checked_add((digit - b'0').into())
        })?;
        let exponent = self.exponent - count;
        let whole = if self.sign.is_lt() { -whole } else { whole };
        (self.exponent <= 30 && exponent >= -30).then_some((whole, exponent as i32))
    }

    pub fn compare(self, other: Self) -> Ordering {
        let digits = |number: Self| number.digits.into_iter().flat_map(str::bytes);
        let size = self.exponent.cmp(&other.exponent);
        let size = size.then_with(|| digits(self).cmp(digits(other)));
        match self.sign {
            Ordering::Less => self.sign.cmp(&other.sign).then(size.reverse()),
            Ordering::Equal | Ordering::Greater => self.sign.cmp(&other.sign).then(size),
        }
    }
}

/// The one spelling of its value.
impl fmt::Display for Decimal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.sign.is_lt() { "-" } else { "" };
        let [whole, fraction] = self.digits;
        write!(f, "{sign}0.{whole}{fraction}e{}", self.exponent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_value_are_equal_and_values_are_ordered() {
        let rising = [
            "-1e3 -1000.0",
            "-7.5 -75e-1",
            "-0.001 -.1e-2",
            "0 -0 0.00 0e9 +.0",
            "1e-400",
            "0.05 5E-2",
            "0.1 .10",
            "0.10000000000000001",
            "7 7.0 007 7. 0.7e1 70e-1",
            "10.01 1001e-2",
            "100 1e+2",
            "9007199254740992",
            "9007199254740993",
        ];
        let spellings = |(rank, line): (usize, &'static str)| {
            line.split(' ')
                .map(move |text| (rank, Decimal::parse(text).unwrap()))
        };
        let numbers: Vec<_> = rising.into_iter().enumerate().flat_map(spellings).collect();
        for (rank, a) in &numbers {
            for (other_rank, b) in &numbers {
                assert_eq!(a.compare(*b), rank.cmp(other_rank), "{a} {b}");
                assert_eq!(a.to_string() == b.to_string(), rank == other_rank);
            }
        }
    }

    #[test]
    fn other_text_is_no_number() {
        for text in "|.|-|e1|1e| 1|1,000|1.2.3|NaN|inf|--1|0x1|٣|1e99999999999999999999".split('|')
        {
            assert!(Decimal::parse(text).is_none(), "{text}");
        }
    }
}
