//! `profile: corpus`: a package that shows its members' ids and nothing of how they were made.
//!
//! Every source is opaque, and one materialization run stands for all the steps.

use menba_model::vocabulary::BlockingSet;
use menba_model::{Digest, Error, FileId, Id, IoContext, MerkleTree, Result, canonical};
use serde_json::json;

use crate::bundle::layout::MEMBERSHIP;
use crate::graph::{Coverage, File, Graph, release_of};
use crate::{Bundle, Evidence, Finding};

pub(crate) const PROFILE: &str = "munderecat-corpus-public-provenance-v1";
const MEMBERSHIP_PROFILE: &str = "menba-corpus-membership-v1";
const MAPPING_SET_PROFILE: &str = "menba-corpus-mapping-set-v1";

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

fn file_of(graph: &Graph, id: FileId) -> Result<&File> {
    graph
        .file(id)
        .ok_or_else(|| Error::integrity(format!("the file {id} is not in the graph")))
}

pub(crate) fn coverage(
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

pub(crate) fn mapping_set(graph: &Graph, evidence: &dyn Evidence) -> Result<Option<(u64, Digest)>> {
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
