//! Who is signed in, and the scopes that they may ask about.

use axum::response::Response;
use menba_core::query::Catalog;
use menba_model::Result;
use serde_json::json;

use super::call::Call;
use crate::backend::{Caller, Served, from_ledger};
use crate::reply::json;

pub(super) fn show(caller: &Caller, call: Call) -> Result<Response> {
    call.params.finish()?;
    let has_ledger = matches!(caller.served(), Served::Project(_));
    Ok(json(
        &json!({ "ledger": has_ledger, "member": caller.member() }),
    ))
}

/// Revokes the token that the request carries.
pub(super) fn end(caller: &Caller, call: Call) -> Result<Response> {
    let (project, _, token) = caller.signed_in()?;
    call.params.finish()?;
    project.surrender_token(token)?;
    Ok(json(&json!({ "ledger": true, "member": null })))
}

pub(super) fn releases(caller: &Caller, Call { mut params, .. }: Call) -> Result<Response> {
    let page = params.page()?;
    params.finish()?;
    Ok(json(&match caller.served() {
        Served::Bundle(view) => Catalog::of_bundle(view),
        Served::Project(project) if caller.member().is_some() => project.catalog(page)?,
        Served::Project(project) => from_ledger(project.public_catalog(page))?,
    }))
}
