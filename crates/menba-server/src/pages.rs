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
    "amend.js",
    "api.js",
    "app.css",
    "app.js",
    "ballot.js",
    "base.css",
    "changes.js",
    "closure.js",
    "conflicts.js",
    "controls.js",
    "diagram.css",
    "dom.js",
    "grid.js",
    "home.js",
    "icon.svg",
    "lineage.js",
    "marks.js",
    "parts.js",
    "pipeline.js",
    "proposal.js",
    "propose.js",
    "queue.js",
    "records.js",
    "route.js",
    "search.js",
    "signing.js",
    "sources.js",
    "suggestions.js",
    "thread.js",
    "typed.js",
    "wording.js",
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
