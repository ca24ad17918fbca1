//! The ways into a PostgreSQL ledger, in builds with and without its driver.

use std::collections::BTreeMap;

use menba_model::Result;

use super::Ledger;

/// What [`Ledger::migrate`] did.
#[derive(Debug)]
#[non_exhaustive]
pub struct Migrated {
    /// Whether the database held no ledger before.
    pub created: bool,
    /// The format that the ledger had, if it was an earlier one.
    pub upgraded_from: Option<u64>,
    /// The rows of the ledger that was copied.
    pub rows: u64,
    /// Whether the five roles exist and have their rights. Making them needs `CREATEROLE`.
    pub roles: bool,
}

#[cfg(feature = "postgres")]
impl Ledger {
    /// Opens the ledger at a `postgresql://` URL, as `libpq` would with these variables.
    pub fn connect(url: &str, environment: &BTreeMap<String, String>) -> Result<Self> {
        Self::at(super::Place::Server(
            super::address::Address::parse(url, environment)?.into(),
        ))
    }

    /// Makes the database at `url` a ledger of this version: a new one, an upgraded one, or a copy of `from`.
    ///
    /// A copy follows the rules of [`Ledger::copy_to_file`].
    pub fn migrate(
        url: &str,
        environment: &BTreeMap<String, String>,
        from: Option<&Ledger>,
    ) -> Result<Migrated> {
        let mut target =
            super::postgres::Postgres::connect(&super::address::Address::parse(url, environment)?)?;
        target.require_utf8()?;
        let created = super::identity::read(&mut target)?.is_none();
        let upgraded_from = super::Tx::run(&mut target, super::upgrade::within)?;
        let rows = match from {
            Some(source) => source.copy_into(&mut target)?,
            None => super::identity::found(&mut target).map(|()| 0)?,
        };
        Ok(Migrated {
            created,
            upgraded_from,
            rows,
            roles: target.grant_roles()?,
        })
    }
}

#[cfg(not(feature = "postgres"))]
impl Ledger {
    /// Refuses: this build lacks the feature `postgres`.
    pub fn connect(_url: &str, _environment: &BTreeMap<String, String>) -> Result<Self> {
        Err(crate::not_built("PostgreSQL"))
    }

    /// Refuses: this build lacks the feature `postgres`.
    pub fn migrate(
        _url: &str,
        _environment: &BTreeMap<String, String>,
        _from: Option<&Ledger>,
    ) -> Result<Migrated> {
        Err(crate::not_built("PostgreSQL"))
    }
}
