//! Published files, against counts and values that other readers gave.

use std::fs::read;

use menba_records::{Format, Unit};
use menba_testing::{shared, shared_test};
use serde_json::Value;

use crate::support::*;

#[shared_test]
fn csv_spectrum() {
    let folder = shared!("data/csv-spectrum");
    let files: Vec<_> = folder
        .join("csvs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert_eq!(files.len(), 11);
    for path in files {
        let expected = read(
            folder
                .join("json")
                .join(path.file_name().unwrap())
                .with_extension("json"),
        )
        .unwrap();
        let records = scanned(&open("a.csv", read(&path).unwrap())).into_iter();
        let objects: Value = records
            .map(|record| Value::from_iter(record.content.unwrap().fields))
            .collect();
        assert_eq!(
            objects,
            serde_json::from_slice::<Value>(&expected).unwrap(),
            "{path:?}"
        );
    }
}

#[shared_test]
fn every_file_has_its_count() {
    let folder = shared!("data");
    let counts: Value = serde_json::from_slice(&read(folder.join("COUNTS.json")).unwrap()).unwrap();
    let mut compared = 0;
    for (name, entry) in counts.as_object().unwrap() {
        let dataset = open_with(
            name,
            read(folder.join(name)).unwrap(),
            |profile| match profile.format {
                Format::Tsv => profile.columns = Some(strings(&["word", "ipa"])),
                Format::Opaque if name.starts_with("corpus/") => profile.format = Format::Lines,
                _ => {}
            },
        );
        // A YAML file's count is of catalogue entities, and an XML file's of model elements.
        let format = dataset.profile().format;
        if name.starts_with("corpus/")
            || name.starts_with("tables/")
            || (format == Format::Yaml && entry["count"] != 0)
        {
            assert_eq!(entry["count"], dataset.count().unwrap(), "{name}");
            compared += 1;
        }
        if matches!(format, Format::Yaml | Format::Xml) && entry["detail"]["zip"] != true {
            assert!(dataset.count().unwrap() > 0, "{name}");
            assert_lookups_agree(&dataset);
        }
    }
    assert!(compared > 25);
}

#[shared_test]
fn known_keys_are_in_their_rows() {
    let folder = shared!("data");
    let load = |name: &str, key| keyed(name, read(folder.join(name)).unwrap(), &[key]);
    let (regions, countries) = (
        load("tables/ourairports/regions.csv", "code"),
        load("tables/iso-3166/all.json", "alpha-2"),
    );
    for (dataset, key, row) in [
        (&regions, "TR-34", 3594),
        (&regions, "NA-KH", 2346),
        (&countries, "TR", 228),
        (&countries, "NA", 154),
    ] {
        assert_eq!(dataset.find(&strings(&[key])).unwrap(), [row]);
    }
    let treebank =
        read(folder.join("corpus/UD_Ottoman_Turkish-BOUN/ota_boun-ud-test.conllu")).unwrap();
    let tokens = open_with("a.conllu", treebank, |profile| {
        (profile.records, profile.key) = (Some(Unit::Token), strings(&["sent_id", "id"]))
    });
    assert_eq!(tokens.count().unwrap(), 6863);
    assert_eq!(table(&tokens, &["lemma"])[890], "deniz");
    assert_lookups_agree(&tokens);
}
