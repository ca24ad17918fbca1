//! Bars a source, or some of its records, from every later release.

use menba_closure::Evidence;
use menba_closure::graph::Graph;
use menba_model::rows::ProvenanceAssertion;
use menba_model::vocabulary::Channel;
use menba_model::{AssertionId, Code, Error, Result};
use menba_records::Row;
use menba_release::all_published;
use menba_workspace::Workspace;
use menba_workspace::history::assertions::declared_row;
use menba_workspace::history::recording::now;
use menba_workspace::history::standing::Withdrawals;
use menba_workspace::history::withdrawal::{KIND, Takes, Target, source_name};
use serde::Serialize;

/// What to withdraw.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Withdraw {
    /// A source, or one of its files, by name.
    Whole(String),
    Key {
        file: String,
        key: Vec<String>,
    },
    Row {
        file: String,
        row: Row,
    },
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Withdrawn {
    pub id: AssertionId,
    pub source: String,
    pub files: Vec<String>,
    /// How many records of the current capture it takes.
    pub records: u64,
    /// The published releases that read them. They stay as they are.
    pub releases: Vec<String>,
}

/// Records a withdrawal. The next `run` hands the steps their inputs without those records.
pub fn withdraw(workspace: &Workspace, what: &Withdraw, reason: &str) -> Result<Withdrawn> {
    if reason.trim().is_empty() {
        return Err(Error::input(Code::EmptyReason, "the reason is empty")
            .with_hint("say why, with `--reason`"));
    }
    let graph = workspace.selection()?;
    let evidence = workspace.evidence();
    let target = resolve(&graph, &evidence, what)?;
    let row = ProvenanceAssertion {
        id: AssertionId::fresh(),
        author: Some(
            menba_workspace::signing_key(workspace.settings())?
                .public_key()
                .fingerprint(),
        ),
        channel: Channel::Interactive,
        ..declared_row(&graph.project, KIND, reason, &target)
    };
    let (source, files) = (target.source.clone(), target.files.clone());
    let only = Withdrawals::only(row.id, reason, target);
    let mut records = 0;
    for file in files.iter().filter_map(|name| graph.file_named(name)) {
        records += only
            .in_file(&graph, file, &evidence)?
            .iter()
            .map(|(_, rows)| rows.count())
            .sum::<u64>();
    }
    let mut releases = Vec::new();
    for (name, frozen) in all_published(workspace)? {
        if !only.findings(frozen.graph(), &evidence)?.is_empty() {
            releases.push(name.to_string());
        }
    }
    workspace.ledger().write(|tx| tx.insert(&row))?;
    Ok(Withdrawn {
        id: row.id,
        source,
        files,
        records,
        releases,
    })
}

fn resolve(graph: &Graph, evidence: &dyn Evidence, what: &Withdraw) -> Result<Target> {
    let (Withdraw::Whole(name)
    | Withdraw::Key { file: name, .. }
    | Withdraw::Row { file: name, .. }) = what;
    let name = name.trim_start_matches("./").trim_end_matches('/');
    let of_source = graph
        .files
        .iter()
        .filter(|file| source_name(graph, file) == Some(name));
    let mut files: Vec<String> = of_source.map(|file| file.name.clone()).collect();
    if matches!(what, Withdraw::Whole(_)) && !files.is_empty() {
        files.sort();
        files.dedup();
        return Ok(Target {
            source: name.into(),
            files,
            takes: Takes::Source,
            made: now(),
        });
    }
    let file = graph.file_named(name).ok_or_else(|| {
        Error::not_found(format!(
            "`{name}` is neither a source nor a source file of the last run"
        ))
        .with_hint("name it as `menba.yaml` does")
    })?;
    let source = source_name(graph, file).ok_or_else(|| {
        Error::input(
            Code::NotASource,
            format!("`{name}` is an output, and only sources can be withdrawn"),
        )
        .with_hint("`menba trace` names the source records behind it")
    })?;
    let by_key = |values: &[String]| Takes::Key {
        fields: file.profile.key.clone(),
        values: values.into(),
    };
    let takes = match what {
        Withdraw::Whole(_) => Takes::File,
        Withdraw::Key { key, .. } if evidence.find(file, key)?.is_empty() => {
            return Err(
                Error::not_found(format!("no record of `{name}` has that key")).with_hint(
                    "keys compare as exact text; repeat `--key` for each field of a compound key",
                ),
            );
        }
        Withdraw::Key { key, .. } => by_key(key),
        Withdraw::Row { row, .. } => {
            let in_range = (1..=file.records).contains(row);
            let record = in_range
                .then(|| evidence.records(file, &[*row]))
                .transpose()?
                .and_then(|mut found| found.pop());
            let record = record.ok_or_else(|| {
                Error::not_found(format!("`{name}` has no row {row}"))
                    .with_hint(format!("its rows are 1 to {}", file.records))
            })?;
            if record.key.is_empty() {
                Takes::Content(record.sha256)
            } else {
                by_key(&record.key)
            }
        }
    };
    Ok(Target {
        source: source.into(),
        files: vec![name.into()],
        takes,
        made: now(),
    })
}
