//! What `verify` works out again from a bundle's records, on bundles that a trusted key has signed.

use menba_closure::graph::Compares;
use menba_model::vocabulary::BlockingSet::{CountOrRootDisagreements, MissingSupport};
use menba_model::vocabulary::EvidenceClass;
use menba_records::Comparison;
use serde_json::{Value, json};

use crate::published::Published;
use crate::world::{World, edges};

/// The output matches on `key` and copies `value`, in upper case, perhaps through an unreleased file.
fn copying(class: EvidenceClass, steps: usize, says_how: bool) -> Published {
    let mut world = World::new();
    world.source("raw/a.csv", class, 2);
    let mut input = "raw/a.csv";
    for (step, output) in [("first", "work/b.csv"), ("last", "out/c.csv")]
        .into_iter()
        .skip(2 - steps)
    {
        let (text, by) = match step {
            "last" => (
                "key,value\na-1,VALUE OF A-1\na-2,VALUE OF A-2\n",
                Some(Comparison::Casefold),
            ),
            _ => ("key,value\na-1,value of a-1\na-2,value of a-2\n", None),
        };
        let from = vec![(input, edges(&[(1, 1), (2, 2)]))];
        world.step_of(step, &[(output, text.to_owned(), from)]);
        let link = &mut world.run(step).account.links[0];
        link.copies = vec![("value".into(), "value".into())];
        link.compares = says_how.then(|| Compares {
            keys: vec![("key".into(), "key".into())],
            by: by.map(|by| ("value".into(), by)).into_iter().collect(),
            elsewhere: Vec::new(),
        });
        input = output;
    }
    world.release_file(input);
    world.publish()
}

fn with_second_line(published: Published, line: Value) -> Published {
    published.forge(|nodes| {
        published.rewrite_excerpt(nodes.nth("excerpt", 0), |lines| lines[1] = line);
    });
    published
}

#[test]
fn a_copy_must_equal_the_bundled_text() {
    for (steps, says_how) in [(1, true), (2, true), (1, false), (2, false)] {
        let line = json!({ "key": ["a-2"], "row": 2, "text": "a-2,something else" });
        with_second_line(copying(EvidenceClass::Bundled, steps, says_how), line)
            .assert_only(MissingSupport, "`out/c.csv` row 2: `value` is not a copy");
    }
}

#[test]
fn a_match_key_must_equal_that_of_the_cited_record() {
    for steps in [1, 2] {
        let line = json!({ "key": ["a-9"], "row": 2, "text": "a-9,value of a-2" });
        with_second_line(copying(EvidenceClass::Bundled, steps, true), line)
            .assert_only(MissingSupport, "`out/c.csv` row 2: `key` does not match");
    }
}

#[test]
fn an_evidence_key_must_be_that_of_its_text() {
    for key in [json!(["a-9"]), json!([]), json!(["a-2", "more"])] {
        let line = json!({ "key": key, "row": 2, "text": "a-2,value of a-2" });
        with_second_line(copying(EvidenceClass::Bundled, 1, true), line)
            .assert_only(CountOrRootDisagreements, "`raw/a.csv` row 2");
    }
}

#[test]
fn what_a_bundle_does_not_show_breaks_no_copy() {
    for class in [EvidenceClass::Referenced, EvidenceClass::Restricted] {
        assert!(copying(class, 2, true).verify().valid);
    }
}
