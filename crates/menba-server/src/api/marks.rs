//! Where two values differ, character by character, for the pages to mark.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use axum::response::Response;
use serde::Serialize;
use similar::{ChangeTag, TextDiff};

use crate::reply::json;

/// For one answer. Past it, the marks are wider than they need be, and still true.
const PATIENCE: Duration = Duration::from_secs(2);

type Pair<'a> = (&'a Option<String>, &'a Option<String>);

#[derive(Serialize)]
struct Marked<'a, T> {
    #[serde(flatten)]
    answer: &'a T,
    /// For each pair, its pieces in order: in both values, only `before`, or only `after`.
    marks: Vec<Vec<(&'static str, String)>>,
}

/// The answer, with `marks` if they are asked for.
pub(super) fn marked<'a>(
    answer: &impl Serialize,
    is_asked: Option<bool>,
    pairs: impl Iterator<Item = Pair<'a>>,
) -> Response {
    if is_asked != Some(true) {
        return json(answer);
    }
    let deadline = Instant::now() + PATIENCE;
    let pairs = pairs.filter_map(|(before, after)| before.as_deref().zip(after.as_deref()));
    let pairs = BTreeSet::from_iter(pairs).into_iter();
    let marks = pairs.map(|pair| pieces(pair, deadline)).collect();
    json(&Marked { answer, marks })
}

fn pieces((before, after): (&str, &str), deadline: Instant) -> Vec<(&'static str, String)> {
    let diff = TextDiff::configure()
        .deadline(deadline)
        .diff_graphemes(before, after);
    let mut pieces: Vec<(&str, String)> = Vec::new();
    for change in diff.iter_all_changes() {
        let side = match change.tag() {
            ChangeTag::Equal => "both",
            ChangeTag::Delete => "before",
            ChangeTag::Insert => "after",
        };
        match pieces.last_mut() {
            Some((last, text)) if *last == side => text.push_str(change.value()),
            _ => pieces.push((side, change.value().into())),
        }
    }
    pieces
}
