//! Checks that span steps: who owns each path, where each input comes from, and in what order.

use std::path::{Component, Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use menba_model::{Result, dependency_order};

use crate::claims::{Claim, Use, check_claims, claims};
use crate::yaml::{Node, error_at};
use crate::{Action, FileSpec, Input, Provider, Source, SourceFile, Step, in_place, paths};

pub(crate) fn steps(
    node: Option<&Node>,
    sources: &mut IndexMap<String, Source>,
    root: Option<&Path>,
) -> Result<IndexMap<String, Step>> {
    let mut steps = Vec::new();
    let mut wanted = Vec::new();
    for (key, node) in node.map_or(Ok(&[][..]), Node::entries)? {
        let (step, inputs) = Step::read(&key.name()?, node)?;
        steps.push(step);
        wanted.push(inputs);
    }
    in_place::name_versions(&mut steps, &mut wanted);
    for (name, node) in wanted.iter().flatten() {
        adopt_into_bundle(name, node, sources);
    }
    let providers = providers(sources, &steps)?;
    let claims = claims(sources, &steps);
    check_claims(&claims)?;
    check_tools(&steps, &claims, root)?;
    for (step, inputs) in steps.iter_mut().zip(wanted) {
        let mut upstream = IndexSet::new();
        for (name, node) in inputs {
            let Some((provider, _)) = providers.get(&name) else {
                return Err(node.unknown(
                    format!("the input `{name}` is neither a source file nor an output"),
                    providers.keys(),
                    "list it under a source's `files` or a step's `outputs`",
                ));
            };
            if let Provider::Step(maker) = provider {
                upstream.insert(maker.clone());
            }
            step.inputs.push(Input {
                name,
                provider: provider.clone(),
            });
        }
        step.upstream = upstream.into_iter().collect();
    }
    in_dependency_order(steps)
}

fn adopt_into_bundle(name: &str, node: &Node, sources: &mut IndexMap<String, Source>) {
    let holds = |source: &&mut Source| {
        source
            .bundle
            .as_ref()
            .is_some_and(|bundle| bundle.name_inside(name).is_some())
    };
    if let Some(source) = sources.values_mut().find(holds) {
        let file = || SourceFile::of_bundle(FileSpec::named(name, node));
        source.files.entry(name.to_owned()).or_insert_with(file);
    }
}

/// Every file's provider, with the line that declares it.
fn providers(
    sources: &IndexMap<String, Source>,
    steps: &[Step],
) -> Result<IndexMap<String, (Provider, usize)>> {
    let source_files = sources.values().flat_map(|source| {
        source
            .files
            .values()
            .map(|file| (&file.file, Provider::Source(source.name.clone())))
    });
    let outputs = steps.iter().flat_map(|step| {
        step.outputs
            .values()
            .map(|output| (&output.file, Provider::Step(step.name.clone())))
    });
    let mut providers = IndexMap::new();
    for (file, provider) in source_files.chain(outputs) {
        if let Some((first, line)) = providers.insert(file.name.clone(), (provider, file.line)) {
            let first = match first {
                Provider::Source(source) => format!("a file of the source `{source}`"),
                Provider::Step(step) => format!("made by the step `{step}`"),
            };
            let message = format!("`{}` is already {first}, on line {line}", file.name);
            return Err(error_at(
                file.line,
                message,
                "give each file one source or one step; write to a new path, or list an earlier step's file under `inputs` too, to update it",
            ));
        }
    }
    Ok(providers)
}

/// A tool that held data would let a step read it with no account. The sandbox hides the project
/// from tools that lie above it, wherever links lead; this check is for the paths as written.
fn check_tools(steps: &[Step], claims: &[Claim<'_>], root: Option<&Path>) -> Result<()> {
    let root = lexical(root.unwrap_or(Path::new("/project")));
    for step in steps {
        let Action::Run(execution) = &step.action else {
            continue;
        };
        for tool in execution
            .tools
            .iter()
            .filter(|tool| !tool.starts_with("~/"))
        {
            let path = lexical(&root.join(tool));
            let inside = path.strip_prefix(&root).ok().map(Path::to_string_lossy);
            let held = if root.starts_with(&path) {
                Some("the whole project".to_owned())
            } else if path.starts_with(root.join(".menba")) {
                Some("a part of the ledger".to_owned())
            } else {
                let overlaps = |claim: &&Claim<'_>| {
                    inside
                        .as_ref()
                        .is_some_and(|inside| paths::overlap(inside, claim.path))
                };
                claims
                    .iter()
                    .filter(|claim| claim.role != Use::Code)
                    .find(overlaps)
                    .map(Claim::to_string)
            };
            if let Some(held) = held {
                return Err(error_at(
                    step.line,
                    format!("the tool `{tool}` of the step `{}` holds {held}", step.name),
                    "name only the tool's own folder under `tools`, and list data under `inputs`",
                ));
            }
        }
    }
    Ok(())
}

fn lexical(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// Of the steps that are ready, the one declared first comes first.
fn in_dependency_order(steps: Vec<Step>) -> Result<IndexMap<String, Step>> {
    let steps: IndexMap<String, Step> = steps
        .into_iter()
        .map(|step| (step.name.clone(), step))
        .collect();
    let upstream = |step: usize| {
        steps[step]
            .upstream
            .iter()
            .filter_map(|name| steps.get_index_of(name))
    };
    let needs = (0..steps.len()).flat_map(|step| upstream(step).map(move |maker| (step, maker)));
    let order = dependency_order(steps.len(), needs).into_iter();
    let ordered: IndexMap<String, Step> = order
        .map(|step| (steps[step].name.clone(), steps[step].clone()))
        .collect();
    let waits = |&step: &usize| !ordered.contains_key(&steps[step].name);
    // Each step that still waits does so for another that waits, so this walk meets a cycle.
    let mut walk = IndexSet::new();
    let mut next = (0..steps.len()).find(waits);
    while let Some(step) = next {
        if let (start, false) = walk.insert_full(step) {
            let cycle = walk[start..]
                .iter()
                .chain([&step])
                .map(|&step| format!("`{}`", steps[step].name));
            return Err(error_at(
                steps[step].line,
                format!(
                    "the steps form a cycle: {}",
                    cycle.collect::<Vec<_>>().join(" needs ")
                ),
                "have each step read only sources and the outputs of earlier steps",
            ));
        }
        next = upstream(step).find(waits);
    }
    Ok(ordered)
}
