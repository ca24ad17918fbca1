//! What a good bundle holds, and what it answers.

use menba_closure::graph::*;
use menba_closure::{Bundle, Evidence};
use menba_model::vocabulary::{BlockingSet, EvidenceClass};
use menba_model::{Digest, ErrorKind};
use menba_records::{Format, Profile, Row};
use serde_json::json;

use crate::published::{ATTESTATION, REPORT, parse_lines};
use crate::world::{Rule, World, edges};

fn held(bundle: &Bundle, name: &str) -> Vec<Row> {
    let file = bundle.graph().file_named(name).unwrap();
    let excerpts = bundle
        .graph()
        .excerpts()
        .iter()
        .filter(|excerpt| excerpt.file == file.id);
    excerpts
        .flat_map(|excerpt| {
            bundle
                .set(&excerpt.rows)
                .unwrap()
                .iter()
                .collect::<Vec<_>>()
        })
        .collect()
}

#[test]
fn it_holds_exactly_the_records_that_reach_the_release() {
    let world = World::plain();
    let published = world.publish();
    let lines =
        |name| parse_lines(&published.plain(&format!("evidence/{}.jsonl.zst", world.id(name))));
    let whole = |row| json!({ "key": [format!("a-{row}")], "row": row, "text": format!("a-{row},value of a-{row}") });
    assert_eq!(lines("raw/a.csv"), [1, 2, 3, 4].map(whole));
    let witness = Digest::of(b"codes-2,value of codes-2");
    assert_eq!(
        lines("raw/codes.csv"),
        [json!({ "key": ["codes-2"], "row": 2, "sha256": witness, "size": 24 })]
    );

    let everything = published.everything();
    for absent in ["value of a-5", "value of codes", "value of b", "private"] {
        assert!(!everything.contains(absent), "{absent}");
    }
}

#[test]
fn what_was_never_promised_is_unavailable() {
    let bundle = World::plain().publish().open_detached();
    let file = |name| bundle.graph().file_named(name).unwrap();
    for (name, row) in [("raw/a.csv", 5), ("work/b.csv", 1)] {
        assert_eq!(
            bundle.records(file(name), &[row]).unwrap_err().kind(),
            ErrorKind::Unavailable
        );
    }
    assert_eq!(
        bundle.find(file("raw/a.csv"), &["a-5".into()]).unwrap(),
        [0; 0]
    );
    assert_eq!(
        bundle.find(file("out/c.csv"), &["c-2".into()]).unwrap(),
        [2]
    );
    assert_eq!(
        bundle.records(file("raw/codes.csv"), &[2]).unwrap()[0].content,
        None
    );
}

#[test]
fn records_read_from_many_frames_are_those_of_the_source() {
    for stride in [2, 100] {
        let mut world = World::new();
        world.source("raw/a.csv", EvidenceClass::Bundled, 4000);
        let pairs: Vec<_> = (1..=4000).step_by(stride).map(|row| (1, row)).collect();
        world.step("sum", "out/c.csv", 1, &[("raw/a.csv", edges(&pairs))]);
        world.release_file("out/c.csv");
        let bundle = world.publish().open_detached();
        assert_eq!(bundle.graph().excerpts()[0].frames.len() > 3, stride == 2);

        let (public, private) = (&bundle.graph().files[0], &world.graph.files[0]);
        let rows: Vec<Row> = pairs
            .iter()
            .map(|pair| pair.1)
            .chain([3901, 1, 1, 2001])
            .collect();
        assert_eq!(
            bundle.records(public, &rows).unwrap(),
            world.store.records(private, &rows).unwrap()
        );
        assert_eq!(bundle.find(public, &["a-3901".into()]).unwrap(), [3901]);
    }
}

#[test]
fn any_bytes_survive_as_evidence() {
    let keyed = Profile {
        key: vec!["k".into()],
        ..Profile::new(Format::Csv)
    };
    let latin = Profile {
        encoding: Some("windows-1254".into()),
        ..keyed.clone()
    };
    for (profile, bytes) in [
        (
            keyed,
            "k,v\n\"İ\\\",\"two\r\nlines, \"\"quoted\"\"\u{2028}\"\n".as_bytes(),
        ),
        (latin, b"k,v\n\xddzmir,\xfe\n"),
        (Profile::new(Format::Opaque), b"\x00\xff\xfe\n"),
        (
            Profile {
                key: vec!["k".into()],
                ..Profile::new(Format::Jsonl)
            },
            br#"{"k": null, "v": [1, null]}"#,
        ),
    ] {
        let mut world = World::new();
        world.source_of("raw/a", EvidenceClass::Bundled, profile, bytes);
        world.step("copy", "out/c.csv", 1, &[("raw/a", edges(&[(1, 1)]))]);
        world.release_file("out/c.csv");
        let bundle = world.publish().open_detached();
        let expected = world.store.records(&world.graph.files[0], &[1]).unwrap();
        assert_eq!(
            bundle.records(&bundle.graph().files[0], &[1]).unwrap(),
            expected
        );
    }
}

#[test]
fn a_bundled_file_cited_only_as_a_whole_is_referenced() {
    let mut world = World::new();
    world.source("raw/a.csv", EvidenceClass::Bundled, 4);
    world.step("sum", "out/c.csv", 1, &[("raw/a.csv", Rule::Whole)]);
    world.release_file("out/c.csv");
    let published = world.publish();
    assert_eq!(
        published.open().graph().files[0].as_source().unwrap().class,
        EvidenceClass::Referenced
    );
    assert!(!published.everything().contains("value of a"));
}

#[test]
fn a_fixture_is_a_use_root() {
    let mut world = World::plain();
    for (name, row) in [("raw/a.csv", 6), ("work/b.csv", 4)] {
        let (file, rows) = (world.id(name), world.set([row]));
        world.release().fixtures.push(Fixture {
            file,
            rows,
            purpose: "an edge case".into(),
            expect: Expectation::Fail,
        });
    }
    assert_eq!(
        held(&world.publish().open(), "raw/a.csv"),
        [1, 2, 3, 4, 5, 6]
    );
}

#[test]
fn evidence_that_an_earlier_bundle_holds_is_cited_and_not_copied() {
    let first = World::plain().publish();
    let earlier = first.open();
    let mut world = World::new();
    world.source("raw/a.csv", EvidenceClass::Bundled, 6);
    world.step(
        "copy",
        "out/c.csv",
        2,
        &[("raw/a.csv", edges(&[(1, 2), (2, 6)]))],
    );
    world.release_file("out/c.csv");
    let manifest = earlier.manifest_digest().unwrap();
    world.release().depends.push(Dependency {
        release: "atlas@1".into(),
        manifest,
    });
    world.blocked(BlockingSet::DanglingOrIncompatibleEdges, 1);

    let second = world.publish_after(&[&earlier], "atlas@2");
    let bundle = second.open();
    assert_eq!(held(&bundle, "raw/a.csv"), [6]);
    assert_ne!(second.sealed.historical_root, first.sealed.historical_root);
    let file = &bundle.graph().files[0];
    for error in [
        bundle.records(file, &[2]).unwrap_err(),
        bundle.find(file, &["a-2".into()]).unwrap_err(),
    ] {
        assert!(
            error.kind() == ErrorKind::Unavailable && error.message().contains("atlas@1"),
            "{error}"
        );
    }

    // Row 2 of other bytes is another record.
    let mut changed = World::new();
    changed.source("raw/a.csv", EvidenceClass::Bundled, 7);
    changed.step("copy", "out/c.csv", 1, &[("raw/a.csv", edges(&[(1, 2)]))]);
    changed.release_file("out/c.csv");
    changed.release().depends = world.release().depends.clone();
    assert_eq!(
        held(
            &changed.publish_after(&[&earlier], "atlas@3").open(),
            "raw/a.csv"
        ),
        [2]
    );
}

#[test]
fn the_hash_sequence_binds_earlier_steps_and_shows_nothing_private() {
    let world = World::plain();
    let published = world.publish();
    let sealed = &published.sealed;
    let blob = |digest| -> serde_json::Value {
        serde_json::from_slice(&world.store.0.lock().unwrap()[&digest]).unwrap()
    };
    let audit_manifest: serde_json::Value =
        serde_json::from_slice(&sealed.audit_manifest("atlas@1")).unwrap();
    for private in [
        blob(sealed.report),
        blob(sealed.attestation),
        audit_manifest.clone(),
    ] {
        assert_eq!(private["private_root"], json!(sealed.private_root));
        assert_eq!(private["public_root"], json!(sealed.public_root));
    }
    for private in [blob(sealed.attestation), audit_manifest.clone()] {
        assert_eq!(private["report"], json!(sealed.report));
        assert_eq!(
            private["public_report"],
            json!(Digest::of(&published.read(REPORT)))
        );
    }
    assert_eq!(audit_manifest["attestation"], json!(sealed.attestation));
    assert_eq!(
        sealed.public_attestation,
        Digest::of(&published.read(ATTESTATION))
    );

    let everything = published.everything();
    let salt = blob(sealed.attestation)["id"].as_str().unwrap().to_owned();
    let private = [
        sealed.private_root,
        sealed.report,
        sealed.attestation,
        sealed.mapping,
    ];
    for private in private
        .map(|digest| digest.to_string())
        .into_iter()
        .chain([salt])
    {
        assert!(!everything.contains(&private));
    }
}

#[test]
fn the_private_root_covers_content_and_not_its_packing() {
    let mut world = World::plain();
    world.graph.sources[0].license = None;
    let root = world.report().private_root;
    world.file("raw/a.csv").parts[0].index = Some(Digest::of(b"another index"));
    assert_eq!(world.report().private_root, root);
    world.run("first").account.partitions[0].excluded[0].note = None;
    assert_ne!(world.report().private_root, root);
}
