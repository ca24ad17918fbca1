//! The private audit of a release, as a folder that an auditor checks against its bundle.
//!
//! An audit needs no signature. The signed bundle holds a reference to the private attestation,
//! which binds the private root, which binds the graph, the id mapping and the restricted records.

#![warn(missing_docs)]

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use menba_model::vocabulary::BlockingSet;
use menba_model::{Digest, Error, FileId, Hasher, Result, canonical};
use menba_records::{Bytes, Dataset, LineageTable, Record, RecordSet, Row};
use serde::{Deserialize, Serialize};

use crate::bundle::excerpt::ExcerptReader;
use crate::bundle::format::BundleFormat;
use crate::bundle::layout::{self, Entry, parse_document};
use crate::bundle::parts::{Parts, read_document};
use crate::bundle::write::{Draft, Shows, write_lines};
use crate::bundle::{files_beside, missing, require_folder};
use crate::graph::{Disclosure, Excerpt, File, Graph, Members, Terms, release_of};
use crate::overlay::Overlay;
use crate::project::{MAPPING_FORMAT, Mapping, opaque_files, project};
use crate::report::REPORT_FORMAT;
use crate::rights::public_terms;
use crate::sequence::{self, ATTESTATION_FORMAT, Attestation};
use crate::settled::Settled;
use crate::signature::Trust;
use crate::validate::{Trail, validate_as};
use crate::verify::verified;
use crate::{Bundle, Evidence, Inventory, Report, Sealed, Sink, Verdict};

const FORMAT: &str = "menba-audit-v1";
const INDEX: &str = "audit.json";
const GRAPH: &str = "graph.json";
const MAPPING: &str = "id-mapping.json";
const AUDIT_MANIFEST: &str = "audit-manifest.json";

/// How the folder is laid out. Nothing rests on it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Index {
    format: String,
    files: Vec<Entry>,
    excerpts: Vec<Excerpt>,
}

/// The restricted source files, each with those of its records that are cited.
fn restricted<'g>(graph: &'g Graph, trail: &Trail) -> Result<Vec<(&'g File, RecordSet)>> {
    let opaque = opaque_files(graph, release_of(graph)?);
    let files = graph
        .files
        .iter()
        .filter(|file| file.as_source().is_some() && opaque.contains(&file.id));
    Ok(files
        .map(|file| (file, trail.cited_in(file.id)))
        .filter(|(_, rows)| !rows.is_empty())
        .collect())
}

/// For each restricted file, the digest of the lines that an audit holds of it.
pub(crate) fn witnesses(
    graph: &Graph,
    evidence: &dyn Evidence,
    trail: &Trail,
) -> Result<Vec<(FileId, Digest)>> {
    let witness = |(file, rows): (&File, RecordSet)| {
        let mut hasher = Hasher::new();
        write_lines(evidence, file, &rows, Shows::Payload, &mut |_, lines| {
            hasher.update(&lines)
        })?;
        Ok((file.id, hasher.finish()))
    };
    restricted(graph, trail)?.into_iter().map(witness).collect()
}

/// What the private root binds besides the graph.
pub(crate) fn inventories(
    mapping: &Mapping,
    witnesses: Vec<(FileId, Digest)>,
) -> [(String, Inventory); 2] {
    [
        sequence::inventory("id_mappings", [mapping]),
        sequence::inventory("restricted_excerpts", witnesses),
    ]
}

/// The files of the audit of `NAME@VERSION`, by their paths. They hold restricted records.
pub fn audit_parts(
    graph: &Graph,
    evidence: &dyn Evidence,
    sealed: &Sealed,
    sink: &dyn Sink,
    release: &str,
) -> Result<BTreeMap<String, Bytes>> {
    let evidence = &Overlay::over(evidence);
    let mut draft = Draft::default();
    draft.add(GRAPH, canonical::to_vec(graph));
    draft.add(AUDIT_MANIFEST, sealed.audit_manifest(release));
    for (path, blob) in [
        (layout::REPORT, sealed.report),
        (layout::ATTESTATION, sealed.attestation),
        (MAPPING, sealed.mapping),
    ] {
        if draft.add(path, read_document(path, &sink.get(blob)?)?) != blob {
            return Err(Error::integrity(format!("the stored `{path}` has changed")));
        }
    }
    let mut excerpts = Vec::new();
    for (file, rows) in restricted(graph, &Trail::of(graph, evidence)?)? {
        excerpts.push(Excerpt {
            file: file.id,
            frames: draft.add_excerpt(evidence, file, &rows, Shows::Payload, None)?,
            rows: evidence.add_set(rows)?,
            columns: evidence.dataset(file)?.columns()?,
            earlier: Vec::new(),
        });
    }
    let disclosure = Some(Disclosure {
        excerpts: excerpts.clone(),
        ..Disclosure::default()
    });
    draft.add_bulk(
        &Graph {
            disclosure,
            ..graph.clone()
        },
        evidence,
    )?;
    let files = draft.entries().cloned().collect();
    draft.add(
        INDEX,
        canonical::to_vec(&Index {
            format: FORMAT.into(),
            files,
            excerpts,
        }),
    );
    Ok(draft.files())
}

/// As [`verify`](crate::verify), and also that the audit is this bundle's own, that its private
/// graph closes, and that the bundle's graph is its projection.
pub fn verify_audit(bundle: &Path, audit: &Path, trust: Option<&Trust>) -> Result<Verdict> {
    require_folder(audit)?;
    let (mut verdict, bundle) = verified(bundle, trust)?;
    if let Some(bundle) = bundle {
        let examined = examine(&mut verdict, &bundle, audit);
        verdict.conclude(examined)?;
        for problem in &mut verdict.problems {
            problem.insert_str(0, "audit: ");
        }
    }
    Ok(verdict)
}

fn examine(verdict: &mut Verdict, bundle: &Bundle, folder: &Path) -> Result<()> {
    let files = files_beside(folder, INDEX)?;
    let index = read_document(INDEX, files.get(INDEX).ok_or_else(|| missing(INDEX))?)?;
    let index: Index = parse_document(INDEX, FORMAT, &index)?;
    let parts = Parts::new(index.files, &files)?;
    verdict.examine_files(&parts, &files, &[INDEX])?;
    if !verdict.problems.is_empty() {
        return Ok(());
    }
    let require =
        |holds: bool, fault: &str| holds.then_some(()).ok_or_else(|| Error::integrity(fault));

    let attestation: Attestation = parse_document(
        layout::ATTESTATION,
        ATTESTATION_FORMAT,
        &parts.document(layout::ATTESTATION)?,
    )?;
    let is_this_bundles =
        canonical::to_vec(&attestation.public()) == bundle.expanded(layout::ATTESTATION)?;
    require(
        is_this_bundles,
        "its attestation is not the one that this bundle refers to",
    )?;
    let manifest = attestation.audit_manifest(bundle.release().unwrap_or_default());
    require(
        parts.document(AUDIT_MANIFEST)? == manifest,
        "its manifest is not that of this release",
    )?;
    let report = parts.document(layout::REPORT)?;
    require(
        Digest::of(&report) == attestation.report,
        "its report is not the attested one",
    )?;
    let mut report: Report = parse_document(layout::REPORT, REPORT_FORMAT, &report)?;

    let graph: Graph =
        canonical::parse(&parts.document(GRAPH)?).map_err(|error| error.at(GRAPH))?;
    let mut mapping: Mapping = parse_document(MAPPING, MAPPING_FORMAT, &parts.document(MAPPING)?)?;
    let mut witnesses = Vec::new();
    for excerpt in &index.excerpts {
        let file = graph
            .file(excerpt.file)
            .ok_or_else(|| Error::integrity("an excerpt is of no file"))?;
        let reader = ExcerptReader::open(&parts, excerpt, &file.profile)?;
        reader.fold(|(), _| Ok(()))?;
        witnesses.push((file.id, reader.witness()?));
    }
    report.inventories = sequence::inventories(&graph);
    report.inventories.extend(inventories(&mapping, witnesses));
    require(
        sequence::private_root(&graph, &report) == attestation.private_root,
        "its graph, id mapping or restricted records are not those that the private root binds",
    )?;

    let evidence = Audited {
        parts: &parts,
        bundle,
    };
    let evidence = &Overlay::over(&evidence);
    let mut validation = validate_as(bundle.format(), &graph, evidence, &Settled::default())?;
    // An audit does not hold whole source files, so it cannot judge per-record licences again.
    validation
        .findings
        .retain(|it| it.set != BlockingSet::RightsOrAttributionBlockers || it.rows.is_none());
    verdict.add_findings(&validation.findings, &graph, evidence);
    let Some(trail) = validation.trail.filter(|_| verdict.problems.is_empty()) else {
        return Ok(());
    };
    let cited = restricted(&graph, &trail)?
        .into_iter()
        .map(|(file, rows)| (file.id, rows.root()));
    let held = index
        .excerpts
        .iter()
        .map(|excerpt| (excerpt.file, excerpt.rows.root));
    require(
        cited.eq(held),
        "it does not hold exactly the restricted records that reach the release",
    )?;

    let limitations = report.limitations.iter().copied().collect();
    let (mut projection, _) = project(&graph, evidence, &limitations, &mut mapping)?;
    let stated = bundle.graph().terms();
    let is_stated = |own: &Terms| {
        (stated.iter()).any(|it| (it.source, &it.license) == (own.source, &own.license))
    };
    let terms = public_terms(
        &graph,
        &projection,
        |id| mapping.given_to(id),
        evidence,
        &HashMap::new(),
    )?;
    require(
        bundle.format() == BundleFormat::V1 || terms.iter().all(is_stated),
        "the bundle does not name the licence of each of its sources",
    )?;
    projection.disclosure.clone_from(&bundle.graph().disclosure);
    require(
        &projection == bundle.graph(),
        "the bundle's graph is not the projection of its graph",
    )
}

/// An audit's sets and tables, with the bundle's released outputs.
struct Audited<'a> {
    parts: &'a Parts,
    bundle: &'a Bundle,
}

impl Evidence for Audited<'_> {
    fn set(&self, members: &Members) -> Result<Arc<RecordSet>> {
        self.parts.set(members)
    }

    fn table(&self, members: &Members) -> Result<Arc<LineageTable>> {
        self.parts.table(members)
    }

    fn records(&self, file: &File, rows: &[Row]) -> Result<Vec<Record>> {
        self.bundle.records(file, rows)
    }

    fn find(&self, file: &File, key: &[String]) -> Result<Vec<Row>> {
        self.bundle.find(file, key)
    }

    fn dataset(&self, file: &File) -> Result<Arc<Dataset>> {
        self.bundle.dataset(file)
    }
}
