//! The one error type of every menba crate.

#![warn(missing_docs)]

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::Code;

/// A value, or menba's error.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, as far as a caller's next move is concerned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request was understood and the answer is no.
    Refused,
    /// Bad usage or bad input.
    Input,
    /// The request names something that its scope does not hold.
    NotFound,
    /// A disk, a server or the operating system failed. Repeating the request may work.
    Io,
    /// Evidence that was promised to be there is missing or damaged.
    Integrity,
    /// Evidence that was never promised to be there is not there.
    Unavailable,
}

/// An error with a stable code, a message that names the place and the cause, and a cure.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    code: Code,
    message: String,
    hint: Option<String>,
    cause: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    fn new(kind: ErrorKind, code: Code, message: impl Into<String>) -> Self {
        Self {
            kind,
            code,
            message: message.into(),
            hint: None,
            cause: None,
        }
    }

    /// The answer is no.
    pub fn refused(code: Code, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, code, message)
    }

    /// Bad usage or input.
    pub fn input(code: Code, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, code, message)
    }

    /// Something that was named is not there.
    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, Code::NotFound, message)
    }

    /// A disk or a server failed.
    pub fn io(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Io, Code::IoError, message)
    }

    /// Promised evidence is missing or damaged.
    pub fn integrity(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Integrity, Code::IntegrityError, message)
    }

    /// Evidence that was never promised is not at hand.
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unavailable, Code::EvidenceUnavailable, message)
    }

    /// Says what the user can do about it.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Keeps the error that led to this one, for [`source`](std::error::Error::source).
    #[must_use]
    pub fn caused_by(mut self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.cause = Some(Arc::new(cause));
        self
    }

    /// Puts the place, such as a file or a step, in front of the message.
    #[must_use]
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }

    /// Decides the exit status.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The stable name of the cause.
    pub fn code(&self) -> Code {
        self.code
    }

    /// What is wrong, and where.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause.as_deref().map(|cause| cause as _)
    }
}

/// The `error` member of a JSON answer.
impl serde::Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeStruct;
        let mut error = serializer.serialize_struct("Error", 3)?;
        error.serialize_field("code", self.code.as_str())?;
        error.serialize_field("message", &self.message)?;
        error.serialize_field("hint", &self.hint)?;
        error.end()
    }
}

/// Lets an [`Error`] pass through `Read` and `Write` and come out of [`IoContext`] unchanged.
impl From<Error> for std::io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

/// Names the action and the file in an operating-system error.
pub trait IoContext<T> {
    /// Gives "cannot `action` `path`: cause".
    fn cannot(self, action: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for std::io::Result<T> {
    fn cannot(self, action: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| match cause.downcast::<Error>() {
            Ok(error) => error,
            Err(cause) => {
                let path = path.as_ref().display();
                Error::io(format!("cannot {action} `{path}`: {cause}"))
                    .with_hint(cure(&cause))
                    .caused_by(cause)
            }
        })
    }
}

fn cure(cause: &std::io::Error) -> &'static str {
    use std::io::ErrorKind::{NotFound, PermissionDenied, QuotaExceeded, StorageFull};
    match cause.kind() {
        NotFound => "check the path",
        PermissionDenied => "check the permissions of the file and its folder",
        StorageFull | QuotaExceeded => "free some disk space and repeat the command",
        _ => "mend the cause and repeat the command",
    }
}

#[cfg(test)]
mod tests {
    use std::error::Error as _;
    use std::io;

    use super::*;

    #[test]
    fn the_cause_outlives_a_place_and_a_trip_through_io() {
        let failed: io::Result<()> = Err(io::ErrorKind::StorageFull.into());
        let error = failed.cannot("write", "a.csv").unwrap_err().at("step `a`");
        let again = Err::<(), _>(io::Error::from(error)).cannot("copy", "b.csv");
        let error = again.unwrap_err();
        let cause = error.source().unwrap().downcast_ref::<io::Error>();
        assert_eq!(cause.unwrap().kind(), io::ErrorKind::StorageFull);
        assert!(Error::not_found("no such row").source().is_none());
    }
}
