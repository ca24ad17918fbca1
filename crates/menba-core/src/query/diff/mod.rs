//! What changed between two scopes, entity by entity, and why.

mod cause;
mod curated;
mod prints;
mod step;

use std::collections::BTreeMap;

pub use cause::Cause;
use indexmap::IndexMap;
use menba_closure::graph::File;
use menba_model::vocabulary::RunKind;
use menba_model::{Error, Page, Result};
use menba_records::Row;
use serde::Serialize;
pub use step::StepDiff;

use crate::query::diff::cause::{Causes, FileCauses, step_diffs};
use crate::query::diff::prints::{Pairing, Print, Printer, pair};
use crate::query::{RecordInfo, ScopeInfo, View};

/// What changed from one scope to another.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// The earlier side.
    pub from: ScopeInfo,
    /// The later side.
    pub to: ScopeInfo,
    /// The counts for each output.
    pub files: Vec<FileDiff>,
    /// The steps that differ.
    pub steps: Vec<StepDiff>,
    /// Of all pages.
    pub added_count: u64,
    /// Of all pages.
    pub removed_count: u64,
    /// Of all pages.
    pub changed_count: u64,
    /// How many records have each cause as their first.
    pub causes: BTreeMap<Cause, u64>,
    /// Records that only the later side has.
    pub added: Vec<Change>,
    /// Records that only the earlier side has.
    pub removed: Vec<Change>,
    /// Records that both have, with other content.
    pub changed: Vec<Change>,
}

/// How one output differs.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FileDiff {
    /// The output's name.
    pub file: String,
    /// The namespace of its records' ids.
    pub entity: String,
    /// Records that only the later side has.
    pub added: u64,
    /// Records that only the earlier side has.
    pub removed: u64,
    /// Records that both have, with other content.
    pub changed: u64,
    /// Records that both have, with the same content.
    pub unchanged: u64,
}

/// One record that differs.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The record as it is now, or as it was if it is removed.
    #[serde(flatten)]
    pub record: RecordInfo,
    /// For a changed record: its row in the earlier release.
    pub previous_row: Option<Row>,
    /// The first of `causes`.
    pub cause: Cause,
    /// Why it differs.
    pub causes: Vec<Cause>,
    /// For a changed record: the fields that differ. None, if only its spelling in the file does.
    pub fields: Vec<FieldChange>,
}

/// One field that differs.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FieldChange {
    /// The field's name.
    pub field: String,
    /// Its earlier value.
    pub before: Option<String>,
    /// Its later value.
    pub after: Option<String>,
}

/// One of the three lists while it is being filled.
struct List {
    page: Page,
    count: u64,
    changes: Vec<Change>,
}

/// The namespace of record ids, and its file on each side.
type Pair<'a> = (&'a str, [Option<&'a File>; 2]);

impl View {
    /// What changed from this scope to `later`. The page cuts each of the three lists.
    ///
    /// A bundle does not show code or rules, so there those causes are `unknown`.
    pub fn diff(&self, later: &View, page: Page) -> Result<Diff> {
        let printer = Printer::default();
        // A ledger knows the causes that its bundles do not. Only their names are told.
        let private = self.private.as_deref().zip(later.private.as_deref());
        let (before, after) = private.unwrap_or((self, later));
        let causes = Causes::new(before, after, &printer)?;
        let mut lists = [(); 3].map(|()| List {
            page,
            count: 0,
            changes: Vec::new(),
        });
        let mut totals = BTreeMap::new();
        let mut files = Vec::new();
        for (entity, [old, new]) in self.paired_outputs(later)? {
            let pairing = match (old, new) {
                (Some(old), Some(new))
                    if (old.sha256, &old.profile) == (new.sha256, &new.profile) =>
                {
                    Pairing {
                        unchanged: new.records.into(),
                        ..Pairing::default()
                    }
                }
                _ => {
                    let mut pairing =
                        pair(prints(&printer, self, old)?, prints(&printer, later, new)?);
                    // Erased records cannot be paired. They are told only if one side has none.
                    let erased = |view: &View, file: Option<&File>| {
                        file.map(|it| view.erased(it)).transpose()
                    };
                    let (before, after) = (
                        erased(self, old)?.unwrap_or_default(),
                        erased(later, new)?.unwrap_or_default(),
                    );
                    if before.is_empty() || after.is_empty() {
                        pairing.removed |= &before;
                        pairing.added |= &after;
                    }
                    pairing
                }
            };
            let comparison = Comparison {
                sides: [(self, old), (later, new)],
                causes: causes.of_file([(self, old), (later, new)].map(|(view, file)| {
                    private.map_or(file, |_| Some(view.private_twin(file?)?.1))
                })),
            };
            let [added, removed, changed] = &mut lists;
            let rows = pairing.added.iter().map(|row| [None, Some(row)]);
            comparison.fill(added, rows, &mut totals)?;
            let rows = pairing.removed.iter().map(|row| [Some(row), None]);
            comparison.fill(removed, rows, &mut totals)?;
            let rows = pairing.changed.iter().map(|it| [Some(it.0), Some(it.1)]);
            comparison.fill(changed, rows, &mut totals)?;
            files.extend(new.or(old).map(|file| FileDiff {
                file: file.name.clone(),
                entity: entity.to_owned(),
                added: pairing.added.count(),
                removed: pairing.removed.count(),
                changed: pairing.changed.len() as u64,
                unchanged: pairing.unchanged,
            }));
        }
        let [added, removed, changed] = lists;
        Ok(Diff {
            from: self.scope.clone(),
            to: later.scope.clone(),
            files,
            steps: step_diffs(self, later),
            added_count: added.count,
            removed_count: removed.count,
            changed_count: changed.count,
            causes: totals,
            added: added.changes,
            removed: removed.changes,
            changed: changed.changes,
        })
    }

    /// For a workspace that is compared with a release: only the final outputs of that release,
    /// as `menba.yaml` lists them now.
    pub(crate) fn narrow_to(&mut self, outputs: &[String]) {
        let files = outputs
            .iter()
            .filter_map(|name| self.graph().file_named(name));
        self.roots = files.map(|file| file.id).collect();
    }

    /// The final outputs of both sides, by the namespace of their records' ids.
    fn paired_outputs<'a>(&'a self, later: &'a View) -> Result<Vec<Pair<'a>>> {
        let mut pairs: Vec<Pair<'_>> = Vec::new();
        let same_project = self.graph().project == later.graph().project;
        for (side, view) in [self, later].into_iter().enumerate() {
            for root in &view.roots {
                let file = view.file_by_id(*root)?;
                let entity = file.as_output().map_or(&file.name, |origin| &origin.entity);
                let open = |it: &&mut (&str, [Option<&File>; 2])| {
                    side == 1 && same_project && it.0 == entity && it.1[1].is_none()
                };
                match pairs.iter_mut().find(open) {
                    Some((_, files)) => files[1] = Some(file),
                    None => pairs.push((entity, [0, 1].map(|at| (at == side).then_some(file)))),
                }
            }
        }
        // A curation step writes the same records under another name.
        for at in (0..pairs.len()).rev() {
            let (entity, [None, Some(new)]) = pairs[at] else {
                continue;
            };
            let is_same = |pair: &&mut Pair<'_>| match pair.1 {
                [Some(old), None] => same_project && self.uncurated(old) == later.uncurated(new),
                _ => false,
            };
            if let Some(pair) = pairs.iter_mut().find(is_same) {
                *pair = (entity, [pair.1[0], Some(new)]);
                pairs.remove(at);
            }
        }
        Ok(pairs)
    }

    /// The entity or name of the file that curation made this one from, or else its own.
    fn uncurated<'a>(&'a self, mut file: &'a File) -> &'a str {
        let (view, original) = self.private_twin(file).unwrap_or((self, file));
        file = original;
        let runs = view.graph().runs.iter().rev();
        for run in runs.filter(|run| run.kind == RunKind::Curation) {
            let corrected = run
                .inputs
                .first()
                .filter(|_| run.outputs.contains(&file.id));
            file = (corrected.and_then(|it| view.graph().file(it.file))).unwrap_or(file);
        }
        file.as_output().map_or(&file.name, |origin| &origin.entity)
    }
}

fn prints(printer: &Printer, view: &View, file: Option<&File>) -> Result<Vec<Print>> {
    let Some(file) = file else {
        return Ok(Vec::new());
    };
    printer
        .whole(view, file)?
        .ok_or_else(|| Error::unavailable(format!("{} does not hold `{}`", view.scope, file.name)))
}

/// One output on both sides.
struct Comparison<'a> {
    sides: [(&'a View, Option<&'a File>); 2],
    causes: FileCauses<'a>,
}

impl Comparison<'_> {
    fn fill(
        &self,
        list: &mut List,
        rows: impl Iterator<Item = [Option<Row>; 2]> + Clone,
        totals: &mut BTreeMap<Cause, u64>,
    ) -> Result<()> {
        let mut count = 0;
        for rows in rows.clone() {
            *totals.entry(self.causes.of(rows)[0]).or_default() += 1;
            count += 1;
        }
        list.count += count;
        for rows in list.page.advance(rows, count) {
            list.changes.extend(self.change(rows)?);
        }
        Ok(())
    }

    fn change(&self, rows: [Option<Row>; 2]) -> Result<Option<Change>> {
        let [old, new] = [0, 1].map(|side| match (self.sides[side], rows[side]) {
            ((view, Some(file)), Some(row)) => view.describe_one(file, row).map(Some),
            _ => Ok(None),
        });
        let (old, new) = (old?, new?);
        let (previous_row, fields) = match (&old, &new) {
            (Some(old), Some(new)) => (Some(old.row), field_changes(old, new)),
            _ => (None, Vec::new()),
        };
        let causes = self.causes.of(rows);
        Ok(new.or(old).map(|record| Change {
            record,
            previous_row,
            cause: causes[0],
            causes,
            fields,
        }))
    }
}

fn field_changes(old: &RecordInfo, new: &RecordInfo) -> Vec<FieldChange> {
    let mut fields = IndexMap::<&str, [Option<&str>; 2]>::new();
    for (side, record) in [(1, new), (0, old)] {
        for (field, value) in record.values.iter().flat_map(|values| values.iter()) {
            fields.entry(field).or_default()[side] = value;
        }
    }
    let differing = fields.into_iter().filter(|(_, [old, new])| old != new);
    differing
        .map(|(field, [before, after])| FieldChange {
            field: field.to_owned(),
            before: before.map(str::to_owned),
            after: after.map(str::to_owned),
        })
        .collect()
}
