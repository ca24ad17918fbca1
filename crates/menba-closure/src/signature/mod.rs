//! Ed25519 keys in OpenSSH form, SSHSIG signatures that `ssh-keygen -Y verify` accepts, and trust.

mod allowed_signers;
mod keys;
#[cfg(test)]
mod tests;
mod trust;

pub use keys::{MANIFEST_NAMESPACE, PublicKey, Signer, SigningKey, verify};
pub use trust::Trust;
