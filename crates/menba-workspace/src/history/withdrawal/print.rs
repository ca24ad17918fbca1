//! Keyed fingerprints.

use menba_model::{Digest, LedgerId, Result, canonical};
use menba_records::{Format, Scanned};
use ring::hmac;
use serde::{Deserialize, Serialize};

/// The first half of an HMAC-SHA-256.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Print(pub [u8; 16]);

impl From<Print> for String {
    fn from(print: Print) -> Self {
        hex::encode(print.0)
    }
}

impl TryFrom<String> for Print {
    type Error = hex::FromHexError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        hex::FromHex::from_hex(text).map(Self)
    }
}

/// Equal bytes in two roles have different prints.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Key = 1,
    Record = 2,
    Bytes = 3,
    Value = 4,
    Operand = 5,
}

/// Later withdrawals reuse it, so that a record is hashed once for all of them.
pub(crate) fn first_salt(ledger: LedgerId) -> Digest {
    canonical::root("menba-withdrawal-salt-v1", &ledger)
}

#[derive(Clone)]
pub(crate) struct Printer {
    key: hmac::Key,
    message: Vec<u8>,
}

impl Printer {
    pub fn new(salt: Digest) -> Self {
        Self {
            key: hmac::Key::new(hmac::HMAC_SHA256, salt.as_bytes()),
            message: Vec::new(),
        }
    }

    /// No text holds the byte that ends a part.
    pub fn of<'a>(&mut self, role: Role, parts: impl IntoIterator<Item = &'a [u8]>) -> Print {
        self.begin(role);
        parts.into_iter().for_each(|part| self.add(part));
        self.finish()
    }

    pub fn of_key(&mut self, key: &[String]) -> Print {
        self.of(Role::Key, key.iter().map(String::as_bytes))
    }

    /// Of the record's names and values, so that neither quoting nor the format tells.
    pub fn of_record(&mut self, format: Format, record: &Scanned<'_>) -> Result<Print> {
        if matches!(
            format,
            Format::Conllu | Format::Xml | Format::Files | Format::Opaque
        ) {
            // Their fields are not all that they hold.
            return Ok(self.of_bytes(record.sha256()?));
        }
        self.begin(Role::Record);
        record.each_field(|name, value| {
            if let Some(value) = value.filter(|value| !value.is_empty()) {
                self.add(name.as_bytes());
                self.add(value.as_bytes());
            }
        })?;
        if self.message.len() == 1 {
            return Ok(self.of_bytes(record.sha256()?));
        }
        Ok(self.finish())
    }

    pub fn of_bytes(&mut self, sha256: Digest) -> Print {
        self.of(Role::Bytes, [sha256.as_bytes().as_slice()])
    }

    fn begin(&mut self, role: Role) {
        self.message.clear();
        self.message.push(role as u8);
    }

    fn add(&mut self, part: &[u8]) {
        self.message.extend_from_slice(part);
        self.message.push(0xff);
    }

    fn finish(&self) -> Print {
        let tag = hmac::sign(&self.key, &self.message);
        Print(*tag.as_ref().first_chunk().expect("a tag has 32 bytes"))
    }
}
