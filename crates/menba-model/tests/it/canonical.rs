use menba_model::{Code, Digest, MerkleTree, canonical};
use menba_testing::{shared, shared_test};
use serde_json::{Value, json};

/// The input and the output of one RFC 8785 vector.
fn vector(name: &str) -> [String; 2] {
    let folder = shared!("data/standards/rfc8785");
    let read = |side| {
        std::fs::read_to_string(folder.join(format!("{side}/{name}.json")))
            .expect("a vector has both sides")
    };
    ["input", "output"].map(read)
}

fn canonicalize(text: &str) -> menba_model::Result<String> {
    canonical::parse::<Value>(text.as_bytes()).map(|value| canonical::to_string(&value))
}

#[shared_test]
fn rfc_8785_vectors_without_floats_or_astral_keys_agree() {
    for [input, output] in ["arrays", "french", "unicode"].map(vector) {
        assert_eq!(canonicalize(&input).unwrap(), output);
    }
}

#[shared_test]
fn rfc_8785_vectors_with_floats_are_refused_and_agree_otherwise() {
    let [input, output] = vector("structures");
    assert!(
        canonicalize(&input)
            .unwrap_err()
            .message()
            .contains("floating point")
    );
    assert_eq!(canonicalize(&input.replace("56.0", "56")).unwrap(), output);

    let [input, output] = vector("values");
    assert!(
        canonicalize(&input)
            .unwrap_err()
            .message()
            .contains("floating point")
    );
    let mut value: Value = serde_json::from_str(&input).unwrap();
    value["numbers"] = json!([]);
    let without_numbers = output.replace("333333333.3333333,1e+30,4.5,0.002,1e-27", "");
    assert_eq!(canonical::to_string(&value), without_numbers);
}

#[shared_test]
fn keys_are_in_code_point_order_where_rfc_8785_has_utf_16_order() {
    let [input, output] = vector("weird");
    let (astral, hebrew) = (
        "\"\u{1f602}\":\"Smiley\"",
        "\"\u{fb33}\":\"Hebrew Letter Dalet With Dagesh\"",
    );
    let swapped = output.replace(&format!("{astral},{hebrew}"), &format!("{hebrew},{astral}"));
    assert_ne!(swapped, output);
    assert_eq!(canonicalize(&input).unwrap(), swapped);
}

#[test]
fn json_with_no_canonical_form_is_refused() {
    let deep = "[".repeat(129) + &"]".repeat(129);
    let texts = [
        r#"{"a":{"b":1,"\u0062":1}}"#,
        "1e2",
        "-0",
        "18446744073709551616",
        r#""\ud800""#,
        "1 2",
        "",
        &deep,
    ];
    for text in texts {
        assert_eq!(
            canonicalize(text).unwrap_err().code(),
            Code::BadJson,
            "{text}"
        );
    }
    let extremes = "[-9223372036854775808,18446744073709551615]";
    assert_eq!(canonicalize(extremes).unwrap(), extremes);
}

#[test]
fn a_root_is_the_digest_of_its_envelope() {
    let envelope = br#"{"payload":{"a":[],"b":1},"profile":"p"}"#;
    assert_eq!(
        canonical::root("p", &json!({"b": 1, "a": []})),
        Digest::of(envelope)
    );
    let tree = MerkleTree::root_of(["\"x\"", "2"]);
    let envelope = format!(r#"{{"payload":{{"count":2,"tree":"{tree}"}},"profile":"p"}}"#);
    assert_eq!(
        canonical::inventory_root("p", [json!("x"), json!(2)]),
        Digest::of(envelope.as_bytes())
    );
}
