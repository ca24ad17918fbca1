//! The input records that each of some look-ups finds, on the fields paired so far.

use menba_records::{RecordSet, Row};

use super::pair::Pair;
use super::probe::Edge;
use super::table::{ByHash, Hashes, Table, joint};

/// Look-ups with the same values share a class, so the lists together are no longer than the input.
pub(super) struct Hits<'a> {
    pub lookups: &'a [Edge],
    /// For each look-up.
    classes: Vec<u32>,
    /// By class, where its rows start, and then where the last one's end.
    starts: Vec<u32>,
    rows: Vec<Row>,
}

impl<'a> Hits<'a> {
    /// `open` has the rows of the input that may be hits.
    pub fn on(
        keys: &[Pair],
        (own, lookups): (&Table, &'a [Edge]),
        (input, open): (&Table, &RecordSet),
    ) -> Self {
        let columns = keys.iter().map(|pair| pair.hashes(own, input));
        let (wanted, offered): (Vec<Hashes>, Vec<Hashes>) = columns.unzip();
        let mut known = ByHash::<u32>::default();
        known.reserve(lookups.len());
        let class = |&(_, row): &Edge| {
            let next = known.len() as u32;
            *known.entry(joint(&wanted, row)).or_insert(next)
        };
        let classes = lookups.iter().map(class).collect();
        let hit = |row| Some((*known.get(&joint(&offered, row))?, row));
        let hits: Vec<(u32, Row)> = open.iter().filter_map(hit).collect();

        let mut starts = vec![0; known.len() + 1];
        hits.iter().for_each(|hit| starts[hit.0 as usize + 1] += 1);
        (1..starts.len()).for_each(|class| starts[class] += starts[class - 1]);
        let (mut next, mut rows) = (starts.clone(), vec![0; hits.len()]);
        for (class, row) in hits {
            rows[next[class as usize] as usize] = row;
            next[class as usize] += 1;
        }
        Self {
            lookups,
            classes,
            starts,
            rows,
        }
    }

    /// Each look-up with its hits, in the order of the file.
    pub fn each(&self) -> impl Iterator<Item = (Edge, &[Row])> + Clone {
        let rows = |&class: &u32| {
            let class = class as usize;
            &self.rows[self.starts[class] as usize..self.starts[class + 1] as usize]
        };
        self.lookups
            .iter()
            .copied()
            .zip(self.classes.iter().map(rows))
    }

    /// Each output row with all the rows that it finds.
    pub fn groups(&self) -> impl Iterator<Item = (Row, Vec<Row>)> {
        let mut each = self.each().peekable();
        std::iter::from_fn(move || {
            let ((output, _), first) = each.next()?;
            let (mut rows, mut taken) = (first.to_vec(), ByHash::<()>::default());
            while let Some((_, more)) = each.next_if(|it| it.0.0 == output) {
                // Classes share no row, so a class goes by its first.
                let is_new = |row: &Row| {
                    let spread = u64::from(*row).wrapping_mul(0x9e37_79b9_7f4a_7c15);
                    first.first() != Some(row) && taken.insert(spread, ()).is_none()
                };
                if more.first().is_some_and(is_new) {
                    rows.extend(more);
                }
            }
            Some((output, rows))
        })
    }

    /// How many look-ups have a hit.
    pub fn found(&self) -> usize {
        self.each().filter(|it| !it.1.is_empty()).count()
    }

    /// How many look-ups have several.
    pub fn ambiguous(&self) -> usize {
        self.each().filter(|it| it.1.len() > 1).count()
    }

    /// The number of edges under `many: all`, at most.
    pub fn edges(&self) -> usize {
        self.each().map(|it| it.1.len()).sum()
    }

    /// The rows that are a hit of any look-up.
    pub fn rows(&self) -> RecordSet {
        let mut rows = self.rows.clone();
        rows.sort_unstable();
        rows.into_iter().collect()
    }

    /// Whether two look-ups with several hits have the same values.
    pub fn repeats(&self) -> bool {
        let mut seen = vec![false; self.starts.len()];
        let classes = self.classes.iter().zip(self.each());
        let mut ambiguous = classes.filter(|(_, it)| it.1.len() > 1);
        ambiguous.any(|(class, _)| std::mem::replace(&mut seen[*class as usize], true))
    }
}
