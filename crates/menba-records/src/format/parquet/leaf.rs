//! The text of each Parquet type.

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use menba_model::Result;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::schema::types::Type;

use super::file::corrupt;
use crate::format::scalar::{Tie, write_decimal, write_float, write_integer};

const DAY: i128 = 86_400_000_000_000;
const JULIAN_DAY_OF_1970: i128 = 2_440_588;
const MAX_DECIMAL_BYTES: usize = 32;

#[derive(Clone, Copy)]
pub(super) enum Stored<'a> {
    Bool(bool),
    Int32(i32),
    Int64(i64),
    Int96(&'a [u32]),
    Float(f32),
    Double(f64),
    Bytes(&'a [u8]),
}

/// What a stored value means. Units are in nanoseconds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Plain,
    Text,
    Unsigned,
    Decimal { scale: u8 },
    Date,
    Time { unit: i128 },
    Timestamp { unit: i128, utc: bool },
    Uuid,
    Half,
}

impl Meaning {
    pub(super) fn of(leaf: &Type) -> Result<Self> {
        use ConvertedType::*;
        let unit = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        // The library derives the older annotation from the newer wherever there is one.
        let info = leaf.get_basic_info();
        Ok(match (info.logical_type_ref(), info.converted_type()) {
            (Some(LogicalType::Time(time)), _) => Self::Time {
                unit: unit(&time.unit),
            },
            (Some(LogicalType::Timestamp(stamp)), _) => Self::Timestamp {
                unit: unit(&stamp.unit),
                utc: stamp.is_adjusted_to_u_t_c,
            },
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Float16), _) => Self::Half,
            (_, UTF8 | ENUM | JSON) => Self::Text,
            (_, UINT_8 | UINT_16 | UINT_32 | UINT_64) => Self::Unsigned,
            (_, DECIMAL) => Self::Decimal {
                scale: leaf
                    .get_scale()
                    .try_into()
                    .map_err(|_| corrupt("a decimal's scale is out of range"))?,
            },
            (_, DATE) => Self::Date,
            (_, TIME_MILLIS) => Self::Time { unit: 1_000_000 },
            (_, TIME_MICROS) => Self::Time { unit: 1_000 },
            (_, TIMESTAMP_MILLIS) => Self::Timestamp {
                unit: 1_000_000,
                utc: true,
            },
            (_, TIMESTAMP_MICROS) => Self::Timestamp {
                unit: 1_000,
                utc: true,
            },
            _ => Self::Plain,
        })
    }

    /// Appends the value's text, and says whether JSON takes it without quotes.
    #[inline]
    pub(super) fn write(self, value: Stored<'_>, tie: Tie, out: &mut String) -> Result<bool> {
        Ok(match (value, self) {
            (Stored::Bool(value), _) => {
                out.push_str(if value { "true" } else { "false" });
                true
            }
            (Stored::Int32(number), Self::Unsigned) => {
                self.write_number(number.cast_unsigned().into(), out)
            }
            (Stored::Int64(number), Self::Unsigned) => {
                self.write_number(number.cast_unsigned().into(), out)
            }
            (Stored::Int32(number), _) => self.write_number(number.into(), out),
            (Stored::Int64(number), _) => self.write_number(number.into(), out),
            (Stored::Int96(words), _) => {
                let day = i128::from(words[2].cast_signed()) - JULIAN_DAY_OF_1970;
                let nanoseconds = day * DAY + (i128::from(words[1]) << 32 | i128::from(words[0]));
                Self::Timestamp {
                    unit: 1,
                    utc: false,
                }
                .write_number(nanoseconds, out)
            }
            (Stored::Float(number), _) => write_float(number, tie, out),
            (Stored::Double(number), _) => write_float(number, tie, out),
            (Stored::Bytes(bytes), _) => self.write_bytes(bytes, tie, out)?,
        })
    }

    fn write_number(self, number: i128, out: &mut String) -> bool {
        let moment = |unit: i128| -> Option<DateTime> {
            let since = SignedDuration::try_from_nanos_i128(number * unit)?;
            date(1970, 1, 1).at(0, 0, 0, 0).checked_add(since).ok()
        };
        let text = match self {
            Self::Decimal { scale } => {
                write_decimal(itoa::Buffer::new().format(number), scale.into(), out);
                return true;
            }
            Self::Date => moment(DAY).map(|moment| moment.date().to_string()),
            Self::Time { unit } if (0..DAY).contains(&(number * unit)) => {
                moment(unit).map(|moment| moment.time().to_string())
            }
            Self::Timestamp { unit, utc } => {
                moment(unit).map(|moment| format!("{moment}{}", if utc { "Z" } else { "" }))
            }
            _ => None,
        };
        match &text {
            Some(text) => out.push_str(text),
            None => write_integer(number, out),
        }
        text.is_none()
    }

    #[inline]
    fn write_bytes(self, bytes: &[u8], tie: Tie, out: &mut String) -> Result<bool> {
        match (self, bytes) {
            (Self::Text, _) => out.push_str(
                str::from_utf8(bytes).map_err(|_| corrupt("a string is not valid UTF-8"))?,
            ),
            (Self::Decimal { .. }, _) if bytes.len() > MAX_DECIMAL_BYTES => {
                return Err(corrupt("a decimal is wider than 256 bits"));
            }
            (Self::Decimal { scale }, _) => {
                write_decimal(
                    &num_bigint::BigInt::from_signed_bytes_be(bytes).to_string(),
                    scale.into(),
                    out,
                );
                return Ok(true);
            }
            (Self::Half, &[low, high]) => {
                return Ok(write_float(
                    half::f16::from_le_bytes([low, high]).to_f64(),
                    tie,
                    out,
                ));
            }
            (Self::Uuid, _) if bytes.len() == 16 => {
                let groups =
                    [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex::encode(&bytes[group]));
                out.push_str(&groups.join("-"));
            }
            _ => out.push_str(&hex::encode(bytes)),
        }
        Ok(false)
    }
}
