//! Reviewed corrections that survive a refresh of the source.
//!
//! A proposal is reviewed, decided and applied. A curation release names the state that the applied
//! proposals add up to, and a `curate` step writes that state into a copy of its input.
//!
//! 1. Only `apply` changes the live state, in one ledger transaction that checks it first.
//! 2. A state is a function of reviewed actions alone, so it can always be rebuilt and compared.
//! 3. A correction holds the upstream value that its reviewers saw, and replaces no other.

mod apply;
mod bulk;
mod cite;
mod conflict;
mod copy;
mod dossier;
mod draft;
mod effective;
mod events;
mod freeze;
mod gate;
mod lineage;
mod listing;
mod propose;
mod release;
mod review;
mod revision;
mod state;
pub(crate) mod step;
mod suggest;
#[cfg(test)]
mod tests;
mod upstream;

use menba_model::rows::Row;
use menba_model::{Result, canonical};
use menba_store::{Ledger, Select, Tx};
use serde::Serialize;

pub use apply::Transaction;
pub use copy::EditedCopy;
pub use dossier::{Decision, Proposal, ProposalStatus, Review};
pub use draft::Draft;
pub(crate) use effective::problems;
pub use effective::{CuratedField, CuratedRecord, EffectiveState, RecordStatus};
pub use events::{Event, Events};
pub(crate) use lineage::account;
pub use listing::{CitedRecord, ProposalDetail, Proposals, ProposedChange};
pub use release::Release;
pub(crate) use review::{ASSERTION_KIND, decision_node};
pub use review::{Ballot, REVIEW_NAMESPACE};
pub use suggest::{Promotion, Suggested};

use crate::Project;

/// The corrections of one project.
pub struct Curation<'a> {
    project: &'a Project,
    /// The project's name, which is also that of its event stream.
    name: String,
}

/// A stretch of a list. A `limit` of 0 is no limit.
#[derive(Debug, Clone, Copy, Default)]
pub struct Window {
    pub limit: usize,
    pub offset: usize,
}

impl Window {
    fn of<T>(self, items: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        let limit = Some(self.limit).filter(|limit| *limit > 0);
        let items = items.into_iter().skip(self.offset);
        items.take(limit.unwrap_or(usize::MAX))
    }
}

impl Project {
    pub fn curation(&self) -> Result<Curation<'_>> {
        Ok(Curation::of(self, &self.pipeline()?.project))
    }
}

impl<'a> Curation<'a> {
    fn of(project: &'a Project, name: &str) -> Self {
        let name = name.into();
        Self { project, name }
    }

    fn ledger(&self) -> &'a Ledger {
        self.project.ledger()
    }
}

/// Reads rows, inside a transaction or outside one.
trait Rows {
    fn rows<R: Row>(&mut self, select: Select<R>) -> Result<Vec<R>>;
}

impl Rows for &Ledger {
    fn rows<R: Row>(&mut self, select: Select<R>) -> Result<Vec<R>> {
        self.select(select)
    }
}

impl Rows for Tx<'_> {
    fn rows<R: Row>(&mut self, select: Select<R>) -> Result<Vec<R>> {
        self.select(select)
    }
}

/// The canonical JSON of a type that declares its fields in code-point order. It builds no tree.
fn ordered_json(value: &impl Serialize) -> String {
    let text = serde_json::to_string(value).expect("stored types have text keys");
    debug_assert_eq!(text, canonical::to_string(value));
    text
}

/// Names a record in a message.
fn describe(file: &str, key: &[String]) -> String {
    format!("`{file}`, key {}", quote_key(key))
}

fn quote_key(key: &[String]) -> String {
    let parts: Vec<String> = key.iter().map(|part| quote(Some(part))).collect();
    parts.join(", ")
}

fn quote(value: Option<&str>) -> String {
    const LONGEST: usize = 200;
    match value {
        None => "null".into(),
        Some(text) if text.chars().nth(LONGEST).is_some() => format!("\"{text:.LONGEST$}...\""),
        Some(text) => format!("\"{text}\""),
    }
}
