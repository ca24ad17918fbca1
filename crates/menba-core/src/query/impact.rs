//! From a source or a record forward to every output record and published release.

use menba_closure::Evidence;
use menba_closure::graph::{File, Graph};
use menba_model::{Code, Error, ErrorKind, FileId, Page, Result, nearest};
use menba_records::{RecordSet, Row};
use menba_release::all_published;
use menba_workspace::Workspace;
use menba_workspace::history::withdrawal::{Rule, rows_passing};
use serde::Serialize;

use crate::query::duplicates::known_duplicates;
use crate::query::keys::Keys;
use crate::query::open::release_view;
use crate::query::record::{Pick, if_available};
use crate::query::walk::Reached;
use crate::query::{Influence, RecordInfo, ScopeInfo, Selection, View, WithdrawalNotice};

/// What an impact question starts from.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// Every record of the source, or else the file, with this name.
    Named(String),
    /// One record, or those with one key.
    Records(Selection),
    /// The records with any of these keys.
    Keys {
        /// The file that has them.
        file: String,
        /// The keys.
        keys: Keys,
    },
    /// The records of the source, or else the file, with this name that pass the rule.
    Where {
        /// A file or a source.
        name: String,
        /// The tests that a record must pass.
        rule: Rule,
    },
}

/// The records that a subject names in one scope.
#[derive(Default)]
struct Seeds {
    rows: Reached,
    missing: Vec<Vec<String>>,
}

impl Subject {
    fn is_row(&self) -> bool {
        matches!(self, Self::Records(selection) if matches!(selection.pick, Pick::Row(_)))
    }
}

/// What some records reach.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Impact {
    /// What was asked.
    pub scope: ScopeInfo,
    /// How many records the subject names in the scope.
    pub records: u64,
    /// The keys of a list that the scope lacks.
    pub missing: Vec<Vec<String>>,
    /// The source records known to be duplicates of them, which a withdrawal takes too.
    pub duplicates: Vec<ReachedFile>,
    /// What it reaches in the scope, in the order of the steps.
    pub outputs: Vec<ReachedFile>,
    /// The fields in `context` that it may change in the scope, in records that do not cite it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub context: Vec<Influence>,
    /// The published releases that it reaches, as `NAME@VERSION`.
    pub releases: Vec<String>,
    /// The same releases, with what it reaches in each.
    pub affected: Vec<AffectedRelease>,
    /// Releases that read another capture of the file, whose bytes were not retained.
    pub unsearched: Vec<String>,
}

/// The records that are reached in one file.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ReachedFile {
    /// The file's name.
    pub file: String,
    /// Whether it is a final output, and not one on the way.
    pub r#final: bool,
    /// How many, on all pages.
    pub count: u64,
    /// How many records the file has in all.
    pub of: Row,
    /// This page's rows.
    pub rows: Vec<Row>,
    /// The key of each of `rows`.
    pub keys: Vec<Vec<String>>,
}

/// A published release that is reached.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct AffectedRelease {
    /// As `NAME@VERSION`.
    pub release: String,
    /// Its released outputs that are reached. None, if only a fixture or `context` is.
    pub outputs: Vec<ReachedFile>,
    /// The fields in `context` that may change.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub context: Vec<Influence>,
    /// What has been withdrawn from it.
    pub withdrawals: Vec<WithdrawalNotice>,
}

impl View {
    /// What `subject` reaches in this scope alone. The page's offset moves through each `rows`.
    pub fn impact(&self, subject: &Subject, page: Page) -> Result<Impact> {
        let seeds = self.seeds(subject)?;
        let mut impact = Impact::new(self);
        let rows = seeds.rows.clone();
        impact.add_scope(self, subject, seeds, page)?;
        impact.add_release(self, rows, page)?;
        Ok(impact)
    }

    fn seeds(&self, subject: &Subject) -> Result<Seeds> {
        let mut missing = Vec::new();
        let rows = match subject {
            Subject::Named(name) => {
                let files = self.files_named(name)?.into_iter();
                files
                    .map(|file| (file.id, RecordSet::all(file.records)))
                    .collect()
            }
            Subject::Records(selection) => {
                let (file, rows) = self.resolve(selection)?;
                self.seeds_from(self, file, &rows.into_iter().collect())?.0
            }
            Subject::Keys { file, keys } => {
                let file = self.file(file)?;
                let (rows, found) = keys.find(file, self.evidence())?;
                missing = keys.missing(&found);
                self.seeds_from(self, file, &rows)?.0
            }
            Subject::Where { name, rule } => {
                rows_passing_in(&self.files_named(name)?, self.evidence(), rule)?
            }
        };
        Ok(Seeds { rows, missing })
    }

    /// The files of the source with this name, or else the occurrences of the file.
    fn files_named(&self, name: &String) -> Result<Vec<&File>> {
        let graph = self.graph();
        let sources = || graph.sources.iter().filter_map(|it| it.name.as_deref());
        let is_source = sources().any(|source| source == name);
        let file_name = menba_pipeline::plain_name(name);
        let files = graph
            .files
            .iter()
            .filter(|file| match self.source_of(file) {
                Some(source) if is_source => source.name.as_ref() == Some(name),
                _ => !is_source && file.name == file_name,
            });
        let files: Vec<&File> = files.collect();
        if files.is_empty() && !is_source {
            let message = format!("{} has no source or file `{name}`", self.scope);
            let known = sources().chain(graph.files.iter().map(|file| file.name.as_str()));
            return Err(match nearest(name, known) {
                Some(nearest) => {
                    Error::not_found(message).with_hint(format!("the nearest is `{nearest}`"))
                }
                None => Error::not_found(message),
            });
        }
        Ok(files)
    }

    /// The same records in each of this scope's occurrences of `other`, and whether all of those
    /// could be searched.
    fn seeds_from(
        &self,
        elsewhere: &View,
        other: &File,
        rows: &RecordSet,
    ) -> Result<(Reached, bool)> {
        let (mut seeds, mut searched) = (Reached::new(), true);
        let name = self.counterpart(other).map(|file| &file.name);
        for file in self
            .graph()
            .files
            .iter()
            .filter(|it| Some(&it.name) == name)
        {
            match self.same_rows(file, elsewhere, other, rows)? {
                Some(rows) => drop(seeds.insert(file.id, rows)),
                None => searched = false,
            }
        }
        Ok((seeds, searched))
    }

    pub(crate) fn reached_files(&self, seeds: Reached, page: Page) -> Result<Vec<ReachedFile>> {
        let outputs = self.graph().runs.iter().flat_map(|run| &run.outputs);
        self.list(outputs, &self.forward(seeds)?, page)
    }

    pub(crate) fn listed_files(&self, rows: &Reached, page: Page) -> Result<Vec<ReachedFile>> {
        self.list(self.graph().files.iter().map(|file| &file.id), rows, page)
    }

    fn list<'a>(
        &self,
        ids: impl Iterator<Item = &'a FileId>,
        reached: &Reached,
        page: Page,
    ) -> Result<Vec<ReachedFile>> {
        let mut files = Vec::new();
        for id in ids {
            let Some(all) = reached.get(id) else {
                continue;
            };
            let file = self.file_by_id(*id)?;
            let rows: Vec<Row> = page.cut(all.iter()).collect();
            let mut keys = Vec::with_capacity(rows.len());
            for batch in rows.chunks(1024) {
                let records = self.describe(file, batch)?.into_iter();
                keys.extend(records.map(|record: RecordInfo| record.key));
            }
            files.push(ReachedFile {
                file: file.name.clone(),
                r#final: self.roots.contains(id),
                count: all.count(),
                of: file.records,
                rows,
                keys,
            });
        }
        Ok(files)
    }
}

impl Impact {
    fn new(view: &View) -> Self {
        Self {
            scope: view.scope.clone(),
            records: 0,
            missing: Vec::new(),
            duplicates: Vec::new(),
            outputs: Vec::new(),
            context: Vec::new(),
            releases: Vec::new(),
            affected: Vec::new(),
            unsearched: Vec::new(),
        }
    }

    fn add_scope(
        &mut self,
        view: &View,
        subject: &Subject,
        seeds: Seeds,
        page: Page,
    ) -> Result<()> {
        self.records = count_current(view.graph(), &seeds.rows);
        self.missing = seeds.missing;
        if !matches!(subject, Subject::Named(_)) {
            let duplicates =
                if_available(known_duplicates(view.graph(), view.evidence(), &seeds.rows))?;
            self.duplicates = view.listed_files(&duplicates.unwrap_or_default(), page)?;
        }
        self.context = view.influences(&view.forward_in_context(seeds.rows.clone())?)?;
        self.outputs = view.reached_files(seeds.rows, page)?;
        Ok(())
    }

    fn add_release(&mut self, view: &View, seeds: Reached, page: Page) -> Result<()> {
        let Some(release) = &view.scope.release else {
            return Ok(());
        };
        let in_fixture = !view.fixtures_in(&view.forward(seeds.clone())?)?.is_empty();
        let in_context = view.forward_in_context(seeds.clone())?;
        let mut outputs = view.reached_files(seeds, page)?;
        outputs.retain(|output| output.r#final);
        let context = view.influences(&in_context)?;
        let is_influenced =
            !context.is_empty() && view.roots.iter().any(|it| in_context.contains_key(it));
        if in_fixture || is_influenced || !outputs.is_empty() {
            self.releases.push(release.clone());
            self.affected.push(AffectedRelease {
                release: release.clone(),
                outputs,
                context,
                withdrawals: view.scope.withdrawals.clone(),
            });
        }
        Ok(())
    }
}

/// What `subject` reaches in the workspace and in every published release.
///
/// In another capture of its file, a record is found by key, or with no key by content. A
/// source or a key that the workspace has lost is still looked for in the releases.
pub fn impact(
    workspace: &Workspace,
    current: &View,
    subject: &Subject,
    page: Page,
) -> Result<Impact> {
    let mut impact = Impact::new(current);
    let mut unknown = match current.seeds(subject) {
        Ok(seeds) => {
            impact.add_scope(current, subject, seeds, page)?;
            None
        }
        // A row number means nothing in another capture, but a name or a key does.
        Err(error) if is_absent(&error) && !subject.is_row() => Some(error),
        Err(error) => return Err(error),
    };
    let anchor = match subject {
        Subject::Records(selection) if unknown.is_none() => Some(current.resolve(selection)?),
        _ => None,
    };
    for (name, frozen) in all_published(workspace)? {
        let release = release_view(workspace, &name, &frozen)?;
        let (seeds, searched) = match &anchor {
            Some((file, rows)) => {
                release.seeds_from(current, file, &rows.iter().copied().collect())?
            }
            None => match release.seeds(subject) {
                Ok(seeds) => {
                    unknown = None;
                    (seeds.rows, true)
                }
                Err(error)
                    if is_absent(&error)
                        || matches!(
                            error.code(),
                            Code::NoKey | Code::BadKey | Code::UnknownField
                        ) =>
                {
                    (Reached::new(), error.kind() == ErrorKind::NotFound)
                }
                Err(error) => return Err(error),
            },
        };
        if !searched {
            impact.unsearched.push(name.to_string());
        }
        impact.add_release(&release, seeds, page)?;
    }
    unknown.map_or(Ok(impact), Err)
}

/// The rows that pass a rule in those of the files that have its fields. One must.
pub(crate) fn rows_passing_in(
    files: &[&File],
    evidence: &dyn Evidence,
    rule: &Rule,
) -> Result<Reached> {
    let (mut passing, mut unknown) = (Reached::new(), None);
    for file in files {
        match rows_passing(&*evidence.dataset(file)?, rule) {
            Err(error) if error.code() == Code::UnknownField => unknown = unknown.or(Some(error)),
            rows => drop(passing.insert(file.id, rows?)),
        }
    }
    unknown
        .filter(|_| passing.is_empty())
        .map_or(Ok(passing), Err)
}

/// Counts the rows of current files alone, since an older occurrence may stand beside one.
pub(crate) fn count_current(graph: &Graph, rows: &Reached) -> u64 {
    let is_current = |file: &&File| {
        graph
            .file_named(&file.name)
            .is_some_and(|it| it.id == file.id)
    };
    let files = graph.files.iter().filter(is_current);
    files
        .filter_map(|file| rows.get(&file.id))
        .map(RecordSet::count)
        .sum()
}

fn is_absent(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Unavailable)
}
