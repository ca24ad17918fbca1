//! Reviewed corrections that survive a refresh of the source.
//!
//! A proposal is reviewed, decided and applied. A curation release names the state that the applied
//! proposals add up to, and a `curate` step writes that state into a copy of its input.
//!
//! 1. Only `apply` changes the live state, in one ledger transaction that checks it first.
//! 2. A state is a function of reviewed actions alone, so it can always be rebuilt and compared.
//! 3. A correction holds the upstream value that its reviewers saw, and replaces no other.
//!
//! Each folder imports only earlier ones: `state`, `proposal`, `history`, `step`, `protocol`.

mod handle;
mod history;
mod proposal;
mod protocol;
mod rows;
mod state;
mod step;

pub use handle::Curation;
pub use history::damage::problems;
pub use history::dossier::{Decision, Proposal, ProposalStatus, Review};
pub use history::effective::{CuratedField, CuratedRecord, EffectiveState, RecordStatus};
pub use history::erasure::Redactions;
pub use history::events::{Event, Events};
pub use proposal::copy::EditedCopy;
pub use proposal::draft::Draft;
pub use proposal::revision::cited_files;
pub use proposal::suggest::{Promotion, Suggested};
pub use protocol::apply::Transaction;
pub use protocol::conflicts::{Conflicts, OpenConflict};
pub use protocol::listing::{ChangeFilter, CitedRecord, ProposalDetail, Proposals, ProposedChange};
pub use protocol::propose::Amendment;
pub use protocol::release::Release;
pub use protocol::review::{Ballot, REVIEW_NAMESPACE};
pub use protocol::suggestions::{Refusal, Suggestion, SuggestionStatus, Suggestions};
pub use protocol::thread::{Comment, ThreadEntry};
pub use step::bind::{bind, binding_of};
pub use step::execute::{Outcome, execute};
pub use step::lineage::account;
