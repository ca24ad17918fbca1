//! Rules with `many: all`: a record of the output stands for a group of the input's.

use menba_pipeline::Many;
use menba_records::RecordSet;

use super::condition::{self, Condition};
use super::fit::{Fit, Scene, Tier};
use super::hits::Hits;
use super::pair::Pair;
use super::probe::Probe;
use super::total::{self, Group, Total};
use super::{computed, exclusion, sieve};

const MOST_KEYS: usize = 5;
const MOST_PAIRS: usize = 40;
/// How many lists of keys of one length are extended.
const BREADTH: usize = 40;
/// How many lists of keys with no total to show for them are searched for a filter, and offered.
const MOST_UNPROVEN: usize = 4;
const MOST_GUESSED_FILTERS: usize = 3;
const MOST_EDGES: usize = 50_000_000;

/// Keys under which the sample has groups.
struct Keyed {
    keys: Vec<Pair>,
    /// Those that hold in the sample.
    totals: Vec<Total>,
    /// Whether each output record has a group of its own.
    is_distinct: bool,
    found: usize,
    edges: usize,
    rows: RecordSet,
}

/// `pairs` are between the probe and the input.
pub(super) fn fits(scene: &Scene<'_>, probe: &Probe<'_>, pairs: &[Pair]) -> Vec<Fit> {
    let is_usable = |pair: &&Pair| {
        probe.table.fields[pair.own].array.is_none()
            && (pair.found == pair.wanted || !scene.is_alone)
    };
    let mut pairs: Vec<Pair> = pairs.iter().filter(is_usable).cloned().collect();
    pairs.sort_by_key(|it| (3 - it.affinity, it.found < it.wanted, it.own));
    pairs.truncate(MOST_PAIRS);
    let mut all = keyed(scene, probe, &pairs);
    let is_proven = |it: &Keyed| it.totals.iter().any(Total::is_additive);
    let is_named = |it: &Keyed| it.is_distinct && it.keys.iter().all(|key| key.affinity >= 2);
    if !all.iter().any(is_proven) && probe.is_direct() && scene.output.records < scene.input.records
    {
        let at = pairs.iter().take_while(|pair| pair.affinity >= 2).count();
        pairs.splice(at..at, computed::pairs(probe, scene.input, scene.code));
        all = keyed(scene, probe, &pairs);
    }
    all.sort_by_key(|it| {
        (
            !is_proven(it),
            it.totals.is_empty(),
            !is_named(it),
            !it.is_distinct,
        )
    });

    let mut fits: Vec<Fit> = Vec::new();
    let mut unproven = 0;
    for keyed in &all {
        if !is_proven(keyed) {
            unproven += 1;
            if unproven > MOST_UNPROVEN
                || fits
                    .iter()
                    .any(|fit| fit.tier == Tier::Totals && fit.score >= PROVEN)
            {
                break;
            }
        }
        fits.extend(fits_on(scene, probe, &keyed.keys));
    }
    fits
}

/// Added to the score of a rule whose counts or sums are right.
const PROVEN: f64 = 1_000.0;

pub(super) fn is_proven(fit: &Fit) -> bool {
    fit.score >= PROVEN
}

/// Breadth first, until some list of keys gives a count or a sum.
fn keyed(scene: &Scene<'_>, probe: &Probe<'_>, pairs: &[Pair]) -> Vec<Keyed> {
    let sample = (probe.table, probe.sample.as_slice());
    let mut all: Vec<Keyed> = Vec::new();
    // Each list to extend, as its place in `all`, with the first pair that may follow.
    let mut level: Vec<(Option<usize>, usize)> = vec![(None, 0)];
    for _ in 0..MOST_KEYS {
        let mut next = Vec::new();
        for (parent, from) in level.into_iter().take(BREADTH) {
            for (at, pair) in pairs.iter().enumerate().skip(from) {
                let parent = parent.map(|at| &all[at]);
                let mut keys = parent.map_or(Vec::new(), |it| it.keys.clone());
                if keys.iter().any(|key| key.own == pair.own) {
                    continue;
                }
                keys.push(pair.clone());
                let open = parent.map_or(&scene.open, |it| &it.rows);
                let hits = Hits::on(&keys, sample, (scene.input, open));
                let (found, edges) = (hits.found(), hits.edges());
                let is_narrower = match parent {
                    _ if scene.is_alone && found < probe.sample.len() => false,
                    // Where groups may be empty, a further key may empty more of them.
                    Some(it) => edges < it.edges && (found == it.found || pair.affinity >= 2),
                    None => true,
                };
                if !is_narrower || hits.ambiguous() == 0 {
                    continue;
                }
                next.push((Some(all.len()), at + 1));
                all.push(Keyed {
                    totals: holding(scene, probe, &keys, &hits),
                    is_distinct: !hits.repeats(),
                    rows: hits.rows(),
                    keys,
                    found,
                    edges,
                });
            }
        }
        if all
            .iter()
            .any(|it| it.totals.iter().any(Total::is_additive))
        {
            break;
        }
        level = next;
    }
    all
}

fn possible(scene: &Scene<'_>, probe: &Probe<'_>, keys: &[Pair]) -> Vec<Total> {
    let own = keys.iter().filter(|_| probe.is_direct()).map(|key| key.own);
    Total::all(scene.output, &own.collect::<Vec<_>>(), scene.input)
}

fn holding(scene: &Scene<'_>, probe: &Probe<'_>, keys: &[Pair], hits: &Hits<'_>) -> Vec<Total> {
    let names_extreme = ["min", "max", "MIN", "MAX"]
        .iter()
        .any(|word| scene.code.has(word));
    let tables = (scene.output, scene.input);
    total::holding(
        possible(scene, probe, keys),
        hits.groups(),
        tables,
        names_extreme,
    )
}

/// The rule on these keys, and the same behind each filter that may be there.
fn fits_on(scene: &Scene<'_>, probe: &Probe<'_>, keys: &[Pair]) -> Vec<Fit> {
    let hits = Hits::on(
        keys,
        (probe.table, &probe.lookups),
        (scene.input, &scene.open),
    );
    let Some(plain) = fit(scene, probe, keys, &hits, None) else {
        return Vec::new();
    };
    let Some(must_stay) = scene
        .must_stay
        .as_ref()
        .filter(|_| !is_proven(&plain) && !hits.repeats())
    else {
        return vec![plain];
    };
    let without = |filter: &[Condition]| {
        let taken = |open: RecordSet, it: &Condition| &open - &it.takes(scene.input, &open);
        filter.iter().fold(scene.open.clone(), taken)
    };
    let hits_in =
        |open: &RecordSet| Hits::on(keys, (probe.table, &probe.lookups), (scene.input, open));
    let behind = |filter: Vec<Condition>| {
        let open = without(&filter);
        let narrowed = hits_in(&open);
        if !must_stay.is_subset(&open) || narrowed.edges() == hits.edges() {
            return None;
        }
        let mut fit = fit(scene, probe, keys, &narrowed, Some(&hits))?;
        let changed = hits
            .each()
            .zip(narrowed.each())
            .filter(|(a, b)| a.1.len() != b.1.len());
        fit.doubtful = changed.map(|(it, _)| it.0.0).collect();
        fit.filter = filter;
        Some(fit)
    };

    let mut guessed: Vec<Vec<Condition>> = Vec::new();
    // A record that is alone in its group passed the filter, and one with no group did not.
    let alone = hits.each().filter(|it| it.1.len() == 1).map(|it| it.1[0]);
    let (kept, dropped) = (alone.collect(), &scene.open - &hits.rows());
    let telling = exclusion::conditions(scene.input, &kept, &dropped, scene.code);
    guessed.extend(telling.into_iter().take(1).map(|it| vec![it.condition]));
    let suggested = condition::suggested(scene.input, &scene.open, scene.code);
    guessed.extend(suggested.into_iter().map(|it| vec![it]));
    let guessed: Vec<Fit> = guessed
        .into_iter()
        .filter_map(behind)
        .take(MOST_GUESSED_FILTERS)
        .collect();

    let mut fits = Vec::new();
    if !guessed.iter().any(is_proven) {
        let totals = possible(scene, probe, keys);
        let bases = [&[][..]]
            .into_iter()
            .chain(guessed.iter().map(|fit| fit.filter.as_slice()));
        for base in bases {
            let groups: Vec<Group> = hits_in(&without(base)).groups().collect();
            let solved = sieve::filters(scene, &totals, &groups).into_iter();
            let solved = solved.filter_map(|more| behind([base, &[more]].concat()));
            fits.extend(solved.filter(is_proven).take(2));
            if !fits.is_empty() {
                break;
            }
        }
    }
    fits.extend(guessed);
    fits.push(plain);
    fits
}

/// `unfiltered` are the hits before a filter, if there is one.
fn fit(
    scene: &Scene<'_>,
    probe: &Probe<'_>,
    keys: &[Pair],
    hits: &Hits<'_>,
    unfiltered: Option<&Hits<'_>>,
) -> Option<Fit> {
    if hits.edges() > MOST_EDGES {
        return None;
    }
    let totals = holding(scene, probe, keys, hits);
    let is_proven = totals.iter().any(Total::is_additive);
    let size = scene.input.records as usize + probe.lookups.len();
    if !is_proven && hits.edges() > size * 4 {
        return None;
    }
    let is_named = keys.iter().all(|key| key.affinity >= 2);
    let takes_up_input = unfiltered.unwrap_or(hits).rows().count() * 2 > scene.open.count();
    let tier = match unfiltered {
        _ if !totals.is_empty() => Tier::Totals,
        _ if hits.repeats() && probe.is_direct() => Tier::Loose,
        Some(_) if is_named || takes_up_input => Tier::Narrowed,
        None if takes_up_input => Tier::Covering,
        _ => Tier::Loose,
    };
    let mut fit = Fit::matching(scene, probe, (keys, hits), Some(Many::All), tier)?;
    for &at in totals.iter().flat_map(|total| &total.fields) {
        let name = &scene.output.fields[at].name;
        if !fit.explains.contains(name) {
            fit.explains.push(name.clone());
            fit.score += 1.0;
        }
    }
    fit.score += if is_proven { PROVEN } else { 0.0 };
    Some(fit)
}
