//! Tells e-mail addresses and phone numbers from the dates, ids and measures that resemble them.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Contact {
    Email,
    Phone,
}

impl Contact {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Email => "an e-mail address",
            Self::Phone => "a phone number",
        }
    }
}

const EMAIL: &str = r"[\p{L}\p{N}_+-]@(?:[\p{L}\p{N}-]+\.)+\p{L}{2,}";
/// International, with an area code in brackets, North American, and with a trunk prefix.
const PHONE: &str = concat!(
    r"\+[1-9](?:[ .()-]{0,2}[0-9]){9,14}",
    r"|\([0-9]{2,5}\) ?[0-9]{3,5}(?:[ .-][0-9]{2,4}){1,2}",
    r"|(?:1[ .-])?[2-9][0-9]{2}(?:-[0-9]{3}-|\.[0-9]{3}\.| [0-9]{3} )[0-9]{4}",
    r"|0[1-9][0-9]{0,3}(?:(?: [0-9]{2,8}){1,4}|(?:-[0-9]{3,4})?-[0-9]{4,8}|(?:\.[0-9]{2}){4})",
);
/// The last word of the name of a field in which any long number is a phone number.
const PHONE_FIELDS: [&str; 9] = [
    "cellphone",
    "fax",
    "mobile",
    "msisdn",
    "phone",
    "phonenumber",
    "tel",
    "telefon",
    "telephone",
];
/// What follows the dot in `icon@2x.png`.
const EXTENSIONS: [&str; 14] = [
    "avif", "css", "csv", "gif", "html", "jpeg", "jpg", "js", "json", "pdf", "png", "svg", "txt",
    "webp",
];

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A quick test of much text, escaped or not: if it fails, [`each_contact`] finds nothing there,
/// except by the name of a field that the text does not hold.
pub(super) fn may_hold_contact(text: &str) -> bool {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| {
        let names = PHONE_FIELDS.join("|");
        let named = format!(r#"(?i-u:{names})[A-Za-z0-9_ -]{{0,12}}\\*["=]"#);
        compile(&format!(r"@|%40|u0040|&#0*64;|&#x0*40;|{PHONE}|{named}"))
    });
    SIGNS.is_match(text)
}

pub(super) fn is_phone_field(name: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| compile("[A-Z]?[a-z]+|[A-Z]+"));
    let words = WORDS.find_iter(name).map(|it| it.as_str().to_lowercase());
    let is_filler = |word: &str| matches!(word, "no" | "nr" | "num" | "number" | "numbers");
    let last = words.filter(|word| !is_filler(word)).last();
    last.is_some_and(|word| PHONE_FIELDS.contains(&word.trim_end_matches('s')))
}

/// Whether a field's value looks like an e-mail address or a phone number, or holds one.
pub fn holds_contact(field: &str, value: &str) -> bool {
    let mut found = false;
    each_contact(value, is_phone_field(field), &mut |_, _| found = true);
    found
}

/// Visits what looks like a contact in one value, with a part of its text.
pub(super) fn each_contact(
    value: &str,
    in_phone_field: bool,
    visit: &mut dyn FnMut(Contact, &str),
) {
    static EMAILS: LazyLock<Regex> = LazyLock::new(|| compile(EMAIL));
    static PHONES: LazyLock<Regex> = LazyLock::new(|| compile(PHONE));
    let value = value.trim();
    if value.contains('@') {
        for found in EMAILS.find_iter(value) {
            if is_email(&value[..found.start()], found.as_str()) {
                visit(Contact::Email, found.as_str());
            }
        }
    }
    if in_phone_field && is_dialled(value) {
        return visit(Contact::Phone, value);
    }
    for found in PHONES.find_iter(value) {
        if is_phone(
            &value[..found.start()],
            found.as_str(),
            &value[found.end()..],
        ) {
            visit(Contact::Phone, found.as_str());
        }
    }
}

fn digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

/// `found` starts with the last character before the `@`.
fn is_email(before: &str, found: &str) -> bool {
    let (last, domain) = found.split_once('@').unwrap_or_default();
    let suffix = domain.rsplit('.').next().unwrap_or_default();
    let is_version = domain.split('.').take(2).all(|it| digits(it) == it.len());
    let before_user = before.strip_suffix("gi").filter(|_| last == "t");
    let is_remote = before_user.is_some_and(|it| !it.ends_with(char::is_alphanumeric));
    !is_version && !is_remote && !EXTENSIONS.contains(&suffix.to_lowercase().as_str())
}

fn is_dialled(value: &str) -> bool {
    // A table with gaps turns its integers into floats.
    let value = value.strip_suffix(".0").unwrap_or(value);
    (7..=15).contains(&digits(value))
        && value.chars().all(|it| "0123456789+()-./ ".contains(it))
        && value.matches('.').count() != 1
}

/// Whether what lies beside a number makes it part of a longer id, number, time or path.
fn goes_on(mut beside: impl Iterator<Item = char>) -> bool {
    match (beside.next(), beside.next()) {
        (Some(next), _) if next.is_ascii_alphanumeric() || next == '_' => true,
        (Some('-' | '/'), Some(then)) => then.is_ascii_alphanumeric(),
        (Some('.' | ':'), Some(then)) => then.is_ascii_digit(),
        _ => false,
    }
}

fn is_phone(before: &str, found: &str, after: &str) -> bool {
    static CUE: LazyLock<Regex> = LazyLock::new(|| {
        compile(r"(?i-u:call|contact|fax|mobile|phone|tel|whatsapp)[^0-9]{0,16}$")
    });
    let before_prefix = before
        .strip_suffix("00")
        .filter(|_| found.starts_with("1-"));
    let has_extension = matches!(after.as_bytes(), [b'x', b'0'..=b'9', ..]);
    if goes_on(before_prefix.unwrap_or(before).chars().rev())
        || !has_extension && goes_on(after.chars())
    {
        return false;
    }
    let count = digits(found);
    if let Some(number) = found.strip_prefix('+') {
        let mut separators = number.matches(|it: char| !it.is_ascii_digit());
        let is_decimal = (separators.next(), separators.next()) == (Some("."), None);
        let first_group = number.bytes().take_while(u8::is_ascii_digit).count();
        return !is_decimal && (first_group <= 3 || first_group == count);
    }
    let fits = match found.as_bytes()[0] {
        // `(2019) 123-145` cites pages.
        b'(' => {
            (9..=12).contains(&count) && (found[1..].starts_with('0') || found.find(')') <= Some(4))
        }
        _ => (10..=11).contains(&count),
    };
    // Any list of numbers has spaces, so with nothing else the number must stand alone or be announced.
    let has_only_spaces = found.bytes().all(|it| it == b' ' || it.is_ascii_digit());
    let near = &before[before.floor_char_boundary(before.len().saturating_sub(32))..];
    fits && (!has_only_spaces || before.is_empty() && after.is_empty() || CUE.is_match(near))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contacts(field: &str, value: &str) -> Vec<Contact> {
        let mut found = Vec::new();
        each_contact(value, is_phone_field(field), &mut |it, _| found.push(it));
        let line = serde_json::json!({ field: value }).to_string();
        assert!(found.is_empty() || may_hold_contact(&line), "{line}");
        found
    }

    #[test]
    fn addresses_and_numbers_are_found_alone_and_in_text() {
        for value in [
            "bob@example.org",
            "Şule <şule.öz+a@örnek.com.tr>.",
            "mailto:x@163.com",
            "legit@example.org",
        ] {
            assert_eq!(contacts("a", value), [Contact::Email], "{value}");
        }
        for value in [
            "+14155550123",
            "+90 (532) 555 01 23",
            "ring +44 20 7946 0958, or write",
            "+1-415-555-0123",
            "(415) 555-0123",
            "(020) 7946 0958",
            "at 415-555-0123.",
            "1-800-555-0123",
            "001-415-555-0123x12",
            "415.555.0123",
            "415 555 0123",
            "0532 555 01 23",
            "Tel.: 020 7946 0958 (office)",
            "06.12.34.56.78",
            "03-5555-0123",
        ] {
            assert_eq!(contacts("a", value), [Contact::Phone], "{value}");
        }
        for field in ["phone", "Phone Number", "homeTel2", "MOBILE_NO"] {
            assert_eq!(contacts(field, "5550123"), [Contact::Phone], "{field}");
        }
    }

    #[test]
    fn what_only_resembles_them_is_not() {
        for value in [
            "@handle",
            "https://example.org/@first.last",
            "icon@2x.png",
            "react@18.2.0-rc.next",
            "git@example.org:a/b.git",
            "3 @ 4.50",
            "2024-01-15",
            "01-02-2020 10:30",
            "01.02.2020",
            "2024-01-15T10:30:00+03:00",
            "Wed Oct 10 20:19:24 +1000 2018",
            "4155550123",
            "1700000000000",
            "+41.00823760001",
            "+1,234,567,890",
            "192.168.100.1001",
            "978-0-306-40615-7",
            "0-306-40615-2",
            "02134-1234",
            "0777-3105-02",
            "0000-0002-1825-0097",
            "SKU-415-555-0123",
            "415-555-0123-7",
            "10.1016/415-555-0123",
            "550e8400-e29b-41d4-a716-446655440000",
            "Nature 12 (2019) 123-145",
            "M 200 300 4000 L",
            "drawn: 01 12 23 34 45",
        ] {
            assert_eq!(contacts("a", value), [], "{value}");
        }
        for (field, value) in [
            ("hotel", "5550123"),
            ("phone_id", "5550123"),
            ("phone", "+90"),
            ("phones", "a b d e"),
            ("mobile", "12.345678"),
        ] {
            assert_eq!(contacts(field, value), [], "{field}");
        }
    }
}
