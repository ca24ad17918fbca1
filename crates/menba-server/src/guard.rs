//! What every request must pass, and every response must carry.
//!
//! The token travels in a header that a page must set itself, never in a cookie, so another site
//! cannot borrow it. The checks here also keep other sites from reading the anonymous answers.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{self, HeaderMap, HeaderName, HeaderValue};
use axum::http::uri::Authority;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use menba_model::{Code, Error};

use crate::backend::Backend;
use crate::reply::Refusal;

const RESPONSE_HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub(crate) fn around(routes: Router<Arc<Backend>>, backend: Arc<Backend>) -> Router {
    let no_route = async || {
        let error = Error::not_found("there is no such route");
        Refusal::from(error.with_hint("/api/v1/openapi.json lists them"))
    };
    let wrong_method = async || {
        let error = Error::input(Code::BadMethod, "this route does not take that method");
        Refusal::new(StatusCode::METHOD_NOT_ALLOWED, error)
    };
    routes
        .fallback(no_route)
        .method_not_allowed_fallback(wrong_method)
        .layer(from_fn_with_state(backend.clone(), guard))
        .with_state(backend)
}

async fn guard(State(backend): State<Arc<Backend>>, request: Request, next: Next) -> Response {
    let is_api = request.uri().path().starts_with("/api/");
    let mut response = match admit(request.headers(), is_api, &backend.options.hosts) {
        Ok(()) => next.run(request).await,
        Err(error) => Refusal::new(StatusCode::FORBIDDEN, error).into_response(),
    };
    for (name, value) in RESPONSE_HEADERS {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}

fn admit(headers: &HeaderMap, is_api: bool, hosts: &[String]) -> Result<(), Error> {
    let text = |name: &str| {
        headers
            .get(name)
            .map(|value| value.to_str().unwrap_or_default())
    };
    let host = text("host").unwrap_or_default();
    if !is_ours(host, hosts) {
        return Err(Error::refused(
            Code::ForeignHost,
            "this server does not answer to that name",
        )
        .with_hint("start it with `--host NAME` to serve it under a name"));
    }
    let foreign_origin = text("origin").is_some_and(|origin| {
        let authority = origin.split_once("://").map(|(_, authority)| authority);
        !authority.is_some_and(|authority| authority.eq_ignore_ascii_case(host))
    });
    let foreign_site =
        text("sec-fetch-site").is_some_and(|it| !matches!(it, "same-origin" | "none"));
    // A link from another site may open a page, which holds no data of its own.
    if foreign_origin || (is_api && foreign_site) {
        return Err(
            Error::refused(Code::CrossSite, "this request comes from another site")
                .with_hint("open the server's own pages, or call the API from a program"),
        );
    }
    Ok(())
}

/// A name that someone else controls could be pointed at this machine. An address cannot.
fn is_ours(host: &str, hosts: &[String]) -> bool {
    let Ok(authority) = host.parse::<Authority>() else {
        return false;
    };
    let name = authority.host();
    let mut known = hosts.iter().map(String::as_str).chain(["localhost"]);
    !host.contains('@')
        && (name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || known.any(|known| known.eq_ignore_ascii_case(name)))
}
