//! Infers all that one step lacks: `from` for each output, then `excluded` and keys.

use std::rc::Rc;

use menba_closure::graph::Link;
use menba_model::Result;
use menba_model::vocabulary::BlockingSet;
use menba_pipeline::{FromRule, RecordRule, Selector, Step};
use menba_records::RecordSet;
use rayon::prelude::*;

use super::condition::Condition;
use super::fit::{Copied, Fit, Scene, Tier};
use super::lab::Lab;
use super::mentions::Mentions;
use super::probe::Probe;
use super::search::{Choice, Plan, Search};
use super::table::Table;
use super::{exclusion, key, pair, spans};
use crate::evaluate::step_files;
use crate::held::Held;
use crate::job::Job;
use crate::trial::{Trials, Verdict};
use crate::values::{Needs, Values};

pub struct Inferred {
    /// The job's step, with the new `from`, `context` and `excluded`.
    pub step: Step,
    /// One for each output and input that had no rule.
    pub findings: Vec<Finding>,
    /// For those of the step's files that have none.
    pub keys: Vec<Key>,
}

pub struct Finding {
    pub output: String,
    pub input: String,
    /// On how many records a trial confirmed the rule. Else why it is `whole`, or why there is none.
    pub outcome: Result<u64, String>,
}

pub struct Key {
    pub file: String,
    pub fields: Vec<String>,
}

struct Study<'a> {
    job: &'a Job<'a>,
    lab: &'a dyn Lab,
    trials: Option<Trials<'a>>,
    code: Mentions<'a>,
    /// Inputs, then outputs.
    tables: Vec<Table>,
    /// By input: the rows that no `where` of the step takes.
    open: Vec<RecordSet>,
    /// By input: the conditions that the new rules rest on.
    filters: Vec<Vec<Condition>>,
    inferred: Inferred,
}

/// Keeps every rule that the job's step has. `code` is the text of its command and scripts.
pub fn infer(job: &Job<'_>, code: &str, lab: &dyn Lab) -> Result<Inferred> {
    lab.progress("reading the files")?;
    let files = step_files(job)?;
    let tables: Vec<_> = files.par_iter().map(Table::load).collect();
    let mut open = Vec::new();
    for (file, needs) in files
        .iter()
        .zip(Needs::of_rules(job.step))
        .take(job.step.inputs.len())
    {
        let passing = Values::load(file, needs.only_wheres(), None)?.passing;
        open.push(
            passing
                .iter()
                .fold(file.given.clone(), |open, rows| &open - rows),
        );
    }
    let mut study = Study {
        job,
        lab,
        trials: lab
            .reruns()
            .ok()
            .map(|it| Trials::new(job.inputs, job.outputs, it)),
        code: Mentions::of(code),
        tables: tables.into_iter().collect::<Result<_>>()?,
        filters: vec![Vec::new(); open.len()],
        open,
        inferred: Inferred {
            step: job.step.clone(),
            findings: Vec::new(),
            keys: Vec::new(),
        },
    };
    study.find_rules()?;
    study.find_exclusions()?;
    study.find_keys();
    Ok(study.inferred)
}

impl Study<'_> {
    fn inputs(&self) -> &[Table] {
        &self.tables[..self.job.step.inputs.len()]
    }

    fn evaluate(&self, step: &Step) -> Result<Held> {
        let found = match &self.trials {
            Some(trials) => self.lab.find_edges(trials, step)?,
            None => Vec::new(),
        };
        Held::of(&Job {
            step,
            found: &found,
            ..*self.job
        })
    }

    fn link<'h>(&self, held: &'h Held, output: usize, input: usize) -> &'h Link {
        let inputs = self.inputs().len();
        &held.account.links[(output - inputs) * inputs + input]
    }

    fn is_broken(&self, held: &Held, output: usize) -> bool {
        let id = self.link(held, output, 0).output;
        held.account
            .faults
            .iter()
            .any(|it| it.file == id && it.set == BlockingSet::MissingSupport)
    }

    fn find_rules(&mut self) -> Result<()> {
        let (step, inputs) = (self.job.step, self.inputs().len());
        let mut outputs: Vec<usize> = (inputs..self.tables.len()).collect();
        outputs.retain(|&at| step.outputs[at - inputs].from.len() < inputs);
        // A summary comes last, so that its filter is known not to take what the details cite.
        outputs.sort_by_key(|&at| {
            let table = &self.tables[at];
            let numbers = table.fields.iter().filter(|it| it.numbers().is_some());
            (std::cmp::Reverse(table.records), numbers.count())
        });
        let mut stated = step.clone();
        let reported = FromRule::Records(
            Fit::bare(Selector::Reported, Vec::new(), Tier::Stated).rule(|_| false),
        );
        for output in stated
            .outputs
            .values_mut()
            .filter(|_| !self.job.reports.is_empty())
        {
            for input in &step.inputs {
                output
                    .from
                    .entry(input.name.clone())
                    .or_insert(reported.clone());
            }
        }
        let mut rules = stated
            .outputs
            .values()
            .flat_map(|output| output.from.values());
        let has_edges =
            !outputs.is_empty() && rules.any(|rule| matches!(rule, FromRule::Records(_)));
        let held = has_edges.then(|| self.evaluate(&stated)).transpose()?;
        let mut cited = vec![RecordSet::new(); inputs];
        for (at, link) in held
            .iter()
            .flat_map(|held| held.account.links.iter().enumerate())
        {
            if let Some((held, edges)) = held.as_ref().zip(link.edges.as_ref()) {
                cited[at % inputs] |= &held.table(edges)?.inputs()?;
            }
        }
        for &output in &outputs {
            let is_last = outputs.last() == Some(&output);
            let plan = self.find_for(output, held.as_ref(), is_last.then_some(&cited))?;
            for (input, fit) in plan
                .iter()
                .enumerate()
                .filter_map(|(at, it)| Some((at, it.fit()?)))
            {
                self.filters[input].extend_from_slice(&fit.filter);
                if !is_last {
                    cited[input] |= &fit.cited();
                }
            }
        }
        Ok(())
    }

    /// `cited` has, by input, what the other outputs cite, if that is known in full.
    fn find_for(
        &mut self,
        at: usize,
        held: Option<&Held>,
        cited: Option<&Vec<RecordSet>>,
    ) -> Result<Plan> {
        let output = &self.tables[at];
        let declared = &self.job.step.outputs[&output.name];
        let lacks = |input: &usize| !declared.from.contains_key(&self.tables[*input].name);
        let lacking: Vec<usize> = (0..self.inputs().len()).filter(lacks).collect();
        let mut plan = vec![Choice::Open; self.inputs().len()];
        let mut outcomes: Vec<Result<u64, String>> = Vec::new();
        let mut context = declared.context.clone();
        let mut writes = true;
        match (self.lab.reruns(), &self.trials) {
            _ if output.records == 0 => {
                outcomes.resize(plan.len(), Err("the output has no records".into()))
            }
            _ if held.is_some_and(|held| self.is_broken(held, at)) => {
                writes = false;
                outcomes.resize(
                    plan.len(),
                    Err(
                        "the output's other rules are broken; mend them, or use `--replace`".into(),
                    ),
                );
            }
            (Ok(rerun), Some(trials)) => {
                let probe = Probe::direct(output);
                let scene = |(input, table): (usize, _)| Scene {
                    output,
                    input: table,
                    open: self.open[input].clone(),
                    pairs: if lacks(&input) {
                        pair::pairs(&probe, table)
                    } else {
                        Vec::new()
                    },
                    code: &self.code,
                    is_alone: self.inputs().len() == 1,
                    must_stay: cited
                        .filter(|_| self.lacks_exclusions(input))
                        .map(|it| it[input].clone()),
                };
                let scenes: Vec<Scene<'_>> = self.inputs().iter().enumerate().map(scene).collect();
                let mut reported = Vec::new();
                for (input, scene) in scenes.iter().enumerate() {
                    let edges = held.and_then(|held| {
                        Some(held.table(self.link(held, at, input).edges.as_ref()?))
                    });
                    let edges = edges
                        .map(|table| table?.pairs())
                        .transpose()?
                        .unwrap_or_default();
                    match declared.from.get(&scene.input.name) {
                        Some(FromRule::Whole) => plan[input] = Choice::Whole,
                        Some(FromRule::None) => plan[input] = Choice::None,
                        Some(FromRule::Records(rule)) => {
                            plan[input] = Choice::Records(Rc::new(Fit::bare(
                                rule.by.clone(),
                                edges,
                                Tier::Stated,
                            )));
                        }
                        None if edges.is_empty() => {}
                        None => reported.push((
                            input,
                            Rc::new(Fit::new(scene, Selector::Reported, edges, Tier::Stated)),
                        )),
                    }
                }
                let mut search = Search::new(
                    self.job,
                    self.lab,
                    (trials, rerun),
                    &scenes,
                    (plan, context),
                );
                let verdict = trials.try_claim(&search.claim(&search.plan, &search.context))?;
                if matches!(verdict, Verdict::Contradicted(_)) {
                    writes = false;
                    search.reasons.fill(
                        verdict.reason().map(|why| {
                            format!("a trial contradicts the output's other rules: {why}")
                        }),
                    );
                } else {
                    search.run(reported)?;
                    leave_no_record_bare(&mut search, &lacking, output);
                }
                let outcome = |at: usize| match search.plan[at] {
                    Choice::None | Choice::Records(_) => Ok(search.confirmed[at]),
                    Choice::Open | Choice::Whole => Err(search.reasons[at]
                        .clone()
                        .unwrap_or("no rule that fits was confirmed".into())),
                };
                outcomes.extend((0..scenes.len()).map(outcome));
                (plan, context) = (search.plan, search.context);
            }
            (reruns, _) => {
                let why = format!("no rule can be tried: {}", reruns.err().unwrap_or_default());
                outcomes.resize(plan.len(), Err(why));
            }
        }
        let learned = &mut self.inferred.step.outputs[&output.name];
        learned.context = context;
        for input in lacking {
            let name = &self.tables[input].name;
            let rule = match &plan[input] {
                Choice::Open | Choice::Whole => FromRule::Whole,
                Choice::None => FromRule::None,
                Choice::Records(fit) => FromRule::Records(RecordRule {
                    spans: spans::of(fit, output, &self.tables[input]),
                    ..fit.rule(|copy| is_always_copied(&plan, output, copy))
                }),
            };
            learned.from.extend(writes.then(|| (name.clone(), rule)));
            self.inferred.findings.push(Finding {
                output: output.name.clone(),
                input: name.clone(),
                outcome: outcomes[input].clone(),
            });
        }
        Ok(plan)
    }

    fn lacks_exclusions(&self, input: usize) -> bool {
        let rules = self.job.step.excluded.get(&self.tables[input].name);
        rules.is_none_or(Vec::is_empty)
    }

    /// Goes by an evaluation of the new rules, which also has the last word on them.
    fn find_exclusions(&mut self) -> Result<()> {
        self.lab.progress("evaluating the rules")?;
        let inputs = self.inputs().len();
        let mut filtered = self.inferred.step.clone();
        for (table, filter) in self
            .tables
            .iter()
            .zip(&self.filters)
            .filter(|it| !it.1.is_empty())
        {
            let rules = filter
                .iter()
                .map(|condition| exclusion::rule_of(table, condition));
            filtered
                .excluded
                .insert(table.name.clone(), rules.collect());
        }
        let held = self.evaluate(&filtered)?;
        let mut is_withdrawn = false;
        for at in (inputs..self.tables.len()).filter(|_| inputs > 0) {
            if self.is_broken(&held, at) {
                is_withdrawn |= self.withdraw_rules(at);
            }
        }
        if is_withdrawn {
            self.filters.iter_mut().for_each(Vec::clear);
            return self.find_exclusions();
        }
        for input in 0..inputs {
            let table = &self.tables[input];
            let file = self.job.inputs.iter().find(|it| it.file.name == table.name);
            let mut partitions = held.account.partitions.iter();
            let partition = partitions.find(|it| file.is_some_and(|file| file.file.id == it.input));
            let has_rules = filtered
                .outputs
                .values()
                .all(|it| it.from.contains_key(&table.name));
            let Some(partition) = partition.filter(|_| has_rules && self.lacks_exclusions(input))
            else {
                continue;
            };
            let cited = held.set(&partition.included)?;
            let mut left = &table.given - &cited;
            for exclusion in &partition.excluded {
                left -= &held.set(&exclusion.rows)?;
            }
            let picked = self.rules_for(input).filter(|rule| {
                matches!(rule.by, Selector::Match { many: Some(many), .. } if many != menba_pipeline::Many::All)
            });
            let picked: Vec<Vec<usize>> = picked
                .map(|rule| places(table, rule.matched().iter().map(|it| &it.1)))
                .collect();
            let mut rules = filtered
                .excluded
                .get(&table.name)
                .cloned()
                .unwrap_or_default();
            rules.extend(exclusion::rules(table, &cited, left, &picked, &self.code));
            if !rules.is_empty() {
                self.inferred
                    .step
                    .excluded
                    .insert(table.name.clone(), rules);
            }
        }
        Ok(())
    }

    /// Makes an output's new rules `whole`. Gives whether it had any.
    fn withdraw_rules(&mut self, at: usize) -> bool {
        let name = &self.tables[at].name;
        let output = &mut self.inferred.step.outputs[name];
        output
            .context
            .clone_from(&self.job.step.outputs[name].context);
        let findings = self.inferred.findings.iter_mut();
        let mut any = false;
        for finding in findings.filter(|it| it.output == *name && it.outcome.is_ok()) {
            finding.outcome =
                Err("the rule that a trial confirmed does not hold for every record".into());
            output.from.insert(finding.input.clone(), FromRule::Whole);
            any = true;
        }
        any
    }

    fn rules_for(&self, input: usize) -> impl Iterator<Item = &RecordRule> {
        let outputs = self.inferred.step.outputs.values();
        outputs.filter_map(move |output| output.record_rule(&self.tables[input].name))
    }

    fn find_keys(&mut self) {
        let step = &self.inferred.step;
        let mut sought = Vec::new();
        for (at, table) in self.tables.iter().enumerate().filter(|it| it.1.records > 0) {
            let mut matched = Vec::new();
            if let Some(output) = step.outputs.get(&table.name) {
                let rules = step
                    .inputs
                    .iter()
                    .filter_map(|input| output.record_rule(&input.name));
                let own = rules.filter(|rule| rule.via().is_none());
                matched
                    .extend(own.map(|rule| places(table, rule.matched().iter().map(|it| &it.0))));
            } else {
                let is_unique =
                    |rule: &&RecordRule| matches!(rule.by, Selector::Match { many: None, .. });
                let rules = self
                    .rules_for(at)
                    .filter(is_unique)
                    .filter(|it| it.matched().len() == 1);
                matched
                    .extend(rules.map(|rule| places(table, rule.matched().iter().map(|it| &it.1))));
            }
            if !table.has_key {
                sought.push((table, matched, at >= step.inputs.len()));
            }
        }
        let keys = sought
            .into_par_iter()
            .filter_map(|(table, matched, is_output)| {
                let fields = key::of(table, &matched, is_output)?;
                Some(Key {
                    file: table.name.clone(),
                    fields,
                })
            });
        self.inferred.keys = keys.collect();
    }
}

/// Empty unless the table has them all.
fn places<'a>(table: &Table, names: impl Iterator<Item = &'a String>) -> Vec<usize> {
    let places: Option<Vec<usize>> = names.map(|name| table.field_named(name)).collect();
    places.unwrap_or_default()
}

/// A copied field must be empty wherever no rule that copies it cites a record.
fn is_always_copied(plan: &Plan, output: &Table, copy: &Copied) -> bool {
    let fits = plan.iter().filter_map(Choice::fit);
    let mut bare = output.given.clone();
    for fit in fits.filter(|fit| fit.copies.iter().any(|other| other.own == copy.own)) {
        bare -= fit.citing();
    }
    let field = output.field_named(&copy.own).map(|at| &output.fields[at]);
    field.is_some_and(|field| bare.iter().all(|row| field.text(row).is_empty()))
}

/// A record such as a line of totals may cite nothing under the rules. Then one input is `whole`.
fn leave_no_record_bare(search: &mut Search<'_>, learned: &[usize], output: &Table) {
    let mut bare = output.given.clone();
    for choice in &search.plan {
        match choice {
            Choice::Open | Choice::Whole => return,
            Choice::None => {}
            Choice::Records(fit) => bare -= fit.citing(),
        }
    }
    let fits = || search.plan.iter().filter_map(Choice::fit);
    let free = learned
        .iter()
        .filter(|&&at| fits().all(|fit| fit.via != Some(at)));
    let least = free.min_by_key(|&&at| {
        search.plan[at]
            .fit()
            .map_or(usize::MAX, |fit| fit.edges.len())
    });
    if let Some(&input) = least.filter(|_| !bare.is_empty()) {
        search.plan[input] = Choice::Whole;
        search.reasons[input] = Some(format!(
            "{} would cite nothing",
            crate::outcome::records(bare.count())
        ));
    }
}
