//! The ledger and blob store of menba.
