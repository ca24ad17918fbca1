//! Tells a web page, such as a server's request to sign in, from the data that was asked for.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use menba_model::{Code, Error, IoContext, Result};

const LOOKED_AT: u64 = 8192;
const EXTENSIONS: [&str; 3] = ["html", "htm", "xhtml"];
const SURE_OPENINGS: [&str; 2] = ["<!doctype html", "<html"];
/// Data in XML or text may begin like this too.
const LIKELY_OPENINGS: [&str; 11] = [
    "<head", "<body", "<title", "<meta", "<script", "<form", "<div", "<h1", "<p", "<a", "<br",
];

/// `path` is where the body is to go. Servers call all sorts of data HTML, so `media_type` never decides alone.
pub(super) fn refuse(body: &Path, media_type: Option<&str>, path: &str) -> Result<()> {
    let extension = Path::new(path).extension().unwrap_or_default();
    let mut start = Vec::new();
    File::open(body)
        .and_then(|file| file.take(LOOKED_AT).read_to_end(&mut start))
        .cannot("read", path)?;
    if EXTENSIONS
        .iter()
        .any(|it| extension.eq_ignore_ascii_case(it))
        || !is_page(&start, media_type)
    {
        return Ok(());
    }
    Err(Error::input(Code::UnfitFile, "the server sent a web page (HTML) in place of the data").with_hint(
        "give `fetch` the address of the file itself, which needs no sign-in; to keep a page, name it `.html`",
    ))
}

fn is_page(start: &[u8], media_type: Option<&str>) -> bool {
    let text = String::from_utf8_lossy(start).to_lowercase();
    let mut rest = text.trim_start_matches('\u{feff}').trim_start();
    while let Some((_, after)) = [("<?xml", "?>"), ("<!--", "-->")]
        .iter()
        .find_map(|(opening, closing)| rest.strip_prefix(opening)?.split_once(closing))
    {
        rest = after.trim_start();
    }
    let opens = |tag: &&str| {
        rest.strip_prefix(tag)
            .is_some_and(|after| after.starts_with(['>', '/', ' ', '\t', '\r', '\n']))
    };
    let is_called_html = media_type.is_some_and(|it| it.eq_ignore_ascii_case("text/html"));
    SURE_OPENINGS.iter().any(opens) || is_called_html && LIKELY_OPENINGS.iter().any(opens)
}

#[cfg(test)]
mod tests {
    use super::is_page;

    #[test]
    fn a_page_is_known_by_how_it_begins() {
        let html = Some("text/html");
        for (start, media_type, expected) in [
            ("<!DOCTYPE html><p>Sign in", None, true),
            (
                "\u{feff}\n<!-- a --> <HTML lang=en>",
                Some("text/csv"),
                true,
            ),
            ("<?xml version='1.0'?><html>", None, true),
            ("<script>location='/login'</script>", html, true),
            ("<p>A sentence of a corpus</p>", Some("text/plain"), false),
            ("id,text\n1,<html>", html, false),
            ("<?xml version='1.0'?><places>", html, false),
            ("", html, false),
        ] {
            assert_eq!(is_page(start.as_bytes(), media_type), expected, "{start}");
        }
    }
}
