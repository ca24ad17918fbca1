//! The records of one output, and the runs in which each came out.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};

use menba_model::Result;
use menba_records::{Dataset, Row};

use super::unstable::unstable_fields;
use crate::trial::counter::Counter;
use crate::trial::print::Seen;
use crate::trial::rerun::Replica;
use crate::trial::trials::Trials;

const PROBES: usize = 200;
/// The most outputs among which a record is followed.
const MOST_SIBLINGS: usize = 4;

/// Equal records of the output are one kind.
pub(super) type Kind = u32;

/// One way of recognizing the output's records in a rerun.
pub(super) struct View {
    ignored: Vec<String>,
    /// Whether it takes the counters out.
    is_steadied: bool,
    /// Whether it ignores a field that the output does not name in `context`.
    pub is_guessed: bool,
    /// Whether a record counts in a sibling output too, as after a seeded split.
    is_pooled: bool,
    by_print: HashMap<u64, Kind>,
    /// By row, from 0.
    pub kinds: Vec<Kind>,
    /// By kind: a bit for each run.
    runs: Vec<AtomicU64>,
}

impl View {
    /// The runs in which each kind came out, since this was last called.
    pub fn take_patterns(&self) -> Vec<u64> {
        let runs = self.runs.iter();
        runs.map(|runs| runs.swap(0, Ordering::Relaxed)).collect()
    }
}

pub(super) struct Watched<'a> {
    pub name: &'a str,
    /// The other outputs that have the same fields.
    siblings: Vec<&'a str>,
    counters: Vec<Counter>,
    /// The plainest first.
    pub views: Vec<View>,
}

impl<'a> Watched<'a> {
    /// `probe` is a rerun on a part of the input.
    pub fn new(
        trials: &Trials<'a>,
        name: &'a str,
        context: &[String],
        probe: Option<&Replica>,
    ) -> Result<Self> {
        let output = trials.output(name)?;
        let (dataset, records) = (&*output.dataset, output.file.records);
        let spread: Vec<Row> = (1..=records).step_by(records as usize / 64 + 1).collect();
        let witnesses = Seen::at(dataset, &spread)?;
        let own = witnesses.iter().map(|seen| (seen, seen.row.into()));
        let mut watched = Self {
            name,
            siblings: siblings(trials, name)?,
            counters: Counter::all_in(&Vec::from_iter(own), None),
            views: Vec::new(),
        };
        let mut probes = Vec::new();
        if let Some(written) = probe.and_then(|probe| probe.output(name)) {
            let stride = records as usize / 2 / PROBES + 1;
            Seen::each(written, &[], |seen| {
                (watched.counters).retain(|it| it.meaning_in(&seen, None).is_some());
                if (seen.row as usize).is_multiple_of(stride) && probes.len() < 2 * PROBES {
                    probes.push(seen);
                }
            })?;
        }
        let steadied = |seen| watched.steadied(seen);
        let probes: Vec<Seen> = probes.into_iter().map(steadied).collect();
        let mut masks = vec![context.to_vec()];
        for mut fields in unstable_fields(dataset, &probes, steadied)? {
            fields.retain(|field| !context.contains(field));
            fields.splice(0..0, context.iter().cloned());
            if !masks.contains(&fields) {
                masks.push(fields);
            }
        }
        watched.add_views(dataset, masks)?;
        Ok(watched)
    }

    fn add_views(&mut self, dataset: &Dataset, masks: Vec<Vec<String>>) -> Result<()> {
        let mut views = Vec::new();
        // In a small rerun a number may follow the position by chance, so one view keeps them all.
        let kept = (!self.counters.is_empty()).then_some((0, &masks[0], false));
        let steadied = (0..).zip(&masks).map(|(place, mask)| (place, mask, true));
        for (place, ignored, is_steadied) in kept.into_iter().chain(steadied) {
            for is_pooled in [false, true] {
                views.extend((!is_pooled || !self.siblings.is_empty()).then(|| View {
                    ignored: ignored.clone(),
                    is_steadied,
                    is_guessed: place > 0,
                    is_pooled,
                    by_print: HashMap::new(),
                    kinds: Vec::new(),
                    runs: Vec::new(),
                }));
            }
        }
        Seen::each(dataset, &[], |seen| {
            let print = self.printer(seen);
            for view in &mut views {
                let print = print(view);
                let kind = view.by_print.entry(print);
                view.kinds.push(*kind.or_insert_with(|| {
                    view.runs.push(AtomicU64::new(0));
                    view.runs.len() as Kind - 1
                }));
            }
        })?;
        self.views = views;
        Ok(())
    }

    fn steadied(&self, mut seen: Seen) -> Seen {
        for counter in &self.counters {
            counter.replace_in(&mut seen, None);
        }
        seen
    }

    fn printer(&self, seen: Seen) -> impl Fn(&View) -> u64 + use<> {
        let steadied = (!self.counters.is_empty()).then(|| self.steadied(seen.clone()));
        move |view| {
            let steadied = steadied.as_ref().filter(|_| view.is_steadied);
            steadied.unwrap_or(&seen).print(&view.ignored)
        }
    }

    /// Marks the records that came out in one run.
    pub fn note(&self, replica: &Replica, run: usize) -> Result<()> {
        for written in &replica.outputs {
            let is_own = written.name() == self.name;
            let is_pooled = self.views.iter().any(|view| view.is_pooled);
            if !(is_own || is_pooled && self.siblings.contains(&written.name())) {
                continue;
            }
            Seen::each(written, &[], |seen| {
                let print = self.printer(seen);
                for view in self.views.iter().filter(|it| is_own || it.is_pooled) {
                    if let Some(kind) = view.by_print.get(&print(view)) {
                        view.runs[*kind as usize].fetch_or(1 << run, Ordering::Relaxed);
                    }
                }
            })?;
        }
        Ok(())
    }
}

fn siblings<'a>(trials: &Trials<'a>, name: &str) -> Result<Vec<&'a str>> {
    let mut fields = Vec::new();
    for output in trials.outputs.iter().filter(|it| it.file.records > 0) {
        let first = Seen::at(&output.dataset, &[1])?.remove(0).fields;
        let names: Vec<String> = first.into_iter().map(|(name, _)| name).collect();
        fields.push((output.file.name.as_str(), names));
    }
    let own = fields.iter().find(|(output, _)| *output == name);
    let is_sibling =
        |other: &&(&str, _)| own.is_some_and(|own| own.0 != other.0 && own.1 == other.1);
    let siblings: Vec<&str> = fields.iter().filter(is_sibling).map(|it| it.0).collect();
    Ok(match siblings.len() <= MOST_SIBLINGS {
        true => siblings,
        false => Vec::new(),
    })
}
