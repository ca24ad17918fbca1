mod excluded;
mod from;
mod naive;
mod parquet_reports;
mod reports;
mod via;
mod worked;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use menba_closure::graph::{
    Account, Exclusion, File, Members, Origin, OutputOrigin, Part, Partition,
};
use menba_model::vocabulary::BlockingSet;
use menba_model::{ArtifactId, AssertionId, Digest, Error, FileId, Result, RunId};
use menba_pipeline::Pipeline;
use menba_records::{Bytes, Dataset, LineageTable, RecordSet, Row, Shard};

use crate::*;

fn file_id(name: &str) -> FileId {
    FileId::derived("test", &name)
}

fn id(name: &str) -> AssertionId {
    AssertionId::derived("test", &name)
}

/// One run of a step, with its files in memory.
#[derive(Clone, Default)]
pub(crate) struct Case {
    pub pipeline: String,
    files: BTreeMap<String, Vec<u8>>,
    reports: Vec<(String, Vec<u8>)>,
    withdrawn: Vec<(&'static str, &'static str, Vec<Row>)>,
}

impl Case {
    /// `inputs` and `outputs` are the entries of YAML maps from a name to its keys.
    pub fn new(inputs: &[(&str, &str)], outputs: &str, excluded: &str) -> Self {
        let files = inputs
            .iter()
            .map(|(name, keys)| format!("'{name}': {{ {keys} }}"));
        let files = files.collect::<Vec<_>>().join(", ");
        let inputs: Vec<_> = inputs.iter().map(|(name, _)| name).collect();
        let pipeline = format!(
            "menba: 1\nproject: test\nsources:\n  source:\n    files: {{ {files} }}\n\
             steps:\n  step:\n    run: script\n    inputs: {inputs:?}\n    \
             outputs: {{ {outputs} }}\n    excluded: {{ {excluded} }}\n"
        );
        Self {
            pipeline,
            ..Self::default()
        }
    }

    /// A step from `in.csv` to `out.csv`, both keyed by `id`.
    fn csv(rule: &str, excluded: &str, input: &str, output: &str) -> Self {
        let rule = if rule.is_empty() {
            String::new()
        } else {
            format!("in.csv: {rule}")
        };
        let excluded = if excluded.is_empty() {
            String::new()
        } else {
            format!("in.csv: [{excluded}]")
        };
        let outputs = format!("out.csv: {{ key: id, from: {{ {rule} }} }}");
        Self::new(&[("in.csv", "key: id")], &outputs, &excluded)
            .file("in.csv", &input.replace('|', "\n"))
            .file("out.csv", &output.replace('|', "\n"))
    }

    /// A step from `in.jsonl` to `out.jsonl`, with no keys.
    fn jsonl(rule: &str, excluded: &str, input: &[&str], output: &[&str]) -> Self {
        let outputs = format!("out.jsonl: {{ from: {{ in.jsonl: {rule} }} }}");
        Self::new(
            &[("in.jsonl", "")],
            &outputs,
            &format!("in.jsonl: [{excluded}]"),
        )
        .file("in.jsonl", &input.join("\n"))
        .file("out.jsonl", &output.join("\n"))
    }

    pub fn file(mut self, path: &str, text: &str) -> Self {
        self.files.insert(path.into(), text.into());
        self
    }

    fn report(mut self, lines: &[&str]) -> Self {
        let name = format!("part-{}.jsonl", self.reports.len());
        self.reports.push((name, lines.join("\n").into()));
        self
    }

    fn withdraw(mut self, file: &'static str, withdrawal: &'static str, rows: &[Row]) -> Self {
        self.withdrawn.push((file, withdrawal, rows.to_vec()));
        self
    }

    pub fn capture(&self, pipeline: &Pipeline, name: &str) -> (File, Arc<Dataset>) {
        let spec = pipeline.file(name).unwrap();
        let belongs = |path: &String| {
            spec.glob()
                .map_or(*path == spec.path, |glob| glob.matches(path))
        };
        let shards = self.files.iter().filter(|(path, _)| belongs(path));
        let shards = shards.map(|(path, bytes)| Shard {
            path: path.clone(),
            bytes: Arc::new(bytes.clone()),
            index: None,
        });
        let dataset = Dataset::new(name, spec.profile.clone(), shards.collect());
        let parts = dataset.shards().iter().enumerate().map(|(at, shard)| Part {
            path: shard.path.clone(),
            sha256: Digest::of(b""),
            executable: false,
            size: shard.bytes.size(),
            records: dataset.shard_rows(at).unwrap().len() as Row,
            index: None,
        });
        let file = File {
            id: file_id(name),
            artifact: ArtifactId::derived("test", &name),
            name: name.into(),
            origin: Origin::Output(OutputOrigin {
                run: RunId::derived("test", &"run"),
                entity: name.into(),
                editorial: None,
            }),
            profile: spec.profile.clone(),
            sha256: Digest::of(b""),
            size: 0,
            records: dataset.count().unwrap(),
            parts: parts.collect(),
        };
        (file, Arc::new(dataset))
    }

    fn evaluate_step(&self, step: &str) -> Result<Found> {
        let pipeline = Pipeline::parse(&self.pipeline).unwrap();
        let step = &pipeline.steps[step];
        let capture = |name: &String| self.capture(&pipeline, name);
        let inputs: Vec<_> = step
            .inputs
            .iter()
            .map(|input| capture(&input.name))
            .collect();
        let outputs: Vec<_> = step.outputs.keys().map(capture).collect();
        let inputs = inputs.iter().map(|(file, dataset)| Input {
            file,
            dataset: dataset.clone(),
            withdrawn: (self.withdrawn.iter())
                .filter(|(name, ..)| *name == file.name)
                .map(|(_, withdrawal, rows)| (id(withdrawal), rows.iter().copied().collect()))
                .collect(),
        });
        let outputs = outputs.iter().map(|(file, dataset)| Output {
            file,
            dataset: dataset.clone(),
        });
        let reports = self.reports.iter().map(|(name, bytes)| Report {
            name: name.clone(),
            bytes: Arc::new(bytes.clone()),
        });
        let blobs = RefCell::new(HashMap::<_, Bytes>::new());
        let Evaluation { account, warnings } = evaluate(&Job {
            memo: None,
            found: &[],
            step,
            inputs: &inputs.collect::<Vec<_>>(),
            outputs: &outputs.collect::<Vec<_>>(),
            reports: &reports.collect::<Vec<_>>(),
            assertion: &|name| Ok((name == "method").then(|| id(name))),
            store: &|blob| {
                blobs
                    .borrow_mut()
                    .insert(Digest::of(blob), Arc::new(blob.to_vec()));
                Ok(Digest::of(blob))
            },
        })?;
        Ok(Found {
            account,
            warnings,
            blobs: blobs.take(),
        })
    }

    fn found(&self) -> Found {
        self.evaluate_step("step").unwrap()
    }

    fn error(&self) -> Error {
        self.evaluate_step("step").err().expect("an error")
    }
}

struct Found {
    account: Account,
    warnings: Vec<Warning>,
    blobs: HashMap<Digest, Bytes>,
}

impl Found {
    fn rows(&self, members: &Members) -> Vec<Row> {
        let set = RecordSet::from_blob(self.blobs[&members.blob.unwrap()].clone()).unwrap();
        assert_eq!((set.count(), set.root()), (members.count, members.root));
        set.iter().collect()
    }

    fn pairs(&self, members: &Members) -> Vec<(Row, Row)> {
        let table = LineageTable::open(self.blobs[&members.blob.unwrap()].clone()).unwrap();
        assert_eq!(
            (table.count(), table.root().unwrap()),
            (members.count, members.root)
        );
        table.pairs().unwrap()
    }

    /// Of the link at this place: outputs in order, and inputs in order within each.
    fn edges(&self, link: usize) -> Vec<(Row, Row)> {
        self.pairs(&self.account.links[link].edges.unwrap())
    }

    fn partition(&self, input: &str) -> &Partition {
        let mut partitions = self.account.partitions.iter();
        partitions
            .find(|partition| partition.input == file_id(input))
            .unwrap()
    }

    fn excluded(&self, input: &str) -> Vec<(&'static str, Vec<Row>)> {
        let listed =
            |exclusion: &Exclusion| (exclusion.reason.as_str(), self.rows(&exclusion.rows));
        self.partition(input).excluded.iter().map(listed).collect()
    }

    fn faulty(&self, set: BlockingSet) -> Vec<Row> {
        let faults = self.account.faults.iter().filter(|fault| fault.set == set);
        let rows: RecordSet = faults.flat_map(|fault| self.rows(&fault.rows)).collect();
        rows.iter().collect()
    }

    fn unsupported(&self) -> Vec<Row> {
        self.faulty(BlockingSet::MissingSupport)
    }

    #[track_caller]
    fn warning(&self, part: &str) -> &Warning {
        let found = self
            .warnings
            .iter()
            .find(|warning| warning.message.contains(part));
        found.unwrap_or_else(|| panic!("no `{part}` in {:#?}", self.warnings))
    }

    #[track_caller]
    fn assert_clean(&self) {
        assert_eq!(self.warnings, []);
        assert_eq!(self.account.faults, []);
    }
}
