//! Records as a trial compares them.
//!
//! An engine infers other types from fewer records, so `12` may come back as `12.0`, and a pivot
//! may lack a column of zeros. Neither says anything about lineage, so values compare loosely.

use std::borrow::Cow;
use std::fmt::Write;

use menba_model::{Digest, Result};
use menba_records::{Dataset, Fields, Format, Row, Scanned, Unit};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// The field that stands for what a format keeps outside its fields.
const CONTENT: &str = "content";
/// Past this many bytes, a value is held as a hash.
const LONGEST: usize = 1024;
const RECORDS_AT_ONCE: usize = 64;
/// Of a float's 52, since a sum in another order differs in its last bits.
const NOISY_BITS: u32 = 12;

#[derive(Debug, Clone)]
pub(super) struct Seen {
    pub row: Row,
    /// Empty if it has none.
    pub key: Vec<String>,
    /// Null is empty text.
    pub fields: Vec<(String, String)>,
}

impl Seen {
    /// These records, in the order asked.
    pub fn at(dataset: &Dataset, rows: &[Row]) -> Result<Vec<Self>> {
        let mut seen = Vec::with_capacity(rows.len());
        for rows in rows.chunks(RECORDS_AT_ONCE) {
            for record in dataset.records(rows)? {
                let (bytes, fields) = record.content.map(|it| (it.bytes, it.fields)).unzip();
                let bytes = || Ok(bytes.as_deref().unwrap_or_default());
                let content = content(dataset, bytes, || Ok(record.sha256))?;
                let fields = fields.unwrap_or_default();
                seen.push(Self::new(record.row, record.key, fields, content));
            }
        }
        Ok(seen)
    }

    /// Visits every record in order. `key` names the fields of its key.
    pub fn each(dataset: &Dataset, key: &[String], mut visit: impl FnMut(Self)) -> Result<()> {
        let read = |record: &Scanned<'_>| {
            let key = (0..key.len()).map(|field| record.value(field).map(str::to_owned));
            let key = key.collect::<Option<_>>().unwrap_or_default();
            let content = content(dataset, || record.bytes(), || record.sha256())?;
            visit(Self::new(record.row(), key, record.fields()?, content));
            Ok(())
        };
        dataset.scan(key, read).map(drop)
    }

    fn new(row: Row, key: Vec<String>, fields: Fields, content: Option<String>) -> Self {
        let fields = (fields.into_iter()).filter(|it| content.is_none() || it.0 != CONTENT);
        let fields = Vec::from_iter(fields).into_iter();
        let fields = fields.map(|(name, value)| (name, value.unwrap_or_default()));
        let fields = fields.chain(content.map(|content| (CONTENT.to_owned(), content)));
        Self {
            row,
            key,
            fields: fields.map(|(name, it)| (name, shortened(it))).collect(),
        }
    }

    pub fn value(&self, field: &str) -> &str {
        let found = self.fields.iter().find(|(name, _)| name == field);
        found.map_or("", |(_, value)| value)
    }

    pub fn size(&self) -> usize {
        let sizes = self.fields.iter().map(|(name, it)| name.len() + it.len());
        sizes.map(|size| size + 2 * size_of::<String>()).sum()
    }

    /// Equal for records that compare equal outside the `ignored` fields.
    pub fn print(&self, ignored: &[String]) -> u64 {
        let fields = self.fields.iter().filter(|it| !ignored.contains(&it.0));
        let prints = fields.map(|(name, value)| field_print(name, value));
        prints.fold(0, u64::wrapping_add)
    }
}

fn content<'a>(
    dataset: &Dataset,
    bytes: impl FnOnce() -> Result<&'a [u8]>,
    sha256: impl FnOnce() -> Result<Digest>,
) -> Result<Option<String>> {
    let profile = dataset.profile();
    let text = || bytes().map(String::from_utf8_lossy);
    Ok(match profile.format {
        Format::Files | Format::Opaque => Some(sha256()?.to_string()),
        Format::Xml => text()?.split_once('>').map(|(_, inner)| inner.to_owned()),
        Format::Conllu if profile.records != Some(Unit::Token) => {
            let text = text()?;
            let tokens = text.lines().filter(|line| !line.starts_with('#'));
            Some(tokens.collect::<Vec<_>>().join("\n"))
        }
        _ => None,
    })
}

fn shortened(mut value: String) -> String {
    if value.len() > LONGEST {
        let rest = value.split_off(value.floor_char_boundary(LONGEST));
        let rest = xxh3_64(without_zero_fractions(&rest).as_bytes());
        write!(value, "...{rest:016x}").expect("writing to a string cannot fail");
        value.shrink_to_fit();
    }
    value
}

/// Zero for a value that an engine may leave out: null, empty text, `0` and `false`.
pub(super) fn field_print(name: &str, value: &str) -> u64 {
    let hash = |bytes: &[u8]| xxh3_64_with_seed(bytes, xxh3_64(name.as_bytes()));
    if value.is_empty() || value.eq_ignore_ascii_case("false") {
        return 0;
    } else if value.eq_ignore_ascii_case("true") {
        return hash(b"true");
    }
    let value = [" 00:00:00", "T00:00:00"]
        .iter()
        .find_map(|midnight| value.strip_suffix(midnight))
        .unwrap_or(value);
    let value = without_zero_fractions(value);
    match number(&value) {
        Some(0.0) => 0,
        // A long identifier has more digits than a float keeps.
        Some(number) if number.abs() < 1e11 || is_fractional(&value) => {
            // The offset keeps round numbers away from the edge between two prints.
            let rounded = (number.to_bits() + 0x555) >> NOISY_BITS;
            hash(&rounded.to_le_bytes())
        }
        Some(_) => hash(value.trim_start_matches(['+', '0']).as_bytes()),
        None => hash(value.as_bytes()),
    }
}

/// As equal prints, but for floats on both sides of an edge between two.
pub(super) fn are_alike(one: &str, other: &str) -> bool {
    let are_close = |(a, b): (f64, f64)| (a - b).abs() <= 1e-12 * (1.0 + a.abs().max(b.abs()));
    let has_fraction = |text: &&str| is_fractional(&without_zero_fractions(text));
    field_print("", one) == field_print("", other)
        || [one, other].iter().any(has_fraction)
            && number(one).zip(number(other)).is_some_and(are_close)
}

fn is_fractional(number: &str) -> bool {
    number.contains(['.', 'e', 'E'])
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// `12.0 ft` is `12 ft`, and `[1.00]` is `[1]`.
fn without_zero_fractions(text: &str) -> Cow<'_, str> {
    if !text.contains(".0") {
        return text.into();
    }
    let is_digit = |it: char| it.is_ascii_digit();
    let mut pieces = text.split('.');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches('0');
        if rest.len() < piece.len() && plain.ends_with(is_digit) && !rest.starts_with(is_digit) {
            plain.push_str(rest);
        } else {
            plain.extend([".", piece]);
        }
    }
    plain.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_an_engine_may_spell_otherwise_is_alike_and_nothing_else() {
        let classes = [
            "|0|0.0|-0|false|False",
            "true|TRUE",
            "12|12.0|012|1.2e1",
            "12.05",
            "0.3|0.30000000000000004",
            "12 ft|12.00 ft",
            "2020-01-02|2020-01-02 00:00:00",
            "2020-01-02 00:00:01",
            "9007199254740992|9007199254740992.0",
            "9007199254740993",
            "1767225600.25",
            "1767225600.26",
            "a",
            "A",
        ];
        let values =
            |(class, line): (usize, &'static str)| line.split('|').map(move |v| (class, v));
        let values: Vec<_> = classes.into_iter().enumerate().flat_map(values).collect();
        for (class, one) in &values {
            for (other_class, other) in &values {
                assert_eq!(are_alike(one, other), class == other_class, "{one} {other}");
            }
        }
    }
}
