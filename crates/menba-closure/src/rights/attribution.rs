//! A bundle's `ATTRIBUTION.md`.

use std::collections::BTreeSet;

use menba_model::vocabulary::EvidenceClass;

use super::applied::credit_of;
use super::term::License;
use crate::graph::{Graph, Source, Terms};

const TITLE: &str = "# Attribution\n\n";
const RELEASED: &str = " is released under ";
const ADAPTED: &str = ".\n\nIts data is adapted from the sources below: records were selected and \
                       may have been changed.\nRecords in `evidence/` are unchanged, and stay under \
                       the licence of their source.\n";
const CREDIT: &str = "- Credit: ";
const LICENCE: &str = "- Licence: ";
pub(super) const PER_RECORD: &str = "- Licences of single records: ";
const VERSION: &str = "- Version: ";
const ADDRESS: &str = "- Address: ";
const RESTRICTED: &str = "\n## Restricted sources\n\n";
const LICENCE_LIST: &str = "https://spdx.org/licenses/";

/// The words that every such page may hold, whatever its sources.
pub(crate) const WORDING: &[&str] = &[
    TITLE,
    RELEASED,
    ADAPTED,
    CREDIT,
    LICENCE,
    PER_RECORD,
    VERSION,
    ADDRESS,
    RESTRICTED,
    LICENCE_LIST,
];

/// Credits each source that has terms. Of a restricted one, only its credit and licences show.
pub(crate) fn attribution(graph: &Graph, terms: &[Terms]) -> String {
    let mut page = heading(graph);
    // Sorted, so that their order tells nothing of their names.
    let mut restricted = BTreeSet::new();
    for source in &graph.sources {
        match terms.iter().find(|terms| terms.source == source.id) {
            Some(terms) if source.class == EvidenceClass::Restricted => {
                restricted.insert(notice(source, terms).join("  "));
            }
            Some(terms) => page += &section(source, terms),
            None => {}
        }
    }
    if !restricted.is_empty() {
        page += RESTRICTED;
        page.extend(restricted);
    }
    page
}

pub(super) fn heading(graph: &Graph) -> String {
    let mut heading = String::from(TITLE);
    if let Some(release) = &graph.release {
        let license = linked(release.license.as_deref().unwrap_or_default());
        heading += &format!("**{}**{RELEASED}{license}{ADAPTED}", plain(&release.name));
    }
    heading
}

/// The lines that every source has, whatever its class.
pub(super) fn notice(source: &Source, terms: &Terms) -> Vec<String> {
    let per_record: Vec<String> = terms.records.iter().map(|text| linked(text)).collect();
    lines([
        (CREDIT, credit_of(source).map(plain)),
        (LICENCE, terms.license.as_deref().map(linked)),
        (PER_RECORD, Some(per_record.join("; "))),
    ])
}

pub(super) fn section(source: &Source, terms: &Terms) -> String {
    let name = plain(source.name.as_deref().unwrap_or_default());
    let whereabouts = lines([
        (VERSION, source.version.as_deref().map(plain)),
        (ADDRESS, source.url.as_deref().map(address)),
    ]);
    let notice = notice(source, terms).concat();
    format!("\n## {name}\n\n{notice}{}", whereabouts.concat())
}

fn lines<const N: usize>(labelled: [(&str, Option<String>); N]) -> Vec<String> {
    let line = |(label, text): (&str, Option<String>)| {
        Some(format!(
            "{label}{}\n",
            text.filter(|text| !text.is_empty())?
        ))
    };
    labelled.into_iter().filter_map(line).collect()
}

/// An expression, followed by the addresses of its licences' texts.
fn linked(expression: &str) -> String {
    let license = License::parse(expression);
    let terms = license.iter().flat_map(License::terms);
    let names: BTreeSet<&str> = terms.filter_map(|term| Some(term.listed?.name)).collect();
    let link = |name| format!("<{LICENCE_LIST}{name}.html>");
    let links: Vec<String> = names.into_iter().map(link).collect();
    if links.is_empty() {
        plain(expression)
    } else {
        format!("{} ({})", plain(expression), links.join(", "))
    }
}

fn address(url: &str) -> String {
    let on_the_web = url.starts_with("https://") || url.starts_with("http://");
    let safe = |character: char| character.is_ascii_graphic() && !"<>".contains(character);
    if on_the_web && url.chars().all(safe) {
        format!("<{url}>")
    } else {
        plain(url)
    }
}

/// Users' text on one line, with all escaped that Markdown acts on within a line.
fn plain(text: &str) -> String {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_break = |c: char| c.is_whitespace() || c.is_control() || reorders(c);
    let words = text.split(is_break).filter(|word| !word.is_empty());
    let escape = |word: &str| {
        let mut escaped = String::new();
        for character in word.chars() {
            if "\\`*_[]<>#|~$".contains(character) || character == '&' && word.contains(';') {
                escaped.push('\\');
            }
            escaped.push(character);
        }
        escaped
    };
    words.map(escape).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn users_text_stays_text() {
        assert_eq!(plain("Ünal & Co. (2020), x-y"), "Ünal & Co. (2020), x-y");
        assert_eq!(
            plain("<b>x</b>\n\n# [a](b) &amp; *c*\u{1b}\u{202e}"),
            r"\<b\>x\</b\> \# \[a\](b) \&amp; \*c\*"
        );
        assert_eq!(
            address("https://example.org/a_b"),
            "<https://example.org/a_b>"
        );
        assert_eq!(address("javascript:x()"), "javascript:x()");
        assert_eq!(address("https://a.org/><b>"), r"https://a.org/\>\<b\>");
    }
}
