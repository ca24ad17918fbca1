//! One line of a lineage report, in either format.

use std::borrow::Cow;

use menba_model::{Code, Error};

use crate::file::StepRow;

/// A line of a report, in either format.
#[derive(Default)]
pub(super) struct Line<'a> {
    pub output: Option<Cow<'a, str>>,
    pub exclude: Option<Cow<'a, str>>,
    pub record: Pick<'a>,
    pub from: Option<Vec<Citation<'a>>>,
    pub reason: Option<Cow<'a, str>>,
    pub of: Option<Citation<'a>>,
    pub same: Vec<String>,
    pub near: Vec<String>,
    pub assertion: Option<Cow<'a, str>>,
}

impl Line<'_> {
    /// Whether it has a member that only a duplicate has.
    pub fn compares(&self) -> bool {
        self.of.is_some() || !self.same.is_empty() || !self.near.is_empty()
    }
}

#[derive(Default)]
pub(super) struct Citation<'a> {
    pub input: Option<Cow<'a, str>>,
    pub record: Pick<'a>,
    pub assertion: Option<Cow<'a, str>>,
    pub spans: Vec<FieldRange>,
}

/// Characters of a cited record's field, counted from 0.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FieldRange {
    pub field: String,
    pub start: u32,
    pub end: u32,
}

/// A record of some file.
#[derive(Default)]
pub(super) struct Pick<'a> {
    pub row: Option<StepRow>,
    pub key: Option<Vec<Cow<'a, str>>>,
}

impl Pick<'_> {
    pub fn is_absent(&self) -> bool {
        self.row.is_none() && self.key.is_none()
    }
}

pub(super) fn malformed(cause: impl Into<String>, cure: impl Into<String>) -> Error {
    Error::input(Code::BadLineageReport, cause).with_hint(cure)
}
