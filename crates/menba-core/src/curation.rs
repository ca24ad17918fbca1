//! Reviewed corrections that survive a refresh of the source.
//!
//! A proposal is reviewed, decided and applied. A curation release names the state that the applied
//! proposals add up to, and a `curate` step writes that state into a copy of its input.

pub use menba_curation::{
    Ballot, CitedRecord, CuratedField, CuratedRecord, Curation, Decision, Draft, EditedCopy,
    EffectiveState, Event, Events, Promotion, Proposal, ProposalDetail, ProposalStatus, Proposals,
    ProposedChange, REVIEW_NAMESPACE, RecordStatus, Release, Review, Suggested, Transaction,
};
