//! Withdrawals as the ledger and `menba.lock` keep them: by fingerprint, with no key or value.

mod act;
mod book;
mod draft;
mod fingerprints;
mod first_format;
mod lock;
mod matching;
mod memo;
mod print;
mod record;
mod rule;
mod values;
mod words;

pub use act::{KIND, LIFT_KIND, Withdrawal, source_name};
pub(crate) use act::{Take, What};
pub(crate) use book::Book;
pub use book::{Lifted, fingerprint_blobs};
pub use draft::Draft;
pub use first_format::{clear_keys, without_clear_text};
pub use lock::LOCK_FILE;
pub use matching::rows_passing;
pub(crate) use matching::{Sought, identical_records, rows_taken};
pub(crate) use memo::Memo;
pub use record::{Recorded, lift, record, synchronize};
pub use rule::Rule;
pub use values::WithdrawnValues;
