//! What `verify` works out again from the records that a bundle holds.
//!
//! `check` knows all this from the whole source files, so it does not repeat it.

mod columns;
mod excerpts;
mod links;
mod spans;
mod view;

use menba_model::Result;

use self::columns::Columns;
use crate::validate::Trail;
use crate::{Bundle, Finding, rights};

/// The bundle must have passed validation.
pub(crate) fn recheck(bundle: &Bundle, trail: &Trail) -> Result<Vec<Finding>> {
    let (columns, mut findings) = Columns::load(bundle)?;
    findings.extend(links::check(bundle, &columns)?);
    findings.extend(spans::check(bundle)?);
    findings.extend(rights::recheck(bundle, &trail.reached)?);
    Ok(findings)
}
