//! The set algebra against a walk of one record at a time, on seeded random graphs.

use std::collections::{BTreeMap, BTreeSet};

use menba_closure::graph::{Graph, Origin};
use menba_closure::{Bundle, Cited, Evidence};
use menba_model::FileId;
use menba_model::vocabulary::{BlockingSet, EvidenceClass};
use menba_records::Row;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::world::{Rule, World};

/// A record, or with no row a whole source file.
type Place = (String, Option<Row>);

/// The graph as it was drawn, with no sets or tables.
#[derive(Default)]
struct Model {
    records: BTreeMap<String, Row>,
    classes: BTreeMap<String, EvidenceClass>,
    from: BTreeMap<String, Vec<(String, Rule)>>,
}

impl Model {
    fn cited(&self, file: &str, row: Row) -> Vec<Place> {
        let mut cited = Vec::new();
        for (input, rule) in self.from.get(file).into_iter().flatten() {
            let rows: Vec<Option<Row>> = match rule {
                Rule::Edges(pairs) => pairs
                    .iter()
                    .filter(|pair| pair.0 == row)
                    .map(|pair| Some(pair.1))
                    .collect(),
                Rule::Whole if self.classes.contains_key(input) => vec![None],
                Rule::Whole => (1..=self.records[input]).map(Some).collect(),
                Rule::Nothing => vec![],
            };
            cited.extend(rows.into_iter().map(|row| (input.clone(), row)));
        }
        cited
    }

    fn walk(&self, place: Place, seen: &mut BTreeSet<Place>) {
        if let (true, Some(row)) = (seen.insert(place.clone()), place.1) {
            self.cited(&place.0, row)
                .into_iter()
                .for_each(|next| self.walk(next, seen));
        }
    }
}

fn draw(seed: u64) -> (World, Model, Vec<String>) {
    let mut random = StdRng::seed_from_u64(seed);
    let (mut world, mut model) = (World::new(), Model::default());
    for number in 0..3 {
        let (name, records) = (format!("raw/s{number}.csv"), random.random_range(1..8));
        let class = *EvidenceClass::ALL.choose(&mut random).unwrap();
        world.source(&name, class, records);
        world.graph.sources[number].attribution = Some(format!("credit {number}"));
        model.classes.insert(name.clone(), class);
        model.records.insert(name, records);
    }
    let gaps = if seed.is_multiple_of(2) { 0.0 } else { 0.4 };
    for step in 0..random.random_range(2..6) {
        let files: Vec<String> = model.records.keys().cloned().collect();
        let count = random.random_range(1..4);
        let inputs: Vec<&String> = files.choose_multiple(&mut random, count).collect();
        let names: Vec<String> = (0..random.random_range(1..3))
            .map(|fork| format!("work/o{step}{fork}.csv"))
            .collect();
        let mut outputs = Vec::new();
        for name in &names {
            let records = random.random_range(1..7);
            let mut from = Vec::new();
            for (position, input) in inputs.iter().enumerate() {
                let rule = match random.random_range(0..8) {
                    0 => Rule::Whole,
                    1 if position > 0 => Rule::Nothing,
                    _ => {
                        let mut pairs = Vec::new();
                        for row in 1..=records {
                            let is_left =
                                random.random_bool(if position == 0 { gaps } else { 0.5 });
                            let cites = if is_left {
                                0
                            } else {
                                random.random_range(1..3)
                            };
                            pairs
                                .extend((0..cites).map(|_| {
                                    (row, random.random_range(1..=model.records[*input]))
                                }));
                        }
                        Rule::Edges(pairs)
                    }
                };
                from.push((input.as_str(), rule));
            }
            model.records.insert(name.clone(), records);
            model.from.insert(
                name.clone(),
                from.iter()
                    .map(|(input, rule)| ((*input).into(), rule.clone()))
                    .collect(),
            );
            outputs.push((name.as_str(), records, from));
        }
        world.forked_step(&format!("step{step}"), &outputs);
    }
    let mut released: Vec<String> = model.from.keys().rev().cloned().collect();
    let last = released[0].clone();
    released.retain(|name| *name == last || random.random_bool(0.15));
    released.iter().for_each(|name| world.release_file(name));
    let release = world.release().clone();
    world.graph = world.graph.cut(release);
    (world, model, released)
}

/// The terminals of one record, by the bundle alone. A restricted source is named by its credit.
fn trace(
    bundle: &Bundle,
    graph: &Graph,
    file: FileId,
    row: Option<Row>,
    found: &mut BTreeSet<Place>,
) {
    let file = graph.file(file).unwrap();
    let Origin::Output(origin) = &file.origin else {
        found.insert((file.name.clone(), row));
        return;
    };
    let account = &graph.run(origin.run).unwrap().account;
    for row in row.map_or(1..=file.records, |row| row..=row) {
        for link in account.links.iter().filter(|link| link.output == file.id) {
            match link.inputs_of(bundle, row).unwrap() {
                Cited::Nothing => {}
                Cited::Whole => trace(bundle, graph, link.input, None, found),
                Cited::Rows(rows) => {
                    let forward = link
                        .forward(bundle, file, &rows.iter().copied().collect())
                        .unwrap();
                    assert!(forward.contains(row));
                    rows.into_iter()
                        .for_each(|row| trace(bundle, graph, link.input, Some(row), found));
                }
            }
        }
        for link in &account.restricted {
            if link.output == file.id && bundle.set(&link.rows).unwrap().contains(row) {
                found.insert((
                    graph
                        .source(link.source)
                        .unwrap()
                        .attribution
                        .clone()
                        .unwrap(),
                    None,
                ));
            }
        }
    }
}

#[test]
fn the_closure_agrees_with_a_naive_walk() {
    let (mut blocked, mut joined) = (0, 0);
    for seed in 0..90 {
        let (world, model, released) = draw(seed);
        let roots: Vec<(&String, Row)> = released
            .iter()
            .flat_map(|name| (1..=model.records[name]).map(move |row| (name, row)))
            .collect();
        let mut reached = BTreeSet::new();
        roots
            .iter()
            .for_each(|(name, row)| model.walk(((*name).clone(), Some(*row)), &mut reached));

        let is_unsupported = |(file, row): &&Place| {
            model.from.contains_key(file) && model.cited(file, row.unwrap()).is_empty()
        };
        let unsupported: BTreeSet<Place> = reached.iter().filter(is_unsupported).cloned().collect();
        if !unsupported.is_empty() {
            blocked += 1;
            let report = world.report();
            let items = report.blocking[&BlockingSet::MissingSupport].items.iter();
            let found: BTreeSet<Place> = items
                .map(|item| (item.file.clone().unwrap(), item.row))
                .collect();
            assert_eq!(found, unsupported, "seed {seed}");
            assert_eq!(
                report.blocking.values().map(|set| set.count).sum::<u64>(),
                found.len() as u64
            );
            continue;
        }

        let bundle = world.publish().open_detached();
        let graph = bundle.graph();
        let is_public = |file: &String| {
            model
                .classes
                .get(file)
                .is_some_and(|class| *class != EvidenceClass::Restricted)
        };
        let mut held = BTreeSet::new();
        for excerpt in graph.excerpts() {
            let name = &graph.file(excerpt.file).unwrap().name;
            held.extend(
                bundle
                    .set(&excerpt.rows)
                    .unwrap()
                    .iter()
                    .map(|row| (name.clone(), Some(row))),
            );
        }
        reached.retain(|(file, row)| is_public(file) && row.is_some());
        assert_eq!(held, reached, "seed {seed}");

        for (name, row) in roots {
            let (mut walked, mut traced) = (BTreeSet::new(), BTreeSet::new());
            model.walk((name.clone(), Some(row)), &mut walked);
            walked.retain(|(file, _)| model.classes.contains_key(file));
            let shown = |(file, row): Place| {
                if is_public(&file) {
                    (file, row)
                } else {
                    (format!("credit {}", &file[5..6]), None)
                }
            };
            trace(&bundle, graph, world.id(name), Some(row), &mut traced);
            assert_eq!(
                traced,
                walked.into_iter().map(shown).collect(),
                "seed {seed}, {name} row {row}"
            );
        }
        joined += usize::from(
            graph
                .runs
                .iter()
                .flat_map(|run| &run.account.links)
                .any(|link| link.via.is_some()),
        );
    }
    assert!(
        blocked > 10 && joined > 8,
        "{blocked} blocked, {joined} joined"
    );
}
