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

mod assertions;
mod authority;
mod candidate;
mod capture;
pub mod curation;
mod evidence;
mod fetch;
mod git;
mod init;
mod keys;
mod log;
mod pipeline;
mod progress;
mod project;
pub mod query;
mod recording;
mod release;
mod replay;
mod rules;
mod run;
mod sandbox;
mod staging;
mod status;
mod tokens;
mod upkeep;
mod withdraw;

pub use assertions::Statement;
pub use authority::{Authority, Member};
pub use init::{Drafted, init};
pub use keys::signing_key;
pub use log::{Log, ReleaseEntry, RunEntry};
pub use pipeline::pipeline_schema;
pub use progress::{Event, Observer};
pub use project::{Project, Settings};
pub use release::{
    Approval, Attempt, Checked, Compatibility, OutputChange, Publication, PublicationStatus,
    ReleaseName,
};
pub use replay::{Divergence, Replay, ReplayStatus, ReplayedStep};
pub use run::{OutputReport, RunOptions, RunReport, StepReport, StepStatus};
pub use status::{Status, StepState};
pub use tokens::{IssuedToken, TokenChecker, TokenInfo};
pub use upkeep::{Collected, Damage, GcOptions, Inspection, Transfer};
pub use withdraw::{Withdraw, WithdrawalEntry, Withdrawn};

// What the methods above take and give, so that an embedder needs no other crate.
pub use menba_closure::signature::{PublicKey, SigningKey, Trust};
pub use menba_closure::{Blocking, Bundle, Item, Verdict, verify, verify_audit};
pub use menba_model::{Code, Digest, Error, ErrorKind, Id, Result, vocabulary};
pub use menba_records::Row;
