//! Keeps a ledger and its blobs whole: `fsck`, `gc`, `backup`, `restore` and `migrate`.

mod backup;
mod fsck;
mod gc;
mod needs;
mod rows;

use menba_model::Result;
use menba_store::Pin;

pub use backup::Transfer;
pub use fsck::{Damage, Inspection};
pub use gc::{Collected, GcOptions};

use crate::Project;

impl Project {
    /// Keeps `gc` away. Hold it from the first blob that is written or reused to the last row.
    pub(crate) fn pin(&self) -> Result<Pin<'_>> {
        let pin = self.ledger().pin()?;
        self.blobs().claim(self.ledger().id())?;
        Ok(pin)
    }
}
