//! Users' text inside HTML and SVG.

use std::fmt;

/// Escapes its text for an element's content or a quoted attribute.
pub(crate) struct Text<'a>(pub &'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // XML has no way to write these, escaped or not.
        let unwritable =
            |it: char| (it.is_control() && it != '\n') || matches!(it, '\u{fffe}' | '\u{ffff}');
        f.write_str(&quick_xml::escape::escape(
            self.0.replace(unwritable, "\u{fffd}"),
        ))
    }
}

/// With commas between the thousands.
pub(crate) fn number(count: impl Into<u64>) -> String {
    match count.into() {
        small @ ..1000 => small.to_string(),
        large => format!("{},{:03}", number(large / 1000), large % 1000),
    }
}

pub(crate) fn cut(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
