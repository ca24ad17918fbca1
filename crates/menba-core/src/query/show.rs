//! One node of the graph, by its id.

use std::sync::PoisonError;

use menba_closure::graph::{File, Run};
use menba_model::vocabulary::NodeClass;
use menba_model::{AssertionId, Error, Id, Result, RunId, SourceId};
use menba_records::{RecordSet, Row};
use serde::Serialize;
use serde_json::{Value, json};

use crate::query::node::{Node, RecordIds};
use crate::query::walk::Reached;
use crate::query::{ScopeInfo, Selection, View};

/// What `show` answers.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Shown {
    /// Absent for a node that only the ledger's history holds.
    pub scope: Option<ScopeInfo>,
    /// What the id names.
    #[serde(flatten)]
    pub node: Node,
}

fn prefix(id: Id) -> u32 {
    let [a, b, c, d, ..] = *id.as_bytes();
    u32::from_be_bytes([a, b, c, d])
}

impl View {
    /// The node, source record or entity with this id.
    ///
    /// A record's id does not tell its place, so the first search for one reads the files.
    pub fn show(&self, id: Id) -> Result<Shown> {
        let node = match self.node(id)? {
            Some(node) => node,
            None => {
                let (file, row) = self.record_with_id(id)?;
                self.record_node(file, row)?
            }
        };
        let scope = Some(self.scope.clone());
        Ok(Shown { scope, node })
    }

    /// The first record that `selection` names, as [`show`](Self::show) gives it.
    pub fn show_record(&self, selection: &Selection) -> Result<Shown> {
        let (file, rows) = self.resolve(selection)?;
        let node = self.record_node(file, rows[0])?;
        let scope = Some(self.scope.clone());
        Ok(Shown { scope, node })
    }

    /// The record with this id.
    pub fn select_id(&self, id: Id) -> Result<Selection> {
        let (file, row) = self.record_with_id(id)?;
        Ok(Selection::row(&file.name, row))
    }

    fn record_node(&self, file: &File, row: Row) -> Result<Node> {
        let record = self.describe_one(file, row)?;
        let Some(id) = record.id else {
            let (scope, name) = (&self.scope, &file.name);
            let message = format!("{scope} does not hold row {row} of `{name}`");
            return Err(Error::unavailable(message)
                .with_hint("`menba trace` and `menba why` still answer for it, without values"));
        };
        let place = json!({
            "artifact": file.artifact,
            "artifact_sha256": file.sha256,
            "selector_profile": file.profile.selector_profile(),
        });
        let (class, origin) = match file.as_output() {
            Some(origin) => {
                let step = &self.run_by_id(origin.run)?.step;
                let about = json!({ "entity": origin.entity, "run": origin.run, "step": step });
                ("entity", about)
            }
            None => (NodeClass::SourceRecord.as_str(), self.occurrence(file)),
        };
        Ok(Node::new(id, class, [json!(record), place, origin]))
    }

    /// The source release that a file occurs in.
    fn occurrence(&self, file: &File) -> Value {
        let source = self.source_of(file);
        json!({
            "class": file.as_source().map(|origin| origin.class),
            "retention": file.as_source().map(|origin| origin.retention),
            "source": source.map(|source| &source.name),
            "source_release": source.map(|source| source.id),
            "version": source.map(|source| &source.version),
            "license": source.map(|source| &source.license),
        })
    }

    /// Any node but a record.
    pub(super) fn node(&self, id: Id) -> Result<Option<Node>> {
        let graph = self.graph();
        let found =
            |class: NodeClass, details: Value| Ok(Some(Node::new(id, class.as_str(), [details])));
        if let Some(source) = graph.source(SourceId::from_untyped(id)) {
            let mut details = json!(self.source_summary(source));
            details["system"] = json!(source.system);
            if source.name.is_none() {
                details["files"] = Value::Null;
            }
            return found(NodeClass::SourceRelease, details);
        }
        let releases: Vec<_> = graph
            .sources
            .iter()
            .filter(|it| it.system == Some(id))
            .collect();
        if let Some(first) = releases.first() {
            let ids: Vec<SourceId> = releases.iter().map(|release| release.id).collect();
            let details = json!({ "name": first.name, "url": first.url, "source_releases": ids });
            return found(NodeClass::SourceSystem, details);
        }
        if let Some(file) = graph
            .files
            .iter()
            .find(|it| id == it.artifact.into() || id == it.id.into())
        {
            let class = match file.as_output() {
                _ if id == file.id.into() => "coverage_binding",
                Some(_) => NodeClass::DerivedArtifact.as_str(),
                None => NodeClass::SourceArtifact.as_str(),
            };
            let more = json!({
                "artifact": (id == file.id.into()).then_some(file.artifact),
                "run": file.as_output().map(|origin| origin.run),
                "selector_profile": file.profile.selector_profile(),
            });
            let parts = [json!(self.file_summary(file)?), self.occurrence(file), more];
            return Ok(Some(Node::new(id, class, parts)));
        }
        for run in &graph.runs {
            let contract = run.seal.as_ref().map(|seal| seal.contract);
            if id == run.id.into() {
                let more = json!({
                    "run": null,
                    "status": run.status,
                    "deterministic": run.deterministic,
                    "reuses": run.reuses,
                    "contract": contract,
                    "evaluation": run.account.evaluation,
                });
                let parts = [json!(self.step_summary(run)?), more];
                return Ok(Some(Node::new(id, NodeClass::ProcessRun.as_str(), parts)));
            }
            if run.account.evaluation.map(Id::from) == Some(id) {
                let details =
                    json!({ "step": run.step, "kind": "extraction", "evaluates": run.id });
                return found(NodeClass::ProcessRun, details);
            }
            if run.reuses.map(Id::from) == Some(id) {
                let details = json!({ "step": run.step, "kind": run.kind, "reused_by": run.id });
                return found(NodeClass::ProcessRun, details);
            }
            if contract == Some(id) {
                let code = run.seal.as_ref().map(|seal| &seal.code);
                let environment = run.seal.as_ref().map(|seal| &seal.environment);
                let details = json!({
                    "step": run.step,
                    "kind": run.kind,
                    "run": run.id,
                    "code": code,
                    "environment": environment,
                });
                return found(NodeClass::ProcessContract, details);
            }
        }
        if let Some(assertion) = graph.assertion(AssertionId::from_untyped(id)) {
            return found(NodeClass::Assertion, json!(assertion));
        }
        Ok(self.envelope.iter().find(|node| node.id == id).cloned())
    }

    /// The records that rest directly on a node that is not a record.
    pub(super) fn resting_on(&self, id: Id) -> Result<Reached> {
        let graph = self.graph();
        let as_run = RunId::from_untyped(id);
        let is_about = |run: &Run| {
            let contract = run.seal.as_ref().map(|seal| seal.contract);
            [Some(run.id), run.reuses, run.account.evaluation].contains(&Some(as_run))
                || contract == Some(id)
        };
        let vouches = self.envelope.iter().any(|node| node.id == id);
        let mut seeds = Reached::new();
        for file in &graph.files {
            let source = self.source_of(file);
            let run = file.as_output().and_then(|origin| graph.run(origin.run));
            if [file.id.into(), file.artifact.into()].contains(&id)
                || source.is_some_and(|source| id == source.id.into() || source.system == Some(id))
                || run.is_some_and(is_about)
                || (vouches && self.roots.contains(&file.id))
            {
                seeds.insert(file.id, RecordSet::all(file.records));
            }
        }
        for account in graph.runs.iter().map(|run| &run.account) {
            let supports = account.supports.iter();
            let supported =
                supports.map(|it| (Id::from(it.assertion), &it.through, it.output, &it.rows));
            let links = account.restricted.iter();
            let restricted = links.map(|it| (it.source.into(), &it.through, it.output, &it.rows));
            for (end, through, output, rows) in supported.chain(restricted) {
                if end == id || through.contains(&as_run) {
                    *seeds.entry(output).or_default() |= &*self.evidence().set(rows)?;
                }
            }
            for link in account
                .links
                .iter()
                .filter(|it| it.runs_passed().contains(&as_run))
            {
                let all = RecordSet::all(self.file_by_id(link.input)?.records);
                let rows = link.forward(self.evidence(), self.file_by_id(link.output)?, &all)?;
                *seeds.entry(link.output).or_default() |= &rows;
            }
        }
        Ok(seeds)
    }

    /// What ties a node to the scope, apart from the records that rest on it.
    pub(super) fn bindings(&self, id: Id) -> Vec<String> {
        let assertion = AssertionId::from_untyped(id);
        let mut bindings = Vec::new();
        for run in &self.graph().runs {
            let exclusions = run.account.partitions.iter().flat_map(|it| &it.excluded);
            for exclusion in exclusions.filter(|it| it.assertion == Some(assertion)) {
                let (reason, step) = (exclusion.reason, &run.step);
                bindings.push(format!(
                    "exclusion_basis of `{reason}` in the step `{step}`"
                ));
            }
        }
        let Some(release) = &self.graph().release else {
            return bindings;
        };
        for accepted in release
            .accepts
            .iter()
            .filter(|it| it.assertion == Some(assertion))
        {
            bindings.push(format!("rights_basis for {}", accepted.license));
        }
        for cleared in release
            .cleared
            .iter()
            .filter(|it| it.assertion == assertion)
        {
            bindings.push(format!("clearance of the field `{}`", cleared.field));
        }
        for fixture in release.fixtures.iter().filter(|it| id == it.file.into()) {
            bindings.push(format!("fixture: {}", fixture.purpose));
        }
        if release.checks.contains(&RunId::from_untyped(id)) {
            bindings.push("a check that the release requires".into());
        }
        bindings
    }

    pub(super) fn record_with_id(&self, id: Id) -> Result<(&File, Row)> {
        // An id made once, for an occurrence, is never a record's.
        let is_derived = id.as_bytes()[6] >> 4 == 5;
        if is_derived {
            for (file, rows) in &self.record_ids()?.0 {
                let file = self.file_by_id(*file)?;
                let from = rows.partition_point(|(start, _)| *start < prefix(id));
                let alike = rows[from..].iter().take_while(|it| it.0 == prefix(id));
                for (_, row) in alike {
                    if self.describe_one(file, *row)?.id == Some(id) {
                        return Ok((file, *row));
                    }
                }
            }
        }
        Err(
            Error::not_found(format!("{} has nothing with the id {id}", self.scope)).with_hint(
                "give the scope that the id came from: --release, --candidate or --bundle",
            ),
        )
    }

    fn record_ids(&self) -> Result<&RecordIds> {
        let _one_at_a_time = self.indexing.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(ids) = self.record_ids.get() {
            return Ok(ids);
        }
        let mut files = Vec::new();
        for file in &self.graph().files {
            let mut rows = Vec::new();
            self.visit(file, |record| {
                let id = file.record_id(&self.graph().project, &record);
                rows.push((prefix(id), record.row));
            })?;
            rows.sort_unstable();
            files.push((file.id, rows));
        }
        Ok(self.record_ids.get_or_init(|| RecordIds(files)))
    }
}
