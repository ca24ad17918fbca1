//! The keys that a reader accepts as signers of a manifest.

#![warn(missing_docs)]

use std::path::Path;

use menba_model::{Code, Error, IoContext, Result};

use super::allowed_signers::{REVOKED, Ruling, ruling};
use super::keys::{PublicKey, not_a_public_key};

/// The keys that a reader accepts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trust {
    allowed: Vec<PublicKey>,
    /// Keys that the file names and does not allow, each with its line and the reason.
    refused: Vec<(PublicKey, String)>,
}

impl Trust {
    /// Reads a file of public keys, or of allowed signers.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).cannot("read", path)?;
        Self::parse(&String::from_utf8_lossy(&bytes))
            .map_err(|error| error.at(format_args!("`{}`", path.display())))
    }

    /// Reads public keys, one a line, bare or as in `ssh-keygen`'s `allowed_signers`.
    ///
    /// Validity is judged at the present time. A line that cannot be read allows nothing, and a
    /// key that is `@revoked` on one line is allowed by none. It is an error if no key is allowed.
    pub fn parse(text: &str) -> Result<Self> {
        let now = chrono::Utc::now().timestamp();
        let (mut allowed, mut refused, mut revoked) = (Vec::new(), Vec::new(), Vec::new());
        let mut unreadable = None;
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let place = format!("line {number}");
            match ruling(line, now) {
                Ruling::Allowed(key) if !allowed.contains(&key) => allowed.push(key),
                Ruling::Refused(key, reason) => refused.push((key, format!("{place}: {reason}"))),
                Ruling::Revoked(key) => revoked.push((key, format!("{place}: the key is revoked"))),
                // To pass over it would be to trust the key that it was meant to revoke.
                Ruling::Unreadable if line.trim_start().starts_with(REVOKED) => {
                    return Err(not_a_public_key().at(place));
                }
                Ruling::Unreadable => _ = unreadable.get_or_insert(place),
                Ruling::Allowed(_) | Ruling::Nothing => {}
            }
        }
        allowed.retain(|key| revoked.iter().all(|(revoked, _)| revoked != key));
        let refused = [revoked, refused].concat();
        if !allowed.is_empty() {
            return Ok(Self { allowed, refused });
        }
        let none = "no Ed25519 key here may sign for menba";
        Err(match (refused.first(), unreadable) {
            (Some((_, reason)), _) => Error::input(Code::BadKey, format!("{none}: {reason}"))
                .with_hint("a line is `NAME [OPTIONS] KEY`; ask the publisher for a current key"),
            (None, Some(place)) => not_a_public_key().at(place),
            (None, None) => Error::input(Code::BadKey, none)
                .with_hint("the publisher prints their key with `menba key`"),
        })
    }

    /// Whether the key is accepted.
    pub fn contains(&self, key: &PublicKey) -> bool {
        self.allowed.contains(key)
    }

    /// Every key that is accepted.
    pub fn keys(&self) -> &[PublicKey] {
        &self.allowed
    }

    /// Why a key that the file names is not allowed.
    pub(crate) fn objection(&self, key: &PublicKey) -> Option<&str> {
        let found = self.refused.iter().find(|(refused, _)| refused == key);
        found.map(|(_, reason)| reason.as_str())
    }
}

impl From<PublicKey> for Trust {
    fn from(key: PublicKey) -> Self {
        Self {
            allowed: vec![key],
            refused: Vec::new(),
        }
    }
}
