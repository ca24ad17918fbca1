//! Takes records down.

mod erase;
mod notices;
mod retract;
mod withdraw;

pub use erase::{EraseOptions, ErasedFile, Erasure, OutOfReach, Quoted};
pub(crate) use erase::{erase, erase_returned};
pub(crate) use notices::{honour_notices, notice_findings, write_notices};
pub(crate) use retract::{require_not_retracted, retract, retraction_findings};
pub use withdraw::{Lift, Withdraw, WithdrawOptions, Withdrawn};
pub(crate) use withdraw::{lift, withdraw};
