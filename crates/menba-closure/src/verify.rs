//! Checking a bundle from its own bytes, with no ledger and no network.

#![warn(missing_docs)]

use std::collections::BTreeMap;
use std::path::Path;

use menba_model::vocabulary::BlockingSet;
use menba_model::{Error, ErrorKind, ExplainedLimitation, Result};
use menba_records::Bytes;
use rayon::prelude::*;
use serde::Serialize;

use crate::bundle::layout::{self, MANIFEST, Manifest, SIGNATURE};
use crate::bundle::parts::{Parts, read_document};
use crate::bundle::{files_beside, missing, require_folder};
use crate::graph::{Graph, release_of};
use crate::recheck::recheck;
use crate::sequence::{self, ATTESTATION_FORMAT, PublicAttestation};
use crate::settled::Settled;
use crate::signature::{self, MANIFEST_NAMESPACE, PublicKey, Trust};
use crate::validate::validate_bundle;
use crate::{Bundle, Evidence, Finding, StepAssurance, assurances, indexes, tally};

/// The most problems of one kind that are spelled out.
const LISTED: usize = 20;

/// What `verify` found.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// Whether there are no problems.
    pub valid: bool,
    /// Whether a trusted key signed the manifest. With no keys to trust, it is false.
    pub authenticated: bool,
    /// `NAME@VERSION`, as the manifest has it.
    pub release: Option<String>,
    /// The key whose signature over the manifest holds.
    pub signer: Option<PublicKey>,
    /// Empty if the bundle is valid.
    pub problems: Vec<String>,
    /// What the release says that it does not prove.
    pub limitations: Vec<ExplainedLimitation>,
    /// What the signer says that each step's lineage rests on.
    pub lineage: Vec<StepAssurance>,
}

/// Checks the signature, every file, and the closure. A signer outside `trust` is a problem.
///
/// A damaged bundle is an invalid one. Only a folder or a file that cannot be read is an error.
pub fn verify(folder: &Path, trust: Option<&Trust>) -> Result<Verdict> {
    Ok(verified(folder, trust)?.0)
}

/// The verdict, with the bundle if it is valid.
pub(crate) fn verified(folder: &Path, trust: Option<&Trust>) -> Result<(Verdict, Option<Bundle>)> {
    require_folder(folder)?;
    let mut verdict = Verdict::default();
    let examined = files_beside(folder, MANIFEST).and_then(|files| verdict.examine(&files, trust));
    let bundle = verdict
        .conclude(examined)?
        .flatten()
        .filter(|_| verdict.valid);
    Ok((verdict, bundle))
}

impl Verdict {
    /// Counts an error as a problem, unless it is the disk's.
    pub(crate) fn conclude<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        let value = match outcome {
            Ok(value) => Some(value),
            Err(error) if error.kind() == ErrorKind::Io => return Err(error),
            Err(error) => {
                self.problems.push(error.message().into());
                None
            }
        };
        self.valid = self.problems.is_empty();
        Ok(value)
    }

    fn examine(
        &mut self,
        files: &BTreeMap<String, Bytes>,
        trust: Option<&Trust>,
    ) -> Result<Option<Bundle>> {
        let read = |path| read_document(path, files.get(path).ok_or_else(|| missing(path))?);
        let bytes = read(MANIFEST)?;
        let signer = read(SIGNATURE).and_then(|signature| {
            signature::verify(MANIFEST_NAMESPACE, &bytes, &signature)
                .map_err(|error| error.at(format_args!("`{SIGNATURE}`")))
        });
        self.signer = self.conclude(signer)?;
        if let (Some(signer), Some(trust)) = (&self.signer, trust) {
            self.authenticated = trust.contains(signer);
            if !self.authenticated {
                let reason = trust.objection(signer).map(|it| format!(" ({it})"));
                self.problems.push(format!(
                    "the signer, {}, is not a trusted key{}",
                    signer.fingerprint(),
                    reason.unwrap_or_default()
                ));
            }
        }

        let manifest = Manifest::parse(&bytes)?;
        self.release = Some(manifest.release.clone());
        let parts = Parts::new(manifest.files.clone(), files)?;
        self.examine_files(&parts, files, &[MANIFEST, SIGNATURE])?;
        if !self.problems.is_empty() {
            return Ok(None);
        }

        let bundle = Bundle::new(
            parts,
            Some((manifest.clone(), menba_model::Digest::of(&bytes))),
        )?;
        let validation = validate_bundle(&bundle, &Settled::default())?;
        self.add_findings(&validation.findings, bundle.graph(), &bundle);
        self.examine_sequence(&bundle, &manifest)?;
        if let Some(trail) = validation.trail.filter(|_| self.problems.is_empty()) {
            let (rules, indexes) =
                rayon::join(|| recheck(&bundle, &trail), || indexes::check(&bundle));
            self.add_findings(&[rules?, indexes?].concat(), bundle.graph(), &bundle);
        }
        self.limitations = ExplainedLimitation::all_of(&release_of(bundle.graph())?.limitations);
        self.lineage = assurances(bundle.graph());
        Ok(Some(bundle))
    }

    /// Every listed file is there unchanged, and no other is but those in `unlisted`.
    pub(crate) fn examine_files(
        &mut self,
        parts: &Parts,
        files: &BTreeMap<String, Bytes>,
        unlisted: &[&str],
    ) -> Result<()> {
        let damage: Vec<Error> = parts
            .entries()
            .par_iter()
            .filter_map(|entry| parts.get(&entry.path).err())
            .collect();
        if let Some(error) = damage.iter().find(|error| error.kind() == ErrorKind::Io) {
            return Err(error.clone());
        }
        let extra = files
            .keys()
            .filter(|path| parts.entry(path).is_err() && !unlisted.contains(&path.as_str()));
        let mut problems = (damage.iter().map(|error| error.message().to_owned()))
            .chain(extra.map(|path| format!("`{path}` is not listed")));
        self.problems.extend(problems.by_ref().take(LISTED));
        match problems.count() {
            0 => {}
            more => self.problems.push(format!(
                "{more} more files are changed, missing or not listed"
            )),
        }
        Ok(())
    }

    pub(crate) fn add_findings(
        &mut self,
        findings: &[Finding],
        graph: &Graph,
        evidence: &dyn Evidence,
    ) {
        for (set, blocking) in tally(findings, graph, evidence, LISTED) {
            let more = blocking.count - blocking.items.len() as u64;
            self.problems.extend(blocking.items.into_iter().map(|item| {
                match (item.file, item.row) {
                    (Some(file), Some(row)) => format!("{set}: `{file}` row {row}: {}", item.cause),
                    (Some(file), None) => format!("{set}: `{file}`: {}", item.cause),
                    (None, _) => format!("{set}: {}", item.cause),
                }
            }));
            self.problems
                .extend((more > 0).then(|| format!("{set}: and {more} more")));
        }
    }

    /// The report, the attestation and the manifest say what the files show.
    fn examine_sequence(&mut self, bundle: &Bundle, manifest: &Manifest) -> Result<()> {
        let graph = bundle.graph();
        let release = release_of(graph)?;
        let report = bundle.report()?;
        let attestation = bundle.expanded(layout::ATTESTATION)?;
        let attestation: PublicAttestation =
            layout::parse_document(layout::ATTESTATION, ATTESTATION_FORMAT, &attestation)?;
        if report.private_root.is_some() || report.unsearched_private_values > 0 {
            self.problems.push(format!(
                "{}: the report shows a member of the private report",
                BlockingSet::PublicMetadataLeaks
            ));
        }

        let root = sequence::public_root(bundle.entries());
        let digest_of = |path| bundle.parts.entry(path).map(|entry| entry.sha256);
        let (report_digest, attestation_digest) =
            (digest_of(layout::REPORT)?, digest_of(layout::ATTESTATION)?);
        let mut expected = sequence::report(
            graph,
            release,
            &release.limitations.iter().copied().collect(),
        );
        expected.policies = sequence::policies(release, manifest.format);
        let named = manifest.release.parse::<menba_model::ReleaseName>();
        let claims = [
            (
                "the manifest's release name",
                named.is_ok_and(|it| it.name() == release.name),
            ),
            ("the manifest's public root", manifest.public_root == root),
            (
                "the manifest's report digest",
                manifest.report == report_digest,
            ),
            (
                "the manifest's attestation digest",
                manifest.attestation == attestation_digest,
            ),
            (
                "the manifest's disclosure policy",
                manifest.disclosure_policy == expected.policies.disclosure,
            ),
            (
                "the manifest's historical root",
                manifest.historical_root == sequence::historical_root(release),
            ),
            (
                "the attestation's public root",
                attestation.public_root == root,
            ),
            (
                "the attestation's report digest",
                attestation.report == report_digest,
            ),
            ("the report's public root", report.public_root == Some(root)),
            (
                "the report's inventory",
                report.inventories == expected.inventories,
            ),
            (
                "the report's list of policies",
                report.policies == expected.policies,
            ),
            (
                "the report's list of limitations",
                report.limitations == expected.limitations,
            ),
            (
                "the report's verdict",
                report.publishable && report.blocking == expected.blocking,
            ),
        ];
        for (claim, _) in claims.iter().filter(|(_, holds)| !holds) {
            let set = BlockingSet::CountOrRootDisagreements;
            self.problems.push(format!(
                "{set}: {claim} is not what the bundle's files give"
            ));
        }
        Ok(())
    }
}
