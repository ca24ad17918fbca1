//! Rules under which a look-up cites one record: maps, filters, joins, melts, explodes, unions and
//! deduplication.

use menba_pipeline::{Many, Selector};
use menba_records::RecordSet;

use super::fit::{Fit, Scene, Tier};
use super::hits::Hits;
use super::pair::Pair;
use super::probe::Probe;

const MOST_SEEDS: usize = 6;
/// With fewer ties than this, that the first was always taken may be chance.
const TELLING_TIES: usize = 5;

/// `pairs` are between the probe and the input.
pub(super) fn fits(scene: &Scene<'_>, probe: &Probe<'_>, pairs: &[Pair]) -> Vec<Fit> {
    // `match` would take an array apart.
    let is_scalar = |pair: &&Pair| probe.table.fields[pair.own].array.is_none();
    let pairs: Vec<&Pair> = pairs.iter().filter(is_scalar).collect();
    let seeds = pairs
        .iter()
        .filter(|it| !scene.is_alone || it.found == it.wanted);
    let mut seeds: Vec<&Pair> = seeds.copied().collect();
    // Of fields that tell records apart about equally well, the names decide.
    seeds.sort_by_key(|it| std::cmp::Reverse((it.found.ilog2(), it.affinity, is_key(scene, it))));
    let (mut fits, mut settled) = (Vec::<Fit>::new(), Vec::new());
    let mut tried = 0;
    for seed in seeds {
        if tried == MOST_SEEDS || settled.contains(&(seed.own, seed.its)) {
            continue;
        }
        tried += 1;
        let mut agreeing = agreeing(scene, probe, seed, &pairs, 1.0);
        // An id will still tell records apart when two of them come to share a name.
        let is_id = |it: &Pair| is_key(scene, it) && it.affinity >= 2 && it.found >= seed.found;
        if let Some(id) = agreeing.iter().position(is_id) {
            agreeing[..=id].rotate_right(1);
        }
        let found = matching(scene, probe, &agreeing, 1);
        if found
            .iter()
            .any(|fit| fit.tier == Tier::Unique && fit.keys.len() == 1)
        {
            settled.extend(agreeing.iter().map(|pair| (pair.own, pair.its)));
        }
        fits.extend(found);
        if !scene.is_alone && probe.is_direct() {
            // In a union, a record of the other input may have the same id by chance.
            let most = self::agreeing(scene, probe, seed, &pairs, 0.3);
            if most.len() > agreeing.len() {
                fits.extend(matching(scene, probe, &most, most.len()));
            }
        }
        let explains_all = |fit: &Fit| fit.explains.len() == scene.output.fields.len();
        if scene.is_alone
            && fits
                .iter()
                .any(|it| it.tier == Tier::Unique && explains_all(it))
        {
            break;
        }
    }
    fits
}

fn is_key(scene: &Scene<'_>, pair: &Pair) -> bool {
    super::key::is_named_as_key(&scene.input.fields[pair.its].name)
}

/// The seed, and each further pair under which this share of the sample's hits remain.
fn agreeing(
    scene: &Scene<'_>,
    probe: &Probe<'_>,
    seed: &Pair,
    pairs: &[&Pair],
    share: f64,
) -> Vec<Pair> {
    let sample = (probe.table, probe.sample.as_slice());
    let mut keys = vec![seed.clone()];
    let hits = Hits::on(&keys, sample, (scene.input, &scene.open));
    let (mut found, mut open) = (hits.found(), hits.rows());
    for pair in pairs {
        let is_used = keys.iter().any(|key| key.own == pair.own);
        if is_used || (share < 1.0 && pair.affinity < 2) {
            continue;
        }
        keys.push((*pair).clone());
        let hits = Hits::on(&keys, sample, (scene.input, &open));
        if hits.found() as f64 >= found as f64 * share {
            (found, open) = (hits.found(), hits.rows());
        } else {
            keys.pop();
        }
    }
    keys
}

/// Matches on the first `least` of the pairs, and on as many more as tell the hits apart.
fn matching(scene: &Scene<'_>, probe: &Probe<'_>, pairs: &[Pair], least: usize) -> Vec<Fit> {
    let all = (probe.table, probe.lookups.as_slice());
    let mut keys = pairs[..least].to_vec();
    let mut hits = Hits::on(&keys, all, (scene.input, &scene.open));
    let mut simplest = None;
    for pair in &pairs[least..] {
        if hits.ambiguous() == 0 {
            break;
        }
        keys.push(pair.clone());
        let narrower = Hits::on(&keys, all, (scene.input, &hits.rows()));
        if narrower.found() == hits.found() && narrower.edges() < hits.edges() {
            let wider = std::mem::replace(&mut hits, narrower);
            simplest.get_or_insert(wider);
        } else {
            keys.pop();
        }
    }
    let mut fits = match hits.ambiguous() {
        0 => Vec::from_iter(Fit::matching(
            scene,
            probe,
            (&keys, &hits),
            None,
            Tier::Unique,
        )),
        _ => picked(scene, probe, &keys, &hits),
    };
    // "The first of each" says more than a match on every field, where it gives the same records.
    if let Some(wider) = simplest.filter(|hits| hits.ambiguous() >= TELLING_TIES) {
        for mut simple in picked(scene, probe, &keys[..least], &wider) {
            if let Some(same) = fits.iter_mut().find(|fit| fit.edges == simple.edges) {
                (simple.tier, simple.score) = (same.tier, same.score);
                // No trial tells equal records apart, so those that differ decide for them too.
                if same.tier == Tier::Picked {
                    simple.score += 0.25;
                }
                simple.doubtful = std::mem::take(&mut same.doubtful);
                *same = simple;
            }
        }
    }
    for fit in &mut fits {
        let is_bare = fit.copies.is_empty() && keys.iter().all(|key| key.affinity == 0);
        if is_bare && hits.found() * 2 < probe.lookups.len() {
            fit.tier = Tier::Loose;
        }
    }
    fits
}

/// The first and the last of several hits.
fn picked(scene: &Scene<'_>, probe: &Probe<'_>, keys: &[Pair], hits: &Hits<'_>) -> Vec<Fit> {
    // Two output records with the same values may well be two of the hits, unless they are looked up.
    let is_lookup = !scene.is_alone && hits.found() > hits.rows().count() as usize;
    if probe.is_direct() && hits.repeats() && !is_lookup {
        return Vec::new();
    }
    let tied = hits.each().filter(|it| it.1.len() > 1);
    let doubtful: RecordSet = tied.map(|it| it.0.0).collect();
    let fit = |many| {
        let mut fit = Fit::matching(scene, probe, (keys, hits), Some(many), Tier::Picked)?;
        fit.doubtful = doubtful.clone();
        Some(fit)
    };
    [Many::First, Many::Last]
        .into_iter()
        .filter_map(fit)
        .collect()
}

/// Record n from record n. Only copies that tell most records apart speak for it.
pub(super) fn by_position(scene: &Scene<'_>) -> Option<Fit> {
    let given = &scene.input.given;
    if given.count() != u64::from(scene.output.records) || *given != scene.open {
        return None;
    }
    let edges = (1..).zip(given.iter()).collect();
    let mut fit = Fit::new(scene, Selector::Position, edges, Tier::Loose);
    let is_telling = |pair: &Pair| {
        let name = &scene.output.fields[pair.own].name;
        fit.explains.contains(name) && pair.wanted * 2 >= scene.output.records.min(1_000) as usize
    };
    if fit.explains.len() == scene.output.fields.len() || scene.pairs.iter().any(is_telling) {
        fit.tier = if fit.explains.is_empty() {
            Tier::Loose
        } else {
            Tier::Picked
        };
        // Before a rule that picks among equal records.
        fit.score += 1.5;
    }
    Some(fit)
}
