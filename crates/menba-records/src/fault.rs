//! The errors and limits that every format shares.

use menba_model::{Code, Error, ErrorKind, Result, nearest};

/// The most logical bytes that one record may have.
pub const MAX_RECORD_BYTES: usize = 64 << 20;

pub(crate) const MAX_DEPTH: usize = 128;

/// An empty field takes one byte in the file, and many more in memory.
pub(crate) const MAX_FIELDS: usize = 4_000_000;

pub(crate) fn bad_record(cause: impl Into<String>, cure: impl Into<String>) -> Error {
    Error::input(Code::BadRecord, cause).with_hint(cure)
}

pub(crate) fn bad_profile(cause: impl Into<String>, cure: impl Into<String>) -> Error {
    Error::input(Code::BadProfile, cause).with_hint(cure)
}

pub(crate) fn on_line(error: Error, line: u64) -> Error {
    error.at(format_args!("line {line}"))
}

pub(crate) fn too_large() -> Error {
    Error::input(
        Code::LimitExceeded,
        "a record is larger than the limit of 64 MiB",
    )
    .with_hint("split the record, or take the file as one record with `format: opaque`")
}

pub(crate) fn too_deep() -> Error {
    Error::input(
        Code::LimitExceeded,
        "nesting is deeper than the limit of 128",
    )
    .with_hint("flatten the record, or take the file as one record with `format: opaque`")
}

pub(crate) fn too_wide() -> Error {
    Error::input(
        Code::LimitExceeded,
        "a row has more than the limit of 4,000,000 fields",
    )
    .with_hint("check its line endings, or read the file with `format: lines`")
}

pub(crate) fn too_many() -> Error {
    Error::input(
        Code::LimitExceeded,
        "the file has more than 4,294,967,294 records",
    )
    .with_hint("declare it as several files")
}

pub(crate) const RESTORE: &str =
    "run `menba fsck`, or `menba verify` on a bundle, and restore what it names from a backup";

pub(crate) fn changed() -> Error {
    Error::integrity("the stored bytes do not match their record index").with_hint(RESTORE)
}

pub(crate) fn unknown_field(wanted: &str, names: &[impl AsRef<str>]) -> Error {
    let cure = match nearest(wanted, names.iter().map(AsRef::as_ref)) {
        Some(name) if name.to_lowercase() == wanted.to_lowercase() => {
            format!("write {name:.80?}: letter case matters")
        }
        Some(name) => format!("the nearest is {name:.80?}; the fields are {}", list(names)),
        None => "this file has no fields".to_owned(),
    };
    Error::input(Code::UnknownField, format!("there is no field {wanted:?}")).with_hint(cure)
}

/// The position of each wanted field among the columns.
pub(crate) fn positions(
    wanted: &[String],
    columns: &[impl AsRef<str>],
) -> Result<Vec<usize>, Error> {
    let position = |field: &String| {
        let found = columns.iter().position(|column| column.as_ref() == field);
        found.map_or_else(|| loose_position(field, columns), Ok)
    };
    wanted.iter().map(position).collect()
}

/// A column's name, whatever its letter case and the spaces around it.
pub(crate) fn loosely(name: &str) -> String {
    caseless::default_case_fold_str(name.trim())
}

fn loose_position(field: &str, columns: &[impl AsRef<str>]) -> Result<usize> {
    let alike = |at: &usize| loosely(columns[*at].as_ref()) == loosely(field);
    match Vec::from_iter((0..columns.len()).filter(alike))[..] {
        [] => Err(unknown_field(field, columns)),
        [only] => Ok(only),
        [one, other, ..] => {
            let both = list(&[columns[one].as_ref(), columns[other].as_ref()]);
            let cause = format!("the field {field:?} may be either of {both}");
            Err(Error::input(Code::UnknownField, cause).with_hint("write it as the header does"))
        }
    }
}

/// Columns with no name, which spreadsheets and pandas write, may repeat.
pub(crate) fn repeated(names: &[String]) -> Option<&String> {
    let mut seen = std::collections::HashSet::new();
    names
        .iter()
        .find(|name| !name.is_empty() && !seen.insert(*name))
}

pub(crate) fn list(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 12;
    let quote = |name: &str| format!("{:?}", name.chars().take(80).collect::<String>());
    let shown = names.iter().take(SHOWN).map(|name| quote(name.as_ref()));
    let shown = shown.collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// Names the file in an error, unless the operating system's message already does.
pub(crate) fn in_file(path: &str) -> impl Fn(Error) -> Error + Copy {
    move |error| match error.kind() {
        ErrorKind::Io => error,
        _ => error.at(path),
    }
}
