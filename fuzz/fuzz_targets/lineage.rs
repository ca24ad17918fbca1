//! One byte picks a set or a table, packed or logical. What is accepted reads back the same.
#![no_main]

use std::sync::{Arc, LazyLock};

use menba_fuzz::{seal, unseal};
use menba_records::{LineageTable, RecordSet};

/// A few bytes can pack billions of members, too many to list on each execution.
const LISTED: u64 = 5000;

static SET: LazyLock<[u8; 8]> = LazyLock::new(|| unseal(&RecordSet::new().to_blob()).0);
static TABLE: LazyLock<[u8; 8]> =
    LazyLock::new(|| unseal(&LineageTable::from_pairs([]).to_blob().unwrap()).0);

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (count, stride) in [(0, 1), (5, 70_000), (40, 7), (600, 1)] {
        let set: RecordSet = (0..count).map(|at| at * stride + 1).collect();
        let table = LineageTable::from_pairs((0..count).map(|at| (at / 2 + 1, at * stride + 1)));
        let (mut logical_set, mut logical_table) = (vec![2], vec![3]);
        set.write_logical(&mut logical_set).unwrap();
        table.write_logical(&mut logical_table).unwrap();
        seeds.push([vec![0], unseal(&set.to_blob()).1].concat());
        seeds.push([vec![1], unseal(&table.to_blob().unwrap()).1].concat());
        seeds.extend([logical_set, logical_table]);
    }
    seeds
}

fn check_set(set: RecordSet) {
    assert!(!set.contains(0));
    assert_eq!(RecordSet::from_blob(Arc::new(set.to_blob())).unwrap(), set);
    if set.count() <= LISTED {
        let mut logical = Vec::new();
        set.write_logical(&mut logical).unwrap();
        assert_eq!(RecordSet::read_logical(&logical[..]).unwrap(), set);
    }
}

fn check_table(table: LineageTable) {
    // Queries read in place, with no `verify` before them.
    for row in [1, 200, u32::MAX] {
        _ = (table.inputs_of(row), table.outputs_of(row));
    }
    if table.count() > LISTED {
        return;
    }
    let rows = RecordSet::all(300);
    _ = (table.backward(&rows), table.forward(&rows));
    if table.verify().is_err() {
        return;
    }
    let pairs = table.pairs().unwrap();
    let again = LineageTable::from_pairs(pairs.iter().copied());
    assert_eq!(again.root().unwrap(), table.root().unwrap());
    for &(output, input) in pairs.iter().step_by(pairs.len() / 4 + 1) {
        assert!(table.inputs_of(output).unwrap().contains(&input));
        assert!(table.outputs_of(input).unwrap().contains(&output));
    }
}

fn check(input: &[u8]) {
    let Some((choice, bytes)) = input.split_first() else {
        return;
    };
    _ = match choice % 4 {
        0 => RecordSet::from_blob(seal(*SET, bytes)).map(check_set),
        1 => LineageTable::open(seal(*TABLE, bytes)).map(check_table),
        2 => RecordSet::read_logical(bytes).map(check_set),
        _ => LineageTable::read_logical(bytes).map(check_table),
    };
}

libfuzzer_sys::fuzz_target!(
    init: menba_fuzz::write_seeds("lineage", seeds()),
    |input: &[u8]| check(input)
);
