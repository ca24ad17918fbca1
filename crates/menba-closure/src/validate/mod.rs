//! The closure validator. One serves the private graph and its public projection.
//!
//! The nodes are checked first. Only if every id resolves and nothing is cyclic are the records
//! walked, so the later checks can look nodes up without failing.

mod bundle;
mod intake;
mod links;
mod nodes;
mod roots;
mod runs;
mod support;
mod trail;
mod validator;

use std::collections::BTreeSet;

use menba_model::vocabulary::Limitation;
use menba_model::{FileId, Result};

pub(crate) use self::bundle::validate_bundle;
pub(crate) use self::roots::check_contents;
pub(crate) use self::trail::Trail;
pub(crate) use self::validator::REBUILD;
use self::validator::Validator;
use crate::bundle::format::BundleFormat;
use crate::graph::{Graph, Nodes, Release, Uses, release_of};
use crate::overlay::Overlay;
use crate::settled::Settled;
use crate::{Evidence, Finding, rights};

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Validation {
    pub findings: Vec<Finding>,
    /// Those that the release lists, and those that menba sees.
    pub limitations: BTreeSet<Limitation>,
    /// Absent if the graph is too broken to walk.
    pub(crate) trail: Option<Trail>,
}

/// Finds what blocks a candidate, but for leaks, which only its serialized bundle can show.
///
/// Evidence that cannot be read is an error, not a finding.
pub fn validate(graph: &Graph, evidence: &dyn Evidence) -> Result<Validation> {
    validate_as(BundleFormat::CURRENT, graph, evidence, &Settled::default())
}

/// As [`validate`], by the rules of one format.
pub(crate) fn validate_as(
    format: BundleFormat,
    graph: &Graph,
    evidence: &dyn Evidence,
    settled: &Settled,
) -> Result<Validation> {
    let (validation, contents) = rayon::join(
        || validate_graph(format, graph, evidence),
        || check_contents(graph, evidence, settled),
    );
    let mut validation = validation?;
    if validation.trail.is_some() {
        validation.findings.extend(contents?);
    }
    Ok(validation)
}

/// As [`validate`], without reading the released outputs.
pub(crate) fn validate_graph(
    format: BundleFormat,
    graph: &Graph,
    evidence: &dyn Evidence,
) -> Result<Validation> {
    let release = release_of(graph)?;
    let nodes = Nodes::of(graph);
    let evidence = &Overlay::over(evidence);
    let mut validator = Validator {
        graph,
        release,
        evidence,
        format,
        uses: Uses::of(&nodes, release),
        nodes,
        findings: Vec::new(),
        limitations: release.limitations.iter().copied().collect(),
    };
    let trail = validator.run()?;
    Ok(Validation {
        findings: validator.findings,
        limitations: validator.limitations,
        trail,
    })
}

/// The licences of single records that reach one file of a private graph.
pub fn record_licenses_behind(
    graph: &Graph,
    evidence: &dyn Evidence,
    file: FileId,
) -> Result<BTreeSet<String>> {
    let graph = graph.cut(Release {
        outputs: vec![file],
        ..Release::default()
    });
    let terms = rights::terms_of(&graph, evidence, &Trail::of(&graph, evidence)?.reached)?;
    Ok(terms.into_iter().flat_map(|terms| terms.records).collect())
}

impl<'a> Validator<'a> {
    pub(super) fn run(&mut self) -> Result<Option<Trail>> {
        self.check_nodes();
        self.check_links();
        if !self.findings.is_empty() {
            return Ok(None);
        }
        self.check_lineage_cycles();
        if !self.findings.is_empty() {
            return Ok(None);
        }
        self.check_containment_cycles();
        self.check_unused_nodes();
        self.check_runs();
        self.check_terminals();
        self.check_files();
        self.check_bulk()?;
        let trail = Trail::of(self.graph, self.evidence)?;
        let graph = self.graph;
        for run in &graph.runs {
            if self.uses.path.contains(&run.id) {
                self.check_support(run, &trail)?;
                self.check_intake(run)?;
            }
            if self.is_public() {
                self.check_unused_edges(run, &trail)?;
            }
        }
        self.check_released()?;
        self.findings.extend(rights::judge(
            graph,
            self.evidence,
            &trail.reached,
            self.format,
        )?);
        Ok(Some(trail))
    }
}
