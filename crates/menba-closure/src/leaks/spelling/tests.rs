//! The encodings and digests here come from Python's standard library.

use super::*;

#[track_caller]
fn check(value: &str, leaks: &[&str], near_misses: &[&str]) {
    let mut values = Values::default();
    values.insert(value.as_bytes());
    let finder = Finder::new(values);
    for text in leaks {
        assert!(finder.finds_any(text), "missed in {text:?}");
    }
    for text in near_misses {
        assert!(!finder.finds_any(text), "found in {text:?}");
    }
}

#[test]
fn case_accents_and_punctuation_hide_nothing() {
    check(
        "Şule.Öz@Example.org",
        &[
            "ŞULE.ÖZ@EXAMPLE.ORG",
            "write to şule.öz@example.org.",
            "suleozexampleorg",
            "Şule.Öz\tExample.org",
            "mailSuleOzExampleOrg",
        ],
        &[
            "şule.öz@example.com",
            "xşule.öz@example.org",
            "şule x öz@example.org",
        ],
    );
}

#[test]
fn capitals_that_do_not_map_one_to_one_are_folded() {
    check(
        "Işık Straße",
        &["IŞIK STRASSE", "işik strasse"],
        &["Işık Strasser"],
    );
}

#[test]
fn a_short_name_is_found_only_as_whole_words() {
    check(
        "Ann Lee",
        &[
            "ann lee",
            "ANN\tLEE",
            "(annlee)",
            "ann_lee",
            "Joann Ann Leeds",
        ],
        &["Joann Leeds", "ann leeds", "ann\nlee", "xAnnLee"],
    );
}

#[test]
fn a_short_word_is_not_put_together_from_others() {
    check("Theresa", &["THERESA", "the\tresa"], &["there's a way"]);
}

#[test]
fn long_text_is_found_across_lines() {
    check(
        "allergic to penicillin since May",
        &["allergic to\n  penicillin since\n  may"],
        &["allergic to penicillin since June"],
    );
}

#[test]
fn scripts_without_spaces_have_words_anywhere() {
    check(
        "東京都港区芝公園 4",
        &["住所は東京都港区芝公園４です"],
        &["東京都港区芝公園45"],
    );
}

#[test]
fn a_number_is_found_with_other_separators() {
    check(
        "(415) 555-0123",
        &[
            "4155550123",
            "415.555.0123",
            "415\t5550123",
            "+14155550123",
            "04155550123",
            "4155550123.0",
            "tel4155550123",
        ],
        &[
            "41.55550123",
            "0.4155550123",
            "94155550123",
            "41555501234",
            "415\n5550123",
        ],
    );
}

#[test]
fn six_digits_are_found_only_as_they_are() {
    check(
        "123456",
        &["id 123456"],
        &["123,456", "12:34:56", "123\t456"],
    );
}

#[test]
fn escapes_and_markup_hide_nothing() {
    check(
        "Şule.Öz@Example.org",
        &[
            "%C5%9Eule.%C3%96z%40Example.org",
            "%25C5%259Eule.%25C3%2596z%2540Example.org",
            "\"\\u015eule.\\u00d6z@Example.org\"",
            "\"\\\"\\\\u015eule.\\\\u00d6z@Example.org\\\"\"",
            "&#350;ule.&#214;z@Example.org",
            "&#x15e;ule.&Ouml;z&commat;Example.org",
            "b'\\xc5\\x9eule.\\xc3\\x96z@Example.org'",
            "<a>Şule.Öz</a>\n  <b c='d'>Example.org</b>",
            "{\"user\": \"Şule.Öz\",\n \"host\": \"Example.org\"}",
        ],
        &[
            "%C5%9Eule.%C3%96z%40Example.net",
            "100% &c; <\\u12 \\ud83d\\u0041 \"a\\",
        ],
    );
}

#[test]
fn a_surrogate_pair_is_one_character() {
    check(
        "𠮷田𠮷田𠮷田",
        &["\"\\ud842\\udfb7\\u7530\\ud842\\udfb7\\u7530\\ud842\\udfb7\\u7530\""],
        &["\"\\ud842\\udfb7\\u7530\\ud842\\udfb7\\u7530\\ud842\\udfb7\""],
    );
}

#[test]
fn base64_and_hexadecimal_hide_nothing() {
    check(
        "Şule.Öz@Example.org",
        &[
            "xZ51bGUuw5Z6QEV4YW1wbGUub3Jn",
            "/u/xZ51bGUuw5Z6QEV4YW1wbGUub3Jn",
            "/wB0bzrFnnVsZS7DlnpAZXhhbXBsZS5vcmc=",
            "LS0tLS0tLS0tLS0tLS0tLS0tLS0tLS0tLS0tLS0tLS0tLS0tLS0tLS0tLS0tLS0tLS3FnnVsZS7D\nlnpARXhhbXBsZS5vcmc=\n",
            "xZ51bGUuw5Z6QEV4YW1wbGUub3Jn",
            "c59e756c652ec3967a404578616d706c652e6f7267",
            "0xAC59E756C652EC3967A404578616D706C652E6F7267",
            "YzU5ZTc1NmM2NTJlYzM5NjdhNDA0NTc4NjE2ZDcwNmM2NTJlNmY3MjY3",
        ],
        &[
            "xZ51bGUuw5Z6QEV4YW1wbGUubmV0",
            "c59e756c652ec3967a404578616d706c652e6f72",
        ],
    );
}

#[test]
fn a_hash_with_no_secret_hides_nothing() {
    check(
        "Şule.Öz@Example.org",
        &[
            "1e3960d2a93e0c2123ba5299306f1df5",
            "FD9274FB432A6E1323F0F05977974C5E558BCE39",
            "id88f69d6cef0b06014affeb63863b2db723126f46631ee87a81df72d6239d603d",
            "0a99b60f8bcf51bd669067f1b63bf647  -",
            "user_6dfeee58a2a2",
            "88f69d6cef0b06014affeb63863b2db7",
            "iPadbO8LBgFK/+tjhjsttyMSb0ZjHuh6gd9y1iOdYD0=",
        ],
        &[
            "ca392f86c16e21496a646de6e1ce4d0bbf0fd3b2b5a881529e978d83d869418b",
            "9afd1b89b339b44d06918a54c98ff989",
            "88f69d6",
        ],
    );
}

#[test]
fn a_number_is_hashed_without_its_separators() {
    check(
        "(415) 555-0123",
        &["37e8ff4ed15a35b23b5f14ba0952a6dd00f93cd415ea77973a9058a56e24617c"],
        &["e61e9d1a88382450d3afe4ef8e7d4565d6d6c2987fcd96e6fdfca6fcfb261bf7"],
    );
}

#[test]
fn a_short_respelled_value_is_not_taken_from_binary_data() {
    let mut values = Values::default();
    values.insert(b"Marina");
    let finder = Finder::new(values);
    let count = |text: &[u8]| {
        let mut count = 0;
        finder.search(text, &mut |_| count += 1);
        count
    };
    assert_eq!(count(b"\xff mARInA \xfe"), 0);
    assert_eq!(count(b"\xff Marina \xfe"), 1);
    assert_eq!(count(b"M\0a\0r\0i\0n\0a\0"), 1);
}
