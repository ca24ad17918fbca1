use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::*;

fn ssh_keygen(folder: &Path, arguments: &[&str], input: Option<&str>) -> Output {
    let stdin = input.map_or(Stdio::null(), |name| {
        File::open(folder.join(name)).unwrap().into()
    });
    let mut command = Command::new("ssh-keygen");
    command.current_dir(folder).args(arguments).stdin(stdin);
    command.output().expect("ssh-keygen is installed")
}

#[test]
fn openssh_accepts_our_signatures_and_no_other_message() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let key = SigningKey::generate().unwrap();
    let signers = format!("maintainer {}\n", key.public_key());
    fs::write(folder.join("signers"), signers).unwrap();
    fs::write(
        folder.join("sig"),
        key.sign(MANIFEST_NAMESPACE, b"signed").unwrap(),
    )
    .unwrap();
    let arguments = "-Y verify -f signers -I maintainer -n menba -s sig";
    let arguments: Vec<&str> = arguments.split(' ').collect();
    for (message, accepted) in [("signed", true), ("other", false)] {
        fs::write(folder.join("message"), message).unwrap();
        let output = ssh_keygen(folder, &arguments, Some("message"));
        assert_eq!(output.status.success(), accepted, "{output:?}");
    }
}

#[test]
fn we_read_keys_and_signatures_of_openssh() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let read = |name: &str| fs::read(folder.join(name)).unwrap();
    ssh_keygen(folder, &["-t", "ed25519", "-N", "", "-f", "key"], None);
    fs::write(folder.join("text"), "signed").unwrap();
    let sign = ["-Y", "sign", "-n", "menba", "-f", "key", "text"];
    ssh_keygen(folder, &sign, None);

    let key = SigningKey::from_openssh(&read("key")).unwrap().public_key();
    assert_eq!(verify("menba", b"signed", &read("text.sig")).unwrap(), key);
    assert!(Trust::read(&folder.join("key.pub")).unwrap().contains(&key));
    let listed = ssh_keygen(folder, &["-l", "-f", "key.pub"], None).stdout;
    assert!(String::from_utf8_lossy(&listed).contains(&key.fingerprint()));

    let locked = ["-t", "ed25519", "-a", "1", "-N", "phrase", "-f", "locked"];
    ssh_keygen(folder, &locked, None);
    let error = SigningKey::from_openssh(&read("locked")).unwrap_err();
    assert!(error.message().contains("passphrase"), "{error}");
    ssh_keygen(folder, &["-t", "ecdsa", "-N", "", "-f", "other"], None);
    let error = SigningKey::from_openssh(&read("other")).unwrap_err();
    assert!(error.message().contains("not Ed25519"), "{error}");
    assert!(SigningKey::from_openssh(&read("key.pub")).is_err());
}

#[test]
fn a_signature_holds_for_one_message_in_one_namespace() {
    let key = SigningKey::generate().unwrap();
    let key = SigningKey::from_openssh(key.to_openssh().as_bytes()).unwrap();
    let signature = key.sign("menba", b"signed").unwrap();
    assert!(verify("menba", b"signed", signature.as_bytes()).is_ok());
    assert!(verify("menba", b"signed!", signature.as_bytes()).is_err());
    assert!(verify("git", b"signed", signature.as_bytes()).is_err());
    assert!(verify("menba", b"signed", &signature.as_bytes()[..90]).is_err());
}

#[test]
fn trust_files_take_bare_keys_and_allowed_signers() {
    let [a, b, c, d] = [(); 4].map(|()| SigningKey::generate().unwrap().public_key());
    let text = format!(
        "\u{feff}# keys\r\n{a} a comment\r\n\r\nreviewer-a {b}\n\
         x namespaces=\"git,menba\" {c}\nx namespaces=\"git\" {d}\nx ssh-rsa AAAAB3\n"
    );
    let trust = Trust::parse(&text).unwrap();
    assert_eq!(trust.keys(), [a, b, c]);
    assert_eq!(
        trust.objection(&d),
        Some("line 6: its `namespaces` leave out `menba`")
    );
    assert!(Trust::parse("").is_err());
}

/// Whether the file allows the key for `m`. `NEAR` is an hour ago, and `SOON` is in an hour.
const SIGNERS: &str = r#"
    yes | m KEY
    yes | other,m KEY a comment, with namespaces="git"
    yes | "a b,m" KEY
    yes | * KEY
    yes | *,!other KEY
    no  | !m KEY
    no  | m,!m KEY
    no  | # m KEY
    no  | @revoked KEY
    no  | @revoked m KEY
    no  | @cert-authority m KEY
    no  | cert-authority KEY
    no  | m cert-authority KEY
    no  | namespaces="git" KEY
    no  | valid-before="20200101" KEY
    yes | m namespaces="menba" KEY
    yes | m NameSpaces="git,menba" KEY
    yes | m namespaces="a b,men*" KEY
    yes | m namespaces="m?nba,!git" KEY
    no  | m namespaces="m.nba" KEY
    no  | m namespaces="[m]enba" KEY
    no  | m namespaces="MENBA" KEY
    no  | m namespaces="git, menba" KEY
    no  | m namespaces="*,!menba" KEY
    no  | m namespaces="!git" KEY
    no  | m namespaces="" KEY
    no  | m namespaces=menba KEY
    no  | m namespaces="menba KEY
    no  | m namespaces="menba", KEY
    no  | m namespaces="menba",namespaces="menba" KEY
    no  | m namespaces="menba" valid-after="20200101" KEY
    no  | m no-touch-required KEY
    yes | m valid-after="20200101" KEY
    yes | m valid-after="202001011200Z",valid-before="22000101120000",namespaces="menba" KEY
    no  | m valid-before="20200101" KEY
    no  | m valid-after="22000101" KEY
    no  | m valid-after="2020-01-01" KEY
    no  | m valid-after="20201301" KEY
    yes | m valid-after="NEARZ",valid-before="SOONZ" KEY
    no  | m valid-before="NEARZ" KEY
    no  | m valid-after="SOONZ" KEY
    yes | m valid-before="20200101" KEY;m KEY
    yes | not a line;m ssh-ed25519 AAAA;m KEY"#;

#[test]
fn allowed_signers_are_read_as_openssh_reads_them() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let key = SigningKey::generate().unwrap();
    fs::write(folder.join("message"), "signed").unwrap();
    fs::write(
        folder.join("sig"),
        key.sign(MANIFEST_NAMESPACE, b"signed").unwrap(),
    )
    .unwrap();
    let arguments = "-Y verify -f signers -I m -n menba -s sig";
    let arguments: Vec<&str> = arguments.split(' ').collect();
    let in_hours = |hours| {
        let time = chrono::Utc::now() + chrono::TimeDelta::hours(hours);
        time.format("%Y%m%d%H%M%S").to_string()
    };
    let key = key.public_key();
    for case in SIGNERS.trim().lines() {
        let (verdict, text) = case.split_once(" | ").unwrap();
        let text = text
            .replace("NEAR", &in_hours(-1))
            .replace("SOON", &in_hours(1));
        let text = text.replace(';', "\n").replace("KEY", &key.to_string()) + "\n";
        fs::write(folder.join("signers"), &text).unwrap();
        let theirs = ssh_keygen(folder, &arguments, Some("message")).status;
        let ours = Trust::parse(&text).is_ok_and(|trust| trust.contains(&key));
        let allowed = verdict.trim() == "yes";
        assert_eq!((ours, theirs.success()), (allowed, allowed), "{case}");
    }
}

#[test]
fn a_revoked_key_is_allowed_by_no_line() {
    let [old, new] = [(); 2].map(|()| SigningKey::generate().unwrap().public_key());
    for revocation in ["@revoked", "@revoked *"] {
        let trust = Trust::parse(&format!("m {old}\n{old}\nm {new}\n{revocation} {old}")).unwrap();
        assert_eq!(trust.keys(), [new]);
        assert_eq!(trust.objection(&old), Some("line 4: the key is revoked"));
    }
    assert!(Trust::parse(&format!("m {old}\n@revoked ssh-ed25519 AAAA")).is_err());
}

#[test]
fn a_private_key_given_as_trust_is_not_repeated() {
    let private = SigningKey::generate().unwrap().to_openssh();
    let error = Trust::parse(&private).unwrap_err();
    assert_eq!(error.message(), "line 1: this is not an Ed25519 public key");
}
