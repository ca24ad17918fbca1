//! Licence expressions as text, for the crates that declare and combine them.

use std::borrow::Cow;

use menba_model::Result;

use super::term::{ALWAYS_ACCEPTED, License, Term};

/// Fails, with the cause, unless the text is an SPDX expression that names a licence.
pub fn check_license(text: &str) -> Result<()> {
    License::parse(text).map(drop)
}

/// Whether the text is an SPDX expression that a release can accept.
pub fn is_license(text: &str) -> bool {
    check_license(text).is_ok()
}

/// The expression that a record's licence field holds. All the licences of an array apply.
pub fn record_license(value: &str) -> Cow<'_, str> {
    let listed = value.starts_with('[').then(|| serde_json::from_str(value));
    match listed {
        Some(Ok::<Vec<String>, _>(licenses)) => all_of_licenses(licenses).into(),
        _ => value.into(),
    }
}

/// The expression under which each of these applies.
pub fn all_of_licenses(licenses: impl IntoIterator<Item = String>) -> String {
    let mut distinct: Vec<String> = Vec::new();
    for license in licenses {
        if !distinct.iter().any(|it| it.eq_ignore_ascii_case(&license)) {
            distinct.push(license);
        }
    }
    let several = distinct.len() > 1;
    let enclose = |text: String| match several && text.contains(char::is_whitespace) {
        true => format!("({text})"),
        false => text,
    };
    Vec::from_iter(distinct.into_iter().map(enclose)).join(" AND ")
}

/// What applies where `declared` is said of something whose licence is known to be `fixed`.
///
/// That is `declared` if it only picks among the choices of `fixed`, or adds to them.
pub fn within_license(fixed: &str, declared: &str) -> String {
    let keeps = |license: &str, kept: &str| -> Result<bool> {
        let (kept, free) = (License::parse(kept)?, License::parse(ALWAYS_ACCEPTED)?);
        let is_in = |choice: &[Term], term: &Term| {
            let mut ours = choice.iter().cloned().chain(free.terms());
            ours.any(|ours| term.allows(&ours))
        };
        let choices = License::parse(license)?.alternatives()?;
        Ok(choices.iter().all(|it| kept.holds(|term| is_in(it, term))))
    };
    if keeps(declared, fixed).unwrap_or(false) {
        declared.into()
    } else if keeps(fixed, declared).unwrap_or(false) {
        fixed.into()
    } else {
        all_of_licenses([fixed.into(), declared.into()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_declared_licence_can_narrow_a_fixed_one_and_cannot_loosen_it() {
        for (fixed, declared, applies) in [
            ("CC-BY-NC-4.0", "CC0-1.0", "CC-BY-NC-4.0"),
            ("CC-BY-NC-4.0", "cc-by-nc-4.0", "cc-by-nc-4.0"),
            ("CC-BY-NC-4.0", "CC-BY-NC-4.0 OR MIT", "CC-BY-NC-4.0"),
            ("CC-BY-NC-4.0", "MIT", "CC-BY-NC-4.0 AND MIT"),
            ("CC0-1.0", "CC-BY-4.0", "CC-BY-4.0"),
            ("MIT OR ODbL-1.0", "MIT", "MIT"),
            ("MIT AND ODbL-1.0", "MIT", "MIT AND ODbL-1.0"),
            ("MIT OR ODbL-1.0", "ISC", "(MIT OR ODbL-1.0) AND ISC"),
            ("GPL-2.0-or-later", "GPL-3.0-only", "GPL-3.0-only"),
            ("GPL-2.0-only", "GPL-2.0-or-later", "GPL-2.0-only"),
        ] {
            assert_eq!(within_license(fixed, declared), applies);
        }
    }

    #[test]
    fn every_licence_of_an_array_applies() {
        let listed = record_license(r#"["MIT","ISC OR 0BSD","mit"]"#);
        assert_eq!(listed, "MIT AND (ISC OR 0BSD)");
        assert!(!is_license(&record_license("[]")));
    }
}
