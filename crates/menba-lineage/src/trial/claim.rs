//! What a step's rules say of one output, as a trial needs it.

use std::sync::Arc;

use menba_closure::graph::{Account, File, Members};
use menba_model::Result;
use menba_model::vocabulary::Basis;
use menba_pipeline::{FromRule, Step};
use menba_records::{LineageTable, RecordSet};

#[derive(Clone, Default)]
pub struct Claim {
    pub output: String,
    /// By input. One that is not named is cited as a whole.
    pub cites: Vec<(String, Cites)>,
    /// By input.
    pub excluded: Vec<(String, RecordSet)>,
    /// Fields that may change with the other records.
    pub context: Vec<String>,
    /// The output fields of its `match` rules, which tell a record apart where there is no key.
    pub matched: Vec<String>,
    /// The output rows to sample, as many as the bounds allow, in place of a third of all.
    pub among: Option<RecordSet>,
}

#[derive(Clone)]
pub enum Cites {
    Nothing,
    Records(Arc<LineageTable>),
}

impl Claim {
    /// What `account`, made by the rules of `step`, says of `output`.
    pub fn of(
        step: &Step,
        account: &Account,
        inputs: &[&File],
        output: &File,
        table: &dyn Fn(&Members) -> Result<Arc<LineageTable>>,
        set: &dyn Fn(&Members) -> Result<Arc<RecordSet>>,
    ) -> Result<Self> {
        let declared = step.outputs.get(&output.name);
        let mut claim = Self {
            output: output.name.clone(),
            context: declared.map(|it| it.context.clone()).unwrap_or_default(),
            ..Self::default()
        };
        for input in inputs {
            let mut links = account.links.iter();
            let link = links.find(|link| (link.output, link.input) == (output.id, input.id));
            let cites = match link.map(|link| (link.basis, link.edges)) {
                Some((_, Some(edges))) => Cites::Records(table(&edges)?),
                Some((Basis::None, None)) => Cites::Nothing,
                _ => continue,
            };
            if matches!(cites, Cites::Records(_)) {
                let mut rows = RecordSet::new();
                for partition in account.partitions.iter().filter(|it| it.input == input.id) {
                    for exclusion in &partition.excluded {
                        rows |= &*set(&exclusion.rows)?;
                    }
                    rows -= &*set(&partition.included)?;
                }
                claim.excluded.push((input.name.clone(), rows));
            }
            claim.cites.push((input.name.clone(), cites));
        }
        for rule in declared.iter().flat_map(|declared| declared.from.values()) {
            if let FromRule::Records(rule) = rule
                && rule.via().is_none()
            {
                claim
                    .matched
                    .extend(rule.matched().iter().map(|it| it.0.clone()));
            }
        }
        Ok(claim)
    }

    pub(super) fn tables(&self) -> impl Iterator<Item = (&String, &LineageTable)> {
        self.cites.iter().filter_map(|(input, cites)| match cites {
            Cites::Records(table) => Some((input, &**table)),
            Cites::Nothing => None,
        })
    }
}
