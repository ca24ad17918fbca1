//! A rule that fits the bytes, with its edges and how much speaks for it.

use std::cmp::Ordering;
use std::sync::{Arc, OnceLock};

use menba_model::vocabulary::Role;
use menba_pipeline::{Many, RecordRule, Selector};
use menba_records::{Comparison, LineageTable, RecordSet, Row};

use super::condition::Condition;
use super::hits::Hits;
use super::mentions::Mentions;
use super::pair::Pair;
use super::probe::{Edge, Probe, by_output};
use super::table::Table;

/// Kinds of rule, in the order in which they are tried. A trial cannot see that a rule cites too
/// much, so one that may comes after those that cannot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tier {
    /// A person's rule, the step's report, or what an experiment found.
    Stated,
    /// Groups whose counts, sums or extremes are in the output.
    Totals,
    /// Each look-up has one hit.
    Unique,
    /// The first or the last of several hits, or the record in the same place.
    Picked,
    /// Groups less the records that a filter seems to drop.
    Narrowed,
    /// Groups that take up the input.
    Covering,
    /// Tried only if an experiment finds nothing.
    Loose,
}

/// An output and an input whose rule is sought.
pub(super) struct Scene<'a> {
    pub output: &'a Table,
    pub input: &'a Table,
    /// The rows that may be cited.
    pub open: RecordSet,
    /// Between the output's fields and the input's.
    pub pairs: Vec<Pair>,
    pub code: &'a Mentions<'a>,
    /// Whether the step has no other input, so that every record needs a hit here.
    pub is_alone: bool,
    /// The rows that a new `where` must leave, if one may be added.
    pub must_stay: Option<RecordSet>,
}

/// An output field that equals a field of the input.
#[derive(Debug, Clone)]
pub(super) struct Copied {
    pub own: String,
    pub its: String,
    pub comparison: Option<Comparison>,
}

pub(super) struct Fit {
    pub by: Selector,
    /// The input, by its place, that `by` names.
    pub via: Option<usize>,
    pub keys: Vec<Copied>,
    pub copies: Vec<Copied>,
    /// In order.
    pub edges: Vec<Edge>,
    /// What must be excluded for the rule to give these edges.
    pub filter: Vec<Condition>,
    /// Output rows at which a near miss of a rule would go wrong.
    pub doubtful: RecordSet,
    /// Output fields that the cited records are seen to give.
    pub explains: Vec<String>,
    pub tier: Tier,
    /// Ranks it within its tier.
    pub score: f64,
    table: OnceLock<Arc<LineageTable>>,
    citing: OnceLock<RecordSet>,
}

impl Fit {
    /// With every copy that holds on these edges.
    pub fn new(scene: &Scene<'_>, by: Selector, edges: Vec<Edge>, tier: Tier) -> Self {
        Self::bare(by, edges, tier).with_copies(scene)
    }

    pub fn bare(by: Selector, edges: Vec<Edge>, tier: Tier) -> Self {
        Self {
            by,
            via: None,
            keys: Vec::new(),
            copies: Vec::new(),
            edges,
            filter: Vec::new(),
            doubtful: RecordSet::new(),
            explains: Vec::new(),
            tier,
            score: 0.0,
            table: OnceLock::new(),
            citing: OnceLock::new(),
        }
    }

    /// `hits` are those of all the probe's look-ups. `None` if the rule would be broken.
    pub fn matching(
        scene: &Scene<'_>,
        probe: &Probe<'_>,
        (keys, hits): (&[Pair], &Hits<'_>),
        many: Option<Many>,
        tier: Tier,
    ) -> Option<Self> {
        let found = hits.found();
        let optional = probe.has_gaps || found < probe.lookups.len();
        if found == 0 || (optional && scene.is_alone) {
            return None;
        }
        let (mut edges, mut met) = (Vec::new(), Vec::new());
        for ((output, row), rows) in hits.each().filter(|it| !it.1.is_empty()) {
            let rows = match many {
                Some(Many::All) => rows,
                Some(Many::Last) => &rows[rows.len() - 1..],
                Some(Many::First) | None => &rows[..1],
            };
            edges.extend(rows.iter().map(|&hit| (output, hit)));
            met.extend(rows.iter().map(|&hit| (row, hit)));
        }
        if !probe.is_direct() {
            edges.sort_unstable();
            edges.dedup();
        }
        let key = |pair: &Pair| {
            // Null matches nothing, not even null.
            let (own, its) = (&probe.table.fields[pair.own], &scene.input.fields[pair.its]);
            let has_null = |it: &Edge| own.value(it.0).and(its.value(it.1)).is_none();
            named(pair, probe.table, scene.input, met.iter().any(has_null))
        };
        let named_keys: Vec<Copied> = keys.iter().map(key).collect();
        let by = Selector::Match {
            via: probe.via.map(|_| probe.table.name.clone()),
            fields: named_keys.iter().map(Copied::names).collect(),
            many,
            optional,
        };
        let mut fit = Self {
            via: probe.via,
            keys: named_keys,
            ..Self::bare(by, edges, tier)
        }
        .with_copies(scene);
        // Names count for less than a field does. A join on a key that the output lacks is the
        // likelier one where it also explains a field.
        let affinity = keys.iter().map(|pair| pair.affinity).min().unwrap_or(0);
        let hidden_key = probe.via.is_some() && !fit.copies.is_empty();
        let weight = fit.explains.len() as f64 + 0.3 * f64::from(affinity) + 0.1;
        fit.score =
            (weight + 0.2 * f64::from(hidden_key)) * found as f64 / probe.lookups.len() as f64;
        Some(fit)
    }

    fn with_copies(mut self, scene: &Scene<'_>) -> Self {
        if self.via.is_none() {
            self.explains
                .extend(self.keys.iter().map(|key| key.own.clone()));
        }
        let mut pairs: Vec<&Pair> = scene.pairs.iter().collect();
        pairs.sort_by_key(|it| (it.own, 3 - it.affinity, it.comparison.is_some()));
        for pair in pairs {
            let (own, its) = (
                &scene.output.fields[pair.own],
                &scene.input.fields[pair.its],
            );
            // Any constant column would equal a constant.
            if self.explains.contains(&own.name) || (pair.wanted < 2 && pair.affinity < 2) {
                continue;
            }
            let (wanted, offered) = pair.hashes(scene.output, scene.input);
            if !self
                .edges
                .iter()
                .all(|it| wanted[it.0 as usize] == offered[it.1 as usize])
            {
                continue;
            }
            let differs = |it: &Edge| own.value(it.0).is_none() != its.value(it.1).is_none();
            let copy = named(
                pair,
                scene.output,
                scene.input,
                self.edges.iter().any(differs),
            );
            self.explains.push(own.name.clone());
            // One `as` serves a name in both `match` and `copies`.
            let clashes = |key: &Copied| key.own == copy.own && key.comparison != copy.comparison;
            if !self.keys.iter().any(clashes) {
                self.copies.push(copy);
            }
        }
        self.score = self.explains.len() as f64;
        self
    }

    /// The better one is the lesser.
    pub fn rank(&self, other: &Self) -> Ordering {
        (self.tier.cmp(&other.tier))
            .then(other.score.total_cmp(&self.score))
            .then(self.edges.len().cmp(&other.edges.len()))
    }

    pub fn table(&self) -> Arc<LineageTable> {
        let table = || Arc::new(LineageTable::from_pairs(self.edges.iter().copied()));
        self.table.get_or_init(table).clone()
    }

    /// The output rows that cite something.
    pub fn citing(&self) -> &RecordSet {
        let citing = || by_output(&self.edges).map(|edges| edges[0].0).collect();
        self.citing.get_or_init(citing)
    }

    pub fn cited(&self) -> RecordSet {
        let mut rows: Vec<Row> = self.edges.iter().map(|edge| edge.1).collect();
        rows.sort_unstable();
        rows.into_iter().collect()
    }

    pub fn many(&self) -> Option<Many> {
        match self.by {
            Selector::Match { many, .. } => many,
            _ => None,
        }
    }

    /// With those of its copies that `is_kept`.
    pub fn rule(&self, is_kept: impl Fn(&Copied) -> bool) -> RecordRule {
        let copies: Vec<&Copied> = self.copies.iter().filter(|copy| is_kept(copy)).collect();
        let mut comparisons = Vec::new();
        for field in self.keys.iter().chain(copies.iter().copied()) {
            let entry = field.comparison.clone().map(|it| (field.own.clone(), it));
            comparisons.extend(entry.filter(|entry| !comparisons.contains(entry)));
        }
        RecordRule {
            by: self.by.clone(),
            copies: copies.into_iter().map(Copied::names).collect(),
            spans: Vec::new(),
            role: Role::DirectSource,
            comparisons,
        }
    }
}

impl Copied {
    fn names(&self) -> (String, String) {
        (self.own.clone(), self.its.clone())
    }
}

fn named(pair: &Pair, own: &Table, input: &Table, needs_blank: bool) -> Copied {
    let comparison = match (pair.comparison.clone(), needs_blank) {
        (comparison, false) => comparison,
        (None, true) => Some(Comparison::Blank),
        (Some(Comparison::Chain(links)), true) => {
            Some(Comparison::Chain([vec![Comparison::Blank], links].concat()))
        }
        (Some(other), true) => Some(Comparison::Chain(vec![Comparison::Blank, other])),
    };
    Copied {
        own: own.fields[pair.own].name.clone(),
        its: input.fields[pair.its].name.clone(),
        comparison,
    }
}
