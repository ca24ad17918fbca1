//! Lines, CoNLL-U, YAML and XML.

use menba_records::Unit;

use crate::support::*;

#[test]
fn lines_have_one_field() {
    let dataset = keyed("a.txt", "one\r\n\n two \rone", &["line"]);
    assert_eq!(table(&dataset, &["line"]), ["one", " two ", "one"]);
    assert_lookups_agree(&dataset);
    assert_refused(&keyed("a.txt", "one", &["text"]), &["\"line\""]);
}

fn token(id: &str, form: &str) -> String {
    format!("{id}\t{form}{}", "\t_".repeat(8))
}

#[test]
fn conllu_is_cut_into_sentences_or_tokens() {
    let (a, b, c) = (token("1-2", "#a"), token("1", "b"), token("1", "c"));
    let first = format!("# sent_id = s1\n# text = a = b\n{a}\n{b}");
    let text = format!("# a lone comment\n\n{first}\n\n\n{c}");
    let sentences = keyed("a.conllu", &text, &["sent_id"]);
    assert_eq!(texts(&sentences), [first, c]);
    assert_eq!(table(&sentences, &["sent_id", "text"]), ["s1|a = b", "∅|∅"]);
    assert!(leaves(&sentences).contains(&"form=#a".into()));
    assert_lookups_agree(&sentences);
    let tokens = open_with("a.conllu", text.replace('\n', "\r\n"), |profile| {
        profile.records = Some(Unit::Token)
    });
    assert_eq!(
        table(&tokens, &["sent_id", "id", "form"]),
        ["s1|1-2|#a", "s1|1|b", "∅|1|c"]
    );
    for unit in [Unit::Sentence, Unit::Token] {
        let spaced = open_with("a.conllu", format!("{b}\n\n# x\n1 b _\n"), |profile| {
            profile.records = Some(unit)
        });
        assert_refused(&spaced, &["line 4", "ten columns"]);
    }
}

#[test]
fn yaml_has_a_record_for_each_document_with_content() {
    let text = "# head\nid: 007\nm: &m {ok: NO, none: ~}\nn: *m\n---\n# empty\n---\nid: '~'\nt: |\n  ---\n...\n%YAML 1.2\n--- {id: [a, 1.10]}\n---\n";
    let dataset = keyed("a.yaml", text, &["id"]);
    assert_eq!(
        table(&dataset, &["id", "/n/ok", "/n/none", "t"]),
        ["007|NO|∅|∅", "~|∅|∅|---\n", "[\"a\",\"1.10\"]|∅|∅|∅"]
    );
    assert_eq!(
        texts(&dataset)[1..],
        [
            "---\nid: '~'\nt: |\n  ---\n",
            "%YAML 1.2\n--- {id: [a, 1.10]}\n"
        ]
    );
    assert_lookups_agree(&dataset);
    assert_eq!(
        table(&open("a.yaml", without(&dataset, &[1, 2])), &["/id/0"]),
        ["a"]
    );
}

#[test]
fn bad_yaml_is_named() {
    assert_refused(
        &open("a.yaml", "a: 1\n---\nb: 1\nc: d: e\n"),
        &["on line 4"],
    );
    assert_refused(&open("a.yaml", "a: 1\na: 2\n"), &["repeats the key \"a\""]);
    assert_refused(&open("a.yaml", "[a]: 1\n"), &["key is not text"]);
    assert_refused(&open("a.yaml", "a: &a [*a]\n"), &["own anchor"]);
    assert_refused(&open("a.yaml", "- ".repeat(129) + "x"), &["128"]);
    let doubling: String = (1..40)
        .map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1))
        .collect();
    assert_refused(
        &open("a.yaml", format!("a0: &a0 x\n{doubling}")),
        &["aliases", "64 MiB"],
    );
}

const MODEL: &str = "<?xml version=\"1.0\"?>\n<m id=\"m\">\n<g><p:t identifier=\"t\" tag=\"a&amp;&#350;\"><doc k=\"v\">x&lt;<![CDATA[y]]></doc><u id=\"u\"/></p:t></g>\n<v id=\"v\"/></m>";

#[test]
fn an_xml_record_leaves_out_the_records_inside_it() {
    let dataset = keyed("a.xml", MODEL, &["id"]);
    assert_eq!(
        table(&dataset, &["tag", "id", "@tag"]),
        ["m|m|∅", "p:t|∅|a&Ş", "u|u|∅", "v|v|∅"]
    );
    assert_eq!(texts(&dataset)[0], "<m id=\"m\">\n<g></g>\n</m>");
    assert!(
        ["=v", "=x<y"]
            .iter()
            .all(|leaf| leaves(&dataset).contains(&leaf.to_string()))
    );
    assert_lookups_agree(&dataset);
    assert_eq!(
        without(&dataset, &[2, 3]),
        b"<?xml version=\"1.0\"?>\n<m id=\"m\">\n<g></g>\n<v id=\"v\"/></m>"
    );
    let to = tempfile::NamedTempFile::new().unwrap();
    let orphaned = dataset.write_without(0, &[1].into_iter().collect(), to.path());
    assert_says(
        orphaned.unwrap_err(),
        &["line 2", "holds the record on line 3"],
    );
}

#[test]
fn xml_is_read_in_its_declared_encoding() {
    let head = b"<?xml version='1.0' encoding='ISO-8859-9'?><m><a id='\xdd'/>";
    let turkish = open("a.xml", [&head[..], b"<b id='\xfe'/></m>"].concat());
    assert_eq!(table(&turkish, &["id"]), ["İ", "ş"]);
    assert_eq!(without(&turkish, &[2]), [&head[..], b"</m>"].concat());
    let wide = "<?xml version='1.0' encoding='UTF-16'?><a id='İ'/>";
    assert_eq!(
        table(&open("a.xml", utf16(&format!("\u{feff}{wide}"))), &["id"]),
        ["İ"]
    );
    assert_eq!(table(&open("a.xml", wide), &["id"]), ["İ"]);
}

#[test]
fn bad_xml_is_named() {
    let cases = [
        (
            "<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>",
            ["line 1", "declares an entity"],
        ),
        ("<a>\n&nbsp;</a>", ["line 2", "\"nbsp\""]),
        ("<a>\n<b></a>", ["line 2", "malformed"]),
        ("<a>\n<b/>", ["line 2", "ends before"]),
        ("<a/>\n<a/>", ["line 2", "second root"]),
        ("<a id='1' id='2'/>", ["line 1", "malformed"]),
        ("a,b", ["line 1", "outside the root"]),
        (&"<a>".repeat(129), ["line 1", "128"]),
    ];
    for (text, words) in cases {
        assert_refused(&open("a.xml", text), &words);
    }
}

#[test]
fn a_no_break_space_is_no_part_of_a_comments_name() {
    let text = "#\u{a0}sent_id\u{a0}= s1\n1\ta\t_\t_\t_\t_\t_\t_\t_\t_\n";
    assert_eq!(table(&open("a.conllu", text), &["sent_id"]), ["s1"]);
}
