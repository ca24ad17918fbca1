//! URLs, with their credentials kept out of all that is stored or shown.

use std::fmt;

use menba_model::Result;
use url::Url;

use crate::FILE_NAME;
use crate::yaml::Node;

/// An HTTP or HTTPS URL that may hold credentials. It prints without them and cannot be serialized.
#[derive(Clone)]
pub struct FetchUrl {
    full: Url,
    public: String,
}

impl FetchUrl {
    pub fn parse(text: &str) -> Option<Self> {
        let full = Url::parse(text)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))?;
        let public = without_credentials(text).unwrap_or_else(|| text.to_owned());
        Some(Self { full, public })
    }

    pub(crate) fn read(node: &Node, warnings: &mut Vec<String>) -> Result<Self> {
        read_locator(node, warnings)?;
        Self::parse(node.text()?).ok_or_else(|| {
            node.error(
                "`fetch` is not an HTTP or HTTPS URL",
                "write it like `https://example.org/data.csv`",
            )
        })
    }

    /// The form to store and show.
    pub fn public(&self) -> &str {
        &self.public
    }

    /// For the request alone.
    pub fn with_credentials(&self) -> &Url {
        &self.full
    }
}

impl fmt::Display for FetchUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.public)
    }
}

impl fmt::Debug for FetchUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.public, f)
    }
}

pub(crate) fn read_locator(node: &Node, warnings: &mut Vec<String>) -> Result<String> {
    let text = node.string()?;
    let Some(public) = without_credentials(&text) else {
        return Ok(text);
    };
    warnings.push(format!(
        "{FILE_NAME}, line {}: the URL holds a credential, which menba leaves out of all that it stores",
        node.line()
    ));
    Ok(public)
}

/// Works on the text, since a locator need not be a URL that parses: `user:secret@host/db`, or a
/// password with a `/` in it. Gives nothing if there is nothing to strip.
fn without_credentials(text: &str) -> Option<String> {
    let (scheme, rest) = text.split_at(text.find("://").map_or(0, |at| at + 3));
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let parses = !scheme.is_empty() && Url::parse(text).is_ok();
    let userinfo_end = match (authority.contains(':'), parses) {
        (true, false) if !text.starts_with("mailto:") => rest.rfind('@'),
        _ if scheme.is_empty() => None,
        _ => authority.rfind('@'),
    };
    let rest = userinfo_end.map_or(rest, |at| &rest[at + 1..]);
    let start = rest.find(['?', ';', '#']).unwrap_or(rest.len());
    let (place, parameters) = rest.split_at(start);
    let mut public = format!("{scheme}{place}");
    let mut opener = None;
    let separators = parameters.matches(['?', ';', '#', '&']);
    for (separator, parameter) in separators.zip(parameters.split(['?', ';', '#', '&']).skip(1)) {
        if separator != "&" {
            opener = Some(separator);
        }
        if !is_secret(parameter) {
            public.push_str(opener.take().unwrap_or(separator));
            public.push_str(parameter);
        }
    }
    (public != text).then_some(public)
}

fn is_secret(parameter: &str) -> bool {
    const WHOLE: &[&str] = &[
        "sig",
        "key",
        "auth",
        "pwd",
        "pass",
        "jwt",
        "sas",
        "code",
        "policy",
        "keypairid",
        "googleaccessid",
        "rlkey",
    ];
    const PART: &[&str] = &[
        "token",
        "secret",
        "passw",
        "signature",
        "credential",
        "apikey",
        "accesskey",
        "authkey",
        "accountkey",
        "subscriptionkey",
        "privatekey",
        "authoriz",
        "session",
        "xamz",
        "xgoog",
    ];
    url::form_urlencoded::parse(parameter.as_bytes()).any(|(name, value)| {
        let name = name.to_ascii_lowercase().replace(['-', '_', '.'], "");
        !value.is_empty()
            && (WHOLE.contains(&name.as_str()) || PART.iter().any(|part| name.contains(part)))
    })
}
