//! Keeps withdrawn records out of the answers that others see, and erased ones out of all.

use std::collections::HashMap;
use std::sync::Arc;

use menba_closure::graph::{File, Graph, Members};
use menba_closure::{Bundle, Erased, Evidence};
use menba_model::vocabulary::EvidenceClass;
use menba_model::{ErrorKind, FileId, Result};
use menba_records::{Dataset, LineageTable, Record, RecordSet, Row};
use menba_workspace::evidence::LedgerEvidence;
use menba_workspace::history::standing::Withdrawals;

use crate::query::walk::Reached;
use crate::query::{View, WithdrawalNotice};

impl View {
    /// In an audit view: the withdrawn and erased records, and all that were made from them.
    pub(super) fn withdrawn_reach(&self, withdrawals: &Withdrawals) -> Result<Reached> {
        let mut seeds = Reached::new();
        for file in &self.graph().files {
            let rows = match withdrawals.in_file(self.graph(), file, self.evidence()) {
                // Any record of a file that is not at hand may be the withdrawn one.
                Err(error) if error.kind() == ErrorKind::Unavailable => {
                    RecordSet::all(file.records)
                }
                taken => taken?.iter().flat_map(|(_, rows)| rows.iter()).collect(),
            };
            seeds.insert(file.id, rows);
        }
        let mut reached = self.forward(seeds)?;
        for file in &self.graph().files {
            for erased in self.evidence().erased(file)? {
                *reached.entry(file.id).or_default() |= &erased.rows;
            }
        }
        Ok(reached)
    }

    /// Conceals, in a public view, what `reached` names in the private graph, and says so.
    pub(super) fn conceal_as_in(&mut self, private: &Graph, reached: &Reached) -> Result<()> {
        let (mut concealed, mut notices) = (Reached::new(), Vec::new());
        for file in &self.graph().files {
            let rows = original(private, file).and_then(|file| reached.get(&file.id));
            let rows = &rows.cloned().unwrap_or_default() & &self.held(file)?;
            if !rows.is_empty() {
                notices.push(WithdrawalNotice {
                    file: Some(file.name.clone()),
                    count: Some(rows.count()),
                    cause: "records were withdrawn after publication, and are not shown".into(),
                });
                concealed.insert(file.id, rows);
            }
        }
        (self.concealed, self.scope.withdrawals) = (concealed, notices);
        Ok(())
    }

    /// The audit view behind this one, and its node of a public file.
    pub(super) fn private_twin(&self, file: &File) -> Option<(&View, &File)> {
        let private = self.private.as_deref()?;
        Some((private, original(private.graph(), file)?))
    }

    /// The records of a file that this view does not show, since they are withdrawn.
    pub fn withdrawn(&self, file: &File) -> Option<&RecordSet> {
        self.concealed.get(&file.id)
    }
}

/// The private node of a public file.
fn original<'a>(private: &'a Graph, public: &File) -> Option<&'a File> {
    let mut files = private.files.iter();
    files.find(|file| file.name == public.name && file.sha256 == public.sha256)
}

/// A bundle in the ledger. Of a file that has lost records, the ledger has the rest, and this
/// shows as much of that as the bundle did.
pub(super) struct StoredBundle {
    bundle: Arc<Bundle>,
    ledger: LedgerEvidence,
    /// The private nodes of the files that have lost records, by their public ids.
    erased: HashMap<FileId, File>,
}

impl StoredBundle {
    pub fn new(bundle: Arc<Bundle>, ledger: LedgerEvidence, private: &Graph) -> Result<Self> {
        let mut erased = HashMap::new();
        for public in &bundle.graph().files {
            if let Some(file) = original(private, public)
                && !ledger.erased(file)?.is_empty()
            {
                erased.insert(public.id, file.clone());
            }
        }
        Ok(Self {
            bundle,
            ledger,
            erased,
        })
    }

    /// The private node of a file that has lost records, with the rows that the bundle held.
    fn mended(&self, file: &File) -> Result<Option<(&File, Arc<RecordSet>)>> {
        let (Some(private), graph) = (self.erased.get(&file.id), self.bundle.graph()) else {
            return Ok(None);
        };
        if graph.release.iter().any(|it| it.outputs.contains(&file.id)) {
            return Ok(Some((private, Arc::new(RecordSet::all(file.records)))));
        }
        let excerpt = graph.excerpts().iter().find(|it| it.file == file.id);
        excerpt
            .map(|it| Ok((private, self.set(&it.rows)?)))
            .transpose()
    }
}

impl Evidence for StoredBundle {
    fn set(&self, members: &Members) -> Result<Arc<RecordSet>> {
        self.bundle.set(members)
    }

    fn table(&self, members: &Members) -> Result<Arc<LineageTable>> {
        self.bundle.table(members)
    }

    fn records(&self, file: &File, rows: &[Row]) -> Result<Vec<Record>> {
        // Of a referenced record, the ledger has more than the bundle showed.
        let shows_all = file
            .as_source()
            .is_none_or(|it| it.class == EvidenceClass::Bundled);
        match (self.bundle.records(file, rows), self.mended(file)?) {
            (Err(_), Some((private, held)))
                if shows_all && rows.iter().all(|row| held.contains(*row)) =>
            {
                self.ledger.records(private, rows)
            }
            (answer, _) => answer,
        }
    }

    fn find(&self, file: &File, key: &[String]) -> Result<Vec<Row>> {
        let Some((private, held)) = self.mended(file)? else {
            return self.bundle.find(file, key);
        };
        let mut rows = self.ledger.find(private, key)?;
        rows.retain(|row| held.contains(*row));
        Ok(rows)
    }

    fn dataset(&self, file: &File) -> Result<Arc<Dataset>> {
        match self.mended(file)?.filter(|_| file.as_output().is_some()) {
            Some((private, _)) => self.ledger.dataset(private),
            None => self.bundle.dataset(file),
        }
    }

    fn erased(&self, file: &File) -> Result<Vec<Erased>> {
        let Some((private, held)) = self.mended(file)? else {
            return Ok(Vec::new());
        };
        let mut all = self.ledger.erased(private)?;
        all.iter_mut().for_each(|erased| erased.rows &= &*held);
        all.retain(|erased| !erased.rows.is_empty());
        Ok(all)
    }
}
