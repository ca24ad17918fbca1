//! The preprocessor's values as texts and as conditions.

use serde_json::Value;

pub(super) fn text_of(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

pub(super) fn is_true(value: &Value) -> bool {
    !(value == 0 || value == "" || value == false || value.is_null())
}

pub(super) fn flag(is_set: bool) -> Value {
    i64::from(is_set).into()
}
