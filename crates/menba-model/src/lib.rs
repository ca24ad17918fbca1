//! Ids, canonical JSON, roots, closed vocabularies and the contract of menba. No I/O.

pub mod canonical;
mod code;
pub mod contract;
mod digest;
mod error;
#[cfg(test)]
mod generated;
mod id;
mod merkle;
pub mod prov;
pub mod rows;
pub mod vocabulary;

pub use code::Code;
pub use digest::{Digest, Hasher};
pub use error::{Error, ErrorKind, IoContext, Result};
pub use id::Id;
pub use merkle::MerkleTree;
