//! The routes under `/api/v1`. Each handler reads its parameters, calls the library and answers
//! with the command line's own JSON.

mod call;
mod curation;
mod download;
mod marks;
mod queries;
mod records;
mod session;

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap};
use axum::http::{Method, StatusCode};
use axum::response::Response;
use axum::routing::{MethodFilter, get, on};
use menba_model::{Code, Error, Result};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use self::call::Call;
use crate::backend::{Backend, Caller};
use crate::params::Params;
use crate::reply::{Refusal, Reply, json, typed};

const LARGEST_BODY: usize = 16 << 20;

type Handler = fn(&Caller, Call) -> Result<Response>;

const ROUTES: &[(Method, &str, Handler)] = &[
    (Method::GET, "/session", session::show),
    (Method::DELETE, "/session", session::end),
    (Method::GET, "/releases", session::releases),
    (Method::GET, "/search", queries::search),
    (Method::GET, "/trace", queries::trace),
    (Method::GET, "/why", queries::why),
    (Method::GET, "/impact", queries::impact),
    (Method::GET, "/show", queries::show),
    (Method::GET, "/summary", queries::summary),
    (Method::GET, "/diff", queries::diff),
    (Method::GET, "/diagram", queries::diagram),
    (Method::GET, "/records", records::list),
    (Method::GET, "/records.csv", records::download),
    (Method::GET, "/file", download::file),
    (Method::GET, "/bundle.tar", download::bundle),
    (Method::GET, "/curation/suggestions", curation::suggestions),
    (Method::GET, "/curation/conflicts", curation::conflicts),
    (Method::POST, "/curation/promote", curation::promote),
    (Method::POST, "/curation/refuse", curation::refuse),
    (Method::POST, "/curation/comment", curation::comment),
    (Method::GET, "/curation/proposals", curation::proposals),
    (Method::GET, "/curation/proposal", curation::proposal),
    (Method::GET, "/curation/state", curation::state),
    (Method::GET, "/curation/log", curation::log),
    (Method::POST, "/curation/propose", curation::propose),
    (Method::POST, "/curation/revise", curation::revise),
    (Method::POST, "/curation/withdraw", curation::withdraw),
    (
        Method::POST,
        "/curation/text-to-sign",
        curation::text_to_sign,
    ),
    (Method::POST, "/curation/review", curation::review),
    (Method::POST, "/curation/decide", curation::decide),
    (Method::POST, "/curation/apply", curation::apply),
    (Method::POST, "/curation/release", curation::release),
];

static OPENAPI: LazyLock<serde_json::Value> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("openapi.yaml")).expect("a test reads the document")
});

pub(crate) fn routes() -> Router<Arc<Backend>> {
    let health = async || typed("application/json", r#"{"status":"ok"}"#);
    let router = Router::new()
        .route("/api/v1/health", get(health))
        .route("/api/v1/openapi.json", get(async || json(&*OPENAPI)));
    ROUTES
        .iter()
        .fold(router, |router, (method, path, handler)| {
            let method = MethodFilter::try_from(method.clone()).expect("a standard method");
            let answer = async |State(backend), request| answer(backend, request, *handler).await;
            router.route(&format!("/api/v1{path}"), on(method, answer))
        })
}

async fn answer(backend: Arc<Backend>, request: Request, handler: Handler) -> Reply {
    let (head, body) = request.into_parts();
    let token = token(&head.headers)?;
    let limit = backend.options.timeout;
    let too_slow = |status, what: &str, hint: &str| {
        let message = format!("{what} took longer than {} s", limit.as_secs_f32());
        Refusal::new(
            status,
            Error::refused(Code::TooSlow, message).with_hint(hint),
        )
    };
    let body = match head.method {
        // No one can make the server hold a body without a token that it knows.
        Method::POST => {
            let (backend, token) = (backend.clone(), token.clone());
            off_thread(move || backend.act(token, |caller| caller.signed_in().map(drop))).await?;
            let read = timeout(limit, read_body(&head.headers, body)).await;
            read.map_err(|_| too_slow(StatusCode::REQUEST_TIMEOUT, "the body", "send it at once"))??
        }
        _ => Bytes::new(),
    };
    let params = Params::parse(head.uri.query().unwrap_or_default());
    let reads_whole_files = ["/diff", "/search", "/conflicts"]
        .iter()
        .any(|it| head.uri.path().ends_with(it))
        || ["id", "q", "column", "sort"]
            .iter()
            .any(|it| params.has(it));
    let work = async {
        // The turn lasts as long as the work, even if its client has stopped waiting.
        let turn = match reads_whole_files {
            true => backend.heavy.clone().acquire_owned().await.ok(),
            false => None,
        };
        let backend = backend.clone();
        off_thread(move || {
            let _turn = turn;
            backend.act(token, |caller| handler(caller, Call { params, body }))
        })
        .await
    };
    let hint = "try again, or ask with the command line";
    let done = timeout(limit, work).await;
    Ok(done.map_err(|_| too_slow(StatusCode::SERVICE_UNAVAILABLE, "the answer", hint))??)
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    /// Takes work out of the queue when no one waits for it any more.
    struct Waiting<T>(JoinHandle<T>);
    impl<T> Drop for Waiting<T> {
        fn drop(&mut self) {
            self.0.abort();
        }
    }
    let mut waiting = Waiting(tokio::task::spawn_blocking(work));
    let done = (&mut waiting.0).await;
    done.unwrap_or_else(|_| Err(Error::io("the server failed while it answered")))
}

fn token(headers: &HeaderMap) -> Result<Option<String>> {
    let Some(value) = headers.get(AUTHORIZATION) else {
        return Ok(None);
    };
    match value.to_str().unwrap_or_default().split_once(' ') {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
            Ok(Some(token.trim().into()))
        }
        _ => Err(Error::refused(
            Code::BadToken,
            "the Authorization header holds no bearer token",
        )
        .with_hint("send `Authorization: Bearer TOKEN`")),
    }
}

async fn read_body(headers: &HeaderMap, body: Body) -> Result<Bytes, Refusal> {
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let media_type = text(CONTENT_TYPE).and_then(|it| it.split(';').next());
    if !media_type.is_some_and(|it| it.trim().eq_ignore_ascii_case("application/json")) {
        let error = Error::input(Code::BadMediaType, "the body must be application/json");
        return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, error));
    }
    let too_large = || {
        let message = format!("the body is past the limit of {} MiB", LARGEST_BODY >> 20);
        Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            Error::input(Code::PastLimit, message),
        )
    };
    if text(CONTENT_LENGTH)
        .and_then(|it| it.parse().ok())
        .is_some_and(|it: usize| it > LARGEST_BODY)
    {
        return Err(too_large());
    }
    axum::body::to_bytes(body, LARGEST_BODY)
        .await
        .map_err(|_| too_large())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::{OPENAPI, ROUTES};

    #[test]
    fn the_openapi_document_lists_exactly_the_routes() {
        let mut documented = BTreeSet::new();
        for (path, methods) in OPENAPI["paths"].as_object().unwrap() {
            let methods = methods.as_object().unwrap().keys();
            documented.extend(methods.map(|method| format!("{} {path}", method.to_uppercase())));
        }
        let routed = ROUTES
            .iter()
            .map(|(method, path, _)| format!("{method} {path}"));
        let fixed = ["GET /health", "GET /openapi.json"].map(String::from);
        assert_eq!(documented, routed.chain(fixed).collect());
    }
}
