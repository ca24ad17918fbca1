//! Which rules of `menba.yaml` stand, and how new ones go into its text.

use menba_lineage::infer::Inferred;
use menba_model::Result;
use menba_model::vocabulary::EvidenceClass;
use menba_pipeline::edit::{Editor, Value};
use menba_pipeline::{Action, FromRule, Pipeline, Selector, Step};

/// Begins the comment beside a `whole` that stands for want of a better rule.
const MARK: &str = "not learned:";

fn rule_path<'a>(step: &'a Step, output: &'a str, input: &'a str) -> [&'a str; 6] {
    let [output, input] = [output, input].map(|name| step.written_name(name));
    ["steps", &step.name, "outputs", output, "from", input]
}

/// The step with only the rules that are to be kept.
pub(super) fn kept(step: &Step, editor: &Editor, replace: bool) -> Step {
    let mut kept = step.clone();
    for (name, output) in &mut kept.outputs {
        let is_stopgap = |input: &str, rule: &FromRule| {
            *rule == FromRule::Whole && editor.has_remark(&rule_path(step, name, input), MARK)
        };
        output
            .from
            .retain(|input, rule| !replace && !is_stopgap(input, rule));
        output.context.retain(|_| !replace);
    }
    kept.excluded.retain(|_, _| !replace);
    kept
}

/// Changes what differs between the step as it is `declared` and as it was inferred.
pub(super) fn write_rules(editor: &mut Editor, declared: &Step, inferred: &Inferred) -> Result<()> {
    for finding in &inferred.findings {
        let (output, input) = (&finding.output, &finding.input);
        let Some(mut rule) = inferred.step.outputs[output].from.get(input).cloned() else {
            continue;
        };
        // No rerun can tell what an input is for.
        if let (FromRule::Records(rule), Some(old)) =
            (&mut rule, declared.outputs[output].record_rule(input))
        {
            rule.role = old.role;
        }
        if let FromRule::Records(rule) = &mut rule
            && let Selector::Match { via: Some(via), .. } = &mut rule.by
        {
            *via = declared.written_name(via).to_owned();
        }
        let path = rule_path(declared, output, input);
        editor.remark(&path, MARK, None);
        editor.set(&path, &Value::from(&rule))?;
        editor.remark(
            &path,
            MARK,
            finding.outcome.as_ref().err().map(String::as_str),
        );
    }
    for (name, output) in &inferred.step.outputs {
        let written = declared.written_name(name);
        let path = ["steps", &declared.name, "outputs", written, "context"];
        match output.context.as_slice() {
            same if same == declared.outputs[name].context => {}
            [] => editor.remove(&path)?,
            fields => editor.set(&path, &Value::list(fields))?,
        }
    }
    if inferred.step.excluded.is_empty() && !declared.excluded.is_empty() {
        return editor.remove(&["steps", &declared.name, "excluded"]);
    }
    for input in declared.inputs.iter().map(|input| &input.name) {
        let path = [
            "steps",
            &declared.name,
            "excluded",
            declared.written_name(input),
        ];
        match inferred.step.excluded.get(input) {
            same if same == declared.excluded.get(input) => {}
            None => editor.remove(&path)?,
            Some(rules) => editor.set(&path, &rules.as_slice().into())?,
        }
    }
    Ok(())
}

/// Gives whether the file may have the key. `step` is the one that it was found for.
pub(super) fn write_key(
    editor: &mut Editor,
    (pipeline, step): (&Pipeline, &Step),
    file: &str,
    key: &[String],
) -> Result<bool> {
    // A key gives the file a new id, and a step whose result cannot be reused would run again.
    for later in pipeline.steps.values() {
        if matches!(&later.action, Action::Run(execution) if !execution.deterministic) {
            let before = pipeline.with_upstream(std::slice::from_ref(&later.name))?;
            if before
                .iter()
                .flat_map(|it| &it.inputs)
                .any(|input| input.name == file)
            {
                return Ok(false);
            }
        }
    }
    let path = match (pipeline.output(file), pipeline.source_file(file)) {
        (Some((maker, _)), _) => [
            "steps",
            &maker.name,
            "outputs",
            maker.written_name(file),
            "key",
        ],
        (_, Some((source, _))) if source.bundle.is_some() => return Ok(false),
        (_, Some((source, _)))
            if source.evidence == EvidenceClass::Referenced
                && !is_released(pipeline, step, file, key) =>
        {
            return Ok(false);
        }
        (_, Some((source, _))) => ["sources", &source.name, "files", file, "key"],
        (None, None) => return Ok(false),
    };
    editor.set(&path, &Value::one_or_list(key))?;
    Ok(true)
}

/// A bundle shows the keys of a `referenced` source, which is no news if every release that
/// rests on it has them in an output.
fn is_released(pipeline: &Pipeline, step: &Step, file: &str, key: &[String]) -> bool {
    let shows_key = |name: &String| {
        let rule = step
            .outputs
            .get(name)
            .and_then(|output| output.record_rule(file));
        rule.is_some_and(|rule| {
            let matched = rule.matched().iter().filter(|_| rule.via().is_none());
            let is_exact = |own: &String| rule.comparisons.iter().all(|it| it.0 != *own);
            let shown: Vec<_> = matched
                .chain(&rule.copies)
                .filter(|it| is_exact(&it.0))
                .collect();
            key.iter()
                .all(|field| shown.iter().any(|it| it.1 == *field))
        })
    };
    let readers = pipeline
        .steps
        .values()
        .filter(|it| it.inputs.iter().any(|input| input.name == file));
    readers.count() == 1 && step.outputs.keys().all(shows_key) && {
        let is_in = |release: &menba_pipeline::ReleaseSpec| {
            step.outputs.keys().all(|it| release.outputs.contains(it))
        };
        !pipeline.releases.is_empty() && pipeline.releases.values().all(is_in)
    }
}
