//! The findings of `rights_or_attribution_blockers`.

use std::collections::{HashMap, HashSet};

use menba_model::vocabulary::BlockingSet;
use menba_model::{FileId, Result};
use menba_records::RecordSet;

use super::adapted::adapted_files;
use super::applied::{credit_of, files_read, license_field, own_license_applies, record_licenses};
use super::policy::{Manner, Objection, Policy};
use super::term::License;
use crate::bundle::format::BundleFormat;
use crate::graph::{File, Graph, Release, Source};
use crate::{Evidence, Finding};

const USE_SPDX: &str = "an SPDX expression, such as `CC-BY-4.0`, or `LicenseRef-NAME`";

/// What stands between the release and its sources' licences.
///
/// `reached` holds each file's records that reach a released output. A public graph is judged as
/// far as it shows licences.
pub(crate) fn judge(
    graph: &Graph,
    evidence: &dyn Evidence,
    reached: &HashMap<FileId, RecordSet>,
    format: BundleFormat,
) -> Result<Vec<Finding>> {
    let Some(release) = &graph.release else {
        return Ok(Vec::new());
    };
    let policy = match policy_of(release, format) {
        Ok(policy) => policy,
        Err(finding) => return Ok(vec![*finding]),
    };
    let adapted = match graph.disclosure.is_none() && format >= BundleFormat::V2 {
        true => adapted_files(graph, release),
        false => HashSet::new(),
    };
    let mut findings = Vec::new();
    for source in &graph.sources {
        let name = source.name.as_deref().unwrap_or_default();
        let judge = |subject: &str, license: &License, file: &File| {
            let manner = Manner {
                credited: credit_of(source).is_some(),
                adapted: adapted.contains(&file.id),
            };
            let objection = policy.objection(license, manner)?;
            Some(explain(&objection, subject, name, release).in_file(&file.name))
        };
        let files = files_read(graph, source);
        let subject = subject_of(source);
        let mut governed = files
            .iter()
            .filter(|it| own_license_applies(source, it, format));
        findings.extend(governed.find_map(|file| {
            match declared(&subject, source.license.as_deref()) {
                Ok(license) => judge(&subject, &license, file),
                Err(finding) => Some(finding.in_file(&file.name)),
            }
        }));
        for file in files {
            let mut unknown = RecordSet::new();
            for (text, rows) in record_licenses(graph, evidence, file, reached)? {
                match License::parse(&text) {
                    Ok(license) => findings.extend(
                        judge("this record", &license, file).map(|finding| finding.with_rows(rows)),
                    ),
                    Err(_) => unknown |= &rows,
                }
            }
            if let Some(field) = license_field(file).filter(|_| !unknown.is_empty()) {
                let finding = blocker(
                    format!("its licence is unknown: `{field}` is empty or not an SPDX expression"),
                    "keep the record out of the outputs and exclude it as `rights_blocked`, \
                     or mend its licence in the source",
                );
                findings.push(finding.in_file(&file.name).with_rows(unknown));
            }
        }
    }
    Ok(findings)
}

/// Says why its licence is not simply the one in `menba.yaml`, where that may be so.
fn subject_of(source: &Source) -> String {
    let name = source.name.as_deref().unwrap_or_default();
    match (&source.inherits, &source.import) {
        (Some(output), _) => format!("the source `{name}`, which has the bytes of {output},"),
        (_, Some(import)) => format!(
            "the source `{name}`, the signed release {},",
            import.release
        ),
        (None, None) => format!("the source `{name}`"),
    }
}

pub(super) fn blocker(cause: String, cure: impl Into<String>) -> Finding {
    Finding::new(BlockingSet::RightsOrAttributionBlockers, cause, cure.into())
}

pub(super) fn declared(subject: &str, text: Option<&str>) -> Result<License, Box<Finding>> {
    let (cause, verb) = match text.map(|text| (text, License::parse(text))) {
        Some((_, Ok(license))) => return Ok(license),
        Some((text, Err(cause))) => (
            format!("{subject} has `{text}`, which is not a licence: {cause}"),
            "replace it with",
        ),
        None => (
            format!("the licence of {subject} is unknown"),
            "give it a `license`:",
        ),
    };
    Err(blocker(cause, format!("{verb} {USE_SPDX}")).into())
}

pub(super) fn policy_of(release: &Release, format: BundleFormat) -> Result<Policy, Box<Finding>> {
    let subject = format!("the release `{}`", release.name);
    let own = declared(&subject, release.license.as_deref())?;
    let mut policy = Policy::new(&own, format).map_err(|cause| {
        let cause = format!("the licence of {subject} is too intricate: {cause}");
        blocker(cause, "simplify its `license`")
    })?;
    for accepted in &release.accepts {
        let license = declared(&format!("`accepts` of {subject}"), Some(&accepted.license))?;
        policy.accept(&license, accepted.assertion.is_some());
    }
    Ok(policy)
}

pub(super) fn explain(
    objection: &Objection,
    subject: &str,
    source: &str,
    release: &Release,
) -> Finding {
    let name = &release.name;
    let own = release.license.as_deref().unwrap_or_default();
    match objection {
        Objection::NotAccepted(term) => blocker(
            format!("{subject} is under {term}, which the release does not accept"),
            format!("if the release may draw on it, add `{term}` to `accepts` of `{name}`"),
        ),
        Objection::Dropped(term, condition) => blocker(
            format!("{subject} is under {term}, whose {condition} term {own} does not carry on"),
            format!(
                "release `{name}` under {term}; or, if the term is met in another way, say how in \
                 an assertion and add `{{ license: {term}, assertion: NAME }}` to `accepts`"
            ),
        ),
        Objection::Joined(term, other) => blocker(
            format!("{subject} is under {term}, whose share-alike term forbids adding {other}"),
            format!(
                "release what is under {term} apart from what is under {other}; or, if the term is \
                 met in another way, say how in an assertion and add \
                 `{{ license: {term}, assertion: NAME }}` to `accepts`"
            ),
        ),
        Objection::Adapted(term) => blocker(
            format!("{subject} is under {term}, which allows no derivatives, and a step adapts it"),
            format!(
                "release an unchanged copy; or state the owner's permission, or why this is no \
                 derivative, in an assertion and add `{{ license: {term}, assertion: NAME }}` to \
                 `accepts`"
            ),
        ),
        Objection::NoCredit(term) => blocker(
            format!("{subject} is under {term}, which requires attribution"),
            format!("give the source `{source}` an `attribution`"),
        ),
    }
}
