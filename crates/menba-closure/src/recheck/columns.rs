//! The values that the inputs of the released outputs can have had.
//!
//! A bundle does not hold an unreleased output. Where one copies a field exactly, its values are
//! among those of the records that it cites, and so the check reaches through to the sources.

use std::collections::{HashMap, HashSet};

use menba_model::vocabulary::BlockingSet;
use menba_model::{FileId, Result};
use menba_records::{Format, Row, Side};

use super::excerpts;
use super::view::{ANY, Form, Mark, View, add_marks, direct_links, distinct, excused, match_keys};
use crate::graph::{File, Link, Nodes, Run, release_of};
use crate::validate::REBUILD;
use crate::{Bundle, Evidence, Finding};

/// The values that each row may have, in order. A row with none may have any.
#[derive(Default)]
pub(super) struct Column(Vec<(Row, Mark)>);

impl Column {
    fn marks(&self, row: Row) -> impl Iterator<Item = Mark> {
        let from = &self.0[self.0.partition_point(|it| it.0 < row)..];
        let known = from.iter().take_while(move |it| it.0 == row);
        let is_unknown = from.first().is_none_or(|it| it.0 != row);
        known.map(|it| it.1).chain(is_unknown.then_some(ANY))
    }

    pub fn allows(&self, row: Row, mark: Mark) -> bool {
        let has = |mark| self.0.binary_search(&(row, mark)).is_ok();
        has(mark) || self.marks(row).next() == Some(ANY)
    }
}

/// Beyond this many values for each edge, a column of an unreleased output is taken as unknown.
const MOST_PER_EDGE: usize = 8;

#[derive(Default)]
pub(super) struct Columns(HashMap<(FileId, View), Column>);

impl Columns {
    /// Also finds the lines of evidence whose keys are not those of their text.
    pub fn load(bundle: &Bundle) -> Result<(Self, Vec<Finding>)> {
        let graph = bundle.graph();
        let released = &release_of(graph)?.outputs;
        let nodes = Nodes::of(graph);
        let runs = nodes.latest_first(&graph.runs);
        let mut wanted = wanted(&nodes, &runs, released);
        let mut views_of =
            |file: &File| Vec::from_iter(wanted.remove(&file.id).unwrap_or_default());

        let (mut columns, mut findings) = (Self::default(), Vec::new());
        for file in graph.files.iter().filter(|it| it.as_source().is_some()) {
            let views = views_of(file);
            let read = excerpts::read(bundle, file, &views)?;
            columns.add(file, views, read.marks);
            if !read.miskeyed.is_empty() {
                let cause = "its line of evidence has a key that its text does not have";
                let finding = Finding::new(BlockingSet::CountOrRootDisagreements, cause, REBUILD);
                findings.push(finding.in_file(&file.name).with_rows(read.miskeyed));
            }
        }
        for run in runs.into_iter().rev() {
            for file in run.outputs.iter().map(|id| nodes.files[id]) {
                let views = views_of(file);
                let marks = if released.contains(&file.id) {
                    scan(bundle, file, &views)?
                } else {
                    let carried = |view| columns.carried(bundle, run, file, view);
                    views.iter().map(carried).collect::<Result<_>>()?
                };
                columns.add(file, views, marks);
            }
        }
        Ok((columns, findings))
    }

    fn add(&mut self, file: &File, views: Vec<View>, marks: Vec<Vec<(Row, Mark)>>) {
        let keys = views.into_iter().map(|view| (file.id, view));
        self.0.extend(keys.zip(marks.into_iter().map(Column)));
    }

    pub fn get(&self, file: FileId, view: View) -> &Column {
        static UNKNOWN: Column = Column(Vec::new());
        self.0.get(&(file, view)).unwrap_or(&UNKNOWN)
    }

    fn carried(
        &self,
        bundle: &Bundle,
        run: &Run,
        file: &File,
        view: &View,
    ) -> Result<Vec<(Row, Mark)>> {
        let excused = excused(bundle, run, file, &view.field)?;
        let mut marks = Vec::new();
        for (link, original) in carriers(run, file, view) {
            let original = self.get(link.input, original);
            let Some(edges) = &link.edges else { continue };
            let mut pairs = bundle.table(edges)?.pairs()?;
            // The original is read in order, since it may have spilled.
            pairs.sort_unstable_by_key(|pair| pair.1);
            let most = marks.len() + pairs.len() * MOST_PER_EDGE + original.0.len();
            for (row, cited) in pairs.into_iter().filter(|it| !excused.contains(it.0)) {
                marks.extend(original.marks(cited).map(|mark| (row, mark)));
                if marks.len() > most {
                    return Ok(Vec::new());
                }
            }
        }
        marks.sort_unstable();
        marks.dedup();
        Ok(marks)
    }
}

/// What the links of the released outputs compare, and what that was copied from.
fn wanted(nodes: &Nodes<'_>, runs: &[&Run], released: &[FileId]) -> HashMap<FileId, HashSet<View>> {
    let mut wanted = HashMap::<_, HashSet<View>>::new();
    for run in runs {
        for file in run.outputs.iter().map(|id| nodes.files[id]) {
            let mut originals = Vec::new();
            if released.contains(&file.id) {
                for link in direct_links(run, file) {
                    let pairs = link.copies.iter().chain(match_keys(link));
                    originals.extend(pairs.map(|pair| (link, View::of(link, pair))));
                }
            } else {
                let views = wanted.get(&file.id).into_iter().flatten();
                originals.extend(views.flat_map(|view| carriers(run, file, view)));
            }
            for (link, view) in originals {
                wanted.entry(link.input).or_default().insert(view);
            }
        }
    }
    wanted
}

/// The input fields of which a field of an unreleased output has the value of one, if any are known.
fn carriers<'a>(run: &'a Run, output: &File, view: &View) -> Vec<(&'a Link, View)> {
    let among = |pairs_of: fn(&Link) -> &[(String, String)]| {
        let pairs = |link: &'a Link| pairs_of(link).iter().map(move |pair| (link, pair));
        let all = direct_links(run, output).flat_map(pairs);
        Vec::from_iter(all.filter(|(_, pair)| pair.0 == view.field))
    };
    let mut found = among(|link| &link.copies);
    // Elsewhere a key may be an array, which matches by its elements.
    if found.is_empty() && matches!(output.profile.format, Format::Csv | Format::Tsv) {
        found = among(match_keys);
    }
    let carry = |(link, pair): (&'a Link, &(String, String))| {
        let (field, form) = (pair.1.clone(), view.form.clone());
        let keeps_it = match Form::of(link, &pair.0) {
            Form::Exact => true,
            Form::Loose => form == Form::Loose,
            Form::As(_) => false,
        };
        keeps_it.then_some((link, View { field, form }))
    };
    Option::from_iter(found.into_iter().map(carry)).unwrap_or_default()
}

fn scan(bundle: &Bundle, file: &File, views: &[View]) -> Result<Vec<Vec<(Row, Mark)>>> {
    let mut marks = vec![Vec::new(); views.len()];
    if !views.is_empty() && file.records > 0 {
        let (fields, places) = distinct(views.iter().map(|view| &view.field));
        bundle.dataset(file)?.scan(&fields, |record| {
            for ((view, marks), place) in views.iter().zip(&mut marks).zip(&places) {
                let own = view
                    .form
                    .marks(Side::Input, file.profile.format, record.value(*place));
                add_marks(marks, record.row(), own);
            }
            Ok(())
        })?;
    }
    Ok(marks)
}
