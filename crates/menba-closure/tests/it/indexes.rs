//! `verify` holds each index to the files that it is made from.

use std::sync::Arc;

use menba_closure::Evidence;
use menba_model::vocabulary::BlockingSet::{CountOrRootDisagreements, UnusedBundledEvidence};
use menba_records::{Dataset, LineageTable, RecordSet, Shard};

use crate::published::Published;
use crate::world::World;

/// For each kind of index: its path, its true bytes, and well-formed bytes that say something else.
fn indexes(published: &Published) -> [(String, Vec<u8>, Vec<u8>); 3] {
    let bundle = published.open();
    let graph = bundle.graph();
    let edges = graph.runs[0].account.links[0].edges.unwrap();
    let rows = graph.excerpts()[0].rows;
    let output = graph.file_named("out/c.csv").unwrap();
    let index_of = |bytes: Vec<u8>| {
        let shard = Shard {
            path: output.name.clone(),
            bytes: Arc::new(bytes),
            index: None,
        };
        let dataset = Dataset::new(&output.name, output.profile.clone(), vec![shard]);
        dataset.index_shard(0).unwrap().blob.unwrap()
    };
    let data = String::from_utf8(published.read("data/out/c.csv")).unwrap();
    [
        (
            format!("indexes/{}.table", edges.root),
            bundle.table(&edges).unwrap().to_blob().unwrap(),
            LineageTable::from_pairs([(1, 2)]).to_blob().unwrap(),
        ),
        (
            format!("indexes/{}.set", rows.root),
            bundle.set(&rows).unwrap().to_blob(),
            RecordSet::all(1).to_blob(),
        ),
        (
            format!("indexes/{}.1.records", output.id),
            index_of(data.clone().into()),
            index_of(data.replace("c-2", "c-9").into()),
        ),
    ]
}

#[test]
fn an_index_must_be_what_the_other_files_give() {
    let published = World::plain().publish();
    for (path, right, wrong) in indexes(&published) {
        for bytes in [&wrong[..], b"no index"] {
            published.forge(|_| published.write(&path, bytes));
            published.assert_only(CountOrRootDisagreements, &path);
        }
        published.forge(|_| published.write(&path, &right));
        assert_eq!(published.verify().problems, [""; 0]);
    }
}

#[test]
fn an_index_of_nothing_is_unused() {
    let published = World::plain().publish();
    let [.., (path, right, _)] = indexes(&published);
    let path = path.replace(".1.", ".2.");
    published.forge(|_| published.write(&path, &right));
    published.assert_only(UnusedBundledEvidence, &path);
}
