//! Answers and errors as HTTP responses.

use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use menba_model::{Code, Error, ErrorKind};
use serde::Serialize;

pub(crate) type Reply = Result<Response, Refusal>;

pub(crate) struct Refusal {
    status: StatusCode,
    error: Error,
}

impl Refusal {
    pub fn new(status: StatusCode, error: Error) -> Self {
        Self { status, error }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match (error.kind(), error.code()) {
            (_, Code::BadToken | Code::TokenRequired) => StatusCode::UNAUTHORIZED,
            (_, Code::NotAuthorized) => StatusCode::FORBIDDEN,
            (ErrorKind::Input, _) => StatusCode::BAD_REQUEST,
            (ErrorKind::NotFound, _) => StatusCode::NOT_FOUND,
            (ErrorKind::Refused, _) => StatusCode::CONFLICT,
            (ErrorKind::Unavailable, _) => StatusCode::GONE,
            (ErrorKind::Integrity, _) => StatusCode::INTERNAL_SERVER_ERROR,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self { status, error }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = json(&serde_json::json!({ "error": self.error }));
        *response.status_mut() = self.status;
        if self.status == StatusCode::UNAUTHORIZED {
            let scheme = HeaderValue::from_static("Bearer");
            response.headers_mut().insert(WWW_AUTHENTICATE, scheme);
        }
        response
    }
}

pub(crate) fn json(answer: &impl Serialize) -> Response {
    let mut body = Vec::with_capacity(4096);
    serde_json::to_writer(&mut body, answer).expect("an answer's keys are text");
    typed("application/json", body)
}

pub(crate) fn typed(media_type: &'static str, body: impl Into<axum::body::Body>) -> Response {
    let mut response = Response::new(body.into());
    let media_type = HeaderValue::from_static(media_type);
    response.headers_mut().insert(CONTENT_TYPE, media_type);
    response
}
