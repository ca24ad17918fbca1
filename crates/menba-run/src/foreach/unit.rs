//! One shard's share of a step, as an ordinary step of its own.

use std::collections::{BTreeMap, HashSet};

use menba_closure::graph::{File, Part};
use menba_model::{Code, Digest, Error, FileId, Result, canonical};
use menba_pipeline::foreach::{SHARD_VARIABLES, fill, fill_script, shard_words};
use menba_pipeline::{Action, Command, Execution};
use menba_records::{RecordSet, Row};
use menba_workspace::listing::Shape;
use serde::{Deserialize, Serialize};

use crate::recipe::Recipe;

/// It is stored as a ticket, so that another machine can run it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Unit {
    pub step: String,
    pub shard: String,
    /// With the shard in its command and in its outputs' paths.
    pub recipe: Recipe,
    pub inputs: Vec<File>,
    withheld: Vec<(File, Vec<(Row, Row)>)>,
    /// The shard's first and last row in the whole input.
    rows: (Row, Row),
}

impl Unit {
    /// One for each shard, in order. Empty for a step with no `foreach`.
    pub fn all(
        step: &str,
        recipe: &Recipe,
        inputs: &[File],
        withheld: &[(&File, &RecordSet)],
    ) -> Result<Vec<Self>> {
        let Some((execution, foreach)) = recipe.foreach() else {
            return Ok(Vec::new());
        };
        let sharded = inputs.iter().find(|input| input.name == foreach.input);
        let sharded = sharded.ok_or_else(|| Error::integrity("its run lacks the sharded input"))?;
        let is_sharded = |file: &File| file.artifact == sharded.artifact;
        // Other tables of the same shards count their rows on their own.
        let files = inputs.iter().chain(withheld.iter().map(|it| it.0));
        let mut before: BTreeMap<FileId, Row> = files.map(|file| (file.id, 0)).collect();
        let (mut units, mut written) = (Vec::new(), HashSet::new());
        for (number, part) in sharded.parts.iter().enumerate() {
            let rows_of = |file: &File| {
                let before = before[&file.id];
                (before + 1, before + file.parts[number].records)
            };
            let own = |file: &File| match is_sharded(file) {
                true => narrowed(file, &file.parts[number]),
                false => file.clone(),
            };
            let withheld_here = withheld.iter().map(|&(file, rows)| match is_sharded(file) {
                true => (own(file), within(rows, rows_of(file)).stretches()),
                false => (own(file), rows.stretches()),
            });
            let mut outputs = BTreeMap::new();
            for path in recipe
                .outputs
                .keys()
                .filter_map(|it| foreach.output_of(it, &part.path))
            {
                if !written.insert(path.clone()) {
                    let message = format!(
                        "`{}` and another shard would both write `{path}`",
                        part.path
                    );
                    return Err(Error::input(Code::UnfitFile, message)
                        .with_hint("put `{shard}` in the output's path, in place of `{name}`"));
                }
                outputs.insert(path, Shape::File);
            }
            let mut recipe = recipe.clone();
            (recipe.action, recipe.outputs) =
                (Action::Run(for_shard(execution, &part.path)), outputs);
            units.push(Self {
                step: step.into(),
                shard: part.path.clone(),
                recipe,
                inputs: inputs.iter().map(own).collect(),
                withheld: withheld_here.filter(|it| !it.1.is_empty()).collect(),
                rows: rows_of(sharded),
            });
            let files = inputs.iter().chain(withheld.iter().map(|it| it.0));
            let passed = files
                .filter(|it| is_sharded(it))
                .map(|it| (it.id, rows_of(it).1));
            let passed = Vec::from_iter(passed);
            before.extend(passed);
        }
        Ok(units)
    }

    pub fn withheld(&self) -> Vec<(File, RecordSet)> {
        let rows = |it: &Vec<_>| RecordSet::from_stretches(it.iter().copied());
        (self.withheld.iter().map(|it| (it.0.clone(), rows(&it.1)))).collect()
    }

    /// Those of the whole input's rows that are this shard's, numbered from its start.
    pub fn own_rows(&self, rows: &RecordSet) -> RecordSet {
        within(rows, self.rows)
    }

    /// Equal for two units that run the same command on the same bytes.
    pub fn key(&self) -> Digest {
        let inputs = Vec::from_iter(self.inputs.iter().map(|it| (&it.name, it.sha256)));
        let withheld = self.withheld.iter();
        let withheld = Vec::from_iter(withheld.map(|it| (&it.0.name, &it.0.profile, &it.1)));
        canonical::root(
            "menba-shard-execution-v1",
            &(&self.recipe, inputs, withheld),
        )
    }
}

fn within(rows: &RecordSet, (first, last): (Row, Row)) -> RecordSet {
    if last < first {
        return RecordSet::new();
    }
    let own = rows & &RecordSet::from_stretches([(first, last)]);
    own.iter().map(|row| row - first + 1).collect()
}

fn narrowed(file: &File, part: &Part) -> File {
    let parts = vec![part.clone()];
    File {
        id: FileId::derived("menba-shard-v1", &(file.id, &part.path)),
        artifact: file.artifact,
        name: file.name.clone(),
        origin: file.origin.clone(),
        profile: file.profile.clone(),
        sha256: Part::root_of(&parts),
        size: part.size,
        records: part.records,
        parts,
    }
}

fn for_shard(execution: &Execution, shard: &str) -> Execution {
    let mut own = execution.clone();
    own.foreach = None;
    own.command = match &execution.command {
        Command::Shell(script) => Command::Shell(fill_script(script, shard)),
        Command::Argv(argv) => Command::Argv(argv.iter().map(|it| fill(it, shard)).collect()),
    };
    let words = SHARD_VARIABLES.into_iter().zip(shard_words(shard));
    own.env.extend(words.map(|it| (it.0.into(), it.1.into())));
    own
}
