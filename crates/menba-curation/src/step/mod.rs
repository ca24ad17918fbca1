//! The `curate` step.

pub mod bind;
pub mod execute;
pub mod lineage;
