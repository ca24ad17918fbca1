//! From a private candidate to a sealed bundle: validate, project, serialize, validate again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use menba_model::vocabulary::{BlockingSet, EvidenceClass, Limitation};
use menba_model::{Digest, Error, Result, canonical};
use menba_records::Bytes;
use rayon::prelude::*;

use crate::bundle::format::BundleFormat;
use crate::bundle::layout::{self, Entry};
use crate::bundle::nodes;
use crate::bundle::parts::Parts;
use crate::bundle::write::{Draft, Shows};
use crate::graph::{Disclosure, Excerpt, File, Graph, HeldEarlier, Release, release_of};
use crate::leaks::{self, BarredValues, PrivacyNotes, PrivateValues, Searched};
use crate::overlay::Overlay;
use crate::precedent::{Precedent, Seen};
use crate::project::{Mapping, corpus, project};
use crate::sequence::{self, Attestation};
use crate::settled::Settled;
use crate::validate::{Trail, check_contents, validate_bundle, validate_graph};
use crate::{Bundle, Evidence, Finding, Report, Sealed, Sink, audit, indexes, rights, tally};

pub struct Request<'a> {
    /// The private graph, [cut](Graph::cut) to its release.
    pub graph: &'a Graph,
    pub evidence: &'a dyn Evidence,
    /// What the graph cannot show, such as a stale step.
    pub findings: Vec<Finding>,
    /// The bundles of the releases that it `depends` on.
    pub earlier: &'a [&'a Bundle],
    /// The values of withdrawn records, which the bundle may not hold.
    pub withdrawn: Option<&'a dyn BarredValues>,
    /// An earlier candidate, whose shards are not read again where they are unchanged.
    pub precedent: Option<Precedent<'a>>,
    /// It holds the released outputs already, and the caller has held them to their digests.
    /// Nothing is put into it for a blocked candidate.
    pub sink: &'a dyn Sink,
    /// The most items that the report lists in each set; 0 for all.
    pub limit: usize,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Checked {
    /// The private report.
    pub report: Report,
    /// Absent if the candidate is blocked.
    pub sealed: Option<Sealed>,
    pub privacy: PrivacyNotes,
    /// For the [`Precedent`] of a later check.
    pub seen: Seen,
    /// How many records of the outputs and of the evidence an earlier check had passed.
    pub reused: u64,
}

/// Judges a candidate, and seals it if nothing blocks. Random ids make each seal different.
pub fn check(mut request: Request<'_>) -> Result<Checked> {
    let graph = request.graph;
    let release = release_of(graph)?;
    let evidence = &Overlay::over(request.evidence);
    let validation = validate_graph(BundleFormat::CURRENT, graph, evidence)?;
    let mut limitations = validation.limitations;
    let mut findings = std::mem::take(&mut request.findings);
    findings.extend(validation.findings);
    findings.extend(unbound_dependencies(release, request.earlier));

    let mut settled = match (&request.precedent, &validation.trail) {
        (Some(precedent), Some(_)) => precedent.settle(graph, evidence)?,
        _ => Settled::default(),
    };
    // Otherwise the outputs are read once, as part of the bundle.
    if validation.trail.is_some() && !findings.is_empty() {
        findings.extend(check_contents(graph, evidence, &settled)?);
    }

    let (mut unsearched, mut privacy) = (0, PrivacyNotes::default());
    // A blocked candidate is projected too, so that one report shows its leaks with the rest.
    if let Some(trail) = validation
        .trail
        .filter(|_| findings.iter().all(can_be_projected))
    {
        let private_values = PrivateValues::collect(graph, evidence)?;
        unsearched = private_values.too_short;
        if unsearched > 0 {
            limitations.insert(Limitation::UnsearchedPrivateValues);
        }
        let mut staged = stage(
            &request,
            evidence,
            &trail,
            (&limitations, unsearched),
            &mut settled,
        )?;
        let (bundle, precedent) = (&staged.bundle, request.precedent.as_ref());
        let was_free = precedent.is_some_and(|it| it.is_free_of(private_values.digest));
        let values = (&private_values, request.withdrawn);
        let (searched, public) = rayon::join(
            || leaks::search(graph, values, (bundle, &settled), was_free),
            || match findings.is_empty() {
                true => validate_bundle(bundle, &settled).map(|validation| validation.findings),
                false => leaks::scan_metadata(bundle),
            },
        );
        let Searched {
            findings: leaks,
            notes,
            is_free,
            names,
        } = searched?;
        privacy = notes;
        findings.extend(leaks);
        findings.extend(public?);
        // Only the search tells of this limitation, which the bundle must list.
        if !privacy.unsearched.is_empty()
            && limitations.insert(Limitation::UnsearchedContent)
            && findings.is_empty()
        {
            staged = stage(
                &request,
                evidence,
                &trail,
                (&limitations, unsearched),
                &mut settled,
            )?;
            findings.extend(validate_bundle(&staged.bundle, &settled)?.findings);
        }
        if findings.is_empty() {
            let free_of = is_free.then_some(private_values.digest);
            let (report, sealed) = staged.store(request.sink)?;
            return Ok(Checked {
                report,
                sealed: Some(sealed),
                privacy,
                seen: Seen { free_of, names },
                reused: settled.records(graph),
            });
        }
    }
    let mut report = sequence::report(graph, release, &limitations);
    report.private_root = Some(sequence::private_root(graph, &report));
    report.unsearched_private_values = unsearched;
    report.publishable = false;
    report.blocking = tally(&findings, graph, evidence, request.limit);
    Ok(Checked {
        report,
        sealed: None,
        privacy,
        seen: Seen::default(),
        reused: settled.records(graph),
    })
}

/// Whether the graph and its evidence are sound in spite of the finding.
fn can_be_projected(finding: &Finding) -> bool {
    !matches!(
        finding.set,
        BlockingSet::DanglingOrIncompatibleEdges
            | BlockingSet::CountOrRootDisagreements
            | BlockingSet::UnverifiedTerminalSources
    )
}

fn unbound_dependencies(release: &Release, earlier: &[&Bundle]) -> Vec<Finding> {
    let is_given = |digest| {
        earlier
            .iter()
            .any(|bundle| bundle.manifest_digest() == Some(digest))
    };
    let unbound = release
        .depends
        .iter()
        .filter(|dependency| !is_given(dependency.manifest));
    unbound
        .map(|dependency| {
            Finding::new(
                BlockingSet::DanglingOrIncompatibleEdges,
                format!(
                    "the release depends on {}, and that exact bundle is not at hand",
                    dependency.release
                ),
                "publish it from this ledger first, or remove it from `depends`",
            )
        })
        .collect()
}

/// A serialized candidate that is not yet stored.
struct Staged {
    draft: Draft,
    bundle: Bundle,
    report: Report,
    sealed: Sealed,
    private: [Vec<u8>; 3],
}

fn stage(
    request: &Request<'_>,
    evidence: &Overlay<'_>,
    trail: &Trail,
    (limitations, unsearched): (&BTreeSet<Limitation>, u64),
    settled: &mut Settled,
) -> Result<Staged> {
    let graph = request.graph;
    let release = release_of(graph)?;
    let mut mapping = Mapping::new();
    let (mut public, public_trail) = project(graph, evidence, limitations, &mut mapping)?;
    let mut draft = Draft::default();
    let mut disclosure = Disclosure::default();
    for file in &graph.files {
        disclosure.excerpts.extend(excerpt(
            request,
            evidence,
            file,
            &public_trail,
            &mut draft,
            settled,
        )?);
    }
    if release.profile.is_some() {
        let (corpus, membership) = corpus::bind(graph, evidence, &mut mapping)?;
        disclosure.corpus = Some(corpus);
        draft.add_compressed(layout::MEMBERSHIP, &membership);
    }
    disclosure.terms = rights::public_terms(
        graph,
        &public,
        |id| mapping.given_to(id),
        evidence,
        &trail.reached,
    )?;
    // A corpus package credits its sources by name, though its graph names none.
    let credits = match release.profile {
        Some(_) => rights::attribution(graph, &rights::terms_of(graph, evidence, &trail.reached)?),
        None => rights::attribution(&public, &disclosure.terms),
    };
    public.disclosure = Some(disclosure);
    draft.add_bulk(&public, evidence)?;
    indexes::add_members(&mut draft, &public, evidence)?;
    draft.add_compressed(layout::GRAPH, &nodes::write(&public));
    draft.add(layout::ATTRIBUTION, credits.into_bytes());

    let mut data = BTreeMap::new();
    for part in public.files.iter().flat_map(|file| &file.parts) {
        let path = layout::data_path(part);
        data.insert(
            path.clone(),
            Entry {
                path,
                size: part.size,
                sha256: part.sha256,
                expanded: None,
            },
        );
    }
    let indexes = indexes::of_outputs(graph, evidence)?;
    let entries_with = |draft: &Draft| {
        let stored = data.values().chain(indexes.iter().map(|it| &it.0));
        let mut entries: Vec<Entry> = draft.entries().chain(stored).cloned().collect();
        entries.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        entries
    };

    let public_root = sequence::public_root(&entries_with(&draft));
    let mut report = sequence::report(graph, release, limitations);
    report.inventories.extend(audit::inventories(
        &mapping,
        audit::witnesses(graph, evidence, trail)?,
    ));
    report.unsearched_private_values = unsearched;
    report.public_root = Some(public_root);
    let private_root = sequence::private_root(graph, &report);
    report.private_root = Some(private_root);

    let mut public_report = sequence::report(&public, release, limitations);
    public_report.public_root = Some(public_root);
    let public_report = draft.add(layout::REPORT, public_report.to_bytes());
    let attestation = Attestation::new(
        private_root,
        public_root,
        Digest::of(&report.to_bytes()),
        public_report,
    );
    let public_attestation = draft.add(
        layout::ATTESTATION,
        canonical::to_vec(&attestation.public()),
    );

    let private = [
        report.to_bytes(),
        canonical::to_vec(&attestation),
        canonical::to_vec(&mapping),
    ];
    let sealed = Sealed {
        private_root,
        public_root,
        historical_root: sequence::historical_root(release),
        report: attestation.report,
        public_report,
        attestation: Digest::of(&private[1]),
        public_attestation,
        mapping: Digest::of(&private[2]),
        policies: report.policies.clone(),
        entries: entries_with(&draft),
    };
    let mut files = draft.files();
    for (path, entry) in data {
        files.insert(path, request.sink.get(entry.sha256)?);
    }
    files.extend(
        indexes
            .into_iter()
            .map(|(entry, bytes)| (entry.path, bytes)),
    );
    let parts = Parts::new(sealed.entries.clone(), &files)?.just_hashed();
    let bundle = Bundle::new(parts, None)?;
    Ok(Staged {
        draft,
        bundle,
        report,
        sealed,
        private,
    })
}

/// Writes the records of a source file that the public graph cites and no earlier bundle holds.
fn excerpt(
    request: &Request<'_>,
    evidence: &Overlay<'_>,
    file: &File,
    trail: &Trail,
    draft: &mut Draft,
    settled: &mut Settled,
) -> Result<Option<Excerpt>> {
    let mut rows = trail.cited_in(file.id);
    let Some(class) = file
        .as_source()
        .map(|origin| origin.class)
        .filter(|_| !rows.is_empty())
    else {
        return Ok(None);
    };
    let mut earlier = Vec::new();
    for dependency in &release_of(request.graph)?.depends {
        let bundles = request.earlier.iter();
        for bundle in bundles.filter(|bundle| bundle.manifest_digest() == Some(dependency.manifest))
        {
            let shows_the_same = |excerpt: &&Excerpt| {
                bundle.graph().file(excerpt.file).is_some_and(|held| {
                    (held.sha256, &held.profile) == (file.sha256, &file.profile)
                        && held.as_source().is_some_and(|origin| origin.class == class)
                })
            };
            let Some(excerpt) = bundle.graph().excerpts().iter().find(shows_the_same) else {
                continue;
            };
            let held = &rows & &*bundle.set(&excerpt.rows)?;
            if !held.is_empty() {
                rows -= &held;
                earlier.push(HeldEarlier {
                    release: dependency.release.clone(),
                    rows: evidence.add_set(held)?,
                });
            }
        }
    }
    let (shows, columns) = match class {
        EvidenceClass::Bundled => (Shows::Payload, evidence.dataset(file)?.columns()?),
        _ if request.graph.has_address(file) => (Shows::Digest, None),
        EvidenceClass::Referenced | EvidenceClass::Restricted => (Shows::Nothing, None),
    };
    let same = (request.precedent.as_ref())
        .and_then(|it| it.same_lines(request.graph, file, (&rows, columns.as_deref())));
    let written = same.as_ref().map(|it| (&it.unmoved, &*it.reader));
    let frames = draft.add_excerpt(evidence, file, &rows, shows, written)?;
    settled.lines.extend(same.map(|it| (file.id, it.rows)));
    Ok(Some(Excerpt {
        file: file.id,
        rows: evidence.add_set(rows)?,
        columns,
        frames,
        earlier,
    }))
}

impl Staged {
    fn store(self, sink: &dyn Sink) -> Result<(Report, Sealed)> {
        let private = self.private.map(|bytes| Arc::new(bytes) as Bytes);
        let contents: Vec<Bytes> = self.draft.files().into_values().chain(private).collect();
        let stored: BTreeSet<Digest> = contents
            .into_par_iter()
            .map(|bytes| sink.put(&*bytes))
            .collect::<Result<_>>()?;
        if let Some(entry) = self
            .draft
            .entries()
            .find(|entry| !stored.contains(&entry.sha256))
        {
            return Err(Error::integrity(format!(
                "`{}` was stored under another digest",
                entry.path
            )));
        }
        Ok((self.report, self.sealed))
    }
}
