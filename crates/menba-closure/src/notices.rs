//! Signed notices: which records of published bundles have been withdrawn since, by row alone.

#![warn(missing_docs)]

use std::path::{Path, PathBuf};

use menba_model::{Code, Digest, Error, IoContext, Result, canonical};
use menba_records::{FileBytes, RecordSet, Row};
use serde::{Deserialize, Serialize};

use crate::bundle::layout::parse_document;
use crate::bundle::parts::read_document;
use crate::signature::{self, PublicKey, SigningKey, Trust};
use crate::{Bundle, Verdict};

const FORMAT: &str = "menba-notices-v1";
const NAMESPACE: &str = "menba-notices";
/// How many stretches of rows a problem spells out.
const LISTED: usize = 10;

/// What a publisher says of all its releases, at one time. It holds no key and no value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Notices {
    format: String,
    /// The project that published them.
    pub project: String,
    /// When it was signed. A later one replaces it.
    pub made: String,
    /// Every release, also those with nothing to report.
    pub releases: Vec<Notice>,
}

/// What has become of one release.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Notice {
    /// `NAME@VERSION`.
    pub release: String,
    /// The digest of its `manifest.json`.
    pub manifest: Digest,
    /// Whether the whole release is taken back.
    pub retracted: bool,
    /// The bundle's outputs and evidence that hold withdrawn records, or ones made from them.
    pub files: Vec<NoticedFile>,
}

/// The withdrawn records of one file of a bundle.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoticedFile {
    /// Its name in the bundle's graph.
    pub file: String,
    /// The first and last row of each stretch.
    pub rows: Vec<(Row, Row)>,
}

impl NoticedFile {
    /// Its rows, as a set.
    pub fn set(&self) -> RecordSet {
        RecordSet::from_stretches(self.rows.iter().copied())
    }
}

impl Notices {
    /// Notices that are yet to be signed.
    pub fn new(project: String, made: String, releases: Vec<Notice>) -> Self {
        Self {
            format: FORMAT.into(),
            project,
            made,
            releases,
        }
    }

    /// The file that holds the signature of the notices at `path`.
    pub fn signature_path(path: &Path) -> PathBuf {
        path.with_added_extension("sig")
    }

    /// The bytes of the file, and those of its signature.
    pub fn sign(&self, key: &SigningKey) -> Result<(Vec<u8>, String)> {
        let bytes = canonical::to_vec(self);
        let signature = key.sign(NAMESPACE, &bytes)?;
        Ok((bytes, signature))
    }

    /// Reads notices that a key of `trust` signed.
    pub fn read(path: &Path, trust: &Trust) -> Result<Self> {
        let (name, beside) = (path.display().to_string(), Self::signature_path(path));
        let bytes = read_document(&name, &FileBytes::open(path)?)?;
        let signature = std::fs::read(&beside).cannot("read", &beside)?;
        let refuse = |cause: String| {
            Error::refused(Code::BadSignature, format!("the notices `{name}` {cause}"))
                .with_hint("get them again from the publisher, with the `.sig` file")
        };
        let signer = signature::verify(NAMESPACE, &bytes, &signature)
            .map_err(|_| refuse("are not what their signature signs".into()))?;
        if !trust.contains(&signer) {
            let key = signer.fingerprint();
            return Err(refuse(format!(
                "are signed by {key}, which is not a trusted key"
            )));
        }
        parse_document(&name, FORMAT, &bytes)
    }

    /// The notice about a bundle. Silence is no answer, so it fails if there is none.
    pub fn about(&self, manifest: Digest) -> Result<&Notice> {
        let mut releases = self.releases.iter();
        releases.find(|it| it.manifest == manifest).ok_or_else(|| {
            let (project, made) = (&self.project, &self.made);
            let message =
                format!("the notices of `{project}`, made {made}, do not cover this bundle");
            Error::refused(Code::InvalidBundle, message)
                .with_hint("get the current notices from the bundle's publisher")
        })
    }
}

impl Verdict {
    /// Holds a valid bundle to its publisher's notices. With no keys to trust, the bundle's own
    /// signer must have signed them.
    pub fn check_notices(
        &mut self,
        folder: &Path,
        notices: &Path,
        trust: Option<&Trust>,
    ) -> Result<()> {
        let Some(signer) = self.signer.filter(|_| self.valid) else {
            return Ok(());
        };
        let problems = problems(folder, notices, trust, signer);
        if let Some(problems) = self.conclude(problems)? {
            self.valid = problems.is_empty();
            self.problems = problems;
        }
        Ok(())
    }
}

fn problems(
    folder: &Path,
    path: &Path,
    trust: Option<&Trust>,
    signer: PublicKey,
) -> Result<Vec<String>> {
    let notices = Notices::read(path, trust.unwrap_or(&Trust::from(signer)))?;
    let manifest = Bundle::open(folder)?.manifest_digest();
    let notice = notices.about(manifest.expect("a bundle in a folder has a manifest"))?;
    let retracted = notice
        .retracted
        .then(|| "retracted: the publisher has taken this release back".into());
    let withdrawn = notice.files.iter().map(|file| {
        let stretches = file
            .rows
            .iter()
            .take(LISTED)
            .map(|(first, last)| match first == last {
                true => first.to_string(),
                false => format!("{first}-{last}"),
            });
        let more = if file.rows.len() > LISTED {
            ", and more"
        } else {
            ""
        };
        let (rows, count) = (stretches.collect::<Vec<_>>().join(", "), file.set().count());
        format!(
            "withdrawn: {count} of the records of `{}`, in row {rows}{more}",
            file.file
        )
    });
    Ok(retracted.into_iter().chain(withdrawn).collect())
}
