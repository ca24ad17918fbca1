//! Bundles that were changed on the way, or made to harm their reader.

use std::fs;

use menba_closure::signature::{SigningKey, Trust};
use menba_closure::{Bundle, Evidence, MANIFEST, SIGNATURE, verify};
use menba_model::{Code, ErrorKind, Id};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::published::{GRAPH, Published};
use crate::world::{Rule, World, edges};

fn entry<'a>(manifest: &'a mut Value, part_of_path: &str) -> &'a mut Value {
    let mut files = manifest["files"].as_array_mut().unwrap().iter_mut();
    files
        .find(|entry| entry["path"].as_str().unwrap().contains(part_of_path))
        .unwrap()
}

#[test]
fn every_changed_or_missing_file_is_named() {
    let published = World::plain().publish();
    for path in published.paths() {
        let good = published.read(&path);
        let mut flipped = good.clone();
        flipped[good.len() / 2] ^= 1;
        for bad in [
            &flipped,
            &good[..good.len() / 2],
            &[&good[..], b"x"].concat(),
        ] {
            published.write(&path, bad);
            published.assert_invalid(&path);
        }
        fs::remove_file(published.path(&path)).unwrap();
        published.assert_invalid(&format!("`{path}` is missing"));
        published.write(&path, &good);
    }
    assert!(published.verify().valid);
}

#[test]
fn an_extra_file_is_named() {
    for path in ["README", ".hidden", "data/out/deep/er.csv"] {
        let published = World::plain().publish();
        published.write(path, b"");
        published.assert_invalid(&format!("`{path}` is not listed"));
    }
}

#[test]
fn a_link_is_refused_even_to_the_right_bytes() {
    let (published, elsewhere) = (World::plain().publish(), tempfile::tempdir().unwrap());
    fs::rename(published.path("data"), elsewhere.path().join("data")).unwrap();
    std::os::unix::fs::symlink(elsewhere.path().join("data"), published.path("data")).unwrap();
    published.assert_invalid("`data` is a symbolic link");
    assert_eq!(
        Bundle::open(published.root()).unwrap_err().kind(),
        ErrorKind::Integrity
    );
}

#[test]
fn no_path_leaves_the_root() {
    for path in [
        "../outside",
        "/outside",
        "data/../../outside",
        "data//x",
        "./x",
        "",
    ] {
        let published = World::plain().publish();
        published.forge_manifest(|manifest| manifest["files"][0]["path"] = json!(path));
        published.assert_invalid("not a plain path inside the bundle");
    }
    let published = World::plain().publish();
    published.forge_manifest(|manifest| manifest["files"][1] = manifest["files"][0].clone());
    published.assert_invalid("listed twice");
}

#[test]
fn a_repeated_json_key_is_refused() {
    let published = World::plain().publish();
    published.sign(&[br#"{"release":"atlas@2","#, &published.read(MANIFEST)[1..]].concat());
    published.assert_invalid("is repeated");

    let published = World::plain().publish();
    let graph = String::from_utf8(published.plain(GRAPH)).unwrap();
    published.write_compressed(
        GRAPH,
        graph
            .replacen(r#""step":"#, r#""step":"x","step":"#, 1)
            .as_bytes(),
    );
    published.reseal(|_| {});
    published.assert_invalid("is repeated");
}

#[test]
fn a_part_expands_to_exactly_its_declared_size() {
    for (part, size, fault) in [
        (".set.zst", json!(0), "larger than its declared"),
        (".table.zst", json!(8), "larger than its declared"),
        (".table.zst", json!(800), "smaller than its declared"),
        (GRAPH, json!(100), "larger than its declared"),
        (GRAPH, json!(1_u64 << 40), "past the limit of 256 MiB"),
        (GRAPH, json!(1_u64 << 25), "32 times its stored size"),
        ("evidence/", json!(1), "do not fit"),
    ] {
        let published = World::plain().publish();
        published.forge_manifest(|manifest| entry(manifest, part)["expanded"] = size);
        published.assert_invalid(fault);
    }
}

fn forge_excerpt(plain: &[u8], declared: usize) -> Published {
    let published = World::plain().publish();
    let mut path = String::new();
    published.forge(|nodes| {
        let excerpt = nodes.nth("excerpt", 0);
        path = format!("evidence/{}.jsonl.zst", excerpt["file"].as_str().unwrap());
        published.write_compressed(&path, plain);
        excerpt["frames"] =
            json!([{ "first": 1, "size": published.read(&path).len(), "expanded": declared }]);
    });
    published.forge_manifest(|manifest| entry(manifest, &path)["expanded"] = declared.into());
    published
}

#[test]
fn evidence_is_held_to_its_frames_and_rows() {
    forge_excerpt(&vec![b' '; 1 << 20], 100).assert_invalid("not its declared 100 bytes");
    for (lines, fault) in [
        (r#"{"row":1,"text":"x"}"#, "lacks row 2"),
        (r#"{"row":2,"text":"x"}"#, "holds row 2"),
        (r#"{"row":1,"size":1}"#, "may have only one of"),
        (r#"{"row":1,"base64":"!"}"#, "may have only one of"),
        (r#"{"row":1,"text":"x","text":"y"}"#, "duplicate field"),
    ] {
        forge_excerpt(lines.as_bytes(), lines.len()).assert_invalid(fault);
    }
}

#[test]
fn a_newer_format_is_refused_by_name() {
    let published = World::plain().publish();
    published.forge_manifest(|manifest| {
        manifest["format"] = json!("menba-bundle-v9");
        manifest["novelty"] = json!(true);
    });
    published.assert_invalid("`menba-bundle-v9`");
    assert_eq!(
        Bundle::open(published.root()).unwrap_err().code(),
        Code::UnknownFormat
    );
}

#[test]
fn only_a_trusted_signer_is_authenticated() {
    let published = World::plain().publish();
    let verdict = verify(published.root(), None).unwrap();
    assert_eq!(
        (
            verdict.valid,
            verdict.authenticated,
            verdict.release.as_deref()
        ),
        (true, false, Some("atlas@1"))
    );

    let stranger = SigningKey::generate().unwrap();
    let verdict = verify(published.root(), Some(&Trust::from(stranger.public_key()))).unwrap();
    assert!(!verdict.valid && !verdict.authenticated);

    published.write(
        SIGNATURE,
        published
            .key
            .sign("file", &published.read(MANIFEST))
            .unwrap()
            .as_bytes(),
    );
    published.assert_invalid(SIGNATURE);
    assert_eq!(
        verify(&published.path("nowhere"), None).unwrap_err().kind(),
        ErrorKind::Input
    );
}

#[test]
fn a_query_that_meets_a_changed_file_is_an_integrity_error() {
    let published = World::plain().publish();
    for path in published
        .paths()
        .iter()
        .filter(|path| path.starts_with("data/") || path.starts_with("evidence/"))
    {
        published.write(path, &vec![b'x'; published.read(path).len()]);
    }
    let bundle = published.open();
    for name in ["raw/a.csv", "out/c.csv"] {
        let error = bundle
            .records(bundle.graph().file_named(name).unwrap(), &[1])
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Integrity, "{error}");
    }
}

fn leaves<'a>(value: &'a mut Value, found: &mut Vec<&'a mut Value>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| leaves(item, found)),
        Value::Object(members) => members
            .values_mut()
            .for_each(|member| leaves(member, found)),
        leaf => found.push(leaf),
    }
}

#[test]
fn a_graph_with_any_id_or_number_changed_gets_a_verdict() {
    use menba_model::vocabulary::EvidenceClass::{Bundled, Restricted};
    let mut world = World::new();
    world.source("raw/a.csv", Bundled, 2);
    world.source("raw/secret.csv", Restricted, 2);
    let both = edges(&[(1, 1), (2, 2)]);
    world.step(
        "first",
        "work/b.csv",
        2,
        &[("raw/a.csv", both.clone()), ("raw/secret.csv", Rule::Whole)],
    );
    world.step(
        "second",
        "out/c.csv",
        2,
        &[("work/b.csv", both.clone()), ("raw/a.csv", both)],
    );
    world.release_file("out/c.csv");
    let published = world.publish();
    let good: Vec<_> = published
        .paths()
        .into_iter()
        .map(|path| (published.read(&path), path))
        .collect();

    let mut random = StdRng::seed_from_u64(7);
    let mut invalid = 0;
    for _ in 0..90 {
        published.forge(|nodes| {
            let mut found = Vec::new();
            nodes.0.iter_mut().for_each(|node| leaves(node, &mut found));
            let is_id = |leaf: &Value| leaf.as_str().is_some_and(|text| text.parse::<Id>().is_ok());
            let ids: Vec<Value> = found
                .iter()
                .filter(|leaf| is_id(leaf))
                .map(|leaf| (**leaf).clone())
                .collect();
            found.retain(|leaf| is_id(leaf) || leaf.is_number());
            let leaf = found.swap_remove(random.random_range(..found.len()));
            *leaf = match leaf.is_number() {
                true => json!([0, 1, u32::MAX].choose(&mut random)),
                false => ids.choose(&mut random).unwrap().clone(),
            };
        });
        invalid += usize::from(!published.verify().valid);
        good.iter()
            .for_each(|(bytes, path)| published.write(path, bytes));
    }
    assert!(invalid > 60, "only {invalid} were refused");
}
