//! A commit of a repository, and the checks on the texts that name one.

use jiff::Timestamp;
use menba_model::{Code, Error, Result};
use url::Url;

use crate::iri;

/// A commit of a repository, as far as it is known.
#[derive(Default, Clone)]
pub(crate) struct Revision {
    pub repository: Option<String>,
    /// The forge spells its URLs as GitHub does, whatever its host.
    pub is_github: bool,
    pub commit: Option<String>,
    pub time: Option<Timestamp>,
    pub author: Option<String>,
    /// Trimmed and in lower case.
    pub address: Option<String>,
}

impl Revision {
    /// Takes `Name <address>`, or either half.
    pub fn set_author(&mut self, text: &str) {
        let text = text.trim();
        let (name, address) = match text
            .strip_suffix('>')
            .and_then(|rest| rest.rsplit_once('<'))
        {
            Some(halves) => halves,
            None if text.contains('@') && !text.contains(char::is_whitespace) => ("", text),
            None => (text, ""),
        };
        self.author = Some(name.trim().to_owned()).filter(|name| !name.is_empty());
        self.set_address(address);
    }

    pub fn set_address(&mut self, address: &str) {
        if !address.trim().is_empty() {
            self.address = Some(address.trim().to_lowercase());
        }
    }

    /// The forge's page of the commit (`commit`), or the start of a file's (`blob`).
    pub fn page(&self, kind: &str) -> Option<String> {
        let (repository, commit) = (self.repository.as_ref()?, self.commit.as_ref()?);
        let is_github = self.is_github || repository.starts_with("https://github.com/");
        let separator = if is_github { "/" } else { "/-/" };
        Some(format!("{repository}{separator}{kind}/{commit}"))
    }
}

fn web_url(text: &str) -> Result<Url> {
    let url = Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    // The text may hold a password, so it is not repeated.
    let mut url = url.ok_or_else(|| {
        Error::input(
            Code::BadUrl,
            "the URL of a repository or an API is not an http, https or ssh URL",
        )
        .with_hint("write it like https://example.org/group/project")
    })?;
    // Both succeed for a URL that has a host.
    let _ = (url.set_username(""), url.set_password(None));
    url.set_query(None);
    url.set_fragment(None);
    Ok(url)
}

/// Without the user, the password and the query, any of which may be a secret.
pub(crate) fn without_credentials(text: &str) -> Result<String> {
    iri::checked(web_url(text)?.as_str(), "the URL")
}

/// The web address of a repository, from that or from a clone URL.
pub(crate) fn repository_url(text: &str) -> Result<String> {
    let text = text.trim();
    let ssh = Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "ssh" | "git"));
    let web = match (ssh, text.split_once(':')) {
        (Some(url), _) => format!(
            "https://{}{}",
            url.host_str().unwrap_or_default(),
            url.path()
        ),
        (None, Some((host, path))) if host.contains('@') && !path.starts_with("//") => {
            format!("https://{host}/{}", path.trim_start_matches('/'))
        }
        (None, _) => text.to_owned(),
    };
    let url = without_credentials(&web)?;
    let url = url.trim_end_matches('/');
    Ok(url.strip_suffix(".git").unwrap_or(url).to_owned())
}

pub(crate) fn commit_id(text: &str) -> Result<String> {
    let text = text.trim();
    if (4..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(text.to_ascii_lowercase());
    }
    Err(
        Error::input(Code::BadCommit, format!("{text:?} is not a commit id"))
            .with_hint("give the hexadecimal id, as `git rev-parse HEAD` prints it"),
    )
}

pub(crate) fn timestamp(text: &str) -> Result<Timestamp> {
    text.trim().parse().map_err(|_| {
        Error::input(
            Code::BadTime,
            format!("{text:?} is not a time with an offset"),
        )
        .with_hint("write it like 2026-07-30T12:01:02Z")
    })
}
