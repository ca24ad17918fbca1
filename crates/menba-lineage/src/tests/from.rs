use menba_model::vocabulary::{Basis, Role};

use crate::tests::*;

const REST: &str = "{ reason: unused, rest: 100% }";

#[test]
fn values_match_as_exact_text() {
    let input = "id,x|NA,1|7,2|é,3|a,4";
    let output = "id,x|NA,1|7.0,2|e\u{301},3|A,4| a,4";
    let found = Case::csv("{ match: { id: id } }", REST, input, output).found();
    assert_eq!(found.edges(0), [(1, 1)]);
    assert_eq!(found.unsupported(), [2, 3, 4, 5]);
    found.warning(
        "4 records of `out.csv` (rows 2, 3, 4, ...): no record of `in.csv` matches on `id`",
    );
    for (comparison, edge) in [
        ("number", (2, 2)),
        ("nfc", (3, 3)),
        ("casefold", (4, 4)),
        ("trim", (5, 4)),
    ] {
        let rule = format!("{{ match: {{ id: id }}, as: {{ id: {comparison} }} }}");
        assert_eq!(
            Case::csv(&rule, REST, input, output).found().edges(0),
            [(1, 1), edge]
        );
    }
}

#[test]
fn comparisons_hold_for_copies_too() {
    let rule = "{ by: position, copies: { n: n, w: w }, as: { n: number, w: casefold } }";
    let input = "id,n,w|a,7,Straße|b,9007199254740993,x|c,,x";
    let output = "id,n,w|a,7.0,STRASSE|b,9007199254740992,x|c,,x";
    assert_eq!(
        Case::csv(rule, "", input, output).found().unsupported(),
        [2]
    );
}

#[test]
fn a_compound_match_keeps_its_fields_apart() {
    let case = Case::csv(
        "{ match: { id: id, x: x } }",
        REST,
        "id,x|ab,c|a,bc|bc,a",
        "id,x|a,bc",
    );
    assert_eq!(case.found().edges(0), [(1, 2)]);
}

#[test]
fn several_hits_need_many() {
    let case = |many: &str, excluded: &str| {
        let rule = format!("{{ match: {{ id: id }}{many} }}");
        Case::csv(
            &rule,
            excluded,
            "id,x|a,old|a,new|a,new|a,old|b,old",
            "id|a|b",
        )
        .found()
    };
    let ambiguous = case("", REST);
    assert_eq!(
        (ambiguous.unsupported(), ambiguous.edges(0)),
        (vec![1], vec![(2, 5)])
    );
    assert_eq!(case(", many: first", REST).edges(0), [(1, 1), (2, 5)]);
    assert_eq!(case(", many: last", REST).edges(0), [(1, 4), (2, 5)]);
    assert_eq!(case(", many: all", REST).edges(0).len(), 5);

    let old = "{ reason: stale, where: { x: old } }";
    assert_eq!(case(", many: first", old).edges(0), [(1, 2), (2, 5)]);
    assert_eq!(case(", many: last", old).edges(0), [(1, 3), (2, 5)]);
    let all = case(", many: all", old);
    assert_eq!(all.edges(0), [(1, 2), (1, 3), (2, 5)]);
    all.warning("1 record of `in.csv` (row 5): both cited and excluded as `stale`");
}

#[test]
fn arrays_match_each_element_and_null_matches_nothing() {
    let input = [
        r#"{"k":1}"#,
        r#"{"k":"b"}"#,
        r#"{"k":null}"#,
        "{}",
        r#"{"k":""}"#,
    ];
    let output = [
        r#"{"k":[1,"b",1]}"#,
        r#"{"k":["b","z"]}"#,
        r#"{"k":[]}"#,
        r#"{"k":null}"#,
        "{}",
    ];
    let found = Case::jsonl("{ match: { k: k } }", REST, &input, &output).found();
    assert_eq!(found.edges(0), [(1, 1), (1, 2), (2, 2)]);
    assert_eq!(found.unsupported(), [2, 3, 4, 5]);
    let found = Case::jsonl("{ match: { k: k }, optional: true }", REST, &input, &output).found();
    assert_eq!(found.account.faults, []);
    found.warning("3 records of `out.jsonl` (rows 3, 4, 5): nothing is cited");
}

#[test]
fn runaway_matches_are_refused() {
    let same = format!("id|{}", "a|".repeat(15_000));
    let error = Case::csv("{ match: { id: id }, many: all }", "", &same, &same).error();
    assert!(error.message().contains("225000000 edges"), "{error}");

    let long: Vec<_> = (0..101).collect();
    let output = format!(r#"{{"a":{long:?},"b":{long:?}}}"#);
    let error = Case::jsonl(
        "{ match: { a: a, b: b } }",
        REST,
        &[r#"{"a":1,"b":1}"#],
        &[&output],
    )
    .error();
    assert!(error.message().contains("10201 combinations"), "{error}");
}

#[test]
fn a_copy_may_come_from_any_rule_that_copies_it_but_not_from_nowhere() {
    let rule = "{ match: { id: id }, copies: { name: name }, optional: true }";
    let outputs = format!("out.csv: {{ from: {{ a.csv: {rule}, b.csv: {rule} }} }}");
    let found = Case::new(&[("a.csv", ""), ("b.csv", "")], &outputs, "")
        .file("a.csv", "id,name\n1,A\n2,A\n3,A\n")
        .file("b.csv", "id,name\n1,B\n2,B\n3,B\n")
        .file("out.csv", "id,name\n1,A\n2,B\n3,C\n4,\n5,A\n")
        .found();
    assert_eq!(found.unsupported(), [3, 5]);
    found.warning("(row 3): `name` differs from the cited `name` of `a.csv` or `name` of `b.csv`");
    found.warning("(row 5): `name` has a value, but no record is cited");
}

#[test]
fn a_null_is_copied_only_by_a_null() {
    let input = [r#"{"v":null}"#, "{}", r#"{"v":null}"#, r#"{"v":"x"}"#];
    let output = [r#"{"v":null}"#, r#"{"v":null}"#, r#"{"v":""}"#, "{}"];
    let found = Case::jsonl("{ by: position, copies: { v: v } }", REST, &input, &output).found();
    assert_eq!(found.unsupported(), [3, 4]);
}

#[test]
fn a_misspelt_field_is_named() {
    let rule = "{ by: position, copies: { nme: nme } }";
    let record = [r#"{"name":"x"}"#];
    let found = Case::jsonl(rule, REST, &record, &record).found();
    found.warning("no record of `out.jsonl` has a value in `nme`");
    let error = Case::csv(rule, "", "id,name|a,x", "id,name|a,x").error();
    assert!(error.message().contains("nme"), "{error}");
}

#[test]
fn positions_count_only_the_records_given() {
    let case = Case::csv(
        "{ by: position, role: boundary_basis }",
        "",
        "id|a|b|c|d",
        "id|a|d",
    );
    let unequal = case.found();
    assert_eq!(
        (unequal.unsupported(), unequal.edges(0)),
        (vec![1, 2], vec![])
    );
    unequal.warning("`out.csv` has 2 records, but the step was given 4 of `in.csv`");

    let found = case
        .withdraw("in.csv", "first", &[2])
        .withdraw("in.csv", "second", &[2, 3])
        .found();
    found.assert_clean();
    assert_eq!(found.edges(0), [(1, 1), (2, 4)]);
    assert_eq!(found.account.links[0].role, Role::BoundaryBasis);
    assert_eq!(
        found.excluded("in.csv"),
        [("rights_blocked", vec![2]), ("rights_blocked", vec![3])]
    );
    assert_eq!(
        found.partition("in.csv").excluded[1].assertion,
        Some(id("second"))
    );
}

#[test]
fn every_pair_of_files_has_a_link() {
    let outputs = "x.csv: { from: { a.csv: { by: position }, b.csv: whole } }, y.csv: { from: { a.csv: none } }";
    let mut case = Case::new(
        &[("a.csv", ""), ("b.csv", "")],
        outputs,
        "b.csv: [{ reason: unused, rest: 1 }]",
    );
    for name in ["a.csv", "b.csv", "x.csv", "y.csv"] {
        case = case.file(name, "id\n1\n");
    }
    let found = case.found();
    let bases: Vec<_> = found.account.links.iter().map(|link| link.basis).collect();
    assert_eq!(
        bases,
        [
            Basis::Position,
            Basis::Whole,
            Basis::None,
            Basis::Undeclared
        ]
    );
    assert_eq!(found.account.partitions.len(), 1);
    found.warning("`y.csv` has no `from` rule for `b.csv`");
    found.warning("the exclusions of `b.csv` are not used");
}

#[test]
fn empty_files_give_an_empty_account() {
    let found = Case::csv(
        "{ match: { id: id }, copies: { x: x } }",
        REST,
        "id,x",
        "id,x",
    )
    .found();
    found.assert_clean();
    assert_eq!((found.edges(0), found.excluded("in.csv")), (vec![], vec![]));
}
