//! The answers of `menba curate` as text.

use std::io::{self, Write};

use menba_core::curation::{
    Comment, Conflicts, Decision, EffectiveState, Events, Proposal, ProposalDetail, ProposalStatus,
    Proposals, ProposedChange, Refusal, Release, Review, Suggested, Suggestions, ThreadEntry,
    Transaction,
};

use crate::ui::printable;

/// Writes one line, whatever users' text in it holds.
macro_rules! say {
    ($out:expr, $($format:tt)*) => {
        writeln!($out, "{}", printable(format!($($format)*).trim_end(), false))
    };
}

fn value(text: &Option<String>) -> String {
    text.as_ref()
        .map_or("null".into(), |text| format!("\"{text}\""))
}

fn values<'a>(values: impl IntoIterator<Item = (&'a String, &'a Option<String>)>) -> String {
    let each = values
        .into_iter()
        .map(|(field, text)| format!("{field}: {}", value(text)));
    each.collect::<Vec<_>>().join(", ")
}

fn more(out: &mut dyn Write, shown: usize, count: u64) -> io::Result<()> {
    match shown as u64 {
        _ if count == 0 => writeln!(out, "none"),
        shown if shown < count => {
            writeln!(out, "{shown} of {count} are shown; `--limit 0` shows all")
        }
        _ => Ok(()),
    }
}

pub fn suggested(suggested: &Suggested, out: &mut dyn Write) -> io::Result<()> {
    let Suggested {
        generator,
        count,
        new,
        ..
    } = suggested;
    say!(out, "candidates of {generator}: {count} read, {new} new")?;
    say!(
        out,
        "next: menba curate propose --generator {generator} --min-score SCORE --reason TEXT"
    )
}

pub fn suggestions(list: &Suggestions, out: &mut dyn Write) -> io::Result<()> {
    for it in &list.suggestions {
        let what = match &it.field {
            Some(field) => format!("{field}: {} → {}", value(&it.before), value(&it.after)),
            None => it.after.clone().unwrap_or_default(),
        };
        let (score, key) = (it.score.as_deref().unwrap_or("-"), it.key.join(", "));
        say!(
            out,
            "{}  {score}  {}  {}  {key}  {what}",
            it.id,
            it.kind,
            it.file
        )?;
    }
    more(out, list.suggestions.len(), list.count)
}

pub fn refusal(refusal: &Refusal, out: &mut dyn Write) -> io::Result<()> {
    say!(out, "candidates refused: {}", refusal.count)
}

pub fn comment(comment: &Comment, out: &mut dyn Write) -> io::Result<()> {
    say!(out, "commented on revision {}", comment.revision)
}

pub fn conflicts(list: &Conflicts, out: &mut dyn Write) -> io::Result<()> {
    for it in &list.conflicts {
        let proposal = it.proposal.map(|id| format!(" (proposal {id})"));
        let (key, proposal) = (it.key.join(", "), proposal.unwrap_or_default());
        say!(out, "{}  {key}  {}{proposal}", it.file, it.cause)?;
    }
    more(out, list.conflicts.len(), list.count)
}

pub fn proposal(proposal: &Proposal, out: &mut dyn Write) -> io::Result<()> {
    let Proposal {
        id,
        revision,
        status,
        ..
    } = proposal;
    let counts = proposal
        .counts
        .iter()
        .map(|(kind, count)| format!("{count} {kind}"));
    say!(out, "proposal  {id}, revision {revision}, {status}")?;
    say!(out, "author    {}", proposal.author)?;
    say!(out, "reason    {}", proposal.reason)?;
    say!(
        out,
        "actions   {} in {}",
        counts.collect::<Vec<_>>().join(", "),
        proposal.files.join(", ")
    )?;
    for review in &proposal.reviews {
        let is_void = !review.counts && *status == ProposalStatus::Open;
        let void = if is_void { " (does not count)" } else { "" };
        say!(
            out,
            "review    {} {}{void}  {}",
            review.reviewer,
            review.verdict,
            review.comment
        )?;
    }
    match status {
        ProposalStatus::Open if proposal.approvals >= proposal.quorum => {
            say!(out, "next: menba curate decide {id}")
        }
        ProposalStatus::Open => say!(
            out,
            "next: menba curate review {id} --approve ({} of {} so far)",
            proposal.approvals,
            proposal.quorum
        ),
        ProposalStatus::Accepted => say!(out, "next: menba curate apply {id}"),
        ProposalStatus::Rejected | ProposalStatus::Applied | ProposalStatus::Withdrawn => Ok(()),
    }
}

pub fn proposals(list: &Proposals, out: &mut dyn Write) -> io::Result<()> {
    for Proposal {
        id,
        revision,
        status,
        actions,
        reason,
        ..
    } in &list.proposals
    {
        say!(
            out,
            "{id}  revision {revision}  {status:9}  actions: {actions}  {reason}"
        )?;
    }
    more(out, list.proposals.len(), list.count)
}

pub fn detail(detail: &ProposalDetail, out: &mut dyn Write) -> io::Result<()> {
    proposal(&detail.proposal, out)?;
    writeln!(out)?;
    for change in &detail.changes {
        let ProposedChange {
            kind,
            file,
            before,
            after,
            ..
        } = change;
        let what = match (&change.field, &change.into) {
            (Some(field), _) => format!("{field}: {} → {}", value(before), value(after)),
            (None, Some(into)) => format!("into {}", into.join(", ")),
            (None, None) => values(change.values.iter().flatten()),
        };
        say!(out, "{kind:8}  {file}  {}  {what}", change.key.join(", "))?;
    }
    more(out, detail.changes.len(), detail.matching)?;
    for cited in &detail.evidence {
        let fields = values(cited.values.iter().flatten());
        say!(out, "evidence  {} row {}  {fields}", cited.file, cited.row)?;
    }
    let is_above = |it: &ThreadEntry| {
        it.revision == detail.proposal.revision && !matches!(it.act, "commented" | "conflict")
    };
    for it in detail.thread.iter().filter(|it| !is_above(it)) {
        say!(
            out,
            "{:9} revision {}  {}  {}",
            it.act,
            it.revision,
            it.who,
            it.text
        )?;
    }
    Ok(())
}

pub fn review(review: &Review, out: &mut dyn Write) -> io::Result<()> {
    let Review {
        reviewer,
        verdict,
        revision,
        proposal,
        ..
    } = review;
    say!(
        out,
        "{reviewer} {verdict} revision {revision} of the proposal {proposal}"
    )
}

pub fn decision(decision: &Decision, out: &mut dyn Write) -> io::Result<()> {
    let Decision {
        id,
        outcome,
        revision,
        ..
    } = decision;
    say!(
        out,
        "decision {id}: revision {revision} is {outcome} by {}",
        decision.reviewers.join(", ")
    )
}

pub fn transaction(transaction: &Transaction, out: &mut dyn Write) -> io::Result<()> {
    let Transaction { id, revision, .. } = transaction;
    let when = if transaction.repeated {
        "was applied before"
    } else {
        "is applied"
    };
    say!(out, "transaction {id}: revision {revision} {when}")?;
    say!(out, "next: menba curate release NAME@VERSION")
}

pub fn release(release: &Release, out: &mut dyn Write) -> io::Result<()> {
    let parent = release
        .parent
        .as_ref()
        .map_or("none".into(), ToString::to_string);
    say!(out, "release       {}", release.release)?;
    say!(out, "parent        {parent}")?;
    say!(out, "transactions  {}", release.transactions)?;
    say!(out, "state root    {}", release.state_root)?;
    say!(out, "corrects      {}", release.entities.join(", "))?;
    say!(
        out,
        "next: give a step `curate: {{ input: FILE, release: {} }}`, and run `menba run`",
        release.release
    )
}

pub fn state(state: &EffectiveState, out: &mut dyn Write) -> io::Result<()> {
    let name = state
        .release
        .as_ref()
        .map_or("the live state".into(), ToString::to_string);
    say!(out, "{name}, with the root {}", state.root)?;
    for record in &state.records {
        let into = record
            .into
            .iter()
            .map(|into| format!("into {}", into.join(", ")));
        let fields = record.fields.iter();
        let fields = fields
            .map(|(field, it)| format!("{field}: {} → {}", value(&it.upstream), value(&it.value)));
        let what = into.chain(fields).collect::<Vec<_>>().join(", ");
        say!(
            out,
            "{:9}  {}  {}  {what}",
            record.status,
            record.entity,
            record.key.join(", ")
        )?;
    }
    more(out, state.records.len(), state.count)
}

pub fn log(log: &Events, out: &mut dyn Write) -> io::Result<()> {
    for event in &log.events {
        let revision = event
            .revision
            .map_or(String::new(), |it| format!(" revision {it}"));
        say!(
            out,
            "{:>4}  {}  {:19}  {}{revision}  {}",
            event.sequence,
            event.time,
            event.kind,
            event.subject,
            event.summary
        )?;
    }
    more(out, log.events.len(), log.count)
}
