use crate::tests::*;

/// The rule in the hint, which must be one that the pipeline file takes and that holds.
fn suggested(input: &str, output: &str) -> String {
    let found = Case::csv("", "", input, output).found();
    assert_eq!(found.account.links[0].edges, None);
    let hint = &found.warning("has no `from` rule").hint;
    let rule = hint.split_once("from:\n    in.csv: ").unwrap().1;
    assert_eq!(
        Case::csv(rule, "", input, output).found().account.faults,
        []
    );
    rule.to_owned()
}

#[test]
fn the_proposed_rule_fits_the_bytes() {
    assert_eq!(
        suggested(
            "id,name,n|a,Ann,1|b,Bo,1|c,Cy,2",
            "id,full name,no,m|c,Cy,2,4|a,Ann,1,2"
        ),
        r#"{ match: { id: id }, copies: { "full name": name, "no": n } }"#
    );
    assert_eq!(
        suggested("id,v|a,1|a,2|b,1|b,2|b,3", "id,v,w|a,2,x|b,3,y|z,,z"),
        "{ match: { id: id }, many: last, copies: { v: v }, optional: true }"
    );
    assert_eq!(
        suggested(
            "id,v,w|a,1,p|a,2,p|b,1,q|b,2,p",
            "id,v,w|b,1,q|a,2,p|a,1,p|b,2,p"
        ),
        "{ match: { id: id, v: v }, copies: { w: w } }"
    );
    assert_eq!(
        suggested("id|a|a|b", "id,n|a,2|b,1"),
        "{ match: { id: id }, many: all }"
    );
    assert_eq!(suggested("id|a|b", "id|x|y"), "whole");
}

#[test]
fn reported_lineage_is_proposed_where_the_step_reports_it() {
    let line = r#"{"output":"out.csv","row":1,"from":[{"input":"in.csv","row":1}]}"#;
    let found = Case::csv("", "", "id|a", "id|a").report(&[line]).found();
    assert!(found.warnings[0].hint.ends_with("in.csv: { by: reported }"));
}

#[test]
fn a_large_output_is_sampled_and_the_hint_says_so() {
    let rows: String = (0..6000).map(|row| format!("|{row}")).collect();
    let text = format!("id{rows}");
    let hint = Case::csv("", "", &text, &text)
        .found()
        .warnings
        .remove(0)
        .hint;
    assert!(hint.contains("its first 5000 records"), "{hint}");
    assert!(hint.ends_with("{ match: { id: id } }"), "{hint}");
}
