//! The curation round. The token's key is the actor; a review also needs that key's signature.

use axum::response::Response;
use menba_closure::signature::PublicKey;
use menba_core::ReleaseName;
use menba_core::curation::{
    Amendment, Ballot, ChangeFilter, Curation, Draft, Promotion, REVIEW_NAMESPACE, SuggestionStatus,
};
use menba_model::vocabulary::ReviewVerdict;
use menba_model::{Code, Error, Id, Page, ProposalId, Result};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::call::Call;
use super::marks::marked;
use crate::backend::Caller;
use crate::params::Params;
use crate::reply::json;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct About {
    proposal: ProposalId,
    revision: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Revise {
    proposal: ProposalId,
    revision: Option<u64>,
    draft: Option<Box<RawValue>>,
    amend: Option<Amendment>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Say {
    proposal: ProposalId,
    revision: Option<u64>,
    text: String,
}

/// Suggestions by their ids, or all that pass a test.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Choose {
    #[serde(default)]
    ids: Vec<Id>,
    generator: Option<String>,
    min_score: Option<f64>,
    reason: String,
}

impl Choose {
    /// An empty choice would mean all.
    fn split(self) -> Result<(Promotion, String)> {
        if self.ids.is_empty() && self.generator.is_none() && self.min_score.is_none() {
            return Err(Error::input(Code::BadBody, "no suggestion is chosen")
                .with_hint("give `ids`, `generator` or `min_score`"));
        }
        let mut choice = Promotion::default();
        (choice.ids, choice.generator, choice.min_score) =
            (self.ids, self.generator, self.min_score);
        Ok((choice, self.reason))
    }
}

/// It names the revision, so that no one reviews a newer one than they read.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Vote {
    proposal: ProposalId,
    revision: u64,
    verdict: ReviewVerdict,
    #[serde(default)]
    comment: String,
    signature: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Publish {
    release: ReleaseName,
}

fn open<'a>(caller: &'a Caller) -> Result<(Curation<'a>, &'a PublicKey)> {
    let (project, member, _) = caller.signed_in()?;
    Ok((project.curation()?, &member.key))
}

/// Takes the last parameters.
fn page(mut params: Params) -> Result<Page> {
    let (limit, offset) = (params.limit()?, params.offset()?);
    params.finish()?;
    Ok(Page::new(limit, offset))
}

pub(super) fn proposals(caller: &Caller, Call { mut params, .. }: Call) -> Result<Response> {
    let (curation, _) = open(caller)?;
    Ok(json(
        &curation.proposals(params.optional("status")?, page(params)?)?,
    ))
}

pub(super) fn proposal(caller: &Caller, Call { mut params, .. }: Call) -> Result<Response> {
    let curation = open(caller)?.0.at_revision(params.optional("revision")?);
    let (id, marks) = (params.required("proposal")?, params.optional("marks")?);
    let mut filter = ChangeFilter::default();
    (filter.text, filter.kind) = (params.optional("q")?, params.optional("kind")?);
    let detail = curation.proposal_where(id, &filter, page(params)?)?;
    let pairs = detail.changes.iter().map(|it| (&it.before, &it.after));
    Ok(marked(&detail, marks, pairs))
}

pub(super) fn suggestions(caller: &Caller, Call { mut params, .. }: Call) -> Result<Response> {
    let ((curation, _), marks) = (open(caller)?, params.optional("marks")?);
    let status = params.optional("status")?.unwrap_or(SuggestionStatus::Open);
    let mut choice = Promotion::default();
    choice.generator = params.optional("generator")?;
    choice.min_score = params.optional("min_score")?;
    let listed = curation.suggestions(&choice, status, page(params)?)?;
    let pairs = listed.suggestions.iter().map(|it| (&it.before, &it.after));
    Ok(marked(&listed, marks, pairs))
}

pub(super) fn conflicts(caller: &Caller, Call { mut params, .. }: Call) -> Result<Response> {
    let ((curation, _), marks) = (open(caller)?, params.optional("marks")?);
    let listed = curation.conflicts(page(params)?)?;
    let pairs = listed.conflicts.iter().map(|it| (&it.before, &it.after));
    Ok(marked(&listed, marks, pairs))
}

pub(super) fn promote(caller: &Caller, call: Call) -> Result<Response> {
    let ((curation, actor), (choice, reason)) = (open(caller)?, call.body::<Choose>()?.split()?);
    let draft = curation.draft_from_candidates(&choice, &reason)?;
    Ok(json(&curation.propose(&draft, actor)?))
}

pub(super) fn refuse(caller: &Caller, call: Call) -> Result<Response> {
    let ((curation, actor), (choice, reason)) = (open(caller)?, call.body::<Choose>()?.split()?);
    Ok(json(&curation.refuse(&choice, &reason, actor)?))
}

pub(super) fn comment(caller: &Caller, call: Call) -> Result<Response> {
    let ((curation, actor), said) = (open(caller)?, call.body::<Say>()?);
    let curation = curation.at_revision(said.revision);
    Ok(json(&curation.comment(said.proposal, &said.text, actor)?))
}

pub(super) fn state(caller: &Caller, Call { mut params, .. }: Call) -> Result<Response> {
    let (curation, _) = open(caller)?;
    let release: Option<ReleaseName> = params.optional("release")?;
    Ok(json(&curation.state(release.as_ref(), page(params)?)?))
}

pub(super) fn log(caller: &Caller, call: Call) -> Result<Response> {
    Ok(json(&open(caller)?.0.log(page(call.params)?)?))
}

pub(super) fn propose(caller: &Caller, call: Call) -> Result<Response> {
    let (curation, actor) = open(caller)?;
    let draft = Draft::parse(call.body::<Box<RawValue>>()?.get().as_bytes())?;
    Ok(json(&curation.propose(&draft, actor)?))
}

pub(super) fn revise(caller: &Caller, call: Call) -> Result<Response> {
    let ((curation, actor), asked) = (open(caller)?, call.body::<Revise>()?);
    let curation = curation.at_revision(asked.revision);
    let draft = match (asked.draft, asked.amend) {
        (None, None) => None,
        (Some(text), None) => Some(Draft::parse(text.get().as_bytes())?),
        (None, Some(amendment)) => Some(curation.amended(asked.proposal, &amendment)?),
        (Some(_), Some(_)) => {
            return Err(
                Error::input(Code::BadBody, "it has both `draft` and `amend`")
                    .with_hint("send one of them"),
            );
        }
    };
    Ok(json(&curation.revise(
        asked.proposal,
        draft.as_ref(),
        actor,
    )?))
}

pub(super) fn withdraw(caller: &Caller, call: Call) -> Result<Response> {
    let ((curation, actor), About { proposal, revision }) = (open(caller)?, call.body()?);
    Ok(json(
        &curation.at_revision(revision).withdraw(proposal, actor)?,
    ))
}

fn ballot(call: &Call, reviewer: &PublicKey) -> Result<(Ballot, Option<String>)> {
    let vote: Vote = call.body()?;
    let ballot = Ballot {
        proposal: vote.proposal,
        revision: Some(vote.revision),
        reviewer: *reviewer,
        verdict: vote.verdict,
        comment: vote.comment,
    };
    Ok((ballot, vote.signature))
}

pub(super) fn text_to_sign(caller: &Caller, call: Call) -> Result<Response> {
    let (curation, actor) = open(caller)?;
    let text = curation.text_to_sign(&ballot(&call, actor)?.0)?;
    let text = String::from_utf8_lossy(&text);
    Ok(json(
        &serde_json::json!({ "namespace": REVIEW_NAMESPACE, "text": text }),
    ))
}

pub(super) fn review(caller: &Caller, call: Call) -> Result<Response> {
    let (curation, actor) = open(caller)?;
    let (ballot, Some(signature)) = ballot(&call, actor)? else {
        return Err(
            Error::input(Code::NoSignature, "a review needs its reviewer's signature")
                .with_hint("sign what `curation/text-to-sign` gives, and send it as `signature`"),
        );
    };
    Ok(json(&curation.review(&ballot, signature.as_bytes())?))
}

pub(super) fn decide(caller: &Caller, call: Call) -> Result<Response> {
    let ((curation, actor), About { proposal, revision }) = (open(caller)?, call.body()?);
    Ok(json(
        &curation.at_revision(revision).decide(proposal, actor)?,
    ))
}

pub(super) fn apply(caller: &Caller, call: Call) -> Result<Response> {
    let ((curation, actor), About { proposal, revision }) = (open(caller)?, call.body()?);
    Ok(json(
        &curation.at_revision(revision).apply(proposal, actor)?,
    ))
}

pub(super) fn release(caller: &Caller, call: Call) -> Result<Response> {
    let ((curation, actor), Publish { release }) = (open(caller)?, call.body()?);
    Ok(json(&curation.release(&release, actor)?))
}
