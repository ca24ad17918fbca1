//! Terms that `menba.yaml` leaves out, and that the ledger or the files themselves show.

mod code_tables;
mod history;
mod inherited;
mod license_columns;

pub(crate) use code_tables::code_tables;
pub(crate) use inherited::inherit_terms;
pub(crate) use license_columns::license_columns;
