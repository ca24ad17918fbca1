//! Writes acts to the ledger and to `menba.lock`, and brings each what only the other has.

use std::fs::File;

use menba_model::rows::ProvenanceAssertion;
use menba_model::vocabulary::Channel;
use menba_model::{AssertionId, Code, Error, IoContext, Result};

use super::act::{KIND, LIFT_KIND, Lift, Withdrawal};
use super::book::{Book, Lifted};
use super::lock::{LOCK_FILE, Line};
use crate::history::assertions::declared_row;
use crate::history::erasure::erasure_of;
use crate::history::recording::now;
use crate::state_folder::state_folder;
use crate::{Workspace, signing_key};

/// The act is in the ledger. What went wrong after that does not undo it.
#[must_use]
pub struct Recorded {
    pub warning: Option<String>,
}

/// Hold the workspace's pin.
pub fn record(
    workspace: &Workspace,
    project: &str,
    mut withdrawal: Withdrawal,
    reason: &str,
    records: u64,
) -> Result<Recorded> {
    (withdrawal.reason, withdrawal.act.records) = (reason.into(), Some(records));
    let id = withdrawal.id;
    let _turn = take_turn(workspace)?;
    let mut book = Book::read(workspace, project)?;
    book.withdrawals.push(withdrawal);
    save(workspace, project, book, Some(id))
}

/// Ends a withdrawal, unless that has been done. Hold the workspace's pin.
pub fn lift(
    workspace: &Workspace,
    project: &str,
    withdrawal: AssertionId,
    reason: &str,
) -> Result<(Lifted, Recorded)> {
    let _turn = take_turn(workspace)?;
    let mut book = Book::read(workspace, project)?;
    if !book.withdrawals.iter().any(|it| it.id == withdrawal) {
        return Err(
            Error::not_found(format!("there is no withdrawal {withdrawal}"))
                .with_hint("`menba log` lists them"),
        );
    }
    if let Some(erasure) = erasure_of(workspace, project, withdrawal)? {
        let message = format!("the records of {withdrawal} are erased, by the erasure {erasure}");
        return Err(Error::refused(Code::Withdrawn, message)
            .with_hint("an erased withdrawal stands for good"));
    }
    if let Some(earlier) = book.lifts.get(&withdrawal).cloned() {
        return Ok((earlier, save(workspace, project, book, None)?));
    }
    let made = now();
    let lifted = Lifted::new(AssertionId::fresh(), reason, Lift { withdrawal, made });
    book.add_lift(lifted.clone());
    let recorded = save(workspace, project, book, Some(lifted.id))?;
    Ok((lifted, recorded))
}

/// Gives the ledger and `menba.lock` the same acts. Hold the workspace's pin.
pub fn synchronize(workspace: &Workspace, project: &str) -> Result<Recorded> {
    let book = Book::read(workspace, project)?;
    if book.in_ledger == book.in_lock {
        return Ok(Recorded { warning: None });
    }
    let _turn = take_turn(workspace)?;
    save(workspace, project, Book::read(workspace, project)?, None)
}

/// Two commands that each rewrote the file would lose one line.
fn take_turn(workspace: &Workspace) -> Result<File> {
    let path = state_folder(workspace.root())?.join("withdraw.lock");
    let file = File::create(&path).cannot("create", &path)?;
    file.lock().cannot("lock", &path)?;
    Ok(file)
}

/// `own` is the act that the user is making.
fn save(
    workspace: &Workspace,
    project: &str,
    book: Book,
    own: Option<AssertionId>,
) -> Result<Recorded> {
    let Book {
        withdrawals,
        lifts,
        in_ledger,
        in_lock,
        mut lock,
    } = book;
    let (mut rows, mut adds_lines) = (Vec::new(), false);
    let batch = workspace.blobs().batch()?;
    for withdrawal @ Withdrawal {
        id, reason, act, ..
    } in &withdrawals
    {
        if !in_ledger.contains(id) {
            batch.put_bytes(&withdrawal.blob(workspace.blobs())?)?;
            rows.push(ProvenanceAssertion {
                id: *id,
                ..declared_row(project, KIND, reason, act)
            });
        }
        if !in_lock.contains(id) {
            lock.add_withdrawal(*id, act, &withdrawal.blob(workspace.blobs())?);
            adds_lines = true;
        }
    }
    for lifted in withdrawals.iter().filter_map(|it| lifts.get(&it.id)) {
        let (id, act) = (lifted.id, lifted.act());
        if !in_ledger.contains(&id) {
            rows.push(ProvenanceAssertion {
                id,
                ..declared_row(project, LIFT_KIND, &lifted.reason, &act)
            });
        }
        if !in_lock.contains(&id) {
            lock.add(&Line::Lift { id, act });
            adds_lines = true;
        }
    }
    if let Some(row) = rows.iter_mut().find(|row| Some(row.id) == own) {
        row.author = Some(
            signing_key(workspace.settings())?
                .public_key()
                .fingerprint(),
        );
        row.channel = Channel::Interactive;
    }
    let staged = adds_lines
        .then(|| lock.stage(workspace.root()))
        .transpose()?;
    batch.commit()?;
    if !rows.is_empty() {
        workspace.ledger().write(|tx| tx.ensure_all(&rows))?;
    }
    let failure = staged.and_then(|staged| staged.replace().err());
    Ok(Recorded {
        warning: failure.map(|cause| {
            format!("the ledger has the act, but `{LOCK_FILE}` could not be written: {cause}; the next `menba run` writes it")
        }),
    })
}
