//! Steps that run once for each shard.

mod added;
mod gather;
mod step;
mod unit;
mod work;

pub(crate) use added::Added;
pub(crate) use gather::gather;
pub(crate) use unit::Unit;
pub use work::{Worked, work};
