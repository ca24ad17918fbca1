//! The pages: static files that hold no data, and ask the API for it.

use std::sync::Arc;

use axum::Router;
use axum::routing::get;

use crate::backend::Backend;
use crate::reply::typed;

macro_rules! embedded {
    ($($name:literal),* $(,)?) => {
        &[$((concat!("/", $name), include_str!(concat!("../pages/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = embedded![
    "api.js",
    "app.css",
    "app.js",
    "ballot.js",
    "base.css",
    "closure.js",
    "diagram.css",
    "dom.js",
    "home.js",
    "icon.svg",
    "lineage.js",
    "parts.js",
    "pipeline.js",
    "records.js",
    "release.js",
    "reviews.js",
    "route.js",
    "signing.js",
];

pub(crate) fn routes() -> Router<Arc<Backend>> {
    let index = async || {
        typed(
            "text/html; charset=utf-8",
            include_str!("../pages/index.html"),
        )
    };
    FILES.iter().fold(
        Router::new().route("/", get(index)),
        |router, &(path, text)| {
            let media_type = match path.rsplit('.').next() {
                Some("js") => "text/javascript; charset=utf-8",
                Some("css") => "text/css; charset=utf-8",
                _ => "image/svg+xml",
            };
            router.route(path, get(async move || typed(media_type, text)))
        },
    )
}
