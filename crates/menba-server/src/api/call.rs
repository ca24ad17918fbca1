//! What a handler is given of a request.

use axum::body::Bytes;
use menba_model::{Code, Error, Result};
use serde::de::DeserializeOwned;

use crate::params::Params;

/// One request, as a handler sees it.
pub(super) struct Call {
    pub(super) params: Params,
    pub(super) body: Bytes,
}

impl Call {
    pub(super) fn body<T: DeserializeOwned>(&self) -> Result<T> {
        self.params.finish()?;
        serde_json::from_slice(&self.body).map_err(|cause| {
            Error::input(
                Code::BadBody,
                format!("the body is not as this route needs it: {cause}"),
            )
            .with_hint("/api/v1/openapi.json describes it")
            .caused_by(cause)
        })
    }
}
