use std::io::Write;

use menba_model::{Code, Digest, Hasher, Id};

const SHA256_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

#[test]
fn a_digest_has_one_spelling() {
    let mut hasher = Hasher::new();
    hasher.update(b"a");
    hasher.write_all(b"bc").unwrap();
    let digest = hasher.finish();
    assert_eq!(digest.to_string(), SHA256_OF_ABC);
    assert_eq!(SHA256_OF_ABC.parse::<Digest>().unwrap(), Digest::of(b"abc"));
    assert_eq!(serde_json::to_value(digest).unwrap(), SHA256_OF_ABC);
    for text in [
        &SHA256_OF_ABC.to_uppercase(),
        &SHA256_OF_ABC[1..],
        &"ş".repeat(32),
        "",
    ] {
        assert_eq!(text.parse::<Digest>().unwrap_err().code(), Code::BadDigest);
        assert!(serde_json::from_value::<Digest>(text.into()).is_err());
    }
}

/// Published ids depend on these. The values are from Python's `uuid.uuid5`.
#[test]
fn entity_ids_never_change() {
    assert_eq!(
        Id::of_entity("p", "e", &["İ", "2"]).to_string(),
        "3a969286-6967-5c62-96a8-8666428f41d8"
    );
    assert_eq!(
        Id::of_keyless_entity("p", "e", Digest::of(b"abc")).to_string(),
        "5ef65dec-4f33-5296-aec6-048656faabe7"
    );
}

#[test]
fn the_parts_of_an_identity_do_not_run_together() {
    let id = Id::of_entity("p", "e", &["a", "b"]);
    for other in [
        Id::of_entity("p", "e", &["ab"]),
        Id::of_entity("p", "e", &["b", "a"]),
        Id::of_entity("pe", "", &["a", "b"]),
    ] {
        assert_ne!(id, other);
    }
}

#[test]
fn a_fresh_id_is_new_and_reads_back() {
    let id = Id::fresh();
    assert_ne!(id, Id::fresh());
    assert_eq!(id.to_string().parse::<Id>().unwrap(), id);
    assert_eq!("latest".parse::<Id>().unwrap_err().code(), Code::BadId);
}
