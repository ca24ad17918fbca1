//! The curation round. The token's key is the actor; a review also needs that key's signature.

use axum::response::Response;
use menba_closure::signature::PublicKey;
use menba_core::ReleaseName;
use menba_core::curation::{Ballot, Curation, Draft, REVIEW_NAMESPACE};
use menba_model::vocabulary::ReviewVerdict;
use menba_model::{Code, Error, Page, ProposalId, Result};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::call::Call;
use crate::backend::Caller;
use crate::params::Params;
use crate::reply::json;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct About {
    proposal: ProposalId,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Revise {
    proposal: ProposalId,
    draft: Option<Box<RawValue>>,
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
    let (curation, _) = open(caller)?;
    Ok(json(
        &curation.proposal(params.required("proposal")?, page(params)?)?,
    ))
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
    let ((curation, actor), Revise { proposal, draft }) = (open(caller)?, call.body()?);
    let draft = draft
        .map(|text| Draft::parse(text.get().as_bytes()))
        .transpose()?;
    Ok(json(&curation.revise(proposal, draft.as_ref(), actor)?))
}

pub(super) fn withdraw(caller: &Caller, call: Call) -> Result<Response> {
    let ((curation, actor), About { proposal }) = (open(caller)?, call.body()?);
    Ok(json(&curation.withdraw(proposal, actor)?))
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
    let ((curation, actor), About { proposal }) = (open(caller)?, call.body()?);
    Ok(json(&curation.decide(proposal, actor)?))
}

pub(super) fn apply(caller: &Caller, call: Call) -> Result<Response> {
    let ((curation, actor), About { proposal }) = (open(caller)?, call.body()?);
    Ok(json(&curation.apply(proposal, actor)?))
}

pub(super) fn release(caller: &Caller, call: Call) -> Result<Response> {
    let ((curation, actor), Publish { release }) = (open(caller)?, call.body()?);
    Ok(json(&curation.release(&release, actor)?))
}
