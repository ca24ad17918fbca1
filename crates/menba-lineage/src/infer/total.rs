//! Output fields that are a count, a sum, a mean or an extreme of their groups.

use menba_records::Row;

use super::table::{BLANK, HashesSeen, Table};

const MOST_TARGETS: usize = 16;
/// Sums are often given in another unit, such as cents in euros.
const SCALES: [f64; 4] = [1.0, 0.01, 0.001, 100.0];

/// An output row and the input rows that it would cite.
pub(super) type Group = (Row, Vec<Row>);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Function {
    Count,
    Distinct(usize),
    Sum(usize, f64),
    Mean(usize),
    Min(usize),
    Max(usize),
}

#[derive(Clone)]
pub(super) struct Total {
    /// An output field, or the columns of a pivot, which add up.
    pub fields: Vec<usize>,
    pub function: Function,
}

/// A count and a sum of a group's numbers.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub count: f64,
    pub sum: f64,
}

impl Total {
    /// Every total that the output might have, other than in the fields `keys`.
    pub fn all(output: &Table, keys: &[usize], input: &Table) -> Vec<Self> {
        let numeric = |table: &Table| -> Vec<usize> {
            (0..table.fields.len())
                .filter(|&at| table.fields[at].numbers().is_some())
                .collect()
        };
        let mut functions = vec![Function::Count];
        for at in numeric(input) {
            functions.extend(SCALES.map(|scale| Function::Sum(at, scale)));
            functions.extend([Function::Mean(at), Function::Min(at), Function::Max(at)]);
        }
        functions.extend((0..input.fields.len()).map(Function::Distinct));
        let mut own = numeric(output);
        own.retain(|at| !keys.contains(at));
        let singles = own.iter().take(MOST_TARGETS).map(|&at| vec![at]);
        let targets = singles.chain((own.len() > 1).then(|| own.clone()));
        let totals = |fields: Vec<usize>| {
            functions.iter().map(move |&function| Self {
                fields: fields.clone(),
                function,
            })
        };
        targets.flat_map(totals).collect()
    }

    /// Whether every record of a group leaves its mark on the total.
    pub fn is_additive(&self) -> bool {
        matches!(
            self.function,
            Function::Count | Function::Sum(..) | Function::Mean(_)
        )
    }

    /// The output's number, and by how much it may be rounded. NaN if it has none.
    pub fn target(&self, output: &Table, row: Row) -> (f64, f64) {
        let mut target = (f64::NAN, 0.0);
        for field in self.fields.iter().map(|&at| &output.fields[at]) {
            let number = field
                .numbers()
                .map_or(f64::NAN, |numbers| numbers[row as usize]);
            if !number.is_nan() {
                let decimals = field.text(row).split_once('.').map_or(0, |it| it.1.len());
                let slack = match field.text(row).contains(['e', 'E']) {
                    true => number.abs() * 1e-5,
                    false => 0.5 * 0.1_f64.powi(decimals as i32),
                };
                target = (
                    if target.0.is_nan() {
                        number
                    } else {
                        target.0 + number
                    },
                    target.1 + slack,
                );
            }
        }
        target
    }

    /// What one record adds.
    pub fn tally(&self, input: &Table, row: Row) -> Tally {
        let number = match self.function {
            Function::Count | Function::Distinct(_) => 1.0,
            Function::Sum(at, _) | Function::Mean(at) | Function::Min(at) | Function::Max(at) => {
                input.fields[at]
                    .numbers()
                    .map_or(f64::NAN, |numbers| numbers[row as usize])
            }
        };
        match number.is_nan() {
            true => Tally::default(),
            false => Tally {
                count: 1.0,
                sum: number,
            },
        }
    }

    /// For an extreme, the tally's sum is that extreme.
    pub fn gives(&self, tally: Tally, (target, slack): (f64, f64)) -> bool {
        let value = match self.function {
            _ if tally.count == 0.0 => return target.is_nan() || target == 0.0,
            Function::Count | Function::Distinct(_) => return tally.count == target,
            Function::Sum(_, scale) => tally.sum * scale,
            Function::Mean(_) => tally.sum / tally.count,
            Function::Min(_) | Function::Max(_) => return (tally.sum - target).abs() <= slack,
        };
        (value - target).abs() <= slack + target.abs() * 1e-9
    }

    fn of_group(&self, input: &Table, rows: &[Row]) -> Tally {
        let tallies = rows
            .iter()
            .map(|&row| self.tally(input, row))
            .filter(|it| it.count > 0.0);
        let join: fn(f64, f64) -> f64 = match self.function {
            Function::Distinct(at) => {
                let hashes = input.fields[at].exact();
                let values = rows.iter().map(|&row| hashes[row as usize]);
                let count = values
                    .filter(|it| *it != BLANK)
                    .collect::<HashesSeen>()
                    .len() as f64;
                return Tally { count, sum: count };
            }
            Function::Min(_) => f64::min,
            Function::Max(_) => f64::max,
            Function::Count | Function::Sum(..) | Function::Mean(_) => |a, b| a + b,
        };
        let joined = |a: Tally, b: Tally| Tally {
            count: a.count + b.count,
            sum: join(a.sum, b.sum),
        };
        tallies.reduce(joined).unwrap_or_default()
    }
}

/// The totals that hold in every group, and that no single place in a group would give as well.
/// `trusts_extremes` keeps an extreme that is always the first or always the last.
pub(super) fn holding(
    mut totals: Vec<Total>,
    groups: impl Iterator<Item = Group>,
    (output, input): (&Table, &Table),
    trusts_extremes: bool,
) -> Vec<Total> {
    // For each total: whether the first record alone, and the last, has failed to give it.
    let mut beyond = vec![[false; 2]; totals.len()];
    for (row, rows) in groups {
        let mut kept = Vec::new();
        for (total, mut beyond) in totals.into_iter().zip(beyond) {
            let target = total.target(output, row);
            let gives = |rows: &[Row]| total.gives(total.of_group(input, rows), target);
            if !gives(&rows) {
                continue;
            }
            if let [first, .., last] = rows[..] {
                beyond = [beyond[0] || !gives(&[first]), beyond[1] || !gives(&[last])];
            }
            kept.push((total, beyond));
        }
        (totals, beyond) = kept.into_iter().unzip();
        if totals.is_empty() {
            break;
        }
    }
    let is_telling = |(_, [first, last]): &(Total, [bool; 2])| {
        (*first && *last) || (trusts_extremes && (*first || *last))
    };
    totals
        .into_iter()
        .zip(beyond)
        .filter(is_telling)
        .map(|it| it.0)
        .collect()
}
