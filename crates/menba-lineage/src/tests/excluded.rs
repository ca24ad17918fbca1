use crate::tests::*;

const MATCH: &str = "{ match: { id: id } }";

#[test]
fn where_tests_take_the_right_records() {
    let values = r#""a" "ab" 7 7.0 10 -1e1 "" null "2024-05-01" 0.10000000000000001"#;
    let mut input: Vec<_> = values
        .split(' ')
        .map(|value| format!(r#"{{"v":{value}}}"#))
        .collect();
    input.push("{}".into());
    let input: Vec<_> = input.iter().map(String::as_str).collect();
    let expected: [(&str, &[Row]); 11] = [
        ("a", &[1]),
        ("[7, ab]", &[2, 3]),
        ("7.0", &[4]),
        ("{ not: [a, ab, 7, 7.0, 10] }", &[6, 7, 8, 9, 10, 11]),
        ("{ lt: 8 }", &[3, 4, 6, 10]),
        ("{ gt: 0.1, lt: 7 }", &[10]),
        ("{ lt: 2024-06-01 }", &[5, 6, 9, 10]),
        ("{ empty: true }", &[7, 8, 11]),
        ("{ empty: false }", &[1, 2, 3, 4, 5, 6, 9, 10]),
        ("{ regex: b }", &[2]),
        ("{ not: { regex: '^[0-9-]' } }", &[1, 2, 7, 8, 11]),
    ];
    for (test, rows) in expected {
        let rule = format!("{{ reason: stale, where: {{ v: {test} }} }}");
        let found = Case::jsonl("{ by: reported }", &rule, &input, &[]).found();
        assert_eq!(
            found.excluded("in.jsonl"),
            [("stale", rows.to_vec())],
            "{test}"
        );
    }
}

#[test]
fn the_first_rule_that_fits_wins() {
    let rules = "{ reason: stale, where: { x: 1, y: 1 }, note: old }, { reason: duplicate, same: [x] }, \
                 { reason: unsafe, where: { y: 1 } }, { reason: unused, rest: 1 }";
    let input = "id,x,y|a,1,1|b,1,0|c,1,0|d,2,1|e,2,0|f,1,0";
    let found = Case::csv(MATCH, rules, input, "id|f|c").found();
    found.assert_clean();
    let expected = [
        ("stale", vec![1]),
        ("duplicate", vec![2]),
        ("unsafe", vec![4]),
        ("unused", vec![5]),
    ];
    assert_eq!(found.excluded("in.csv"), expected);
    let partition = found.partition("in.csv");
    assert_eq!(found.rows(&partition.included), [3, 6]);
    assert_eq!(partition.excluded[0].note.as_deref(), Some("old"));
    assert_eq!(
        found.pairs(&partition.excluded[1].of.as_ref().unwrap().edges),
        [(2, 3)]
    );
}

#[test]
fn rest_takes_all_or_nothing_of_the_records_given() {
    let case = |rest: &str| {
        let rule = format!("{{ reason: unused, rest: {rest} }}");
        Case::csv(MATCH, &rule, "id|a|b|c|d|e", "id|a|b")
            .withdraw("in.csv", "gone", &[5])
            .found()
    };
    for enough in ["2", "50%"] {
        case(enough).assert_clean();
        assert_eq!(case(enough).excluded("in.csv")[1], ("unused", vec![3, 4]));
    }
    for short in ["1", "49.9%"] {
        assert_eq!(case(short).faulty(BlockingSet::IntakePartitionGaps), [3, 4]);
        assert_eq!(case(short).excluded("in.csv").len(), 1);
    }
}

#[test]
fn gaps_are_warned_of_and_left_to_the_validator() {
    let found = Case::csv(MATCH, "", "id|a|b", "id|a").found();
    found.warning("1 record of `in.csv` (row 2): neither cited nor excluded");
    assert_eq!(found.account.faults, []);
}

#[test]
fn a_withdrawn_record_never_matches() {
    let case = Case::csv(MATCH, "", "id|a|a|b", "id|a|b").withdraw("in.csv", "gone", &[1, 3]);
    let found = case.found();
    assert_eq!(
        (found.edges(0), found.unsupported()),
        (vec![(1, 2)], vec![2])
    );
}

#[test]
fn a_near_duplicate_gets_the_most_similar_cited_record() {
    let input = "id,text|a,the well by the old mill is dry|b,rain fell on the orchard all night|\
                 c,The WELL by the old mill is dry!|d,rain fell on the meadow all night|\
                 e,the mill sells flour|f,|g,";
    let duplicates = |rule| {
        let found = Case::csv(MATCH, rule, input, "id|a|b|g").found();
        let of = found.partition("in.csv").excluded[0].of.clone();
        found.pairs(&of.unwrap().edges)
    };
    assert_eq!(
        duplicates("{ reason: duplicate, near: text }"),
        [(3, 1), (4, 2)]
    );
    assert_eq!(
        duplicates("{ reason: duplicate, near: [text], similarity: 90% }"),
        [(3, 1)]
    );
}
