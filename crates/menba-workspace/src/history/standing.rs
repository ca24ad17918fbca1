//! The withdrawals that stand, and the rows that they take from a file.

#![warn(missing_docs)]

use std::collections::{BTreeSet, HashMap};

use menba_closure::Evidence;
use menba_closure::graph::{Assertion, File, Graph};
use menba_model::{AssertionId, Digest, Result, canonical};
use menba_pipeline::Pipeline;
use menba_records::RecordSet;
use menba_store::Blobs;
use serde::Serialize;

use crate::Workspace;
use crate::history::withdrawal::{
    Book, Draft, KIND, Lifted, Memo, Sought, Take, What, Withdrawal, WithdrawnValues,
    identical_records, rows_taken, source_name,
};

/// One withdrawal, as the log shows it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct WithdrawalEntry {
    /// The withdrawal's id.
    pub id: AssertionId,
    /// The name of the source.
    pub source: String,
    /// The files that it takes records from.
    pub files: Vec<String>,
    /// Why it was made.
    pub reason: String,
    /// When, in RFC 3339.
    pub made: String,
    /// How many it took when it was made, if that was recorded.
    pub records: Option<u64>,
    /// Whether it also takes the records that pass its tests later.
    pub rule: bool,
    /// The act that ended it.
    pub lifted: Option<Lifted>,
}

/// The withdrawals that stand in a project.
pub struct Withdrawals {
    /// Oldest first.
    all: Vec<Withdrawal>,
    lifts: HashMap<AssertionId, Lifted>,
    /// The files that withdrawals name and the pipeline still has.
    declared: BTreeSet<String>,
    blobs: Blobs,
    memo: Memo,
}

impl Withdrawals {
    /// Reads those of the project with this name.
    pub fn load(workspace: &Workspace, name: &str, pipeline: Option<&Pipeline>) -> Result<Self> {
        let is_declared = |file: &str| pipeline.is_none_or(|it| it.source_file(file).is_some());
        Self::among(workspace, name, is_declared)
    }

    /// `is_declared` says whether the project still has a source file of that name.
    pub fn among(
        workspace: &Workspace,
        name: &str,
        is_declared: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let Book {
            withdrawals, lifts, ..
        } = Book::read(workspace, name)?;
        let mut declared: BTreeSet<String> =
            withdrawals.iter().flat_map(Withdrawal::files).collect();
        declared.retain(|file| is_declared(file));
        Ok(Self {
            all: withdrawals,
            lifts,
            declared,
            blobs: workspace.blobs().clone(),
            memo: Memo::in_project(workspace.root()),
        })
    }

    /// One withdrawal that is being made. It writes nothing.
    pub fn only(workspace: &Workspace, withdrawal: Withdrawal) -> Self {
        Self {
            declared: withdrawal.files().into_iter().collect(),
            all: vec![withdrawal],
            lifts: HashMap::new(),
            blobs: workspace.blobs().clone(),
            memo: Memo::default(),
        }
    }

    /// Keeps only these withdrawals.
    pub fn retain(&mut self, ids: &[AssertionId]) {
        self.all.retain(|withdrawal| ids.contains(&withdrawal.id));
    }

    /// Trusts nothing that an earlier command remembered.
    #[must_use]
    pub fn afresh(self) -> Self {
        Self {
            memo: Memo::default(),
            ..self
        }
    }

    /// Begins a new one.
    pub fn draft(&self, workspace: &Workspace) -> Draft {
        Draft::new(workspace, self.all.first().map(|it| it.act.salt))
    }

    fn standing(&self) -> impl Iterator<Item = &Withdrawal> {
        self.all
            .iter()
            .filter(|it| !self.lifts.contains_key(&it.id))
    }

    /// Changes with each withdrawal and lift. `None` if none stands.
    pub fn root(&self) -> Option<Digest> {
        let acts: Vec<_> = self
            .standing()
            .map(|it| (it.id, it.act.fingerprints))
            .collect();
        (!acts.is_empty()).then(|| canonical::root("menba-withdrawals-v1", &acts))
    }

    /// Oldest first, with those that were lifted.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = WithdrawalEntry> {
        self.all.iter().map(|withdrawal| {
            let Withdrawal {
                id, reason, act, ..
            } = withdrawal;
            WithdrawalEntry {
                id: *id,
                source: act.takes[0].source.clone(),
                files: withdrawal.files(),
                reason: reason.clone(),
                made: act.made.clone(),
                records: act.records,
                rule: matches!(act.takes[0].what, What::Where(_) | What::SourceWhere(_)),
                lifted: self.lifts.get(id).cloned(),
            }
        })
    }

    /// The node of a withdrawal. Its reason may name a person, so that stays private.
    pub fn assertion(&self, id: AssertionId) -> Option<Assertion> {
        let withdrawal = self.standing().find(|withdrawal| withdrawal.id == id)?;
        Some(Assertion {
            id,
            kind: KIND.into(),
            reason: "withdrawn by the maintainers".into(),
            name: None,
            author: None,
            statement: Some(withdrawal.reason.clone()),
            decision: None,
        })
    }

    /// The pipeline no longer has its file, so it holds for every file of its source.
    fn has_moved(&self, take: &Take) -> bool {
        !take.files.iter().any(|file| self.declared.contains(file))
    }

    /// The takes that hold for a file.
    fn sought_in<'a>(
        &'a self,
        source: &'a str,
        file: &'a File,
    ) -> impl Iterator<Item = Sought<'a>> {
        let takes = self
            .standing()
            .flat_map(|it| (0..it.act.takes.len()).map(move |take| (it, take)));
        takes.filter_map(move |(withdrawal, number)| {
            let take = &withdrawal.act.takes[number];
            let (named, in_source) = (take.files.contains(&file.name), take.source == source);
            let follows = in_source && self.has_moved(take);
            let holds = match &take.what {
                What::Source | What::SourceWhere(_) => in_source,
                What::File => false,
                What::Keys(fields) => follows && *fields == file.profile.key_fields(),
                What::Content | What::Bytes | What::Where(_) => follows,
            };
            (named || holds).then_some(Sought {
                withdrawal,
                take: number,
                needs_fields: named && !matches!(take.what, What::SourceWhere(_)),
            })
        })
    }

    /// The rows that each withdrawal takes from a file. A row belongs to the first that takes it.
    pub fn in_file(
        &self,
        graph: &Graph,
        file: &File,
        evidence: &dyn Evidence,
    ) -> Result<Vec<(AssertionId, RecordSet)>> {
        let Some(source) = source_name(graph, file) else {
            return Ok(Vec::new());
        };
        let sought: Vec<Sought<'_>> = self.sought_in(source, file).collect();
        let mut taken = RecordSet::new();
        let mut found: Vec<(AssertionId, RecordSet)> = Vec::new();
        // No search finds an erased record, and the project's own file may still have it.
        for erased in evidence.erased(file)? {
            if let Some(id) = erased
                .withdrawal
                .filter(|id| self.standing().any(|it| it.id == *id))
            {
                taken |= &erased.rows;
                found.push((id, erased.rows));
            }
        }
        for (sought, mut rows) in sought.iter().zip(self.rows_of(&sought, file, evidence)?) {
            rows -= &taken;
            taken |= &rows;
            if !rows.is_empty() {
                found.push((sought.withdrawal.id, rows));
            }
        }
        let mut merged = indexmap::IndexMap::<AssertionId, RecordSet>::new();
        for (id, rows) in found {
            *merged.entry(id).or_default() |= &rows;
        }
        Ok(merged.into_iter().collect())
    }

    /// The rows that any withdrawal takes from a file.
    pub fn all_in_file(
        &self,
        graph: &Graph,
        file: &File,
        evidence: &dyn Evidence,
    ) -> Result<RecordSet> {
        let mut all = RecordSet::new();
        for (_, rows) in self.in_file(graph, file, evidence)? {
            all |= &rows;
        }
        Ok(all)
    }

    fn rows_of(
        &self,
        sought: &[Sought<'_>],
        file: &File,
        evidence: &dyn Evidence,
    ) -> Result<Vec<RecordSet>> {
        let keys: Vec<Option<Digest>> = sought.iter().map(memo_key).collect();
        let mut known = HashMap::new();
        if keys.iter().any(Option::is_some) {
            known = self.memo.recall(file);
        }
        let unknown = keys.iter().zip(sought).filter_map(|(key, sought)| {
            key.filter(|key| !known.contains_key(key))
                .map(|key| (key, *sought))
        });
        let (new_keys, unknown): (Vec<Digest>, Vec<Sought<'_>>) = unknown.unzip();
        if !unknown.is_empty() {
            let rows = rows_taken(&*evidence.dataset(file)?, &unknown, &self.blobs)?;
            known.extend(new_keys.into_iter().zip(rows));
            self.memo.remember(file, known.clone());
        }
        let rows = |key: Option<Digest>| {
            key.map_or_else(|| RecordSet::all(file.records), |key| known[&key].clone())
        };
        Ok(keys.into_iter().map(rows).collect())
    }

    /// Spares the search for the rows that the first take of a new withdrawal is known to have.
    pub fn know_first_take(&self, file: &File, rows: RecordSet) {
        let sought = Sought {
            withdrawal: &self.all[0],
            take: 0,
            needs_fields: true,
        };
        self.memo.remember(
            file,
            memo_key(&sought)
                .map(|key| (key, rows))
                .into_iter()
                .collect(),
        );
    }

    /// The rows of a source file that are, field for field, records withdrawn from another.
    pub fn copies_in_file(
        &self,
        file: &File,
        evidence: &dyn Evidence,
    ) -> Result<Vec<(AssertionId, RecordSet)>> {
        let is_elsewhere = |it: &&Withdrawal| !it.act.takes[0].files.contains(&file.name);
        let elsewhere: Vec<&Withdrawal> = self.standing().filter(is_elsewhere).collect();
        if elsewhere.is_empty() {
            return Ok(Vec::new());
        }
        let rows = identical_records(&*evidence.dataset(file)?, &elsewhere, &self.blobs)?;
        let found = elsewhere.iter().map(|it| it.id).zip(rows);
        Ok(found.filter(|(_, rows)| !rows.is_empty()).collect())
    }

    /// The fingerprints of their distinctive values.
    pub fn values(&self) -> Result<WithdrawnValues> {
        let mut all = Vec::new();
        for withdrawal in self.standing() {
            let values = withdrawal.fingerprints(&self.blobs)?.values.into_iter();
            all.extend(values.map(|value| (withdrawal.act.salt, value, withdrawal.id)));
        }
        Ok(WithdrawnValues::new(all))
    }

    /// Says which withdrawals can no longer be matched to a file of the pipeline.
    pub fn warnings(&self, pipeline: &Pipeline) -> impl Iterator<Item = String> {
        let is_lost = |take: &&Take| {
            let in_pipeline = pipeline.sources.contains_key(&take.source);
            self.has_moved(take) && (!in_pipeline || matches!(take.what, What::File))
        };
        let takes = self.standing().flat_map(|it| &it.act.takes);
        let lost: BTreeSet<_> = takes
            .filter(is_lost)
            .map(|it| it.files.join("`, `"))
            .collect();
        lost.into_iter().map(|files| {
            format!("a withdrawal names `{files}`, which the pipeline no longer has; if it has a new name, withdraw it again")
        })
    }
}

/// `None` for a take of the whole file, which needs no search.
fn memo_key(
    Sought {
        withdrawal,
        take,
        needs_fields,
    }: &Sought<'_>,
) -> Option<Digest> {
    let (act, what) = (&withdrawal.act, &withdrawal.act.takes[*take].what);
    let identity = (act.salt, act.fingerprints, take, what, needs_fields);
    (!matches!(what, What::Source | What::File))
        .then(|| canonical::root("menba-take-v1", &identity))
}
