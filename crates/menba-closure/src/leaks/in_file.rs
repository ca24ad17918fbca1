//! The search of one released file, or one file's evidence, for private values.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use menba_model::Result;
use menba_records::{Format, Held, RecordSet, Row};

use super::finding::leak;
use super::notes::Unsearched;
use super::secrets::{Origin, PrivateValues};
use super::shipped::{self, Options, Piece, RecordText, Value};
use super::spelling::Hit;
use super::values::ValueId;
use crate::graph::{EVERY_FIELD, File};
use crate::settled::Settled;
use crate::{Bundle, Finding};

/// Where a record holds a value.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Spot {
    Field(String),
    /// From this field on, over its neighbours.
    Split(String),
    Evidence,
}

/// The records in which values were found. Among a million numbers, some match by chance.
#[derive(Default)]
struct Rows {
    certain: RecordSet,
    doubtful: RecordSet,
    /// How many of the doubtful chance alone may give.
    by_chance: f64,
}

#[derive(Default)]
struct Hits {
    rows: BTreeMap<(Spot, Origin), Rows>,
    /// Every value that a record holds, in a cleared field too.
    in_records: HashSet<ValueId>,
    /// Each value among the bytes, with its innermost place and what chance alone may give.
    in_bytes: HashMap<ValueId, (Arc<[String]>, f64)>,
    last_place: Option<Arc<[String]>>,
    /// The first place that could not be decoded, and why.
    undecoded: Option<(Vec<String>, &'static str)>,
}

impl Hits {
    fn add(&mut self, spot: Spot, origin: Origin, row: Row, by_chance: f64) {
        let rows = self.rows.entry((spot, origin)).or_default();
        if by_chance < 1.0 {
            rows.certain.insert(row);
        } else {
            rows.doubtful.insert(row);
            rows.by_chance = rows.by_chance.max(by_chance);
        }
    }

    fn add_in_bytes(&mut self, value: ValueId, within: &[String], by_chance: f64) {
        let place = match self.last_place.take() {
            Some(place) if *place == *within => place,
            _ => within.into(),
        };
        let known = self
            .in_bytes
            .entry(value)
            .or_insert((place.clone(), by_chance));
        if known.0.len() < place.len() {
            known.0 = place.clone();
        }
        known.1 = known.1.min(by_chance);
        self.last_place = Some(place);
    }

    fn merge(mut self, other: Self) -> Self {
        for (key, rows) in other.rows {
            let all = self.rows.entry(key).or_default();
            all.certain |= &rows.certain;
            all.doubtful |= &rows.doubtful;
            all.by_chance = all.by_chance.max(rows.by_chance);
        }
        self.in_records.extend(other.in_records);
        for (value, (place, by_chance)) in other.in_bytes {
            self.add_in_bytes(value, &place, by_chance);
        }
        self.undecoded = self.undecoded.or(other.undecoded);
        self
    }
}

struct Search<'a> {
    private: &'a PrivateValues,
    file: &'a File,
}

/// What a search for private values came to.
#[derive(Default)]
pub(super) struct Outcome {
    pub findings: Vec<Finding>,
    pub unsearched: Vec<Unsearched>,
    /// Whether it met a value, be it in a cleared field or by chance.
    pub has_hits: bool,
}

pub(super) fn search(
    private: &PrivateValues,
    (bundle, settled): (&Bundle, &Settled),
    file: &File,
    cleared: &[String],
    outcome: &mut Outcome,
) -> Result<()> {
    if cleared.iter().any(|field| field == EVERY_FIELD) {
        return Ok(());
    }
    let search = Search { private, file };
    let options = Options {
        span: private.finder.span(),
        exempt: cleared,
        settled,
    };
    let hits = shipped::fold(bundle, file, options, |hits, piece| {
        search.piece(hits, piece)
    })?;
    let hits = hits.into_iter().reduce(Hits::merge).unwrap_or_default();
    let unsearched = hits.undecoded.as_ref().map(|(within, why)| Unsearched {
        file: private.shown(&file.name).to_owned(),
        cause: match within.is_empty() {
            true => (*why).to_owned(),
            false => format!("{}: {why}", search.place(within)),
        },
    });
    outcome.unsearched.extend(unsearched);
    outcome.has_hits |=
        !(hits.rows.is_empty() && hits.in_records.is_empty() && hits.in_bytes.is_empty());
    let in_bytes = search.findings_in_bytes(&hits);
    let in_rows = hits.rows.into_iter().filter_map(|it| search.finding(it));
    outcome.findings.extend(in_rows.chain(in_bytes));
    Ok(())
}

impl Search<'_> {
    /// Generously, how many such hits the file would have if it held only unrelated numbers.
    fn by_chance(&self, hit: Hit) -> f64 {
        let size = self.file.size.max(16 * u64::from(self.file.records));
        2.0 * size as f64 * hit.chance
    }

    fn is_beyond_chance(&self, count: u64, by_chance: f64) -> bool {
        count as f64 > by_chance.min(f64::from(self.file.records.max(20)) / 2.0)
    }

    fn piece(&self, hits: &mut Hits, piece: Piece<'_>) {
        let finder = &self.private.finder;
        let (row, within, text) = match piece {
            Piece::Record(row, record) if self.file.as_output().is_some() => {
                return self.in_record(hits, row, record);
            }
            Piece::Record(row, record) => (Some(row), &[][..], record.text.as_bytes()),
            Piece::Held { row, within, held } => match held {
                Held::Text(text) => (row, within, text),
                Held::Undecoded(why) => {
                    hits.undecoded.get_or_insert_with(|| (within.to_vec(), why));
                    return;
                }
            },
        };
        finder.search(text, &mut |hit| match row {
            Some(row) => {
                let origin = self.private.origin(hit.value);
                hits.add(Spot::Evidence, origin, row, self.by_chance(hit));
            }
            None => hits.add_in_bytes(hit.value, within, self.by_chance(hit)),
        });
    }

    fn in_record(&self, hits: &mut Hits, row: Row, record: &RecordText) {
        let finder = &self.private.finder;
        let mut any = false;
        finder.search(record.text.as_bytes(), &mut |hit| {
            any = true;
            hits.in_records.insert(hit.value);
        });
        if !any {
            return;
        }
        let search = |values: &[Value], found: &mut dyn FnMut(Hit)| {
            let range = values[0].range.start..values[values.len() - 1].range.end;
            finder.search(record.text[range].as_bytes(), found);
        };
        let neighbours = record.values.split(|value| value.is_exempt);
        for values in neighbours.filter(|values| !values.is_empty()) {
            let mut add = |spot, hit: Hit| {
                hits.add(
                    spot,
                    self.private.origin(hit.value),
                    row,
                    self.by_chance(hit),
                );
            };
            let mut whole = HashSet::new();
            for value in values.chunks(1) {
                search(value, &mut |hit| {
                    whole.insert(hit.value);
                    add(Spot::Field(record.field(&value[0]).to_owned()), hit);
                });
            }
            let mut split = BTreeMap::new();
            search(values, &mut |hit| {
                if !whole.contains(&hit.value) {
                    let origin = self.private.origin(hit.value);
                    split.entry(origin).or_insert(hit);
                }
            });
            for hit in split.into_values() {
                let starts: Vec<usize> = (0..values.len()).collect();
                let after = starts.partition_point(|&start| {
                    let mut is_found = false;
                    search(&values[start..], &mut |it| {
                        is_found |= it.value == hit.value
                    });
                    is_found
                });
                let first = &values[after.saturating_sub(1)];
                add(Spot::Split(record.field(first).to_owned()), hit);
            }
        }
    }

    fn place(&self, within: &[String]) -> String {
        let names = within.iter().rev().map(|name| self.private.shown(name));
        names.collect::<Vec<_>>().join(" of ")
    }

    fn cure(&self, field: &str) -> String {
        let name = self.private.shown(&self.file.name);
        format!(
            "keep it out of the output; or, if it may be public, say why in an assertion and \
             add `{{ file: {name}, field: {field}, assertion: NAME }}` to `cleared`"
        )
    }

    fn finding(&self, ((spot, origin), mut rows): ((Spot, Origin), Rows)) -> Option<Finding> {
        if self.is_beyond_chance(rows.doubtful.count(), rows.by_chance) {
            rows.certain |= &rows.doubtful;
        }
        let what = self.private.what(origin);
        let finding = match &spot {
            Spot::Field(field) | Spot::Split(field) if field.is_empty() => {
                leak(format!("its text holds {what}"), self.cure("'*'"))
            }
            Spot::Field(field) => {
                let field = self.private.shown(field);
                leak(format!("`{field}` holds {what}"), self.cure(field))
            }
            Spot::Split(field) => {
                let field = self.private.shown(field);
                let cause = format!("`{field}` and what follows it together hold {what}");
                leak(cause, self.cure(field))
            }
            Spot::Evidence => leak(
                format!("the bundle's evidence would show {what}"),
                "make this file's source `evidence: restricted`, or `referenced` if its key holds \
                 no private value",
            ),
        };
        let name = self.private.shown(&self.file.name);
        (!rows.certain.is_empty()).then(|| finding.in_file(name).with_rows(rows.certain))
    }

    /// A value that a record holds is among the bytes as well, and is reported or cleared there.
    fn findings_in_bytes(&self, hits: &Hits) -> Vec<Finding> {
        let mut doubtful: HashMap<_, (u64, f64)> = HashMap::new();
        let mut places = BTreeSet::new();
        for (value, (within, by_chance)) in &hits.in_bytes {
            let place = (within, self.private.origin(*value));
            if hits.in_records.contains(value) {
                continue;
            } else if *by_chance < 1.0 {
                places.insert(place);
            } else {
                let (count, most) = doubtful.entry(place).or_default();
                (*count, *most) = (*count + 1, most.max(*by_chance));
            }
        }
        doubtful.retain(|_, (count, by_chance)| self.is_beyond_chance(*count, *by_chance));
        places.extend(doubtful.into_keys());
        let finding = |(within, origin): (&Arc<[String]>, Origin)| {
            let what = self.private.what(origin);
            let cause = match within.is_empty() {
                true => format!("its bytes hold {what}, outside any one field"),
                false => format!("there is {what} in {}", self.place(within)),
            };
            let cure = match self.file.profile.format {
                Format::Parquet => "drop unused categories and metadata before writing the file, \
                                    as with `remove_unused_categories` in pandas"
                    .into(),
                Format::Sqlite => "drop what holds it, and then run `VACUUM`".into(),
                _ => self.cure("'*'"),
            };
            leak(cause, cure).in_file(self.private.shown(&self.file.name))
        };
        places.into_iter().map(finding).collect()
    }
}
