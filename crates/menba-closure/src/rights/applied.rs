//! Which licences apply to a release through each of its sources.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use menba_model::vocabulary::EvidenceClass;
use menba_model::{ErrorKind, FileId, Result, SourceId};
use menba_records::{RecordSet, Row};

use super::expression::{is_license, record_license};
use crate::Evidence;
use crate::bundle::format::BundleFormat;
use crate::graph::{File, Graph, Source, Terms};

/// The terms of each source of a private graph, under the ids that its projection gives them.
pub(crate) fn public_terms(
    graph: &Graph,
    public: &Graph,
    random_id: impl Fn(SourceId) -> Option<SourceId>,
    evidence: &dyn Evidence,
    reached: &HashMap<FileId, RecordSet>,
) -> Result<Vec<Terms>> {
    let mut all = Vec::new();
    for source in &graph.sources {
        let files = files_read(graph, source).into_iter();
        let (shown, opaque): (Vec<_>, _) = files.partition(|it| public.file(it.id).is_some());
        let ids = [Some(source.id), random_id(source.id)];
        for (id, files) in ids.into_iter().zip([shown, opaque]) {
            if let Some(id) = id.filter(|_| !files.is_empty()) {
                let mut terms = terms_through(graph, source, &files, evidence, reached)?;
                terms.source = id;
                all.push(terms);
            }
        }
    }
    all.sort_by_key(|terms| terms.source);
    Ok(all)
}

/// The terms of each source that some run was given, as far as the graph's evidence shows them.
pub(crate) fn terms_of(
    graph: &Graph,
    evidence: &dyn Evidence,
    reached: &HashMap<FileId, RecordSet>,
) -> Result<Vec<Terms>> {
    let read = graph.sources.iter().map(|it| (it, files_read(graph, it)));
    read.filter(|(_, files)| !files.is_empty())
        .map(|(source, files)| terms_through(graph, source, &files, evidence, reached))
        .collect()
}

fn terms_through(
    graph: &Graph,
    source: &Source,
    files: &[&File],
    evidence: &dyn Evidence,
    reached: &HashMap<FileId, RecordSet>,
) -> Result<Terms> {
    let mut records = BTreeSet::new();
    for file in files {
        records.extend(record_licenses(graph, evidence, file, reached)?.into_keys());
    }
    let applies = |file: &&File| own_license_applies(source, file, BundleFormat::CURRENT);
    Ok(Terms {
        source: source.id,
        license: source.license.clone().filter(|_| files.iter().any(applies)),
        records: records.into_iter().filter(|it| is_license(it)).collect(),
    })
}

/// A `license_field` stands in for a declared licence, but not for one that was signed or inherited.
pub(super) fn own_license_applies(source: &Source, file: &File, format: BundleFormat) -> bool {
    let is_fixed = source.import.is_some() || source.inherits.is_some();
    license_field(file).is_none() || is_fixed && format >= BundleFormat::V2
}

pub(super) fn credit_of(source: &Source) -> Option<&str> {
    let credit = source.attribution.as_deref().map(str::trim);
    credit.filter(|credit| !credit.is_empty())
}

pub(super) fn license_field(file: &File) -> Option<&String> {
    file.as_source()?.license_field.as_ref()
}

/// A source's files, less those of which every run was given no record.
pub(super) fn files_read<'a>(graph: &'a Graph, source: &Source) -> Vec<&'a File> {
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
pub(super) fn record_licenses(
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
        let text = record_license(text.unwrap_or_default());
        match licenses.get_mut(&*text) {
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
