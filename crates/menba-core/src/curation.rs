//! Reviewed corrections that survive a refresh of the source.
//!
//! A proposal is reviewed, decided and applied. A curation release names the state that the applied
//! proposals add up to, and a `curate` step writes that state into a copy of its input.

pub use menba_curation::{
    Amendment, Ballot, ChangeFilter, CitedRecord, Comment, Conflicts, CuratedField, CuratedRecord,
    Curation, Decision, Draft, EditedCopy, EffectiveState, Event, Events, OpenConflict, Promotion,
    Proposal, ProposalDetail, ProposalStatus, Proposals, ProposedChange, REVIEW_NAMESPACE,
    RecordStatus, Refusal, Release, Review, Suggested, Suggestion, SuggestionStatus, Suggestions,
    ThreadEntry, Transaction,
};
