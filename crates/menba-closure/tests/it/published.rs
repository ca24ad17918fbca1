//! A bundle on disk, and a forger who signs it again after a change.
//!
//! The forger works on plain JSON, by the rules of `docs/bundle.md`, and shares no type with menba.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use menba_closure::signature::{MANIFEST_NAMESPACE, SigningKey, Trust};
use menba_closure::{Bundle, MANIFEST, SIGNATURE, Sealed, Sink, Verdict};
use menba_model::vocabulary::BlockingSet;
use menba_model::{Digest, canonical};
use menba_records::{Bytes, LineageTable, RecordSet, Row};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::world::World;

pub const GRAPH: &str = "companions/provenance-bindings.jsonl.zst";
pub const REPORT: &str = "closure-report.json";
pub const ATTESTATION: &str = "attestation.json";

pub struct Published {
    folder: TempDir,
    pub key: SigningKey,
    pub sealed: Sealed,
}

pub fn write_file(path: &Path, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

pub fn all_of(bytes: &Bytes) -> Vec<u8> {
    let mut all = Vec::new();
    bytes.reader().unwrap().read_to_end(&mut all).unwrap();
    all
}

impl World {
    #[track_caller]
    pub fn publish(&self) -> Published {
        self.publish_after(&[], "atlas@1")
    }

    #[track_caller]
    pub fn publish_after(&self, earlier: &[&Bundle], release: &str) -> Published {
        let checked = self.try_check(earlier, 0).unwrap();
        let Some(sealed) = checked.sealed else {
            panic!("blocked: {:#?}", checked.report.blocking)
        };
        let published = Published {
            folder: TempDir::new().unwrap(),
            key: SigningKey::generate().unwrap(),
            sealed,
        };
        for entry in &published.sealed.entries {
            published.write(&entry.path, &all_of(&self.store.get(entry.sha256).unwrap()));
        }
        published.sign(&published.sealed.manifest(release));
        let verdict = published.verify();
        assert!(verdict.valid && verdict.authenticated, "{verdict:#?}");
        published
    }
}

impl Published {
    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub fn read(&self, path: &str) -> Vec<u8> {
        fs::read(self.path(path)).unwrap()
    }

    pub fn plain(&self, path: &str) -> Vec<u8> {
        match path.ends_with(".zst") {
            true => zstd::decode_all(&*self.read(path)).unwrap(),
            false => self.read(path),
        }
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_slice(&self.read(path)).unwrap()
    }

    pub fn write(&self, path: &str, bytes: &[u8]) {
        write_file(&self.path(path), bytes);
    }

    pub fn write_compressed(&self, path: &str, plain: &[u8]) {
        self.write(path, &zstd::encode_all(plain, 1).unwrap());
    }

    /// Every file, in the order of their paths' bytes.
    pub fn paths(&self) -> Vec<String> {
        let found = walkdir::WalkDir::new(self.root())
            .into_iter()
            .map(Result::unwrap);
        let files = found.filter(|entry| entry.file_type().is_file());
        let mut paths: Vec<String> = files
            .map(|entry| {
                entry
                    .path()
                    .strip_prefix(self.root())
                    .unwrap()
                    .to_str()
                    .unwrap()
                    .into()
            })
            .collect();
        paths.sort();
        paths
    }

    /// The names and plain bytes of all files, as one text.
    pub fn everything(&self) -> String {
        let file =
            |path: String| format!("{path}\n{}\n", String::from_utf8_lossy(&self.plain(&path)));
        self.paths().into_iter().map(file).collect()
    }

    pub fn open(&self) -> Bundle {
        Bundle::open(self.root()).unwrap()
    }

    /// Read into memory, so that it outlives the folder.
    pub fn open_detached(&self) -> Bundle {
        let file = |path: String| (path.clone(), Arc::new(self.read(&path)) as Bytes);
        Bundle::from_parts(self.paths().into_iter().map(file).collect()).unwrap()
    }

    pub fn sign(&self, manifest: &[u8]) {
        self.write(MANIFEST, manifest);
        self.write(
            SIGNATURE,
            self.key
                .sign(MANIFEST_NAMESPACE, manifest)
                .unwrap()
                .as_bytes(),
        );
    }

    pub fn verify(&self) -> Verdict {
        menba_closure::verify(self.root(), Some(&Trust::from(self.key.public_key()))).unwrap()
    }

    #[track_caller]
    pub fn assert_invalid(&self, fault: &str) {
        let verdict = self.verify();
        let is_named = verdict
            .problems
            .iter()
            .any(|problem| problem.contains(fault));
        assert!(!verdict.valid && is_named, "no {fault:?} in {verdict:#?}");
    }

    /// Asserts that every problem is of this set, though a trusted key signed the bundle.
    #[track_caller]
    pub fn assert_only(&self, set: BlockingSet, fault: &str) {
        self.assert_invalid(fault);
        let verdict = self.verify();
        let is_alone = verdict
            .problems
            .iter()
            .all(|problem| problem.starts_with(set.as_str()));
        assert!(verdict.authenticated && is_alone, "{verdict:#?}");
    }

    pub fn add_set(&self, rows: &[Row]) -> Value {
        let set: RecordSet = rows.iter().copied().collect();
        let plain: Vec<u8> = rows.iter().flat_map(|row| row.to_be_bytes()).collect();
        self.write_compressed(&format!("members/{}.set.zst", set.root()), &plain);
        json!({ "count": rows.len(), "root": set.root() })
    }

    pub fn add_table(&self, pairs: &[(Row, Row)]) -> Value {
        let root = LineageTable::from_pairs(pairs.iter().copied())
            .root()
            .unwrap();
        let plain: Vec<u8> = pairs
            .iter()
            .flat_map(|(a, b)| [*a, *b])
            .flat_map(Row::to_be_bytes)
            .collect();
        self.write_compressed(&format!("members/{root}.table.zst"), &plain);
        json!({ "count": pairs.len(), "root": root })
    }

    /// Writes an excerpt as one frame.
    pub fn rewrite_excerpt(&self, excerpt: &mut Value, edit: impl FnOnce(&mut Vec<Value>)) {
        let path = format!("evidence/{}.jsonl.zst", excerpt["file"].as_str().unwrap());
        let mut lines = parse_lines(&self.plain(&path));
        edit(&mut lines);
        let rows: Vec<Row> = lines
            .iter()
            .map(|line| line["row"].as_u64().unwrap() as Row)
            .collect();
        self.write_compressed(&path, &write_lines(&lines));
        excerpt["rows"] = self.add_set(&rows);
        excerpt["frames"] = json!([{ "first": rows[0], "size": self.read(&path).len(), "expanded": self.plain(&path).len() }]);
    }

    /// Changes the graph, makes every digest and root agree, and signs again.
    pub fn forge(&self, edit: impl FnOnce(&mut Nodes)) {
        let mut nodes = Nodes(parse_lines(&self.plain(GRAPH)));
        edit(&mut nodes);
        let lines = write_lines(&nodes.0);
        self.write_compressed(GRAPH, &lines);
        let text = String::from_utf8(lines).unwrap();
        for path in self.paths() {
            if path
                .strip_prefix("members/")
                .is_some_and(|name| !text.contains(&name[..64]))
            {
                fs::remove_file(self.path(&path)).unwrap();
            }
        }
        self.reseal(|report| report["inventories"] = nodes.inventories());
    }

    fn entries(&self, without: &[&str]) -> Vec<Value> {
        let entry = |path: &String| {
            let bytes = self.read(path);
            let mut entry =
                json!({ "path": path, "size": bytes.len(), "sha256": Digest::of(&bytes) });
            if path.ends_with(".zst") {
                entry["expanded"] = self.plain(path).len().into();
            }
            entry
        };
        self.paths()
            .iter()
            .filter(|path| !without.contains(&path.as_str()))
            .map(entry)
            .collect()
    }

    pub fn reseal(&self, edit_report: impl FnOnce(&mut Value)) {
        let payload = self.entries(&[MANIFEST, SIGNATURE, REPORT, ATTESTATION]);
        let root = json!(canonical::inventory_root(
            "menba-public-projection-v1",
            payload
        ));
        let [mut report, mut attestation, mut manifest] =
            [REPORT, ATTESTATION, MANIFEST].map(|path| self.json(path));
        for document in [&mut report, &mut attestation, &mut manifest] {
            document["public_root"] = root.clone();
        }
        edit_report(&mut report);
        self.write(REPORT, &canonical::to_vec(&report));
        attestation["report"] = json!(Digest::of(&self.read(REPORT)));
        self.write(ATTESTATION, &canonical::to_vec(&attestation));
        manifest["report"] = attestation["report"].clone();
        manifest["attestation"] = json!(Digest::of(&self.read(ATTESTATION)));
        manifest["files"] = self.entries(&[MANIFEST, SIGNATURE]).into();
        self.sign(&canonical::to_vec(&manifest));
    }

    pub fn forge_manifest(&self, edit: impl FnOnce(&mut Value)) {
        let mut manifest = self.json(MANIFEST);
        edit(&mut manifest);
        self.sign(&canonical::to_vec(&manifest));
    }
}

pub fn parse_lines(bytes: &[u8]) -> Vec<Value> {
    str::from_utf8(bytes)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

pub fn write_lines(lines: &[Value]) -> Vec<u8> {
    lines
        .iter()
        .flat_map(|line| (canonical::to_string(line) + "\n").into_bytes())
        .collect()
}

pub struct Nodes(pub Vec<Value>);

impl Nodes {
    pub fn nth(&mut self, kind: &str, position: usize) -> &mut Value {
        self.0
            .iter_mut()
            .filter_map(|node| node.get_mut(kind))
            .nth(position)
            .unwrap()
    }

    fn inventories(&self) -> Value {
        let all = |kind: &str| -> Vec<Value> {
            self.0
                .iter()
                .filter_map(|node| node.get(kind).cloned())
                .collect()
        };
        let within = |kind: &str, pointer: &str| -> Vec<Value> {
            all(kind)
                .iter()
                .filter_map(|node| node.pointer(pointer)?.as_array().cloned())
                .flatten()
                .collect()
        };
        let kinds = [
            ("sources", all("source")),
            ("files", all("file")),
            ("runs", all("run")),
            ("assertions", all("assertion")),
            ("links", within("run", "/account/links")),
            ("partitions", within("run", "/account/partitions")),
            ("outputs", within("release", "/outputs")),
            ("checks", within("release", "/checks")),
            ("dependencies", within("release", "/depends")),
        ];
        let inventory = |(kind, members): (&'static str, Vec<Value>)| {
            let root = canonical::inventory_root(&format!("menba-inventory-{kind}-v1"), &members);
            (kind, json!({ "count": members.len(), "root": root }))
        };
        json!(BTreeMap::from(kinds.map(inventory)))
    }
}
