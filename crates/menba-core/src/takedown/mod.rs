//! Takes records down.

mod withdraw;

pub(crate) use withdraw::withdraw;
pub use withdraw::{Withdraw, Withdrawn};
