//! The projection of `profile: corpus`: one materialization run stands for all the steps.

use menba_model::vocabulary::{ExecutorClass, RunKind, TerminalStatus};
use menba_model::{AssertionId, Result, RunId, SourceId};

use super::Mapping;
use crate::Evidence;
use crate::corpus::{PROFILE, coverage, mapping_set};
use crate::graph::{Account, Corpus, Graph, Hidden, MappingSet, Origin, Run};

/// Replaces the runs of a projection with the one that materializes the package.
pub(crate) fn materialize(public: &mut Graph, mapping: &mut Mapping) {
    let id = RunId::from_untyped(mapping.occurrence("materialization"));
    let sources: Vec<SourceId> = public.sources.iter().map(|source| source.id).collect();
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
    let cited: Vec<AssertionId> = supports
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
