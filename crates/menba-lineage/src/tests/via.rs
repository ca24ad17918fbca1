use crate::tests::*;

/// Customers with the sum of their orders' payments. The inputs are listed against the chain.
fn shop(payments: &str, excluded: &str) -> Case {
    let outputs = format!(
        "out.csv: {{ from: {{ payments.csv: {{ via: orders.csv, match: {{ id: order }}, {payments} }}, \
         orders.csv: {{ match: {{ customer: customer }}, many: all, optional: true }}, \
         customers.csv: {{ match: {{ customer: id }} }} }} }}"
    );
    let inputs = ["payments.csv", "orders.csv", "customers.csv"].map(|name| (name, ""));
    Case::new(&inputs, &outputs, excluded)
        .file("customers.csv", "id\n1\n2\n3")
        .file("orders.csv", "id,customer\n1,2\n2,1\n3,2")
        .file(
            "payments.csv",
            "id,order,state\n1,3,ok\n2,1,ok\n3,1,ok\n4,2,void",
        )
        .file("out.csv", "customer,total\n1,0\n2,30\n3,0")
}

#[test]
fn a_payment_reaches_one_customer() {
    let found = shop("many: all", "").found();
    found.assert_clean();
    assert_eq!(found.edges(0), [(1, 4), (2, 1), (2, 2), (2, 3)]);
}

#[test]
fn each_cited_record_needs_one_hit() {
    let ambiguous = shop("optional: true", "").found();
    assert_eq!(ambiguous.unsupported(), [2]);
    ambiguous.warning("several records of `payments.csv` match on `id` of the cited `orders.csv`");
    let missed = shop("many: all", "").withdraw("payments.csv", "gone", &[1]);
    assert_eq!(missed.found().unsupported(), [2]);
}

#[test]
fn a_withdrawn_record_leads_nowhere() {
    let case = shop("many: all", "payments.csv: [{ reason: unused, rest: 2 }]");
    let found = case.withdraw("orders.csv", "gone", &[1]).found();
    found.assert_clean();
    assert_eq!(found.edges(0), [(1, 4), (2, 1)]);
}

#[test]
fn a_group_that_may_be_empty_has_no_excluded_record() {
    let void = "payments.csv: [{ reason: stale, where: { state: void } }]";
    let found = shop("many: all, optional: true", void).found();
    found.assert_clean();
    assert_eq!(found.edges(0), [(2, 1), (2, 2), (2, 3)]);
    shop("many: all", void)
        .found()
        .warning("both cited and excluded");
}

#[test]
fn a_via_that_leads_nowhere_or_in_a_circle_is_refused() {
    let refusal = |from: &str, to: &str| {
        let text = shop("many: all", "").pipeline.replace(from, to);
        Pipeline::parse(&text).unwrap_err().message().to_owned()
    };
    let orders = "{ match: { customer: customer }, many: all, optional: true }";
    assert!(refusal(orders, "whole").contains("cites no record"));
    assert!(refusal(orders, "{ via: payments.csv, match: { a: b } }").contains("back to itself"));
    assert!(refusal("via: orders.csv", "via: payments.csv").contains("back to itself"));
    assert!(refusal("via: orders.csv", "via: order.csv").contains("not an input"));
    assert!(refusal("match: { id: order }", "by: position").contains("`via` belongs to a `match`"));
}

#[test]
fn a_computed_key_finds_its_group() {
    let rule = "{ match: { id: id, band: size }, many: all, as: { id: month, band: [{ floor: 10 }, { over: 10 }] } }";
    let input = "id,size|2024-03-09,-1|2024-03-31,-10|2024-04-01,-1|2024-03-01,19.5";
    let found = Case::csv(
        rule,
        "",
        input,
        "id,band|2024-04,-1|2024-03,-1|2024-03-01,1.0",
    )
    .found();
    found.assert_clean();
    assert_eq!(found.edges(0), [(1, 3), (2, 1), (2, 2), (3, 4)]);
}

#[test]
fn under_blank_null_is_a_key() {
    let records = [r#"{"k":null}"#, r#"{"k":""}"#, "{}"];
    let case = |comparison| {
        let rule = format!("{{ match: {{ k: k }}, many: all, as: {{ k: {comparison} }} }}");
        Case::jsonl(&rule, "", &records, &records[..1]).found()
    };
    assert_eq!(case("blank").edges(0), [(1, 1), (1, 2), (1, 3)]);
    assert_eq!(case("trim").unsupported(), [1]);
}

#[test]
fn a_malformed_comparison_is_refused() {
    for bad in [
        "{ floor: 0 }",
        "{ slice: [3, 1] }",
        "{ floor: 1, over: 1 }",
        "[]",
        "{ before: '' }",
        "{ affix: a }",
        "mnth",
    ] {
        let rule = format!("{{ match: {{ id: id }}, as: {{ id: {bad} }} }}");
        assert!(
            Pipeline::parse(&Case::csv(&rule, "", "", "").pipeline).is_err(),
            "{bad}"
        );
    }
}
