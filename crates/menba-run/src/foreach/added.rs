//! The shards of a run that an earlier run, whose claims were confirmed, did not have.

use std::collections::{BTreeMap, HashSet};

use menba_closure::graph::{File, Graph, Part, Run, RunInput, Trial};
use menba_lineage::trial::Verdict;
use menba_pipeline::Step;
use menba_records::RecordSet;

pub(crate) struct Added<'a> {
    /// The sharded input, and the rows of its new shards.
    pub input: (&'a str, RecordSet),
    /// The rows that those shards gave the output.
    pub output: RecordSet,
    /// By input: how many records the earlier trials confirmed, in shards that are all still there.
    confirmed: BTreeMap<&'a str, u64>,
    reorders: bool,
}

fn input_named<'a>(graph: &'a Graph, run: &Run, name: &str) -> Option<&'a File> {
    let mut inputs = run.inputs.iter().filter_map(|it| graph.file(it.file));
    inputs.find(|input| input.name == name)
}

fn rows_where(file: &File, is_wanted: impl Fn(&Part) -> bool) -> RecordSet {
    let mut before = 0;
    RecordSet::from_stretches(file.parts.iter().filter_map(|part| {
        before += part.records;
        (part.records > 0 && is_wanted(part)).then(|| (before + 1 - part.records, before))
    }))
}

impl<'a> Added<'a> {
    /// Absent unless all else that a shard's run depends on is as it was.
    pub fn since(
        earlier: &'a Graph,
        step: &'a Step,
        (graph, run, output): (&Graph, &Run, &File),
    ) -> Option<Self> {
        let foreach = step.foreach()?;
        let before = earlier.runs.iter().rfind(|it| it.step == run.step)?;
        let setting = |graph: &Graph, run: &Run| {
            let seal = run.seal.as_ref()?;
            let input = |it: &RunInput| {
                let file = graph.file(it.file)?;
                let whole = (file.name != foreach.input).then_some((file.sha256, it.withheld));
                Some((file.name.clone(), file.profile.clone(), whole))
            };
            let inputs: Vec<_> = run.inputs.iter().map(input).collect::<Option<_>>()?;
            Some((seal.recipe(), seal.environment.clone(), seal.rules, inputs))
        };
        let made = earlier.file_named(&output.name)?;
        if setting(graph, run)? != setting(earlier, before)? || made.profile != output.profile {
            return None;
        }
        let input = input_named(graph, run, &foreach.input)?;
        let read = input_named(earlier, before, &foreach.input)?;
        let identity = |part: &Part| (part.path.clone(), part.sha256);
        let had: HashSet<_> = read.parts.iter().chain(&made.parts).map(identity).collect();
        let same = output.parts.iter().filter(|it| had.contains(&identity(it)));
        let same: HashSet<&String> = same.map(|part| &part.path).collect();
        let glob = &step.outputs.get(&output.name)?.file.path;
        let kept = (input.parts.iter().filter(|it| had.contains(&identity(it))))
            .filter_map(|it| Some((&it.path, foreach.output_of(glob, &it.path)?)));
        let (shards, outputs): (HashSet<_>, HashSet<_>) =
            kept.filter(|(_, path)| same.contains(path)).unzip();

        let mut confirmed = BTreeMap::new();
        let links = before.account.links.iter();
        for link in links.filter(|it| it.output == made.id && it.trial.is_some()) {
            let Some(Trial::Confirmed { records }) = link.trial else {
                return None;
            };
            let are_all_kept = shards.len() == read.parts.len();
            let name = earlier.file(link.input)?.name.as_str();
            confirmed.insert(name, if are_all_kept { records } else { 0 });
        }
        let added = Self {
            input: (
                &foreach.input,
                rows_where(input, |it| !shards.contains(&it.path)),
            ),
            output: rows_where(output, |it| !outputs.contains(&it.path)),
            confirmed,
            reorders: !before.deterministic,
        };
        let is_part = !shards.is_empty() && !added.output.is_empty();
        (is_part && added.confirmed.contains_key(foreach.input.as_str())).then_some(added)
    }

    /// The verdict on all shards, from that on these. None follows if they were left untested.
    pub fn on_all(&self, mut verdict: Verdict) -> Option<Verdict> {
        if let Verdict::Tried { inputs, reorders } = &mut verdict {
            *reorders |= self.reorders;
            for (input, trial) in inputs {
                let Trial::Confirmed { records } = trial else {
                    return None;
                };
                *records += self.confirmed.get(input.as_str())?;
            }
        }
        Some(verdict)
    }
}
