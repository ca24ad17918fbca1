//! Holds a bundle's `ATTRIBUTION.md` to its graph, and the graph's terms to its evidence.

use std::collections::HashMap;

use menba_model::vocabulary::EvidenceClass;
use menba_model::{FileId, Result};
use menba_records::RecordSet;

use super::applied::{credit_of, files_read, own_license_applies, terms_of};
use super::attribution::{PER_RECORD, attribution, heading, notice, section};
use super::judge::{blocker, declared, explain, policy_of};
use super::policy::Manner;
use crate::bundle::format::BundleFormat;
use crate::bundle::layout::ATTRIBUTION;
use crate::graph::{Graph, Release, Source, Terms, release_of};
use crate::{Bundle, Finding};

const GET_IT_AGAIN: &str = "get the bundle again from its publisher";

pub(crate) fn recheck(
    bundle: &Bundle,
    reached: &HashMap<FileId, RecordSet>,
) -> Result<Vec<Finding>> {
    let graph = bundle.graph();
    let release = release_of(graph)?;
    let page = bundle.expanded(ATTRIBUTION)?;
    let page = String::from_utf8_lossy(&page);
    let mut findings = Vec::new();
    let agrees = if bundle.format() == BundleFormat::V1 {
        agrees_without_terms(graph, &page)
    } else {
        let terms = graph.terms();
        findings.extend(misstated(terms, &terms_of(graph, bundle, reached)?));
        findings.extend(terms.iter().filter_map(|it| objection(graph, release, it)));
        match release.profile {
            Some(_) => has_every_notice(graph, &page),
            None => page == attribution(graph, terms),
        }
    };
    if !agrees {
        let cause = format!("`{ATTRIBUTION}` does not give the graph's credits and licences");
        findings.push(blocker(cause, GET_IT_AGAIN));
    }
    Ok(findings)
}

/// The stated terms may name more per-record licences than the bundle holds records to show.
fn misstated(stated: &[Terms], shown: &[Terms]) -> Option<Finding> {
    let is_stated = |shown: &Terms| {
        stated.iter().any(|stated| {
            stated.source == shown.source
                && (shown.license.is_none() || stated.license == shown.license)
                && shown.records.iter().all(|it| stated.records.contains(it))
        })
    };
    let holds = stated.is_sorted_by(|a, b| a.source < b.source) && shown.iter().all(is_stated);
    let cause = "the graph's terms leave out a licence that a source or a record has";
    (!holds).then(|| blocker(cause.into(), GET_IT_AGAIN))
}

/// Only the terms show the licences of restricted sources, and of records that are not bundled.
fn objection(graph: &Graph, release: &Release, terms: &Terms) -> Option<Finding> {
    let Some(source) = graph.source(terms.source) else {
        let cause = format!(
            "the graph has terms for {}, which is no source",
            terms.source
        );
        return Some(blocker(cause, GET_IT_AGAIN));
    };
    let policy = policy_of(release, BundleFormat::CURRENT).ok()?;
    let manner = Manner {
        credited: credit_of(source).is_some(),
        adapted: false,
    };
    let name = source.name.clone().unwrap_or(source.id.to_string());
    let subject = format!("the source `{name}`");
    let mut licenses = terms.license.iter().chain(&terms.records);
    licenses.find_map(|text| match declared(&subject, Some(text)) {
        Ok(it) => Some(explain(
            &policy.objection(&it, manner)?,
            &subject,
            &name,
            release,
        )),
        Err(finding) => Some(*finding),
    })
}

/// A corpus package's page also gives names and addresses, which its graph does not have.
fn has_every_notice(graph: &Graph, page: &str) -> bool {
    let unindented = page.replace("\n  ", "\n");
    let is_there = |terms: &Terms| {
        let notice = graph.source(terms.source).map(|it| notice(it, terms));
        unindented.contains(&format!("\n{}", notice.unwrap_or_default().concat()))
    };
    page.starts_with(&heading(graph)) && graph.terms().iter().all(is_there)
}

/// A graph of format 1 does not tell which restricted sources and per-record licences count.
fn agrees_without_terms(graph: &Graph, page: &str) -> bool {
    let lines = page.split_inclusive('\n');
    let page: String = lines.filter(|it| !it.starts_with(PER_RECORD)).collect();
    let terms = |source: &Source, applies: bool| Terms {
        source: source.id,
        license: source.license.clone().filter(|_| applies),
        records: Vec::new(),
    };
    let mut shown = graph.sources.iter().filter_map(|source| {
        let files = files_read(graph, source);
        let applies = |file: &&_| own_license_applies(source, file, BundleFormat::V1);
        (!files.is_empty()).then(|| (source, files.iter().any(applies)))
    });
    if (graph.sources.iter()).all(|it| it.class != EvidenceClass::Restricted) {
        let terms = Vec::from_iter(shown.map(|(source, applies)| terms(source, applies)));
        return page == attribution(graph, &terms);
    }
    // The source's own licence may also apply through a file that is opaque.
    let is_there = |(source, applies)| {
        let mut sections = [applies, true].into_iter();
        sections.any(|applies| page.contains(&section(source, &terms(source, applies))))
    };
    page.starts_with(&heading(graph)) && shown.all(is_there)
}
