//! Bars a source, or some of its records, from every later release.

use std::collections::{HashMap, HashSet};

use menba_closure::graph::{Assertion, File, Graph};
use menba_closure::{Evidence, Finding};
use menba_model::rows::ProvenanceAssertion;
use menba_model::vocabulary::{BlockingSet, Channel};
use menba_model::{Digest, Error, ErrorKind, Id, Result};
use menba_records::{RecordSet, Row};
use menba_store::Select;
use serde::{Deserialize, Serialize};

use crate::Project;
use crate::assertions::declared_row;
use crate::pipeline::Pipeline;
use crate::recording::{now, parse_column};

const KIND: &str = "withdrawal";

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
    pub id: Id,
    pub source: String,
    pub files: Vec<String>,
    /// How many records of the current capture it takes.
    pub records: u64,
    /// The published releases that read them. They stay as they are.
    pub releases: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct WithdrawalEntry {
    pub id: Id,
    pub source: String,
    pub files: Vec<String>,
    pub reason: String,
    pub made: String,
}

#[derive(Serialize, Deserialize)]
struct Target {
    source: String,
    /// The files that it named when it was made, so that it survives a new name for the source.
    files: Vec<String>,
    takes: Takes,
    made: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Takes {
    Source,
    File,
    Key {
        fields: Vec<String>,
        values: Vec<String>,
    },
    Content(Digest),
}

struct Withdrawal {
    id: Id,
    reason: String,
    target: Target,
    /// The pipeline no longer has its file, so it holds for every file of its source.
    moved: bool,
}

pub(crate) struct Withdrawals(Vec<Withdrawal>);

impl Project {
    /// Records a withdrawal. The next `run` hands the steps their inputs without those records.
    pub fn withdraw(&self, what: &Withdraw, reason: &str) -> Result<Withdrawn> {
        if reason.trim().is_empty() {
            return Err(Error::input("empty_reason", "the reason is empty")
                .with_hint("say why, with `--reason`"));
        }
        let graph = self.selection()?;
        let evidence = self.evidence();
        let target = resolve(&graph, &evidence, what)?;
        let row = ProvenanceAssertion {
            id: Id::fresh(),
            author: Some(
                crate::signing_key(self.settings())?
                    .public_key()
                    .fingerprint(),
            ),
            channel: Channel::Interactive,
            ..declared_row(&graph.project, KIND, reason, &target)
        };
        let (source, files) = (target.source.clone(), target.files.clone());
        let only = Withdrawals(vec![Withdrawal {
            id: row.id,
            reason: reason.into(),
            target,
            moved: false,
        }]);
        let mut records = 0;
        for file in files.iter().filter_map(|name| graph.file_named(name)) {
            records += only
                .in_file(&graph, file, &evidence)?
                .iter()
                .map(|(_, rows)| rows.count())
                .sum::<u64>();
        }
        self.ledger().write(|tx| tx.insert(&row))?;
        let mut releases = Vec::new();
        for (name, frozen) in self.all_published()? {
            if !only.findings(frozen.graph(), &evidence)?.is_empty() {
                releases.push(name.to_string());
            }
        }
        Ok(Withdrawn {
            id: row.id,
            source,
            files,
            records,
            releases,
        })
    }

    /// The withdrawn records that the graph's runs read.
    pub(crate) fn withdrawal_findings(&self, graph: &Graph) -> Result<Vec<Finding>> {
        // A release can be asked about where there is no pipeline file.
        let pipeline = self.pipeline().ok();
        Withdrawals::load(self, &graph.project, pipeline.as_ref())?
            .findings(graph, &self.evidence())
    }
}

fn source_name<'a>(graph: &'a Graph, file: &File) -> Option<&'a str> {
    graph.source(file.as_source()?.source)?.name.as_deref()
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
            "not_a_source",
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

impl Withdrawals {
    pub fn load(project: &Project, name: &str, pipeline: Option<&Pipeline>) -> Result<Self> {
        let rows = Select::all()
            .eq(ProvenanceAssertion::PROJECT, name)
            .eq(ProvenanceAssertion::KIND, KIND);
        let mut all = Vec::new();
        // A named assertion of this kind is a user's statement, not a withdrawal.
        for row in project
            .ledger()
            .select(rows)?
            .into_iter()
            .filter(|row| row.name.is_none())
        {
            let target: Target = parse_column(row.id, &row.payload)?;
            let moved = pipeline.is_some_and(|pipeline| {
                target
                    .files
                    .iter()
                    .all(|file| pipeline.source_file(file).is_none())
            });
            all.push(Withdrawal {
                id: row.id,
                reason: row.reason,
                target,
                moved,
            });
        }
        all.sort_by(|a, b| a.target.made.cmp(&b.target.made));
        Ok(Self(all))
    }

    /// Oldest first.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = WithdrawalEntry> {
        self.0.iter().map(
            |Withdrawal {
                 id, reason, target, ..
             }| WithdrawalEntry {
                id: *id,
                source: target.source.clone(),
                files: target.files.clone(),
                reason: reason.clone(),
                made: target.made.clone(),
            },
        )
    }

    /// The node of a withdrawal. Its reason may name a person, so that stays private.
    pub fn assertion(&self, id: Id) -> Option<Assertion> {
        self.0
            .iter()
            .find(|withdrawal| withdrawal.id == id)
            .map(|withdrawal| Assertion {
                id,
                kind: KIND.into(),
                reason: "withdrawn by the maintainers".into(),
                name: None,
                author: None,
                statement: Some(withdrawal.reason.clone()),
                decision: None,
            })
    }

    /// The rows that each withdrawal takes from a file. A row belongs to the first that takes it.
    pub fn in_file(
        &self,
        graph: &Graph,
        file: &File,
        evidence: &dyn Evidence,
    ) -> Result<Vec<(Id, RecordSet)>> {
        let Some(source) = source_name(graph, file) else {
            return Ok(Vec::new());
        };
        let mut by_content = None;
        let mut taken = RecordSet::new();
        let mut found = Vec::new();
        for Withdrawal {
            id, target, moved, ..
        } in &self.0
        {
            let named = target.files.contains(&file.name);
            let in_source = target.source == source;
            let rows = match &target.takes {
                Takes::Source if named || in_source => RecordSet::all(file.records),
                Takes::File if named => RecordSet::all(file.records),
                Takes::Key { fields, values }
                    if *fields == file.profile.key && (named || (*moved && in_source)) =>
                {
                    evidence.find(file, values)?.into_iter().collect()
                }
                Takes::Key { fields, values } if named => {
                    rows_with(file, evidence, fields, values)?
                }
                Takes::Content(digest) if named || (*moved && in_source) => {
                    let rows = match &mut by_content {
                        Some(rows) => rows,
                        unread => unread.insert(self.rows_by_content(file, evidence)?),
                    };
                    rows.remove(digest).unwrap_or_default()
                }
                _ => continue,
            };
            let rows = &rows - &taken;
            if !rows.is_empty() {
                taken = &taken | &rows;
                found.push((*id, rows));
            }
        }
        Ok(found)
    }

    fn rows_by_content(
        &self,
        file: &File,
        evidence: &dyn Evidence,
    ) -> Result<HashMap<Digest, RecordSet>> {
        let contents = self
            .0
            .iter()
            .filter_map(|withdrawal| match withdrawal.target.takes {
                Takes::Content(digest) => Some(digest),
                _ => None,
            });
        let wanted: HashSet<Digest> = contents.collect();
        let mut rows: HashMap<Digest, RecordSet> = HashMap::new();
        evidence.dataset(file)?.scan(&[], |record| {
            let digest = record.sha256()?;
            if wanted.contains(&digest) {
                rows.entry(digest).or_default().insert(record.row());
            }
            Ok(())
        })?;
        Ok(rows)
    }

    pub fn findings(&self, graph: &Graph, evidence: &dyn Evidence) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        let blocker = |file: &File, cause: String, cure: &str| {
            Finding::new(BlockingSet::RightsOrAttributionBlockers, cause, cure).in_file(&file.name)
        };
        for file in &graph.files {
            let withdrawn = match self.in_file(graph, file, evidence) {
                Err(error) if error.kind() == ErrorKind::Unavailable => {
                    let cause =
                        "a withdrawal names this file, which is not at hand to be searched".into();
                    findings.push(blocker(file, cause, error.hint().unwrap_or_default()));
                    continue;
                }
                other => other?,
            };
            let all = withdrawn
                .iter()
                .fold(RecordSet::new(), |all, (_, rows)| &all | rows);
            if all.is_empty() {
                continue;
            }
            for run in &graph.runs {
                for input in run.inputs.iter().filter(|input| input.file == file.id) {
                    let withheld = input
                        .withheld
                        .as_ref()
                        .map(|members| evidence.set(members))
                        .transpose()?;
                    let read = &all - &*withheld.unwrap_or_default();
                    if !read.is_empty() {
                        let cause = format!(
                            "the step `{}` read records that have been withdrawn",
                            run.step
                        );
                        findings.push(
                            blocker(file, cause, "run `menba run` to rebuild without them")
                                .with_rows(read),
                        );
                    }
                }
            }
            for fixture in graph.release.iter().flat_map(|release| &release.fixtures) {
                let kept = &all & &*evidence.set(&fixture.rows)?;
                if fixture.file == file.id && !kept.is_empty() {
                    let cause = "a fixture is a withdrawn record".into();
                    findings.push(
                        blocker(file, cause, "remove it from the release's `fixtures`")
                            .with_rows(kept),
                    );
                }
            }
        }
        Ok(findings)
    }

    /// Says which withdrawals can no longer be matched to a file of the pipeline.
    pub fn warnings(&self, pipeline: &Pipeline) -> impl Iterator<Item = String> {
        let is_lost = |withdrawal: &&Withdrawal| {
            let in_pipeline = pipeline.sources.contains_key(&withdrawal.target.source);
            withdrawal.moved && (!in_pipeline || matches!(withdrawal.target.takes, Takes::File))
        };
        self.0.iter().filter(is_lost).map(|withdrawal| {
            let files = withdrawal.target.files.join("`, `");
            format!("a withdrawal names `{files}`, which the pipeline no longer has; if it has a new name, withdraw it again")
        })
    }
}

/// For a withdrawal made when the file had another key.
fn rows_with(
    file: &File,
    evidence: &dyn Evidence,
    fields: &[String],
    values: &[String],
) -> Result<RecordSet> {
    let mut rows = RecordSet::new();
    let scanned = evidence.dataset(file)?.scan(fields, |record| {
        if values
            .iter()
            .enumerate()
            .all(|(field, value)| record.value(field) == Some(value))
        {
            rows.insert(record.row());
        }
        Ok(())
    });
    scanned.map_err(|error| error.at("a withdrawal names records by an earlier key"))?;
    Ok(rows)
}
