//! `NAME@VERSION`.

#![warn(missing_docs)]

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result};

const LONGEST_VERSION: usize = 128;

/// One exact version of a release. There is no `latest`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ReleaseName {
    name: String,
    version: String,
}

impl ReleaseName {
    /// Checks the two parts as [`FromStr`] does.
    pub fn new(name: &str, version: &str) -> Result<Self> {
        format!("{name}@{version}").parse()
    }

    /// What comes before `@`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What comes after `@`.
    pub fn version(&self) -> &str {
        &self.version
    }
}

impl FromStr for ReleaseName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bad = |cause: &str| {
            Error::input(Code::BadReleaseName, format!("{text:?} {cause}"))
                .with_hint("write NAME@VERSION, such as `regions@1.0` or `regions@2026-08-01`")
        };
        let (name, version) = text
            .rsplit_once('@')
            .filter(|(name, version)| !name.is_empty() && !version.is_empty())
            .ok_or_else(|| bad("is not NAME@VERSION"))?;
        if version.eq_ignore_ascii_case("latest") {
            return Err(bad("names no exact version: there is no `latest`"));
        }
        let allowed = |c: char| c.is_alphanumeric() || "._+-".contains(c);
        if !version.starts_with(char::is_alphanumeric)
            || !version.chars().all(allowed)
            || version.len() > LONGEST_VERSION
        {
            return Err(bad(&format!(
                "has a bad version: use up to {LONGEST_VERSION} letters, digits and `._+-`, \
                 and start with a letter or a digit"
            )));
        }
        Ok(Self {
            name: name.into(),
            version: version.into(),
        })
    }
}

impl TryFrom<String> for ReleaseName {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<ReleaseName> for String {
    fn from(name: ReleaseName) -> Self {
        name.to_string()
    }
}

impl fmt::Display for ReleaseName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.name, self.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_exact_version_names_a_release() {
        let name: ReleaseName = "regions@1.0+b2".parse().unwrap();
        assert_eq!((name.name(), name.version()), ("regions", "1.0+b2"));
        let long = format!("a@{}", "1".repeat(129));
        for bad in [
            "a", "a@", "@1", "a@Latest", "a@1 2", "a@../1", "a@..", &long,
        ] {
            assert!(bad.parse::<ReleaseName>().is_err(), "{bad}");
        }
    }
}
