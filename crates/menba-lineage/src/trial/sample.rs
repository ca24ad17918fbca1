//! Which records a rerun is about, and which it is given.

use menba_model::Result;
use menba_records::{RecordSet, Row};
use rand::rngs::StdRng;
use rand::seq::index;

use super::claim::Claim;
use super::rerun::Given;

const MOST_SAMPLED: usize = 2_000;
/// The most records of one input, unless a single output record cites more.
const MOST_GIVEN: u64 = 20_000;
/// How many records are looked at for each that is wanted.
const TRIES: usize = 8;

/// Some records of the output, and what the step is given to make them again.
#[derive(Clone)]
pub(super) struct Sample {
    /// Rising.
    pub rows: Vec<Row>,
    pub given: Given,
}

impl Sample {
    /// These records, and only what they cite.
    pub fn of(claim: &Claim, mut rows: Vec<Row>) -> Result<Self> {
        rows.sort_unstable();
        let mut given = nothing(claim);
        let sampled: RecordSet = rows.iter().copied().collect();
        for (input, table) in claim.tables() {
            given.insert(input.clone(), table.backward(&sampled)?);
        }
        Ok(Self { rows, given })
    }

    /// So many thirds of the records. They cite no larger a share of any input: a sample that
    /// cited all of a small table would confirm any claim about that table.
    pub fn draw(claim: &Claim, records: Row, thirds: u64, random: &mut StdRng) -> Result<Self> {
        let share = |count: u64| (count * thirds).div_ceil(3);
        let among: Option<Vec<Row>> = claim.among.as_ref().map(|rows| rows.iter().collect());
        let choice = among.as_ref().map_or(records as usize, Vec::len);
        let wanted = among
            .as_ref()
            .map_or(share(records.into()) as usize, Vec::len);
        let wanted = wanted.min(MOST_SAMPLED);
        let mut inputs = Vec::new();
        for (_, table) in claim.tables() {
            let cited = table.inputs()?.count();
            let most = share(cited).min(cited.max(2) - 1).min(MOST_GIVEN);
            inputs.push((table, most, RecordSet::new()));
        }
        let (mut rows, mut least) = (Vec::new(), None);
        for place in index::sample(random, choice, (wanted * TRIES).min(choice)) {
            let row = among.as_ref().map_or(place as Row + 1, |rows| rows[place]);
            let (mut added, mut fits) = (Vec::new(), true);
            for (table, most, given) in &inputs {
                let mut cited = table.inputs_of(row)?;
                cited.retain(|row| !given.contains(*row));
                fits &= given.count() + cited.len() as u64 <= *most;
                added.push(cited);
            }
            if !fits {
                let cost = (added.iter().map(Vec::len).sum::<usize>(), row);
                least = Some(least.map_or(cost, |least| cost.min(least)));
                continue;
            }
            for ((.., given), cited) in inputs.iter_mut().zip(added) {
                given.extend(cited);
            }
            rows.push(row);
            if rows.len() == wanted {
                break;
            }
        }
        if rows.is_empty() {
            rows.extend(least.map(|(_, row)| row));
        }
        Self::of(claim, rows)
    }

    /// The same, given these records too.
    pub fn with(&self, more: &[(&String, Row)]) -> Self {
        let mut sample = self.clone();
        for (input, row) in more {
            if let Some(rows) = sample.given.get_mut(*input) {
                rows.insert(*row);
            }
        }
        sample
    }

    /// The same, with every other input whole.
    pub fn narrowing_only(&self, input: &str) -> Self {
        let mut sample = self.clone();
        sample.given.retain(|name, _| name == input);
        sample
    }
}

/// No record of any input that the claim does not cite as a whole.
pub(super) fn nothing(claim: &Claim) -> Given {
    let inputs = claim.cites.iter().map(|(input, _)| input.clone());
    inputs.map(|input| (input, RecordSet::new())).collect()
}

/// At most [`MOST_SAMPLED`] of these rows.
pub(super) fn some_of(rows: &RecordSet, random: &mut StdRng) -> Vec<Row> {
    let count = rows.count() as usize;
    let mut places = index::sample(random, count, count.min(MOST_SAMPLED)).into_vec();
    places.sort_unstable();
    let mut places = places.into_iter().peekable();
    let rows = rows.iter().enumerate();
    let drawn = rows.filter(|(place, _)| places.next_if_eq(place).is_some());
    drawn.map(|(_, row)| row).collect()
}
