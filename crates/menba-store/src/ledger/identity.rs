//! The row that says which ledger this is, and whether this version may use it.

use menba_model::rows::LedgerIdentity;
use menba_model::{Code, Error, LedgerId, Result, contract};

use super::connection::Connection;
use super::select::Select;
use super::sql::Statement;
use super::tx::Tx;
use super::version::{CURRENT, Version};

pub(super) struct Identity {
    pub id: LedgerId,
    pub version: &'static Version,
}

/// The row of a ledger of this format.
pub(super) fn current(id: LedgerId) -> LedgerIdentity {
    LedgerIdentity {
        id,
        format_version: CURRENT.number,
        contract_root: contract::root(),
    }
}

/// Makes the tables and gives the ledger an id, unless the database holds a ledger.
pub(super) fn found(connection: &mut dyn Connection) -> Result<()> {
    Tx::run(connection, |tx| {
        if tx.attempt(|connection| connection.has_schema())? {
            return Ok(());
        }
        tx.attempt(|connection| connection.create_schema())?;
        tx.insert(&current(LedgerId::fresh()))
    })
}

/// Refuses a ledger of a format that this version does not know. `None` if there is no ledger.
pub(super) fn read(connection: &mut dyn Connection) -> Result<Option<Identity>> {
    if !connection.has_schema()? {
        return Ok(None);
    }
    // Read on its own, since a later format may have other columns.
    let number = connection.number(&Statement::plain(
        "SELECT coalesce(max(format_version), 0) FROM ledger_identity",
    ))?;
    if number > CURRENT.number {
        let message = format!(
            "the ledger has format {number}, and this version of menba reads up to {}",
            CURRENT.number
        );
        return Err(Error::input(Code::NewerFormat, message).with_hint("upgrade menba"));
    }
    let Some(row) = connection.select(&Select::<LedgerIdentity>::all())?.pop() else {
        return Ok(None);
    };
    let (id, number, root) = (row.id, row.format_version, row.contract_root);
    match Version::numbered(number).filter(|version| version.root == root.to_string()) {
        Some(version) => Ok(Some(Identity { id, version })),
        None => {
            let message = format!(
                "the ledger has format {number} under the contract {root:.12}, which this version of menba does not know"
            );
            Err(Error::input(Code::OtherContract, message)
                .with_hint("use the version of menba that made the ledger"))
        }
    }
}
