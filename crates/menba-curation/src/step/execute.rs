//! The `curate` step: writes a release's state into a copy of its input.

use std::collections::BTreeSet;
use std::path::Path;

use menba_closure::Evidence;
use menba_closure::graph::File;
use menba_lineage::Store;
use menba_model::rows::CurationRelease;
use menba_model::{Code, DecisionId, Error, Result};
use menba_pipeline::Binding;
use menba_records::{Edits, RecordSet};
use menba_store::Select;
use menba_workspace::Workspace;
use serde_json::value::RawValue;

use crate::Curation;
use crate::history::releases::ReleaseDetails;
use crate::state::conflict;
use crate::state::conflict::{Conflict, Effect};
use crate::state::entries::{Cell, Entry, State};
use crate::state::upstream::{Upstream, domain_in};
use crate::state::wording::{damaged, quote_key};
use crate::step::lineage::Tracer;

pub enum Outcome {
    /// The report that [`account`](super::account) reads.
    Written(Vec<u8>),
    /// Nothing is written. The text has a line for each conflict.
    Conflicts(Error, String),
}

/// `inputs` have their withheld rows with them. The first is the file to correct.
pub fn execute(
    workspace: &Workspace,
    binding: &Binding,
    inputs: &[(&File, RecordSet)],
    to: &Path,
    store: Store<'_>,
) -> Result<Outcome> {
    let release = workspace
        .ledger()
        .first(Select::all().eq(CurationRelease::ID, binding.release))?;
    let release = release.ok_or_else(|| damaged("the ledger lacks the step's curation release"))?;
    let curation = Curation::of(workspace, &release.project);
    let state = curation.state_of(&release)?;
    let (file, withheld) = &inputs[0];
    let domain = domain_in(&state, &binding.domains)?.ok_or_else(|| elsewhere(&release, file))?;
    let entries = state.entries().filter(|entry| entry.domain == *domain);
    let (survivors, evidence) = (state.survivors()?, workspace.evidence());

    let mut upstream = Upstream::new(&file.profile.key);
    for entry in entries.clone() {
        conflict::ask(&mut upstream, entry);
        if let Some(survivor) = survivors.get(&entry.target) {
            upstream.ask(&survivor.key, std::iter::empty(), false);
        }
    }
    let mut dataset = evidence.dataset(file)?;
    // What an erasure left in another layout is not to be copied.
    if *dataset.profile() != file.profile {
        dataset = evidence.open(file)?.into();
    }
    upstream.scan(&dataset)?;

    let (mut conflicts, mut effects) = (Vec::new(), Vec::new());
    for entry in entries.filter(|entry| !upstream.is_among(&entry.key, withheld)) {
        let effect = conflict::judge(entry, &upstream, &mut conflicts);
        let mut stays = None;
        if let (Effect::Drop(_), Some(survivor)) = (&effect, survivors.get(&entry.target)) {
            let found = upstream.get(&survivor.key);
            stays = found
                .filter(|it| !it.repeated && !withheld.contains(it.row))
                .map(|it| it.row);
            conflicts.extend(stays.is_none().then(|| {
                Conflict {
                    entry,
                    correction: None,
                    decision: entry
                        .grounds()
                        .next()
                        .map_or(entry.decision, |it| it.decision),
                    cause: format!(
                        "it is merged into {}, which is gone or repeated",
                        quote_key(&survivor.key)
                    ),
                }
            }));
        }
        effects.push((entry, effect, stays));
    }
    drop(upstream);
    if !conflicts.is_empty() {
        return curation.report_conflicts(conflicts, &file.name);
    }
    // Added records follow the others, in the order of their keys.
    effects
        .sort_by_key(|(entry, effect, _)| matches!(effect, Effect::Append).then_some(&entry.key));

    let edits = edits(&effects, withheld)?;
    let revisions = curation.revisions(decisions(&state, domain))?;
    let tracer = Tracer::new(inputs, &edits.drop, &revisions);
    let mut written = Ok(());
    let report = rayon::in_place_scope(|scope| {
        scope.spawn(|_| written = dataset.rewrite(0, &edits, to, binding.compression));
        tracer.report(&effects, &evidence, store)
    });
    written?;
    report.map(Outcome::Written)
}

fn decisions<'a>(state: &'a State, domain: &'a str) -> impl Iterator<Item = DecisionId> + 'a {
    let entries = state.entries().filter(move |entry| entry.domain == domain);
    entries
        .flat_map(Entry::grounds)
        .map(|grounds| grounds.decision)
}

fn edits<T>(effects: &[(&Entry, Effect<'_>, T)], withheld: &RecordSet) -> Result<Edits> {
    let value = |field: &String, cell: &Cell| {
        let json = RawValue::from_string(cell.to_json());
        Ok((
            field.clone(),
            json.map_err(|_| damaged("a corrected value is not JSON"))?,
        ))
    };
    let mut edits = Edits::default();
    edits.drop = withheld.clone();
    for (entry, effect, _) in effects {
        match effect {
            Effect::Nothing => {}
            Effect::Set(_, pending) if pending.is_empty() => {}
            Effect::Set(row, pending) => {
                let values = pending.iter().map(|it| value(&it.field, &it.value));
                edits.set.insert(*row, values.collect::<Result<_>>()?);
            }
            Effect::Append => {
                let key = entry.added.iter().flat_map(|added| &added.key);
                let key = key.map(|(field, cell)| value(field, cell));
                let values = entry
                    .corrections
                    .iter()
                    .map(|it| value(&it.field, &it.value));
                edits.append.push(key.chain(values).collect::<Result<_>>()?);
            }
            Effect::Drop(row) => _ = edits.drop.insert(*row),
        }
    }
    Ok(edits)
}

/// A step that applied nothing would lose, in silence, the corrections of a renamed file.
fn elsewhere(release: &CurationRelease, file: &File) -> Error {
    let corrected = ReleaseDetails::of(release).map(|it| Vec::from_iter(it.evidence.into_keys()));
    let message = format!(
        "`{}@{}` corrects `{}`, and not `{}`",
        release.name,
        release.version,
        corrected.unwrap_or_default().join("`, `"),
        file.name
    );
    Error::input(Code::WrongRelease, message)
        .with_hint("if the file was renamed, give it or the step's output its old name as `entity`")
}

impl Curation<'_> {
    fn report_conflicts(&self, mut conflicts: Vec<Conflict<'_>>, file: &str) -> Result<Outcome> {
        let revisions = self.revisions(conflicts.iter().map(|conflict| conflict.decision))?;
        conflicts.sort_by_key(|conflict| &conflict.entry.key);
        let mut proposals = BTreeSet::new();
        let mut lines = String::new();
        for conflict in &conflicts {
            let proposal = revisions[&conflict.decision].row.proposal_id;
            proposals.insert(proposal);
            lines += &format!(
                "conflict: {} (proposal {proposal})\n",
                conflict.describe(file)
            );
        }
        let id = match Vec::from_iter(proposals)[..] {
            [only] => only.to_string(),
            _ => "ID".into(),
        };
        let noun = if conflicts.len() == 1 {
            "conflict"
        } else {
            "conflicts"
        };
        let message = format!("{} {noun} with what `{file}` says now", conflicts.len());
        let hint = format!(
            "`menba curate revise {id}` restates the proposal on the new values; review, decide, \
             apply and release it, and name the new version in the step"
        );
        Ok(Outcome::Conflicts(
            Error::refused(Code::CurationConflict, message).with_hint(hint),
            lines,
        ))
    }
}
