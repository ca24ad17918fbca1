//! Formats, record indexes, record sets and lineage tables of menba.

mod bytes;
mod logical;
mod paged;
mod path_text;
mod profile;
mod record;
mod set;
mod table;

pub use bytes::{ByteSource, Bytes, FileBytes};
pub use path_text::{path_from_text, path_to_text};
pub use profile::{Compression, Format, Profile, Unit};
pub use record::{Content, Record, Row};
pub use set::RecordSet;
pub use table::LineageTable;
