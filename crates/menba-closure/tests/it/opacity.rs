//! Restricted evidence, and what derives from it, cannot be seen or confirmed by guessing.

use menba_closure::Cited;
use menba_closure::graph::*;
use menba_model::Code;
use menba_model::vocabulary::EvidenceClass::{Bundled, Restricted};
use menba_model::vocabulary::{ExclusionReason, Limitation, RunKind};
use menba_records::Row;
use regex::Regex;

use crate::published::GRAPH;
use crate::world::{Rule, World, edges};

/// `work/joined.csv` joins a public file to `vault/roster.csv`, and `out/c.csv` picks from it.
fn joined(secrets: Row, cited: [Row; 2], joined: Row) -> World {
    let mut world = World::new();
    world.source("raw/a.csv", Bundled, 3);
    world.source("vault/roster.csv", Restricted, secrets);
    let public = edges(&[(1, 3), (2, 1), (3, 2)]);
    let secret = edges(&[(1, cited[0]), (3, cited[1])]);
    world.step(
        "join",
        "work/joined.csv",
        joined,
        &[("raw/a.csv", public), ("vault/roster.csv", secret)],
    );
    world.step(
        "pick",
        "out/c.csv",
        2,
        &[("work/joined.csv", edges(&[(1, 1), (2, 2)]))],
    );
    world.release_file("out/c.csv");
    world
}

#[test]
fn nothing_names_a_restricted_file_or_its_unreleased_offspring() {
    let world = joined(9, [4, 7], 3);
    let published = world.publish();
    let everything = published.everything();
    let source = &world.graph.sources[1];
    let mut secrets = vec![
        "vault".into(),
        "roster".into(),
        "joined".into(),
        source.id.to_string(),
        source.system.unwrap().to_string(),
    ];
    for file in &world.graph.files[1..3] {
        secrets.extend([
            file.id.to_string(),
            file.artifact.to_string(),
            file.sha256.to_string(),
        ]);
    }
    for secret in secrets {
        assert!(!everything.contains(&secret), "{secret}");
    }
    let node = serde_json::to_value(&published.open().graph().sources[1]).unwrap();
    assert_eq!(node.as_object().unwrap().len(), 3);
    assert_eq!(
        (&node["class"], &node["attribution"]),
        (&"restricted".into(), &"The makers".into())
    );
    assert_ne!(
        world.publish().open().graph().sources[1].id.to_string(),
        node["id"]
    );
    assert_eq!(
        published.open().report().unwrap().limitations,
        [Limitation::RestrictedEvidence]
    );
}

#[test]
fn other_restricted_evidence_gives_the_same_bundle_but_for_its_ids() {
    let ids = Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").unwrap();
    let shown = |world: World| {
        let published = world.publish();
        let text =
            String::from_utf8([published.plain(GRAPH), published.read("ATTRIBUTION.md")].concat())
                .unwrap();
        (
            ids.replace_all(&text, "").into_owned(),
            published.paths().len(),
        )
    };
    let mut more_files = joined(500, [1, 1], 40);
    more_files.source("vault/second.csv", Restricted, 5);
    let source = more_files.graph.sources[1].id;
    more_files.graph.sources.pop();
    more_files.origin("vault/second.csv").source = source;
    let (input, edges, included) = (
        more_files.id("vault/second.csv"),
        more_files.table(&[(1, 5)]),
        more_files.set([5]),
    );
    let excluded = vec![more_files.exclusion(ExclusionReason::Unused, 1..5)];
    let run = more_files.run("join");
    run.inputs.push(RunInput {
        file: input,
        withheld: None,
    });
    run.account.links.push(Link {
        input,
        edges: Some(edges),
        ..run.account.links[1].clone()
    });
    run.account.partitions.push(Partition {
        input,
        included,
        excluded,
    });
    more_files.seal("join");
    assert_eq!(shown(joined(9, [4, 7], 3)), shown(more_files));
}

#[test]
fn a_public_source_behind_an_opaque_file_still_traces() {
    let world = joined(9, [4, 7], 3);
    let published = world.publish();
    let bundle = published.open();
    let [join, pick] = &bundle.graph().runs[..] else {
        panic!("two runs")
    };
    let link = &pick.account.links[0];
    assert_eq!(
        (link.input, link.runs_passed()),
        (world.id("raw/a.csv"), &[join.id][..])
    );
    assert_eq!(link.inputs_of(&bundle, 1).unwrap(), Cited::Rows(vec![3]));
    let restricted = &pick.account.restricted[0];
    assert_eq!(
        (restricted.rows.root, &restricted.through),
        (world.set([1]).root, &vec![join.id])
    );
    assert!(join.account.partitions.is_empty() && pick.account.partitions.is_empty());
    assert!(!published.everything().contains("value of a-2"));
}

#[test]
fn a_file_with_the_bytes_of_a_restricted_one_is_opaque_too() {
    let mut world = World::new();
    world.source("raw/a.csv", Bundled, 2);
    world.source("vault/a.csv", Restricted, 2);
    world.step(
        "copy",
        "out/c.csv",
        1,
        &[
            ("raw/a.csv", edges(&[(1, 1)])),
            ("vault/a.csv", Rule::Nothing),
        ],
    );
    world.release_file("out/c.csv");
    assert!(
        !world
            .publish()
            .everything()
            .contains(&world.graph.files[0].sha256.to_string())
    );
}

#[test]
fn an_assertion_shows_a_random_id_and_no_statement() {
    let mut world = joined(9, [4, 7], 3);
    let private = world.support("join", &[2], &[]);
    let published = world.publish();
    let everything = published.everything();
    assert!(!everything.contains(&private.to_string()) && !everything.contains("private"));
    let graph = published.open().graph().clone();
    let support = &graph.runs[1].account.supports[0];
    assert_eq!(
        (support.assertion, support.rows.root),
        (graph.assertions[0].id, world.set([2]).root)
    );
    assert_eq!(graph.assertions[0].reason, "a public reason");

    world.run("join").kind = RunKind::Curation;
    assert!(!world.publish().everything().contains("a public reason"));
}

#[test]
fn the_reason_of_a_withdrawal_is_not_shown() {
    let mut world = World::plain();
    let (assertion, withheld) = (world.assertion(), world.set([6]));
    let run = world.run("first");
    run.inputs[0].withheld = Some(withheld);
    let exclusion = &mut run.account.partitions[0].excluded[0];
    (exclusion.reason, exclusion.assertion) = (ExclusionReason::RightsBlocked, Some(assertion));
    assert_eq!(
        world.publish().open().graph().assertions[0].reason,
        "not disclosed"
    );
}

#[test]
fn a_join_that_would_grow_quadratically_is_refused() {
    let mut world = World::new();
    world.source("raw/a.csv", Bundled, 4200);
    world.source("vault/roster.csv", Restricted, 1);
    let gathered = Rule::Edges((1..=4200).map(|row| (1, row)).collect());
    world.step(
        "sum",
        "work/sum.csv",
        1,
        &[("raw/a.csv", gathered), ("vault/roster.csv", Rule::Whole)],
    );
    world.step(
        "spread",
        "out/c.csv",
        4200,
        &[(
            "work/sum.csv",
            Rule::Edges((1..=4200).map(|row| (row, 1)).collect()),
        )],
    );
    world.release_file("out/c.csv");
    assert_eq!(
        world.try_check(&[], 0).unwrap_err().code(),
        Code::ProjectionTooLarge
    );

    // The cure that the error gives.
    let account = &mut world.run("spread").account;
    (account.links[0].basis, account.links[0].edges) =
        (menba_model::vocabulary::Basis::Whole, None);
    account.partitions.clear();
    world.publish();
}
