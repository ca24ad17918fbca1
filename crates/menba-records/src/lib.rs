//! Formats, record indexes, record sets and lineage tables of menba.

mod bytes;
mod codec;
mod cursor;
mod dataset;
mod decode;
mod fault;
mod index;
mod json;
mod logical;
mod lookup;
mod paged;
mod parquet;
mod path_text;
mod profile;
mod record;
mod rewrite;
mod scalar;
mod scanned;
mod set;
mod sqlite;
mod table;
mod text;
mod values;
mod whole;
mod xml;

pub use bytes::{ByteSource, Bytes, FileBytes};
pub use dataset::{Dataset, Shard, ShardIndex};
pub use decode::{decode_record, decode_values};
pub use fault::MAX_RECORD_BYTES;
pub use path_text::{path_from_text, path_to_text};
pub use profile::{Compression, Format, Profile, Unit};
pub use record::{Content, Fields, Record, Row};
pub use rewrite::Edits;
pub use scanned::Scanned;
pub use set::RecordSet;
pub use table::LineageTable;
