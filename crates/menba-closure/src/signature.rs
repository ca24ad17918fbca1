//! Ed25519 keys in OpenSSH form, and SSHSIG signatures that `ssh-keygen -Y verify` accepts.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use menba_model::{Code, Error, IoContext, Result};
use ring::rand::{SystemRandom, generate};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use ssh_key::private::Ed25519Keypair;
use ssh_key::public::{Ed25519PublicKey, KeyData};
use ssh_key::{HashAlg, LineEnding, SshSig};

/// The SSHSIG namespace of a bundle's `manifest.json.sig`.
pub const MANIFEST_NAMESPACE: &str = "menba";

const ALGORITHM: &str = "ssh-ed25519";
const MAKE_A_KEY: &str = "make a key with `ssh-keygen -t ed25519 -N ''`";

/// A private key. It never shows itself in `Debug`.
pub struct SigningKey {
    private: ssh_key::PrivateKey,
    public: PublicKey,
}

impl SigningKey {
    pub fn generate() -> Result<Self> {
        let seed = generate::<[u8; 32]>(&SystemRandom::new())
            .map_err(|_| Error::io("the operating system gives no random numbers"))?;
        let pair = Ed25519Keypair::from_seed(&seed.expose());
        Ok(Self {
            public: PublicKey(pair.public),
            private: pair.into(),
        })
    }

    /// Reads an `OPENSSH PRIVATE KEY` that has no passphrase.
    pub fn from_openssh(text: &[u8]) -> Result<Self> {
        let bad = |message: &str| Error::input(Code::BadKey, message).with_hint(MAKE_A_KEY);
        let private = ssh_key::PrivateKey::from_openssh(text)
            .map_err(|_| bad("this is not a private key in OpenSSH form"))?;
        let public = PublicKey::from_data(private.public_key().key_data())?;
        if private.is_encrypted() {
            return Err(bad("the key has a passphrase, and menba asks for none"));
        }
        Ok(Self { private, public })
    }

    pub fn to_openssh(&self) -> String {
        let text = self.private.to_openssh(LineEnding::LF);
        text.expect("an Ed25519 key has an encoding").to_string()
    }

    pub fn public_key(&self) -> PublicKey {
        self.public
    }

    /// The armoured signature. The same key and message always give the same one.
    ///
    /// # Panics
    /// If the namespace is empty.
    pub fn sign(&self, namespace: &str, message: &[u8]) -> String {
        self.private
            .sign(namespace, HashAlg::Sha512, message)
            .and_then(|signature| signature.to_pem(LineEnding::LF))
            .expect("a decrypted Ed25519 key signs any message in a namespace")
    }

    /// The Ed25519 signature of a DSSE envelope. What it signs starts with `DSSEv1`, so it can
    /// never pass for an SSHSIG.
    pub fn sign_dsse(&self, payload_type: &str, payload: &[u8]) -> Vec<u8> {
        let (type_length, length) = (payload_type.len(), payload.len());
        let head = format!("DSSEv1 {type_length} {payload_type} {length} ");
        let pair = self.private.key_data().ed25519();
        let seed = pair.expect("only Ed25519 keys are read").private.to_bytes();
        let pair = ring::signature::Ed25519KeyPair::from_seed_unchecked(&seed);
        let pair = pair.expect("any 32 bytes are a seed");
        pair.sign(&[head.as_bytes(), payload].concat())
            .as_ref()
            .into()
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SigningKey({})", self.public.fingerprint())
    }
}

/// A public key. Its text form is `ssh-ed25519 BASE64`, with no comment.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PublicKey(Ed25519PublicKey);

impl PublicKey {
    fn from_data(data: &KeyData) -> Result<Self> {
        data.ed25519().copied().map(Self).ok_or_else(|| {
            let message = format!("the key is `{}`, not Ed25519", data.algorithm());
            Error::input(Code::BadKey, message).with_hint(MAKE_A_KEY)
        })
    }

    fn as_openssh(self) -> ssh_key::PublicKey {
        KeyData::Ed25519(self.0).into()
    }

    /// `SHA256:...`, as `ssh-keygen -l` prints it.
    pub fn fingerprint(&self) -> String {
        self.as_openssh().fingerprint(HashAlg::Sha256).to_string()
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.as_openssh().to_openssh().map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for PublicKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // The text is not repeated: it may be a private key, given by mistake.
        let key = ssh_key::PublicKey::from_openssh(text.trim()).map_err(|_| not_a_public_key())?;
        Self::from_data(key.key_data())
    }
}

fn not_a_public_key() -> Error {
    Error::input(Code::BadKey, "this is not an Ed25519 public key")
        .with_hint("a public key is a line `ssh-ed25519 AAAA...`, as `menba key` prints it")
}

impl Serialize for PublicKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for PublicKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}

/// Checks an armoured signature over `message`, and gives the key that made it.
///
/// Anyone can sign anything: the caller decides whether that key is trusted.
pub fn verify(namespace: &str, message: &[u8], signature: &[u8]) -> Result<PublicKey> {
    let bad = |message: String| Error::refused(Code::BadSignature, message);
    let signature =
        SshSig::from_pem(signature).map_err(|_| bad("this is not an SSH signature".into()))?;
    let signer = PublicKey::from_data(signature.public_key())
        .map_err(|cause| bad(cause.message().into()))?;
    if signature.namespace() != namespace {
        return Err(bad(format!(
            "the signature is not in the namespace `{namespace}`"
        )));
    }
    signer
        .as_openssh()
        .verify(namespace, message, &signature)
        .map_err(|_| bad("the signature does not match what it signs".into()))?;
    Ok(signer)
}

/// The keys that a reader accepts as signers of a manifest.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trust(Vec<PublicKey>);

impl Trust {
    pub fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path).cannot("read", path)?;
        Self::parse(&text).map_err(|error| error.at(format_args!("`{}`", path.display())))
    }

    /// Reads public keys, one a line, bare or as in `ssh-keygen`'s `allowed_signers`.
    ///
    /// Keys of other algorithms, and keys whose `namespaces` leave out `menba`, cannot sign a
    /// manifest and are passed over. Any other option is refused, since it would be ignored.
    pub fn parse(text: &str) -> Result<Self> {
        let mut keys = Vec::new();
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let line = line.trim();
            if !line.is_empty() && !line.starts_with('#') {
                keys.extend(signer_on(line).map_err(|error| error.at(format!("line {number}")))?);
            }
        }
        if keys.is_empty() {
            return Err(
                Error::input(Code::BadKey, "no Ed25519 key here may sign for menba")
                    .with_hint("the publisher prints their key with `menba key`"),
            );
        }
        Ok(Self(keys))
    }

    pub fn contains(&self, key: &PublicKey) -> bool {
        self.0.contains(key)
    }

    pub fn keys(&self) -> &[PublicKey] {
        &self.0
    }
}

impl From<PublicKey> for Trust {
    fn from(key: PublicKey) -> Self {
        Self(vec![key])
    }
}

/// The key on a line `[PRINCIPALS [OPTIONS]] ALGORITHM BASE64 [COMMENT]`, if it may sign for menba.
fn signer_on(line: &str) -> Result<Option<PublicKey>> {
    let words: Vec<&str> = line.split_whitespace().collect();
    // Every OpenSSH key starts with the length of its algorithm's name, which is `AAAA` in Base64.
    let is_key = |pair: &[&str]| pair[0].contains('-') && pair[1].starts_with("AAAA");
    let start = words.windows(2).position(is_key);
    let start = start.ok_or_else(not_a_public_key)?;
    if words[start] != ALGORITHM {
        return Ok(None);
    }
    let key = words[start..start + 2].join(" ").parse()?;
    let options = words[start.min(1)..start].join(" ").to_ascii_lowercase();
    if options.is_empty() {
        return Ok(Some(key));
    }
    let namespaces = options
        .strip_prefix("namespaces=\"")
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|list| *list == "*" || !list.contains(['"', '!', '*', '?']))
        .ok_or_else(|| {
            Error::input(Code::BadKey, "menba cannot enforce this line's options")
                .with_hint("keep only `namespaces=\"menba\"`, or give the bare key")
        })?;
    let allowed = |namespace: &str| namespace == MANIFEST_NAMESPACE || namespace == "*";
    Ok(namespaces.split(',').any(allowed).then_some(key))
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};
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
        fs::write(folder.join("sig"), key.sign(MANIFEST_NAMESPACE, b"signed")).unwrap();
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
        let signature = key.sign("menba", b"signed");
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
        assert_eq!(Trust::parse(&text).unwrap().keys(), [a, b, c]);
        for refused in [
            format!("x valid-before=\"20200101\" {a}"),
            format!("x cert-authority {a}"),
            format!("x namespaces=\"*,!menba\" {a}"),
            format!("x namespaces=\"git\" {a}"),
            format!("{a}\nssh-ed25519 AAAA"),
            String::new(),
        ] {
            assert!(Trust::parse(&refused).is_err(), "{refused}");
        }
    }

    #[test]
    fn a_private_key_given_as_trust_is_not_repeated() {
        let private = SigningKey::generate().unwrap().to_openssh();
        let error = Trust::parse(&private).unwrap_err();
        assert_eq!(error.message(), "line 1: this is not an Ed25519 public key");
    }
}
