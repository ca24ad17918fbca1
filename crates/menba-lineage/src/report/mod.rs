//! What a step says of its own lineage, in the files that it leaves in `$MENBA_LINEAGE`.

mod jsonl;
mod line;
mod names;
mod parquet;

use std::collections::HashMap;
use std::ops::Range;

use indexmap::IndexMap;
use menba_model::vocabulary::ExclusionReason;
use menba_model::{AssertionId, Error, Result};
use menba_records::{Dataset, Format, Profile, RecordSet, Row, Shard};

use crate::file::StepFile;
use crate::report::line::{Line, malformed};
use crate::report::names::{Direction, Name, Names, Place};
use crate::values::{Needs, Values};
use crate::{Job, Report};

/// Files go by their place among the step's files, and rows are those of the original files.
pub(super) struct Reported {
    /// By output and input.
    pub edges: IndexMap<(usize, usize), Vec<(Row, Row)>>,
    /// By output, input and the input's field.
    pub ranges: IndexMap<(usize, usize, String), Vec<ReportedRange>>,
    /// By output and assertion.
    pub supports: IndexMap<(usize, AssertionId), RecordSet>,
    /// Each row with its representative, or with itself if it has none.
    pub exclusions: IndexMap<ExclusionKind, Vec<(Row, Row)>>,
}

/// Characters of a cited record.
pub(crate) struct ReportedRange<R = Row> {
    pub output: R,
    pub input: R,
    pub range: Range<u32>,
    /// Its place among all the ranges of the report.
    pub order: u32,
}

/// What `exclude` lines may share.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ExclusionKind {
    pub input: usize,
    pub reason: ExclusionReason,
    /// The input that holds the representative.
    pub of: Option<usize>,
    pub same: Vec<String>,
    pub near: Vec<String>,
    pub assertion: Option<AssertionId>,
}

/// The reports, with the records that they name by key still to be looked up.
pub(super) struct Parsed<'a> {
    names: Names<'a>,
    edges: IndexMap<(usize, usize), Vec<(Name, Name)>>,
    ranges: IndexMap<(usize, usize, String), Vec<ReportedRange<Name>>>,
    supports: IndexMap<(usize, AssertionId), Vec<Name>>,
    exclusions: IndexMap<ExclusionKind, Vec<(Name, Name)>>,
    assertions: HashMap<String, AssertionId>,
    find_assertion: &'a dyn Fn(&str) -> Result<Option<AssertionId>>,
}

pub(super) fn read<'a>(job: &Job<'a>, files: &'a [StepFile<'a>]) -> Result<Parsed<'a>> {
    let mut reports: Vec<_> = job.reports.iter().collect();
    reports.sort_by_key(|report| &report.name);
    let mut parsed = Parsed {
        names: Names::new(files, job.step),
        edges: IndexMap::new(),
        ranges: IndexMap::new(),
        supports: IndexMap::new(),
        exclusions: IndexMap::new(),
        assertions: HashMap::new(),
        find_assertion: job.assertion,
    };
    for report in reports {
        parsed.read(report)?;
    }
    Ok(parsed)
}

impl<'a> Parsed<'a> {
    fn read(&mut self, report: &'a Report) -> Result<()> {
        // Spark leaves `_SUCCESS`, `.part-0.crc` and, of failed tasks, `_temporary/`.
        let mut components = report.name.split('/');
        if components
            .any(|name| name.starts_with('.') || ["_SUCCESS", "_temporary"].contains(&name))
        {
            return Ok(());
        }
        let path = format!("$MENBA_LINEAGE/{}", report.name);
        let mut profile = Profile::for_path(&report.name);
        let parquet = match profile.format {
            Format::Parquet => true,
            Format::Jsonl | Format::Json => {
                profile.format = Format::Jsonl;
                false
            }
            _ => {
                return Err(malformed(
                    format!("`{path}` is not named like a lineage report"),
                    "end its name in `.jsonl` or `.parquet`, or write it elsewhere",
                ));
            }
        };
        let shard = Shard {
            path: path.clone(),
            bytes: report.bytes.clone(),
            index: None,
        };
        let dataset = Dataset::new(&path, profile, vec![shard]);
        let mut add = |number, line: Result<Line<'_>>| {
            let place = Place { report, number };
            line.and_then(|line| self.add(line, place))
                .map_err(|error| error.at(place))
        };
        if parquet {
            parquet::read(&dataset, &path, &mut add)
        } else {
            jsonl::read(&dataset, &mut add)
        }
    }

    fn add(&mut self, line: Line<'_>, place: Place<'a>) -> Result<()> {
        match (&line.output, &line.exclude) {
            (Some(output), None) => self.add_citations(output, &line, place),
            (None, Some(input)) => self.add_exclusion(input, &line, place),
            _ => Err(malformed(
                "exactly one of `output` and `exclude` is needed",
                "report an output record's sources and an input record's exclusion on separate lines",
            )),
        }
    }

    fn add_citations(&mut self, output: &str, line: &Line<'_>, place: Place<'a>) -> Result<()> {
        let stray = line.reason.is_some() || line.compares();
        let (Some(from), None, false) = (&line.from, &line.assertion, stray) else {
            return Err(malformed(
                "an `output` line needs `from`, and takes no `reason`, `of`, `same` or `assertion`",
                r#"write `"from": [{"input": FILE, "row": N}, {"assertion": NAME}]`"#,
            ));
        };
        let (output, record) = self
            .names
            .name(Direction::Output, output, &line.record, place)?;
        for citation in from {
            match (&citation.input, &citation.assertion) {
                (Some(input), None) => {
                    let (input, cited) =
                        self.names
                            .name(Direction::Input, input, &citation.record, place)?;
                    self.edges
                        .entry((output, input))
                        .or_default()
                        .push((record, cited));
                    for span in &citation.spans {
                        let order = self.ranges.values().map(Vec::len).sum::<usize>() as u32;
                        let ranges = self.ranges.entry((output, input, span.field.clone()));
                        ranges.or_default().push(ReportedRange {
                            output: record,
                            input: cited,
                            range: span.start..span.end,
                            order,
                        });
                    }
                }
                (None, Some(assertion))
                    if citation.record.is_absent() && citation.spans.is_empty() =>
                {
                    let assertion = self.assertion(assertion)?;
                    self.supports
                        .entry((output, assertion))
                        .or_default()
                        .push(record);
                }
                _ => {
                    return Err(malformed(
                        "a citation is either an `input` with its record, or an `assertion` alone",
                        "cite each source on its own",
                    ));
                }
            }
        }
        Ok(())
    }

    fn add_exclusion(&mut self, path: &str, line: &Line<'_>, place: Place<'a>) -> Result<()> {
        let (Some(reason), None) = (&line.reason, &line.from) else {
            return Err(malformed(
                "an `exclude` line needs a `reason`, and cites nothing",
                r#"write it like `{"exclude": FILE, "row": N, "reason": "out_of_scope"}`"#,
            ));
        };
        let reason: ExclusionReason = reason.parse().map_err(|error: Error| {
            malformed(
                format!("`{reason:.80}` is not a reason"),
                error.hint().unwrap_or_default(),
            )
        })?;
        if reason != ExclusionReason::Duplicate && line.compares() {
            return Err(malformed(
                format!("`of` and `same` do not go with the reason `{reason}`"),
                "give the reason `duplicate`, or remove them",
            ));
        }
        let (input, record) = self
            .names
            .name(Direction::Input, path, &line.record, place)?;
        let of = line.of.as_ref().map(|of| {
            if of.assertion.is_some() {
                return Err(malformed(
                    "`of` takes no `assertion`",
                    "put it beside `reason`",
                ));
            }
            let path = of.input.as_deref().unwrap_or(path);
            self.names.name(Direction::Input, path, &of.record, place)
        });
        let of = of.transpose()?;
        let assertion = line.assertion.as_ref().map(|name| self.assertion(name));
        let kind = ExclusionKind {
            input,
            reason,
            of: of.map(|(input, _)| input),
            same: line.same.clone(),
            near: line.near.clone(),
            assertion: assertion.transpose()?,
        };
        let representative = of.map_or(record, |(_, name)| name);
        self.exclusions
            .entry(kind)
            .or_default()
            .push((record, representative));
        Ok(())
    }

    fn assertion(&mut self, name: &str) -> Result<AssertionId> {
        if let Some(id) = self.assertions.get(name) {
            return Ok(*id);
        }
        let id = (self.find_assertion)(name)?.ok_or_else(|| {
            malformed(
                format!("there is no assertion `{name:.80}`"),
                "state it under `assertions` in `menba.yaml`, or with `menba assert`",
            )
        })?;
        self.assertions.insert(name.to_owned(), id);
        Ok(id)
    }

    pub fn add_needs(&self, needs: &mut [Needs<'_>]) {
        self.names.add_needs(needs);
        for kind in self.exclusions.keys() {
            if let (Some(of), None) = (kind.of, kind.assertion) {
                for input in [kind.input, of] {
                    needs[input].add_exact(&kind.same);
                    needs[input].add_exact(&kind.near);
                }
            }
        }
    }

    pub fn resolve(self, values: &[Values]) -> Result<Reported> {
        let rows = self.names.resolve(values)?;
        let pairs = |(first, second): (usize, usize), names: Vec<(Name, Name)>| {
            let pair = |(a, b): (Name, Name)| (a.row(&rows[first]), b.row(&rows[second]));
            names.into_iter().map(pair).collect::<Vec<_>>()
        };
        let edges = self.edges.into_iter();
        let supports = self
            .supports
            .into_iter()
            .map(|((output, assertion), names)| {
                let rows = names.iter().map(|name| name.row(&rows[output]));
                ((output, assertion), rows.collect())
            });
        let exclusions = self.exclusions.into_iter().map(|(kind, names)| {
            let files = (kind.input, kind.of.unwrap_or(kind.input));
            (kind, pairs(files, names))
        });
        let ranges = self.ranges.into_iter().map(|(of, ranges)| {
            let ranges = ranges.into_iter().map(|it| ReportedRange {
                output: it.output.row(&rows[of.0]),
                input: it.input.row(&rows[of.1]),
                range: it.range,
                order: it.order,
            });
            let ranges = ranges.collect();
            (of, ranges)
        });
        Ok(Reported {
            ranges: ranges.collect(),
            edges: edges
                .map(|(files, names)| (files, pairs(files, names)))
                .collect(),
            supports: supports.collect(),
            exclusions: exclusions.collect(),
        })
    }
}
