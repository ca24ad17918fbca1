//! Whether a release may be published under its licence, and whom it must credit.
//!
//! Rights are judged for every source that any run on the path was given, whatever its rules say
//! that it cited. Only per-record licences go by citation. Licences are taken as declared.

mod attribution;
mod policy;
mod term;

use std::collections::{BTreeMap, HashMap};

pub(crate) use attribution::{WORDING, attribution};
use menba_model::vocabulary::{BlockingSet, EvidenceClass};
use menba_model::{ErrorKind, FileId, Result};
use menba_records::{RecordSet, Row};
use policy::{Objection, Policy};
use term::License;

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
) -> Result<Vec<Finding>> {
    let Some(release) = &graph.release else {
        return Ok(Vec::new());
    };
    let policy = match policy_of(release) {
        Ok(policy) => policy,
        Err(finding) => return Ok(vec![*finding]),
    };
    let mut findings = Vec::new();
    for source in &graph.sources {
        let name = source.name.as_deref().unwrap_or_default();
        let judge = |subject: &str, license: &License| {
            let objection = policy.objection(license, credit_of(source).is_some())?;
            Some(explain(&objection, subject, name, release))
        };
        let files = files_read(graph, source);
        if let Some(file) = files.iter().find(|file| license_field(file).is_none()) {
            let subject = format!("the source `{name}`");
            let finding = match declared(&subject, source.license.as_deref()) {
                Ok(license) => judge(&subject, &license),
                Err(finding) => Some(*finding),
            };
            findings.extend(finding.map(|finding| finding.in_file(&file.name)));
        }
        for file in files {
            let mut unknown = RecordSet::new();
            for (text, rows) in record_licenses(graph, evidence, file, reached)? {
                match License::parse(&text) {
                    Ok(license) => findings.extend(
                        judge("this record", &license)
                            .map(|finding| finding.in_file(&file.name).with_rows(rows)),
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

/// Whether the text is an SPDX expression that a release can accept.
pub fn is_license(text: &str) -> bool {
    License::parse(text).is_ok()
}

fn blocker(cause: String, cure: impl Into<String>) -> Finding {
    Finding::new(BlockingSet::RightsOrAttributionBlockers, cause, cure.into())
}

fn declared(subject: &str, text: Option<&str>) -> Result<License, Box<Finding>> {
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

fn policy_of(release: &Release) -> Result<Policy, Box<Finding>> {
    let subject = format!("the release `{}`", release.name);
    let own = declared(&subject, release.license.as_deref())?;
    let mut policy = Policy::new(&own).map_err(|cause| {
        let cause = format!("the licence of {subject} is too intricate: {cause}");
        blocker(cause, "simplify its `license`")
    })?;
    for accepted in &release.accepts {
        let license = declared(&format!("`accepts` of {subject}"), Some(&accepted.license))?;
        policy.accept(&license, accepted.assertion.is_some());
    }
    Ok(policy)
}

fn explain(objection: &Objection, subject: &str, source: &str, release: &Release) -> Finding {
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
        Objection::NoCredit(term) => blocker(
            format!("{subject} is under {term}, which requires attribution"),
            format!("give the source `{source}` an `attribution`"),
        ),
    }
}

fn credit_of(source: &Source) -> Option<&str> {
    let credit = source.attribution.as_deref().map(str::trim);
    credit.filter(|credit| !credit.is_empty())
}

fn license_field(file: &File) -> Option<&String> {
    file.as_source()?.license_field.as_ref()
}

/// A source's files, less those of which every run was given no record.
fn files_read<'a>(graph: &'a Graph, source: &Source) -> Vec<&'a File> {
    let all_withheld = |file: &File| {
        let inputs = graph.runs.iter().flat_map(|run| &run.inputs);
        let mut readings = inputs.filter(|input| input.file == file.id).peekable();
        let mut fixtures = graph.release.iter().flat_map(|release| &release.fixtures);
        let records = u64::from(file.records);
        readings.peek().is_some()
            && readings.all(|input| input.withheld.is_some_and(|rows| rows.count == records))
            && !fixtures.any(|fixture| fixture.file == file.id)
    };
    let of_source = |file: &&File| file.as_source().is_some_and(|it| it.source == source.id);
    let files = graph.files.iter().filter(of_source);
    files.filter(|file| !all_withheld(file)).collect()
}

/// The reached records of a file that has a `license_field`, by the text of their licence.
fn record_licenses(
    graph: &Graph,
    evidence: &dyn Evidence,
    file: &File,
    reached: &HashMap<FileId, RecordSet>,
) -> Result<BTreeMap<String, RecordSet>> {
    let mut licenses = BTreeMap::<String, RecordSet>::new();
    let (Some(field), Some(reached)) = (license_field(file), reached.get(&file.id)) else {
        return Ok(licenses);
    };
    let mut note = |row: Row, text: Option<&str>| {
        let text = text.unwrap_or_default();
        match licenses.get_mut(text) {
            Some(rows) => _ = rows.insert(row),
            None => _ = licenses.insert(text.into(), [row].into_iter().collect()),
        }
    };
    let Some(disclosure) = &graph.disclosure else {
        match evidence.dataset(file) {
            Ok(dataset) => {
                _ = dataset.scan(std::slice::from_ref(field), |record| {
                    if reached.contains(record.row()) {
                        note(record.row(), record.value(0));
                    }
                    Ok(())
                })?
            }
            Err(error) if error.kind() == ErrorKind::Unavailable => {
                reached.iter().for_each(|row| note(row, None));
            }
            Err(error) => return Err(error),
        }
        return Ok(licenses);
    };
    // A bundle shows the top-level fields of the records that it holds, and no others.
    let bundled = file.as_source().map(|origin| origin.class) == Some(EvidenceClass::Bundled);
    let excerpt = disclosure.excerpts.iter().find(|it| it.file == file.id);
    if let Some(excerpt) = excerpt.filter(|_| bundled && !field.starts_with('/')) {
        let rows: Vec<Row> = evidence.set(&excerpt.rows)?.iter().collect();
        for rows in rows.chunks(4096) {
            for record in evidence.records(file, rows)? {
                if let Some(content) = &record.content {
                    let value = content.fields.iter().find(|(name, _)| name == field);
                    note(record.row, value.and_then(|(_, text)| text.as_deref()));
                }
            }
        }
    }
    Ok(licenses)
}
