//! Finds the records that an erasure takes.
//!
//! 1. The withdrawn records go, in every capture, and their keys and values are sought.
//! 2. A file is *touched* if a run on its way was given one of them.
//! 3. A value is no longer sought once a record that stays holds it: one of a source, or of an
//!    untouched output. But a record that only an earlier capture has, and that copies a withdrawn
//!    passage, does not stay.
//! 4. In a touched file, those records go that lineage leads to, and those that hold what is sought.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use menba_closure::Evidence;
use menba_closure::graph::{File, Graph, Run};
use menba_model::vocabulary::{Basis, Role};
use menba_model::{AssertionId, Digest, ErrorKind, FileId, Result};
use menba_records::{Dataset, Format, RecordSet, Row};
use menba_workspace::evidence::{LedgerEvidence, is_retained};
use menba_workspace::history::standing::Withdrawals;
use rayon::prelude::*;

use super::holdings::{Holdings, PieceKey, alone, by_part};
use super::sought::{Sought, key_of};

/// One part of a file, wherever it occurs. Its rows are numbered within it.
#[derive(Default)]
pub(super) struct Piece {
    /// The part as a file, once for each name, key and index under which it occurs.
    pub files: Vec<File>,
    /// Whether some file has other parts beside it.
    pub is_shard: bool,
    pub withdrawn: Vec<(AssertionId, RecordSet)>,
    /// All that go now.
    pub rows: RecordSet,
    /// Those that an earlier erasure took.
    pub erased: RecordSet,
    /// Whether a last run has it.
    pub is_current: bool,
    /// Whether a source has it, or a run that was given nothing withdrawn wrote it.
    is_untouched: bool,
    /// How it has been searched, if it has: whether coarsely.
    searched: Option<bool>,
}

pub(super) struct Reach<'a> {
    evidence: &'a LedgerEvidence,
    pub pieces: BTreeMap<PieceKey, Piece>,
    pub sought: Sought,
    /// The names and entities of the files that have withdrawn records or are touched.
    pub related: HashSet<String>,
    /// The lineage reports of the runs that were given withdrawn records.
    pub reports: HashSet<Digest>,
    /// Records that stay, and hold a withdrawn key or long text.
    pub quoting: BTreeMap<PieceKey, RecordSet>,
    /// Touched files of which lineage does not tell the records apart.
    pub coarse: BTreeSet<String>,
    /// Files that a withdrawal names, and that are not at hand.
    pub unsearched: BTreeSet<String>,
    /// Blobs that stay, since a record that is not withdrawn has the same bytes.
    pub spared: HashSet<Digest>,
    /// The code of the last runs, which a run would store again.
    pub current_code: HashSet<Digest>,
}

impl<'a> Reach<'a> {
    /// Step 1.
    pub fn of_withdrawn(
        evidence: &'a LedgerEvidence,
        holdings: &Holdings,
        project: &str,
        withdrawals: &Withdrawals,
    ) -> Result<Self> {
        let mut reach = Self {
            evidence,
            pieces: BTreeMap::new(),
            sought: Sought::new(),
            related: HashSet::new(),
            reports: HashSet::new(),
            quoting: BTreeMap::new(),
            coarse: BTreeSet::new(),
            unsearched: BTreeSet::new(),
            spared: HashSet::new(),
            current_code: HashSet::new(),
        };
        let mut seen = HashSet::new();
        for (number, graph) in holdings.graphs().enumerate() {
            for file in &graph.files {
                if !seen.insert(file.id) {
                    continue;
                }
                reach.add_pieces(file, number < holdings.selections.len())?;
                if graph.project != project {
                    continue;
                }
                match withdrawals.in_file(graph, file, &evidence.afresh()) {
                    Err(error) if error.kind() == ErrorKind::Unavailable => {
                        reach.unsearched.insert(file.name.clone());
                    }
                    taken => reach.take(file, taken?),
                }
            }
        }
        for piece in reach.pieces.values().filter(|it| !it.rows.is_empty()) {
            for file in distinct_keys(&piece.files) {
                reach
                    .sought
                    .learn(&evidence.open_kept(file)?, &piece.rows)?;
            }
        }
        Ok(reach)
    }

    fn add_pieces(&mut self, file: &File, is_current: bool) -> Result<()> {
        for part in &file.parts {
            let piece = self.pieces.entry(PieceKey::of(file, part)).or_default();
            let alone = alone(file, part);
            let is_alike = |other: &File| {
                (&other.name, &other.profile, &other.parts)
                    == (&alone.name, &alone.profile, &alone.parts)
                    && is_retained(other) == is_retained(&alone)
            };
            piece.is_shard |= file.parts.len() > 1
                || part.path != file.name.split('#').next().unwrap_or_default();
            piece.is_current |= is_current;
            if !piece.files.iter().any(is_alike) {
                for erased in self.evidence.erased(&alone)? {
                    piece.erased |= &erased.rows;
                }
                piece.files.push(alone);
            }
        }
        Ok(())
    }

    fn take(&mut self, file: &File, taken: Vec<(AssertionId, RecordSet)>) {
        for (withdrawal, rows) in taken {
            self.related.insert(file.name.clone());
            for (part, rows) in by_part(file, &rows).filter(|(_, rows)| !rows.is_empty()) {
                let piece = self.pieces.entry(PieceKey::of(file, part)).or_default();
                let new = &(&rows - &piece.rows) - &piece.erased;
                if !new.is_empty() {
                    piece.rows |= &new;
                    piece.withdrawn.push((withdrawal, new));
                }
            }
        }
    }

    /// The rows of a file that go, or are gone.
    pub fn rows_of(&self, file: &File) -> RecordSet {
        let (mut rows, mut before) = (RecordSet::new(), 0);
        for part in &file.parts {
            if let Some(piece) = self.pieces.get(&PieceKey::of(file, part)) {
                let own = piece.rows.iter().chain(piece.erased.iter());
                rows.extend(own.map(|row| row + before));
            }
            before += part.records;
        }
        rows
    }

    /// Whether some file has this blob as a part.
    pub fn has_piece(&self, blob: Digest) -> bool {
        let mut from = self.pieces.range(PieceKey::first_of(blob)..);
        from.next().is_some_and(|(key, _)| key.0 == blob)
    }

    /// Whether one row of a file goes.
    pub fn takes(&self, file: &File, mut row: Row) -> bool {
        for part in &file.parts {
            if row <= part.records {
                return self.pieces[&PieceKey::of(file, part)].rows.contains(row);
            }
            row -= part.records;
        }
        false
    }

    /// Those of an input's rows that go, and that the run was given.
    fn given(&self, graph: &Graph, run: &Run, input: FileId) -> Result<RecordSet> {
        let mut rows = graph
            .file(input)
            .map(|file| self.rows_of(file))
            .unwrap_or_default();
        let withheld = run.inputs.iter().find(|it| it.file == input);
        if let Some(withheld) = withheld.and_then(|it| it.withheld.as_ref()) {
            rows -= &*self.evidence.set(withheld)?;
        }
        Ok(rows)
    }

    /// Steps 2 to 4.
    pub fn follow(&mut self, holdings: &Holdings) -> Result<()> {
        let (feeding, _) = self.mark_touched(holdings)?;
        self.spare_shared(&feeding, true)?;
        self.take_earlier_copies()?;
        let (feeding, touched) = self.mark_touched(holdings)?;
        self.spare_shared(&feeding, false)?;
        for (graph, touched) in holdings.graphs().zip(touched) {
            for run in &graph.runs {
                let outputs = run.outputs.iter().filter(|it| touched.contains(it));
                for output in outputs.filter_map(|id| graph.file(*id)) {
                    self.follow_into(graph, run, output)?;
                }
            }
        }
        // An output that only a correction cites has no lineage here.
        for file in holdings.loose.iter().flat_map(|graph| &graph.files) {
            let is_searched = |part| self.pieces[&PieceKey::of(file, part)].searched.is_some();
            if self.related.contains(&file.name) && !file.parts.iter().all(is_searched) {
                self.search(file, true)?;
            }
        }
        self.note_keys()
    }

    /// Step 2. Gives the names of the files that matter to step 3, and each graph's touched outputs.
    fn mark_touched(
        &mut self,
        holdings: &Holdings,
    ) -> Result<(HashSet<String>, Vec<HashSet<FileId>>)> {
        for piece in self.pieces.values_mut() {
            piece.is_untouched = piece.files.iter().any(|file| file.as_source().is_some());
        }
        let mut feeding = self.related.clone();
        let touched = holdings
            .graphs()
            .map(|graph| self.touched(graph, &mut feeding));
        let touched = touched.collect::<Result<_>>()?;
        Ok((feeding, touched))
    }

    /// Nobody can withdraw such a copy, since the project no longer has it.
    fn take_earlier_copies(&mut self) -> Result<()> {
        if !self.sought.phrases.has_passages() {
            return Ok(());
        }
        let is_earlier = |(_, piece): &(&PieceKey, &Piece)| {
            !piece.is_current && piece.files.iter().any(|file| file.as_source().is_some())
        };
        let copies = self
            .pieces
            .par_iter()
            .filter(is_earlier)
            .map(|(key, piece)| {
                let rows = self.open(piece)?.map(|it| self.sought.copies_in(&it));
                Ok((key.clone(), rows.transpose()?.unwrap_or_default()))
            });
        for (key, rows) in copies.collect::<Result<Vec<_>>>()? {
            self.pieces.entry(key).or_default().rows |= &rows;
        }
        Ok(())
    }

    /// The touched outputs of a graph. `feeding` gains their names, and those of all behind them.
    fn touched(&mut self, graph: &Graph, feeding: &mut HashSet<String>) -> Result<HashSet<FileId>> {
        let mut touched = HashSet::new();
        for run in &graph.runs {
            let mut is_fed = false;
            for input in run.inputs.iter().map(|input| input.file) {
                // The step could read every table of a database.
                let artifact = graph.file(input).map(|file| file.artifact);
                let tables = graph
                    .files
                    .iter()
                    .filter(|it| Some(it.artifact) == artifact);
                let is_hidden = run.inputs.iter().any(|it| it.withheld.is_some());
                for table in tables.filter(|it| it.id == input || !is_hidden) {
                    is_fed |= touched.contains(&table.id)
                        || !self.given(graph, run, table.id)?.is_empty();
                }
            }
            let outputs = run.outputs.iter().filter_map(|id| graph.file(*id));
            for file in outputs {
                if is_fed {
                    touched.insert(file.id);
                    self.related.insert(file.name.clone());
                    self.related
                        .extend(file.as_output().map(|it| it.entity.clone()));
                    continue;
                }
                for part in &file.parts {
                    self.pieces
                        .entry(PieceKey::of(file, part))
                        .or_default()
                        .is_untouched = true;
                }
            }
            let sealed = run.seal.iter().filter(|_| is_fed);
            self.reports.extend(sealed.flat_map(|seal| &seal.reports));
        }
        let mut behind = touched.clone();
        for run in graph.runs.iter().rev() {
            if run.outputs.iter().any(|output| behind.contains(output)) {
                behind.extend(run.inputs.iter().map(|input| input.file));
            }
        }
        let behind = graph.files.iter().filter(|file| behind.contains(&file.id));
        feeding.extend(behind.map(|file| file.name.clone()));
        Ok(touched)
    }

    /// Step 3. No other file can have put a value into a touched one, so no other is read.
    fn spare_shared(&mut self, feeding: &HashSet<String>, current: bool) -> Result<()> {
        let withdrawn_from = self
            .pieces
            .iter()
            .filter(|(_, piece)| !piece.rows.is_empty());
        let formats: HashMap<Digest, Format> = withdrawn_from
            .map(|(key, piece)| (key.0, piece.files[0].profile.format))
            .collect();
        let speaks = |(key, piece): &(&PieceKey, &Piece)| {
            piece.is_untouched
                && piece.is_current == current
                && !self.sought.phrases.is_empty()
                && piece.files.iter().any(|file| feeding.contains(&file.name))
                // The same bytes in another format are the withdrawn records over again.
                && formats.get(&key.0).is_none_or(|it| *it == piece.files[0].profile.format)
        };
        let shared = self.pieces.par_iter().filter(speaks).map(|(key, piece)| {
            let dataset = self.open(piece)?;
            let shared = dataset.map(|it| self.sought.shared_in(&it, &piece.rows));
            Ok((key.clone(), shared.transpose()?.unwrap_or_default()))
        });
        for (key, (phrases, rows)) in shared.collect::<Result<Vec<_>>>()? {
            phrases
                .into_iter()
                .for_each(|it| self.sought.phrases.remove(it));
            self.quoting
                .extend((!rows.is_empty()).then_some((key, rows)));
        }
        Ok(())
    }

    /// `None` for a source that is neither retained nor in the project.
    fn open(&self, piece: &Piece) -> Result<Option<Dataset>> {
        let file = piece.files.iter().find(|file| is_retained(file));
        match self.evidence.open_kept(file.unwrap_or(&piece.files[0])) {
            Err(error) if error.kind() == ErrorKind::Unavailable => Ok(None),
            other => other.map(Some),
        }
    }

    fn follow_into(&mut self, graph: &Graph, run: &Run, output: &File) -> Result<()> {
        let (mut rows, mut is_coarse) = (RecordSet::new(), false);
        for link in run.account.links.iter().filter(|it| it.output == output.id) {
            let given = self.given(graph, run, link.input)?;
            if given.is_empty() {
                continue;
            }
            // In the other roles a record decides something, and gives no content.
            let gives_content = matches!(link.role, Role::DirectSource | Role::TransformationInput);
            match link.edges {
                Some(_) if gives_content => rows |= &link.forward(self.evidence, output, &given)?,
                Some(_) => {}
                None => is_coarse |= link.basis != Basis::None,
            }
        }
        for (part, rows) in by_part(output, &rows) {
            let piece = self.pieces.entry(PieceKey::of(output, part)).or_default();
            if !piece.is_untouched {
                piece.rows |= &(&rows - &piece.erased);
            }
        }
        self.search(output, is_coarse)
    }

    fn search(&mut self, file: &File, is_coarse: bool) -> Result<()> {
        let keys: BTreeSet<_> = file.parts.iter().map(|it| PieceKey::of(file, it)).collect();
        let is_due = |key: &PieceKey| {
            let piece = &self.pieces[key];
            !piece.is_untouched && piece.searched < Some(is_coarse)
        };
        let found = keys.into_par_iter().filter(is_due).map(|key| {
            let dataset = self.open(&self.pieces[&key])?;
            let rows = dataset.map(|dataset| self.sought.rows_in(&dataset, is_coarse));
            Ok((key, rows.transpose()?.unwrap_or_default()))
        });
        for (key, rows) in found.collect::<Result<Vec<_>>>()? {
            let piece = self.pieces.entry(key).or_default();
            piece.rows |= &rows;
            piece.searched = Some(is_coarse);
            if is_coarse
                && piece.rows.count() + piece.erased.count() < piece.files[0].records.into()
            {
                self.coarse.insert(file.name.clone());
            }
        }
        Ok(())
    }

    /// Notes the keys and paths of all that goes, by which corrections and graphs name it.
    fn note_keys(&mut self) -> Result<()> {
        for piece in self.pieces.values() {
            let is_gone = !piece.rows.is_empty() || !piece.erased.is_empty();
            for file in piece.files.iter().filter(|_| is_gone) {
                let path = &file.parts[0].path;
                let name = path.rsplit('/').next().unwrap_or(path);
                if file.profile.format == Format::Files
                    || (piece.is_shard && self.sought.is_in_text(name))
                {
                    // An imported bundle knows its files by their paths under `data/`.
                    let inside = path.split_once("/data/").map(|(_, inside)| inside);
                    self.sought
                        .paths
                        .extend(inside.into_iter().chain([&**path]).map(String::from));
                }
                let Some(output) = file.as_output().filter(|_| !piece.rows.is_empty()) else {
                    continue;
                };
                let dataset = self.evidence.open_kept(file)?;
                if dataset.key().is_empty() {
                    continue;
                }
                dataset.scan(dataset.key(), |record| {
                    if piece.rows.contains(record.row()) {
                        let key = key_of(&dataset, record);
                        self.sought.add_key(&file.name, &key);
                        self.sought.add_key(&output.entity, &key);
                    }
                    Ok(())
                })?;
            }
        }
        Ok(())
    }
}

fn distinct_keys(files: &[File]) -> impl Iterator<Item = &File> {
    let mut seen = HashSet::new();
    let files = files.iter().filter(|file| file.as_source().is_some());
    files.filter(move |file| seen.insert((&file.name, &file.profile.key)))
}
