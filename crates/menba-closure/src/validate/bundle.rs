//! What only a serialized bundle can show: it holds what its graph cites, and nothing more.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use menba_model::Result;
use menba_model::vocabulary::BlockingSet::{
    self, CountOrRootDisagreements, DanglingOrIncompatibleEdges, PublicMetadataLeaks,
    UnusedBundledEvidence, UnverifiedTerminalSources,
};
use menba_model::vocabulary::EvidenceClass;
use menba_records::{Format, RecordSet, Row};

use super::validator::REBUILD;
use super::{Trail, Validation, validate_as};
use crate::bundle::format::BundleFormat;
use crate::bundle::layout;
use crate::graph::{Excerpt, File, SourceOrigin, release_of};
use crate::leaks::{self, allowlist};
use crate::settled::Settled;
use crate::{Bundle, Evidence, Finding, corpus, indexes};

pub(crate) fn validate_bundle(bundle: &Bundle, settled: &Settled) -> Result<Validation> {
    let graph = bundle.graph();
    let (validation, lines) = rayon::join(
        || validate_as(bundle.format(), graph, bundle, settled),
        || check_lines(bundle, settled),
    );
    let mut validation = validation?;
    let findings = &mut validation.findings;
    let listed = &release_of(graph)?.limitations;
    for limitation in validation
        .limitations
        .iter()
        .filter(|seen| !listed.contains(seen))
    {
        let cause = format!("the release does not list its limitation `{limitation}`");
        findings.push(Finding::new(CountOrRootDisagreements, cause, REBUILD));
    }
    findings.extend(allowlist::check(graph, bundle.format()));
    findings.extend(leaks::scan_metadata(bundle)?);
    if let Some(trail) = &validation.trail {
        findings.extend(lines?);
        findings.extend(check_excerpts(bundle, trail)?);
        findings.extend(check_entries(bundle)?);
        findings.extend(corpus::check(bundle)?);
    }
    Ok(validation)
}

fn blame(set: BlockingSet, file: &File, rows: RecordSet, cause: &str) -> Option<Finding> {
    (!rows.is_empty()).then(|| {
        Finding::new(set, cause, REBUILD)
            .in_file(&file.name)
            .with_rows(rows)
    })
}

fn source_files(bundle: &Bundle) -> impl Iterator<Item = (&File, &SourceOrigin)> {
    bundle
        .graph()
        .files
        .iter()
        .filter_map(|file| Some((file, file.as_source()?)))
}

/// Reads every line of evidence, which must show as much as its class says: no more, no less.
fn check_lines(bundle: &Bundle, settled: &Settled) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for (file, origin) in source_files(bundle) {
        let Some(reader) = bundle.reader(file)? else {
            continue;
        };
        let is_bundled = origin.class == EvidenceClass::Bundled;
        let may_be_huge = matches!(file.profile.format, Format::Files | Format::Opaque);
        let is_new = |row| !settled.lines_of(file).contains(row);
        let folded = reader.fold_frames(
            is_new,
            |(wrong, secret): &mut (Vec<Row>, Vec<Row>), line| {
                if !is_bundled && line.key().into_iter().any(leaks::is_secret_key) {
                    secret.push(line.row);
                }
                if line.has_payload() != is_bundled && !(may_be_huge && line.is_past_record_limit())
                {
                    wrong.push(line.row);
                }
                Ok(())
            },
        )?;
        let (wrong, secret): (Vec<_>, Vec<_>) = folded.into_iter().unzip();
        findings.extend(leaks::secret_keys(
            file,
            secret.into_iter().flatten().collect(),
        ));
        let (set, cause) = match is_bundled {
            true => (
                UnverifiedTerminalSources,
                "its source is `bundled`, and the bundle lacks its text",
            ),
            false => (
                PublicMetadataLeaks,
                "its source is not `bundled`, and the bundle holds its text",
            ),
        };
        findings.extend(blame(
            set,
            file,
            wrong.into_iter().flatten().collect(),
            cause,
        ));
    }
    Ok(findings)
}

/// Used-source closure at the level of records.
fn check_excerpts(bundle: &Bundle, trail: &Trail) -> Result<Vec<Finding>> {
    let graph = bundle.graph();
    let depends = &release_of(graph)?.depends;
    let mut findings = Vec::new();
    let dangling = |cause: String| Finding::new(DanglingOrIncompatibleEdges, cause, REBUILD);
    let mut excerpts: BTreeMap<_, &Excerpt> = BTreeMap::new();
    for excerpt in graph.excerpts() {
        if excerpts.insert(excerpt.file, excerpt).is_some() {
            findings.push(dangling(format!(
                "the file {} has two excerpts",
                excerpt.file
            )));
        }
    }
    for (file, _) in source_files(bundle) {
        let mut held = RecordSet::new();
        if let Some(excerpt) = excerpts.remove(&file.id) {
            held |= &*bundle.set(&excerpt.rows)?;
            for earlier in &excerpt.earlier {
                if !depends
                    .iter()
                    .any(|dependency| dependency.release == earlier.release)
                {
                    let cause = format!(
                        "it cites {}, on which the release does not depend",
                        earlier.release
                    );
                    findings.push(dangling(cause).in_file(&file.name));
                }
                held |= &*bundle.set(&earlier.rows)?;
            }
        }
        let cited = trail.cited_in(file.id);
        let cause = "the bundle holds it, and it reaches no released record or fixture";
        findings.extend(blame(UnusedBundledEvidence, file, &held - &cited, cause));
        let cause = "it is cited, and the bundle holds neither it nor its digest";
        findings.extend(blame(
            UnverifiedTerminalSources,
            file,
            &cited - &held,
            cause,
        ));
    }
    let strays = excerpts.into_keys();
    findings.extend(
        strays.map(|id| dangling(format!("an excerpt is of {id}, which is not a source file"))),
    );
    Ok(findings)
}

fn check_entries(bundle: &Bundle) -> Result<Vec<Finding>> {
    let graph = bundle.graph();
    let release = release_of(graph)?;
    let mut findings = Vec::new();
    let mut needed: BTreeSet<String> = [
        layout::GRAPH,
        layout::ATTRIBUTION,
        layout::REPORT,
        layout::ATTESTATION,
    ]
    .map(String::from)
    .into();
    needed.extend(release.profile.map(|_| layout::MEMBERSHIP.into()));
    needed.extend(
        graph
            .bulk()
            .iter()
            .map(|(bulk, members)| layout::bulk_path(*bulk, members)),
    );
    let held = graph
        .excerpts()
        .iter()
        .filter(|excerpt| excerpt.rows.count > 0);
    needed.extend(held.map(|excerpt| layout::excerpt_path(excerpt.file)));

    let released: HashSet<_> = release.outputs.iter().collect();
    for file in graph
        .files
        .iter()
        .filter(|file| released.contains(&file.id))
    {
        for part in &file.parts {
            let path = layout::data_path(part);
            let entry = bundle.parts.entry(&path)?;
            if (entry.sha256, entry.size, entry.expanded) != (part.sha256, part.size, None) {
                let cause = format!("`{path}` is not the file that its run wrote");
                findings.push(
                    Finding::new(CountOrRootDisagreements, cause, REBUILD).in_file(&file.name),
                );
            }
            needed.insert(path);
        }
    }
    for path in &needed {
        bundle.part(path)?;
    }
    if bundle.format() >= BundleFormat::V2 {
        needed.extend(indexes::allowed_paths(graph)?);
    }
    let unused = bundle
        .entries()
        .iter()
        .filter(|entry| !needed.contains(&entry.path));
    findings.extend(unused.map(|entry| {
        Finding::new(
            UnusedBundledEvidence,
            format!("nothing in the graph needs `{}`", entry.path),
            REBUILD,
        )
    }));
    Ok(findings)
}
