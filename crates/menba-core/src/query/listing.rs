//! A page of a file's records.

use menba_closure::graph::File;
use menba_model::{Page, Result};
use menba_records::{RecordSet, Row};
use serde::Serialize;

use crate::query::{Band, Dropped, Order, RecordInfo, ScopeInfo, Selection, View};

/// Which of a file's records to list: those that pass every test that is given.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Browse {
    /// Those with exactly this key.
    pub key: Option<Vec<String>>,
    /// Those that this step treated so.
    pub band: Option<(String, Band)>,
    /// Those that reach no final output.
    pub left_out: bool,
    /// Those that this record cites.
    pub cited_by: Option<Selection>,
    /// Those with this text in any value, as [`View::search`] compares it.
    pub text: Option<String>,
    /// Those in which each of these fields holds its text.
    pub filters: Vec<(String, String)>,
    /// Default: the file's own.
    pub order: Option<Order>,
}

impl Browse {
    fn reads_values(&self) -> bool {
        self.key.is_some()
            || self.text.is_some()
            || !self.filters.is_empty()
            || self.order.is_some()
    }
}

/// A page of a file's records.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Listing {
    /// What was asked.
    pub scope: ScopeInfo,
    /// The file's name.
    pub file: String,
    /// The names of the key's fields.
    pub key_fields: Vec<String>,
    /// How many records there are, on all pages.
    pub count: u64,
    /// This page's records.
    pub records: Vec<RecordInfo>,
    /// In a list of excluded or left-out records: why, for each on this page.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exclusions: Vec<RowExclusions>,
}

/// Why one listed record was left out.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RowExclusions {
    /// The record's number.
    pub row: Row,
    /// The first few exclusions of it, or of records made from it.
    pub excluded: Vec<Dropped>,
}

impl View {
    /// Lists a file's records: all that the scope holds, or those with `key`, or those in one
    /// band of a step.
    pub fn records(
        &self,
        file: &str,
        key: Option<&[String]>,
        band: Option<(&str, Band)>,
        page: Page,
    ) -> Result<Listing> {
        let browse = Browse {
            key: key.map(<[_]>::to_vec),
            band: band.map(|(step, band)| (step.to_owned(), band)),
            ..Browse::default()
        };
        self.browse(file, &browse, page)
    }

    /// Lists some of a file's records. A test of values, and an order, pass over the records whose
    /// values the view does not hold or conceals.
    pub fn browse(&self, file: &str, browse: &Browse, page: Page) -> Result<Listing> {
        let file = self.file(file)?;
        let rows = self.by_lineage(file, browse)?;
        let tells_why = browse.left_out || matches!(browse.band, Some((_, Band::Excluded(_))));
        let open = tells_why
            .then(|| self.open_records(file))
            .transpose()?
            .flatten();
        let (count, shown) = match &open {
            Some(open) if browse.reads_values() => {
                let mut readable = open.among(&rows)?;
                readable |= &(&rows & &self.held(file)?);
                open.view.by_values(open.file, readable, browse, page)?
            }
            _ => self.by_values(file, rows, browse, page)?,
        };
        let mut records = self.describe(file, &shown)?;
        if let Some(open) = open {
            let rows = open.among(&shown.iter().copied().collect())?;
            for record in records.iter_mut().filter(|it| rows.contains(it.row)) {
                let private = open.view.describe_one(open.file, record.row)?;
                (record.key, record.values) = (private.key, private.values);
            }
        }
        let why = |&row: &Row| {
            let excluded = self.drops_of(file, row)?;
            Ok(RowExclusions { row, excluded })
        };
        let exclusions = shown.iter().filter(|_| tells_why).map(why);
        let exclusions = exclusions.collect::<Result<_>>()?;
        Ok(Listing {
            scope: self.scope.clone(),
            file: file.name.clone(),
            key_fields: file.profile.key_fields(),
            count,
            records,
            exclusions,
        })
    }

    /// How many of `rows` pass the tests of values, and one page of those.
    fn by_values(
        &self,
        file: &File,
        mut rows: RecordSet,
        browse: &Browse,
        page: Page,
    ) -> Result<(u64, Vec<Row>)> {
        if let Some(key) = &browse.key {
            rows &= &self.find(file, key)?.into_iter().collect::<RecordSet>();
        }
        let hits = browse.text.as_ref().map(|text| self.hits(file, text));
        let hits = hits.transpose()?;
        hits.iter().for_each(|hits| rows &= &hits.all);
        if !browse.filters.is_empty() {
            rows = self.filtered(file, &rows, &browse.filters)?;
        }
        let shown = match (&browse.order, hits) {
            (Some(order), _) => return self.sorted(file, &rows, order, page),
            (None, Some(hits)) => page.cut(hits.within(&rows).ranked()).collect(),
            (None, None) => page.cut(rows.iter()).collect(),
        };
        Ok((rows.count(), shown))
    }

    fn by_lineage(&self, file: &File, browse: &Browse) -> Result<RecordSet> {
        let mut sets = Vec::new();
        if let Some((step, band)) = &browse.band {
            sets.push(self.band(self.reader(step, file)?, file, *band)?);
        }
        if browse.left_out {
            sets.push(self.left_out(file)?);
        }
        if let Some(citer) = &browse.cited_by {
            let (output, rows) = self.resolve(citer)?;
            let (rows, mut all) = (RecordSet::from_iter(rows), RecordSet::new());
            let links = self.graph().runs.iter().flat_map(|run| &run.account.links);
            for link in links.filter(|link| (link.output, link.input) == (output.id, file.id)) {
                match self.cited_by(link, &rows)? {
                    cited if cited.whole => all = RecordSet::all(file.records),
                    cited => all |= &cited.rows,
                }
            }
            sets.push(all);
        }
        let common = sets.into_iter().reduce(|one, other| &one & &other);
        common.map_or_else(|| self.held(file), Ok)
    }
}
