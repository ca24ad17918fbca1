//! A source that has the bytes of an earlier output keeps that output's terms.

use std::collections::{BTreeSet, HashSet};

use menba_closure::graph::{File, Graph, Source};
use menba_closure::{Bundle, all_of_licenses, record_licenses_behind, within_license};
use menba_model::rows::{EvidenceEdge, ProvenanceAssertion};
use menba_model::vocabulary::Role;
use menba_model::{AssertionId, Digest, Result, SourceId};
use menba_pipeline::Pipeline;
use menba_release::all_published;
use menba_store::Select;
use menba_workspace::Workspace;
use menba_workspace::history::recording::parse_column;
use serde::Deserialize;

use super::history::{History, Output};

struct Inheritance {
    /// Names the output.
    from: String,
    /// All of them apply.
    licenses: BTreeSet<String>,
    credits: BTreeSet<String>,
}

/// The payload of a declared licence or credit.
#[derive(Deserialize)]
struct Declaration {
    statement: String,
}

/// Adds the inherited licences and credits to the sources of a candidate's graph.
pub(crate) fn inherit_terms(
    workspace: &Workspace,
    pipeline: &Pipeline,
    selection: &Graph,
    graph: &mut Graph,
) -> Result<()> {
    let source_files = graph.files.iter().filter(|file| file.as_source().is_some());
    let history = History::if_it_wrote(workspace, &source_files.flat_map(parts_of).collect())?;
    let ancestry = history.as_ref().map(|history| Ancestry {
        workspace,
        pipeline,
        selection,
        history,
    });
    // An imported bundle has the licence that was signed.
    for source in graph.sources.iter_mut().filter(|it| it.import.is_none()) {
        let id = source.id;
        let is_own = |file: &&File| file.as_source().is_some_and(|it| it.source == id);
        for file in graph.files.iter().filter(is_own) {
            let inheritance = match (from_bundle_around(workspace, file), &ancestry) {
                (None, Some(ancestry)) => ancestry.inheritance_of(file)?,
                (found, _) => found,
            };
            if let Some(inheritance) = inheritance {
                inheritance.pass_to(source, file);
            }
        }
    }
    Ok(())
}

/// A table's header alone is nobody's data.
fn parts_of(file: &File) -> HashSet<Digest> {
    let parts = file.parts.iter().filter(|part| part.records > 0);
    parts.map(|part| part.sha256).collect()
}

fn credits_in(graph: &Graph) -> impl Iterator<Item = String> {
    graph.sources.iter().filter_map(|it| it.attribution.clone())
}

/// A file of a bundle that is declared as a plain file, and so is not imported.
fn from_bundle_around(workspace: &Workspace, file: &File) -> Option<Inheritance> {
    let parts = parts_of(file);
    file.name.match_indices("/data/").find_map(|(end, _)| {
        let bundle = Bundle::open(workspace.root().join(&file.name[..end])).ok()?;
        let graph = bundle.graph();
        let mut outputs = graph.files.iter();
        let output = outputs.find(|output| !parts_of(output).is_disjoint(&parts))?;
        Some(Inheritance {
            from: format!("`{}` of {}", output.name, bundle.release()?),
            licenses: graph.release.clone()?.license.into_iter().collect(),
            credits: credits_in(graph).collect(),
        })
    })
}

impl Inheritance {
    fn pass_to(self, source: &mut Source, file: &File) {
        let has_field = file
            .as_source()
            .is_some_and(|it| it.license_field.is_some());
        // An unknown licence stays unknown: the inherited ones may not be all.
        if !self.licenses.is_empty() && (source.license.is_some() || has_field) {
            for license in self.licenses {
                source.license = Some(match &source.license {
                    Some(declared) => within_license(&license, declared),
                    None => license,
                });
            }
            source.inherits.get_or_insert(self.from);
        }
        for credit in self.credits {
            match &mut source.attribution {
                Some(declared) if declared.contains(&credit) => {}
                Some(declared) => *declared += &format!("; {credit}"),
                None => source.attribution = Some(credit),
            }
        }
    }
}

struct Ancestry<'a> {
    workspace: &'a Workspace,
    pipeline: &'a Pipeline,
    selection: &'a Graph,
    history: &'a History,
}

impl Ancestry<'_> {
    /// A published output has its release's licence, and any other has those of its sources.
    fn inheritance_of(&self, file: &File) -> Result<Option<Inheritance>> {
        let earlier = self.history.earlier_outputs(file.artifact, &parts_of(file));
        let Some(first) = earlier.first() else {
            return Ok(None);
        };
        let step = self.history.step_of(first);
        let mut inheritance = Inheritance {
            from: format!("`{}` from the step `{step}`", first.path),
            licenses: BTreeSet::new(),
            credits: BTreeSet::new(),
        };
        let (mut offered, mut published) = (BTreeSet::new(), HashSet::new());
        for (_, frozen) in all_published(self.workspace)? {
            let graph = frozen.graph();
            let Some(release) = &graph.release else {
                continue;
            };
            for output in release.outputs.iter().filter_map(|id| graph.file(*id)) {
                if earlier.iter().any(|it| it.id == output.artifact) {
                    offered.extend(release.license.clone());
                    published.extend(parts_of(output));
                    inheritance.credits.extend(credits_in(graph));
                }
            }
        }
        if !offered.is_empty() {
            let any = Vec::from_iter(offered).join(" OR ");
            inheritance.licenses.insert(any);
        }
        let unpublished = &parts_of(file) - &published;
        let earlier = self.history.earlier_outputs(file.artifact, &unpublished);
        self.add_terms_behind(&earlier, &mut inheritance)?;
        Ok(Some(inheritance))
    }

    fn add_terms_behind(&self, outputs: &[&Output], to: &mut Inheritance) -> Result<()> {
        let mut gone = Vec::new();
        for id in self.history.sources_behind(outputs)? {
            let name = self.selection.source(id).and_then(|it| it.name.as_ref());
            // What the pipeline says now corrects what it said then.
            match name.and_then(|name| self.pipeline.sources.get(name)) {
                Some(source) => {
                    to.licenses.extend(source.license.clone());
                    to.credits.extend(source.attribution.clone());
                }
                None => gone.push(id),
            }
        }
        to.licenses.extend(self.declared(Role::RightsBasis, &gone)?);
        (to.credits).extend(self.declared(Role::AttributionBasis, &gone)?);
        let is_among = |file: &&File| outputs.iter().any(|output| output.id == file.artifact);
        for output in self.selection.files.iter().filter(is_among) {
            let evidence = self.workspace.evidence();
            let licenses = record_licenses_behind(self.selection, &evidence, output.id)?;
            (to.licenses).extend((!licenses.is_empty()).then(|| all_of_licenses(licenses)));
        }
        Ok(())
    }

    /// Every licence, or every credit, that the ledger has on record for these sources.
    fn declared(&self, role: Role, sources: &[SourceId]) -> Result<Vec<String>> {
        let edges = Select::all()
            .eq(EvidenceEdge::ROLE, role)
            .any_of(EvidenceEdge::TO_ID, sources.iter().copied());
        let edges = self.workspace.ledger().select(edges)?;
        let ids = edges.iter().map(|it| AssertionId::from_untyped(it.from_id));
        let rows = Select::all().any_of(ProvenanceAssertion::ID, ids);
        let rows = self.workspace.ledger().select(rows)?;
        let statement = |row: &ProvenanceAssertion| {
            parse_column(row.id.into(), &row.payload).map(|it: Declaration| it.statement)
        };
        rows.iter().map(statement).collect()
    }
}
