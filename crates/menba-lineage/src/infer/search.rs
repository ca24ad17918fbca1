//! Chooses a rule for each input of one output. A rule is taken only once a trial confirms it.

use std::collections::HashMap;
use std::rc::Rc;

use menba_closure::graph::Trial;
use menba_model::{Digest, Result};
use menba_pipeline::{FromRule, Many, Selector, Step};
use menba_records::{Dataset, RecordSet};

use super::fit::{Fit, Scene, Tier};
use super::lab::Lab;
use super::offers::offers;
use super::probe::Probe;
use crate::job::Job;
use crate::outcome::records;
use crate::trial::{Cites, Claim, Given, Rerun, Trials, Verdict, experiment_runs};

/// Bounds the reruns that one input's guesses may cost.
const MOST_TRIES: usize = 14;
const CONTEXT_ROUNDS: usize = 4;

#[derive(Clone)]
pub(super) enum Choice {
    /// Counts as `whole` in a trial.
    Open,
    Whole,
    None,
    Records(Rc<Fit>),
}

/// A choice for each input.
pub(super) type Plan = Vec<Choice>;

impl Choice {
    pub fn fit(&self) -> Option<&Rc<Fit>> {
        match self {
            Self::Records(fit) => Some(fit),
            Self::Open | Self::Whole | Self::None => None,
        }
    }
}

/// The fit that a probe goes through, or none for the output's own fields.
type Through = Option<*const Fit>;

pub(super) struct Search<'a> {
    job: &'a Job<'a>,
    lab: &'a dyn Lab,
    trials: (&'a Trials<'a>, &'a dyn Rerun),
    /// By input.
    scenes: &'a [Scene<'a>],
    pub plan: Plan,
    pub context: Vec<String>,
    /// By input: why it has no rule yet.
    pub reasons: Vec<Option<String>>,
    /// By input: on how many records a trial confirmed its rule.
    pub confirmed: Vec<u64>,
    is_thorough: bool,
    /// Set once no trial can tell anything.
    is_hopeless: bool,
    offers: HashMap<(usize, Through, bool), Vec<Rc<Fit>>>,
    /// What was tried for an input, and how that went.
    tried: Vec<(usize, Rc<Fit>, Verdict)>,
    /// By input: whether the output is the same without it.
    unused: HashMap<usize, bool>,
}

impl<'a> Search<'a> {
    pub fn new(
        job: &'a Job<'a>,
        lab: &'a dyn Lab,
        trials: (&'a Trials<'a>, &'a dyn Rerun),
        scenes: &'a [Scene<'a>],
        (plan, context): (Plan, Vec<String>),
    ) -> Self {
        Self {
            job,
            lab,
            trials,
            scenes,
            plan,
            context,
            reasons: vec![None; scenes.len()],
            confirmed: vec![0; scenes.len()],
            is_thorough: false,
            is_hopeless: false,
            offers: HashMap::new(),
            tried: Vec::new(),
            unused: HashMap::new(),
        }
    }

    /// `reported` has, by input, what the step's report says.
    pub fn run(&mut self, reported: Vec<(usize, Rc<Fit>)>) -> Result<()> {
        let mut together = self.plan.clone();
        reported
            .iter()
            .for_each(|(at, fit)| together[*at] = Choice::Records(fit.clone()));
        if reported.len() < 2 || !self.adopt(together, &self.context.clone())?.is_confirmed() {
            for (input, fit) in reported {
                self.try_offer(input, fit)?;
            }
        }
        let mut varied = Vec::new();
        while self.open().next().is_some() && !self.is_hopeless {
            let moved = self.try_offers(Tier::Covering)?
                || !std::mem::replace(&mut self.is_thorough, true)
                || self.try_context()?
                || self.try_none()?
                || self.try_experiment(&mut varied)?
                || self.try_offers(Tier::Loose)?;
            if !moved {
                break;
            }
        }
        Ok(())
    }

    fn name(&self) -> &'a str {
        &self.scenes[0].output.name
    }

    fn open(&self) -> impl Iterator<Item = usize> + use<> {
        let open = (0..self.plan.len()).filter(|&at| matches!(self.plan[at], Choice::Open));
        open.collect::<Vec<_>>().into_iter()
    }

    /// The best offer for any open input of `plan` that has not failed yet.
    fn best(&mut self, plan: &Plan, worst: Tier) -> Option<(usize, Rc<Fit>)> {
        let mut all = Vec::new();
        for input in (0..plan.len()).filter(|&at| matches!(plan[at], Choice::Open)) {
            let tried = || self.tried.iter().filter(|it| it.0 == input);
            if tried().count() >= MOST_TRIES {
                continue;
            }
            let vias = plan
                .iter()
                .enumerate()
                .filter_map(|(at, it)| Some((at, it.fit()?)));
            for via in [None].into_iter().chain(vias.map(Some)) {
                let scene = &self.scenes[input];
                let place = (input, via.map(|it| Rc::as_ptr(it.1)), self.is_thorough);
                let fits = self.offers.entry(place).or_insert_with(|| {
                    let probe = match via {
                        Some((at, fit)) => {
                            Probe::new(self.scenes[at].input, Some(at), fit.edges.clone())
                        }
                        None => Probe::direct(scene.output),
                    };
                    offers(scene, &probe, self.is_thorough)
                });
                let is_new =
                    |fit: &&Rc<Fit>| fit.tier <= worst && tried().all(|it| it.1.edges != fit.edges);
                all.extend(fits.iter().find(is_new).map(|fit| (input, fit.clone())));
            }
        }
        all.into_iter().min_by(|a, b| a.1.rank(&b.1))
    }

    fn try_offers(&mut self, worst: Tier) -> Result<bool> {
        self.lab
            .progress(&format!("seeking rules for {}", self.name()))?;
        while let Some((input, fit)) = self.best(&self.plan.clone(), worst) {
            if self.try_offer(input, fit)? {
                return Ok(true);
            } else if self.is_hopeless {
                break;
            }
        }
        Ok(false)
    }

    /// First with the best offers for the other inputs, since a look-up may fail on a part of its
    /// table while the other side is whole.
    fn try_offer(&mut self, input: usize, fit: Rc<Fit>) -> Result<bool> {
        let context = self.context.clone();
        let mut alone = self.plan.clone();
        alone[input] = Choice::Records(fit.clone());
        let (mut completed, mut is_more) = (alone.clone(), false);
        while let Some((other, fit)) = self.best(&completed, Tier::Covering) {
            (completed[other], is_more) = (Choice::Records(fit), true);
        }
        if is_more && self.adopt(completed, &context)?.is_confirmed() {
            return Ok(true);
        }
        let verdict = self.adopt(alone, &context)?;
        let is_confirmed = verdict.is_confirmed();
        if !is_confirmed {
            // Only a rule that much speaks for is worth the user's attention.
            let is_telling =
                fit.tier == Tier::Stated || (fit.tier <= Tier::Picked && fit.explains.len() > 1);
            if let Some(why) = verdict.reason().filter(|_| is_telling || self.is_hopeless) {
                self.reasons[input]
                    .get_or_insert(format!("no trial confirmed the rule that fits: {why}"));
            }
            self.tried.push((input, fit, verdict));
        }
        Ok(is_confirmed)
    }

    /// Takes the plan, if trials confirm it. Gives the first verdict that does not.
    fn adopt(&mut self, mut plan: Plan, context: &[String]) -> Result<Verdict> {
        let claim = self.claim(&plan, context);
        let verdict = self.trials.0.try_claim(&claim)?;
        self.is_hopeless |= verdict.is_nondeterministic();
        if self.is_hopeless {
            self.reasons.fill(verdict.reason());
        }
        if !verdict.is_confirmed() {
            return Ok(verdict);
        }
        let added = |at: &usize| plan[*at].fit().is_some();
        let added: Vec<usize> = self.open().filter(added).collect();
        for fit in added.iter().filter_map(|&at| plan[at].fit()) {
            if !fit.doubtful.is_empty() {
                let among = Some(fit.doubtful.clone());
                let aimed = self.trials.0.try_claim(&Claim {
                    among,
                    ..claim.clone()
                })?;
                if !aimed.is_confirmed() {
                    return Ok(aimed);
                }
            }
        }
        // Any rule for an input that the output ignores would be confirmed.
        for &input in added.iter().rev() {
            if !is_needed(&plan, input) && self.is_unused(input)? {
                plan[input] = Choice::None;
            }
        }
        for input in self.open() {
            if let Some(Trial::Confirmed { records }) = verdict.on(&self.scenes[input].input.name) {
                self.confirmed[input] = records;
            }
        }
        (self.plan, self.context) = (plan, context.to_vec());
        // What failed for want of another input's rule gets another chance.
        self.tried
            .retain(|it| matches!(it.2, Verdict::Contradicted(_)));
        Ok(verdict)
    }

    pub fn claim(&self, plan: &Plan, context: &[String]) -> Claim {
        let mut claim = Claim {
            output: self.name().to_owned(),
            context: context.to_vec(),
            ..Claim::default()
        };
        for (choice, scene) in plan.iter().zip(self.scenes) {
            let name = scene.input.name.clone();
            match choice {
                Choice::Open | Choice::Whole => {}
                Choice::None => claim.cites.push((name, Cites::Nothing)),
                Choice::Records(fit) => {
                    claim
                        .excluded
                        .push((name.clone(), &scene.input.given - &fit.cited()));
                    claim.cites.push((name, Cites::Records(fit.table())));
                    if let Selector::Match {
                        via: None, fields, ..
                    } = &fit.by
                    {
                        claim
                            .matched
                            .extend(fields.iter().map(|pair| pair.0.clone()));
                    }
                }
            }
        }
        claim
    }

    /// A record that plainly comes from one record, but for fields that change with the others.
    fn try_context(&mut self) -> Result<bool> {
        for (input, fit, mut verdict) in self.tried.clone() {
            let is_sure = match (fit.tier, fit.many()) {
                (_, Some(Many::First | Many::Last)) => false,
                (Tier::Stated, _) => true,
                (Tier::Totals | Tier::Narrowed | Tier::Covering, _) => {
                    fit.keys.iter().all(|it| it.own == it.its)
                }
                (Tier::Unique | Tier::Picked, _) => {
                    !fit.copies.is_empty() || fit.keys.iter().any(|it| it.own == it.its)
                }
                (Tier::Loose, _) => false,
            };
            if !is_sure || !fit.filter.is_empty() || !matches!(self.plan[input], Choice::Open) {
                continue;
            }
            let mut context = self.context.clone();
            for _ in 0..CONTEXT_ROUNDS {
                let needed = verdict.context_needed();
                if needed.is_empty() || needed.iter().any(|field| fit.explains.contains(field)) {
                    break;
                }
                context.extend_from_slice(needed);
                let mut plan = self.plan.clone();
                plan[input] = Choice::Records(fit.clone());
                verdict = self.adopt(plan, &context)?;
                if verdict.is_confirmed() {
                    return Ok(true);
                }
            }
        }
        // None of them is tried for it again.
        for (_, _, verdict) in &mut self.tried {
            if let Verdict::Contradicted(found) = verdict {
                found.fields.clear();
            }
        }
        Ok(false)
    }

    fn try_none(&mut self) -> Result<bool> {
        for input in self.open() {
            if self.is_unused(input)? {
                self.plan[input] = Choice::None;
                self.confirmed[input] = self.scenes[input].output.records.into();
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A trial only asks that the records come back, as they do without a list of records to drop.
    /// So the whole output must be the same.
    fn is_unused(&mut self, input: usize) -> Result<bool> {
        let others = self
            .plan
            .iter()
            .filter(|it| !matches!(it, Choice::None))
            .count()
            - 1;
        if let Some(&known) = self.unused.get(&input).or((others == 0).then_some(&false)) {
            return Ok(known);
        }
        let table = self.scenes[input].input;
        let mut is_same = self.is_same_with(input, RecordSet::new())?;
        // Many programs fail on an empty file.
        if let (None, Some(first), Some(last)) = (is_same, table.given.first(), table.given.last())
            && first != last
            && self.is_same_with(input, RecordSet::from_iter([first]))? == Some(true)
        {
            is_same = self.is_same_with(input, RecordSet::from_iter([last]))?;
        }
        self.unused.insert(input, is_same == Some(true));
        Ok(is_same == Some(true))
    }

    /// Whether the output has the same records if an input has only these. `None` if the step fails.
    fn is_same_with(&self, input: usize, rows: RecordSet) -> Result<Option<bool>> {
        let name = &self.scenes[input].input.name;
        let given = Given::from([(name.clone(), rows)]);
        let Ok(replica) = self
            .trials
            .1
            .rerun(&given, &format!("trial without {name}"))?
        else {
            return Ok(None);
        };
        let mut recorded = self.job.outputs.iter().map(|output| &*output.dataset);
        let is_it = |dataset: &&Dataset| dataset.name() == self.name();
        let (Some(recorded), Some(again)) =
            (recorded.find(is_it), replica.outputs.iter().find(is_it))
        else {
            return Ok(None);
        };
        match witnesses(again) {
            Err(error) if error.code().blames_data() => Ok(None),
            again => Ok(Some(again? == witnesses(recorded)?)),
        }
    }

    /// Varies the largest open input that has not been `varied` yet.
    fn try_experiment(&mut self, varied: &mut Vec<usize>) -> Result<bool> {
        let fresh = self.open().filter(|input| !varied.contains(input));
        let Some(input) = fresh.min_by_key(|&at| std::cmp::Reverse(self.scenes[at].input.records))
        else {
            return Ok(false);
        };
        varied.push(input);
        let (scene, runs) = (
            &self.scenes[input],
            experiment_runs(self.scenes[input].input.given.count()),
        );
        let in_place = super::record::by_position(scene).map(Rc::new);
        if scene.input.given.count() < 2 && in_place.is_none() {
            return Ok(true);
        }
        if let Some(fit) = in_place.clone().filter(|_| self.lab.is_slow(runs))
            && self.try_offer(input, fit)?
        {
            return Ok(true);
        }
        self.lab.announce(self.name(), &scene.input.name, runs);
        let found = self
            .lab
            .find_edges(self.trials.0, &self.experimental(input))?;
        let Some(found) = found.into_iter().next() else {
            return Ok(true);
        };
        let edges = found.edges.pairs()?;
        let failure = match found.failed {
            Some(why) => format!(
                "no field ties the records, and no experiment is possible: {}",
                why.explain()
            ),
            None if !found.undecoded.is_empty() => format!(
                "no rule fits, and an experiment found no single source for {}",
                records(found.undecoded.count())
            ),
            None if edges.is_empty() => {
                "it bears on the output, but no record needs one of its records".into()
            }
            None => {
                // A position needs no experiment at each run.
                let is_in_place = in_place.is_some_and(|fit| fit.edges == edges);
                let by = if is_in_place {
                    Selector::Position
                } else {
                    Selector::Experiment
                };
                self.try_offer(input, Rc::new(Fit::new(scene, by, edges, Tier::Stated)))?;
                return Ok(true);
            }
        };
        self.reasons[input].get_or_insert(failure);
        Ok(true)
    }

    /// The step, with no rule but `by: experiment` for this output and input.
    fn experimental(&self, input: usize) -> Step {
        let mut step = self.job.step.clone();
        step.outputs
            .values_mut()
            .for_each(|output| output.from.clear());
        let rule = Fit::bare(Selector::Experiment, Vec::new(), Tier::Stated).rule(|_| false);
        let output = &mut step.outputs[self.name()];
        output.from.insert(
            self.scenes[input].input.name.clone(),
            FromRule::Records(rule),
        );
        output.context.clone_from(&self.context);
        step
    }
}

/// Whether the bytes show that the output uses an input: a rule goes through it, or it alone
/// explains some field.
fn is_needed(plan: &Plan, input: usize) -> bool {
    let others = || {
        plan.iter()
            .enumerate()
            .filter(|it| it.0 != input)
            .filter_map(|it| it.1.fit())
    };
    let is_its_alone = |field: &String| others().all(|other| !other.explains.contains(field));
    let fit = plan[input].fit();
    others().any(|other| other.via == Some(input))
        || fit.is_some_and(|fit| fit.explains.len() > 1 && fit.explains.iter().any(is_its_alone))
}

/// The digests of all its records, in no order of the file's.
fn witnesses(dataset: &Dataset) -> Result<Vec<Digest>> {
    let mut digests = Vec::new();
    dataset.scan(&[], |record| {
        record.sha256().map(|digest| digests.push(digest))
    })?;
    digests.sort_unstable();
    Ok(digests)
}
