//! Ids, canonical JSON, roots, closed vocabularies and the contract of menba. No I/O.

pub mod canonical;
mod code;
pub mod contract;
mod digest;
mod error;
mod format;
#[cfg(test)]
mod generated;
mod id;
mod limitation;
mod merkle;
mod nearest;
mod order;
mod page;
pub mod prov;
mod release_name;
pub mod rows;
pub mod vocabulary;
pub mod yaml;

pub use code::Code;
pub use digest::{Digest, Hasher};
pub use error::{Error, ErrorKind, IoContext, Result};
pub use format::require_format;
pub use id::{
    ArtifactId, AssertionId, CandidateId, DecisionId, FileId, Id, LedgerId, ProposalId, RunId,
    SourceId, TokenId,
};
pub use limitation::ExplainedLimitation;
pub use merkle::MerkleTree;
pub use nearest::{likeness, nearest};
pub use order::dependency_order;
pub use page::Page;
pub use release_name::ReleaseName;
