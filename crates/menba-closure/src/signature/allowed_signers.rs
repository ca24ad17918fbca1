//! One line of a trust file: a bare key, or a line of `ssh-keygen`'s `allowed_signers`.

use chrono::{Local, NaiveDate, TimeZone, Utc};

use super::keys::{MANIFEST_NAMESPACE, PublicKey};

const ALGORITHM: &str = "ssh-ed25519";
const BLANK: [char; 4] = [' ', '\t', '\r', '\n'];
pub(super) const REVOKED: &str = "@revoked";

/// What a line says of its key.
pub(super) enum Ruling {
    Allowed(PublicKey),
    /// This line does not allow it, and why. Another may.
    Refused(PublicKey, String),
    /// No line allows it.
    Revoked(PublicKey),
    /// A comment, or a key of another algorithm.
    Nothing,
    Unreadable,
}

/// `now` is in seconds since 1970.
pub(super) fn ruling(line: &str, now: i64) -> Ruling {
    let line = line.trim_matches(BLANK);
    if line.is_empty() || line.starts_with('#') {
        return Ruling::Nothing;
    }
    let (mut before, mut rest) = (Vec::new(), line);
    while !starts_with_key(rest) {
        let Some((word, after)) = first_word(rest).filter(|_| before.len() < 3) else {
            return Ruling::Unreadable;
        };
        before.push(word);
        rest = after;
    }
    let key: Vec<&str> = rest.split_ascii_whitespace().take(2).collect();
    if key[0] != ALGORITHM {
        return Ruling::Nothing;
    }
    let Ok(key) = key.join(" ").parse() else {
        return Ruling::Unreadable;
    };
    let allowed = match before[..] {
        [] => Ok(()),
        [marker, ..] if marker.eq_ignore_ascii_case(REVOKED) => return Ruling::Revoked(key),
        [principals] => check_principals(principals),
        [principals, options] => {
            check_principals(principals).and_then(|()| check_options(options, now))
        }
        _ => Err("its options are not one list, parted by commas".into()),
    };
    match allowed {
        Ok(()) => Ruling::Allowed(key),
        Err(reason) => Ruling::Refused(key, reason),
    }
}

/// Every OpenSSH key starts with the length of its algorithm's name, which is `AAAA` in Base64.
fn starts_with_key(text: &str) -> bool {
    let mut words = text.split_ascii_whitespace();
    let is_algorithm = |word: &str| word.contains('-') && !word.contains('"');
    words.next().is_some_and(is_algorithm) && words.next().is_some_and(|it| it.starts_with("AAAA"))
}

/// A word, in which quoted text may hold spaces, and what follows it.
fn first_word(text: &str) -> Option<(&str, &str)> {
    let (word, rest) = split_unquoted(text, &BLANK)?;
    Some((word, rest.trim_start_matches(BLANK)))
}

fn split_unquoted<'a>(text: &'a str, separators: &[char]) -> Option<(&'a str, &'a str)> {
    let (mut quoted, mut escaped) = (false, false);
    text.split_once(|character| {
        quoted ^= character == '"' && !escaped;
        escaped = character == '\\';
        !quoted && separators.contains(&character)
    })
}

/// menba asks for no one principal, so the line must only be able to match some.
fn check_principals(word: &str) -> Result<(), String> {
    let is_option =
        |name: &str| name.contains("=\"") || name.eq_ignore_ascii_case("cert-authority");
    if word == "@cert-authority" || word.split(',').any(is_option) {
        return Err("an option stands where the signer's name should".into());
    }
    let list = word.replace('"', "");
    let mut names = list.split(',').filter(|name| !name.starts_with('!'));
    match names.any(|name| !name.is_empty() && list_matches(&list, name)) {
        true => Ok(()),
        false => Err("it names no signer".into()),
    }
}

fn check_options(mut options: &str, now: i64) -> Result<(), String> {
    let (mut namespaces, mut after, mut before) = (None, None, None);
    loop {
        let (option, rest) = match split_unquoted(options, &[',']) {
            Some((option, rest)) => (option, Some(rest)),
            None => (options, None),
        };
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let slot = match name.to_ascii_lowercase().as_str() {
            "namespaces" => &mut namespaces,
            "valid-after" => &mut after,
            "valid-before" => &mut before,
            "cert-authority" => return Err("the key may sign only certificates".into()),
            _ => return Err("it has an unknown option".into()),
        };
        let value = value.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        let value = value.filter(|it| !it.replace("\\\"", "").contains('"'));
        let value = value.ok_or_else(|| format!("the value of `{name}` is not in quotes"))?;
        if slot.replace(value).is_some() {
            return Err(format!("it has `{name}` twice"));
        }
        match rest {
            Some(rest) => options = rest,
            None => break,
        }
    }
    if namespaces.is_some_and(|list| !list_matches(list, MANIFEST_NAMESPACE)) {
        return Err(format!("its `namespaces` leave out `{MANIFEST_NAMESPACE}`"));
    }
    let time = |text| seconds(text).ok_or("its time is not YYYYMMDD[HHMM[SS]][Z]");
    if let Some(text) = after
        && now < time(text)?
    {
        return Err(format!("the key is not valid until {text}"));
    }
    if let Some(text) = before
        && now > time(text)?
    {
        return Err(format!("the key expired at {text}"));
    }
    Ok(())
}

/// Whether some pattern of the list matches, and none that `!` negates.
fn list_matches(list: &str, text: &str) -> bool {
    let mut negated = list.split(',').filter_map(|it| it.strip_prefix('!'));
    let mut plain = list.split(',').filter(|it| !it.starts_with('!'));
    !negated.any(|it| matches(it, text)) && plain.any(|it| matches(it, text))
}

/// OpenSSH's patterns have `*` and `?`, and no other syntax.
fn matches(pattern: &str, text: &str) -> bool {
    let pattern = regex::escape(pattern)
        .replace(r"\*", ".*")
        .replace(r"\?", ".");
    regex::Regex::new(&format!("^{pattern}$")).is_ok_and(|pattern| pattern.is_match(text))
}

/// A time is local unless it ends in `Z` or `UTC`.
fn seconds(text: &str) -> Option<i64> {
    let text = text.to_ascii_uppercase();
    let universal = text.strip_suffix('Z').or(text.strip_suffix("UTC"));
    let digits = universal.unwrap_or(&text);
    if ![8, 12, 14].contains(&digits.len()) || !digits.bytes().all(|it| it.is_ascii_digit()) {
        return None;
    }
    let digits = format!("{digits:0<14}");
    let pair = |at: usize| digits[at..at + 2].parse().ok();
    let date = NaiveDate::from_ymd_opt(digits[..4].parse().ok()?, pair(4)?, pair(6)?)?;
    let time = date.and_hms_opt(pair(8)?, pair(10)?, pair(12)?)?;
    let seconds = match universal {
        Some(_) => Utc.from_utc_datetime(&time).timestamp(),
        None => Local.from_local_datetime(&time).earliest()?.timestamp(),
    };
    (seconds > 0).then_some(seconds)
}
