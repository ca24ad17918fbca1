//! Holds each released record to the `copies` and the match keys of its links.

use std::collections::BTreeMap;

use menba_model::Result;
use menba_model::vocabulary::BlockingSet;
use menba_records::{Format, RecordSet, Row, Scanned, Side};
use rayon::prelude::*;

use super::columns::{Column, Columns};
use super::view::{Form, Mark, View, direct_links, distinct, excused, match_keys};
use crate::graph::{File, Link, Nodes, Run, release_of};
use crate::validate::REBUILD;
use crate::{Bundle, Evidence, Finding};

/// An input field that a field of the output is compared with.
struct Original<'a> {
    /// Which of the output's links cites it.
    link: usize,
    form: Form,
    column: &'a Column,
}

enum Claim<'a> {
    /// The field equals that of some cited record. With none, it is empty.
    Copy(Vec<Original<'a>>, RecordSet),
    /// The field, or an element of it, equals that of each cited record.
    Key(Original<'a>),
}

/// What is known of a claim about one record.
enum Answer {
    Known(bool),
    /// It holds if this row of its one original may have this value.
    Depends(Row, Mark),
}

/// The records that break one claim.
#[derive(Clone, Default)]
struct Broken {
    rows: RecordSet,
    /// A cited row, the value that it must allow, and the record that cites it.
    waiting: Vec<(Row, Mark, Row)>,
}

/// How many look-ups wait, over all claims.
const MOST_WAITING: usize = 1 << 20;

impl Broken {
    /// Reads the original in order, since it may have spilled.
    fn settle(&mut self, claim: &Claim<'_>) {
        let column = match claim {
            Claim::Key(original) => original.column,
            Claim::Copy(originals, _) => originals[0].column,
        };
        self.waiting.par_sort_unstable_by_key(|it| it.0);
        let unmet = self
            .waiting
            .drain(..)
            .filter(|it| !column.allows(it.0, it.1));
        self.rows.extend(unmet.map(|it| it.2));
    }
}

pub(super) fn check(bundle: &Bundle, columns: &Columns) -> Result<Vec<Finding>> {
    let nodes = Nodes::of(bundle.graph());
    let mut findings = Vec::new();
    for file in release_of(bundle.graph())?
        .outputs
        .iter()
        .map(|id| nodes.files[id])
    {
        if let Some(origin) = file.as_output().filter(|_| file.records > 0) {
            findings.extend(check_output(
                bundle,
                columns,
                nodes.runs[&origin.run],
                file,
            )?);
        }
    }
    Ok(findings)
}

fn check_output(
    bundle: &Bundle,
    columns: &Columns,
    run: &Run,
    file: &File,
) -> Result<Vec<Finding>> {
    let links = Vec::from_iter(direct_links(run, file));
    let original = |place: usize, pair| {
        let link: &Link = links[place];
        let view = View::of(link, pair);
        Original {
            link: place,
            form: view.form.clone(),
            column: columns.get(link.input, view),
        }
    };
    let pairs_in = |pairs_of: fn(&Link) -> &[(String, String)]| {
        let places = links.iter().enumerate();
        places.flat_map(move |(place, link)| pairs_of(link).iter().map(move |it| (place, it)))
    };
    let keys = pairs_in(match_keys).map(|(at, pair)| (&pair.0, Claim::Key(original(at, pair))));
    let mut claims = Vec::from_iter(keys);
    let mut copies: BTreeMap<&String, Vec<_>> = BTreeMap::new();
    for (at, pair) in pairs_in(|link| &link.copies) {
        copies.entry(&pair.0).or_default().push(original(at, pair));
    }
    for (field, originals) in copies {
        claims.push((
            field,
            Claim::Copy(originals, excused(bundle, run, file, field)?),
        ));
    }
    if claims.is_empty() {
        return Ok(Vec::new());
    }

    let edges = links.iter().filter_map(|link| link.edges.as_ref());
    let tables: Vec<_> = edges
        .map(|it| bundle.table(it)?.pairs())
        .collect::<Result<_>>()?;
    let mut ahead = Vec::from_iter(tables.iter().map(Vec::as_slice));
    let mut cited = vec![&[][..]; tables.len()];
    let (fields, places) = distinct(claims.iter().map(|(field, _)| *field));
    let mut broken = vec![Broken::default(); claims.len()];
    bundle.dataset(file)?.scan(&fields, |record| {
        for (cited, ahead) in cited.iter_mut().zip(&mut ahead) {
            let own = ahead.iter().take_while(|it| it.0 <= record.row()).count();
            (*cited, *ahead) = ahead.split_at(own);
        }
        for (((_, claim), place), broken) in claims.iter().zip(&places).zip(&mut broken) {
            match claim.answer(record, (file.profile.format, *place), &cited) {
                Answer::Known(true) => {}
                Answer::Known(false) => _ = broken.rows.insert(record.row()),
                Answer::Depends(row, mark) => broken.waiting.push((row, mark, record.row())),
            }
            if broken.waiting.len() * claims.len() >= MOST_WAITING {
                broken.settle(claim);
            }
        }
        Ok(())
    })?;

    let finding = |((field, claim), mut broken): (&(&String, Claim<'_>), Broken)| {
        broken.settle(claim);
        let rows = broken.rows;
        let cause = match claim {
            Claim::Copy(..) => format!("`{field}` is not a copy from a record that it cites"),
            Claim::Key(_) => format!("`{field}` does not match a record that it cites"),
        };
        let finding = Finding::new(BlockingSet::MissingSupport, cause, REBUILD);
        (!rows.is_empty()).then(|| finding.in_file(&file.name).with_rows(rows))
    };
    Ok(claims.iter().zip(broken).filter_map(finding).collect())
}

impl Claim<'_> {
    /// `cited` holds the record's edges, for each link.
    fn answer(
        &self,
        record: &Scanned<'_>,
        (format, field): (Format, usize),
        cited: &[&[(Row, Row)]],
    ) -> Answer {
        let value = record.value(field);
        match self {
            Self::Key(original) => {
                let mark = |element| original.form.marks(Side::Output, format, element);
                // Under `blank`, null is a value to look up.
                let elements = record.elements(field).map(Some);
                let marks = Vec::from_iter(
                    elements
                        .chain(value.is_none().then_some(None))
                        .flat_map(mark),
                );
                if let (&[mark], &[(_, row)]) = (&marks[..], cited[original.link]) {
                    return Answer::Depends(row, mark);
                }
                let is_met = |&(_, row): &(Row, Row)| {
                    marks.iter().any(|mark| original.column.allows(row, *mark))
                };
                Answer::Known(cited[original.link].iter().all(is_met))
            }
            Self::Copy(_, excused) if excused.contains(record.row()) => Answer::Known(true),
            Self::Copy(originals, _) => {
                if let [original] = &originals[..]
                    && let &[(_, row)] = cited[original.link]
                    && let mut marks = original.form.marks(Side::Output, format, value)
                    && let (Some(mark), None) = (marks.next(), marks.next())
                {
                    return Answer::Depends(row, mark);
                }
                let is_copy = |original: &Original<'_>| {
                    let mut marks = original.form.marks(Side::Output, format, value);
                    marks.any(
                        |mark| match originals.iter().all(|it| cited[it.link].is_empty()) {
                            true => [None, Some("")]
                                .into_iter()
                                .any(|empty| original.form.mark(Side::Output, empty) == mark),
                            false => (cited[original.link].iter())
                                .any(|it| original.column.allows(it.1, mark)),
                        },
                    )
                };
                Answer::Known(originals.iter().any(is_copy))
            }
        }
    }
}
