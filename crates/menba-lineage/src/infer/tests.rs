//! Random steps of map, filter, join, group and deduplicate, against an oracle that carries
//! provenance through each operation.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexMap;
use menba_closure::graph::Untested;
use menba_model::Result;
use menba_pipeline::edit::Value;
use menba_pipeline::{FromRule, Pipeline, Selector, Step};
use menba_records::{Dataset, Profile, Row, Shard};
use rand::prelude::IndexedRandom;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::{Lab, infer};
use crate::held::Held;
use crate::job::{Input, Job, Output};
use crate::tests::Case;
use crate::trial::{Found, Given, Replica, Rerun, Trials};

const INPUTS: [&str; 2] = ["sales.csv", "shops.csv"];

/// The place of an input, and a row of it.
type Sources = BTreeSet<(usize, Row)>;

#[derive(Clone)]
struct Record {
    values: IndexMap<String, String>,
    sources: Sources,
}

#[derive(Debug, Clone)]
enum Operation {
    /// Drops a field, and adds one that no comparison can work out from another.
    Map {
        dropped: String,
        scrambled: String,
    },
    Is(String, String, bool),
    Above(u32),
    Join,
    Group(Vec<String>),
    Deduplicate(String),
}

impl Operation {
    fn random(random: &mut StdRng, sample: &Record) -> Option<Self> {
        let fields: Vec<&String> = sample.values.keys().collect();
        let among = |names: &str| -> Vec<String> {
            let there = names
                .split(' ')
                .filter(|name| sample.values.contains_key(*name));
            there.map(str::to_owned).collect()
        };
        Some(match random.random_range(0..6) {
            0 if fields.len() > 2 => Self::Map {
                dropped: (*fields.choose(random)?).clone(),
                scrambled: (*fields.choose(random)?).clone(),
            },
            1 => {
                let field = among("state kind region").choose(random)?.clone();
                Self::Is(
                    field.clone(),
                    sample.values[&field].clone(),
                    random.random(),
                )
            }
            2 => among("amount")
                .first()
                .map(|_| Self::Above(random.random_range(1..6) * 100))?,
            3 if among("shop city") == ["shop"] => Self::Join,
            // A group of groups would not depend on all of their records.
            4 if among("count").is_empty() => {
                let count = random.random_range(1..3);
                let fields = among("kind shop buyer city state");
                let keys: Vec<String> = fields.choose_multiple(random, count).cloned().collect();
                (!keys.is_empty()).then_some(Self::Group(keys))?
            }
            5 => Self::Deduplicate(among("buyer shop").choose(random)?.clone()),
            _ => return None,
        })
    }

    fn apply(&self, mut records: Vec<Record>, shops: &[Record]) -> Vec<Record> {
        match self {
            Self::Map { dropped, scrambled } => {
                records.iter_mut().for_each(|Record { values, .. }| {
                    let code = xxhash_rust::xxh3::xxh3_64(values[scrambled].as_bytes());
                    values.insert(format!("{scrambled}_hash"), format!("h{code:x}"));
                    values.shift_remove(dropped);
                })
            }
            Self::Is(field, value, keeps) => {
                records.retain(|it| (it.values[field] == *value) == *keeps)
            }
            Self::Above(least) => {
                records.retain(|it| it.values["amount"].parse::<u32>().unwrap() > *least)
            }
            Self::Join => records.retain_mut(|record| {
                let Some(shop) = shops
                    .iter()
                    .find(|it| it.values["code"] == record.values["shop"])
                else {
                    return false;
                };
                record
                    .values
                    .extend(shop.values.clone().into_iter().skip(1));
                record.sources.extend(&shop.sources);
                true
            }),
            Self::Group(keys) => {
                let mut groups = BTreeMap::<Vec<String>, Vec<Record>>::new();
                for record in std::mem::take(&mut records) {
                    let key = keys.iter().map(|key| record.values[key].clone());
                    groups.entry(key.collect()).or_default().push(record);
                }
                for (key, members) in groups {
                    let mut values: IndexMap<_, _> = keys.iter().cloned().zip(key).collect();
                    let amounts = members.iter().filter_map(|it| it.values.get("amount"));
                    let sum: u32 = amounts.map(|it| it.parse::<u32>().unwrap()).sum();
                    values.insert("count".into(), members.len().to_string());
                    values.insert("total".into(), sum.to_string());
                    let sources = members.into_iter().flat_map(|it| it.sources).collect();
                    records.push(Record { values, sources });
                }
            }
            Self::Deduplicate(field) => {
                let mut seen = BTreeSet::new();
                records.retain(|it| seen.insert(it.values[field].clone()));
            }
        }
        records
    }
}

struct Script {
    tables: [Vec<Record>; 2],
    operations: Vec<Operation>,
}

impl Script {
    fn random(random: &mut StdRng) -> Self {
        let record = |input, row, values: &[(&str, String)]| Record {
            values: values
                .iter()
                .map(|(name, it)| ((*name).to_owned(), it.clone()))
                .collect(),
            sources: [(input, row)].into(),
        };
        let mut pick =
            |prefix: &str, below: u32| format!("{prefix}{}", random.random_range(1..below));
        let sale = |row: Row| {
            let values = [
                ("id", row.to_string()),
                ("shop", pick("", 15)),
                ("buyer", pick("b", 50)),
                ("kind", pick("k", 7)),
                ("state", pick("s", 4)),
                ("amount", pick("", 1_000)),
            ];
            record(0, row, &values)
        };
        let sales = (1..=120).map(sale).collect();
        let shop = |row: Row| {
            let code = (18 - row).to_string();
            record(
                1,
                row,
                &[
                    ("code", code),
                    ("city", format!("c{row}")),
                    ("region", pick("r", 4)),
                ],
            )
        };
        let mut script = Self {
            tables: [sales, (1..=16).map(shop).collect()],
            operations: Vec::new(),
        };
        let length = random.random_range(1..4);
        while script.operations.len() < length {
            let sample = script.run(&Given::new()).swap_remove(0);
            script.operations.extend(Operation::random(random, &sample));
            if script.run(&Given::new()).len() < 2 {
                script.operations.clear();
            }
        }
        script
    }

    fn run(&self, given: &Given) -> Vec<Record> {
        let [sales, shops] = [0, 1].map(|input| {
            let is_given = |row| {
                given
                    .get(INPUTS[input])
                    .is_none_or(|rows| rows.contains(row))
            };
            let records = (1..).zip(&self.tables[input]).filter(|it| is_given(it.0));
            records.map(|it| it.1.clone()).collect::<Vec<_>>()
        });
        self.operations
            .iter()
            .fold(sales, |records, it| it.apply(records, &shops))
    }

    fn text(&self, records: &[Record]) -> String {
        let line = |values: Vec<&str>| values.join(",") + "\n";
        let named = records
            .first()
            .cloned()
            .unwrap_or_else(|| self.run(&Given::new()).swap_remove(0));
        let rows = records
            .iter()
            .map(|it| line(it.values.values().map(String::as_str).collect()));
        line(named.values.keys().map(String::as_str).collect()) + &rows.collect::<String>()
    }
}

impl Rerun for Script {
    fn rerun(&self, given: &Given, _: &str) -> Result<Result<Replica, Untested>> {
        let shard = Shard {
            path: "out.csv".into(),
            bytes: Arc::new(self.text(&self.run(given)).into_bytes()),
            index: None,
        };
        Ok(Ok(Replica {
            outputs: vec![Dataset::new(
                "out.csv",
                Profile::for_path("out.csv"),
                vec![shard],
            )],
            keep: Box::new(()),
        }))
    }

    fn at_once(&self) -> usize {
        1
    }

    fn is_quick(&self) -> bool {
        true
    }
}

impl Lab for Script {
    fn reruns(&self) -> Result<&dyn Rerun, String> {
        Ok(self)
    }

    fn find_edges(&self, trials: &Trials<'_>, step: &Step) -> Result<Vec<Found>> {
        let output = &step.outputs[0];
        let is_varied = |input: &&str| {
            output
                .record_rule(input)
                .is_some_and(|it| it.by == Selector::Experiment)
        };
        let mut found = Vec::new();
        for input in INPUTS.into_iter().filter(is_varied) {
            found.extend(trials.experiment(input, &[("out.csv", &output.context)])?);
        }
        Ok(found)
    }

    fn is_slow(&self, _: usize) -> bool {
        false
    }
}

/// Gives whether the lineage is exact. It must never lack a source, and must pass the gate.
fn learn(seed: u64) -> bool {
    let script = Script::random(&mut StdRng::seed_from_u64(seed));
    let truth = script.run(&Given::new());
    let mut case = Case::new(&INPUTS.map(|name| (name, "")), "out.csv: {}", "");
    for (name, records) in INPUTS
        .iter()
        .zip(&script.tables)
        .chain([(&"out.csv", &truth)])
    {
        case = case.file(name, &script.text(records));
    }
    let pipeline = Pipeline::parse(&case.pipeline).unwrap();
    let [sales, shops, out] =
        [INPUTS[0], INPUTS[1], "out.csv"].map(|name| case.capture(&pipeline, name));
    let inputs = [&sales, &shops].map(|(file, dataset)| Input {
        file,
        dataset: dataset.clone(),
        withdrawn: Vec::new(),
    });
    let outputs = [Output {
        file: &out.0,
        dataset: out.1.clone(),
    }];
    let job = Job {
        memo: None,
        step: &pipeline.steps[0],
        inputs: &inputs,
        outputs: &outputs,
        reports: &[],
        found: &[],
        assertion: &|_| Ok(None),
        store: &|_| unreachable!("inference stores nothing"),
    };
    let step = &infer(&job, &format!("{:?}", script.operations), &script)
        .unwrap()
        .step;
    let rules = step.outputs[0]
        .from
        .values()
        .map(|rule| Value::from(rule).inline());
    let about = format!(
        "seed {seed}: {:?} gave {:?}, {:?}",
        script.operations,
        Vec::from_iter(rules),
        step.outputs[0].context
    );

    let trials = Trials::new(&inputs, &outputs, &script);
    let found = &script.find_edges(&trials, step).unwrap();
    let job = Job { step, found, ..job };
    let verdict = trials.try_step(&job, "out.csv").unwrap();
    assert!(verdict.is_confirmed(), "{about}: {verdict:?}");
    let held = Held::of(&job).unwrap();
    assert_eq!(held.account.faults, [], "{about}");
    for partition in &held.account.partitions {
        let input = inputs
            .iter()
            .find(|input| input.file.id == partition.input)
            .unwrap();
        let mut rows = Vec::from_iter(held.set(&partition.included).unwrap().iter());
        for exclusion in &partition.excluded {
            rows.extend(held.set(&exclusion.rows).unwrap().iter());
        }
        rows.sort_unstable();
        assert_eq!(rows, Vec::from_iter(1..=input.file.records), "{about}");
    }

    let mut cited = vec![Sources::new(); truth.len()];
    for (input, link) in held.account.links.iter().enumerate() {
        if step.outputs[0].from[INPUTS[input]] == FromRule::Whole || !link.context.is_empty() {
            let all = (1..=inputs[input].file.records).map(|row| (input, row));
            cited.iter_mut().for_each(|cited| cited.extend(all.clone()));
        }
        for (output, row) in link
            .edges
            .iter()
            .flat_map(|it| held.table(it).unwrap().pairs().unwrap())
        {
            cited[output as usize - 1].insert((input, row));
        }
    }
    // Nothing tells two equal records apart.
    let twins = |row: usize| {
        truth
            .iter()
            .filter(|it| it.values == truth[row].values)
            .collect::<Vec<_>>()
    };
    let twins: Vec<Vec<&Record>> = (0..truth.len()).map(twins).collect();
    for (row, (cited, twins)) in (1..).zip(cited.iter().zip(&twins)) {
        assert!(
            twins.iter().any(|it| it.sources.is_subset(cited)),
            "{about}: row {row} is false"
        );
    }
    let is_exact = cited
        .iter()
        .zip(&twins)
        .all(|(cited, twins)| twins.iter().any(|it| it.sources == *cited));
    assert!(
        is_exact || script.operations.len() > 1,
        "{about} is not exact"
    );
    is_exact
}

#[test]
fn random_steps_never_get_false_lineage_and_most_get_exact() {
    let exact = (0..40).filter(|&seed| learn(seed)).count();
    assert!(exact >= 34, "{exact} of 40 are exact");
}
