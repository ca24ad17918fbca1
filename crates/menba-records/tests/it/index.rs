use std::io::Read;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use menba_model::{Digest, Error, ErrorKind, Result};
use menba_records::{
    ByteSource, Dataset, Format, LineageTable, Profile, Row, Scanned, Shard, Unit,
};
use rand::prelude::*;

use crate::support::*;

const EXTENSIONS: [&str; 8] = [
    "csv", "tsv", "jsonl", "json", "txt", "conllu", "yaml", "xml",
];

/// A file with repeated keys, uneven records, and one kind of line ending.
fn generate(extension: &str, random: &mut StdRng) -> String {
    let long = *[3, 40, 900].choose(random).unwrap();
    let mut records = Vec::new();
    for _ in 0..random.random_range(0..90) {
        let (id, text) = (
            random.random_range(0..60),
            "ş".repeat(random.random_range(1..long)),
        );
        let gap = if random.random_ratio(1, 6) { "\n" } else { "" };
        records.push(match extension {
            "csv" => format!("{id},\"{gap}\"\"{text},\"{gap}"),
            "tsv" => format!("{id}\t\"{text}{gap}"),
            "jsonl" | "json" => format!("{{\"id\": {id}, \"text\": [\"{text}\"]}}{gap}"),
            "txt" => format!("{id}{gap}"),
            "conllu" if gap.is_empty() => format!("{id}\t{text}{}", "\t_".repeat(8)),
            "conllu" => format!(
                "\n# sent_id = {id}\n# text = x\n1\t{text}{}",
                "\t_".repeat(8)
            ),
            "yaml" => format!("---{gap}\nid: {id}\ntext: {text}{gap}"),
            _ => format!("<r id='{id}'>{text}</r>{gap}"),
        });
    }
    let text = match extension {
        "csv" => format!("id,text\n{}", records.join("\n")),
        "tsv" => format!("id\ttext\n{}\n", records.join("\n")),
        "json" => format!("[{}]", records.join(",\n")),
        "xml" => format!("<all>{}</all>", records.join("\n")),
        _ => records.join("\n"),
    };
    text.replace('\n', ["\n", "\r\n", "\r"].choose(random).unwrap())
}

fn random_dataset(extension: &str, random: &mut StdRng) -> Dataset {
    let suffix = *["", "", ".gz", ".zst"].choose(random).unwrap();
    let mut profile = Profile::for_path(&format!("a.{extension}{suffix}"));
    profile.key = strings(match extension {
        "txt" => &["line"],
        "conllu" if random.random() => &[],
        "conllu" => &["sent_id", "id"],
        _ => &["id"],
    });
    profile.records = (profile.key.len() == 2).then_some(Unit::Token);
    let shards = (0..random.random_range(1..4)).map(|number| {
        let text = generate(extension, random);
        let bytes = match random.random_range(0..4) {
            0 => utf16(&format!("\u{feff}{text}")),
            1 => format!("\u{feff}{text}").into(),
            _ => text.into(),
        };
        let bytes = match suffix {
            ".gz" => gzip(&bytes),
            ".zst" => zstd::encode_all(&bytes[..], 1).unwrap(),
            _ => bytes,
        };
        shard(&format!("{number}.{extension}{suffix}"), bytes)
    });
    Dataset::new("a", profile, shards.collect())
}

fn each_random_dataset(seed: u64, mut check: impl FnMut(&Dataset, &mut StdRng)) {
    let mut random = StdRng::seed_from_u64(seed);
    for extension in EXTENSIONS.repeat(6) {
        check(&random_dataset(extension, &mut random), &mut random);
    }
}

#[test]
fn lookups_give_what_a_scan_gives() {
    each_random_dataset(1, |dataset, _| {
        assert_lookups_agree(dataset);
        let records = scanned(dataset);
        let faulty = records.iter().filter(|record| {
            let same = records.iter().filter(|other| other.key == record.key);
            !dataset.key().is_empty() && (record.key.is_empty() || same.count() > 1)
        });
        assert_eq!(
            dataset.count_and_repeated_keys().unwrap().1,
            faulty.map(|record| record.row).collect()
        );
    });
}

#[test]
fn a_record_is_placed_on_the_line_that_a_scan_counts() {
    each_random_dataset(5, |dataset, _| {
        let has_lines = dataset.profile().format != Format::Xml;
        let compare = |record: &Scanned<'_>| {
            let path = dataset.shards()[record.shard()].path.as_str();
            let line = record.line().filter(|_| has_lines);
            assert_eq!(dataset.place(record.row())?, (path, line));
            Ok(())
        };
        dataset.scan(&[], compare).unwrap();
    });
}

#[test]
fn the_indexes_tell_whether_a_new_shard_repeats_a_key() {
    let mut random = StdRng::seed_from_u64(3);
    for round in 0..40 {
        let mut ids = Vec::from_iter(0..4000);
        ids.shuffle(&mut random);
        let ends = [
            0,
            random.random_range(1..40),
            random.random_range(50..3000),
            4000,
        ];
        let added = random.random_range(0..3);
        let is_repeated = round % 2 == 1;
        if is_repeated {
            let own = random.random_range(ends[added]..ends[added + 1]);
            ids[own] = ids[(own + random.random_range(1..4000)) % 4000];
        }
        let text = |at: usize| {
            ids[ends[at]..ends[at + 1]]
                .iter()
                .map(|id| format!("{id}\n"))
        };
        let shards = [0, 1, 2].map(|at| shard(&format!("{at}.txt"), String::from_iter(text(at))));
        let mut profile = Profile::for_path("a.txt");
        profile.key = strings(&["line"]);
        let dataset = Dataset::new("a", profile, shards.into());
        let known = [0, 1, 2].map(|at| at != added);
        let mut records = [0, 1, 2].map(|at| (ends[at + 1] - ends[at]) as Row);
        assert_eq!(
            dataset.adds_only_new_keys(&known, &records).unwrap(),
            !is_repeated
        );
        records[added] += 1;
        assert!(!dataset.adds_only_new_keys(&known, &records).unwrap());
    }
}

#[test]
fn a_copy_without_some_rows_has_exactly_the_others() {
    let to = tempfile::NamedTempFile::new().unwrap();
    each_random_dataset(2, |dataset, random| {
        let share = *[0.02, 0.5, 1.0].choose(random).unwrap();
        let (dropped, kept): (Vec<_>, Vec<_>) = scanned(dataset)
            .into_iter()
            .partition(|_| random.random_bool(share));
        let rows = dropped.iter().map(|record| record.row).collect();
        let copies = (0..dataset.shards().len()).map(|number| {
            dataset.write_without(number, &rows, to.path()).unwrap();
            shard("copy", std::fs::read(to.path()).unwrap())
        });
        let copy = Dataset::new("copy", dataset.profile().clone(), copies.collect());
        assert!(
            scanned(&copy)
                .iter()
                .map(|record| &record.content)
                .eq(kept.iter().map(|record| &record.content))
        );
    });
}

fn damage(bytes: &mut Vec<u8>, random: &mut StdRng) {
    match random.random_range(0..bytes.len().max(1)) {
        at if bytes.is_empty() || random.random_ratio(1, 5) => bytes.truncate(at),
        at => bytes[at] ^= 1 << random.random_range(0..8),
    }
}

#[test]
fn damage_is_an_integrity_error_or_changes_no_answer() {
    let mut caught = 0;
    each_random_dataset(3, |dataset, random| {
        let (profile, original) = (dataset.profile(), &dataset.shards()[0]);
        let expected = scanned(&Dataset::new("a", profile.clone(), vec![original.clone()]));
        let rows: Vec<Row> = expected.iter().map(|record| record.row).collect();
        let mut stored = [Vec::new(), dataset.index_shard(0).unwrap().blob.unwrap()];
        original
            .bytes
            .reader()
            .unwrap()
            .read_to_end(&mut stored[0])
            .unwrap();
        for which in [0, 0, 0, 1] {
            let mut stored = stored.clone();
            damage(&mut stored[which], random);
            let [bytes, index] = stored;
            let damaged = Dataset::new(
                "a",
                profile.clone(),
                vec![Shard {
                    index: Some(Arc::new(index)),
                    ..shard("a", bytes)
                }],
            );
            match damaged.records(&rows) {
                Ok(records) => assert_eq!(records, expected),
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::Integrity, "{error}");
                    caught += 1;
                }
            }
            if let Err(error) = try_scanned(&damaged) {
                assert_eq!(error.kind(), ErrorKind::Input, "{error}");
            }
        }
    });
    assert!(caught > 150);
}

#[test]
fn nonsense_in_an_index_under_a_good_checksum_gives_no_wrong_record() {
    let mut refused = 0;
    each_random_dataset(4, |dataset, random| {
        let (profile, original) = (dataset.profile(), &dataset.shards()[0]);
        let expected = scanned(&Dataset::new("a", profile.clone(), vec![original.clone()]));
        let Some(wanted) = expected.choose(random) else {
            return;
        };
        // These indexes fit one page: a header of 16 bytes, the payload, and the checksum.
        let blob = dataset.index_shard(0).unwrap().blob.unwrap();
        assert!(blob.len() <= 4096);
        for _ in 0..8 {
            let mut page = blob[..blob.len() - 4].to_vec();
            let at = random.random_range(16..page.len().min(100));
            page[at] = [0, 255, random.random()][random.random_range(0..3)];
            page.extend(crc32fast::hash(&[&[0; 8], &page[..]].concat()).to_le_bytes());
            let forged = Shard {
                index: Some(Arc::new(page)),
                ..original.clone()
            };
            let forged = Dataset::new("a", profile.clone(), vec![forged]);
            match forged.records(&[wanted.row]) {
                Ok(records) => assert_eq!(&records[0], wanted),
                Err(error) => {
                    assert!(!error.message().contains("fails its checksum"));
                    refused += 1;
                }
            }
            for row in forged.find(&wanted.key).unwrap_or_default() {
                assert_eq!(expected[row as usize - 1].key, wanted.key);
            }
        }
    });
    assert!(refused > 50, "{refused}");
}

#[test]
fn an_index_fits_only_its_own_header_and_options() {
    let original = keyed("a.csv", "a,b\n1,2\n", &["a"]);
    let index = Arc::new(original.index_shard(0).unwrap().blob.unwrap());
    for (text, key) in [("a,c\n1,2\n", "a"), ("a,b\n1,2\n", "b")] {
        let profile = Profile {
            key: strings(&[key]),
            ..original.profile().clone()
        };
        let other = Dataset::new(
            "a.csv",
            profile,
            vec![Shard {
                index: Some(index.clone()),
                ..shard("a.csv", text)
            }],
        );
        assert_eq!(
            other.records(&[1]).unwrap_err().kind(),
            ErrorKind::Integrity
        );
    }
}

#[test]
fn rows_come_in_the_order_asked_and_bad_requests_are_refused() {
    let dataset = keyed("a.csv", "a,b\n1,23\n12,3\n", &["a", "b"]);
    let rows: Vec<_> = dataset
        .records(&[2, 1, 2])
        .unwrap()
        .iter()
        .map(|record| record.row)
        .collect();
    assert_eq!(rows, [2, 1, 2]);
    assert!(dataset.count_and_repeated_keys().unwrap().1.is_empty());
    for row in [0, 3] {
        assert_eq!(
            dataset.records(&[row]).unwrap_err().kind(),
            ErrorKind::NotFound
        );
    }
    assert_says(
        dataset.find(&strings(&["1"])).unwrap_err(),
        &["takes 2 values"],
    );
    assert_says(
        open("a.csv", "a\n1").find(&strings(&["1"])).unwrap_err(),
        &["no key"],
    );
    let failed = dataset.scan(&[], |_| Err(Error::not_found("the visitor's own")));
    assert_eq!(failed.unwrap_err().message(), "the visitor's own");
}

#[test]
fn a_scan_that_breaks_reads_no_further() {
    let stop_at = |text: &str, wanted: &str| {
        open("a.csv", text).scan_until(&strings(&["a"]), |record| {
            Ok(match record.value(0) == Some(wanted) {
                true => ControlFlow::Break(record.row()),
                false => ControlFlow::Continue(()),
            })
        })
    };
    let broken = "a
x
y
\"unclosed";
    assert_eq!(stop_at(broken, "y").unwrap(), ControlFlow::Break(2));
    assert_says(stop_at(broken, "z").unwrap_err(), &["line 4"]);
    assert_eq!(
        stop_at(
            "a
x
y
", "z"
        )
        .unwrap(),
        ControlFlow::Continue(2)
    );
}

struct Counted(Vec<u8>, Arc<AtomicUsize>);

impl ByteSource for Counted {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.1.fetch_add(buffer.len(), Ordering::Relaxed);
        self.0.read_at(offset, buffer)
    }

    fn reader(&self) -> Result<Box<dyn Read + Send + '_>> {
        self.1.fetch_add(self.0.len(), Ordering::Relaxed);
        self.0.reader()
    }

    fn local_path(&self) -> Result<PathBuf> {
        self.0.local_path()
    }
}

#[test]
fn the_index_is_small_and_a_lookup_reads_a_few_kilobytes() {
    const ROWS: usize = 20_000;
    let rows: String = (1..=ROWS)
        .map(|row| format!("k{row},\"{row:90}\"\r\n"))
        .collect();
    let text = format!("id,text\r\n{rows}");
    let plain = keyed("a.csv", &text, &["id"]);
    let index = plain.index_shard(0).unwrap().blob.unwrap();
    assert!(index.len() < 6 * ROWS, "{}", index.len());
    let read = Arc::new(AtomicUsize::new(0));
    let counted = |bytes| Arc::new(Counted(bytes, read.clone()));
    let shard = Shard {
        path: "a.csv".into(),
        bytes: counted(text.into()),
        index: Some(counted(index)),
    };
    let dataset = Dataset::new("a.csv", plain.profile().clone(), vec![shard]);
    dataset.records(&[1]).unwrap();
    read.store(0, Ordering::Relaxed);
    assert_eq!(dataset.find(&strings(&["k17000"])).unwrap(), [17_000]);
    assert!(read.load(Ordering::Relaxed) < 24 << 10);
}

#[test]
fn a_lookup_in_gzip_starts_near_the_record() {
    let mut random = StdRng::seed_from_u64(6);
    let rows = (1..=9000).map(|row| {
        let text = String::from_iter((0..30).map(|_| format!("{:032x}", random.random::<u128>())));
        format!("k{row},{text}\n")
    });
    let text = format!("\u{feff}id,text\n{}", String::from_iter(rows));
    // At the fastest level a member is one block.
    let packed = Vec::from_iter(text.as_bytes().chunks(300_000).flat_map(gzip));
    let plain = keyed("a.csv.gz", &packed, &["id"]);
    let index = plain.index_retained_shard(0).unwrap().blob.unwrap();
    assert!(index.len() < text.len() / 30, "{}", index.len());
    assert!(
        plain
            .is_index_of(0, &(Arc::new(index.clone()) as _))
            .unwrap()
    );

    let read = Arc::new(AtomicUsize::new(0));
    let shard = Shard {
        path: "a.csv.gz".into(),
        bytes: Arc::new(Counted(packed.clone(), read.clone())),
        index: Some(Arc::new(index)),
    };
    let dataset = Dataset::new("a.csv.gz", plain.profile().clone(), vec![shard]);
    dataset.records(&[1]).unwrap();
    read.store(0, Ordering::Relaxed);
    assert_eq!(dataset.find(&strings(&["k8000"])).unwrap(), [8000]);
    assert_eq!(dataset.place(8000).unwrap().1, Some(8001));
    let read = read.load(Ordering::Relaxed);
    assert!(read < packed.len() / 3, "{read} of {}", packed.len());
    // So many reads that it is decoded whole on the way.
    let rows = Vec::from_iter((1..=9000).step_by(450));
    assert_eq!(
        dataset.records(&rows).unwrap(),
        plain.records(&rows).unwrap()
    );
}

/// `verify` makes them again, so a change here would refuse the bundles that are published.
#[test]
fn the_indexes_that_bundles_hold_keep_their_bytes() {
    let rows = (1..=3000).map(|row| format!("k{row},{}\n", "é".repeat(row % 70)));
    let text = format!("id,text\n{}", String::from_iter(rows));
    let index = keyed("a.csv", text, &["id"]).index_shard(0).unwrap().blob;
    let table = LineageTable::from_pairs((1..3000).map(|row| (row / 2 + 1, row * 7 % 3001)));
    let blobs = [index.unwrap(), table.to_blob().unwrap()];
    assert_eq!(
        Digest::of(&blobs.concat()).to_string(),
        "0b95d863abb1a81068a6e6a43e90fac0e64e16829698e09aa88085e6c004138f"
    );
}
