//! Machines' candidates. One changes nothing until a proposal promotes it and reviewers accept that.

#![warn(missing_docs)]

use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::IndexMap;
use menba_model::rows::CurationCandidate;
use menba_model::vocabulary::{ActionKind, ExclusionReason};
use menba_model::{Code, Error, Id, Result, canonical};
use menba_records::{Format, Profile, Scanned};
use menba_store::Select;
use menba_workspace::history::erasure::Redactor;
use menba_workspace::history::recording::parse_column;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use crate::proposal::copy::{open_table, open_with};
use crate::proposal::draft::{Citation, DraftAction, Intent, Origin, Pick, file_name};
use crate::state::entries::Cell;
use crate::{Curation, Draft};

const PROFILE: &str = "menba-curation-candidate-v1";
const ERASED: &str = r#"{"erased":true}"#;
const FIELDS: [&str; 10] = [
    "action",
    "file",
    "key",
    "field",
    "value",
    "values",
    "into",
    "score",
    "evidence_file",
    "evidence_key",
];

/// What an import of suggestions stored.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Suggested {
    /// Of the set of candidates, whatever their order.
    pub id: Id,
    /// The name of what made them.
    pub generator: String,
    /// How many there are.
    pub count: u64,
    /// How many the ledger did not have.
    pub new: u64,
    /// In the order of the file.
    pub candidates: Vec<Id>,
}

/// Which candidates to promote: those that pass every test that is given.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Promotion {
    /// These suggestions.
    pub ids: Vec<Id>,
    /// Those of this generator.
    pub generator: Option<String>,
    /// Those with at least this score.
    pub min_score: Option<f64>,
}

#[derive(Serialize, Deserialize)]
struct Payload {
    version: u32,
    drafted: DraftAction,
}

impl Curation<'_> {
    /// Imports the candidates of a JSONL, CSV or TSV file, all or none. Repeating it adds nothing.
    pub fn suggest(&self, path: &Path, generator: &str) -> Result<Suggested> {
        menba_pipeline::require_name(generator)?;
        let profile = Profile::for_path(&path.to_string_lossy());
        let is_table = match profile.format {
            Format::Csv | Format::Tsv => true,
            Format::Jsonl => false,
            _ => {
                return Err(bad(format!(
                    "`{}` is not named as JSONL, CSV or TSV",
                    path.display()
                )));
            }
        };
        let dataset = match is_table {
            true => open_table(path, &profile, |columns| {
                columns.iter().any(|it| it == "file")
            })?,
            false => open_with(path, profile)?,
        };
        let (pipeline, mut rows) = (self.workspace.pipeline()?, IndexMap::new());
        dataset.scan(&[], |record| {
            let place = |error: Error| {
                error.at(format_args!(
                    "{}, line {}",
                    dataset.name(),
                    record.line().unwrap_or_default()
                ))
            };
            let Some((drafted, score)) = read(record, is_table).map_err(place)? else {
                return Ok(());
            };
            let files = [&drafted.file]
                .into_iter()
                .chain(drafted.evidence.iter().map(|it| &it.file));
            if let Some(unknown) = files.into_iter().find(|name| pipeline.file(name).is_none()) {
                let error = Error::not_found(format!("menba.yaml has no file `{unknown}`"));
                return Err(place(error.with_hint("name it as menba.yaml does")));
            }
            let payload = Payload {
                version: 1,
                drafted,
            };
            let stated = json!({ "generator": generator, "score": score, "payload": payload });
            let payload_root = canonical::root(PROFILE, &stated);
            let row = CurationCandidate {
                id: Id::derived(PROFILE, &(&self.name, payload_root)),
                project: self.name.clone(),
                generator: generator.into(),
                score,
                payload: canonical::to_string(&stated["payload"]),
                payload_root,
            };
            rows.insert(row.id, row);
            Ok(())
        })?;
        if rows.is_empty() {
            return Err(bad(format!("`{}` holds no candidate", path.display())));
        }
        let candidates: Vec<Id> = rows.keys().copied().collect();
        rows.sort_unstable_keys();
        let id = Id::derived("menba-curation-candidates-v1", &Vec::from_iter(rows.keys()));
        let rows: Vec<_> = rows.into_values().collect();
        let new = self.ledger().write(|tx| {
            let before = tx.count(self.candidates())?;
            tx.ensure_all(&rows)?;
            Ok(tx.count(self.candidates())? - before)
        })?;
        Ok(Suggested {
            id,
            generator: generator.into(),
            count: rows.len() as u64,
            new,
            candidates,
        })
    }

    fn candidates(&self) -> Select<CurationCandidate> {
        Select::all().eq(CurationCandidate::PROJECT, self.name.as_str())
    }

    /// The best first.
    pub(crate) fn chosen_candidates(&self, promotion: &Promotion) -> Result<Vec<Chosen>> {
        let mut select = self.candidates();
        if !promotion.ids.is_empty() {
            select = select.any_of(CurationCandidate::ID, promotion.ids.iter().copied());
        }
        let mut rows = self.ledger().select(select)?;
        let known: HashSet<Id> = rows.iter().map(|row| row.id).collect();
        if let Some(id) = promotion.ids.iter().find(|id| !known.contains(id)) {
            return Err(
                Error::not_found(format!("this project has no candidate {id}"))
                    .with_hint("`menba curate suggest --json` lists the ids as `candidates`"),
            );
        }
        rows.retain(|row| row.payload != ERASED);
        rows.retain(|row| {
            promotion
                .generator
                .as_ref()
                .is_none_or(|it| *it == row.generator)
        });
        let mut scored = Vec::new();
        for row in rows {
            let score = row.score.as_deref().and_then(|score| score.parse().ok());
            let score = score.unwrap_or(f64::NEG_INFINITY);
            if promotion.min_score.is_none_or(|least| score >= least) {
                let Payload { version, drafted } = parse_column(row.id, &row.payload)?;
                menba_model::require_format(
                    &format!("menba-curation-candidate-v{version}"),
                    PROFILE,
                )?;
                let origin = Origin::Candidate(row.id);
                scored.push((score, (row, DraftAction { origin, ..drafted })));
            }
        }
        scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        Ok(scored.into_iter().map(|(_, chosen)| chosen).collect())
    }
}

pub(crate) type Chosen = (CurationCandidate, DraftAction);

/// Of several candidates for one value, the first is taken.
pub(crate) fn draft_of(chosen: Vec<Chosen>, reason: &str) -> Result<Draft> {
    if chosen.is_empty() {
        return Err(Error::not_found("no candidate passes these tests")
            .with_hint("import some with `menba curate suggest`, or lower `--min-score`"));
    }
    let (mut taken, count) = (HashSet::new(), chosen.len());
    let is_best = |drafted: &DraftAction| match (&drafted.intent, &drafted.pick) {
        (Intent::Add(_), _) => true,
        (Intent::Set { field, .. }, pick) => {
            taken.insert((drafted.file.clone(), pick.clone(), Some(field.clone())))
        }
        (_, pick) => taken.insert((drafted.file.clone(), pick.clone(), None)),
    };
    let actions = chosen.into_iter().map(|(_, drafted)| drafted);
    let mut draft = Draft::new(reason, actions.filter(is_best).collect());
    let beaten = count - draft.actions.len();
    (draft.notes)
        .extend((beaten > 0).then(|| format!("candidates left out for a better one: {beaten}")));
    Ok(draft)
}

/// The candidate without its payload, if that names an erased record or holds a withdrawn value.
pub(crate) fn redact_candidate(
    row: CurationCandidate,
    redactor: &dyn Redactor,
) -> Result<Option<CurationCandidate>> {
    if row.payload == ERASED {
        return Ok(None);
    }
    let Payload { drafted, .. } = parse_column(row.id, &row.payload)?;
    let holds = |cell: &Cell| cell.text.as_deref().is_some_and(|it| redactor.holds(it));
    let mut goes = match &drafted.intent {
        Intent::Set { value, .. } => holds(value),
        Intent::Add(values) => values.iter().any(|(_, cell)| holds(cell)),
        Intent::Merge(into) => redactor.takes(&drafted.file, into)?,
        Intent::Retire(_) | Intent::Restore => false,
    };
    let cited = drafted.evidence.iter().map(|it| (&it.file, &it.pick));
    for (file, pick) in cited.chain([(&drafted.file, &drafted.pick)]) {
        goes |= matches!(pick, Pick::Key(key) if redactor.takes(file, key)?);
    }
    let payload = ERASED.into();
    Ok(goes.then_some(CurationCandidate { payload, ..row }))
}

fn bad(message: impl Into<String>) -> Error {
    Error::input(Code::BadCandidate, message).with_hint(format!(
        "a candidate has these fields: {}",
        FIELDS.join(", ")
    ))
}

/// A candidate and its score. A table's empty row is none.
fn read(record: &Scanned<'_>, is_table: bool) -> Result<Option<(DraftAction, Option<String>)>> {
    let mut cells: HashMap<String, Cell> = HashMap::new();
    if is_table {
        let fields = record.fields()?.into_iter();
        let fields = fields.map(|(name, text)| (name, text.unwrap_or_default()));
        let stated = fields.filter(|(name, text)| !text.is_empty() || name == "value");
        cells.extend(stated.map(|(name, text)| (name, Cell::text(text))));
        if cells.values().all(|cell| *cell == Cell::text("")) {
            return Ok(None);
        }
    } else {
        let members: HashMap<String, &RawValue> =
            serde_json::from_slice(record.bytes()?).map_err(|_| bad("it is not a JSON object"))?;
        cells.extend(
            members
                .into_iter()
                .map(|(name, it)| (name, Cell::from_json(it.get()))),
        );
    }
    if let Some(unknown) = cells
        .keys()
        .filter(|it| !FIELDS.contains(&it.as_str()))
        .min()
    {
        return Err(bad(format!("`{unknown}` is not a field of a candidate")));
    }
    let text = |name: &str| cells.get(name).and_then(|cell| cell.text.as_deref());
    let required = |name: &str| text(name).ok_or_else(|| bad(format!("`{name}` is missing")));
    // A compound key is a JSON array, in a table too.
    let key = |name: &str| {
        let text = required(name)?;
        let may_be_list = is_table || cells[name].json;
        let parts = serde_json::from_str::<Vec<&RawValue>>(text)
            .ok()
            .filter(|_| may_be_list);
        Ok(match parts {
            Some(parts) => parts
                .iter()
                .filter_map(|it| Cell::from_json(it.get()).text)
                .collect(),
            None => vec![text.to_owned()],
        })
    };
    let kind = text("action").unwrap_or("set");
    let kind = kind
        .parse()
        .map_err(|_| bad(format!("`{kind}` is not an action")))?;
    let intent = match kind {
        ActionKind::Set => Intent::Set {
            field: required("field")?.into(),
            value: cells
                .get("value")
                .cloned()
                .ok_or_else(|| bad("`value` is missing"))?,
            new_field: false,
        },
        ActionKind::Add => {
            let values: IndexMap<String, &RawValue> = serde_json::from_str(required("values")?)
                .map_err(|_| bad("`values` is not a JSON object"))?;
            let one_line =
                |value: &RawValue| Cell::from_json(&value.get().replace(['\n', '\r'], " "));
            Intent::Add(
                values
                    .into_iter()
                    .map(|(name, value)| (name, one_line(value)))
                    .collect(),
            )
        }
        ActionKind::Retire => Intent::Retire(ExclusionReason::OutOfScope),
        ActionKind::Restore => Intent::Restore,
        ActionKind::Merge => Intent::Merge(key("into")?),
    };
    let score = text("score");
    if let Some(score) = score.filter(|score| !score.parse().is_ok_and(f64::is_finite)) {
        return Err(Error::input(
            Code::BadCandidate,
            format!("the score `{score}` is not a number"),
        )
        .with_hint("write it like `0.93`"));
    }
    let mut evidence = Vec::new();
    if text("evidence_file").or(text("evidence_key")).is_some() {
        let (file, pick) = (
            file_name(required("evidence_file")?),
            Pick::Key(key("evidence_key")?),
        );
        evidence.push(Citation { file, pick });
    }
    let has_key = kind != ActionKind::Add || text("key").is_some();
    let drafted = DraftAction {
        file: file_name(required("file")?),
        pick: Pick::Key(if has_key { key("key")? } else { Vec::new() }),
        intent,
        evidence,
        origin: Origin::Unknown,
    };
    Ok(Some((drafted, score.map(String::from))))
}
