//! What the ledger holds of proposals, transactions and releases.

pub mod damage;
pub mod dossier;
pub mod effective;
pub mod erasure;
pub mod events;
pub mod generation;
pub mod releases;
pub mod remarks;
pub mod replay;
