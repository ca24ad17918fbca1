//! Turns the paths, row numbers and keys that a report uses into rows of the original files.

use std::collections::HashMap;
use std::fmt;

use menba_model::Result;
use menba_pipeline::Step;
use menba_records::RecordSet;
use menba_records::{Format, Profile, Row};

use crate::Report;
use crate::column::Column;
use crate::file::StepFile;
use crate::index::Index;
use crate::outcome::{quoted, records};
use crate::report::line::{Pick, malformed};
use crate::shards::Origins;
use crate::values::{Needs, Values};

#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub report: &'a Report,
    /// A line of JSONL, or a row of Parquet.
    pub number: u64,
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.report.name;
        let parquet = Profile::for_path(name).format == Format::Parquet;
        let unit = if parquet { "row" } else { "line" };
        write!(f, "`$MENBA_LINEAGE/{name}`, {unit} {}", self.number)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Input,
    Output,
}

/// A record of a known file.
#[derive(Clone, Copy)]
pub(super) enum Name {
    Row(Row),
    /// The place of its key among the file's [`Keys`].
    Key(u32),
}

impl Name {
    pub fn row(self, rows_of_keys: &[Row]) -> Row {
        match self {
            Self::Row(row) => row,
            Self::Key(key) => rows_of_keys[key as usize],
        }
    }
}

/// The keys by which reports name records of one file.
struct Keys<'a> {
    columns: Vec<Column>,
    /// Where each was written, and the shard that it is looked up in.
    origins: Vec<(Place<'a>, Option<usize>)>,
}

/// What a path stands for. A shard of two of the step's files stands for neither.
type Target = Option<(usize, Option<usize>)>;

pub(super) struct Names<'a> {
    files: &'a [StepFile<'a>],
    inputs: usize,
    /// Under `foreach`, for each file that is cut as the input is, its shard for each of the input's.
    own_shards: Vec<Option<HashMap<usize, usize>>>,
    /// For inputs, then for outputs.
    paths: [HashMap<String, Target>; 2],
    keys: Vec<Keys<'a>>,
}

impl<'a> Names<'a> {
    pub fn new(files: &'a [StepFile<'a>], step: &Step) -> Self {
        let inputs = step.inputs.len();
        let is_sharded =
            |it: &&StepFile<'_>| step.foreach().is_some_and(|own| own.input == it.name());
        let sharded = files[..inputs].iter().find(is_sharded);
        let own_shards = files.iter().map(|file| {
            let sharded = sharded?;
            let origins = match file.file.artifact == sharded.file.artifact {
                true => (0..file.file.parts.len()).collect(),
                false => Origins::of(step, file, sharded)?.of_output,
            };
            Some(origins.into_iter().zip(0..).collect())
        });
        let paths = [0..inputs, inputs..files.len()].map(|range| {
            let mut paths = HashMap::new();
            for at in range.clone() {
                let file = files[at].file;
                for (shard, part) in file.parts.iter().enumerate() {
                    let path = match &file.profile.within {
                        Some(within) => format!("{}#{within}", part.path),
                        None => part.path.clone(),
                    };
                    let target = paths.entry(path).and_modify(|target| *target = None);
                    target.or_insert(Some((at, Some(shard))));
                }
            }
            paths.extend(range.map(|at| (files[at].name().to_owned(), Some((at, None)))));
            paths
        });
        let keys = files.iter().map(|file| Keys {
            columns: file
                .dataset
                .key()
                .iter()
                .map(|_| Column::with_capacity(0))
                .collect(),
            origins: Vec::new(),
        });
        Self {
            files,
            inputs,
            own_shards: own_shards.collect(),
            paths,
            keys: keys.collect(),
        }
    }

    /// The file, and the record in it.
    pub fn name(
        &mut self,
        direction: Direction,
        path: &str,
        pick: &Pick<'_>,
        place: Place<'a>,
    ) -> Result<(usize, Name)> {
        let (at, shard) = self.target(direction, path)?;
        // The run of one shard saw no other, so a glob means that one. It names the report's folder.
        let shard = shard.or_else(|| {
            let own = self.own_shards[at].as_ref()?;
            own.get(&place.report.name.split_once('/')?.0.parse().ok()?)
                .copied()
        });
        let name = match (pick.row, &pick.key) {
            (Some(row), None) => {
                let file = &self.files[at];
                Name::Row(file.original(shard, row).ok_or_else(|| {
                    let (row, seen) = (row.0, records(file.seen(shard)));
                    malformed(
                        format!("`{path}` has no row {row}: the step saw {seen}"),
                        "count records from 1, leaving out headers and empty lines",
                    )
                })?)
            }
            (None, Some(key)) => {
                let fields = self.files[at].dataset.key();
                if fields.is_empty() {
                    return Err(malformed(
                        format!("`{path}` has no key"),
                        "give it a `key` in `menba.yaml`, or name its records by `row`",
                    ));
                } else if key.len() != fields.len() {
                    return Err(malformed(
                        format!("the key of `{path}` is {}", quoted(fields)),
                        "give one value for each field of the key, in a list if there are several",
                    ));
                }
                let keys = &mut self.keys[at];
                for (column, value) in keys.columns.iter_mut().zip(key) {
                    column.push(Some(value));
                }
                let number = u32::try_from(keys.origins.len()).map_err(|_| {
                    malformed("the reports hold too many keys", "name records by `row`")
                })?;
                keys.origins.push((place, shard));
                Name::Key(number)
            }
            _ => {
                return Err(malformed(
                    format!("a record of `{path}` needs exactly one of `row` and `key`"),
                    "name it by its row, counted from 1, or by its key",
                ));
            }
        };
        Ok((at, name))
    }

    fn target(&self, direction: Direction, path: &str) -> Result<(usize, Option<usize>)> {
        let (inputs, outputs) = self.files.split_at(self.inputs);
        let (noun, files, paths) = match direction {
            Direction::Input => ("input", inputs, &self.paths[0]),
            Direction::Output => ("output", outputs, &self.paths[1]),
        };
        let cause = match paths.get(path) {
            Some(Some(target)) => return Ok(*target),
            Some(None) => format!("`{path}` is a shard of more than one {noun}"),
            None => format!("`{path:.200}` is not an {noun} of this step"),
        };
        let names = quoted(files.iter().map(StepFile::name));
        Err(malformed(
            cause,
            format!("name one of the step's {noun}s as `menba.yaml` does: {names}"),
        ))
    }

    pub fn add_needs(&self, needs: &mut [Needs<'_>]) {
        for ((file, keys), needs) in self.files.iter().zip(&self.keys).zip(needs) {
            if !keys.origins.is_empty() {
                needs.add_exact(file.dataset.key());
            }
        }
    }

    /// For each file, the row of each key.
    pub fn resolve(&self, values: &[Values]) -> Result<Vec<Vec<Row>>> {
        let files = self.files.iter().zip(&self.keys).zip(values);
        files
            .map(|((file, keys), values)| keys.rows(file, values))
            .collect()
    }
}

impl Keys<'_> {
    fn rows(&self, file: &StepFile<'_>, values: &Values) -> Result<Vec<Row>> {
        let key = |place: u32| (self.columns.iter()).map(move |it| it.cell(place as usize + 1));
        let shard_of = |place: &u32| self.origins[*place as usize].1;
        let mut places = Vec::from_iter(0..self.origins.len() as u32);
        places.sort_unstable_by_key(|place| (shard_of(place), *place));
        let (mut rows, mut first_fault) = (vec![0; places.len()], None);
        for places in places.chunk_by(|a, b| shard_of(a) == shard_of(b)) {
            let shard = shard_of(&places[0]);
            let seen = (file.seen(shard), file.originals(shard));
            let index = Index::of(values.exact(file.dataset.key()), seen, &RecordSet::new());
            for places in places.chunks(index.batch()) {
                let found = index.find_all(places.len(), |at| key(places[at]));
                for (&place, found) in places.iter().zip(found) {
                    match found {
                        Some(group) if group.size == 1 => rows[place as usize] = group.first,
                        _ => {
                            let fault = (place, found.map_or(0, |group| group.size));
                            first_fault = Some(fault.min(first_fault.unwrap_or(fault)));
                        }
                    }
                }
            }
        }
        let Some((place, count)) = first_fault else {
            return Ok(rows);
        };
        let (origin, shard) = self.origins[place as usize];
        let path = shard.map_or(file.name(), |shard| &file.file.parts[shard].path);
        let key = quoted(key(place).flatten());
        let cause = format!("{count} records of `{path}` have the key {key:.200}");
        let cure = "a key must have exactly one hit, as exact text; else name the record by `row`";
        Err(malformed(cause, cure).at(origin))
    }
}
