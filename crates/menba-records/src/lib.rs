//! Formats, record indexes, record sets and lineage tables of menba.

mod compare;
mod contents;
mod dataset;
mod fault;
mod format;
mod io;
mod logical;
mod path_text;
mod profile;
mod record;
mod rewrite;
mod searchable;
mod set;
mod shard;
mod span;
mod table;
mod values;

pub use compare::{Comparison, Decimal, Side, Step};
pub use contents::{Held, visit_contents};
pub use dataset::{Dataset, Scanned, ShardIndex};
pub use fault::MAX_RECORD_BYTES;
pub use format::decode::{Decoded, RecordDecoder, decode_record};
pub use format::ties::tie_spellings;
pub use io::bytes::{ByteSource, Bytes, FileBytes};
pub use io::hashing::{copy_and_hash, hash_file, hash_stream};
pub use io::inflate::{gunzip, unzstd};
pub use path_text::{path_from_text, path_to_text};
pub use profile::{Archive, Compression, Format, Profile, Unit};
pub use record::{Content, Fields, Record, Row};
pub use rewrite::Edits;
pub use searchable::{fold_into, folded, holds_folded};
pub use set::RecordSet;
pub use shard::Shard;
pub use span::{Characters, Span, SpanTable};
pub use table::{LineageTable, of_key};
