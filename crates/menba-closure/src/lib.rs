//! The closure validator, public projection and bundle reader of menba. No database.
//!
//! [`check`] turns a private candidate into a sealed bundle, and [`verify`] checks a bundle from
//! its own bytes. Both run the same [`validate`].

mod assurance;
mod audit;
mod bundle;
mod check;
mod corpus;
mod evidence;
pub mod graph;
mod indexes;
mod leaks;
mod lineage;
mod notices;
mod overlay;
mod precedent;
mod project;
mod recheck;
mod report;
mod rights;
mod sequence;
mod settled;
pub mod signature;
mod validate;
mod verify;

pub use assurance::{RuleAssurance, StepAssurance, assurances};
pub use audit::{audit_parts, verify_audit};
pub use bundle::Bundle;
pub use bundle::contents::{Holds, graph_file};
pub use bundle::format::BundleFormat;
pub use bundle::layout::{Entry, MANIFEST, SIGNATURE};
pub use check::{Checked, Request, check};
pub use evidence::{Erased, Evidence};
pub use leaks::{BarredValues, PrivacyNotes, Unsearched, holds_contact, search_withdrawn};
pub use lineage::{Cited, Reach};
pub use notices::{Notice, NoticedFile, Notices};
pub use precedent::{Precedent, Seen};
pub use report::{Blocking, Finding, Inventory, Item, Policies, Policy, Report, tally};
pub use rights::{all_of_licenses, check_license, is_license, record_license, within_license};
pub use sequence::{Sealed, Sink};
pub use validate::{Validation, record_licenses_behind, validate};
pub use verify::{Verdict, verify};
