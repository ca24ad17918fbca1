//! `profile: corpus`.

use menba_closure::graph::{Corpus, ReleaseProfile};
use menba_closure::verify_audit;
use menba_model::vocabulary::BlockingSet::{CountOrRootDisagreements, DanglingOrIncompatibleEdges};
use menba_model::vocabulary::EvidenceClass;
use menba_model::{Id, canonical};
use serde_json::json;

use crate::published::{Published, parse_lines, write_lines};
use crate::world::{Rule, World, edges};

const MEMBERSHIP: &str = "companions/membership.jsonl.zst";

fn corpus(crosswalk: &str) -> World {
    let mut world = World::new();
    world.source("raw/scans.csv", EvidenceClass::Bundled, 3);
    world.step(
        "transcribe",
        "out/texts.csv",
        2,
        &[("raw/scans.csv", edges(&[(1, 1), (2, 3)]))],
    );
    world.step(
        "tokenize",
        "out/tokens.csv",
        3,
        &[("out/texts.csv", edges(&[(1, 1), (2, 1), (3, 2)]))],
    );
    world.step_of(
        "relate",
        &[(
            "out/old.csv",
            crosswalk.into(),
            vec![("out/texts.csv", Rule::Whole)],
        )],
    );
    let [texts, tokens, old] =
        ["out/texts.csv", "out/tokens.csv", "out/old.csv"].map(|name| world.id(name));
    let release = world.release();
    release.outputs = vec![texts, tokens, old];
    release.members = [("text".into(), texts), ("token".into(), tokens)].into();
    (release.crosswalk, release.profile) = (Some(old), Some(ReleaseProfile::Corpus));
    world
}

fn bindings(published: &Published) -> Corpus {
    published
        .open()
        .graph()
        .disclosure
        .clone()
        .unwrap()
        .corpus
        .unwrap()
}

#[test]
fn it_shows_members_and_nothing_of_sources_or_steps() {
    let world = corpus("key\nx\ny\n");
    let published = world.publish();
    let ids = |entity, keys: &[&str]| -> Vec<Id> {
        keys.iter()
            .map(|key| Id::of_entity("world", entity, &[key]))
            .collect()
    };
    let tokens = ids("out/tokens.csv", &["tokens-1", "tokens-2", "tokens-3"]);
    let texts = ids("out/texts.csv", &["texts-1", "texts-2"]);
    let members = texts
        .iter()
        .map(|id| ("text", id))
        .chain(tokens.iter().map(|id| ("token", id)));
    let lines: Vec<_> = members
        .map(|(kind, id)| json!({ "id": id, "member_kind": kind }))
        .collect();
    assert_eq!(published.plain(MEMBERSHIP), write_lines(&lines));
    let root = canonical::inventory_root("menba-corpus-membership-v1", &tokens);
    let coverage = &bindings(&published).coverage[1];
    assert_eq!((coverage.member_count, coverage.membership_root), (3, root));

    let everything = published.everything();
    let private = [
        world.graph.runs[0].id.to_string(),
        world.graph.files[0].sha256.to_string(),
    ];
    for absent in [
        "transcribe",
        "tokenize",
        "scans-1",
        &private[0],
        &private[1],
    ] {
        assert!(!everything.contains(absent), "{absent}");
    }
    let (audit, _) = crate::audit::export(&world, &published);
    assert_eq!(
        verify_audit(published.root(), audit.path(), None)
            .unwrap()
            .problems,
        [""; 0]
    );
}

#[test]
fn each_attempt_has_new_occurrence_ids_and_the_same_members() {
    let world = corpus("key\nx\ny\n");
    let [first, second] = [world.publish(), world.publish()];
    let occurrences = |published: &Published| {
        let (corpus, graph) = (bindings(published), published.open().graph().clone());
        [
            graph.runs[0].id.into(),
            graph.sources[0].id.into(),
            corpus.boundary,
            corpus.manifest,
            corpus.mapping_set.unwrap().attestation,
        ]
    };
    assert!(
        occurrences(&first)
            .iter()
            .all(|id| !occurrences(&second).contains(id))
    );
    assert_eq!(bindings(&first).coverage, bindings(&second).coverage);
}

#[test]
fn the_mapping_set_root_does_not_depend_on_order() {
    let root = |crosswalk| {
        bindings(&corpus(crosswalk).publish())
            .mapping_set
            .unwrap()
            .root
    };
    assert_eq!(root("key\nx\ny\n"), root("key\ny\nx\n"));
    assert_ne!(root("key\nx\ny\n"), root("key\nx\nz\n"));
}

#[test]
fn bindings_are_recomputed_from_the_data() {
    for (pointer, fault) in [
        ("/coverage/0/member_count", "coverage bindings"),
        ("/mapping_set/count", "mapping-set root"),
    ] {
        let published = corpus("key\nx\n").publish();
        published.forge(|nodes| *nodes.nth("corpus", 0).pointer_mut(pointer).unwrap() = json!(9));
        published.assert_only(CountOrRootDisagreements, fault);
    }
    let published = corpus("key\nx\n").publish();
    let lines = parse_lines(&published.plain(MEMBERSHIP));
    published.write_compressed(MEMBERSHIP, &write_lines(&lines[1..]));
    published.reseal(|_| {});
    published.assert_only(CountOrRootDisagreements, "membership file");
}

#[test]
fn members_must_be_released() {
    let mut world = corpus("key\nx\n");
    world.release().outputs.remove(0);
    world.blocked(DanglingOrIncompatibleEdges, 1);
}
