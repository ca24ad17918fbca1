//! Questions about records: where they came from, where they went, and what changed.
//!
//! Every question is put to a [`View`], which is one graph with its evidence. The workspace, a
//! candidate, a release and a bare bundle differ only in how the view is opened. No answer comes
//! from matching text: each follows the tables that were frozen when the steps ran.
//!
//! ```no_run
//! use menba_core::query::{Page, Selection, View};
//!
//! let view = View::open_bundle("dist/regions-1".as_ref())?;
//! let trace = view.trace(&Selection::key("out/regions.csv", ["TR-34"]), Page::default())?;
//! assert_eq!(trace.records[0].source_count, 2);
//! # Ok::<(), menba_model::Error>(())
//! ```

mod band;
mod catalog;
mod concealed;
mod context;
mod counterpart;
mod diff;
mod download;
mod duplicates;
mod envelope;
mod history;
mod impact;
mod keys;
mod left_out;
mod listing;
mod node;
mod open;
mod ranges;
mod record;
mod scope;
mod search;
mod search_text;
mod show;
mod summary;
mod trace;
mod tree;
mod view;
mod walk;
mod whereabouts;
mod why;

pub use band::Band;
pub use catalog::{CandidateEntry, CandidateState, Catalog};
pub(crate) use catalog::{catalog, public_catalog, withdrawal_count};
pub use context::{DependsOnAll, Influence};
pub use diff::{Cause, Change, Diff, FieldChange, FileDiff, StepDiff};
pub(crate) use duplicates::known_duplicates;
pub(crate) use history::show;
pub use impact::{AffectedRelease, Impact, ReachedFile, Subject};
pub(crate) use impact::{count_current, impact, rows_passing_in};
pub use keys::Keys;
pub use listing::{Browse, Listing, RowExclusions};
pub use menba_model::Page;
pub use menba_workspace::history::withdrawal::Rule;
pub use node::Node;
pub(crate) use open::{
    later_act_count, projection, public_view, served_view, view, withdrawn_view, workspace_beside,
};
pub use ranges::{Passage, TextRange};
pub use record::{RecordInfo, Selection, Values};
pub use scope::{RunRef, Scope, ScopeInfo, ScopeKind, WithdrawalNotice};
pub use search::{Found, Order, Search, SearchedFile};
pub use show::Shown;
pub use summary::{
    ExcludedCount, FileSummary, Intake, LinkSummary, SourceSummary, StepSummary, Summary, Totals,
};
pub use trace::{DisclosedTerminal, Terminal, Trace, TracedRecord};
pub use tree::{AssertionRef, Branch, Continuation, Lineage, RestrictedBranch};
pub use view::View;
pub(crate) use walk::Reached;
pub use whereabouts::Whereabouts;
pub use why::{Dropped, ExplainedRecord, FixtureUse, Hop, Unaccounted, Use, Why};
