//! One way in which a file does not conform.

use serde::Serialize;

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Violation {
    /// The node at fault.
    pub focus: String,
    pub shape: String,
    pub path: Option<String>,
    pub value: Option<String>,
    /// SHACL's name for it, such as `minCount`.
    pub constraint: String,
    pub message: String,
}
