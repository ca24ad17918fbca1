//! An audit, checked against its bundle.

use std::fs;
use std::path::Path;

use menba_closure::{audit_parts, verify_audit};
use menba_model::vocabulary::EvidenceClass;
use menba_model::{Digest, canonical};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::published::{Published, all_of, write_file};
use crate::world::World;

pub fn export(world: &World, published: &Published) -> (TempDir, Vec<String>) {
    let folder = TempDir::new().unwrap();
    let parts = audit_parts(
        &world.graph,
        &world.store,
        &published.sealed,
        &world.store,
        "atlas@1",
    )
    .unwrap();
    for (path, bytes) in &parts {
        write_file(&folder.path().join(path), &all_of(bytes));
    }
    (folder, parts.into_keys().collect())
}

#[track_caller]
fn assert_refused(published: &Published, audit: &Path, fault: &str) {
    let verdict = verify_audit(published.root(), audit, None).unwrap();
    assert!(
        !verdict.valid && verdict.problems[0].contains(fault),
        "no {fault:?} in {verdict:#?}"
    );
}

/// Replaces text in a file, and makes the audit's own index agree.
fn forge(audit: &Path, path: &str, from: &str, to: &str) {
    let is_compressed = path.ends_with(".zst");
    let stored = fs::read(audit.join(path)).unwrap();
    let plain = if is_compressed {
        zstd::decode_all(&*stored).unwrap()
    } else {
        stored
    };
    let plain = String::from_utf8(plain).unwrap();
    assert!(plain.contains(from) && from.len() == to.len());
    let plain = plain.replace(from, to).into_bytes();
    let stored = if is_compressed {
        zstd::encode_all(&*plain, 1).unwrap()
    } else {
        plain
    };
    fs::write(audit.join(path), &stored).unwrap();

    let mut index: Value =
        serde_json::from_slice(&fs::read(audit.join("audit.json")).unwrap()).unwrap();
    let entry = index["files"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .find(|entry| entry["path"] == path)
        .unwrap();
    (entry["size"], entry["sha256"]) = (json!(stored.len()), json!(Digest::of(&stored)));
    if is_compressed {
        index["excerpts"][0]["frames"][0]["size"] = json!(stored.len());
    }
    fs::write(audit.join("audit.json"), canonical::to_vec(&index)).unwrap();
}

#[test]
fn it_holds_the_restricted_records_that_reach_the_release() {
    let mut world = World::chain(EvidenceClass::Restricted);
    world.support("first", &[1], &[]);
    let published = world.publish();
    let (audit, _) = export(&world, &published);
    assert_eq!(
        verify_audit(published.root(), audit.path(), None)
            .unwrap()
            .problems,
        [""; 0]
    );
    let stored = fs::read(
        audit
            .path()
            .join(format!("evidence/{}.jsonl.zst", world.id("raw/a.csv"))),
    )
    .unwrap();
    let lines = String::from_utf8(zstd::decode_all(&*stored).unwrap()).unwrap();
    assert!(lines.lines().count() == 4 && lines.contains("value of a-4") && !lines.contains("a-5"));
}

#[test]
fn every_changed_or_missing_file_is_named() {
    let world = World::chain(EvidenceClass::Restricted);
    let published = world.publish();
    let (audit, paths) = export(&world, &published);
    for path in paths {
        let file = audit.path().join(&path);
        let good = fs::read(&file).unwrap();
        fs::write(&file, &good[1..]).unwrap();
        assert_refused(&published, audit.path(), &path);
        fs::remove_file(&file).unwrap();
        assert_refused(&published, audit.path(), &path);
        fs::write(&file, good).unwrap();
    }
}

#[test]
fn a_consistent_forgery_is_not_what_the_bundle_refers_to() {
    let world = World::chain(EvidenceClass::Restricted);
    let published = world.publish();
    let excerpt = format!("evidence/{}.jsonl.zst", world.id("raw/a.csv"));
    let (private, other) = (
        world.graph.sources[0].id.to_string(),
        world.graph.sources[1].id.to_string(),
    );
    for (path, from, to, fault) in [
        (&*excerpt, "value of a-2", "value of a-9", "private root"),
        (
            "graph.json",
            "a private note",
            "a private lie!",
            "private root",
        ),
        ("id-mapping.json", &private, &other, "private root"),
        (
            "closure-report.json",
            "menba-closure ",
            "menba-closure!",
            "not the attested one",
        ),
        (
            "audit-manifest.json",
            "atlas@1",
            "atlas@2",
            "not that of this release",
        ),
    ] {
        let (audit, _) = export(&world, &published);
        forge(audit.path(), path, from, to);
        assert_refused(&published, audit.path(), fault);
    }
}

#[test]
fn the_audit_of_another_attempt_is_refused() {
    let world = World::chain(EvidenceClass::Restricted);
    let (audit, _) = export(&world, &world.publish());
    assert_refused(
        &world.publish(),
        audit.path(),
        "not the one that this bundle refers to",
    );
}
