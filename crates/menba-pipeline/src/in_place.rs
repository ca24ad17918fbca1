//! Lets a step update a file that an earlier step made. The earlier version is named `PATH@STEP`.

use std::mem::take;

use menba_records::Format;

use crate::yaml::Node;
use crate::{Action, FromRule, Selector, Step, paths};

/// The names of a step's inputs, before they are resolved.
pub(crate) type Wanted<'a> = Vec<(String, &'a Node)>;

/// Steps are in the file's order. Those up to the one that updates a file read the earlier version.
pub(crate) fn name_versions(steps: &mut [Step], wanted: &mut [Wanted<'_>]) {
    for later in 0..steps.len() {
        let is_read = |path: &&String| {
            let mut inputs = wanted[later].iter();
            inputs.any(|(name, _)| paths::split_name(name).0 == *path)
        };
        let files = steps[later].outputs.values().map(|output| &output.file);
        let single = files.filter(|file| !file.is_glob && file.profile.format != Format::Files);
        let updated = Vec::from_iter(single.map(|file| &file.path).filter(is_read).cloned());
        for maker in 0..later {
            for (old, new) in supersede(&mut steps[maker], &updated) {
                for reader in 0..=later {
                    rename_input(&mut steps[reader], &mut wanted[reader], &old, &new);
                }
            }
        }
    }
}

/// Gives the old and the new name of each output at one of these paths.
fn supersede(step: &mut Step, paths: &[String]) -> Vec<(String, String)> {
    let mut renamed = Vec::new();
    for (old, mut output) in take(&mut step.outputs) {
        if paths.contains(&output.file.path) && !output.is_superseded {
            output.is_superseded = true;
            output.file.name = format!("{old}@{}", step.name);
            if output.entity == old {
                output.entity.clone_from(&output.file.name);
            }
            renamed.push((old, output.file.name.clone()));
        }
        step.outputs.insert(output.file.name.clone(), output);
    }
    renamed
}

fn rename_input(step: &mut Step, wanted: &mut Wanted<'_>, old: &str, new: &str) {
    let renamed = |name: String| if name == old { new.to_owned() } else { name };
    for (name, _) in wanted {
        *name = renamed(take(name));
    }
    if let Action::Curate { input, .. } = &mut step.action {
        *input = renamed(take(input));
    }
    let excluded = take(&mut step.excluded).into_iter();
    step.excluded = excluded.map(|(name, it)| (renamed(name), it)).collect();
    for output in step.outputs.values_mut() {
        for (name, mut rule) in take(&mut output.from) {
            if let FromRule::Records(rule) = &mut rule
                && let Selector::Match { via, .. } = &mut rule.by
            {
                *via = via.take().map(renamed);
            }
            output.from.insert(renamed(name), rule);
        }
    }
}
