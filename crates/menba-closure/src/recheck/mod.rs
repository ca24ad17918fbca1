//! What `verify` works out again from the records that a bundle holds.
//!
//! `check` knows all this from the whole source files, so it does not repeat it.

use menba_model::Result;

use crate::validate::Trail;
use crate::{Bundle, Finding, rights};

/// The bundle must have passed validation.
pub(crate) fn recheck(bundle: &Bundle, trail: &Trail) -> Result<Vec<Finding>> {
    rights::recheck(bundle, &trail.reached)
}
