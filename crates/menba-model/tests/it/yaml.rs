use menba_model::yaml::{Cause, Limit, Node, Style, Value, documents, quote};
use serde_json::{Value as Json, json};

const LIMIT: Limit = Limit {
    bytes: 1000,
    per_node: 1,
};

fn as_json(node: &Node<'_>) -> Json {
    match &*node.value {
        Value::Scalar(scalar) if scalar.is_null() => Json::Null,
        Value::Scalar(scalar) => json!(scalar.text),
        Value::List(items) => items.iter().map(as_json).collect(),
        Value::Map(entries) => entries
            .iter()
            .map(|(key, value)| (key.text(), as_json(value)))
            .collect(),
    }
}

fn read(text: &str) -> Json {
    as_json(&documents(text, LIMIT).expect("the text is valid")[0])
}

fn fault(text: &str) -> (usize, Cause) {
    let fault = documents(text, LIMIT).expect_err("the text is faulty");
    (fault.line, fault.cause)
}

#[test]
fn scalars_stay_as_written() {
    assert_eq!(
        read("[007, 1.10, NO, null, ~, 'null', !!str null, {null: }]"),
        json!(["007", "1.10", "NO", null, null, "null", "null", {"null": null}])
    );
    let styles = documents("---\n--- ~\n--- a\n--- 'a'", LIMIT).unwrap();
    let styles = styles.iter().map(|node| match &*node.value {
        Value::Scalar(scalar) => scalar.style,
        other => panic!("{other:?}"),
    });
    assert_eq!(
        styles.collect::<Vec<_>>(),
        [Style::Absent, Style::Null, Style::Plain, Style::Quoted]
    );
}

#[test]
fn a_merge_yields_to_own_keys_and_to_earlier_merges() {
    let text = "- &a {x: a, y: a}\n- &b {y: b, z: b}\n- {<<: [*a, *b], x: own}\n- {'<<': *b}";
    assert_eq!(read(text)[2], json!({"x": "own", "y": "a", "z": "b"}));
    assert_eq!(read(text)[3], json!({"<<": {"y": "b", "z": "b"}}));
}

#[test]
fn faults_name_their_line() {
    assert_eq!(
        fault("a: 1\nb: 2\na: 3"),
        (3, Cause::RepeatedKey("a".into(), 1))
    );
    assert_eq!(fault("a: 1\nb: {{ x }}"), (2, Cause::KeyIsNotText));
    assert_eq!(fault("a: &a [1]\n*a : 2"), (2, Cause::KeyIsNotText));
    assert_eq!(fault("a: 1\n<<: text"), (2, Cause::MergeOfNoMap));
    assert_eq!(fault("\n&a [*a]"), (2, Cause::AliasInsideAnchor));
    assert_eq!(fault("a: 1\nb:\u{a0}2\nc: 3"), (2, Cause::NoBreakSpace));
    assert!(matches!(fault("a: 1\nb: c: d"), (2, Cause::Syntax(_))));
}

#[test]
fn depth_and_size_count_what_aliases_add() {
    let nest =
        |levels: usize, inner: &str| format!("{}{inner}{}", "[".repeat(levels), "]".repeat(levels));
    assert!(documents(&nest(128, "a"), LIMIT).is_ok());
    assert_eq!(fault(&nest(129, "a")).1, Cause::TooDeep);
    let aliased = |levels| format!("- &a {}\n- {}", nest(100, "a"), nest(levels, "*a"));
    assert!(documents(&aliased(27), LIMIT).is_ok());
    assert_eq!(fault(&aliased(28)), (2, Cause::TooDeep));

    let copies = |count| format!("- &a {}\n{}", "x".repeat(99), "- *a\n".repeat(count));
    assert!(documents(&copies(10), LIMIT).is_ok());
    assert_eq!(fault(&copies(11)), (12, Cause::TooLarge));
}

#[test]
fn quoted_text_reads_back_as_a_key_and_as_a_value() {
    let letters =
        ('\0'..='\u{ff}').chain("\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}\u{1f602}".chars());
    let texts = letters.flat_map(|it| [format!("{it}"), format!("a{it}b")]);
    for text in texts.chain(["", "null", "No", "007", "1e3", "<<", "a: b"].map(String::from)) {
        let written = format!("{{ {0}: {0} }}", quote(&text));
        assert_eq!(read(&written), json!({ &text: text }), "{written}");
    }
    for text in ["null", "No", "007", "1e3"] {
        // This reader gives types to what has no quotes.
        let typed: Json = serde_saphyr::from_str(&quote(text)).unwrap();
        assert_eq!(typed, json!(text));
    }
    assert_eq!(quote("raw/şehir-1.csv"), "raw/şehir-1.csv");
}
