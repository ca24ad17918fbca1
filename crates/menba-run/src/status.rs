//! `status`: which steps are stale, and why.

#![warn(missing_docs)]

use menba_closure::graph::{File, Graph, Run};
use menba_model::rows::ProcessContract;
use menba_model::{Error, Result};
use menba_pipeline::{Pipeline, Provider, Source, Step, reads_source};
use menba_store::Select;
use menba_workspace::capture::Digests;
use menba_workspace::history::assertions::Assertions;
use menba_workspace::history::recording::parse_column;
use menba_workspace::history::standing::Withdrawals;
use menba_workspace::listing::Shape;
use menba_workspace::{Workspace, capture};
use serde::Serialize;

use crate::bound::pipeline_with_imports;
use crate::environment::Environments;
use crate::place::Difference;
use crate::recipe::{Plan, Recipe};
use crate::selected_run;
use crate::step::assertions_stand;

/// What `status` found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// In dependency order.
    pub steps: Vec<StepState>,
}

/// Whether one step would run again.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct StepState {
    /// The step's name.
    pub name: String,
    /// Whether it is out of date.
    pub stale: bool,
    /// Empty for a fresh step.
    pub reasons: Vec<String>,
}

/// Compares the project's files with what the last `run` selected. Changes nothing.
pub fn status(workspace: &Workspace) -> Result<Status> {
    let pipeline = pipeline_with_imports(workspace)?;
    let selection = workspace.last_selection()?.unwrap_or_default();
    let digests = Digests::load(workspace.root());
    let steps = pipeline.with_upstream(&[])?;
    let survey = Survey::of(workspace, &pipeline, &selection, &digests, |source| {
        reads_source(&steps, source)
    })?;
    Ok(Status {
        steps: survey.states(&steps)?,
    })
}

/// The project as it is now, beside a selection.
pub struct Survey<'a> {
    workspace: &'a Workspace,
    selection: &'a Graph,
    digests: &'a Digests,
    environments: Environments<'a>,
    /// Those of the pipeline file and of the ledger.
    pub assertions: Assertions,
    withdrawals: Withdrawals,
    /// The sources and their files as a capture would name them now. Not indexed.
    pub present: Graph,
    /// The sources that cannot be captured, and why.
    unreadable: Vec<(String, Error)>,
}

/// A fault in the user's files is a reason to be stale. Any other stops the survey.
fn or_reason<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(error) if !error.code().blames_data() => Err(error),
        other => Ok(other),
    }
}

impl<'a> Survey<'a> {
    /// Looks at the sources that are `wanted`.
    pub fn of(
        workspace: &'a Workspace,
        pipeline: &Pipeline,
        selection: &'a Graph,
        digests: &'a Digests,
        wanted: impl Fn(&Source) -> bool,
    ) -> Result<Self> {
        let mut present = Graph::default();
        let mut unreadable = Vec::new();
        for source in pipeline.sources.values().filter(|source| wanted(source)) {
            match or_reason(capture::survey(
                workspace.root(),
                &pipeline.project,
                source,
                |file, _| digests.of(file),
            ))? {
                Ok(releases) => {
                    for release in releases {
                        present.sources.push(release.node);
                        present.files.extend(release.files);
                    }
                    let fetched =
                        capture::check_fetched(workspace, &pipeline.project, source, &present);
                    unreadable.extend(
                        or_reason(fetched)?
                            .err()
                            .map(|it| (source.name.clone(), it)),
                    );
                }
                Err(error) => unreadable.push((source.name.clone(), error)),
            }
        }
        Ok(Self {
            workspace,
            selection,
            digests,
            environments: Environments::load(workspace),
            assertions: Assertions::load(workspace, pipeline)?,
            withdrawals: Withdrawals::load(workspace, &pipeline.project, Some(pipeline))?,
            present,
            unreadable,
        })
    }

    /// `steps` is in dependency order, and holds all that each depends on.
    pub fn states(&self, steps: &[&Step]) -> Result<Vec<StepState>> {
        let mut states: Vec<StepState> = Vec::new();
        for step in steps {
            let reasons = match selected_run(self.selection, &step.name) {
                None => vec!["it has not run yet".into()],
                Some(run) => {
                    let upstream = states
                        .iter()
                        .filter(|state| state.stale && step.upstream.contains(&state.name));
                    let waits = upstream.map(|state| {
                        format!("the step `{}`, which it depends on, is stale", state.name)
                    });
                    waits.chain(self.reasons(step, run)?).collect()
                }
            };
            states.push(StepState {
                name: step.name.clone(),
                stale: !reasons.is_empty(),
                reasons,
            });
        }
        Ok(states)
    }

    fn reasons(&self, step: &Step, run: &Run) -> Result<Vec<String>> {
        let mut reasons: Vec<String> = step
            .inputs
            .iter()
            .filter_map(|input| self.input_change(&input.name, &input.provider, run))
            .collect();
        let real = run.reuses.unwrap_or(run.id);
        reasons.extend(self.environments.changes(&step.action, real)?);
        match or_reason(Recipe::of(self.workspace.root(), step, |file| {
            self.digests.of(file)
        }))? {
            Err(error) => reasons.push(error.to_string()),
            Ok(recipe)
                if run
                    .seal
                    .as_ref()
                    .is_none_or(|seal| seal.recipe() != recipe.id(step.kind)) =>
            {
                reasons.extend(self.recipe_changes(&recipe, run)?);
            }
            Ok(recipe) if reasons.is_empty() => {
                let plan = Plan::of(
                    step,
                    recipe,
                    self.selection,
                    &self.withdrawals,
                    &self.workspace.evidence(),
                )?;
                reasons.extend(self.plan_change(&plan, run).map(String::from));
            }
            Ok(_) => {}
        }
        for (name, output) in step.outputs.iter().filter(|it| !it.1.is_superseded) {
            let Some(file) = self.named(run.outputs.iter(), name) else {
                continue;
            };
            let (path, shape) = (&output.file.path, Shape::of(&output.file));
            match or_reason(Difference::of(
                self.workspace.root(),
                path,
                shape,
                &file.parts,
                self.digests,
            ))? {
                Ok(difference) if difference.is_empty() => {}
                Ok(difference) if difference.surplus.is_empty() => {
                    reasons.push(format!("the output `{name}` is missing"))
                }
                Ok(_) => reasons.push(format!("the output `{name}` has been edited")),
                Err(error) => reasons.push(error.to_string()),
            }
        }
        Ok(reasons)
    }

    fn named<'i>(
        &self,
        ids: impl Iterator<Item = &'i menba_model::FileId>,
        name: &str,
    ) -> Option<&File> {
        ids.filter_map(|id| self.selection.file(*id))
            .find(|file| file.name == name)
    }

    fn input_change(&self, name: &str, provider: &Provider, run: &Run) -> Option<String> {
        let Some(read) = self.named(run.inputs.iter().map(|input| &input.file), name) else {
            return Some(format!("`{name}` is a new input"));
        };
        let now = match provider {
            Provider::Source(source) => match self
                .unreadable
                .iter()
                .find(|(unreadable, _)| unreadable == source)
            {
                Some((_, error)) => return Some(error.to_string()),
                None => self.present.file_named(name),
            },
            Provider::Step(_) => self.selection.file_named(name),
        };
        match now {
            Some(now) if now.id == read.id => None,
            Some(now) if now.sha256 == read.sha256 && now.profile != read.profile => {
                Some(format!("the format or key of `{name}` changed"))
            }
            Some(now) if now.sha256 == read.sha256 => Some(format!(
                "`{name}` has the same bytes, from a new capture or run"
            )),
            _ => Some(format!("`{name}` changed")),
        }
    }

    fn recipe_changes(&self, now: &Recipe, run: &Run) -> Result<Vec<String>> {
        let ids = run.seal.iter().map(|seal| seal.contract);
        let row = self
            .workspace
            .ledger()
            .first(Select::all().any_of(ProcessContract::ID, ids))?;
        let then: Option<Recipe> = row
            .map(|row| parse_column(row.id, &row.definition))
            .transpose()?;
        let mut changes = Vec::new();
        if let Some(then) = &then {
            let paths: std::collections::BTreeSet<&String> =
                now.code.keys().chain(then.code.keys()).collect();
            let changed = paths
                .into_iter()
                .filter(|path| now.code.get(*path) != then.code.get(*path));
            changes.extend(changed.map(|path| format!("the code `{path}` changed")));
            if now.outputs != then.outputs {
                changes.push("its list of outputs changed".into());
            }
        }
        if changes.is_empty() || then.is_some_and(|then| then.action != now.action) {
            changes.push("its command or its settings changed".into());
        }
        Ok(changes)
    }

    fn plan_change(&self, plan: &Plan<'_>, run: &Run) -> Option<&'static str> {
        if !run
            .inputs
            .iter()
            .map(|input| input.file)
            .eq(plan.inputs.iter().map(|input| input.id))
        {
            Some("its list of inputs changed")
        } else if run
            .seal
            .as_ref()
            .is_none_or(|seal| seal.execution != plan.execution())
        {
            Some("records of its inputs have been withdrawn, or a withdrawal has been lifted")
        } else if !plan.has_rules_of(run, self.selection) {
            Some("its rules, or how its outputs are read, changed; the command will not run again")
        } else if !assertions_stand(run, &self.assertions, &self.withdrawals) {
            Some("an assertion that it cites changed; the command will not run again")
        } else {
            None
        }
    }
}
