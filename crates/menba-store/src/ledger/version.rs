//! The formats of ledger that this menba knows: its own, and each that was released before.

use super::sql::Dialect;

/// One version of the contract, with the schemas that were generated from it.
pub(super) struct Version {
    pub number: u64,
    pub root: &'static str,
    pub sqlite: &'static str,
    pub postgres: &'static str,
}

include!("../../schema/versions.rs");

impl Version {
    pub fn numbered(number: u64) -> Option<&'static Self> {
        let mut known = EARLIER.iter().chain([&CURRENT]);
        known.find(|version| version.number == number)
    }

    pub fn is_current(&self) -> bool {
        self.number == CURRENT.number
    }

    pub fn schema(&self, dialect: Dialect) -> &'static str {
        match dialect {
            Dialect::Sqlite => self.sqlite,
            Dialect::Postgres => self.postgres,
        }
    }
}
