//! Why a text is not read as YAML. The caller names the file.

use std::fmt;

pub(super) const MAX_DEPTH: usize = 128;

/// A cause, and the line on which it was found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    /// From 1.
    pub line: usize,
    /// What is wrong there.
    pub cause: Cause,
}

/// What is wrong. It displays as a message.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Cause {
    /// The parser's own words.
    Syntax(String),
    /// An error of syntax beside a no-break space, as one pastes from a web page.
    NoBreakSpace,
    /// More than 128 levels, with the aliases expanded.
    TooDeep,
    /// The aliases add more than the caller's limit.
    TooLarge,
    /// An alias within the value that it stands for.
    AliasInsideAnchor,
    /// A key that is a list or a map.
    KeyIsNotText,
    /// A key, and the line on which its map first had it.
    RepeatedKey(String, usize),
    /// `<<` with something other than maps.
    MergeOfNoMap,
}

impl Cause {
    pub(super) fn at(self, line: usize) -> Fault {
        Fault { line, cause: self }
    }

    /// What mends it.
    pub fn cure(&self) -> &'static str {
        match self {
            Self::Syntax(_) => {
                "check the indentation, and put quotes around text that holds `:`, `#`, `*`, `{` or `[`"
            }
            Self::NoBreakSpace => "type an ordinary space in its place",
            Self::TooDeep => "flatten it",
            Self::TooLarge => "use fewer aliases",
            Self::AliasInsideAnchor => "remove the alias",
            Self::KeyIsNotText => {
                "put quotes around text that holds `: ` or begins with `[` or `{`, as a template does"
            }
            Self::RepeatedKey(..) => "remove or rename one",
            Self::MergeOfNoMap => "give `<<` the alias of a map, or put quotes around `<<`",
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax(cause) => write!(f, "this is not valid YAML: {cause}"),
            Self::NoBreakSpace => {
                f.write_str("this is not valid YAML, and the line has a no-break space (U+00A0)")
            }
            Self::TooDeep => write!(f, "nesting is over the limit of {MAX_DEPTH} levels"),
            Self::TooLarge => f.write_str("the aliases expand past the limit"),
            Self::AliasInsideAnchor => f.write_str("this alias is inside its own anchor"),
            Self::KeyIsNotText => f.write_str("a key is not text, but a list or a map"),
            Self::RepeatedKey(key, first) => {
                write!(f, "the key `{key}` is repeated from line {first}")
            }
            Self::MergeOfNoMap => f.write_str("a map is expected after `<<`"),
        }
    }
}
