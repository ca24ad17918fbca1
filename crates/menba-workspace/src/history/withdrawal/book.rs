//! Every withdrawal and lift that the ledger or `menba.lock` knows.

#![warn(missing_docs)]

use std::collections::{HashMap, HashSet};

use menba_model::rows::ProvenanceAssertion;
use menba_model::{AssertionId, Digest, Result, require_format};
use menba_store::Select;
use serde::Serialize;

use super::act::{FORMAT, KIND, LIFT_KIND, Lift, Withdrawal};
use super::first_format::{converted, format_of};
use super::lock::{Line, Lock, decode};
use crate::Workspace;
use crate::history::erasure::erasures;
use crate::history::recording::parse_column;

/// The file holds no reason, since one may name a person.
const REASON_IN_LOCK: &str = "recorded in menba.lock";

/// The act that ended a withdrawal.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Lifted {
    /// The act's id.
    pub id: AssertionId,
    /// The withdrawal that it ends.
    pub withdrawal: AssertionId,
    /// Why.
    pub reason: String,
    /// When, in RFC 3339.
    pub made: String,
}

impl Lifted {
    pub(super) fn new(id: AssertionId, reason: &str, Lift { withdrawal, made }: Lift) -> Self {
        Self {
            id,
            withdrawal,
            reason: reason.into(),
            made,
        }
    }

    pub(super) fn act(&self) -> Lift {
        Lift {
            withdrawal: self.withdrawal,
            made: self.made.clone(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Book {
    /// Oldest first.
    pub withdrawals: Vec<Withdrawal>,
    /// By the withdrawal that each lifts.
    pub lifts: HashMap<AssertionId, Lifted>,
    pub(super) in_ledger: HashSet<AssertionId>,
    pub(super) in_lock: HashSet<AssertionId>,
    pub(super) lock: Lock,
}

/// A named assertion of such a kind is a user's statement, and no act.
fn acts(
    workspace: &Workspace,
    select: Select<ProvenanceAssertion>,
) -> Result<Vec<ProvenanceAssertion>> {
    let mut rows = workspace.ledger().select(select)?;
    rows.retain(|row| row.name.is_none());
    Ok(rows)
}

fn withdrawal_in(workspace: &Workspace, row: ProvenanceAssertion) -> Result<Withdrawal> {
    if let Some(withdrawal) = converted(&row, workspace.ledger().id())? {
        return Ok(withdrawal);
    }
    require_format(&format_of(&row)?.unwrap_or_default(), FORMAT)?;
    Ok(Withdrawal {
        id: row.id,
        act: parse_column(row.id.into(), &row.payload)?,
        reason: row.reason,
        unstored: None,
    })
}

impl Book {
    pub fn read(workspace: &Workspace, project: &str) -> Result<Self> {
        let mut book = Self::default();
        let select = Select::all()
            .eq(ProvenanceAssertion::PROJECT, project)
            .any_of(
                ProvenanceAssertion::KIND,
                [KIND, LIFT_KIND].map(String::from),
            );
        for row in acts(workspace, select)? {
            book.in_ledger.insert(row.id);
            if row.kind == KIND {
                book.withdrawals.push(withdrawal_in(workspace, row)?);
            } else {
                let act = parse_column(row.id.into(), &row.payload)?;
                book.add_lift(Lifted::new(row.id, &row.reason, act));
            }
        }
        let lock = Lock::read(workspace.root())?;
        for line in lock.lines() {
            match line? {
                (
                    number,
                    Line::Withdrawal {
                        id,
                        act,
                        fingerprints,
                    },
                ) if book.is_new_in_lock(id) => {
                    book.withdrawals.push(Withdrawal {
                        id,
                        reason: REASON_IN_LOCK.into(),
                        unstored: Some(decode(number, &act, fingerprints)?),
                        act,
                    });
                }
                (_, Line::Lift { id, act }) if book.is_new_in_lock(id) => {
                    book.add_lift(Lifted::new(id, REASON_IN_LOCK, act));
                }
                _ => {}
            }
        }
        // A clone with another ledger may have lifted what this one has erased.
        if !book.lifts.is_empty() {
            for erased in erasures(workspace, project)?
                .iter()
                .flat_map(|it| &it.act.withdrawals)
            {
                book.lifts.remove(erased);
            }
        }
        book.lock = lock;
        book.withdrawals
            .sort_by(|a, b| (&a.act.made, a.id).cmp(&(&b.act.made, b.id)));
        Ok(book)
    }

    fn is_new_in_lock(&mut self, id: AssertionId) -> bool {
        self.in_lock.insert(id) && !self.in_ledger.contains(&id)
    }

    pub(super) fn add_lift(&mut self, lifted: Lifted) {
        self.lifts.entry(lifted.withdrawal).or_insert(lifted);
    }
}

/// The blob that each withdrawal of the ledger needs.
pub fn fingerprint_blobs(workspace: &Workspace) -> Result<Vec<(AssertionId, Digest)>> {
    let mut blobs = Vec::new();
    for row in acts(workspace, Select::all().eq(ProvenanceAssertion::KIND, KIND))? {
        let withdrawal = withdrawal_in(workspace, row)?;
        if withdrawal.unstored.is_none() {
            blobs.push((withdrawal.id, withdrawal.act.fingerprints));
        }
    }
    Ok(blobs)
}
