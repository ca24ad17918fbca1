//! The text of typed values, which SQLite and Parquet share.

use std::fmt::{LowerExp, Write};

/// Which of two spellings that are equally short and equally near.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tie {
    Even,
    Up,
}

/// Appends the shortest text that reads back as the same number, spelled as Python spells it.
/// Says whether that text is a JSON number.
pub(crate) fn write_float<F: LowerExp + Into<f64> + ryu::Float>(
    number: F,
    tie: Tie,
    out: &mut String,
) -> bool {
    let wide: f64 = number.into();
    if !wide.is_finite() {
        out.push_str(match wide {
            f64::INFINITY => "Infinity",
            f64::NEG_INFINITY => "-Infinity",
            _ => "NaN",
        });
        return false;
    }
    let mut scientific = format!("{number:e}");
    let end = scientific.find('e').expect("`{:e}` has an exponent");
    // Rust takes the upper spelling of a tie, so only an odd last digit can differ from Ryu's.
    if tie == Tie::Even && scientific.as_bytes()[end - 1] % 2 == 1 {
        let mut buffer = ryu::Buffer::new();
        let even = buffer
            .format_finite(number)
            .split('e')
            .next()
            .unwrap_or_default();
        let digits = even.trim_end_matches(['0', '.']);
        scientific.replace_range(end - 1..end, &digits[digits.len() - 1..]);
    }
    let (mantissa, exponent) = scientific.split_once('e').expect("`{:e}` has an exponent");
    let exponent: i32 = exponent.parse().expect("an exponent is an integer");
    if !(-4..16).contains(&exponent) {
        write!(out, "{mantissa}e{exponent:+03}").expect("writing to a string cannot fail");
        return true;
    }
    let digits = mantissa.replace('.', "");
    let scale = digits.trim_start_matches('-').len() as i32 - 1 - exponent;
    write_decimal(&digits, scale, out);
    if scale <= 0 {
        out.push_str(".0");
    }
    true
}

/// Appends `integer × 10^-scale`, with exactly `scale` digits after the point.
pub(crate) fn write_decimal(integer: &str, scale: i32, out: &mut String) {
    let digits = integer.trim_start_matches('-');
    out.push_str(&integer[..integer.len() - digits.len()]);
    let zeros = |count: usize| std::iter::repeat_n('0', count);
    if scale <= 0 {
        out.push_str(digits);
        return out.extend(zeros(scale.unsigned_abs() as usize));
    }
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale as usize));
    out.extend([if whole.is_empty() { "0" } else { whole }, "."]);
    out.extend(zeros(scale as usize - fraction.len()));
    out.push_str(fraction);
}

pub(crate) fn write_integer(number: impl itoa::Integer, out: &mut String) {
    out.push_str(itoa::Buffer::new().format(number));
}
