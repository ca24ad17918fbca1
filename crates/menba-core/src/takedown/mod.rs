//! Takes records down.

mod withdraw;

pub use withdraw::{Lift, Withdraw, WithdrawOptions, Withdrawn};
pub(crate) use withdraw::{lift, withdraw};
