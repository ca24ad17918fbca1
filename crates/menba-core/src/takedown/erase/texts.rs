//! Takes withdrawn keys and values out of the free text of graphs and rows.
//!
//! Each place is named, since a value may be spelt like one of menba's own words.

use std::collections::HashSet;
use std::path::Path;

use menba_closure::Evidence;
use menba_closure::graph::{Decision, File, Graph, Part};
use menba_model::rows::{
    DerivedArtifact, IntakeDisposition, ProcessContract, ProcessRun, ProvenanceAssertion, Row,
    SourceArtifact, SourceRelease,
};
use menba_model::{AssertionId, Digest, ErrorKind, Result, canonical};
use menba_records::path_from_text;
use menba_store::{Ledger, Select, Tx};
use menba_workspace::Workspace;
use menba_workspace::evidence::LedgerEvidence;
use menba_workspace::history::artifact::Artifact;
use menba_workspace::history::decisions::decision_node;
use menba_workspace::history::erasure::{MARK, Redactor};
use menba_workspace::history::withdrawal;
use menba_workspace::listing::Shape;
use serde_json::Value;

use super::reach::Reach;

pub(super) struct Texts<'a> {
    pub reach: &'a Reach<'a>,
    pub evidence: &'a LedgerEvidence,
    pub selections: &'a [Graph],
    pub root: &'a Path,
}

impl Redactor for Texts<'_> {
    fn holds(&self, text: &str) -> bool {
        text != MARK && self.reach.sought.is_in_text(text)
    }

    fn redact_paths(&self, file: &mut File) {
        self.redact_parts(&mut file.parts);
    }

    /// A record that was only made from a withdrawn one may live on without it.
    fn is_erased(&self, owner: &str, key: &[String]) -> Result<bool> {
        let sought = &self.reach.sought;
        let is_related = self.reach.related.contains(owner) || self.is_made_of_related(owner);
        if !(sought.has_key(owner, key) || (is_related && sought.has_key("", key))) {
            return Ok(false);
        }
        for file in self.selections.iter().flat_map(|graph| &graph.files) {
            if !is_named(file, owner) || file.profile.key.len() != key.len() {
                continue;
            }
            let rows = match self.evidence.find(file, key) {
                Err(error) if error.kind() == ErrorKind::Unavailable => continue,
                rows => rows?,
            };
            if rows.iter().any(|row| !self.reach.takes(file, *row)) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn is_named(file: &File, owner: &str) -> bool {
    file.name == owner
        || file
            .as_output()
            .is_some_and(|output| output.entity == owner)
}

impl Texts<'_> {
    /// Whether a last run made `owner` from a file that has withdrawn records.
    fn is_made_of_related(&self, owner: &str) -> bool {
        self.selections.iter().any(|graph| {
            let files = graph.files.iter();
            let related = files.filter(|file| self.reach.related.contains(&file.name));
            let mut made: HashSet<_> = related.map(|file| file.id).collect();
            for run in &graph.runs {
                if run.inputs.iter().any(|input| made.contains(&input.file)) {
                    made.extend(&run.outputs);
                }
            }
            (graph.files.iter()).any(|file| is_named(file, owner) && made.contains(&file.id))
        })
    }

    /// A path goes if it is a record's key. While the project has that file, a run needs its name.
    fn takes_path(&self, path: &str) -> bool {
        self.reach.sought.paths.contains(path) && !self.root.join(path_from_text(path)).exists()
    }

    fn redact_parts(&self, parts: &mut [Part]) {
        for part in parts.iter_mut().filter(|part| self.takes_path(&part.path)) {
            part.path = MARK.into();
        }
    }

    /// Whether this path of a bundle, which holds outputs under `data/`, goes.
    pub fn takes_bundled(&self, path: &str) -> bool {
        path.strip_prefix("data/")
            .is_some_and(|path| self.takes_path(path))
    }

    fn redact_decision(&self, decision: &mut Decision) -> Result<()> {
        for cited in &mut decision.evidence {
            if self.takes(&cited.file, &cited.key)? {
                cited.key.clear();
            }
        }
        Ok(())
    }

    /// The graph without the withdrawn text, if it has any.
    pub fn graph(&self, original: &Graph) -> Result<Option<Graph>> {
        let mut graph = original.clone();
        for assertion in &mut graph.assertions {
            self.redact(&mut assertion.reason);
            assertion
                .statement
                .iter_mut()
                .for_each(|it| self.redact(it));
            assertion
                .decision
                .iter_mut()
                .try_for_each(|it| self.redact_decision(it))?;
        }
        for file in &mut graph.files {
            self.redact_paths(file);
        }
        for import in graph.sources.iter_mut().filter_map(|it| it.import.as_mut()) {
            import.files.retain(|path, _| !self.takes_bundled(path));
        }
        let partitions = graph
            .runs
            .iter_mut()
            .flat_map(|it| &mut it.account.partitions);
        let exclusions = partitions.flat_map(|partition| &mut partition.excluded);
        let texts = exclusions.flat_map(|it| it.note.iter_mut().chain(&mut it.rule));
        texts.for_each(|text| self.redact(text));
        let fixtures = graph.release.iter_mut().flat_map(|it| &mut it.fixtures);
        fixtures.for_each(|fixture| self.redact(&mut fixture.purpose));
        Ok((graph != *original).then_some(graph))
    }

    /// Redacts every text at or under `pointer`.
    fn redact_at(&self, json: &mut Value, pointer: &str) {
        match json.pointer_mut(pointer) {
            Some(Value::String(text)) => self.redact(text),
            Some(Value::Array(items)) => items.iter_mut().for_each(|it| self.redact_at(it, "")),
            Some(Value::Object(all)) => all.values_mut().for_each(|it| self.redact_at(it, "")),
            _ => {}
        }
    }

    fn drop_bundled(&self, json: &mut Value, pointer: &str) {
        if let Some(Value::Object(files)) = json.pointer_mut(pointer) {
            files.retain(|path, _| !self.takes_bundled(path));
        }
    }

    fn redact_artifact(&self, parts: &mut String) -> Result<()> {
        let mut artifact: Artifact = canonical::parse(parts.as_bytes())?;
        if artifact.shape != Shape::File {
            self.redact_parts(&mut artifact.parts);
            *parts = canonical::to_string(&artifact);
        }
        Ok(())
    }

    fn redact_assertion(&self, row: &mut ProvenanceAssertion) -> Result<()> {
        self.redact(&mut row.reason);
        match decision_node(row)?.and_then(|node| node.decision) {
            Some(mut decision) => {
                self.redact_decision(&mut decision)?;
                row.payload = canonical::to_string(&decision);
            }
            None => edit(&mut row.payload, |json| self.redact_at(json, "/statement"))?,
        }
        row.payload_sha256 = Digest::of(row.payload.as_bytes());
        Ok(())
    }
}

/// Changes a JSON column, and leaves its bytes alone if its value stays.
fn edit(column: &mut String, change: impl FnOnce(&mut Value)) -> Result<()> {
    let before: Value = canonical::parse(column.as_bytes())?;
    let mut json = before.clone();
    change(&mut json);
    if json != before {
        *column = canonical::to_string(&json);
    }
    Ok(())
}

/// The rows of a table that `change` alters, as it leaves them.
fn changed<R: Row + Clone + PartialEq>(
    ledger: &Ledger,
    change: impl Fn(&mut R) -> Result<()>,
) -> Result<Vec<R>> {
    let mut rows = Vec::new();
    ledger.scan(R::TABLE, |values| {
        let before = R::from_values(values)?;
        let mut row = before.clone();
        change(&mut row)?;
        rows.extend((row != before).then_some(row));
        Ok(())
    })?;
    Ok(rows)
}

/// The rows of history, but those of corrections, as an erasure leaves them.
pub(super) struct RedactedRows {
    assertions: Vec<ProvenanceAssertion>,
    /// Withdrawals that an earlier menba stored with their keys.
    in_clear: Vec<ProvenanceAssertion>,
    runs: Vec<ProcessRun>,
    contracts: Vec<ProcessContract>,
    releases: Vec<SourceRelease>,
    sources: Vec<SourceArtifact>,
    outputs: Vec<DerivedArtifact>,
    dispositions: Vec<IntakeDisposition>,
}

impl RedactedRows {
    pub fn of(
        workspace: &Workspace,
        texts: &Texts<'_>,
        withdrawals: &[AssertionId],
    ) -> Result<Self> {
        let ledger = workspace.ledger();
        let mut assertions = changed(ledger, |row: &mut ProvenanceAssertion| {
            // A damaged row must stay so, for `fsck` to find.
            match Digest::of(row.payload.as_bytes()) == row.payload_sha256 {
                true => texts.redact_assertion(row),
                false => Ok(()),
            }
        })?;
        let mut in_clear = Vec::new();
        for mut row in ledger
            .select(Select::all().any_of(ProvenanceAssertion::ID, withdrawals.iter().copied()))?
        {
            if !withdrawal::clear_keys(&row)?.is_empty() {
                assertions.retain(|other| other.id != row.id);
                texts.redact(&mut row.reason);
                in_clear.push(row);
            }
        }
        Ok(Self {
            assertions,
            in_clear,
            runs: changed(ledger, |row: &mut ProcessRun| {
                edit(&mut row.details, |json| {
                    texts.redact_at(json, "/error");
                    let withheld = json.get_mut("withheld").and_then(Value::as_array_mut);
                    let files = withheld
                        .into_iter()
                        .flatten()
                        .filter_map(|it| it.get_mut(0));
                    for stored in files {
                        if let Ok(mut file) = serde_json::from_value::<File>(stored.clone()) {
                            texts.redact_paths(&mut file);
                            *stored = serde_json::json!(file);
                        }
                    }
                })
            })?,
            contracts: changed(ledger, |row: &mut ProcessContract| {
                edit(&mut row.definition, |json| {
                    let before = json.clone();
                    for pointer in ["/action/run/command", "/action/run/env", "/url"] {
                        texts.redact_at(json, pointer);
                    }
                    texts.drop_bundled(json, "/files");
                    if *json != before {
                        json["erased"] = true.into();
                    }
                })
            })?,
            releases: changed(ledger, |row: &mut SourceRelease| {
                edit(&mut row.details, |json| {
                    texts.drop_bundled(json, "/import/files")
                })
            })?,
            sources: changed(ledger, |row: &mut SourceArtifact| {
                texts.redact_artifact(&mut row.parts)
            })?,
            outputs: changed(ledger, |row: &mut DerivedArtifact| {
                texts.redact_artifact(&mut row.parts)
            })?,
            dispositions: changed(ledger, |row: &mut IntakeDisposition| {
                edit(&mut row.details, |json| texts.redact_at(json, "/note"))
            })?,
        })
    }

    pub fn count(&self) -> usize {
        let artifacts = self.releases.len() + self.sources.len() + self.outputs.len();
        artifacts
            + self.assertions.len()
            + self.in_clear.len()
            + self.runs.len()
            + self.contracts.len()
            + self.dispositions.len()
    }

    pub fn apply(mut self, workspace: &Workspace, tx: &mut Tx<'_>) -> Result<()> {
        for mut row in self.in_clear {
            if let Some(payload) = withdrawal::without_clear_text(workspace, &row)? {
                (row.payload_sha256, row.payload) = (Digest::of(payload.as_bytes()), payload);
            }
            self.assertions.push(row);
        }
        tx.redact(&self.assertions)?;
        tx.redact(&self.runs)?;
        tx.redact(&self.contracts)?;
        tx.redact(&self.releases)?;
        tx.redact(&self.sources)?;
        tx.redact(&self.outputs)?;
        tx.redact(&self.dispositions)
    }
}
