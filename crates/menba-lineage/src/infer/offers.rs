//! All the rules that fit an output and an input.

use std::rc::Rc;

use super::fit::{Fit, Scene, Tier};
use super::probe::Probe;
use super::{group, pair, record};

const MOST_OF_A_TIER: usize = 4;
/// In a smaller input, the search for groups costs too little to be put off.
const LARGE: u64 = 50_000;

/// The best first. Unless it `is_thorough`, groups are not sought where a plain key fits.
pub(super) fn offers(scene: &Scene<'_>, probe: &Probe<'_>, is_thorough: bool) -> Vec<Rc<Fit>> {
    let mut fits = Vec::new();
    for probe in std::iter::once(probe).chain(&probe.arrays()) {
        let pairs = match probe.is_direct() {
            true => scene.pairs.clone(),
            false => pair::pairs(probe, scene.input),
        };
        let mut found = record::fits(scene, probe, &pairs);
        let is_plain = |fit: &Fit| {
            let is_same_name = matches!(&fit.keys[..], [key] if key.own == key.its);
            fit.tier == Tier::Unique
                && is_same_name
                && fit.edges.len() as u64 * 2 > scene.open.count()
        };
        if is_thorough || scene.open.count() < LARGE || !found.iter().any(is_plain) {
            let mut groups = group::fits(scene, probe, &pairs);
            for group in groups.iter_mut().filter(|it| it.tier == Tier::Totals) {
                // The record that has a group's maximum may give more fields than the group does.
                let says_more = |one: &Fit| {
                    one.explains.len() > group.explains.len()
                        && group
                            .explains
                            .iter()
                            .all(|field| one.explains.contains(field))
                };
                if found.iter().any(says_more) {
                    group.tier = Tier::Covering;
                }
            }
            found.extend(groups);
        }
        fits.extend(found);
    }
    if probe.is_direct() {
        fits.extend(record::by_position(scene));
    }
    fits.sort_by(Fit::rank);
    let mut best: Vec<Rc<Fit>> = Vec::new();
    for fit in fits {
        let peers = best.iter().filter(|other| other.tier == fit.tier).count();
        if peers < MOST_OF_A_TIER && best.iter().all(|other| other.edges != fit.edges) {
            best.push(Rc::new(fit));
        }
    }
    best
}
