//! A page of a file's records, as JSON or for a spreadsheet.

use std::borrow::Cow;
use std::collections::HashMap;

use axum::http::HeaderValue;
use axum::http::header::CONTENT_DISPOSITION;
use axum::response::Response;
use menba_core::query::{Browse, Listing, Order, Selection};
use menba_model::{Error, Result};

use super::call::Call;
use super::queries::view;
use crate::backend::Caller;
use crate::params::Params;
use crate::reply::{json, typed};

fn listing(caller: &Caller, mut params: Params) -> Result<Listing> {
    let (scope, page) = (params.scope()?, params.page()?);
    let (file, key) = (params.required::<String>("file")?, params.all("key"));
    let mut browse = Browse::default();
    browse.key = (!key.is_empty()).then_some(key);
    if let Some(step) = params.optional("step")? {
        browse.band = Some((step, params.required("band")?));
    }
    if let Some(citer) = params.optional::<String>("cited_by")? {
        browse.cited_by = Some(Selection::row(citer, params.required("row")?));
    }
    if let Some(field) = params.optional("sort")? {
        let descending = params.optional("descending")?.unwrap_or(false);
        browse.order = Some(Order { field, descending });
    }
    browse.left_out = params.optional("left_out")?.unwrap_or(false);
    browse.text = params.optional("q")?;
    browse.filters = params.pairs("column", "contains")?;
    view(caller, scope, &params)?.browse(&file, &browse, page)
}

pub(super) fn list(caller: &Caller, call: Call) -> Result<Response> {
    Ok(json(&listing(caller, call.params)?))
}

pub(super) fn download(caller: &Caller, call: Call) -> Result<Response> {
    let table = to_csv(&listing(caller, call.params)?)
        .map_err(|cause| Error::io(cause.to_string()).caused_by(cause))?;
    let mut response = typed("text/csv; charset=utf-8", table);
    let name = HeaderValue::from_static("attachment; filename=\"records.csv\"");
    response.headers_mut().insert(CONTENT_DISPOSITION, name);
    Ok(response)
}

fn to_csv(listing: &Listing) -> csv::Result<Vec<u8>> {
    let mut fields = vec!["row"];
    let mut places = HashMap::new();
    let values = listing.records.iter().flat_map(|record| &record.values);
    let named = values.flat_map(|values| values.iter().map(|(field, _)| field));
    let key_fields = listing.key_fields.iter().map(String::as_str);
    for field in key_fields.clone().chain(named) {
        places.entry(field).or_insert_with(|| {
            fields.push(field);
            fields.len() - 1
        });
    }
    // The byte order mark tells a spreadsheet that this is UTF-8.
    let mut table = "\u{feff}".as_bytes().to_vec();
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::Always)
        .from_writer(&mut table);
    writer.write_record(fields.iter().map(|field| inert(field).into_owned()))?;
    for record in &listing.records {
        let mut cells = vec![String::new(); fields.len()];
        cells[0] = record.row.to_string();
        let key = key_fields
            .clone()
            .zip(record.key.iter().map(|it| Some(it.as_str())));
        for (field, value) in key.chain(record.values.iter().flat_map(|it| it.iter())) {
            cells[places[field]] = inert(value.unwrap_or_default()).into_owned();
        }
        writer.write_record(cells)?;
    }
    writer.flush()?;
    drop(writer);
    Ok(table)
}

/// Puts an apostrophe before what a spreadsheet would take for a formula.
fn inert(text: &str) -> Cow<'_, str> {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    let is_number = text.parse::<f64>().is_ok_and(f64::is_finite);
    if is_formula && !is_number {
        format!("'{text}").into()
    } else {
        text.into()
    }
}
