use menba_model::ErrorKind;
use menba_model::vocabulary::BlockingSet::IntakePartitionDuplicates;

use crate::tests::*;

const REPORTED: &str = "{ by: reported }";
const FIRST: &str = r#"{"output":"out.csv","row":1,"from":[{"input":"in.csv","row":1}]}"#;

#[test]
fn rows_and_keys_are_those_that_the_step_saw() {
    let found = Case::csv("{ by: reported, copies: { id: id } }", "", "id|a|b|7|b|ç|z", "id|b|7|ç")
        .withdraw("in.csv", "gone", &[1, 2])
        .report(&[
            "\u{feff}{\"output\":\"out.csv\",\"row\":1,\"from\":[{\"input\":\"in.csv\",\"key\":\"b\"}]}\r",
            "",
            r#"{"output":"out.csv","key":7,"from":[{"input":"in.csv","row":1}]}"#,
        ])
        .report(&[
            r#"{"output":"out.csv","key":["\u00e7"],"from":[{"input":"in.csv","row":3},{"assertion":"method"}]}"#,
            r#"{"exclude":"in.csv","row":4,"reason":"unsafe"}"#,
        ])
        .found();
    found.assert_clean();
    assert_eq!(found.edges(0), [(1, 4), (2, 3), (3, 5)]);
    assert_eq!(found.excluded("in.csv")[1], ("unsafe", vec![6]));
    let support = &found.account.supports[0];
    assert_eq!(
        (support.assertion, found.rows(&support.rows)),
        (id("method"), vec![3])
    );
}

#[test]
fn a_shard_takes_its_own_rows_and_keys() {
    let case = Case::new(
        &[("in/*.csv", "key: [id, x]")],
        "'out/*.csv': { from: { 'in/*.csv': { by: reported } } }",
        "",
    )
    .file("in/1.csv", "id,x\na,1\nb,1\n")
    .file("in/2.csv", "id,x\nc,1\nd,1\na,1\n")
    .file("out/1.csv", "id\nb\n")
    .file("out/2.csv", "id\nd\n")
    .withdraw("in/*.csv", "gone", &[3]);
    let found = case.clone().report(&[
        r#"{"output":"out/2.csv","row":1,"from":[{"input":"in/2.csv","row":1},{"input":"in/2.csv","key":["a",1]}]}"#,
        r#"{"output":"out/*.csv","row":1,"from":[{"input":"in/*.csv","row":3},{"input":"in/1.csv","row":2}]}"#,
    ]);
    assert_eq!(found.found().edges(0), [(1, 2), (1, 4), (2, 4), (2, 5)]);
    let beyond = case
        .report(&[r#"{"exclude":"in/2.csv","row":3,"reason":"stale"}"#])
        .error();
    assert!(
        beyond.message().contains("the step saw 2 records"),
        "{beyond}"
    );
}

#[test]
fn a_duplicate_must_be_proved() {
    let faulty = |rest: &str| {
        let line = format!(r#"{{"exclude":"in.csv","reason":"duplicate",{rest}}}"#);
        let case = Case::csv(REPORTED, "", "id,x|a,1|a,1|a,2|b,2|b,2", "id|a");
        case.report(&[FIRST, &line])
            .found()
            .faulty(IntakePartitionDuplicates)
    };
    for proved in [
        r#""row":2,"of":1"#,
        r#""row":3,"of":1,"same":["id"]"#,
        r#""row":4,"of":{"row":1},"assertion":"method""#,
    ] {
        assert_eq!(faulty(proved), [0; 0], "{proved}");
    }
    assert_eq!(faulty(r#""row":3,"of":1"#), [3]);
    assert_eq!(faulty(r#""row":3,"of":1,"same":["id","x"]"#), [3]);
    assert_eq!(faulty(r#""row":5,"of":4"#), [5]);
    assert_eq!(faulty(r#""row":5,"of":4,"assertion":"method""#), [5]);
    assert_eq!(faulty(r#""row":1,"of":1"#), [1]);
    assert_eq!(faulty(r#""row":2"#), [2]);
}

#[test]
fn a_representative_may_be_in_another_input() {
    let outputs = "out.csv: { from: { in.csv: { by: reported }, more.csv: { by: reported } } }";
    let found = Case::new(&[("in.csv", "key: id"), ("more.csv", "")], outputs, "")
        .file("in.csv", "id\na\n")
        .file("more.csv", "id\nb\na\n")
        .file("out.csv", "id\na\n")
        .report(&[
            FIRST,
            r#"{"exclude":"more.csv","row":2,"reason":"duplicate","of":{"input":"in.csv","key":"a"}}"#,
            r#"{"exclude":"more.csv","row":1,"reason":"duplicate","of":{"input":"in.csv","row":1}}"#,
        ])
        .found();
    assert_eq!(found.faulty(IntakePartitionDuplicates), [1]);
    let of = found.partition("more.csv").excluded[0].of.as_ref().unwrap();
    assert_eq!(
        (of.input, found.pairs(&of.edges)),
        (super::file_id("in.csv"), vec![(1, 1), (2, 1)])
    );
}

#[test]
fn a_record_is_excluded_once_and_reports_come_before_rules() {
    let exclude =
        |row, reason| format!(r#"{{"exclude":"in.csv","row":{row},"reason":"{reason}"}}"#);
    let lines = [
        exclude(2, "stale"),
        exclude(2, "stale"),
        exclude(3, "stale"),
        exclude(3, "unsafe"),
        exclude(4, "unsafe"),
    ];
    let found = Case::csv(
        REPORTED,
        "{ reason: unused, where: { id: [d, e] } }",
        "id|a|b|c|d|e",
        "id|a",
    )
    .report(&[FIRST, &lines.join("\n")])
    .found();
    assert_eq!(found.faulty(IntakePartitionDuplicates), [2, 3]);
    assert_eq!(
        found.excluded("in.csv"),
        [
            ("stale", vec![2, 3]),
            ("unsafe", vec![4]),
            ("unused", vec![5])
        ]
    );
}

#[test]
fn an_assertion_stands_in_only_where_the_output_is_editorial() {
    let case = |editorial: &str| {
        let outputs = format!(
            "out.csv: {{ editorial: {editorial}, from: {{ in.csv: {{ by: reported, copies: {{ x: x }} }} }} }}"
        );
        Case::new(&[("in.csv", "")], &outputs, "")
            .file("in.csv", "x\nold\n")
            .file("out.csv", "x\nnew\n")
            .report(&[r#"{"output":"out.csv","row":1,"from":[{"assertion":"method"}]}"#])
    };
    case("true").report(&[FIRST]).found().assert_clean();
    case("[x]").report(&[FIRST]).found().assert_clean();
    assert_eq!(case("[y]").report(&[FIRST]).found().unsupported(), [1]);
    assert_eq!(case("false").report(&[FIRST]).found().unsupported(), [1]);
    case("false").found().warning("only an assertion is cited");
}

#[test]
fn a_report_that_no_rule_asks_for_is_warned_of() {
    let found = Case::csv("whole", "", "id|a", "id|a")
        .report(&[FIRST])
        .found();
    found.warning("is not used, since the rule is `whole`");
    let silent = Case::csv(REPORTED, "", "id|a", "id|a").found();
    assert!(
        silent
            .warning("nothing is cited")
            .hint
            .contains("$MENBA_LINEAGE")
    );
}

#[test]
fn a_malformed_line_is_named_with_its_cure() {
    let lines = [
        (r#"{"output":"out.csv""#, ""),
        ("7", "an object"),
        ("{}", "exactly one of `output` and `exclude`"),
        (
            r#"{"output":"out.csv","row":1,"form":[]}"#,
            "unknown field `form`",
        ),
        (r#"{"output":"out.csv","row":1}"#, "needs `from`"),
        (
            r#"{"output":"out.csv","row":1,"from":[],"reason":"stale"}"#,
            "takes no `reason`",
        ),
        (r#"{"output":"in.csv","row":1,"from":[]}"#, "not an output"),
        (r#"{"output":"out.csv","row":0,"from":[]}"#, "no row 0"),
        (
            r#"{"output":"out.csv","row":1.0,"from":[]}"#,
            "floating point",
        ),
        (
            r#"{"output":"out.csv","row":1,"key":"a","from":[]}"#,
            "exactly one of `row` and `key`",
        ),
        (
            r#"{"output":"out.csv","row":1,"from":[{"row":1}]}"#,
            "either an `input`",
        ),
        (
            r#"{"output":"out.csv","row":1,"from":[{"assertion":"other"}]}"#,
            "no assertion `other`",
        ),
        (
            r#"{"exclude":"in.csv","row":4294967297,"reason":"stale"}"#,
            "no row 4294967297",
        ),
        (r#"{"exclude":"in.csv","row":1}"#, "needs a `reason`"),
        (
            r#"{"exclude":"in.csv","row":1,"reason":"boring"}"#,
            "`boring` is not a reason",
        ),
        (
            r#"{"exclude":"in.csv","row":1,"reason":"stale","of":2}"#,
            "do not go with",
        ),
        (
            r#"{"exclude":"in.csv","row":1,"reason":"duplicate","of":"a"}"#,
            "neither a row nor",
        ),
        (
            r#"{"exclude":"in.csv","row":1,"reason":"duplicate","of":{"assertion":"method"}}"#,
            "`of` takes no",
        ),
        (
            r#"{"exclude":"in.csv","key":"z","reason":"stale"}"#,
            "0 records of `in.csv` have the key `z`",
        ),
        (
            r#"{"exclude":"in.csv","key":"b","reason":"stale"}"#,
            "2 records of `in.csv` have the key `b`",
        ),
        (
            r#"{"exclude":"in.csv","key":["a","b"],"reason":"stale"}"#,
            "the key of `in.csv` is `id`",
        ),
        (
            r#"{"exclude":"in.csv","key":[null],"reason":"stale"}"#,
            "is null",
        ),
    ];
    for (line, cause) in lines {
        let error = Case::csv(REPORTED, "", "id|a|b|b", "id|a")
            .report(&[FIRST, "", line])
            .error();
        assert_eq!(error.kind(), ErrorKind::Input, "{line}");
        for part in ["$MENBA_LINEAGE/part-0.jsonl", "line 3", cause] {
            assert!(error.message().contains(part), "{line}: {error}");
        }
        assert!(error.hint().is_some(), "{line}");
    }
    let keyless = Case::jsonl(REPORTED, "", &["{}"], &[]);
    let error = keyless
        .report(&[r#"{"exclude":"in.jsonl","key":"a","reason":"stale"}"#])
        .error();
    assert!(error.message().contains("has no key"), "{error}");
}

#[test]
fn a_shard_of_two_inputs_names_neither() {
    let error = Case::new(&[("in/a*.csv", ""), ("in/*1.csv", "")], "out.csv: {}", "")
        .file("in/a1.csv", "id\na\n")
        .file("out.csv", "id\na\n")
        .report(&[r#"{"exclude":"in/a1.csv","row":1,"reason":"stale"}"#])
        .error();
    assert!(error.message().contains("more than one input"), "{error}");
}

#[test]
fn only_marker_files_are_passed_over() {
    let mut case = Case::csv(REPORTED, "", "id|a", "id|a").report(&[FIRST]);
    for marker in [
        "edges/_SUCCESS",
        "edges/.part-0.crc",
        "edges/_temporary/0/part-0.json",
    ] {
        case.reports.push((marker.into(), b"not a report".to_vec()));
    }
    case.found().assert_clean();
    case.reports.push(("edges.csv".into(), Vec::new()));
    assert!(
        case.error()
            .message()
            .contains("`$MENBA_LINEAGE/edges.csv` is not named like")
    );
}
