//! Rounding and division of exact decimals.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::decimal::Decimal;

/// How many more decimals a quotient may need than its dividend has.
const MORE_DECIMALS: i32 = 12;

/// A number above zero, as it is written.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Step {
    text: String,
    digits: i128,
    exponent: i32,
}

#[derive(Clone, Copy)]
pub(super) enum Rounding {
    Floor,
    Ceil,
    Trunc,
    HalfAway,
    HalfEven,
}

impl Step {
    pub fn new(text: &str) -> Option<Self> {
        let (digits, exponent) = Decimal::parse(text)?.scaled()?;
        (digits > 0).then(|| Self {
            text: text.to_owned(),
            digits,
            exponent,
        })
    }

    /// The multiple that a value goes to. `None` if it is no number, or needs over 38 digits.
    pub(super) fn round(&self, way: Rounding, value: &str) -> Option<String> {
        let (digits, exponent) = Decimal::parse(value)?.scaled()?;
        let unit = exponent.min(self.exponent);
        let in_units = |digits: i128, exponent: i32| {
            digits.checked_mul(10_i128.checked_pow((exponent - unit) as u32)?)
        };
        let value = in_units(digits, exponent)?;
        let step = in_units(self.digits, self.exponent)?;
        let (below, left) = (value.div_euclid(step), value.rem_euclid(step));
        let goes_up = match (way, left.cmp(&(step - left))) {
            (Rounding::Floor, _) => false,
            (Rounding::Ceil, _) => left > 0,
            (Rounding::Trunc, _) => left > 0 && value < 0,
            (Rounding::HalfAway, Ordering::Equal) => value > 0,
            (Rounding::HalfEven, Ordering::Equal) => below % 2 != 0,
            (Rounding::HalfAway | Rounding::HalfEven, nearer) => nearer.is_gt(),
        };
        let multiple = (below + i128::from(goes_up)).checked_mul(step)?;
        Some(format!("{multiple}e{unit}"))
    }

    /// `None` also if the quotient does not end.
    pub(super) fn divide(&self, value: &str) -> Option<String> {
        let (digits, exponent) = Decimal::parse(value)?.scaled()?;
        (0..=MORE_DECIMALS).find_map(|more| {
            let digits = digits.checked_mul(10_i128.pow(more as u32))?;
            let exponent = exponent - self.exponent - more;
            (digits % self.digits == 0).then(|| format!("{}e{exponent}", digits / self.digits))
        })
    }
}

impl TryFrom<String> for Step {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::new(&text).ok_or_else(|| format!("`{text}` is not a number above zero"))
    }
}

impl From<Step> for String {
    fn from(step: Step) -> Self {
        step.text
    }
}
