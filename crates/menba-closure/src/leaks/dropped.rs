//! The fields that a script left out and that bundled evidence shows all the same.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::ControlFlow;

use menba_model::Result;
use menba_model::vocabulary::EvidenceClass;
use menba_records::{Format, Row, decode_record};
use serde::de::IgnoredAny;

use super::shipped::{holds_files, top_field};
use crate::graph::{Excerpt, File, Graph};
use crate::settled::Settled;
use crate::{Bundle, Evidence};

/// Records whose names are data have no end of them.
const MOST_NAMES: usize = 200;

type Names = BTreeSet<String>;

/// By source file, after the number of all the names that its evidence shows. A field is kept if a
/// released output has its name, or `copies` it.
pub(crate) fn dropped_fields(
    private: &Graph,
    (bundle, settled): (&Bundle, &Settled),
) -> Result<BTreeMap<String, (usize, Names)>> {
    let graph = bundle.graph();
    let mut dropped = BTreeMap::new();
    for excerpt in graph.excerpts() {
        let is_bundled = |file: &&File| {
            (file.as_source()).is_some_and(|origin| origin.class == EvidenceClass::Bundled)
        };
        let Some(file) = graph.file(excerpt.file).filter(is_bundled) else {
            continue;
        };
        let mut names = shipped_names((bundle, settled), file, excerpt)?;
        let shown = names.len();
        let copied = copied_to_release(private, file);
        names.retain(|name| !copied.contains(name));
        let outputs = graph.release.iter().flat_map(|release| &release.outputs);
        for output in outputs.filter_map(|&id| graph.file(id)) {
            remove_names_of((bundle, settled), output, &mut names)?;
        }
        dropped.insert(file.name.clone(), (shown, names));
    }
    Ok(dropped)
}

fn has_names(file: &File) -> bool {
    !holds_files(file) && file.profile.format != Format::Lines
}

/// JSON's names are had without decoding its values.
fn each_name(file: &File, record: &[u8], visit: &mut dyn FnMut(&str)) -> Result<()> {
    let is_json = matches!(file.profile.format, Format::Json | Format::Jsonl);
    match is_json.then(|| serde_json::from_slice::<BTreeMap<&str, IgnoredAny>>(record)) {
        Some(Ok(members)) => members.into_keys().for_each(visit),
        _ => {
            let fields = decode_record(&file.profile, None, record)?;
            fields.iter().for_each(|(name, _)| visit(name));
        }
    }
    Ok(())
}

fn shipped_names(
    (bundle, settled): (&Bundle, &Settled),
    file: &File,
    excerpt: &Excerpt,
) -> Result<Names> {
    let Some(reader) = bundle.reader(file)?.filter(|_| has_names(file)) else {
        return Ok(Names::new());
    };
    if let Some(columns) = &excerpt.columns {
        return Ok(columns.iter().cloned().collect());
    }
    let names_in = |is_wanted: &dyn Fn(Row) -> bool| -> Result<Names> {
        let frames = reader.fold_frames(is_wanted, |names: &mut Names, line| {
            each_name(file, line.text().unwrap_or("{}").as_bytes(), &mut |name| {
                if names.len() < MOST_NAMES && !name.is_empty() && !names.contains(name) {
                    names.insert(name.to_owned());
                }
            })
        })?;
        Ok(frames.into_iter().flatten().collect())
    };
    // The settled lines have no name that was not counted then, and most often one frame has all.
    let lines = settled.lines_of(file);
    let mut names = names_in(&|first| Some(first) == lines.first())?;
    let has_all = names.len() < MOST_NAMES && settled.names.get(&file.id) == Some(&names.len());
    names.extend(names_in(&|first| !(has_all && lines.contains(first)))?);
    Ok(names.into_iter().take(MOST_NAMES).collect())
}

fn remove_names_of(
    (bundle, settled): (&Bundle, &Settled),
    output: &File,
    names: &mut Names,
) -> Result<()> {
    if names.is_empty() || !has_names(output) {
        return Ok(());
    }
    let dataset = bundle.dataset(output)?;
    if let Some(columns) = dataset.columns()? {
        columns.iter().for_each(|name| _ = names.remove(name));
        return Ok(());
    }
    for shard in 0..output.parts.len() {
        let is_settled = settled.has_part(output, shard);
        let may_have = |name: &String| !(is_settled && settled.absent.contains(name));
        if names.iter().any(may_have) {
            let _ = dataset.only(shard..shard + 1).scan_until(&[], |record| {
                each_name(output, record.bytes()?, &mut |name| _ = names.remove(name))?;
                Ok(match names.iter().any(may_have) {
                    true => ControlFlow::Continue(()),
                    false => ControlFlow::Break(()),
                })
            })?;
        }
    }
    Ok(())
}

/// The fields of `source` from which a chain of `copies` or `spans` leads into a released output.
fn copied_to_release(graph: &Graph, source: &File) -> HashSet<String> {
    let released = graph.release.iter().flat_map(|release| &release.outputs);
    let released: HashSet<_> = released.collect();
    let mut kept = HashSet::new();
    for link in graph.runs.iter().rev().flat_map(|run| &run.account.links) {
        for (to, from) in link
            .copies
            .iter()
            .chain(link.spans.iter().map(|it| &it.fields))
        {
            if released.contains(&link.output) || kept.contains(&(link.output, top_field(to))) {
                kept.insert((link.input, top_field(from)));
            }
        }
    }
    let kept = kept.into_iter().filter(|(file, _)| *file == source.id);
    kept.map(|(_, field)| field).collect()
}
