//! The questions of the command line.

use std::sync::Arc;

use axum::response::Response;
use menba_core::query::{Keys, Rule, Scope, Subject, View};
use menba_model::{Id, Result};

use super::call::Call;
use super::marks::marked;
use crate::Diagram;
use crate::backend::Caller;
use crate::params::{Params, Target};
use crate::reply::json;

/// Opens the scope, once the handler has taken its other parameters.
pub(super) fn view(caller: &Caller, scope: Scope, params: &Params) -> Result<Arc<View>> {
    params.finish()?;
    caller.view(scope)
}

pub(super) fn search(caller: &Caller, Call { mut params, .. }: Call) -> Result<Response> {
    let (scope, page, text) = (
        params.scope()?,
        params.page()?,
        params.required::<String>("q")?,
    );
    Ok(json(&view(caller, scope, &params)?.search(&text, page)?))
}

pub(super) fn trace(caller: &Caller, Call { mut params, .. }: Call) -> Result<Response> {
    let (scope, page, target) = (params.scope()?, params.page()?, params.records_or("id")?);
    let view = view(caller, scope, &params)?;
    let selection = match target {
        Target::Records(selection) => selection,
        Target::Other(id) => view.select_id(id)?,
    };
    Ok(json(&view.trace(&selection, page)?))
}

pub(super) fn why(caller: &Caller, Call { mut params, .. }: Call) -> Result<Response> {
    let (scope, page, target) = (params.scope()?, params.page()?, params.records_or("id")?);
    let view = view(caller, scope, &params)?;
    Ok(json(&match target {
        Target::Records(selection) => view.why(&selection, page)?,
        Target::Other(id) => view.why_id(id, page)?,
    }))
}

fn subject(params: &mut Params) -> Result<Subject> {
    if params.has("where") {
        let name = params.required(if params.has("source") {
            "source"
        } else {
            "file"
        })?;
        return Rule::parse(&params.all("where")).map(|rule| Subject::Where { name, rule });
    }
    if params.has("keys") {
        let keys = Keys::from_lines(&params.all("keys").join("\n"));
        return params
            .required("file")
            .map(|file| Subject::Keys { file, keys });
    }
    Ok(match params.records_or("source")? {
        Target::Records(selection) => Subject::Records(selection),
        Target::Other(name) => Subject::Named(name),
    })
}

pub(super) fn impact(caller: &Caller, Call { mut params, .. }: Call) -> Result<Response> {
    let (scope, page) = (params.scope()?, params.page()?);
    let subject = subject(&mut params)?;
    let is_workspace = matches!(scope, Scope::Selection(_));
    let view = view(caller, scope, &params)?;
    Ok(json(&if is_workspace {
        caller.signed_in()?.0.impact(&view, &subject, page)?
    } else {
        view.impact(&subject, page)?
    }))
}

pub(super) fn show(caller: &Caller, Call { mut params, .. }: Call) -> Result<Response> {
    let (scope, target) = (params.scope()?, params.records_or::<Id>("id")?);
    let view = view(caller, scope, &params)?;
    Ok(json(&match target {
        Target::Records(selection) => view.show_record(&selection)?,
        Target::Other(id) => view.show(id)?,
    }))
}

pub(super) fn summary(caller: &Caller, Call { mut params, .. }: Call) -> Result<Response> {
    let (scope, limit) = (params.scope()?, params.limit()?);
    Ok(json(&view(caller, scope, &params)?.summary(limit)?))
}

pub(super) fn diagram(caller: &Caller, Call { mut params, .. }: Call) -> Result<Response> {
    let summary = view(caller, params.scope()?, &params)?.summary(1)?;
    Ok(json(&Diagram::of(&summary)))
}

pub(super) fn diff(caller: &Caller, Call { mut params, .. }: Call) -> Result<Response> {
    let (from, to, page) = (
        params.required("from")?,
        params.required("to")?,
        params.page()?,
    );
    let marks = params.optional("marks")?;
    let from = view(caller, Scope::Release(from), &params)?;
    let diff = from.diff(&*caller.view(Scope::Release(to))?, page)?;
    let fields = diff.changed.iter().flat_map(|change| &change.fields);
    Ok(marked(
        &diff,
        marks,
        fields.map(|it| (&it.before, &it.after)),
    ))
}
