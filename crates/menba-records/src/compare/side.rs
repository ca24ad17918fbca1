//! The two sides of a comparison.

/// Which of the two values is meant. A computed key is worked out from the input's alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Output,
    Input,
}
