//! YAML whose scalars stay the text that was written, so `007`, `1.10` and `NO` are not changed.

mod events;
mod fault;
mod quote;
mod tree;

pub use self::events::{Event, Events, Limit, Scalar, Style};
pub use self::fault::{Cause, Fault};
pub use self::quote::quote;
pub use self::tree::{Node, Value, documents};
