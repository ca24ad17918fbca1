use super::*;
use crate::Pipeline;

fn pair() -> Value {
    Value::map([("x", Value::text("y"))])
}

fn set(text: &str, path: &str) -> String {
    let mut editor = Editor::new(text);
    let path: Vec<&str> = path.split(' ').collect();
    editor.set(&path, &pair()).unwrap();
    editor.text().to_owned()
}

fn removed(text: &str, path: &str) -> String {
    let mut editor = Editor::new(text);
    editor.remove(&path.split(' ').collect::<Vec<_>>()).unwrap();
    editor.text().to_owned()
}

#[test]
fn a_block_keeps_its_comments_and_its_indentation() {
    assert_eq!(
        set("# é\na:   # one\n    b: 1  # two\n\n# three\nc: 2", "a d e"),
        "# é\na:   # one\n    b: 1  # two\n    d:\n        e: { x: y }\n\n# three\nc: 2"
    );
    assert_eq!(set("a: 1", "b"), "a: 1\nb: { x: y }");
    assert_eq!(
        set("a:\n  run: |\n    one\n    two\n\nb: 1\n", "a c"),
        "a:\n  run: |\n    one\n    two\n  c: { x: y }\n\nb: 1\n"
    );
    assert_eq!(
        set("a:\n  b:\n  - 1\n  - 2\nc: 1\n", "a d"),
        "a:\n  b:\n  - 1\n  - 2\n  d: { x: y }\nc: 1\n"
    );
}

#[test]
fn an_empty_value_becomes_a_block() {
    for empty in ["a: {}  # why\nc: 1\n", "a:  # why\nc: 1\n"] {
        assert_eq!(set(empty, "a b"), "a:  # why\n  b: { x: y }\nc: 1\n");
    }
    assert_eq!(set("a:\n  b:\n", "a c"), "a:\n  b:\n  c: { x: y }\n");
}

#[test]
fn a_flow_map_stays_one() {
    assert_eq!(
        set("a: { b: { k: 'i' }, }  # c\n", "a b d e"),
        "a: { b: { k: 'i', d: { e: { x: y } } }, }  # c\n"
    );
    assert_eq!(
        set(r#"{"a": {"b": {}}}"#, "a b c"),
        r#"{"a": {"b": { c: { x: y } }}}"#
    );
    assert_eq!(set("a: { b }", "a b"), "a: { b: { x: y } }");
    assert_eq!(set("a: { b: [1] }", "a c"), "a: { b: [1], c: { x: y } }");
}

#[test]
fn line_breaks_and_a_byte_order_mark_stay() {
    assert_eq!(
        set("\u{feff}a:\r\n  b: 1 # c\r\n", "a d e"),
        "\u{feff}a:\r\n  b: 1 # c\r\n  d:\r\n    e: { x: y }\r\n"
    );
    assert_eq!(
        removed("a:\r\n  b: 1\r\n  c: 2\r\n", "a b"),
        "a:\r\n  c: 2\r\n"
    );
}

#[test]
fn a_path_is_found_in_any_spelling() {
    assert_eq!(set("./a/: 1 # c\n", "a"), "./a/: { x: y } # c\n");
}

#[test]
fn a_change_does_not_spread_through_an_anchor() {
    let shared = "a: &s { k: 1 }\nb: *s\n";
    assert_eq!(
        set(shared, "a c"),
        "a:\n  <<: &s { k: 1 }\n  c: { x: y }\nb: *s\n"
    );
    assert_eq!(
        set(shared, "b c"),
        "a: &s { k: 1 }\nb:\n  <<: *s\n  c: { x: y }\n"
    );
    assert_eq!(set(shared, "a"), "a: { x: y }\nb: { k: 1 }\n");
    assert_eq!(
        set("a: &s\n  k: 1 # c\nb: *s\n", "a c"),
        "a:\n  <<: &s\n    k: 1 # c\n  c: { x: y }\nb: *s\n"
    );
    let merged = "a: &s\n  o: { k: 1 }\nb:\n  <<: *s\n";
    assert_eq!(
        set(merged, "b o c"),
        format!("{merged}  o: {{ k: 1, c: {{ x: y }} }}\n")
    );
    // What the other place overrides is not shared.
    assert_eq!(
        set("a: &s\n  o: 1\nb: { <<: *s, o: 2 }\n", "a o"),
        "a: &s\n  o: { x: y }\nb: { <<: *s, o: 2 }\n"
    );
}

#[test]
fn a_key_is_removed_with_its_value() {
    assert_eq!(
        removed("a:\n  b:\n    - 1\n  c: 2\n", "a b"),
        "a:\n  c: 2\n"
    );
    assert_eq!(removed("a: { b: 1, c: 2 }", "a b"), "a: { c: 2 }");
    assert_eq!(removed("a: { b: 1, c: 2 }", "a c"), "a: { b: 1 }");
    assert_eq!(removed("a: { b: 1 }", "a b"), "a: {}");
    assert_eq!(removed("a: { b: 1 }", "a c d"), "a: { b: 1 }");
}

#[test]
fn a_change_that_cannot_be_made_alone_is_refused() {
    let text = "a: &s { k: 1 }\nb: { <<: *s }\n";
    let mut editor = Editor::new(text);
    let error = editor.remove(&["b", "k"]).unwrap_err();
    assert!(error.message().contains("`b > k` cannot be changed"));
    assert_eq!(editor.text(), text);
}

#[test]
fn a_remark_replaces_only_its_like() {
    let mut editor = Editor::new("a: 1\nb: 2 # mine\nc: { d: 3 }\n");
    for path in [&["a"][..], &["a"], &["b"], &["c", "d"]] {
        editor.remark(path, "why:", Some("one\ntwo"));
    }
    assert_eq!(
        editor.text(),
        "a: 1  # why: one two\nb: 2 # mine\nc: { d: 3 }\n"
    );
    assert!(editor.has_remark(&["a"], "why:") && !editor.has_remark(&["b"], "why:"));
    editor.remark(&["a"], "why:", None);
    assert!(editor.text().starts_with("a: 1\n"));
}

#[test]
fn any_text_comes_back_as_it_was() {
    for text in [
        "",
        "a: b",
        "#",
        "true",
        "-1",
        "-",
        "'\"\\",
        "\u{85}\u{2028}\r\n\t",
        "*a",
        "~",
        "a,b",
    ] {
        let mut editor = Editor::new("a: 1\n");
        editor.set(&["b", text], &Value::list(&[text])).unwrap();
        let read = yaml::parse(editor.text().as_bytes()).unwrap();
        let (key, list) = &read.entries().unwrap()[1].1.entries().unwrap()[0];
        assert_eq!(
            [key, &list.items()[0]].map(|it| it.text().unwrap()),
            [text; 2]
        );
    }
}

#[test]
fn rules_are_written_as_they_are_read() {
    let text = r#"menba: 1
project: p
sources: { s: { files: { a.csv: {}, b.csv: {} } } }
steps:
  s:
    run: x
    inputs: [a.csv, b.csv]
    outputs:
      o.csv:
        from:
          a.csv: { by: position, copies: { "full name": name }, role: boundary_basis }
          b.csv:
            via: a.csv
            match: { band: size, code: code }
            many: all
            as: { band: [{ floor: 10 }, { over: 10 }], code: { slice: [0, 2] } }
            optional: true
    excluded:
      a.csv:
        - { reason: stale, where: { n: { lt: 9, gt: -1 }, k: { not: [a, "no"] } }, note: old }
        - { reason: duplicate, same: [k] }
        - { reason: unused, rest: 2.5% }
"#;
    let step = &Pipeline::parse(text).unwrap().steps["s"];
    let mut editor = Editor::new(text.split("\n        from:").next().unwrap().to_owned() + "\n");
    for (input, rule) in &step.outputs["o.csv"].from {
        let path = ["steps", "s", "outputs", "o.csv", "from", input];
        editor.set(&path, &rule.into()).unwrap();
    }
    let excluded = step.excluded["a.csv"].as_slice().into();
    editor
        .set(&["steps", "s", "excluded", "a.csv"], &excluded)
        .unwrap();
    assert_eq!(editor.text(), text);
}
