//! From what a person wrote to a frozen revision.

pub mod bulk;
pub mod cite;
pub mod copy;
pub mod draft;
pub mod freeze;
pub mod revision;
pub mod suggest;
