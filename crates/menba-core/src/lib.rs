//! A provenance ledger and release gate for data, as a library.
//!
//! A [`Project`] is a folder with a `menba.yaml`, and has a method for each `menba` command. The
//! library prints nothing and reads no environment variable: [`Settings`] brings what it needs, and
//! an [`Observer`] hears its progress. Questions go to a [`query::View`], and [`verify`] checks a
//! bundle with no project at all.
//!
//! # From a source to a verified release
//!
//! ```
//! use std::fs;
//!
//! use menba_core::query::{Page, Selection, View};
//! use menba_core::{Project, ReleaseName, RunOptions, Settings, Trust, signing_key, verify};
//!
//! // The limitation `unconfined_run` lets this release pass on a system that has no sandbox.
//! let (folder, keys) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! let root = folder.path();
//! fs::write(root.join("wells.csv"), "id,state\nW1,dry\nW2,wet\n")?;
//! fs::write(
//!     root.join("menba.yaml"),
//!     "
//! menba: 1
//! project: wells
//! sources:
//!   survey: { license: CC0-1.0, evidence: bundled, files: { wells.csv: { key: id } } }
//! steps:
//!   filter:
//!     run: grep -v dry wells.csv > wet.csv
//!     inputs: [wells.csv]
//!     outputs:
//!       wet.csv: { key: id, from: { wells.csv: { match: { id: id } } } }
//!     excluded:
//!       wells.csv: [{ reason: out_of_scope, where: { state: dry } }]
//! releases:
//!   wet: { license: CC0-1.0, outputs: [wet.csv], limitations: [unconfined_run] }
//! ",
//! )?;
//!
//! let mut settings = Settings::default();
//! settings.home = Some(keys.path().into());
//! settings.environment = std::env::vars().collect();
//! let project = Project::open_or_create(root, settings.clone())?;
//! assert!(project.run(&RunOptions::default(), &())?.succeeded());
//!
//! // A blocked release is an answer, not an error: `checked.blocking` would say what to change.
//! let checked = project.check("wet", 100)?;
//! assert!(checked.publishable);
//! let (release, bundle): (ReleaseName, _) = ("wet@1".parse()?, root.join("dist"));
//! project.approve(&release, checked.candidate)?;
//! project.publish(&release, &bundle)?;
//!
//! // A reader needs only the bundle and the signer's public key.
//! let trust = Trust::from(signing_key(&settings)?.public_key());
//! let verdict = verify(&bundle, Some(&trust))?;
//! assert!(verdict.valid && verdict.authenticated);
//!
//! let view = View::open_bundle(&bundle)?;
//! let trace = view.trace(&Selection::key("wet.csv", ["W2"]), Page::default())?;
//! let source = trace.records[0].sources[0].disclosed.as_ref();
//! assert_eq!(source.map(|it| (it.file.as_str(), it.row)), Some(("wells.csv", Some(2))));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod candidate;
pub mod curation;
mod gate;
#[cfg(test)]
mod gate_tests;
mod log;
mod privacy;
mod project;
pub mod query;
mod rights;
mod running;
mod takedown;
mod upkeep;

pub use log::{Log, ReleaseEntry, RunEntry};
// What the methods of `Project` take and give, so that an embedder needs no other crate.
pub use menba_closure::signature::{PublicKey, SigningKey, Trust};
pub use menba_closure::{Blocking, Bundle, Item, Verdict, verify, verify_audit};
pub use menba_closure::{Notice, NoticedFile, Notices};
pub use menba_model::{
    ArtifactId, AssertionId, CandidateId, Code, DecisionId, Digest, Error, ErrorKind, FileId, Id,
    LedgerId, ProposalId, ReleaseName, Result, RunId, SourceId, TokenId, vocabulary,
};
pub use menba_pipeline::{AddOptions, Added, Drafted, init, pipeline_schema};
pub use menba_records::Row;
pub use menba_release::{
    Approval, Attempt, Checked, Compatibility, OutputChange, Publication, PublicationStatus,
};
pub use menba_run::{
    Divergence, HandedOut, LearnOptions, LearnReport, LearnedKey, LearnedRule, LearnedStep,
    OutputReport, Replay, ReplayStatus, ReplayedStep, RunOptions, RunReport, Shards, Status,
    StepReport, StepState, StepStatus, Worked,
};
pub use menba_workspace::history::assertions::Statement;
pub use menba_workspace::history::authority::{Authority, Member};
pub use menba_workspace::history::erasure::{ErasureAct, ErasureEntry};
pub use menba_workspace::history::retraction::Retraction;
pub use menba_workspace::history::standing::WithdrawalEntry;
pub use menba_workspace::history::tokens::{IssuedToken, TokenChecker, TokenInfo};
pub use menba_workspace::history::withdrawal::Lifted;
pub use menba_workspace::{Event, Observer, Settings, signing_key};
pub use project::Project;
pub use takedown::{EraseOptions, ErasedFile, Erasure, OutOfReach, Quoted};
pub use takedown::{Lift, Withdraw, WithdrawOptions, Withdrawn};
pub use upkeep::{Collected, Damage, GcOptions, Inspection, Transfer};
