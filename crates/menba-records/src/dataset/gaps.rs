//! Records that are gone from a file, while the others keep their numbers.

use std::borrow::Cow;

use menba_model::{Error, Result};

use crate::{Edits, RecordSet, Row};

#[derive(Default)]
pub(super) struct Gaps {
    pub rows: RecordSet,
    /// The original's, which the shards may no longer declare.
    pub columns: Option<Vec<String>>,
}

impl Gaps {
    /// The number of the record that the shards have at this place.
    pub fn original(&self, stored: Row) -> Row {
        let (mut low, mut high) = (stored, stored + self.rows.count() as Row);
        while low < high {
            let middle = low + (high - low) / 2;
            match self.place(middle) < stored {
                true => low = middle + 1,
                false => high = middle,
            }
        }
        low
    }

    /// Where the shards have a record that is not gone.
    pub fn place(&self, row: Row) -> Row {
        row - self.rows.rank(row) as Row
    }

    /// Where the shards have those of these records that are not gone.
    pub fn stored<'a>(&self, rows: &'a RecordSet) -> Cow<'a, RecordSet> {
        if self.rows.is_empty() {
            return Cow::Borrowed(rows);
        }
        let left = rows - &self.rows;
        Cow::Owned(left.iter().map(|row| self.place(row)).collect())
    }

    /// The same edits, of the rows as the shards have them.
    pub fn edits<'a>(&self, edits: &'a Edits) -> Cow<'a, Edits> {
        if self.rows.is_empty() {
            return Cow::Borrowed(edits);
        }
        let set = edits
            .set
            .iter()
            .filter(|(row, _)| !self.rows.contains(**row));
        Cow::Owned(Edits {
            drop: self.stored(&edits.drop).into_owned(),
            set: set
                .map(|(row, values)| (self.place(*row), values.clone()))
                .collect(),
            append: edits.append.clone(),
        })
    }

    /// Where the shards have these records. `name` is the file's.
    pub fn places<'a>(&self, name: &str, rows: &'a [Row]) -> Result<Cow<'a, [Row]>> {
        if self.rows.is_empty() {
            return Ok(rows.into());
        }
        let place = |row: &Row| match self.rows.contains(*row) {
            true => Err(Error::unavailable(format!("`{name}` row {row} was erased"))),
            false => Ok(self.place(*row)),
        };
        rows.iter().map(place).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use menba_model::ErrorKind;

    use crate::{Dataset, Profile, RecordSet, Row, Shard};

    #[test]
    fn the_records_around_any_gaps_keep_their_numbers() {
        for pattern in 0..64 {
            let (gone, left): (Vec<Row>, Vec<Row>) =
                (1..=6).partition(|row| pattern >> (row - 1) & 1 == 1);
            let lines: String = left.iter().map(|row| format!("{row}\n")).collect();
            let shard = Shard {
                path: "a.csv".into(),
                bytes: Arc::new(format!("id\n{lines}").into_bytes()),
                index: None,
            };
            let profile = Profile {
                key: vec!["id".into()],
                ..Profile::for_path("a.csv")
            };
            let gaps = RecordSet::from_iter(gone.iter().copied());
            let dataset = Dataset::new("a.csv", profile, vec![shard]).with_gaps(gaps, None);
            let mut scanned = Vec::new();
            let count = dataset.scan(&[], |record| {
                scanned.push(record.row());
                Ok(())
            });
            assert_eq!(
                (count.unwrap(), dataset.count().unwrap(), &scanned),
                (6, 6, &left)
            );
            for record in dataset.records(&left).unwrap() {
                assert_eq!(record.key, [record.row.to_string()]);
                assert_eq!(dataset.find(&record.key).unwrap(), [record.row]);
            }
            for row in gone {
                assert_eq!(
                    dataset.records(&[row]).unwrap_err().kind(),
                    ErrorKind::Unavailable
                );
            }
        }
    }
}
