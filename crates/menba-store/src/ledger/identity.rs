//! The row that says which ledger this is, and whether this version may use it.

use menba_model::rows::LedgerIdentity;
use menba_model::{Code, Error, Id, Result, contract};

use super::connection::Connection;
use super::sql::Statement;
use super::{Select, Tx};

const FORMAT_VERSION: u64 = 1;

/// Makes the tables and gives the ledger an id, unless the database holds a ledger.
pub(super) fn found(connection: &mut dyn Connection) -> Result<()> {
    Tx::run(connection, |tx| {
        if tx.attempt(|connection| connection.has_schema())? {
            return Ok(());
        }
        tx.attempt(|connection| connection.create_schema())?;
        tx.insert(&LedgerIdentity {
            id: Id::fresh(),
            format_version: FORMAT_VERSION,
            contract_root: contract::root(),
        })
    })
}

/// The id of a ledger that this version may use, or `None` if the database holds no ledger.
pub(super) fn read(connection: &mut dyn Connection) -> Result<Option<Id>> {
    if !connection.has_schema()? {
        return Ok(None);
    }
    // Read on its own, since a later format may have other columns.
    let version = connection.number(&Statement::plain(
        "SELECT coalesce(max(format_version), 0) FROM ledger_identity",
    ))?;
    if version > FORMAT_VERSION {
        let message = format!(
            "the ledger has format {version}, and this version of menba reads up to {FORMAT_VERSION}"
        );
        return Err(Error::input(Code::NewerFormat, message).with_hint("upgrade menba"));
    }
    let Some(identity) = connection.select(&Select::<LedgerIdentity>::all())?.pop() else {
        return Ok(None);
    };
    if identity.contract_root != contract::root() {
        let message = format!(
            "the ledger was made under the contract {:.12}, and this version of menba has {:.12}",
            identity.contract_root,
            contract::root()
        );
        return Err(Error::input(Code::OtherContract, message)
            .with_hint("use the version of menba that made the ledger"));
    }
    Ok(Some(identity.id))
}
