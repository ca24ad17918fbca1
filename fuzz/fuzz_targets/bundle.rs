//! One byte picks a file of the stored bundle, and the rest is its new plain content. It is
//! compressed and listed as a forger would, so that no digest stops it.
#![no_main]

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::{Arc, LazyLock};

use menba_closure::{Bundle, Evidence, MANIFEST, validate};
use menba_model::{Digest, Result};
use menba_records::Bytes;
use serde_json::{Value, json};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/v1/bundle");
const GRAPH: &str = "companions/provenance-bindings.jsonl.zst";

#[derive(Clone)]
struct Forgery {
    manifest: Value,
    files: BTreeMap<String, Bytes>,
}

static ORIGINAL: LazyLock<Forgery> = LazyLock::new(|| {
    let read = |path: &str| std::fs::read(format!("{FOLDER}/{path}")).unwrap();
    let bundle = Bundle::open(FOLDER).unwrap();
    let paths = bundle.entries().iter().map(|entry| entry.path.as_str());
    Forgery {
        manifest: serde_json::from_slice(&read(MANIFEST)).unwrap(),
        files: (paths.chain([MANIFEST]))
            .map(|path| (path.to_owned(), Arc::new(read(path)) as Bytes))
            .collect(),
    }
});

impl Forgery {
    fn plain(&self, path: &str) -> Vec<u8> {
        let (mut reader, mut plain) = (self.files[path].reader().unwrap(), Vec::new());
        if path.ends_with(".zst") {
            return zstd::decode_all(reader).unwrap();
        }
        reader.read_to_end(&mut plain).unwrap();
        plain
    }

    fn replace(&mut self, path: &str, plain: &[u8]) {
        let (stored, expanded) = match path.ends_with(".zst") {
            true => (zstd::bulk::compress(plain, 1).unwrap(), Some(plain.len())),
            false => (plain.to_vec(), None),
        };
        let size = stored.len();
        let mut entries = self.manifest["files"].as_array_mut().unwrap().iter_mut();
        if let Some(entry) = entries.find(|entry| entry["path"] == path) {
            let sha256 = Digest::of(&stored);
            *entry = json!({ "path": path, "size": size, "sha256": sha256, "expanded": expanded });
            let manifest = self.manifest.to_string().into_bytes();
            self.files.insert(MANIFEST.into(), Arc::new(manifest));
        }
        self.files.insert(path.into(), Arc::new(stored));
        if path.starts_with("evidence/") {
            self.declare_frame(path, size, plain.len());
        }
    }

    fn declare_frame(&mut self, path: &str, size: usize, expanded: usize) {
        let mut graph = String::new();
        for line in String::from_utf8(self.plain(GRAPH)).unwrap().lines() {
            let mut node: Value = serde_json::from_str(line).unwrap();
            if (node["excerpt"]["file"].as_str()).is_some_and(|file| path.contains(file)) {
                let frame = &mut node["excerpt"]["frames"][0];
                (frame["size"], frame["expanded"]) = (size.into(), expanded.into());
            }
            graph += &format!("{node}\n");
        }
        self.replace(GRAPH, graph.as_bytes());
    }
}

/// Reads it as `verify` and the queries do.
fn read(files: BTreeMap<String, Bytes>) -> Result<()> {
    let bundle = Bundle::from_parts(files)?;
    for file in &bundle.graph().files {
        if let Ok(records) = bundle.records(file, &[1]) {
            _ = bundle.find(file, &records[0].key);
        }
        _ = bundle.visit(file, |_| Ok(()));
    }
    validate(bundle.graph(), &bundle)?;
    bundle.report().map(drop)
}

fn forged(choice: u8, plain: &[u8]) -> BTreeMap<String, Bytes> {
    let (mut forgery, mut paths) = (ORIGINAL.clone(), ORIGINAL.files.keys().cycle());
    forgery.replace(paths.nth(choice.into()).unwrap(), plain);
    forgery.files
}

fn seeds() -> impl Iterator<Item = Vec<u8>> {
    (0..).zip(ORIGINAL.files.keys()).map(|(choice, path)| {
        let plain = ORIGINAL.plain(path);
        read(forged(choice, &plain)).expect("forging a file unchanged leaves the bundle readable");
        [vec![choice], plain].concat()
    })
}

libfuzzer_sys::fuzz_target!(
    init: menba_fuzz::write_seeds("bundle", seeds()),
    |input: &[u8]| if let Some((choice, plain)) = input.split_first() {
        _ = read(forged(*choice, plain));
    }
);
