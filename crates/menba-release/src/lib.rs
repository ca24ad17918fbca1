//! The gate: `check` freezes a candidate, `approve` signs it into the registry, and `publish`
//! claims its name and version and writes its bundle.
//!
//! 1. A candidate's id is a function of its private graph, so the same runs give the same one.
//! 2. The registry is the ledger's own. Nothing that a caller hands in can stand for an entry.
//! 3. The transaction that inserts `published_release` is the moment of publication. All that
//!    another process could change is checked again inside it.

mod approve;
mod audit;
mod bases;
mod check;
mod claim;
mod compatibility;
mod curation;
mod frozen;
mod last_checked;
mod manifest;
mod pinned;
mod precedent;
mod publish;
mod registry;
mod stage;
mod stored;

pub use approve::{Approval, approve};
pub use audit::{export_audit, release_of};
pub use check::{Checked, check_cut};
pub use claim::{Grounds, claim};
pub use compatibility::{Compatibility, OutputChange};
pub use curation::{authorize_curation, curation_gate_name};
pub use frozen::{Frozen, all_published, frozen, published};
pub use last_checked::is_last_checked;
pub use manifest::member_root;
pub use pinned::{require_pinned_ledger, wrong_ledger};
pub use precedent::last_passed;
pub use publish::{
    Attempt, Publication, PublicationStatus, approve_and_publish_cut, approved, publish_cut,
};
pub use registry::Entry;
pub use stored::{approved_manifests, signed_blobs};
