//! Finds records by the values of some of their fields.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use menba_records::Row;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::column::Column;

/// Records with equal values form a group, which its last record stands for.
pub(super) struct Index<'a> {
    columns: Vec<&'a Column>,
    groups: HashTable<Group>,
    /// The rows that were not the first of their group, each with the row before it.
    earlier: HashTable<(Row, Row)>,
}

#[derive(Clone, Copy)]
pub(super) struct Group {
    pub first: Row,
    pub last: Row,
    pub size: u32,
}

impl<'a> Index<'a> {
    pub fn new(columns: Vec<&'a Column>, capacity: u64) -> Self {
        Self {
            columns,
            groups: HashTable::with_capacity(capacity as usize),
            earlier: HashTable::new(),
        }
    }

    pub fn of(columns: Vec<&'a Column>, count: u64, rows: impl Iterator<Item = Row>) -> Self {
        let mut index = Self::new(columns, count);
        rows.for_each(|row| index.add(row, |_| true));
        index
    }

    /// Rows of one group come in increasing order. `joins` decides whether the row may join the
    /// group that already has its values. A record with a null is left out: null matches nothing.
    #[inline]
    pub fn add(&mut self, row: Row, joins: impl FnOnce(Group) -> bool) {
        let values_of = |row: Row| self.columns.iter().map(move |column| column.value(row));
        let Some(hash) = hash_of(values_of(row)) else {
            return;
        };
        let entry = self.groups.entry(
            hash,
            |group| values_of(group.last).eq(values_of(row)),
            |group| hash_of(values_of(group.last)).unwrap_or_default(),
        );
        match entry {
            Entry::Vacant(entry) => {
                entry.insert(Group {
                    first: row,
                    last: row,
                    size: 1,
                });
            }
            Entry::Occupied(entry) => {
                let group = entry.into_mut();
                if joins(*group) {
                    self.earlier
                        .insert_unique(spread(row), (row, group.last), |link| spread(link.0));
                    group.last = row;
                    group.size += 1;
                }
            }
        }
    }

    /// The records whose values, column by column, are exactly these.
    #[inline]
    pub fn find<'v>(&self, values: impl Iterator<Item = Option<&'v str>> + Clone) -> Option<Group> {
        let equal = |group: &Group| {
            let mut pairs = self.columns.iter().zip(values.clone());
            pairs.all(|(column, value)| column.value(group.last) == value)
        };
        self.groups.find(hash_of(values.clone())?, equal).copied()
    }

    /// From the last to the first.
    pub fn rows(&self, group: Group) -> impl Iterator<Item = Row> {
        std::iter::successors(Some(group.last), move |&row| {
            let link = self.earlier.find(spread(row), |link| link.0 == row);
            link.map(|link| link.1)
        })
    }
}

#[inline]
fn hash_of<'v>(mut values: impl Iterator<Item = Option<&'v str>>) -> Option<u64> {
    values.try_fold(0, |seed, value| {
        Some(xxh3_64_with_seed(value?.as_bytes(), seed))
    })
}

fn spread(row: Row) -> u64 {
    xxh3_64_with_seed(&row.to_le_bytes(), 0)
}
