//! Guesses which fields change with the other records, from one rerun.

use std::collections::{BTreeMap, HashMap};

use menba_model::Result;
use menba_records::Dataset;

use crate::trial::print::{Seen, are_alike, field_print};

/// A value that more probes share says nothing of which record one is.
const MOST_SHARING: usize = 8;

/// Whether two records are equal, and the weight of what they share.
type Likeness = (bool, usize);

/// Sets of fields to ignore, each holding the one before: those that differ between nearly every
/// probe and its likest recorded record, and those that ever do.
///
/// The second may hold what a join takes from a record that was left out, so it is only a guess.
pub(super) fn unstable_fields(
    recorded: &Dataset,
    probes: &[Seen],
    steadied: impl Fn(Seen) -> Seen,
) -> Result<[Vec<String>; 2]> {
    let mut sharing: HashMap<u64, Vec<usize>> = HashMap::new();
    for (probe, seen) in probes.iter().enumerate() {
        for (name, value) in &seen.fields {
            let print = field_print(name, value);
            sharing.entry(print).or_default().push(probe);
        }
    }
    sharing.retain(|print, probes| *print != 0 && probes.len() <= MOST_SHARING);
    let mut likest: Vec<Option<(Likeness, Vec<String>)>> = vec![None; probes.len()];
    Seen::each(recorded, &[], |seen| {
        let seen = steadied(seen);
        let prints = seen.fields.iter().map(|it| field_print(&it.0, &it.1));
        for &probe in prints.filter_map(|print| sharing.get(&print)).flatten() {
            let fields = probes[probe].fields.iter();
            let (alike, other): (Vec<_>, Vec<_>) =
                fields.partition(|(name, value)| are_alike(value, seen.value(name)));
            let likeness = (other.is_empty(), alike.iter().map(|it| weight(&it.1)).sum());
            if likest[probe].as_ref().is_none_or(|best| likeness > best.0) {
                likest[probe] = Some((likeness, other.iter().map(|it| it.0.clone()).collect()));
            }
        }
    })?;
    let mut differing: BTreeMap<&String, usize> = BTreeMap::new();
    for field in likest.iter().flatten().flat_map(|(_, fields)| fields) {
        *differing.entry(field).or_default() += 1;
    }
    let paired = likest.iter().flatten().count();
    let in_share = |percent: usize| {
        let often = differing.iter().filter(|it| it.1 * 100 >= paired * percent);
        often.map(|(field, _)| (*field).clone()).collect()
    };
    Ok([in_share(80), in_share(3)])
}

/// Digits weigh less, since a shared number is more often a position.
fn weight(value: &str) -> usize {
    let weights = value
        .bytes()
        .map(|it| if it.is_ascii_digit() { 1 } else { 4 });
    weights.sum()
}
