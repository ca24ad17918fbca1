//! A proposal's evidence: the records that it cites, and where they are after a refresh.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use menba_closure::Evidence;
use menba_closure::graph::{File, Graph};
use menba_model::rows::{CatalogEntity, EvidenceEdge, SourceRecord};
use menba_model::vocabulary::{BlockingSet, EndpointKind, Role};
use menba_model::{Code, Digest, Error, FileId, Id, ProposalId, Result, canonical};
use menba_records::{Dataset, RecordSet, Row};
use menba_store::Tx;
use menba_workspace::history::standing::Withdrawals;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::proposal::draft::{Citation, Draft, Pick};
use crate::state::upstream::{Hashing, Upstream, selected};
use crate::state::wording::{describe, quote_key};

/// One record of evidence, as the reviewers saw it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cited {
    pub file: String,
    pub id: Id,
    pub key: Vec<String>,
    pub row: Row,
    pub sha256: Digest,
}

impl Cited {
    pub fn describe(&self) -> String {
        match self.key.is_empty() {
            true => format!("`{}`, row {}", self.file, self.row),
            false => describe(&self.file, &self.key),
        }
    }
}

/// The evidence of a draft. What all its actions share comes first.
pub(crate) struct Citations {
    positions: IndexSet<Citation>,
    pub shared: u32,
    pub cited: Vec<Cited>,
    pub files: Vec<File>,
    sources: Vec<SourceRecord>,
    entities: Vec<CatalogEntity>,
}

impl Citations {
    pub fn of(
        draft: &Draft,
        selection: &Graph,
        evidence: &dyn Evidence,
        withdrawals: &Withdrawals,
    ) -> Result<Self> {
        let mut positions: IndexSet<Citation> = draft.evidence.iter().cloned().collect();
        let shared = positions.len() as u32;
        positions.extend(
            draft
                .actions
                .iter()
                .flat_map(|drafted| &drafted.evidence)
                .cloned(),
        );
        let mut by_file: IndexMap<&str, Vec<(usize, &Pick)>> = IndexMap::new();
        for (position, Citation { file, pick }) in positions.iter().enumerate() {
            by_file.entry(file).or_default().push((position, pick));
        }
        let (mut cited, mut files) = (vec![None; positions.len()], Vec::new());
        let (mut sources, mut entities) = (Vec::new(), Vec::new());
        for (name, picks) in by_file {
            let file = selected(selection, name)?;
            let dataset = evidence.dataset(file)?;
            let withdrawn = withdrawn_rows(withdrawals, selection, file, evidence)?;
            let rows = rows_of(&dataset, file, picks.iter().map(|(_, pick)| *pick))?;
            for ((position, _), record) in picks.iter().zip(dataset.records(&rows)?) {
                let id = file.record_id(&selection.project, &record);
                let item = Cited {
                    file: name.into(),
                    id,
                    key: record.key,
                    row: record.row,
                    sha256: record.sha256,
                };
                if withdrawn.contains(item.row) {
                    let message = format!("{} has been withdrawn", item.describe());
                    return Err(
                        Error::refused(Code::Withdrawn, message).with_hint("cite other evidence")
                    );
                }
                let fields = record.content.iter().flat_map(|content| &content.fields);
                let fields = fields.map(|(field, value)| json!({ "field": field, "value": value }));
                match file.as_output() {
                    Some(output) => entities.push(CatalogEntity {
                        id,
                        project: selection.project.clone(),
                        namespace: output.entity.clone(),
                    }),
                    None => sources.push(SourceRecord {
                        id,
                        artifact_id: file.artifact,
                        selector_profile: file.profile.selector_profile(),
                        selector: canonical::to_string(
                            &json!({ "file": file.id, "row": item.row }),
                        ),
                        size: record.size,
                        sha256: item.sha256,
                        witness_root: canonical::inventory_root("menba-record-witness-v1", fields),
                    }),
                }
                cited[*position] = Some(item);
            }
            files.push(file.clone());
        }
        Ok(Self {
            positions,
            shared,
            cited: cited.into_iter().flatten().collect(),
            files,
            sources,
            entities,
        })
    }

    pub fn position(&self, citation: &Citation) -> u32 {
        let position = self.positions.get_index_of(citation);
        position.expect("the draft's citations are all here") as u32
    }

    /// Ties the evidence, and the candidates that were promoted, to a revision.
    pub fn record(
        &self,
        tx: &mut Tx<'_>,
        revision: Id,
        candidates: impl Iterator<Item = Id>,
    ) -> Result<()> {
        tx.ensure_all(&self.sources)?;
        tx.ensure_all(&self.entities)?;
        let bases = (self
            .sources
            .iter()
            .map(|it| (EndpointKind::SourceRecord, it.id)))
        .chain(self.entities.iter().map(|it| (EndpointKind::Entity, it.id)))
        .chain(candidates.map(|id| (EndpointKind::CurationCandidate, id)));
        let (role, none) = (Role::CurationBasis, None::<Id>);
        let edge = |(from_kind, from_id)| EvidenceEdge {
            id: Id::derived(
                "menba-evidence-edge-v1",
                &(role, from_id, revision, none, none),
            ),
            role,
            from_kind,
            from_id,
            to_kind: EndpointKind::CurationProposal,
            to_id: revision,
            run_id: None,
            coverage_id: None,
            details: "{}".into(),
        };
        tx.ensure_all(&bases.map(edge).collect::<Vec<_>>())
    }
}

pub(crate) fn withdrawn_rows(
    withdrawals: &Withdrawals,
    graph: &Graph,
    file: &File,
    evidence: &dyn Evidence,
) -> Result<RecordSet> {
    let each = withdrawals.in_file(graph, file, evidence)?;
    Ok(each.iter().flat_map(|(_, rows)| rows.iter()).collect())
}

fn rows_of<'p>(
    dataset: &Dataset,
    file: &File,
    picks: impl Iterator<Item = &'p Pick> + Clone,
) -> Result<Vec<Row>> {
    let mut upstream = Upstream::new(dataset.key());
    for pick in picks.clone() {
        if let Pick::Key(key) = pick {
            upstream.ask(key, std::iter::empty(), false);
        }
    }
    upstream.scan(dataset)?;
    let name = &file.name;
    let row = |pick: &Pick| match pick {
        Pick::Row(row) => Ok(*row),
        Pick::Where(_) => Err(Error::input(
            Code::BadKey,
            "evidence is named by `key` or `row`",
        )),
        Pick::Key(key) => match upstream.get(key) {
            Some(found) if !found.repeated => Ok(found.row),
            Some(_) => {
                let rows: Vec<String> = dataset
                    .find(key)?
                    .iter()
                    .take(10)
                    .map(Row::to_string)
                    .collect();
                let message = format!(
                    "several records of `{name}` have the key {}",
                    quote_key(key)
                );
                Err(Error::input(Code::AmbiguousTarget, message)
                    .with_hint(format!("name one with `row`: {}", rows.join(", "))))
            }
            None => {
                // This names the cause if the key does not fit the file.
                dataset.find(key)?;
                let message = format!("no record of `{name}` has the key {}", quote_key(key));
                Err(Error::not_found(message).with_hint("keys compare as exact text"))
            }
        },
    };
    picks.map(row).collect()
}

/// Where the cited records are in a later state of their file, by their digests.
fn relocate<'c>(
    dataset: &Dataset,
    cited: impl Iterator<Item = &'c Cited>,
) -> Result<HashMap<(Digest, &'c [String]), Row>> {
    let mut hashing = Hashing::default();
    let mut wanted: HashMap<Digest, Vec<(&Cited, u128)>> = HashMap::new();
    let (mut keys, mut by_content) = (HashSet::new(), false);
    for item in cited {
        let key = hashing.key(&item.key);
        by_content |= item.key.len() != dataset.key().len();
        keys.insert(key);
        wanted.entry(item.sha256).or_default().push((item, key));
    }
    let mut found = HashMap::new();
    dataset.scan(dataset.key(), |record| {
        let key = hashing.values((0..dataset.key().len()).map(|field| record.value(field)));
        if !by_content && !keys.contains(&key) {
            return Ok(());
        }
        for (item, its_key) in wanted.get(&record.sha256()?).into_iter().flatten() {
            // A token's bytes do not hold its key.
            if *its_key == key || item.key.len() != dataset.key().len() {
                let row = found
                    .entry((item.sha256, item.key.as_slice()))
                    .or_insert(record.row());
                if item.row == record.row() {
                    *row = item.row;
                }
            }
        }
        Ok(())
    })?;
    Ok(found)
}

/// Finds the evidence of some revisions in the files as they are now.
pub(crate) struct Relocation<'c>(HashMap<&'c str, Relocated<'c>>);

struct Relocated<'c> {
    file: FileId,
    rows: HashMap<(Digest, &'c [String]), Row>,
    withdrawn: RecordSet,
}

#[derive(Clone, Copy)]
pub(crate) enum Whereabouts {
    At(FileId, Row),
    Withdrawn,
    /// It has changed, or it or its file is gone.
    Lost,
}

impl<'c> Relocation<'c> {
    /// `files` have their withdrawn rows with them.
    pub fn of(
        cited: &[&'c Cited],
        files: &[(&File, RecordSet)],
        evidence: &dyn Evidence,
    ) -> Result<Self> {
        let mut relocated = HashMap::new();
        for (file, withdrawn) in files {
            let mut in_file = cited
                .iter()
                .copied()
                .filter(|it| it.file == file.name)
                .peekable();
            if let Some(name) = in_file.peek().map(|item| item.file.as_str()) {
                let rows = relocate(&*evidence.dataset(file)?, in_file)?;
                let (file, withdrawn) = (file.id, withdrawn.clone());
                relocated.insert(
                    name,
                    Relocated {
                        file,
                        rows,
                        withdrawn,
                    },
                );
            }
        }
        Ok(Self(relocated))
    }

    pub fn find(&self, item: &'c Cited) -> Whereabouts {
        let file = self.0.get(item.file.as_str());
        match file.and_then(|it| Some((it, *it.rows.get(&(item.sha256, &item.key))?))) {
            Some((file, row)) if file.withdrawn.contains(row) => Whereabouts::Withdrawn,
            Some((file, row)) => Whereabouts::At(file.file, row),
            None => Whereabouts::Lost,
        }
    }
}

/// What blocks a release for a piece of evidence, and the cure.
pub(crate) fn objection(
    item: &Cited,
    whereabouts: Whereabouts,
    proposal: ProposalId,
) -> Option<(BlockingSet, String, String)> {
    let (set, fate, cure) = match whereabouts {
        Whereabouts::At(..) => return None,
        Whereabouts::Withdrawn => (
            BlockingSet::RightsOrAttributionBlockers,
            "has been withdrawn",
            " FILE` with other evidence",
        ),
        Whereabouts::Lost => (
            BlockingSet::MissingSupport,
            "has changed or gone since review",
            "`",
        ),
    };
    let cause = format!(
        "the evidence in `{}` for the proposal {proposal} {fate}",
        item.file
    );
    Some((
        set,
        cause,
        format!("run `menba curate revise {proposal}{cure}, then review, apply and release it"),
    ))
}
