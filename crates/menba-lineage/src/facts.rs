//! The values and reports that the rules are judged on.

use menba_pipeline::Step;

use crate::file::StepFile;
use crate::job::Found;
use crate::report::Reported;
use crate::values::Values;

/// What the rules are judged on. Files go by their place in `files`: inputs, then outputs.
pub(crate) struct Facts<'a> {
    pub step: &'a Step,
    pub files: &'a [StepFile<'a>],
    pub values: Vec<Values>,
    pub reported: Reported,
    pub found: &'a [Found],
}
