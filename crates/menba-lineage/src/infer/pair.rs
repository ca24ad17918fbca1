//! Finds the fields of an input that hold the values of a probe, and how they compare.

use std::cmp::Reverse;

use menba_records::{Comparison, Side};
use rayon::prelude::*;

use super::probe::Probe;
use super::table::{BLANK, ByHash, Field, Hash, Hashes, HashesSeen, Table, hash};

const PAIRS_OF_A_FIELD: usize = 6;

#[derive(Debug, Clone)]
pub(super) struct Pair {
    /// A field of the probe's table.
    pub own: usize,
    /// A field of the input.
    pub its: usize,
    pub comparison: Option<Comparison>,
    /// Of the sample's distinct values, how many the input has, and how many there are.
    pub found: usize,
    pub wanted: usize,
    /// From 0 to 3: how well the names go together.
    pub affinity: u8,
}

impl Pair {
    pub fn share(&self) -> f64 {
        self.found as f64 / self.wanted.max(1) as f64
    }

    pub fn hashes(&self, own: &Table, input: &Table) -> (Hashes, Hashes) {
        let comparison = self.comparison.as_ref();
        (
            own.fields[self.own].hashes(comparison, Side::Output),
            input.fields[self.its].hashes(comparison, Side::Input),
        )
    }

    /// Counts the values that the two fields share.
    pub fn measured(
        probe: &Probe<'_>,
        input: &Table,
        (own, its): (usize, usize),
        comparison: Option<Comparison>,
    ) -> Self {
        let mut wanted = sampled(probe, own, comparison.as_ref());
        let count = wanted.len();
        let offered = input.fields[its].hashes(comparison.as_ref(), Side::Input);
        let _ = offered
            .iter()
            .any(|value| wanted.remove(value) && wanted.is_empty());
        Self {
            own,
            its,
            comparison,
            found: count - wanted.len(),
            wanted: count,
            affinity: affinity((probe.table, own), (input, its)),
        }
    }
}

/// The best pairs of each field, of which the most telling come first.
pub(super) fn pairs(probe: &Probe<'_>, input: &Table) -> Vec<Pair> {
    let fields: Vec<usize> = (0..probe.table.fields.len()).collect();
    let mut pairs = sharing(probe, &fields, input, None);
    let unexplained = |pairs: &[Pair]| -> Vec<usize> {
        let is_whole = |own: &usize| {
            pairs
                .iter()
                .any(|it| it.own == *own && it.found == it.wanted)
        };
        fields
            .iter()
            .copied()
            .filter(|own| !is_whole(own))
            .collect()
    };

    // One loose pass shows where a comparison would help at all.
    use Comparison::{Casefold, Chain, Nfc, Number, Trim};
    let loose = Chain(vec![Trim, Nfc, Casefold, Number]);
    for near in sharing(probe, &unexplained(&pairs), input, Some(loose.clone())) {
        let fields = (near.own, near.its);
        let exact = pairs.iter().position(|it| (it.own, it.its) == fields);
        if exact.is_some_and(|at| pairs[at].share() >= near.share()) {
            continue;
        }
        let simple = [Number, Trim, Casefold, Nfc, Chain(vec![Trim, Casefold])].into_iter();
        let mut simple = simple.map(|it| Pair::measured(probe, input, fields, Some(it)));
        let best = simple.find(|it| it.share() >= near.share()).unwrap_or(near);
        match exact {
            Some(at) => pairs[at] = best,
            None => pairs.push(best),
        }
    }
    for own in unexplained(&pairs) {
        pairs.extend(affixed(probe, own, input));
    }

    pairs.sort_by_key(|it| (it.own, Reverse((it.found * 10 / it.wanted, it.affinity))));
    let of_a_field = pairs.chunk_by(|a, b| a.own == b.own);
    let best = of_a_field.flat_map(|pairs| pairs.iter().take(PAIRS_OF_A_FIELD));
    let mut pairs: Vec<Pair> = best.cloned().collect();
    pairs.sort_by_key(|it| Reverse((it.found, it.affinity)));
    pairs
}

fn sampled(probe: &Probe<'_>, own: usize, comparison: Option<&Comparison>) -> HashesSeen {
    let field = &probe.table.fields[own];
    let values = probe.sample.iter().map(|&(_, row)| match comparison {
        None => hash(field.text(row)),
        Some(it) => hash(&it.form(Side::Output, field.value(row)).unwrap_or_default()),
    });
    values.filter(|value| *value != BLANK).collect()
}

fn sharing(
    probe: &Probe<'_>,
    fields: &[usize],
    input: &Table,
    comparison: Option<Comparison>,
) -> Vec<Pair> {
    let wanted = fields
        .iter()
        .map(|&own| sampled(probe, own, comparison.as_ref()));
    let wanted: Vec<HashesSeen> = wanted.collect();
    let counts = count_shared(&wanted, input, comparison.as_ref());
    let pair = |(at, its, found): (usize, usize, usize)| Pair {
        own: fields[at],
        its,
        comparison: comparison.clone(),
        found,
        wanted: wanted[at].len(),
        affinity: affinity((probe.table, fields[at]), (input, its)),
    };
    counts.into_iter().map(pair).collect()
}

/// For each set and each field of the input that share values: their places, and how many.
fn count_shared(
    sets: &[HashesSeen],
    input: &Table,
    comparison: Option<&Comparison>,
) -> Vec<(usize, usize, usize)> {
    let all: ByHash<()> = sets.iter().flatten().map(|value| (*value, ())).collect();
    if all.is_empty() {
        return Vec::new();
    }
    let in_field = |(its, field): (usize, &Field)| {
        let values = field.hashes(comparison, Side::Input);
        let shared = values.iter().filter(|value| all.contains_key(value));
        let shared: HashesSeen = shared.copied().collect();
        let counts = sets.iter().map(|set| set.intersection(&shared).count());
        let counts = counts.enumerate().filter(|(_, count)| *count > 0);
        counts
            .map(|(at, count)| (at, its, count))
            .collect::<Vec<_>>()
    };
    input
        .fields
        .par_iter()
        .enumerate()
        .flat_map(in_field)
        .collect()
}

/// A value of the input with fixed text around it, such as a URL or a prompt.
fn affixed(probe: &Probe<'_>, own: usize, input: &Table) -> Option<Pair> {
    let field = &probe.table.fields[own];
    let values: Vec<&str> = probe.sample.iter().map(|it| field.text(it.1)).collect();
    let first = *values.first()?;
    if field.numbers().is_some() || values.iter().all(|value| *value == first) {
        return None;
    }
    // What all values begin with may reach into the part that varies, so shorter ends are tried too.
    let is_edge = |at: usize| {
        let kind = |letter: char| (letter.is_alphabetic(), letter.is_numeric());
        let (before, after) = (first[..at].chars().last(), first[at..].chars().next());
        before.map(kind) != after.map(kind) || after.is_some_and(|it| !it.is_alphanumeric())
    };
    let edges = (0..=first.len().min(1 << 12)).chain([first.len()]);
    let edges: Vec<usize> = edges
        .filter(|&at| first.is_char_boundary(at) && is_edge(at))
        .collect();
    let fronts = edges.iter().rev().map(|&at| &first[..at]);
    let fronts = fronts.filter(|it| values.iter().all(|value| value.starts_with(it)));
    let backs = edges.iter().map(|&at| &first[at..]);
    let backs = backs.filter(|it| values.iter().all(|value| value.ends_with(it)));
    let backs: Vec<&str> = backs.take(4).collect();
    let ends = fronts
        .take(4)
        .flat_map(|front| backs.iter().map(move |back| (front, *back)));
    let ends: Vec<_> = ends.filter(|ends| *ends != ("", "")).collect();
    let within = |(front, back): &(&str, &str)| -> HashesSeen {
        let within = |value: &&str| value[front.len()..].strip_suffix(back).map(hash);
        let within = values.iter().filter_map(within);
        within.filter(|it: &Hash| *it != BLANK).collect()
    };
    let sets: Vec<HashesSeen> = ends.iter().map(within).collect();
    let counts = count_shared(&sets, input, None).into_iter();
    let (at, its, _) = counts.filter(|it| it.2 == sets[it.0].len()).min()?;
    let affix = Comparison::Affix(ends[at].0.into(), ends[at].1.into());
    Some(Pair::measured(probe, input, (own, its), Some(affix)))
}

/// Lower-case words, of which a plural is cut down to what it shares with its singular.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    let stem = |word: &str| {
        let word = word.to_lowercase();
        let ending = ["ies", "s", "y"]
            .iter()
            .find_map(|it| word.strip_suffix(it));
        ending
            .filter(|stem| stem.len() > 2)
            .unwrap_or(&word)
            .to_owned()
    };
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(stem).collect()
}

/// `order_id` goes with `order_id`, and with the `id` of `orders.csv`, better than `id` with `id`.
fn affinity((own_table, own): (&Table, usize), (input, its): (&Table, usize)) -> u8 {
    let (own, its) = (
        words(&own_table.fields[own].name),
        words(&input.fields[its].name),
    );
    let names_file = |field: &[String], table: &Table| {
        let file = table.name.rsplit(['/', '#']).find(|it| !it.contains('*'));
        let file = words(file.and_then(|it| it.split('.').next()).unwrap_or_default());
        field.iter().any(|word| file.contains(word))
    };
    let overlap = own.iter().any(|word| its.contains(word));
    match (
        own == its,
        names_file(&own, input) || names_file(&its, own_table),
    ) {
        (true, _) if own == ["id"] => 2,
        (true, _) => 3,
        (false, true) => 2 + u8::from(overlap),
        (false, false) => u8::from(overlap),
    }
}
