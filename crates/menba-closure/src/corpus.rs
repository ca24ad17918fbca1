//! `profile: corpus`: a package that shows its members' ids and nothing of how they were made.
//!
//! Every source is opaque, and one materialization run stands for all the steps.

use menba_model::vocabulary::{BlockingSet, ExecutorClass, RunKind, TerminalStatus};
use menba_model::{Digest, Error, Id, IoContext, MerkleTree, Result, canonical};
use serde_json::json;

use crate::bundle::layout::MEMBERSHIP;
use crate::graph::{Account, Corpus, Coverage, File, Graph, Hidden, MappingSet, Origin, Run};
use crate::project::Mapping;
use crate::validate::release_of;
use crate::{Bundle, Evidence, Finding};

const PROFILE: &str = "munderecat-corpus-public-provenance-v1";
const MEMBERSHIP_PROFILE: &str = "menba-corpus-membership-v1";
const MAPPING_SET_PROFILE: &str = "menba-corpus-mapping-set-v1";

/// Replaces the runs of a projection with the one that materializes the package.
pub(crate) fn materialize(public: &mut Graph, mapping: &mut Mapping) {
    let id = mapping.occurrence("materialization");
    let sources: Vec<Id> = public.sources.iter().map(|source| source.id).collect();
    let mut account = Account {
        hidden: (!sources.is_empty()).then(|| Hidden {
            sources,
            ..Hidden::default()
        }),
        ..Account::default()
    };
    for run in std::mem::take(&mut public.runs) {
        account.restricted.extend(run.account.restricted);
        account.supports.extend(run.account.supports);
    }
    let supports = account.supports.iter().map(|support| support.assertion);
    let cited: Vec<Id> = supports
        .chain(public.release.iter().flat_map(|it| it.assertions()))
        .collect();
    public
        .assertions
        .retain(|assertion| cited.contains(&assertion.id));
    for file in &mut public.files {
        if let Origin::Output(origin) = &mut file.origin {
            origin.run = id;
        }
    }
    public.runs.push(Run {
        id,
        step: "materialize".into(),
        kind: RunKind::Transformation,
        status: TerminalStatus::Succeeded,
        executor: ExecutorClass::Builtin,
        reuses: None,
        sandbox: None,
        deterministic: true,
        inputs: Vec::new(),
        outputs: public.files.iter().map(|file| file.id).collect(),
        seal: None,
        account,
    });
}

/// The package's bindings, and the lines of its membership file.
pub(crate) fn bind(
    graph: &Graph,
    evidence: &dyn Evidence,
    mapping: &mut Mapping,
) -> Result<(Corpus, Vec<u8>)> {
    let mut membership = Vec::new();
    let coverage = coverage(graph, evidence, &mut |line| {
        membership.extend_from_slice(line)
    })?;
    let mapping_set = mapping_set(graph, evidence)?;
    let corpus = Corpus {
        profile: PROFILE.into(),
        boundary: mapping.occurrence("boundary"),
        manifest: mapping.occurrence("manifest"),
        coverage,
        mapping_set: mapping_set.map(|(count, root)| MappingSet {
            attestation: mapping.occurrence("mapping_set"),
            count,
            root,
        }),
    };
    Ok((corpus, membership))
}

/// Holds a package's bindings to its own data: its counts and roots are never taken on trust.
pub(crate) fn check(bundle: &Bundle) -> Result<Vec<Finding>> {
    let graph = bundle.graph();
    let corpus = graph
        .disclosure
        .as_ref()
        .and_then(|disclosure| disclosure.corpus.as_ref());
    let mut causes = Vec::new();
    match (corpus, release_of(graph)?.profile) {
        (None, None) => {}
        (Some(corpus), Some(_)) if corpus.profile == PROFILE => {
            let mut expected = menba_model::Hasher::new();
            if coverage(graph, bundle, &mut |line| expected.update(line))? != corpus.coverage {
                causes.push("the coverage bindings are not those of the released members");
            }
            let mut found = menba_model::Hasher::new();
            bundle.parts.expand(MEMBERSHIP, |plain| {
                std::io::copy(plain, &mut found).cannot("expand", MEMBERSHIP)
            })?;
            if found.finish() != expected.finish() {
                causes.push("the membership file does not list the released members");
            }
            if mapping_set(graph, bundle)?
                != corpus.mapping_set.as_ref().map(|set| (set.count, set.root))
            {
                causes.push("the mapping-set root is not that of the crosswalk");
            }
        }
        _ => causes.push("the corpus bindings do not fit the release's profile"),
    }
    let cure = "get the package again from its publisher";
    Ok(causes
        .into_iter()
        .map(|cause| Finding::new(BlockingSet::CountOrRootDisagreements, cause, cure))
        .collect())
}

fn file_of(graph: &Graph, id: Id) -> Result<&File> {
    graph
        .file(id)
        .ok_or_else(|| Error::integrity(format!("the file {id} is not in the graph")))
}

fn coverage(
    graph: &Graph,
    evidence: &dyn Evidence,
    emit: &mut dyn FnMut(&[u8]),
) -> Result<Vec<Coverage>> {
    let mut bindings = Vec::new();
    for (kind, file) in &release_of(graph)?.members {
        let file = file_of(graph, *file)?;
        let entity = file.as_output().map_or("", |origin| &origin.entity);
        let dataset = evidence.dataset(file)?;
        let kind_text = canonical::to_string(&json!(kind));
        let mut tree = MerkleTree::new();
        let count = dataset.scan(dataset.key(), |record| {
            let key: Option<Vec<&str>> = (0..dataset.key().len())
                .map(|field| record.value(field))
                .collect();
            let id = match key.filter(|key| !key.is_empty()) {
                Some(key) => Id::of_entity(&graph.project, entity, &key),
                None => Id::of_keyless_entity(&graph.project, entity, record.sha256()?),
            };
            tree.push(format!("\"{id}\"").as_bytes());
            emit(format!("{{\"id\":\"{id}\",\"member_kind\":{kind_text}}}\n").as_bytes());
            Ok(())
        })?;
        bindings.push(Coverage {
            member_kind: kind.clone(),
            membership_profile: MEMBERSHIP_PROFILE.into(),
            member_count: count.into(),
            membership_root: canonical::counted_root(MEMBERSHIP_PROFILE, count.into(), tree.root()),
        });
    }
    Ok(bindings)
}

fn mapping_set(graph: &Graph, evidence: &dyn Evidence) -> Result<Option<(u64, Digest)>> {
    let Some(crosswalk) = release_of(graph)?.crosswalk else {
        return Ok(None);
    };
    let mut digests = Vec::new();
    evidence
        .dataset(file_of(graph, crosswalk)?)?
        .scan(&[], |record| {
            digests.push(record.sha256()?);
            Ok(())
        })?;
    digests.sort_unstable();
    digests.dedup();
    Ok(Some((
        digests.len() as u64,
        canonical::inventory_root(MAPPING_SET_PROFILE, digests),
    )))
}
