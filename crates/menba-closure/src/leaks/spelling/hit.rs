//! A value that a search came upon.

use crate::leaks::values::ValueId;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::leaks) struct Hit {
    pub value: ValueId,
    /// How likely an unrelated number or digest of that length is to match some value.
    pub chance: f64,
}

impl Hit {
    pub(super) fn certain(value: ValueId) -> Self {
        Self { value, chance: 0.0 }
    }
}
