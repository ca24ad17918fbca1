//! Statements by people: those in `menba.yaml`, and those made with `menba assert`.

#![warn(missing_docs)]

use std::collections::HashMap;

use menba_closure::graph::Assertion;
use menba_model::rows::ProvenanceAssertion;
use menba_model::vocabulary::Channel;
use menba_model::{AssertionId, Code, Digest, Error, Result, canonical};
use menba_pipeline::Pipeline;
use menba_store::{Ledger, Select, Tx};
use serde::{Deserialize, Serialize};

use crate::Workspace;
use crate::history::decisions::decision_node;
use crate::history::recording::{now, parse_column};
use crate::keys::signing_key;

/// A statement to record.
#[derive(Debug, Clone)]
pub struct Statement {
    /// What lineage reports and releases cite it by.
    pub name: String,
    /// What sort of statement it is. Public.
    pub kind: String,
    /// What is stated. Private.
    pub statement: String,
    /// The one part, with `kind`, that a bundle shows.
    pub reason: String,
    /// Default: the fingerprint of the user's key.
    pub author: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Payload {
    statement: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    made: Option<String>,
}

/// Records a statement, and gives its id.
pub fn assert(workspace: &Workspace, statement: Statement) -> Result<AssertionId> {
    let pipeline = workspace.pipeline()?;
    let Statement {
        name,
        kind,
        statement,
        reason,
        author,
    } = statement;
    let parts = [
        ("name", &name),
        ("kind", &kind),
        ("statement", &statement),
        ("reason", &reason),
    ];
    if let Some((part, _)) = parts.iter().find(|(_, text)| text.trim().is_empty()) {
        return Err(Error::input(
            Code::EmptyAssertion,
            format!("the assertion's {part} is empty"),
        )
        .with_hint("an assertion has a name, a kind, a statement and a reason"));
    }
    let author = match author {
        Some(author) => author,
        None => signing_key(workspace.settings())?
            .public_key()
            .fingerprint(),
    };
    let payload = Payload {
        statement,
        made: Some(now()),
    };
    let row = ProvenanceAssertion {
        id: AssertionId::fresh(),
        name: Some(name.clone()),
        author: Some(author),
        channel: Channel::Interactive,
        ..declared_row(&pipeline.project, &kind, &reason, &payload)
    };
    workspace.ledger().write(|tx| {
        let namesakes =
            interactive(&pipeline.project).eq(ProvenanceAssertion::NAME, Some(name.clone()));
        if pipeline.assertions.contains_key(&name) || tx.count(namesakes)? > 0 {
            return Err(Error::refused(
                Code::AssertionExists,
                format!("there is an assertion `{name}` already"),
            )
            .with_hint("a statement never changes: give the new one another name"));
        }
        tx.insert(&row)
    })?;
    Ok(row.id)
}

/// The rows of one kind of act. A named assertion of that kind is a user's statement, and no act.
pub fn acts(ledger: &Ledger, project: &str, kind: &str) -> Result<Vec<ProvenanceAssertion>> {
    let mut rows = ledger.select(interactive(project).eq(ProvenanceAssertion::KIND, kind))?;
    rows.retain(|row| row.name.is_none());
    Ok(rows)
}

fn interactive(project: &str) -> Select<ProvenanceAssertion> {
    Select::all()
        .eq(ProvenanceAssertion::PROJECT, project)
        .eq(ProvenanceAssertion::CHANNEL, Channel::Interactive)
}

/// The row of an assertion that `menba.yaml` makes, with no name and no author.
pub fn declared_row(
    project: &str,
    kind: &str,
    reason: &str,
    payload: &impl Serialize,
) -> ProvenanceAssertion {
    let payload = canonical::to_string(payload);
    let payload_sha256 = Digest::of(payload.as_bytes());
    ProvenanceAssertion {
        id: AssertionId::derived(
            "menba-assertion-v1",
            &(project, kind, reason, payload_sha256),
        ),
        project: project.into(),
        kind: kind.into(),
        name: None,
        author: None,
        channel: Channel::VersionControl,
        reason: reason.into(),
        payload,
        payload_sha256,
    }
}

/// Every assertion that can be cited by name. One in `menba.yaml` hides an interactive namesake.
pub struct Assertions {
    named: HashMap<String, (Assertion, ProvenanceAssertion)>,
    /// Curation decisions, which are cited by id alone.
    decisions: HashMap<AssertionId, Assertion>,
}

impl Assertions {
    /// Those of the pipeline file and of the ledger.
    pub fn load(workspace: &Workspace, pipeline: &Pipeline) -> Result<Self> {
        let mut rows = workspace.ledger().select(interactive(&pipeline.project))?;
        for (name, spec) in &pipeline.assertions {
            let payload = Payload {
                statement: spec.statement.clone(),
                made: None,
            };
            let row = declared_row(&pipeline.project, &spec.kind, &spec.reason, &payload);
            rows.push(ProvenanceAssertion {
                id: AssertionId::derived("menba-named-assertion-v1", &(row.id, name, &spec.author)),
                name: Some(name.clone()),
                author: Some(spec.author.clone()),
                ..row
            });
        }
        let (mut named, mut decisions) = (HashMap::new(), HashMap::new());
        for row in rows {
            let Some(name) = row.name.clone() else {
                decisions.extend(decision_node(&row)?.map(|node| (row.id, node)));
                continue;
            };
            let Payload { statement, .. } = parse_column(row.id.into(), &row.payload)?;
            let node = Assertion {
                id: row.id,
                kind: row.kind.clone(),
                reason: row.reason.clone(),
                name: row.name.clone(),
                author: row.author.clone(),
                statement: Some(statement),
                decision: None,
            };
            named.insert(name, (node, row));
        }
        Ok(Self { named, decisions })
    }

    /// The one with this name.
    pub fn named(&self, name: &str) -> Option<&Assertion> {
        self.named.get(name).map(|(node, _)| node)
    }

    /// The one with this id.
    pub fn with_id(&self, id: AssertionId) -> Option<&Assertion> {
        let mut named = self.named.values().map(|(node, _)| node);
        self.decisions
            .get(&id)
            .or_else(|| named.find(|node| node.id == id))
    }

    /// Gives the assertion a row, if it is one of these and has none yet.
    pub fn record(&self, tx: &mut Tx<'_>, id: AssertionId) -> Result<()> {
        self.named
            .values()
            .filter(|(_, row)| row.id == id)
            .try_for_each(|(_, row)| tx.ensure(row))
    }
}
