//! Runs what is stale, studies each step, replaces `menba.yaml` at once, and runs again.

#![warn(missing_docs)]

use std::fs;
use std::sync::atomic::AtomicBool;

use menba_closure::graph::{Graph, Run};
use menba_lineage::infer::Inferred;
use menba_model::{IoContext, Result};
use menba_pipeline::edit::{Editor, Value};
use menba_pipeline::{Action, FILE_NAME, Pipeline, Step};
use menba_workspace::{Event, Observer, Workspace};

use super::report::{LearnReport, LearnedKey, LearnedRule, LearnedStep};
use super::{lab, written};
use crate::bound::pipeline_with_imports;
use crate::report::StepStatus;
use crate::rewrite;
use crate::run::run_locked;
use crate::runner::RunOptions;
use crate::step::selected_run;

/// What to learn.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct LearnOptions {
    /// Empty is all. The steps that they depend on are run, and their rules left alone.
    pub steps: Vec<String>,
    /// Find `from`, `context` and `excluded` anew. A `key` always stays.
    pub replace: bool,
    /// Leave `menba.yaml` as it is.
    pub dry_run: bool,
}

/// Hears all but the warnings, which the rules are about to settle.
pub struct Unwarned<'a>(pub &'a dyn Observer);

impl Observer for Unwarned<'_> {
    fn event(&self, event: Event<'_>) {
        if !matches!(event, Event::Warning { hint: Some(_), .. }) {
            self.0.event(event);
        }
    }

    fn cancelled(&self) -> &AtomicBool {
        self.0.cancelled()
    }
}

/// `menba.yaml` changes once, at the end, or not at all.
pub fn learn(
    workspace: &Workspace,
    options: &LearnOptions,
    observer: &dyn Observer,
) -> Result<LearnReport> {
    let _lock = workspace.lock(observer)?;
    let _pin = workspace.pin()?;
    let path = workspace.root().join(FILE_NAME);
    let pipeline = pipeline_with_imports(workspace)?;
    let before = fs::read_to_string(&path).cannot("read", &path)?;
    let mut editor = Editor::new(&before);
    let is_chosen = |step: &&Step| {
        matches!(step.action, Action::Run(_))
            && (options.steps.is_empty() || options.steps.contains(&step.name))
    };
    let chosen = pipeline.steps.values().filter(is_chosen);
    let chosen: Vec<Step> = chosen
        .map(|step| written::kept(step, &editor, options.replace))
        .collect();

    let running = RunOptions {
        steps: options.steps.clone(),
        ..RunOptions::default()
    };
    let run = |pipeline: &Pipeline, observer: &dyn Observer| {
        run_locked(workspace, pipeline, &running, observer)
    };
    let ran = match run(&pipeline, &Unwarned(observer)) {
        // The rules to be replaced may name fields that are gone.
        Err(error) if options.replace && error.code().blames_data() => {
            let mut bare = pipeline.clone();
            bare.steps
                .extend(chosen.iter().map(|step| (step.name.clone(), step.clone())));
            run(&bare, &Unwarned(observer))?
        }
        ran => ran?,
    };
    observer.check_cancelled()?;

    let graph = workspace.selection()?;
    let mut report = LearnReport {
        steps: Vec::new(),
        keys: Vec::new(),
        diff: String::new(),
        written: false,
        run: ran,
    };
    let has_run = |step: &&Step| {
        let mut steps = report.run.steps.iter();
        steps.any(|it| {
            it.name == step.name && !matches!(it.status, StepStatus::Failed | StepStatus::Skipped)
        })
    };
    let chosen: Vec<&Step> = chosen.iter().filter(has_run).collect();
    observer.event(Event::Planned {
        tasks: chosen.len(),
    });
    for step in chosen {
        let mut learned = LearnedStep {
            name: step.name.clone(),
            rules: Vec::new(),
            reruns: 0,
        };
        let run = selected_run(&graph, &step.name);
        if let Some(run) = run.filter(|run| options.replace || lacks_something(step, run, &graph)) {
            let (inferred, reruns) =
                lab::study(workspace, (&pipeline, step), (&graph, run), observer)?;
            for key in &inferred.keys {
                let is_new = report.keys.iter().all(|earlier| earlier.file != key.file);
                if is_new
                    && written::write_key(
                        &mut editor,
                        (&pipeline, &inferred.step),
                        &key.file,
                        &key.fields,
                    )?
                {
                    let (file, key) = (key.file.clone(), key.fields.clone());
                    report.keys.push(LearnedKey { file, key });
                }
            }
            written::write_rules(&mut editor, &pipeline.steps[&step.name], &inferred)?;
            (learned.rules, learned.reruns) = (rules_of(&inferred), reruns);
        }
        observer.event(Event::Finished { task: &step.name });
        report.steps.push(learned);
    }

    let after = editor.text();
    Pipeline::parse(after)?;
    let diff = similar::TextDiff::from_lines(before.as_str(), after);
    report.diff = diff
        .unified_diff()
        .context_radius(2)
        .header(FILE_NAME, FILE_NAME)
        .to_string();
    observer.check_cancelled()?;
    if !options.dry_run && after != before {
        rewrite::replace(&path, &before, after)?;
        report.written = true;
        // A step that failed would only fail again.
        if report.run.succeeded() {
            report.run = run(&pipeline_with_imports(workspace)?, observer)?;
        }
    }
    Ok(report)
}

fn lacks_something(step: &Step, run: &Run, graph: &Graph) -> bool {
    let inputs = run.inputs.iter().map(|input| &input.file);
    let mut files = inputs.chain(&run.outputs).filter_map(|id| graph.file(*id));
    let has_gaps = run.account.partitions.iter().any(|partition| {
        let excluded: u64 = partition.excluded.iter().map(|it| it.rows.count).sum();
        let input = graph.file(partition.input);
        input.is_some_and(|it| partition.included.count + excluded < it.records.into())
    });
    let lacks_rule = step
        .outputs
        .values()
        .any(|output| output.from.len() < step.inputs.len());
    !step.outputs.is_empty()
        && (lacks_rule || has_gaps || files.any(|file| file.profile.key.is_empty()))
}

fn rules_of(inferred: &Inferred) -> Vec<LearnedRule> {
    let rules = inferred.findings.iter().map(|finding| {
        let rule = inferred.step.outputs[&finding.output]
            .from
            .get(&finding.input);
        LearnedRule {
            output: finding.output.clone(),
            input: finding.input.clone(),
            rule: rule.map(|rule| Value::from(rule).inline()),
            confirmed: finding.outcome.clone().ok(),
            reason: finding.outcome.clone().err(),
        }
    });
    rules.collect()
}
