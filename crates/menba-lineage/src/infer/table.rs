//! A file in memory, in which values compare by their hashes. Null and empty text are one value here.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hasher};
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, OnceLock};

use indexmap::{IndexMap, IndexSet};
use menba_model::Result;
use menba_records::{Comparison, Dataset, RecordSet, Row, Side};
use xxhash_rust::xxh3::xxh3_64;

use crate::column::Column;
use crate::file::StepFile;

const MOST_FIELDS: usize = 256;
/// Past this, the widest field is left out of the search.
const MOST_BYTES: usize = 1 << 30;
/// In a format with no header, fields are named by this many records.
const NAMING_RECORDS: Row = 1_000;

pub(super) type Hash = u64;
pub(super) const BLANK: Hash = 0;
/// By row. Place 0 is not used.
pub(super) type Hashes = Arc<Vec<Hash>>;
pub(super) type ByHash<T> = HashMap<Hash, T, BuildHasherDefault<Prehashed>>;
pub(super) type HashesSeen = HashSet<Hash, BuildHasherDefault<Prehashed>>;

#[derive(Default)]
pub(super) struct Prehashed(u64);

impl Hasher for Prehashed {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = xxh3_64(bytes);
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }
}

pub(super) fn hash(text: &str) -> Hash {
    if text.is_empty() {
        BLANK
    } else {
        xxh3_64(text.as_bytes())
    }
}

/// One hash of a record's values in several fields.
pub(super) fn joint(columns: &[Hashes], row: Row) -> Hash {
    let mix = |all: u64, one: u64| all.rotate_left(23).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ one;
    columns.iter().fold(0, |all, it| mix(all, it[row as usize]))
}

/// The places below `count`, in an order that is spread over all of them from the start.
pub(super) fn scattered(count: usize) -> impl Iterator<Item = usize> + Clone {
    // A prime above every count.
    const STRIDE: u128 = 11_400_714_819_323_198_549;
    (0..count).map(move |at| (at as u128 * STRIDE % count as u128) as usize)
}

pub(super) struct Table {
    pub name: String,
    pub fields: Vec<Field>,
    pub records: Row,
    /// Every row but the withdrawn ones.
    pub given: RecordSet,
    pub has_key: bool,
}

pub(super) struct Field {
    pub name: String,
    pub column: Column,
    records: Row,
    /// Present if some record has an array here.
    pub array: Option<Box<Array>>,
    hashes: Mutex<HashMap<Option<(Comparison, Side)>, Hashes>>,
    numbers: OnceLock<Option<Vec<f64>>>,
}

/// A field's elements, as a table of one field.
pub(super) struct Array {
    pub elements: Table,
    /// By row, its last element.
    ends: Vec<Row>,
}

impl Array {
    pub fn of(&self, row: Row) -> impl Iterator<Item = Row> + use<> {
        self.ends[row as usize - 1] + 1..=self.ends[row as usize]
    }
}

impl Table {
    /// A file that cannot be read by field has none.
    pub fn load(file: &StepFile<'_>) -> Result<Self> {
        let fields = match load_fields(file) {
            Err(error) if error.code().blames_data() => Vec::new(),
            fields => fields?,
        };
        Ok(Self {
            name: file.name().to_owned(),
            fields,
            records: file.file.records,
            given: file.given.clone(),
            has_key: !file.dataset.key().is_empty(),
        })
    }

    pub fn field_named(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }

    pub fn exact(&self, fields: &[usize]) -> Vec<Hashes> {
        fields.iter().map(|&at| self.fields[at].exact()).collect()
    }

    /// Whether no two of these rows agree in all the fields.
    pub fn is_distinct(&self, fields: &[usize], mut rows: impl Iterator<Item = Row>) -> bool {
        let (columns, mut seen) = (self.exact(fields), HashesSeen::default());
        rows.all(|row| seen.insert(joint(&columns, row)))
    }
}

impl Field {
    fn new(name: String, column: Column, records: Row) -> Self {
        Self {
            name,
            column,
            records,
            array: None,
            hashes: Mutex::default(),
            numbers: OnceLock::new(),
        }
    }

    pub fn value(&self, row: Row) -> Option<&str> {
        self.column.value(row)
    }

    pub fn text(&self, row: Row) -> &str {
        self.value(row).unwrap_or_default()
    }

    pub fn exact(&self) -> Hashes {
        self.hashes(None, Side::Input)
    }

    pub fn hashes(&self, comparison: Option<&Comparison>, side: Side) -> Hashes {
        let mut known = self.hashes.lock().expect("no holder panics");
        let hashes = known.entry(comparison.map(|it| (it.clone(), side)));
        let hashes = hashes.or_insert_with(|| {
            let mut form = String::new();
            let hashes = (1..=self.records).map(|row| match comparison {
                None => hash(self.text(row)),
                Some(comparison) => {
                    form.clear();
                    comparison.write(side, self.value(row), &mut form);
                    hash(&form)
                }
            });
            Arc::new([BLANK].into_iter().chain(hashes).collect())
        });
        hashes.clone()
    }

    /// The values that are not blank, of at most `most` rows from all over the file.
    pub fn some_values(&self, most: usize) -> impl Iterator<Item = &str> {
        let rows = scattered(self.records as usize).take(most);
        let values = rows.map(|at| self.text(at as Row + 1));
        values.filter(|value| !value.is_empty())
    }

    /// By row, if the field holds numbers or dates: the number, or NaN. Dates keep their order.
    pub fn numbers(&self) -> Option<&[f64]> {
        let numbers = self.numbers.get_or_init(|| {
            let tried: Vec<f64> = self.some_values(500).map(number).collect();
            let others = tried.iter().filter(|it| it.is_nan()).count();
            (others * 2 < tried.len()).then(|| {
                let numbers = (1..=self.records).map(|row| number(self.text(row)));
                [f64::NAN].into_iter().chain(numbers).collect()
            })
        });
        numbers.as_deref()
    }

    pub fn holds_dates(&self) -> bool {
        self.some_values(50).any(is_date)
    }
}

pub(super) fn is_date(text: &str) -> bool {
    matches!(text.as_bytes(), [year @ .., b'-', _, _, b'-', _, _] if year.len() == 4)
        || text.len() > 10 && text.get(..10).is_some_and(is_date)
}

pub(super) fn number(text: &str) -> f64 {
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => number,
        _ if is_date(text) => {
            let digits = text.chars().filter_map(|letter| letter.to_digit(10));
            let digits = digits.chain(std::iter::repeat(0)).take(14);
            digits.fold(0.0, |all, digit| all * 10.0 + f64::from(digit))
        }
        _ => f64::NAN,
    }
}

/// A field while it is read.
struct Loading {
    column: Column,
    bytes: usize,
    elements: Option<(Column, Vec<Row>)>,
}

fn load_fields(file: &StepFile<'_>) -> Result<Vec<Field>> {
    let (names, records) = (field_names(file.dataset)?, file.file.records);
    if names.is_empty() || records == 0 {
        return Ok(Vec::new());
    }
    let begin = |slot| {
        let column = Column::with_capacity(records as usize);
        let (bytes, elements) = (0, None);
        (
            slot,
            Loading {
                column,
                bytes,
                elements,
            },
        )
    };
    let mut loading: IndexMap<usize, Loading> = (0..names.len()).map(begin).collect();
    file.dataset.scan(&names, |record| {
        let mut bytes = 0;
        for (&slot, field) in &mut loading {
            let value = record.value(slot);
            if field.elements.is_none() && record.is_array(slot) {
                field.elements = Some(as_elements(&field.column, record.row() - 1));
            }
            if let Some((elements, ends)) = &mut field.elements {
                let added = record.elements(slot).map(|it| elements.push(Some(it)));
                ends.push(ends[ends.len() - 1] + added.count() as Row);
            }
            field.column.push(value);
            field.bytes += value.map_or(0, str::len) + size_of::<Hash>();
            bytes += field.bytes;
        }
        if bytes > MOST_BYTES {
            let widest = loading.values().map(|field| field.bytes).max();
            loading.retain(|_, field| Some(field.bytes) != widest);
        }
        Ok(())
    })?;
    let finish = |(slot, loaded): (usize, Loading)| {
        let name: &String = &names[slot];
        let array = loaded.elements.map(|(column, ends)| {
            let count = ends[ends.len() - 1];
            let elements = Table {
                name: file.name().to_owned(),
                fields: vec![Field::new(name.clone(), column, count)],
                records: count,
                given: RecordSet::all(count),
                has_key: false,
            };
            Box::new(Array { elements, ends })
        });
        Field {
            array,
            ..Field::new(name.clone(), loaded.column, records)
        }
    };
    Ok(loading.into_iter().map(finish).collect())
}

/// The records before the first array, each as a list of its one value.
fn as_elements(column: &Column, records: Row) -> (Column, Vec<Row>) {
    let (mut elements, mut ends) = (Column::with_capacity(0), vec![0]);
    for value in (1..=records).map(|row| column.value(row)) {
        value.inspect(|_| elements.push(value));
        ends.push(ends[ends.len() - 1] + Row::from(value.is_some()));
    }
    (elements, ends)
}

/// Those that a rule can name: none that is blank, or that two columns share.
fn field_names(dataset: &Dataset) -> Result<Vec<String>> {
    let mut names: IndexSet<String> = dataset.key().iter().cloned().collect();
    let mut repeated = HashSet::new();
    let _ = dataset.scan_until(&[], |record| {
        let mut own = HashSet::new();
        for (name, _) in record.fields()? {
            if !own.insert(name.clone()) {
                repeated.insert(name.clone());
            }
            names.insert(name);
        }
        Ok(match record.row() < NAMING_RECORDS {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        })
    })?;
    let can_be_named = |name: &String| {
        !(name.trim().is_empty() || name == "<<" || name.contains('\0') || repeated.contains(name))
    };
    let names = names.into_iter().filter(can_be_named);
    Ok(names.take(MOST_FIELDS).collect())
}
