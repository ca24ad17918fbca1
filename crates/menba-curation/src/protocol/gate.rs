//! The candidate by which a curation release passes the release gate.
//!
//! Its one output has a record for each new transaction that still shows in the state. Each rests
//! on its decision and cites its evidence, so the gate judges these as it does any other.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexSet;
use menba_closure::graph::{
    Accepted, Account, Editorial, File, Graph, Origin, OutputOrigin, Release, Run, RunInput,
    RunSeal, Support,
};
use menba_closure::{Evidence, Finding};
use menba_model::rows::{CurationTransaction, ProvenanceAssertion};
use menba_model::vocabulary::{Limitation, RunKind, TerminalStatus};
use menba_model::{DecisionId, Digest, FileId, Id, ProposalId, ReleaseName, Result, canonical};
use menba_records::{Format, Profile, RecordSet, Row};
use menba_store::Select;
use menba_workspace::capture;
use menba_workspace::history::artifact::Artifact;
use menba_workspace::history::blockers::withdrawal_findings;
use menba_workspace::history::decisions::{assertion_id, decision_node};
use menba_workspace::history::recorded_run::RecordedRun;
use menba_workspace::history::recording::{Consumed, Contract, Occurrence, record_file};
use menba_workspace::history::standing::Withdrawals;
use serde_json::json;

use crate::Curation;
use crate::proposal::cite::{Cited, Relocation, Whereabouts, objection, withdrawn_rows};
use crate::proposal::revision::Revision;
use crate::state::entries::State;
use crate::step::lineage::evidence_link;

/// A curation release stays in the ledger. A release of data judges whether licences fit its own.
const LICENSE: &str = "LicenseRef-menba-curation";

impl Curation<'_> {
    pub(crate) fn candidate(
        &self,
        planned: &Planned<'_>,
        delta: &[&CurationTransaction],
        state: &State,
        revisions: &HashMap<DecisionId, Revision>,
    ) -> Result<(Graph, Vec<Finding>)> {
        let mut in_force: HashMap<DecisionId, BTreeSet<u32>> = HashMap::new();
        for entry in state.entries() {
            in_force.entry(entry.decision).or_default();
            for grounds in entry.grounds() {
                let positions = in_force.entry(grounds.decision).or_default();
                if positions.is_empty() {
                    positions.extend(0..revisions[&grounds.decision].details.shared);
                }
                positions.extend(&grounds.evidence);
            }
        }
        let shown: Vec<_> = delta
            .iter()
            .filter(|it| in_force.contains_key(&it.decision_id))
            .collect();
        let mut cited: Vec<(Row, ProposalId, &Cited)> = Vec::new();
        for (row, transaction) in (1..).zip(&shown) {
            let evidence = &revisions[&transaction.decision_id].details.evidence;
            let items = in_force[&transaction.decision_id]
                .iter()
                .filter_map(|it| evidence.get(*it as usize));
            cited.extend(items.map(|item| (row, transaction.proposal_id, item)));
        }

        let (mut graph, evidence) = (
            self.workspace.last_selection()?.unwrap_or_default(),
            self.workspace.evidence(),
        );
        graph.project = self.name.clone();
        let withdrawals = Withdrawals::load(
            self.workspace,
            &self.name,
            Some(&self.workspace.pipeline()?),
        )?;
        let names: IndexSet<&str> = cited.iter().map(|(.., item)| item.file.as_str()).collect();
        let mut files = Vec::new();
        for file in names.into_iter().filter_map(|name| graph.file_named(name)) {
            files.push((file, withdrawn_rows(&withdrawals, &graph, file, &evidence)?));
        }
        let relocation = Relocation::of(
            &Vec::from_iter(cited.iter().map(|it| it.2)),
            &files,
            &evidence,
        )?;
        let (mut edges, mut objections) = (BTreeMap::<FileId, Vec<_>>::new(), BTreeSet::new());
        for (row, proposal, item) in cited {
            match relocation.find(item) {
                Whereabouts::At(file, cited) => edges.entry(file).or_default().push((row, cited)),
                elsewhere => objections.extend(objection(item, elsewhere, proposal)),
            }
        }

        let lines = shown
            .iter()
            .map(|it| canonical::to_string(&json!({ "transaction": it.id })) + "\n");
        let (mut run, output) = self.record_run(planned, &lines.collect::<String>(), &files)?;
        let store = |blob: &[u8]| self.workspace.blobs().put(blob);
        for (file, _) in &files {
            let edges = edges.remove(&file.id).unwrap_or_default();
            run.account
                .links
                .push(evidence_link(output.id, file.id, edges, &store)?);
        }
        let assertions = shown.iter().map(|it| assertion_id(it.decision_id));
        for (row, assertion) in (1..).zip(assertions.clone()) {
            run.account.supports.push(Support {
                output: output.id,
                assertion,
                rows: menba_lineage::store_set(&store, &RecordSet::from_iter([row]))?,
                fields: Vec::new(),
                through: Vec::new(),
            });
        }
        for row in self
            .ledger()
            .select(Select::all().any_of(ProvenanceAssertion::ID, assertions))?
        {
            let is_new = graph.assertion(row.id).is_none();
            graph
                .assertions
                .extend(decision_node(&row)?.filter(|_| is_new));
        }
        let release = Release {
            name: menba_release::curation_gate_name(planned.name),
            license: Some(LICENSE.into()),
            outputs: vec![output.id],
            // A release of data says so itself, for the steps that made its evidence.
            limitations: vec![Limitation::UnconfinedRun],
            ..Release::default()
        };
        let waiver = run
            .account
            .supports
            .first()
            .map(|support| support.assertion);
        graph.files.push(output);
        graph.runs.push(run);
        let mut graph = graph.cut(release);
        let licenses = licenses(&graph, &evidence)?.into_iter();
        let accepted = licenses.map(|license| Accepted {
            license,
            assertion: waiver,
        });
        graph
            .release
            .as_mut()
            .expect("a cut has its release")
            .accepts = accepted.collect();
        let mut findings = withdrawal_findings(self.workspace, &graph)?;
        findings.extend(
            objections
                .into_iter()
                .map(|(set, cause, cure)| Finding::new(set, cause, cure)),
        );
        Ok((graph, findings))
    }

    /// Records the run that writes the candidate's output. Its contract binds the whole release.
    fn record_run(
        &self,
        planned: &Planned<'_>,
        records: &str,
        inputs: &[(&File, RecordSet)],
    ) -> Result<(Run, File)> {
        let definition = json!({
            "profile": "menba-curation-gate-v1",
            "release": planned.id,
            "parent": planned.parent,
            "transactions": planned.delta,
            "state_root": planned.state_root,
        });
        let contract = Contract::new(RunKind::Curation, true, &definition);
        let (label, read) = (
            menba_release::curation_gate_name(planned.name),
            inputs.iter().map(|(file, _)| Consumed::from(*file)),
        );
        let occurrence = Occurrence::begin(&self.name, &label, contract.clone(), read);
        let (batch, path) = (
            self.workspace.blobs().batch()?,
            ".menba/curation.jsonl".to_owned(),
        );
        let stored = batch.put_bytes(records.as_bytes())?;
        let artifact = Artifact::stored(&path, stored);
        batch.commit()?;
        self.ledger().write(|tx| {
            occurrence.record(
                tx,
                TerminalStatus::Succeeded,
                std::slice::from_ref(&artifact),
                &json!({}),
            )
        })?;
        let made = RecordedRun::load(self.workspace, occurrence.id)?;
        let profile = Profile {
            key: vec!["transaction".into()],
            ..Profile::new(Format::Jsonl)
        };
        let mut output = File {
            id: File::id_of(made.artifacts[0].0, &profile),
            artifact: made.artifacts[0].0,
            name: path,
            origin: Origin::Output(OutputOrigin {
                run: occurrence.id,
                entity: label.clone(),
                editorial: Some(Editorial::Records),
            }),
            profile,
            sha256: stored.digest,
            size: stored.size,
            records: 0,
            parts: artifact.parts,
        };
        let batch = self.workspace.blobs().batch()?;
        capture::index(
            &mut output,
            &Graph::default(),
            &self.workspace.evidence(),
            &batch,
        )?;
        let store = |blob: &[u8]| Ok(batch.put_bytes(blob)?.digest);
        let input = |(file, rows): &(&File, RecordSet)| {
            let withheld = (!rows.is_empty()).then(|| menba_lineage::store_set(&store, rows));
            Ok(RunInput {
                file: file.id,
                withheld: withheld.transpose()?,
            })
        };
        let inputs = inputs.iter().map(input).collect::<Result<_>>()?;
        batch.commit()?;
        self.ledger().write(|tx| record_file(tx, &output))?;
        let run = Run {
            id: occurrence.id,
            step: label,
            kind: RunKind::Curation,
            status: made.row.status,
            executor: made.row.executor,
            reuses: None,
            sandbox: None,
            deterministic: true,
            inputs,
            outputs: vec![output.id],
            seal: Some(RunSeal {
                contract: contract.id(),
                recipe: Some(contract.id()),
                environment: None,
                execution: contract.root(),
                rules: contract.root(),
                input_root: made.row.input_root,
                output_root: made.row.output_root,
                code: Vec::new(),
                reports: Vec::new(),
            }),
            account: Account::default(),
        };
        Ok((run, output))
    }
}

/// Every licence that the graph's sources and their records state in SPDX.
fn licenses(graph: &Graph, evidence: &dyn Evidence) -> Result<BTreeSet<String>> {
    let mut stated: BTreeSet<String> = graph
        .sources
        .iter()
        .filter_map(|it| it.license.clone())
        .collect();
    for file in &graph.files {
        if let Some(field) = file.as_source().and_then(|it| it.license_field.clone()) {
            evidence.dataset(file)?.scan(&[field], |record| {
                if let Some(license) = record.value(0).map(menba_closure::record_license)
                    && !stated.contains(&*license)
                {
                    stated.insert(license.into());
                }
                Ok(())
            })?;
        }
    }
    stated.retain(|license| menba_closure::is_license(license));
    Ok(stated)
}

/// What a release will say, before the gate has judged it.
pub(crate) struct Planned<'a> {
    pub id: Id,
    pub name: &'a ReleaseName,
    pub parent: Option<Id>,
    pub delta: Vec<Id>,
    pub state_root: Digest,
}
