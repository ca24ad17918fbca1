//! Random steps, evaluated again by nested loops that follow the manual sentence by sentence.

use std::collections::BTreeSet;

use rand::prelude::IndexedRandom;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::json;

use crate::tests::*;

struct Source {
    row: Row,
    key: Option<u8>,
    value: u8,
    age: u8,
}

struct Product {
    row: Row,
    keys: Vec<u8>,
    value: u8,
}

#[derive(Debug, Clone, Copy)]
enum Rule {
    OlderThan(u8),
    SameKey,
    Rest(usize),
}

struct Trial {
    sources: Vec<Source>,
    products: Vec<Product>,
    withdrawn: Vec<Row>,
    many: Option<&'static str>,
    optional: bool,
    rules: Vec<Rule>,
}

impl Trial {
    fn random(random: &mut StdRng) -> Self {
        let keys = random.random_range(1..30);
        let sources: Vec<_> = (1..random.random_range(1..40))
            .map(|row| Source {
                row,
                key: random
                    .random_bool(0.9)
                    .then(|| random.random_range(0..keys)),
                value: random.random_range(0..2),
                age: random.random_range(0..20),
            })
            .collect();
        let products = (1..random.random_range(1..15))
            .map(|row| Product {
                row,
                keys: (0..random.random_range(0..3))
                    .map(|_| random.random_range(0..keys))
                    .collect(),
                value: random.random_range(0..2),
            })
            .collect();
        let mut rules: Vec<_> = (0..random.random_range(0..4))
            .map(|_| match random.random_range(0..30) {
                age @ 0..20 => Rule::OlderThan(age),
                _ => Rule::SameKey,
            })
            .collect();
        rules.extend(
            random
                .random_bool(0.6)
                .then(|| Rule::Rest(random.random_range(0..12))),
        );
        Self {
            withdrawn: sources
                .iter()
                .map(|source| source.row)
                .filter(|_| random.random_bool(0.15))
                .collect(),
            sources,
            products,
            many: *[None, Some("all"), Some("first"), Some("last")]
                .choose(random)
                .unwrap(),
            optional: random.random(),
            rules,
        }
    }

    fn case(&self) -> Case {
        let many = self
            .many
            .map_or(String::new(), |many| format!("many: {many}, "));
        let from = format!(
            "{{ match: {{ keys: key }}, {many}optional: {}, copies: {{ value: value }} }}",
            self.optional
        );
        let rules = self.rules.iter().map(|rule| match rule {
            Rule::OlderThan(age) => {
                format!("{{ reason: stale, where: {{ age: {{ gt: {age} }} }} }}")
            }
            Rule::SameKey => "{ reason: duplicate, same: [key] }".to_owned(),
            Rule::Rest(most) => format!("{{ reason: unused, rest: {most} }}"),
        });
        let input = self.sources.iter().map(|s| {
            format!(
                "{}\n",
                json!({ "key": s.key, "value": s.value, "age": s.age })
            )
        });
        let output = self
            .products
            .iter()
            .map(|p| format!("{}\n", json!({ "keys": p.keys, "value": p.value })));
        let rules = rules.collect::<Vec<_>>().join(", ");
        Case::jsonl(
            &from,
            &rules,
            &[&input.collect::<String>()],
            &[&output.collect::<String>()],
        )
        .withdraw("in.jsonl", "gone", &self.withdrawn)
    }

    fn given(&self) -> impl Iterator<Item = &Source> {
        self.sources
            .iter()
            .filter(|source| !self.withdrawn.contains(&source.row))
    }

    /// The edges, and the output rows that break the rule.
    fn links(&self) -> (BTreeSet<(Row, Row)>, Vec<Row>) {
        let is_old = |source: &Source| {
            self.rules
                .iter()
                .any(|rule| matches!(rule, Rule::OlderThan(age) if source.age > *age))
        };
        let (mut edges, mut broken) = (BTreeSet::new(), Vec::new());
        for product in &self.products {
            let mut breaks = product.keys.is_empty() && !self.optional;
            let mut cited: Vec<&Source> = Vec::new();
            for key in &product.keys {
                let mut hits: Vec<_> = self
                    .given()
                    .filter(|source| source.key == Some(*key))
                    .collect();
                let may_be_empty = self.optional && self.many == Some("all");
                if may_be_empty || hits.iter().any(|hit| !is_old(hit)) {
                    hits.retain(|hit| !is_old(hit));
                }
                match (hits.len(), self.many) {
                    (0, _) => breaks |= !self.optional,
                    (1, _) | (_, Some("all")) => cited.extend(hits),
                    (_, Some("first")) => cited.extend(hits.first()),
                    (_, Some(_)) => cited.extend(hits.last()),
                    (_, None) => breaks = true,
                }
            }
            edges.extend(cited.iter().map(|source| (product.row, source.row)));
            if breaks || cited.iter().all(|source| source.value != product.value) {
                broken.push(product.row);
            }
        }
        (edges, broken)
    }

    /// The exclusions, and the rows that are too many for `rest`.
    fn intake(&self, cited: &BTreeSet<Row>) -> (Vec<(&'static str, Vec<Row>)>, Vec<Row>) {
        let mut excluded = vec![("rights_blocked", self.withdrawn.clone())];
        let mut too_many = Vec::new();
        for rule in &self.rules {
            let takes = |source: &&Source| match rule {
                _ if excluded.iter().any(|(_, rows)| rows.contains(&source.row)) => false,
                Rule::OlderThan(age) => source.age > *age,
                _ if cited.contains(&source.row) => false,
                Rule::SameKey => self
                    .given()
                    .any(|other| cited.contains(&other.row) && other.key == source.key),
                Rule::Rest(_) => true,
            };
            let rows: Vec<_> = self
                .given()
                .filter(takes)
                .map(|source| source.row)
                .collect();
            match rule {
                Rule::OlderThan(_) => excluded.push(("stale", rows)),
                Rule::SameKey => excluded.push(("duplicate", rows)),
                Rule::Rest(most) if rows.len() <= *most => excluded.push(("unused", rows)),
                Rule::Rest(_) => too_many = rows,
            }
        }
        excluded.retain(|(_, rows)| !rows.is_empty());
        (excluded, too_many)
    }
}

#[test]
fn evaluation_agrees_with_nested_loops() {
    for seed in 0..300 {
        let trial = Trial::random(&mut StdRng::seed_from_u64(seed));
        let found = trial.case().found();
        let (edges, broken) = trial.links();
        let cited: BTreeSet<_> = edges.iter().map(|edge| edge.1).collect();
        let (excluded, too_many) = trial.intake(&cited);
        assert_eq!(found.edges(0), Vec::from_iter(edges), "seed {seed}");
        assert_eq!(found.unsupported(), broken, "seed {seed}");
        let included = found.rows(&found.partition("in.jsonl").included);
        assert_eq!(included, Vec::from_iter(cited), "seed {seed}");
        assert_eq!(found.excluded("in.jsonl"), excluded, "seed {seed}");
        assert_eq!(
            found.faulty(BlockingSet::IntakePartitionGaps),
            too_many,
            "seed {seed}"
        );
    }
}

#[test]
fn a_join_larger_than_one_task_keeps_every_edge() {
    let records: Row = 40_000;
    let input: String = (1..=records).map(|row| format!("|{row}")).collect();
    let output: String = (1..=records).rev().map(|row| format!("|{row}")).collect();
    let found = Case::csv(
        "{ match: { id: id } }",
        "",
        &format!("id{input}"),
        &format!("id{output}"),
    )
    .found();
    found.assert_clean();
    assert!(
        found
            .edges(0)
            .into_iter()
            .eq((1..).zip((1..=records).rev()))
    );
}
