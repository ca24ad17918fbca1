//! The lineage of a `curate` step, which needs no rules.
//!
//! The execution writes it as a report that names files by stand-ins, since a run on the same
//! bytes is reused under other ids. [`account`] puts the real ones in.

use std::collections::{BTreeMap, HashMap};

use menba_closure::Evidence;
use menba_closure::graph::{
    Account, Editorial, Exclusion, Fault, File, Link, Partition, Representatives, Support,
};
use menba_lineage::{Evaluation, Job, Store, Warning, store_set, store_table};
use menba_model::vocabulary::{Basis, BlockingSet, ExclusionReason, Role};
use menba_model::{Code, DecisionId, Error, FileId, Result, canonical, require_format};
use menba_records::{LineageTable, RecordSet, Row};
use menba_workspace::history::decisions::assertion_id;
use serde::{Deserialize, Serialize};

use crate::proposal::cite::{Cited, Relocation, Whereabouts, objection};
use crate::proposal::revision::Revision;
use crate::state::conflict::Effect;
use crate::state::entries::{Entry, Grounds, holds};
use crate::state::wording::damaged;

const FORMAT: &str = "menba-curate-report-v1";

#[derive(Serialize, Deserialize)]
struct Report {
    format: String,
    /// Of the output.
    records: Row,
    account: Account,
}

/// For an input, by its name, or for the output.
fn stand_in(input: Option<&str>) -> FileId {
    FileId::derived(FORMAT, &input)
}

pub(crate) fn evidence_link(
    output: FileId,
    input: FileId,
    edges: Vec<(Row, Row)>,
    store: Store<'_>,
) -> Result<Link> {
    let edges = (!edges.is_empty()).then(|| store_table(store, &LineageTable::from_pairs(edges)));
    let edges = edges.transpose()?;
    Ok(Link {
        output,
        input,
        role: Role::CurationBasis,
        basis: edges.map_or(Basis::None, |_| Basis::Curation),
        edges,
        copies: Vec::new(),
        spans: Vec::new(),
        compares: None,
        via: None,
        context: Vec::new(),
        trial: None,
    })
}

/// The input's records that one decision leaves out for one reason, and those that stand for them.
type LeftOut = (RecordSet, Vec<(Row, Row)>);

pub(crate) struct Tracer<'a> {
    inputs: &'a [(&'a File, RecordSet)],
    dropped: &'a RecordSet,
    revisions: &'a HashMap<DecisionId, Revision>,
    /// By decision, and by the field that rests on it.
    supports: BTreeMap<(DecisionId, Option<&'a str>), RecordSet>,
    exclusions: BTreeMap<(DecisionId, ExclusionReason), LeftOut>,
    uses: Vec<(Place, &'a Grounds)>,
}

/// Where an action shows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Output(Row),
    /// A retired record.
    Input(Row),
}

impl<'a> Tracer<'a> {
    pub fn new(
        inputs: &'a [(&'a File, RecordSet)],
        dropped: &'a RecordSet,
        revisions: &'a HashMap<DecisionId, Revision>,
    ) -> Self {
        Self {
            inputs,
            dropped,
            revisions,
            supports: BTreeMap::new(),
            exclusions: BTreeMap::new(),
            uses: Vec::new(),
        }
    }

    fn output_row(&self, input: Row) -> Row {
        input - self.dropped.rank(input) as Row
    }

    fn support(&mut self, row: Row, grounds: &'a Grounds, field: Option<&'a str>) {
        self.supports
            .entry((grounds.decision, field))
            .or_default()
            .insert(row);
        self.uses.push((Place::Output(row), grounds));
    }

    /// Gives the number of the output's records.
    fn note(&mut self, effects: &'a [(&'a Entry, Effect<'a>, Option<Row>)]) -> Row {
        let mut last = self.output_row(self.inputs[0].0.records);
        for (entry, effect, stays) in effects {
            let (row, corrections) = match (effect, &entry.removed) {
                (Effect::Drop(row), Some(removal)) => {
                    let key = (removal.grounds.decision, removal.reason);
                    let (rows, edges) = self.exclusions.entry(key).or_default();
                    rows.insert(*row);
                    edges.extend(stays.map(|stays| (*row, stays)));
                    match stays {
                        Some(stays) => {
                            self.support(self.output_row(*stays), &removal.grounds, None)
                        }
                        None => self.uses.push((Place::Input(*row), &removal.grounds)),
                    }
                    continue;
                }
                (Effect::Set(row, pending), _) => (self.output_row(*row), pending.clone()),
                (Effect::Append, _) => {
                    last += 1;
                    (entry.added.iter()).for_each(|added| self.support(last, &added.grounds, None));
                    (last, entry.corrections.iter().collect())
                }
                (Effect::Nothing | Effect::Drop(_), _) => continue,
            };
            for correction in corrections {
                self.support(row, &correction.grounds, Some(&correction.field));
            }
            (entry.restored.iter()).for_each(|grounds| self.support(row, grounds, None));
        }
        last
    }

    pub fn report(
        mut self,
        effects: &'a [(&'a Entry, Effect<'a>, Option<Row>)],
        evidence: &dyn Evidence,
        store: Store<'_>,
    ) -> Result<Vec<u8>> {
        let records = self.note(effects);
        let file = self.inputs[0].0;
        let (input, output) = (stand_in(Some(&file.name)), stand_in(None));
        let kept = &RecordSet::all(file.records) - self.dropped;
        let edges = LineageTable::from_pairs((1..).zip(kept.iter()).collect::<Vec<_>>());
        let mut account = Account::default();
        account.links.push(Link {
            output,
            input,
            role: Role::DirectSource,
            basis: Basis::Curation,
            edges: Some(store_table(store, &edges)?),
            copies: Vec::new(),
            spans: Vec::new(),
            compares: None,
            via: None,
            context: Vec::new(),
            trial: None,
        });
        self.cite(&mut account, evidence, store)?;
        for ((decision, field), rows) in &self.supports {
            account.supports.push(Support {
                output,
                assertion: assertion_id(*decision),
                rows: store_set(store, rows)?,
                fields: field.map(String::from).into_iter().collect(),
                through: Vec::new(),
            });
        }
        let mut excluded = Vec::new();
        for ((decision, reason), (rows, edges)) in self.exclusions {
            let edges =
                (!edges.is_empty()).then(|| store_table(store, &LineageTable::from_pairs(edges)));
            let proposal = &self.revisions[&decision].row;
            excluded.push(Exclusion {
                reason,
                rows: store_set(store, &rows)?,
                rule: None,
                note: Some(format!(
                    "{} by the proposal {}",
                    if edges.is_some() { "merged" } else { "retired" },
                    proposal.proposal_id
                )),
                of: edges
                    .transpose()?
                    .map(|edges| Representatives { input, edges }),
                assertion: Some(assertion_id(decision)),
                unchecked: false,
            });
        }
        let included = store_set(store, &kept)?;
        account.partitions.push(Partition {
            input,
            included,
            excluded,
        });
        let format = FORMAT.into();
        Ok(canonical::to_vec(&Report {
            format,
            records,
            account,
        }))
    }

    /// Links each changed record to its evidence, or notes why that cannot be done.
    fn cite(&self, account: &mut Account, evidence: &dyn Evidence, store: Store<'_>) -> Result<()> {
        let cited: Vec<&Cited> = self
            .revisions
            .values()
            .flat_map(|it| &it.details.evidence)
            .collect();
        let relocation = Relocation::of(&cited, self.inputs, evidence)?;
        let mut edges: HashMap<FileId, Vec<(Row, Row)>> = HashMap::new();
        let mut faults = BTreeMap::<_, RecordSet>::new();
        let (input, output) = (stand_in(Some(&self.inputs[0].0.name)), stand_in(None));
        for (place, grounds) in &self.uses {
            let revision = &self.revisions[&grounds.decision];
            for item in revision.evidence_of(grounds) {
                let whereabouts = relocation.find(item);
                let (file, row) = match (*place, whereabouts) {
                    (Place::Output(row), Whereabouts::At(file, cited)) => {
                        edges.entry(file).or_default().push((row, cited));
                        continue;
                    }
                    (Place::Output(row), _) => (output, row),
                    (Place::Input(row), _) => (input, row),
                };
                if let Some((set, cause, cure)) =
                    objection(item, whereabouts, revision.row.proposal_id)
                {
                    // An input's record has no support to miss, but it lacks its reason to be left out.
                    let is_gap = file == input && set == BlockingSet::MissingSupport;
                    let set = if is_gap {
                        BlockingSet::IntakePartitionGaps
                    } else {
                        set
                    };
                    faults
                        .entry((set, file, cause, cure))
                        .or_default()
                        .insert(row);
                }
            }
        }
        for (position, (file, _)) in self.inputs.iter().enumerate() {
            let edges = edges.remove(&file.id).unwrap_or_default();
            if position > 0 || !edges.is_empty() {
                let link = evidence_link(output, stand_in(Some(&file.name)), edges, store)?;
                account.links.push(link);
            }
        }
        for ((set, file, cause, cure), rows) in faults {
            let rows = store_set(store, &rows)?;
            account.faults.push(Fault {
                set,
                file,
                rows,
                cause,
                cure,
            });
        }
        Ok(())
    }
}

/// The account of a `curate` step's run, from its report.
pub fn account(job: &Job<'_>) -> Result<Evaluation> {
    let ([report], [output], [input, ..]) = (job.reports, job.outputs, job.inputs) else {
        return Err(damaged("the run of a `curate` step lacks its report"));
    };
    let report: Report = serde_json::from_reader(report.bytes.reader()?).map_err(|cause| {
        damaged(format_args!("the step's report is unreadable: {cause}")).caused_by(cause)
    })?;
    require_format(&report.format, FORMAT)?;
    let (mut account, output) = (report.account, output.file);
    if output.records != report.records {
        let message = format!(
            "`{}` is read as {} records, and {} were written",
            output.name, output.records, report.records
        );
        return Err(Error::input(Code::NotCurable, message).with_hint(format!(
            "give it the `columns`, `delimiter`, `encoding` and `skip` of `{}`",
            input.file.name
        )));
    }

    let inputs = job
        .inputs
        .iter()
        .map(|it| (stand_in(Some(&it.file.name)), it.file.id));
    let real: HashMap<FileId, FileId> = inputs.chain([(stand_in(None), output.id)]).collect();
    let mut ids: Vec<&mut FileId> = Vec::new();
    ids.extend(
        account
            .links
            .iter_mut()
            .flat_map(|it| [&mut it.output, &mut it.input]),
    );
    ids.extend(account.supports.iter_mut().map(|it| &mut it.output));
    ids.extend(account.faults.iter_mut().map(|it| &mut it.file));
    for Partition {
        input, excluded, ..
    } in &mut account.partitions
    {
        ids.push(input);
        ids.extend(
            excluded
                .iter_mut()
                .filter_map(|it| Some(&mut it.of.as_mut()?.input)),
        );
    }
    for id in ids {
        *id = *real
            .get(id)
            .ok_or_else(|| damaged("the step's report names another file"))?;
    }
    for partition in &mut account.partitions {
        for (withdrawal, rows) in &input.withdrawn {
            partition.excluded.push(Exclusion {
                reason: ExclusionReason::RightsBlocked,
                rows: store_set(job.store, rows)?,
                of: None,
                assertion: Some(*withdrawal),
                note: None,
                rule: None,
                unchecked: false,
            });
        }
    }
    let faults = account.faults.iter();
    let mut warnings: Vec<Warning> = faults
        .map(|it| Warning {
            message: it.cause.clone(),
            hint: it.cure.clone(),
        })
        .collect();
    warnings.extend(check_editorial(&mut account, output));
    Ok(Evaluation { account, warnings })
}

/// Puts a corrected part of an editorial field under that field's name, and warns of the others.
fn check_editorial(account: &mut Account, output: &File) -> Option<Warning> {
    let open: &[String] = match output.as_output()?.editorial.as_ref() {
        Some(Editorial::Records) => return None,
        Some(Editorial::Fields(fields)) => fields,
        None => &[],
    };
    let mut closed = std::collections::BTreeSet::new();
    for field in account.supports.iter_mut().flat_map(|it| &mut it.fields) {
        match open
            .iter()
            .find(|open| *open == field || holds(open, field))
        {
            Some(open) => field.clone_from(open),
            None => _ = closed.insert(field.clone()),
        }
    }
    (!closed.is_empty()).then(|| Warning {
        message: format!(
            "curation changes `{}` in `{}`, which is not editorial, so a release will be blocked",
            Vec::from_iter(closed).join("`, `"),
            output.name
        ),
        hint:
            "list such fields in the output's `editorial`; an added record needs `editorial: true`"
                .into(),
    })
}
