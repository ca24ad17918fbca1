//! Finds records by the values of some of their fields.
//!
//! It sorts where a hash table would jump about, so it stays quick when its arrays have spilled.

use menba_records::{RecordSet, Row};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::column::Column;

/// Records with equal values form a group, which its first record stands for.
pub(crate) struct Index<'a> {
    columns: Vec<&'a Column>,
    /// The hash of each record's values, with its row. A group's rows lie together, and rise.
    entries: Vec<Keyed>,
    /// Where each group starts in `entries`, and where the last one ends.
    starts: Vec<u32>,
}

#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub first: Row,
    pub last: Row,
    pub size: u32,
    start: u32,
}

/// Two numbers that sort as one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Keyed(u64);

impl Keyed {
    fn new(key: u32, item: u32) -> Self {
        Self(u64::from(key) << 32 | u64::from(item))
    }

    fn key(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn item(self) -> u32 {
        self.0 as u32
    }
}

impl<'a> Index<'a> {
    /// A record with a null is left out: null matches nothing. One of the `last_resort` is left out
    /// if any other record has its values.
    pub fn of(
        columns: Vec<&'a Column>,
        (count, rows): (u64, impl Iterator<Item = Row>),
        last_resort: &RecordSet,
    ) -> Self {
        let values_of = |row: Row| columns.iter().map(move |column| column.value(row));
        let mut entries = Vec::with_capacity(count as usize);
        entries.extend(rows.filter_map(|row| Some(Keyed::new(hash_of(values_of(row))?, row))));
        entries.par_sort_unstable();

        let order = |a: &Keyed, b: &Keyed| values_of(a.item()).cmp(values_of(b.item()));
        let mut starts = Vec::with_capacity(entries.len() + 1);
        let (mut start, mut kept) = (0, 0);
        while let Some(&first) = entries.get(start) {
            let alike = entries[start..]
                .iter()
                .take_while(|it| it.key() == first.key());
            let mut end = start + alike.count();
            if (entries[start + 1..end].iter()).any(|it| order(it, &first).is_ne()) {
                entries[start..end].sort_by(order);
                let (head, rest) = (entries[start], entries[start..end].iter());
                end = start + rest.take_while(|it| order(it, &head).is_eq()).count();
            }
            let is_wanted = |entry: &Keyed| !last_resort.contains(entry.item());
            let keeps_all = end - start == 1 || !entries[start..end].iter().any(is_wanted);
            starts.push(kept as u32);
            for place in start..end {
                if keeps_all || is_wanted(&entries[place]) {
                    entries[kept] = entries[place];
                    kept += 1;
                }
            }
            start = end;
        }
        starts.push(kept as u32);
        Self {
            columns,
            entries,
            starts,
        }
    }

    /// How many look-ups to make at once. Each batch may pass over the whole index.
    pub fn batch(&self) -> usize {
        (self.starts.len() / 16).clamp(1 << 16, 1 << 20)
    }

    /// For each of so many look-ups, the records whose values, column by column, are exactly its.
    pub fn find_all<'v, V: Iterator<Item = Option<&'v str>>>(
        &self,
        count: usize,
        values_of: impl Fn(usize) -> V,
    ) -> Vec<Option<Group>> {
        let has_them = |row: Row, lookup: usize| {
            let mut pairs = self.columns.iter().zip(values_of(lookup));
            pairs.all(|(column, value)| column.value(row) == value)
        };
        let hashed = |lookup| Some(Keyed::new(hash_of(values_of(lookup))?, lookup as u32));
        let mut lookups = Vec::with_capacity(count);
        lookups.extend((0..count).filter_map(hashed));
        lookups.sort_unstable();
        let (mut found, mut number) = (vec![None; count], 0);
        for (hash, lookup) in lookups.iter().map(|it| (it.key(), it.item() as usize)) {
            number = self.seek(number, hash);
            let alike = (number..self.starts.len() - 1).take_while(|it| self.hash(*it) == hash);
            let mut alike = alike.map(|number| self.group(number));
            found[lookup] = match alike.clone().nth(1) {
                None => alike.next(),
                Some(_) => alike.find(|group| has_them(group.first, lookup)),
            };
        }
        lookups.clear();
        let by_row = |(lookup, group): (u32, &Option<Group>)| {
            group.map(|group| Keyed::new(group.first, lookup))
        };
        lookups.extend((0..).zip(&found).filter_map(by_row));
        lookups.sort_unstable();
        for (row, lookup) in lookups.iter().map(|it| (it.key(), it.item() as usize)) {
            if !has_them(row, lookup) {
                found[lookup] = None;
            }
        }
        found
    }

    #[inline]
    fn hash(&self, group: usize) -> u32 {
        self.entries[self.starts[group] as usize].key()
    }

    #[inline]
    fn group(&self, number: usize) -> Group {
        let (start, end) = (self.starts[number], self.starts[number + 1]);
        Group {
            first: self.entries[start as usize].item(),
            last: self.entries[end as usize - 1].item(),
            size: end - start,
            start,
        }
    }

    /// The first group, from this one on, whose hash is not less. It is most often near.
    #[inline]
    fn seek(&self, from: usize, hash: u32) -> usize {
        let is_before = |start: &u32| self.entries[*start as usize].key() < hash;
        let ahead = &self.starts[from..self.starts.len() - 1];
        let mut reach = 16;
        while ahead.get(reach).is_some_and(is_before) {
            reach *= 4;
        }
        from + ahead[..reach.min(ahead.len())].partition_point(is_before)
    }

    pub fn rows(&self, group: Group) -> impl Iterator<Item = Row> {
        let entries = &self.entries[group.start as usize..][..group.size as usize];
        entries.iter().map(|entry| entry.item())
    }
}

#[inline]
fn hash_of<'v>(mut values: impl Iterator<Item = Option<&'v str>>) -> Option<u32> {
    let hash = values.try_fold(0, |seed, value| {
        Some(xxh3_64_with_seed(value?.as_bytes(), seed))
    });
    hash.map(|hash| hash as u32)
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    #[test]
    fn values_that_share_a_hash_stay_apart() {
        let mut seen = HashMap::new();
        let mut texts = (0..).map(|number: u32| number.to_string());
        let collision = |text: String| {
            let other = seen.insert(hash_of([Some(&*text)].into_iter()), text.clone())?;
            Some([other, text])
        };
        let [a, b] = texts.find_map(collision).unwrap();
        let lookups = [Some(&*a), Some(&*b), Some("absent"), None];
        let find = |values: &[Option<&str>], last_resort: &[Row]| {
            let mut column = Column::with_capacity(0);
            values.iter().for_each(|value| column.push(*value));
            let (rows, last_resort) = (1..=values.len() as Row, last_resort.iter().copied());
            let index = Index::of(vec![&column], (0, rows), &last_resort.collect());
            let found = index.find_all(lookups.len(), |lookup| [lookups[lookup]].into_iter());
            let rows = |group: Option<Group>| group.into_iter().flat_map(|it| index.rows(it));
            Vec::from_iter(found.into_iter().map(|it| Vec::from_iter(rows(it))))
        };
        let mixed = [Some(&*b), Some(&*a), None, Some(&*b), Some(&*a)];
        assert_eq!(find(&mixed, &[]), [vec![2, 5], vec![1, 4], vec![], vec![]]);
        assert_eq!(
            find(&mixed, &[1, 2, 5]),
            [vec![2, 5], vec![4], vec![], vec![]]
        );
        assert_eq!(find(&[Some(&a)], &[]), [vec![1], vec![], vec![], vec![]]);
    }
}
