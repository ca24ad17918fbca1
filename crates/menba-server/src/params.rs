//! A request's query string, read strictly.

use std::str::FromStr;

use menba_core::query::{Page, Scope, Selection};
use menba_model::{Code, Error, Result};

pub(crate) const LARGEST_PAGE: usize = 1000;

/// Each parameter is taken once. What is left over is refused, so that a misspelt name is not
/// silently ignored.
pub(crate) struct Params(Vec<(String, String)>);

fn bad(message: String) -> Error {
    Error::input(Code::BadParameter, message).with_hint("/api/v1/openapi.json describes each route")
}

impl Params {
    pub fn parse(query: &str) -> Self {
        Self(
            url::form_urlencoded::parse(query.as_bytes())
                .into_owned()
                .collect(),
        )
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(found, _)| found == name)
    }

    pub fn all(&mut self, name: &str) -> Vec<String> {
        let taken = self.0.extract_if(.., |(found, _)| found == name);
        taken.map(|(_, value)| value).collect()
    }

    /// Two repeated parameters, in step.
    pub fn pairs(&mut self, one: &str, other: &str) -> Result<Vec<(String, String)>> {
        let (ones, others) = (self.all(one), self.all(other));
        match ones.len() == others.len() {
            true => Ok(ones.into_iter().zip(others).collect()),
            false => Err(bad(format!("each `{one}` needs one `{other}`"))),
        }
    }

    pub fn optional<T: FromStr<Err: std::fmt::Display>>(
        &mut self,
        name: &str,
    ) -> Result<Option<T>> {
        match &self.all(name)[..] {
            [] => Ok(None),
            [value] => value
                .parse()
                .map(Some)
                .map_err(|cause| bad(format!("`{name}`: {cause}"))),
            _ => Err(bad(format!("`{name}` is given more than once"))),
        }
    }

    pub fn required<T: FromStr<Err: std::fmt::Display>>(&mut self, name: &str) -> Result<T> {
        self.optional(name)?
            .ok_or_else(|| bad(format!("`{name}` is required")))
    }

    pub fn scope(&mut self) -> Result<Scope> {
        let scopes = [
            self.optional("release")?.map(Scope::Release),
            self.optional("candidate")?.map(Scope::Candidate),
            self.optional("selection")?.map(Scope::Selection),
        ];
        let mut scopes = scopes.into_iter().flatten();
        match (scopes.next(), scopes.next()) {
            (Some(scope), None) => Ok(scope),
            _ => Err(
                Error::input(Code::NoScope, "a query needs exactly one scope").with_hint(
                    "give release=NAME@VERSION, candidate=ID or selection=DIGEST; \
                 /api/v1/releases lists them",
                ),
            ),
        }
    }

    pub fn limit(&mut self) -> Result<usize> {
        match self.optional("limit")?.unwrap_or(Page::DEFAULT_LIMIT) {
            limit @ 1..=LARGEST_PAGE => Ok(limit),
            _ => Err(Error::input(
                Code::PastLimit,
                format!("`limit` runs from 1 to {LARGEST_PAGE}"),
            )
            .with_hint("read a longer list page by page, with `offset`")),
        }
    }

    pub fn offset(&mut self) -> Result<usize> {
        Ok(self.optional("offset")?.unwrap_or(0))
    }

    pub fn page(&mut self) -> Result<Page> {
        Ok(Page::new(self.limit()?, self.offset()?))
    }

    /// The records that `file` with `key` or `row` names, if `file` is given.
    pub fn selection(&mut self) -> Result<Option<Selection>> {
        let Some(file) = self.optional::<String>("file")? else {
            return Ok(None);
        };
        let key = self.all("key");
        match (key.is_empty(), self.optional("row")?) {
            (true, Some(row)) => Ok(Some(Selection::row(file, row))),
            (false, None) => Ok(Some(Selection::key(file, key))),
            _ => Err(bad("`file` needs either `key` or `row`".into())),
        }
    }

    /// Either records of a file, or what the parameter `other` gives.
    pub fn records_or<T: FromStr<Err: std::fmt::Display>>(
        &mut self,
        other: &str,
    ) -> Result<Target<T>> {
        match (self.selection()?, self.optional(other)?) {
            (Some(selection), None) => Ok(Target::Records(selection)),
            (None, Some(other)) => Ok(Target::Other(other)),
            _ => Err(bad(format!("give either `file` or `{other}`"))),
        }
    }

    pub fn finish(&self) -> Result<()> {
        match self.0.first() {
            Some((name, _)) => Err(bad(format!("`{name}` has no meaning in this request"))),
            None => Ok(()),
        }
    }
}

pub(crate) enum Target<T> {
    Records(Selection),
    Other(T),
}
