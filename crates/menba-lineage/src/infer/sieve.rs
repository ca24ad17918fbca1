//! Finds the filter in front of a grouping: the records without which the totals come out right.

use menba_records::Row;

use super::condition::{Condition, Cut, none_of, one_of};
use super::fit::Scene;
use super::table::Field;
use super::total::{Function, Group, Tally, Total};

/// With no more values than this, every subset is tried.
const FEW_VALUES: usize = 7;
const SAMPLED_RECORDS: usize = 2_000;
const MOST_TOTALS: usize = 24;

/// A record and the place of its group.
type Member = (Row, usize);

/// The totals of all groups, while records are put in and taken out.
struct Balance<'a> {
    scene: &'a Scene<'a>,
    total: &'a Total,
    targets: Vec<(f64, f64)>,
    tallies: Vec<Tally>,
    /// How many groups do not have their target.
    off: usize,
}

impl<'a> Balance<'a> {
    fn empty(scene: &'a Scene<'a>, total: &'a Total, groups: &[Group]) -> Self {
        let targets: Vec<_> = groups
            .iter()
            .map(|it| total.target(scene.output, it.0))
            .collect();
        let off = targets
            .iter()
            .filter(|it| !total.gives(Tally::default(), **it))
            .count();
        Self {
            scene,
            total,
            tallies: vec![Tally::default(); targets.len()],
            targets,
            off,
        }
    }

    /// Gives whether every total is now right.
    fn put(&mut self, members: &[Member], sign: f64) -> bool {
        for &(row, group) in members {
            let (tally, more) = (
                &mut self.tallies[group],
                self.total.tally(self.scene.input, row),
            );
            self.off += usize::from(self.total.gives(*tally, self.targets[group]));
            tally.count += sign * more.count;
            tally.sum += sign * more.sum;
            self.off -= usize::from(self.total.gives(*tally, self.targets[group]));
        }
        self.off == 0
    }
}

/// Conditions under each of which some count, sum or mean is right in every group.
pub(super) fn filters(scene: &Scene<'_>, totals: &[Total], groups: &[Group]) -> Vec<Condition> {
    let mut records = 0;
    let fits = |(at, group): &(usize, &Group)| {
        records += group.1.len();
        *at < 2 || records <= SAMPLED_RECORDS
    };
    let sample = &groups[..groups.iter().enumerate().take_while(fits).count()];
    let is_possible = |total: &&Total| total.is_additive() && is_within_reach(scene, total, sample);
    let mut totals: Vec<&Total> = totals.iter().filter(is_possible).collect();
    totals.sort_by_key(|total| match total.function {
        Function::Sum(at, _) | Function::Mean(at) => {
            2 - u8::from(scene.code.has(&scene.input.fields[at].name))
        }
        _ => 0,
    });
    totals.truncate(MOST_TOTALS);

    let mut found = Vec::new();
    for (at, field) in scene
        .input
        .fields
        .iter()
        .enumerate()
        .filter(|_| !totals.is_empty())
    {
        let sampled = sorted(field, sample);
        let solve = |total: &&Total| {
            solve(Balance::empty(scene, total, sample), field, &sampled)?;
            solve(
                Balance::empty(scene, total, groups),
                field,
                &sorted(field, groups),
            )
        };
        found.extend(
            totals
                .iter()
                .find_map(solve)
                .map(|test| Condition { field: at, test }),
        );
    }
    found.sort_by_key(|it| std::cmp::Reverse(it.mentioned(scene.input, scene.code)));
    found
}

/// Whether some of each group's records could give its total.
fn is_within_reach(scene: &Scene<'_>, total: &Total, groups: &[Group]) -> bool {
    groups.iter().all(|(row, rows)| {
        let (target, slack) = total.target(scene.output, *row);
        let tallies = rows.iter().map(|&row| total.tally(scene.input, row));
        let numbers = tallies.filter(|it| it.count > 0.0).map(|it| it.sum);
        let (low, high) = match total.function {
            Function::Mean(_) => {
                numbers.fold((f64::MAX, f64::MIN), |it, n| (it.0.min(n), it.1.max(n)))
            }
            Function::Sum(_, scale) => numbers.fold((0.0, 0.0), |it, n| {
                (it.0 + n.min(0.0) * scale, it.1 + n.max(0.0) * scale)
            }),
            _ if target.fract() > 0.0 => return false,
            _ => (0.0, rows.len() as f64),
        };
        target.is_nan() || (low - slack..=high + slack).contains(&target)
    })
}

/// By the field's numbers, with other values last; or else by its text.
fn sorted(field: &Field, groups: &[Group]) -> Vec<Member> {
    let members = groups.iter().enumerate();
    let members = members.flat_map(|(at, group)| group.1.iter().map(move |&row| (row, at)));
    let mut members: Vec<Member> = members.collect();
    let number = |row: Row| field.numbers().map_or(0.0, |numbers| numbers[row as usize]);
    members.sort_by(|a, b| {
        (number(a.0).total_cmp(&number(b.0))).then_with(|| field.text(a.0).cmp(field.text(b.0)))
    });
    members
}

fn solve(
    mut balance: Balance<'_>,
    field: &Field,
    members: &[Member],
) -> Option<menba_pipeline::Test> {
    let code = balance.scene.code;
    let buckets: Vec<&[Member]> = members
        .chunk_by(|a, b| field.text(a.0) == field.text(b.0))
        .collect();
    let value = |bucket: &[Member]| field.text(bucket[0].0);
    let worded = |is_kept: &dyn Fn(usize) -> bool| {
        let values = |kept: bool| -> Vec<&str> {
            let chosen = buckets
                .iter()
                .enumerate()
                .filter(|it| is_kept(it.0) == kept);
            chosen.map(|it| value(it.1)).collect()
        };
        let (kept, dropped) = (values(true), values(false));
        let cost = |values: &[&str]| (!values.iter().all(|it| code.has(it)), values.len());
        match cost(&kept) < cost(&dropped) {
            true => none_of(&kept).or_else(|| one_of(&dropped)),
            false => one_of(&dropped).or_else(|| none_of(&kept)),
        }
    };
    if buckets.len() < 2 {
        return None;
    }
    if buckets.len() > 2
        && let Some(test) = solve_cut(&mut balance, field, &buckets)
    {
        return Some(test);
    }
    if buckets.len() <= FEW_VALUES {
        // In a Gray code, each subset differs from the one before in one value.
        return (1_usize..1 << buckets.len()).find_map(|count| {
            let (changed, subset) = (count.trailing_zeros() as usize, count ^ (count >> 1));
            let is_kept = |at: usize| subset >> at & 1 == 1;
            let is_right = balance.put(buckets[changed], if is_kept(changed) { 1.0 } else { -1.0 });
            (is_right && subset.count_ones() < buckets.len() as u32).then(|| worded(&is_kept))?
        });
    }
    // One value alone, and then all but one.
    for sign in [1.0, -1.0] {
        for (at, bucket) in buckets.iter().enumerate() {
            if balance.put(bucket, sign) {
                return worded(&|other| (other == at) == (sign > 0.0));
            }
            balance.put(bucket, -sign);
        }
        balance.put(members, 1.0);
    }
    None
}

/// Keeps the lowest numbers or the highest. If that fails, it leaves the balance empty.
fn solve_cut(
    balance: &mut Balance<'_>,
    field: &Field,
    buckets: &[&[Member]],
) -> Option<menba_pipeline::Test> {
    let numbers = field.numbers()?;
    let (mut rising, blanks): (Vec<&[Member]>, Vec<&[Member]>) = buckets
        .iter()
        .partition(|it| !numbers[it[0].0 as usize].is_nan());
    let blanks = blanks.concat();
    let choices: &[_] = if blanks.is_empty() {
        &[None]
    } else {
        &[Some(true), Some(false)]
    };
    for &drops_blanks in choices {
        let start = if drops_blanks == Some(false) {
            blanks.as_slice()
        } else {
            &[]
        };
        for _ in 0..2 {
            balance.put(start, 1.0);
            for (at, bucket) in rising.iter().enumerate() {
                if let (true, Some(next)) = (balance.put(bucket, 1.0), rising.get(at + 1)) {
                    let (kept, dropped) = (field.text(bucket[0].0), field.text(next[0].0));
                    if let Some(test) = (Cut {
                        dropped,
                        kept,
                        drops_blanks,
                    })
                    .test(balance.scene.code)
                    {
                        return Some(test);
                    }
                }
            }
            rising
                .iter()
                .chain([&start])
                .for_each(|bucket| _ = balance.put(bucket, -1.0));
            rising.reverse();
        }
    }
    None
}
