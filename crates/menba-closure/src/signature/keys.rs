//! Ed25519 keys in OpenSSH form, and SSHSIG signatures that `ssh-keygen -Y verify` accepts.

#![warn(missing_docs)]

use std::fmt;
use std::str::FromStr;

use menba_model::{Code, Error, Result};
use ring::rand::{SystemRandom, generate};
use ring::signature::{ED25519, Ed25519KeyPair, UnparsedPublicKey};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use ssh_key::private::Ed25519Keypair;
use ssh_key::public::{Ed25519PublicKey, KeyData};
use ssh_key::{HashAlg, LineEnding, SshSig};

/// The SSHSIG namespace of a bundle's `manifest.json.sig`.
pub const MANIFEST_NAMESPACE: &str = "menba";

const MAKE_A_KEY: &str = "make a key with `ssh-keygen -t ed25519`";

/// A private key. It never shows itself in `Debug`.
pub struct SigningKey {
    secret: Secret,
    public: PublicKey,
}

/// Gives the Ed25519 signature of some bytes, for a key that is not at hand.
pub type Signer = Box<dyn Fn(&[u8]) -> Result<[u8; 64]> + Send + Sync>;

enum Secret {
    Held(Box<ssh_key::PrivateKey>),
    Elsewhere(Signer),
}

impl SigningKey {
    /// A new, random key.
    pub fn generate() -> Result<Self> {
        let seed = generate::<[u8; 32]>(&SystemRandom::new())
            .map_err(|_| Error::io("the operating system gives no random numbers"))?;
        let pair = Ed25519Keypair::from_seed(&seed.expose());
        Ok(Self {
            public: PublicKey(pair.public),
            secret: Secret::Held(Box::new(pair.into())),
        })
    }

    /// Reads an `OPENSSH PRIVATE KEY` that has no passphrase.
    pub fn from_openssh(text: &[u8]) -> Result<Self> {
        Self::holding(read_private(text)?)
    }

    /// Reads one that has a passphrase.
    pub fn unlock(text: &[u8], passphrase: &str) -> Result<Self> {
        Self::holding(read_private(text)?.decrypt(passphrase).map_err(|_| {
            Error::input(Code::BadKey, "the passphrase is wrong").with_hint("repeat the command")
        })?)
    }

    fn holding(private: ssh_key::PrivateKey) -> Result<Self> {
        if private.is_encrypted() {
            return Err(
                Error::input(Code::BadKey, "the key has a passphrase").with_hint(MAKE_A_KEY)
            );
        }
        Ok(Self {
            public: PublicKey::from_data(private.public_key().key_data())?,
            secret: Secret::Held(Box::new(private)),
        })
    }

    /// The public half, if the text is only that, or a private key that has a passphrase.
    pub fn public_half_only(text: &[u8]) -> Result<Option<PublicKey>> {
        if text.starts_with(b"ssh-") {
            return String::from_utf8_lossy(text).parse().map(Some);
        }
        let private = read_private(text)?;
        let public = PublicKey::from_data(private.public_key().key_data())?;
        Ok(private.is_encrypted().then_some(public))
    }

    /// A key for which `signer` is called at each signature, and not before.
    pub fn elsewhere(public: PublicKey, signer: Signer) -> Self {
        let secret = Secret::Elsewhere(signer);
        Self { secret, public }
    }

    /// In OpenSSH's format, with no passphrase. Empty for a key that is not at hand.
    pub fn to_openssh(&self) -> String {
        let Secret::Held(private) = &self.secret else {
            return String::new();
        };
        let text = private.to_openssh(LineEnding::LF);
        text.expect("an Ed25519 key has an encoding").to_string()
    }

    /// The half that readers are given.
    pub fn public_key(&self) -> PublicKey {
        self.public
    }

    /// The armoured signature. The same key and message always give the same one.
    ///
    /// # Panics
    /// If the namespace is empty.
    pub fn sign(&self, namespace: &str, message: &[u8]) -> Result<String> {
        let signed = SshSig::signed_data(namespace, HashAlg::Sha512, message);
        let signature = self.sign_bytes(&signed.expect("the namespace is not empty"))?;
        let armoured = ssh_key::Signature::new(ssh_key::Algorithm::Ed25519, signature)
            .and_then(|it| {
                SshSig::new(
                    KeyData::Ed25519(self.public.0),
                    namespace,
                    HashAlg::Sha512,
                    it,
                )
            })
            .and_then(|signature| signature.to_pem(LineEnding::LF));
        Ok(armoured.expect("an Ed25519 signature has an encoding"))
    }

    /// The bare Ed25519 signature.
    pub fn sign_bytes(&self, bytes: &[u8]) -> Result<[u8; 64]> {
        match &self.secret {
            Secret::Held(private) => {
                let pair = private.key_data().ed25519();
                let seed = pair.expect("only Ed25519 keys are read").private.to_bytes();
                let pair = Ed25519KeyPair::from_seed_unchecked(&seed);
                let signature = pair.expect("any 32 bytes are a seed").sign(bytes);
                Ok(*signature
                    .as_ref()
                    .as_array()
                    .expect("a signature has 64 bytes"))
            }
            Secret::Elsewhere(signer) => {
                let (signature, key) = (
                    signer(bytes)?,
                    UnparsedPublicKey::new(&ED25519, self.public.0.0),
                );
                key.verify(bytes, &signature)
                    .map(|()| signature)
                    .map_err(|_| {
                        Error::input(
                            Code::BadKey,
                            "the signature that was given is not this key's",
                        )
                        .with_hint("check SSH_AUTH_SOCK")
                    })
            }
        }
    }

    /// The Ed25519 signature of a DSSE envelope. What it signs starts with `DSSEv1`, so it can
    /// never pass for an SSHSIG.
    pub fn sign_dsse(&self, payload_type: &str, payload: &[u8]) -> Result<[u8; 64]> {
        let (type_length, length) = (payload_type.len(), payload.len());
        let head = format!("DSSEv1 {type_length} {payload_type} {length} ");
        self.sign_bytes(&[head.as_bytes(), payload].concat())
    }
}

fn read_private(text: &[u8]) -> Result<ssh_key::PrivateKey> {
    ssh_key::PrivateKey::from_openssh(text).map_err(|_| {
        Error::input(Code::BadKey, "this is not a private key in OpenSSH form")
            .with_hint(MAKE_A_KEY)
    })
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

    /// As the SSH protocols encode it.
    pub fn to_wire(self) -> Vec<u8> {
        self.as_openssh()
            .to_bytes()
            .expect("an Ed25519 key has an encoding")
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

pub(super) fn not_a_public_key() -> Error {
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
