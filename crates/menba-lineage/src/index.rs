//! Finds records by the values of some of their fields.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use menba_records::Row;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::column::Column;

/// How far past an earlier hit the next one is first looked for.
const NEAR: Row = 8;

/// Records with equal values form a group, which its first record stands for.
pub(crate) struct Index<'a> {
    columns: Vec<&'a Column>,
    firsts: HashTable<Row>,
    /// By row: whether the record is a group of one.
    alone: Vec<bool>,
    /// The other groups.
    groups: HashTable<Group>,
    /// The rows that were not the first of their group, each with the row before it.
    earlier: HashTable<(Row, Row)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub first: Row,
    pub last: Row,
    pub size: u32,
}

impl Group {
    fn of_one(row: Row) -> Self {
        Self {
            first: row,
            last: row,
            size: 1,
        }
    }
}

impl<'a> Index<'a> {
    pub fn of(columns: Vec<&'a Column>, count: u64, rows: impl Iterator<Item = Row>) -> Self {
        let mut index = Self {
            columns,
            firsts: HashTable::with_capacity(count as usize),
            alone: Vec::new(),
            groups: HashTable::new(),
            earlier: HashTable::new(),
        };
        rows.for_each(|row| index.add(row, |_| true));
        index
    }

    /// Rows of one group come in increasing order. `joins` decides, by its first row, whether the
    /// row may join the group that already has its values. A record with a null is left out: null
    /// matches nothing.
    #[inline]
    pub fn add(&mut self, row: Row, joins: impl FnOnce(Row) -> bool) {
        let values_of = |row: Row| self.columns.iter().map(move |column| column.value(row));
        let Some(hash) = hash_of(values_of(row)) else {
            return;
        };
        let entry = self.firsts.entry(
            hash,
            |&first| values_of(first).eq(values_of(row)),
            |&first| hash_of(values_of(first)).unwrap_or_default(),
        );
        match entry {
            Entry::Vacant(entry) => {
                entry.insert(row);
                if self.alone.len() <= row as usize {
                    self.alone.resize(2 * row as usize, false);
                }
                self.alone[row as usize] = true;
            }
            Entry::Occupied(entry) if joins(*entry.get()) => {
                let first = *entry.get();
                self.alone[first as usize] = false;
                let group = self.groups.entry(
                    spread(first),
                    |group| group.first == first,
                    |group| spread(group.first),
                );
                let group = group.or_insert(Group::of_one(first)).into_mut();
                self.earlier
                    .insert_unique(spread(row), (row, group.last), |link| spread(link.0));
                group.last = row;
                group.size += 1;
            }
            Entry::Occupied(_) => {}
        }
    }

    /// The records whose values, column by column, are exactly these.
    #[inline]
    pub fn find<'v>(&self, values: impl Iterator<Item = Option<&'v str>> + Clone) -> Option<Group> {
        let has_them = |&first: &Row| self.has(first, values.clone());
        let first = *self.firsts.find(hash_of(values.clone())?, has_them)?;
        if self.alone[first as usize] {
            return Some(Group::of_one(first));
        }
        let group = self.groups.find(spread(first), |it| it.first == first);
        group.copied()
    }

    /// As [`Self::find`], and quicker if the hit lies shortly after `previous`, as it does where a
    /// step keeps the order of its input. A look-up in the table would wait for memory.
    #[inline]
    pub fn find_after<'v>(
        &self,
        previous: Row,
        values: impl Iterator<Item = Option<&'v str>> + Clone,
    ) -> Option<Group> {
        let is_hit = |&row: &Row| {
            self.alone.get(row as usize) == Some(&true) && self.has(row, values.clone())
        };
        let near = (previous + 1..previous.saturating_add(NEAR)).find(is_hit);
        near.map(Group::of_one).or_else(|| self.find(values))
    }

    #[inline]
    fn has<'v>(&self, row: Row, values: impl Iterator<Item = Option<&'v str>>) -> bool {
        let mut pairs = self.columns.iter().zip(values);
        pairs.all(|(column, value)| column.value(row) == value)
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
