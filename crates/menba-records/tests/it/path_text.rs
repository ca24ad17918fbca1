use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use menba_records::{path_from_text, path_to_text};
use rand::prelude::*;

#[test]
fn only_bytes_that_are_not_text_are_escaped() {
    assert_eq!(path_to_text(Path::new("ş/a b%.csv")), "ş/a b%.csv");
    assert_eq!(
        path_to_text(Path::new(OsStr::from_bytes(b"\xfe.csv"))),
        "\u{fffd}FE.csv"
    );
}

#[test]
fn every_name_comes_back() {
    let mut random = StdRng::seed_from_u64(1);
    let pieces: [&[u8]; 8] = [
        b"/",
        b"FE",
        b"2F",
        b"\xfe",
        b"\xef",
        b"\xbf\xbd",
        "\u{fffd}".as_bytes(),
        "ş".as_bytes(),
    ];
    for _ in 0..2000 {
        let name: Vec<u8> = (0..6)
            .flat_map(|_| pieces.choose(&mut random).unwrap().to_vec())
            .collect();
        let name = OsStr::from_bytes(&name);
        assert_eq!(
            path_from_text(&path_to_text(Path::new(name))).as_os_str(),
            name
        );
    }
}

#[test]
fn an_escape_cannot_hide_a_dot_or_a_slash() {
    let text = "\u{fffd}2E\u{fffd}2E\u{fffd}2Fa\u{fffd}";
    assert_eq!(path_from_text(text), Path::new(text));
}
