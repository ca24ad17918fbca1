#![no_main]

use std::sync::LazyLock;

use menba_fuzz::records::{check, keyed, seed};
use menba_records::Profile;

static PROFILES: LazyLock<[Profile; 10]> = LazyLock::new(|| {
    [
        keyed("a.csv", &["id"]),
        Profile {
            delimiter: Some(';'),
            skip: Some(1),
            encoding: Some("windows-1254".into()),
            ..keyed("a.csv", &["id", "name"])
        },
        Profile {
            columns: Some(vec!["id".into(), "name".into()]),
            ..keyed("a.csv", &[])
        },
        keyed("a.tsv", &["id"]),
        keyed("a.jsonl", &["/id/0"]),
        keyed("a.json", &["id"]),
        Profile {
            within: Some("/items".into()),
            ..keyed("a.json", &[])
        },
        keyed("a.txt", &["line"]),
        keyed("a.yaml", &["id"]),
        keyed("a.xml", &["id"]),
    ]
});

fn seeds() -> Vec<Vec<u8>> {
    let table = "\u{feff}id,name\r\n1,\"a,\"\"b\"\"\n\"\r\n\r\n2,göl\n2,";
    let utf16: Vec<u8> = table.encode_utf16().flat_map(u16::to_le_bytes).collect();
    vec![
        seed(0, table),
        seed(0, utf16),
        seed(1, b"Title\nid;name\n1;g\xf6l\n2;\"a;b\"\n"),
        seed(2, "1,a\n".repeat(70)),
        seed(3, "id\tname\n1\t\"a\r2\tb\n"),
        seed(4, "{\"id\":[1],\"a\":null}\n\n{\"id\":[\"\\u00f6\"]}"),
        seed(5, r#"[{"id":1.0e1,"a":{"b":"]\""}}, {"id":true}]"#),
        seed(6, r#"{"a":[{}],"items":[1,"x",{"b":[]}],"z":0}"#),
        seed(7, "one\r\n\ntwo\rone"),
        seed(8, "id: &a 1\nb: [*a]\n...\n---\n# c\nid: 2\nt: |\n  x\n"),
        seed(9, "<a><b id='1'>x<c id=\"&lt;\"/></b><!-- d --></a>"),
    ]
}

libfuzzer_sys::fuzz_target!(
    init: menba_fuzz::write_seeds("record_index", seeds()),
    |input: &[u8]| check(&*PROFILES, input)
);
