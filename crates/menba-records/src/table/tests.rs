use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use menba_model::{ErrorKind, MerkleTree, canonical};
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};

use super::*;
use crate::ByteSource;
use crate::io::paged::Kind;

fn random_pairs(random: &mut StdRng) -> BTreeSet<(Row, Row)> {
    let mut pick = |choices: [u32; 4]| choices[random.random_range(0..4)];
    let count = pick([0, 3, 512, 5000]);
    let (outputs, inputs) = (pick([1, 9, 3000, Row::MAX]), pick([1, 9, 3000, Row::MAX]));
    let pair = |_| {
        (
            random.random_range(1..=outputs),
            random.random_range(1..=inputs),
        )
    };
    (0..count).map(pair).collect()
}

fn rows(set: &RecordSet) -> BTreeSet<Row> {
    set.iter().collect()
}

fn root_of(profile: &str, logical: &[u8], width: usize) -> Digest {
    let tree = MerkleTree::root_of(logical.chunks(4096 * width));
    canonical::counted_root(profile, (logical.len() / width) as u64, tree)
}

#[test]
fn tables_agree_with_sets_of_pairs() {
    let random = &mut StdRng::seed_from_u64(1);
    for _ in 0..60 {
        let naive = random_pairs(random);
        let blob = LineageTable::from_pairs(naive.iter().rev().chain(&naive).copied()).to_blob();
        let table = LineageTable::open(Arc::new(blob.unwrap())).unwrap();
        table.verify().unwrap();
        assert_eq!(table.pairs().unwrap(), Vec::from_iter(naive.clone()));
        let (outputs, inputs): (BTreeSet<_>, BTreeSet<_>) = naive.iter().copied().unzip();
        assert_eq!(rows(&table.outputs().unwrap()), outputs);
        assert_eq!(rows(&table.inputs().unwrap()), inputs);

        let some = naive.iter().step_by(511).flat_map(|pair| [pair.0, pair.1]);
        let some: RecordSet = some.chain([1, 5, Row::MAX]).collect();
        for row in some.iter() {
            let inputs = naive.iter().filter(|p| p.0 == row).map(|p| p.1);
            assert_eq!(table.inputs_of(row).unwrap(), Vec::from_iter(inputs));
            let outputs = naive.iter().filter(|p| p.1 == row).map(|p| p.0);
            assert_eq!(table.outputs_of(row).unwrap(), Vec::from_iter(outputs));
        }
        for set in [some.iter().take(1).collect(), some] {
            let kept: Vec<_> = naive
                .iter()
                .copied()
                .filter(|p| set.contains(p.0))
                .collect();
            assert_eq!(table.restrict(&set).unwrap().pairs().unwrap(), kept);
            let backward = kept.iter().map(|p| p.1).collect();
            assert_eq!(table.backward(&set).unwrap(), backward);
            let forward = naive.iter().filter(|p| set.contains(p.1)).map(|p| p.0);
            assert_eq!(table.forward(&set).unwrap(), forward.collect());
        }

        let expected = naive.iter().flat_map(|p| [p.0, p.1]);
        let expected: Vec<u8> = expected.flat_map(Row::to_be_bytes).collect();
        let mut logical = Vec::new();
        table.write_logical(&mut logical).unwrap();
        assert_eq!(logical, expected);
        let reread = LineageTable::read_logical(&logical[..]).unwrap();
        assert_eq!(reread.to_blob().unwrap(), table.to_blob().unwrap());
        let root = root_of("menba-lineage-table-v1", &expected, 8);
        assert_eq!(table.root().unwrap(), root);
    }
}

#[test]
fn composition_follows_both_tables() {
    let random = &mut StdRng::seed_from_u64(2);
    let mut pairs = || -> Vec<(Row, Row)> {
        let pair = |_| (random.random_range(1..60), random.random_range(1..60));
        (0..150).map(pair).collect()
    };
    for _ in 0..10 {
        let (later, earlier) = (pairs(), pairs());
        let onward = |a: (Row, Row)| {
            earlier
                .iter()
                .filter(move |b| b.0 == a.1)
                .map(move |b| (a.0, b.1))
        };
        let naive: BTreeSet<_> = later.iter().copied().flat_map(onward).collect();
        let composed = LineageTable::from_pairs(later).compose(&LineageTable::from_pairs(earlier));
        assert_eq!(composed.unwrap().pairs().unwrap(), Vec::from_iter(naive));
    }
}

#[test]
fn record_sets_agree_with_ordered_sets() {
    let random = &mut StdRng::seed_from_u64(3);
    for _ in 0..40 {
        let (a, b): (BTreeSet<_>, BTreeSet<_>) = random_pairs(random).into_iter().unzip();
        let [x, y] = [&a, &b].map(|rows| rows.iter().copied().collect::<RecordSet>());
        assert_eq!(rows(&(&x | &y)), &a | &b);
        assert_eq!(rows(&(&x & &y)), &a & &b);
        assert_eq!(rows(&(&x - &y)), &a - &b);
        assert_eq!(RecordSet::from_blob(Arc::new(x.to_blob())).unwrap(), x);
        let expected: Vec<u8> = a.iter().flat_map(|row| row.to_be_bytes()).collect();
        let mut logical = Vec::new();
        x.write_logical(&mut logical).unwrap();
        assert_eq!(logical, expected);
        assert_eq!(RecordSet::read_logical(&logical[..]).unwrap(), x);
        assert_eq!(x.root(), root_of("menba-record-set-v1", &expected, 4));
    }
    for records in [0, 1, 2, 3, 4, 70_000] {
        let listed: RecordSet = (1..=records).collect();
        assert_eq!(RecordSet::all(records).to_blob(), listed.to_blob());
    }
}

#[test]
fn logical_content_has_one_spelling() {
    let bytes = |rows: &[Row]| Vec::from_iter(rows.iter().flat_map(|row| row.to_be_bytes()));
    let across_leaves: Vec<Row> = (1..=4096).chain([4096]).collect();
    for rows in [&[0][..], &[2, 2], &[2, 1], &across_leaves] {
        assert!(RecordSet::read_logical(&bytes(rows)[..]).is_err());
    }
    assert!(RecordSet::read_logical(&[0, 0, 1][..]).is_err());
    for rows in [&[1][..], &[1, 0], &[0, 1], &[1, 2, 1, 2], &[2, 1, 1, 2]] {
        assert!(LineageTable::read_logical(&bytes(rows)[..]).is_err());
    }
}

/// The blob with a few bytes of its payload changed, under checksums that hold.
fn garbled(kind: Kind, blob: Vec<u8>, random: &mut StdRng) -> Bytes {
    let paged = Paged::open(kind, Arc::new(blob)).unwrap();
    let mut payload = paged.read(0, paged.size() as usize).unwrap();
    let reach = [64, payload.len()][random.random_range(0..2)];
    let at = random.random_range(0..reach.min(payload.len()));
    payload[at] = [0, 255, random.random()][random.random_range(0..3)];
    Arc::new(paged::seal(kind, &payload))
}

#[test]
fn nonsense_under_good_checksums_is_refused_or_unchanged() {
    let random = &mut StdRng::seed_from_u64(4);
    let pairs: Vec<_> = (1..1100)
        .map(|row| (row / 2 + 1, row * 7 % 900 + 1))
        .collect();
    let original = LineageTable::from_pairs(pairs);
    let sets = Kind {
        tag: *b"mSET",
        ..KIND
    };
    let set: RecordSet = (1..900).chain((70_000..70_900).step_by(9)).collect();
    let mut refused = [0, 0];
    for _ in 0..400 {
        let blob = garbled(KIND, original.to_blob().unwrap(), random);
        let read = LineageTable::open(blob).and_then(|table| {
            let lookups = table.inputs_of(300).and(table.outputs_of(300));
            table.verify().and(lookups).and(table.root())
        });
        match read {
            Ok(root) => assert_eq!(root, original.root().unwrap()),
            Err(error) => refused[0] += u32::from(error.kind() == ErrorKind::Integrity),
        }
        match RecordSet::from_blob(garbled(sets, set.to_blob(), random)) {
            Ok(set) => assert_eq!(set.iter().count() as u64, set.count()),
            Err(error) => refused[1] += u32::from(error.kind() == ErrorKind::Integrity),
        }
    }
    assert!(refused[0] > 200 && refused[1] > 100, "{refused:?}");
}

struct Metered(Vec<u8>, AtomicU64);

impl ByteSource for Metered {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.1.fetch_add(buffer.len() as u64, Ordering::Relaxed);
        self.0.read_at(offset, buffer)
    }

    fn reader(&self) -> Result<Box<dyn Read + Send + '_>> {
        self.1.fetch_add(self.size(), Ordering::Relaxed);
        self.0.reader()
    }

    fn local_path(&self) -> Result<PathBuf> {
        self.0.local_path()
    }
}

#[test]
fn a_shuffled_table_is_small_and_a_look_up_reads_a_few_pages() {
    let mut inputs: Vec<Row> = (1..=300_000).collect();
    inputs.shuffle(&mut StdRng::seed_from_u64(5));
    let blob = LineageTable::from_pairs((1..).zip(inputs.clone()))
        .to_blob()
        .unwrap();
    assert!(blob.len() < inputs.len() * 11 / 2);
    let metered = Arc::new(Metered(blob, AtomicU64::new(0)));
    let table = LineageTable::open(metered.clone()).unwrap();
    assert_eq!(table.inputs_of(123_456).unwrap(), [inputs[123_455]]);
    assert_eq!(table.outputs_of(inputs[7]).unwrap(), [8]);
    assert!(metered.1.load(Ordering::Relaxed) <= 12 * 4096);
    assert_eq!(table.inputs().unwrap(), RecordSet::all(300_000));
}

#[test]
fn a_table_of_groups_answers_as_its_pairs_would() {
    let random = &mut StdRng::seed_from_u64(9);
    for _ in 0..20 {
        let mut any = |most: Row| random.random_range(1..=most);
        let groups = Vec::from_iter((0..any(900)).map(|_| (any(600), any(12))));
        let members = Vec::from_iter((1..any(200)).map(|row| (any(10), row)));
        let pairs = groups.iter().flat_map(|&(output, group)| {
            let own = members.iter().filter(move |it| it.0 == group);
            own.map(move |it| (output, it.1))
        });
        let listed = LineageTable::from_pairs(pairs);
        let blob = LineageTable::from_groups(groups, members)
            .to_blob()
            .unwrap();
        let grouped = LineageTable::open(Arc::new(blob)).unwrap();
        grouped.verify().unwrap();
        let (row, some) = (any(200), RecordSet::from_iter((0..30).map(|_| any(300))));
        let answers = |it: &LineageTable| {
            let sets = [
                it.outputs(),
                it.inputs(),
                it.forward(&some),
                it.backward(&some),
            ];
            let tables = [it.restrict(&some), it.compose(it)];
            (
                (it.root().unwrap(), it.pairs().unwrap()),
                (it.inputs_of(row).unwrap(), it.outputs_of(row).unwrap()),
                sets.map(|set| rows(&set.unwrap())),
                tables.map(|table| table.unwrap().root().unwrap()),
            )
        };
        assert_eq!(answers(&grouped), answers(&listed));
    }
}
