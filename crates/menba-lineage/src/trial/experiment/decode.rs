//! From the runs in which a record came out, to the input records that make it.
//!
//! A record that one input record makes has that record's word. One that several make, each alone,
//! has the union of their words, and further runs tell which they are. A run that lacks the record
//! clears every suspect in it; a run that has it, with one suspect, proves that one.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use menba_records::{RecordSet, Row};

use super::view::{Kind, View};
use super::words::{Class, Words};

/// Fewer records than this keep their order by chance too often.
const FEWEST_IN_ORDER: usize = 8;
/// How many words may be compared, and how many suspects held.
const MOST_COMPARED: usize = 1 << 30;
const MOST_SUSPECTS: usize = 1 << 22;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Maker {
    One(Class),
    /// It comes out whatever this input holds.
    NoRecord,
    Several,
    Unknown,
}

/// The classes that may make one kind of record.
struct Suspects {
    /// Each with whether it is proved to.
    classes: Vec<(Class, bool)>,
    copies: usize,
}

pub(super) struct Decoding<'a> {
    words: &'a Words,
    /// By kind.
    makers: Vec<Maker>,
    patterns: Vec<u64>,
    /// By row from 0: the input rows that it lies between, if the step keeps their order.
    bounds: Option<Vec<RangeInclusive<Row>>>,
    merged: BTreeMap<Kind, Suspects>,
}

impl<'a> Decoding<'a> {
    /// The bit after the last run stands for a run on no record.
    pub fn new(words: &'a Words, view: &View, patterns: Vec<u64>) -> Self {
        let weight = words.words.first().map_or(0, |word| word.count_ones());
        let maker = |pattern: &u64| match words.class_of(*pattern) {
            Some(class) => Maker::One(class),
            None if *pattern == words.everywhere() << 1 | 1 => Maker::NoRecord,
            // With a field ignored, a group looks like a duplicate, and it has no one maker.
            None if view.is_guessed || *pattern > words.everywhere() => Maker::Unknown,
            None if pattern.count_ones() > weight => Maker::Several,
            None => Maker::Unknown,
        };
        Self {
            words,
            makers: patterns.iter().map(maker).collect(),
            patterns,
            bounds: None,
            merged: BTreeMap::new(),
        }
    }

    /// How many records have no maker, at best.
    pub fn unknown(&self, view: &View) -> usize {
        let kinds = view.kinds.iter();
        let is_unknown = |kind: &&Kind| self.makers[**kind as usize] == Maker::Unknown;
        kinds.filter(is_unknown).count()
    }

    /// Whether the input makes any record at all.
    pub fn cites_any(&self) -> bool {
        let mut makers = self.makers.iter();
        makers.any(|maker| matches!(maker, Maker::One(_) | Maker::Several))
    }

    /// Lists the suspects of each record that several may make.
    pub fn suspect(&mut self, view: &View) {
        if !self.makers.contains(&Maker::Several) {
            return;
        }
        let words = self.words;
        self.bounds = self.bounds(view);
        let free = self.free_classes();
        let (mut compared, mut held) = (0, 0);
        for (place, kind) in view.kinds.iter().enumerate() {
            if self.makers[*kind as usize] != Maker::Several {
                continue;
            }
            let suspects = self.merged.entry(*kind).or_insert(Suspects {
                classes: Vec::new(),
                copies: 0,
            });
            suspects.copies += 1;
            let before = |row: Row| free.partition_point(|it| words.members(*it)[0] < row);
            let near = match self.bounds.as_ref().map(|bounds| &bounds[place]) {
                Some(rows) => &free[before(*rows.start())..before(rows.end().saturating_add(1))],
                None if suspects.copies == 1 => &free,
                None => continue,
            };
            let pattern = self.patterns[*kind as usize];
            let fits = |class: &&Class| words.words[**class as usize] & !pattern == 0;
            held -= suspects.classes.len();
            (suspects.classes).extend(near.iter().filter(fits).map(|class| (*class, false)));
            held += suspects.classes.len();
            compared += near.len();
            if compared > MOST_COMPARED || held > MOST_SUSPECTS {
                return self.merged.clear();
            }
        }
        for suspects in self.merged.values_mut() {
            suspects.classes.sort_unstable();
            suspects.classes.dedup();
        }
    }

    /// Where no class makes two kinds of record, one that makes another kind is no suspect.
    fn free_classes(&self) -> Vec<Class> {
        let mut made = vec![0_u32; self.words.words.len()];
        for maker in &self.makers {
            if let Maker::One(class) = maker {
                made[*class as usize] += 1;
            }
        }
        let is_one_to_one = made.iter().all(|kinds| *kinds <= 1)
            && made.iter().sum::<u32>() as usize >= FEWEST_IN_ORDER;
        let is_free = |class: &Class| !is_one_to_one || made[*class as usize] == 0;
        self.words.all().filter(is_free).collect()
    }

    fn bounds(&self, view: &View) -> Option<Vec<RangeInclusive<Row>>> {
        let sure = |kind: &Kind| match self.makers[*kind as usize] {
            Maker::One(class) => <[Row; 1]>::try_from(self.words.members(class)).ok(),
            Maker::NoRecord | Maker::Several | Maker::Unknown => None,
        };
        let rows: Vec<Option<Row>> = view.kinds.iter().map(|it| Some(sure(it)?[0])).collect();
        let known = || rows.iter().flatten();
        if known().count() < FEWEST_IN_ORDER || !known().is_sorted() {
            return None;
        }
        let carry = |last: &mut Row, row: &Option<Row>| {
            *last = row.unwrap_or(*last);
            Some(*last)
        };
        let after: Vec<Row> = rows.iter().rev().scan(Row::MAX, carry).collect();
        let bounds = rows.iter().scan(0, carry).zip(after.into_iter().rev());
        Some(bounds.map(|(before, after)| before..=after).collect())
    }

    fn is_settled(&self, suspects: &Suspects) -> bool {
        let count = suspects.classes.len();
        // Order leaves some makers off the list, and one of them can seem to prove a suspect.
        let is_sure = self.bounds.is_none() || count <= suspects.copies;
        count <= 1 || is_sure && suspects.classes.iter().all(|(_, proved)| *proved)
    }

    /// Where each class had a run of its own, those runs have proved every suspect.
    pub fn prove_all(&mut self) {
        let suspects = self.merged.values_mut().flat_map(|it| &mut it.classes);
        suspects.for_each(|(_, proved)| *proved = true);
    }

    /// The classes that further runs should be given, rising.
    pub fn open_classes(&self) -> Vec<Class> {
        let open = self.merged.values().filter(|it| !self.is_settled(it));
        let classes = open.flat_map(|suspects| &suspects.classes);
        let mut classes: Vec<Class> = classes.map(|(class, _)| *class).collect();
        classes.sort_unstable();
        classes.dedup();
        classes
    }

    /// Takes in further runs: those that each class was in, and those in which each kind came out.
    /// Says whether they told anything.
    pub fn narrow(&mut self, given: &BTreeMap<Class, u64>, patterns: &[u64]) -> bool {
        let mut has_learnt = false;
        for (kind, suspects) in &mut self.merged {
            let runs = |class: &Class| given.get(class).copied().unwrap_or_default();
            let (pattern, before) = (patterns[*kind as usize], suspects.classes.len());
            suspects.classes.retain(|it| runs(&it.0) & !pattern == 0);
            has_learnt |= suspects.classes.len() < before;
            let (mut once, mut twice) = (0, 0);
            for (class, _) in &suspects.classes {
                twice |= once & runs(class);
                once |= runs(class);
            }
            for (class, proved) in suspects.classes.iter_mut().filter(|it| !it.1) {
                *proved = runs(class) & !twice != 0;
                has_learnt |= *proved;
            }
        }
        has_learnt
    }

    /// The edges, and the rows that have no maker. Equal records take their makers in order.
    pub fn edges(&self, view: &View) -> (Vec<(Row, Row)>, RecordSet) {
        let mut merged: BTreeMap<Kind, Vec<Row>> = BTreeMap::new();
        for (kind, Suspects { classes, .. }) in &self.merged {
            if classes.len() == 1 || classes.iter().all(|(_, proved)| *proved) {
                let rows = self.words.rows_of(classes.iter().map(|it| it.0));
                merged.insert(*kind, rows.iter().collect());
            }
        }
        let mut copies = vec![(0_usize, 0_usize); self.makers.len()];
        view.kinds.iter().for_each(|it| copies[*it as usize].1 += 1);
        let (mut edges, mut undecoded) = (Vec::new(), RecordSet::new());
        for (row, kind) in (1..).zip(&view.kinds) {
            let makers = match self.makers[*kind as usize] {
                Maker::NoRecord => continue,
                Maker::One(class) => self.words.members(class),
                Maker::Several | Maker::Unknown => merged.get(kind).map_or(&[][..], Vec::as_slice),
            };
            let (turn, of) = &mut copies[*kind as usize];
            let bounds = self.bounds.as_ref().map(|it| &it[row as usize - 1]);
            let near = bounds.map(|rows| {
                let start = makers.partition_point(|it| it < rows.start());
                &makers[start..makers.partition_point(|it| it <= rows.end())]
            });
            match (near, makers.get(*turn * makers.len().min(*of) / *of)) {
                (Some([only]), _) | (_, Some(only)) => edges.push((row, *only)),
                (_, None) => _ = undecoded.insert(row),
            }
            *turn += 1;
        }
        (edges, undecoded)
    }
}
