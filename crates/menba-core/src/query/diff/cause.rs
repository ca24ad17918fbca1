//! Why a record differs between two releases.
//!
//! The source records that differ are followed forward once on each side. A record that they
//! reach has them for a cause. Code and rules count where they differ in a step on its way.

use std::collections::HashSet;

use menba_closure::graph::{File, Run};
use menba_model::vocabulary::{ExclusionReason, Role, RunKind};
use menba_model::{FileId, Result};
use menba_records::{RecordSet, Row};

use crate::query::View;
use crate::query::counterpart::same_records;
use crate::query::diff::prints::{Printer, pair};
use crate::query::diff::step::{StepDiff, carry_over};
use crate::query::walk::Reached;

menba_model::vocabulary! {
    /// Why a record differs, the most specific first.
    #[non_exhaustive]
    Cause {
        /// A record that it rests on was withdrawn.
        Withdrawal = "withdrawal",
        /// A curation decision changes it in one release and not in the other.
        Curation = "curation",
        /// A source differs.
        Source = "source",
        /// The command, code or settings of a step on its way differs.
        Code = "code",
        /// A program, package or tool that a step on its way ran with differs.
        Environment = "environment",
        /// menba.yaml differs in how it keys, releases or excludes the record.
        Rule = "rule",
        /// Nothing in the scopes explains it: a step is not deterministic, or the cause is private.
        Unknown = "unknown",
    }
}

/// The released records of one side that each cause reaches.
#[derive(Default)]
struct Touched {
    source: Reached,
    withdrawal: Reached,
    curation: Reached,
    /// By a record that the other side's rules exclude.
    rule: Reached,
    /// Through fields in `context`. These count only where nothing nearer explains a change.
    source_in_context: Reached,
    withdrawal_in_context: Reached,
}

pub(super) struct Causes<'a> {
    views: [&'a View; 2],
    touched: [Touched; 2],
    /// Source files of either side that the other lacks, or has with other bytes.
    recaptured: HashSet<FileId>,
    pub steps: Vec<StepDiff>,
}

/// What holds for every record of one pair of outputs.
pub(super) struct FileCauses<'a> {
    causes: &'a Causes<'a>,
    files: [Option<&'a File>; 2],
    code: bool,
    environment: bool,
    redeclared: bool,
    fallback: Cause,
}

impl<'a> Causes<'a> {
    pub fn new(before: &'a View, after: &'a View, printer: &Printer) -> Result<Self> {
        let mut causes = Self {
            views: [before, after],
            touched: Default::default(),
            recaptured: HashSet::new(),
            steps: step_diffs(before, after),
        };
        let changed = causes.changed_sources(printer)?;
        for (side, source) in changed.into_iter().enumerate() {
            let (view, other) = (causes.views[side], causes.views[1 - side]);
            let ruled = |step: &str| causes.steps.iter().any(|it| it.step == step && it.rules);
            let withheld = withheld_elsewhere(view, other)?;
            causes.touched[side] = Touched {
                source_in_context: view.forward_in_context(source.clone())?,
                withdrawal_in_context: view.forward_in_context(withheld.clone())?,
                source: view.forward(source)?,
                withdrawal: view.forward(withheld)?,
                curation: view.forward(super::curated::rows(view, other, &causes.steps)?)?,
                rule: view.forward(excluded_elsewhere(view, other, ruled)?)?,
            };
        }
        Ok(causes)
    }

    fn changed_sources(&mut self, printer: &Printer) -> Result<[Reached; 2]> {
        let [before, after] = self.views;
        let mut changed = [Reached::new(), Reached::new()];
        let mut paired = HashSet::new();
        for new in source_files(after) {
            let Some(old) = before
                .counterpart(new)
                .filter(|it| it.as_source().is_some())
            else {
                self.recaptured.insert(new.id);
                changed[1].insert(new.id, RecordSet::all(new.records));
                continue;
            };
            paired.insert(old.id);
            if same_records(old, new) {
                continue;
            }
            self.recaptured.extend([old.id, new.id]);
            let mut pairing = match (printer.whole(before, old)?, printer.whole(after, new)?) {
                (Some(old), Some(new)) => pair(old, new),
                _ => {
                    // A record that one side does not hold may be there all the same.
                    let mut known = pair(printer.cited(before, old)?, printer.cited(after, new)?);
                    (known.removed, known.added) = Default::default();
                    known
                }
            };
            pairing
                .removed
                .extend(pairing.changed.iter().map(|it| it.0));
            pairing.added.extend(pairing.changed.iter().map(|it| it.1));
            changed[0].insert(old.id, pairing.removed);
            changed[1].insert(new.id, pairing.added);
        }
        for old in source_files(before).filter(|it| !paired.contains(&it.id)) {
            self.recaptured.insert(old.id);
            changed[0].insert(old.id, RecordSet::all(old.records));
        }
        Ok(changed)
    }

    pub fn of_file(&'a self, files: [Option<&'a File>; 2]) -> FileCauses<'a> {
        let (mut code, mut recaptured, mut withheld) = (false, false, [0; 2]);
        let mut environment = false;
        for (side, file) in files.into_iter().enumerate() {
            for run in file.map_or(Vec::new(), |file| runs_behind(self.views[side], file)) {
                for step in self.steps.iter().filter(|it| it.step == run.step) {
                    code |= step.code;
                    environment |= !step.environment.is_empty();
                }
                for input in &run.inputs {
                    recaptured |= self.recaptured.contains(&input.file);
                    withheld[side] += input.withheld.map_or(0, |rows| rows.count);
                }
            }
        }
        let is_public = self.views.iter().any(|view| view.is_public());
        FileCauses {
            causes: self,
            files,
            code,
            environment,
            redeclared: match files {
                [Some(old), Some(new)] => old.profile != new.profile,
                _ => true,
            },
            fallback: if is_public {
                Cause::Unknown
            } else if recaptured {
                Cause::Source
            } else if withheld[0] != withheld[1] {
                Cause::Withdrawal
            } else {
                Cause::Unknown
            },
        }
    }
}

impl FileCauses<'_> {
    /// The causes of one record's change, by its row on each side. There is at least one.
    pub fn of(&self, rows: [Option<Row>; 2]) -> Vec<Cause> {
        let reaches = |pick: fn(&Touched) -> &Reached| {
            (0..2).any(|side| match (self.files[side], rows[side]) {
                (Some(file), Some(row)) => pick(&self.causes.touched[side])
                    .get(&file.id)
                    .is_some_and(|rows| rows.contains(row)),
                _ => false,
            })
        };
        if self.files.contains(&None) {
            return vec![Cause::Rule];
        }
        let found = [
            (Cause::Withdrawal, reaches(|it| &it.withdrawal)),
            (Cause::Curation, reaches(|it| &it.curation)),
            (Cause::Source, reaches(|it| &it.source)),
            (Cause::Code, self.code),
            (Cause::Environment, self.environment),
            (Cause::Rule, self.redeclared || reaches(|it| &it.rule)),
        ];
        let found = found.into_iter().filter(|(_, holds)| *holds);
        let mut causes: Vec<Cause> = found.map(|(cause, _)| cause).collect();
        if causes.is_empty() {
            causes.extend(reaches(|it| &it.withdrawal_in_context).then_some(Cause::Withdrawal));
            causes.extend(reaches(|it| &it.source_in_context).then_some(Cause::Source));
        }
        if causes.is_empty() {
            causes.push(self.fallback);
        }
        causes
    }
}

/// Those that records are made from. What a curator only looked at causes no change.
fn source_files(view: &View) -> impl Iterator<Item = &File> {
    let files = view.graph().files.iter();
    let is_only_evidence = |file: &File| {
        let links = view.graph().runs.iter().flat_map(|run| &run.account.links);
        let mut links = links.filter(|link| link.input == file.id).peekable();
        links.peek().is_some() && links.all(|link| link.role == Role::CurationBasis)
    };
    files.filter(move |file| file.as_source().is_some() && !is_only_evidence(file))
}

/// The run that wrote `file`, and every run that fed it.
fn runs_behind<'a>(view: &'a View, file: &File) -> Vec<&'a Run> {
    let mut needed = HashSet::from([file.id]);
    let mut runs = Vec::new();
    for run in view.graph().runs.iter().rev() {
        if run.outputs.iter().any(|output| needed.contains(output)) {
            needed.extend(run.inputs.iter().map(|input| input.file));
            runs.push(run);
        }
    }
    runs
}

pub(super) fn step_diffs(before: &View, after: &View) -> Vec<StepDiff> {
    fn run_of<'a>(view: &'a View, step: &str) -> Option<&'a Run> {
        view.graph().runs.iter().rfind(|run| run.step == step)
    }
    let mut diffs: Vec<StepDiff> = Vec::new();
    for run in after.graph().runs.iter().chain(&before.graph().runs) {
        let mut environment = Vec::new();
        let (change, code, rules) = match (run_of(before, &run.step), run_of(after, &run.step)) {
            (Some(old), Some(new)) => match (&old.seal, &new.seal) {
                (Some(old), Some(new)) => {
                    if let (Some(old), Some(new)) = (&old.environment, &new.environment) {
                        environment = old.changes(new);
                    }
                    (
                        "changed",
                        old.recipe() != new.recipe(),
                        old.rules != new.rules,
                    )
                }
                _ => continue,
            },
            (None, _) => ("added", true, false),
            (_, None) => ("removed", true, false),
        };
        if (code || rules || !environment.is_empty())
            && diffs.iter().all(|diff| diff.step != run.step)
        {
            let mut sides = [before, after]
                .into_iter()
                .filter_map(|view| run_of(view, &run.step));
            let curation = sides.all(|run| run.kind == RunKind::Curation);
            diffs.push(StepDiff {
                step: run.step.clone(),
                change,
                code: code && !curation,
                rules: rules && !curation,
                environment,
                curation,
            });
        }
    }
    diffs
}

/// The records of `view` that a withdrawal kept from the runs of `other`.
fn withheld_elsewhere(view: &View, other: &View) -> Result<Reached> {
    let mut seeds = Reached::new();
    for file in &view.graph().files {
        seeds.insert(file.id, view.erased(file)?);
    }
    for input in other.graph().runs.iter().flat_map(|run| &run.inputs) {
        if let Some(withheld) = &input.withheld {
            let rows = other.evidence().set(withheld)?;
            carry_over(view, other, input.file, &rows, &mut seeds)?;
        }
    }
    Ok(seeds)
}

/// The records of `view` that `other` excludes in a step whose rules differ.
fn excluded_elsewhere(view: &View, other: &View, ruled: impl Fn(&str) -> bool) -> Result<Reached> {
    let mut seeds = Reached::new();
    for run in other.graph().runs.iter().filter(|run| ruled(&run.step)) {
        for partition in &run.account.partitions {
            let withheld = |reason| reason == ExclusionReason::RightsBlocked;
            for exclusion in &partition.excluded {
                if !(withheld(exclusion.reason) && exclusion.assertion.is_some()) {
                    let rows = other.evidence().set(&exclusion.rows)?;
                    carry_over(view, other, partition.input, &rows, &mut seeds)?;
                }
            }
        }
    }
    Ok(seeds)
}
