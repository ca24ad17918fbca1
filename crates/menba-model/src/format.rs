//! The version that a stored document names.

use crate::{Code, Error, Result};

/// Refuses a document of any format but `known`.
pub fn require_format(found: &str, known: &str) -> Result<()> {
    if found == known {
        return Ok(());
    }
    let message = format!("the ledger holds `{found}`, and this menba reads `{known}`");
    Err(Error::input(Code::UnknownFormat, message).with_hint("upgrade menba"))
}
