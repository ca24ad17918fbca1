//! Why the uncited records of an input are in no output: `where`, then `same`, then `rest`.

use menba_model::vocabulary::ExclusionReason;
use menba_pipeline::{Excluded, ExclusionRule, Rest, Test};
use menba_records::{RecordSet, Row};

use super::condition::{Condition, Cut, MOST_VALUES, distinct, none_of, one_of};
use super::mentions::Mentions;
use super::table::{Field, HashesSeen, Table, joint};

const MOST_CONDITIONS: usize = 4;
const MOST_DISTINCT: usize = 1_000;
/// A test is taken for chance unless it explains this many bits more than it takes to state.
const MARGIN_BITS: f64 = 6.0;

/// `left` are the rows to account for. `matched` are fields on which a deduplication may go.
pub(super) fn rules(
    table: &Table,
    cited: &RecordSet,
    left: RecordSet,
    matched: &[Vec<usize>],
    code: &Mentions<'_>,
) -> Vec<ExclusionRule> {
    let mut found = conditions(table, cited, &left, code);
    let unexplained =
        |found: &[Found]| found.iter().fold(left.clone(), |left, it| &left - &it.rows);
    let mut same = duplicates(table, cited, &unexplained(&found), matched);
    let is_whole = same.as_ref().map_or(0, |same| same.1.count()) == unexplained(&found).count();
    if !is_whole {
        // A part of the uncited records may share a value by chance.
        found.retain(|it| it.is_significant && it.mentioned >= 2);
    }
    if let Some(alone) = duplicates(table, cited, &left, matched).filter(|it| it.1 == left) {
        found.retain(|it| it.mentioned >= 2);
        same = Some(alone);
    }
    let mut left = unexplained(&found);

    let mut rules: Vec<_> = found
        .iter()
        .map(|it| rule_of(table, &it.condition))
        .collect();
    if let Some((fields, rows)) = same.filter(|same| !same.1.is_disjoint(&left)) {
        let names = fields.iter().map(|&at| table.fields[at].name.clone());
        rules.push(rule(
            ExclusionReason::Duplicate,
            Excluded::Same(names.collect()),
        ));
        left -= &rows;
    }
    if !left.is_empty() {
        let most = bound(left.count(), table.given.count());
        rules.push(rule(ExclusionReason::Unused, Excluded::Rest(most)));
    }
    rules
}

pub(super) fn rule_of(table: &Table, condition: &Condition) -> ExclusionRule {
    let test = (
        table.fields[condition.field].name.clone(),
        condition.test.clone(),
    );
    rule(ExclusionReason::OutOfScope, Excluded::Where(vec![test]))
}

fn rule(reason: ExclusionReason, takes: Excluded) -> ExclusionRule {
    let note = None;
    ExclusionRule {
        reason,
        takes,
        note,
    }
}

/// A round share with room for a quarter more, so that the next capture is not blocked for a few.
fn bound(left: u64, total: u64) -> Rest {
    let percent = (left * 125).div_ceil(total);
    let percent = if percent <= 2 {
        percent
    } else {
        percent.next_multiple_of(5).min(100)
    };
    Rest::PerMillion(percent as u32 * 10_000)
}

pub(super) struct Found {
    pub condition: Condition,
    pub rows: RecordSet,
    pub mentioned: u8,
    pub is_significant: bool,
}

/// Conditions that each take some of `dropped` and none of `kept`, the best first.
pub(super) fn conditions(
    table: &Table,
    kept: &RecordSet,
    dropped: &RecordSet,
    code: &Mentions<'_>,
) -> Vec<Found> {
    let (mut left, mut chosen) = (dropped.clone(), Vec::new());
    while !left.is_empty() && !kept.is_empty() && chosen.len() < MOST_CONDITIONS {
        let judged = |(condition, cost): (Condition, f64)| {
            let rows = condition.takes(table, &left);
            let (taken, all) = (rows.count() as f64, (left.count() + kept.count()) as f64);
            // How unlikely it is that so many records, picked blindly, are all dropped ones.
            let odds = |at: f64| ((all - at) / (left.count() as f64 - at)).log2();
            let bits =
                taken * odds((taken - 1.0) / 2.0) - cost - (table.fields.len() as f64).log2();
            let found = Found {
                mentioned: condition.mentioned(table, code),
                is_significant: bits >= MARGIN_BITS,
                condition,
                rows,
            };
            (taken > 0.0 && (found.is_significant || found.mentioned >= 2)).then_some((found, bits))
        };
        let tests = |find: Finder| {
            let of_field = |(at, field)| {
                let tests = find(field, kept, &left, code).into_iter();
                tests.map(move |(test, cost)| (Condition { field: at, test }, cost))
            };
            table
                .fields
                .iter()
                .enumerate()
                .flat_map(of_field)
                .filter_map(judged)
                .collect::<Vec<_>>()
        };
        let mut found = tests(value_tests);
        if !found
            .iter()
            .any(|(it, _)| it.rows == left && it.mentioned >= 2)
        {
            found.extend(tests(bound_tests));
        }
        let standing = |it: &Found| (it.rows == left, it.mentioned.max(1));
        found.sort_by(|a, b| {
            standing(&b.0)
                .cmp(&standing(&a.0))
                .then(b.1.total_cmp(&a.1))
        });
        let mut found = found.into_iter().map(|it| it.0);
        let Some(best) = found.find(|it| it.condition.takes(table, kept).is_empty()) else {
            break;
        };
        left -= &best.rows;
        chosen.push(best);
    }
    chosen
}

/// Gives tests of a field that may tell the kept rows from the dropped, each with the bits that it
/// takes to state.
type Finder = fn(&Field, &RecordSet, &RecordSet, &Mentions<'_>) -> Vec<(Test, f64)>;

fn value_tests(
    field: &Field,
    kept: &RecordSet,
    dropped: &RecordSet,
    code: &Mentions<'_>,
) -> Vec<(Test, f64)> {
    let mut tests = Vec::new();
    let listed = |values: &[&str], among: usize| values.len() as f64 * (among as f64).log2();
    if kept.iter().all(|row| !field.text(row).is_empty()) {
        tests.push((Test::Empty(true), 1.0));
    }
    let of_dropped = distinct(field, dropped.iter(), MOST_DISTINCT);
    let of_kept = distinct(field, kept.iter(), MOST_DISTINCT);
    let count =
        |values: &Option<Vec<&str>>| values.as_ref().map_or(field_size(kept, dropped), Vec::len);
    let among = count(&of_dropped) + count(&of_kept);
    if let Some(values) = of_kept
        .as_ref()
        .filter(|values| values.len() <= MOST_VALUES)
    {
        tests.extend(none_of(values).map(|test| (test, listed(values, among) + 0.5)));
    }
    if let Some(mut values) = of_dropped {
        let hashes = field.exact();
        let mut only: HashesSeen = values.iter().map(|it| super::table::hash(it)).collect();
        kept.iter()
            .for_each(|row| _ = only.remove(&hashes[row as usize]));
        values.retain(|value| only.contains(&super::table::hash(value)));
        tests.extend(one_of(&values).map(|test| (test, listed(&values, among))));
        values.retain(|value| code.has(value));
        tests.extend(one_of(&values).map(|test| (test, listed(&values, among))));
    }
    tests
}

fn field_size(kept: &RecordSet, dropped: &RecordSet) -> usize {
    (kept.count() + dropped.count()) as usize
}

/// Dropped records below all the kept ones, and above them.
fn bound_tests(
    field: &Field,
    kept: &RecordSet,
    dropped: &RecordSet,
    code: &Mentions<'_>,
) -> Vec<(Test, f64)> {
    let Some(numbers) = field.numbers() else {
        return Vec::new();
    };
    let is_blank = |row: Row| numbers[row as usize].is_nan();
    let drops_blanks = match kept.iter().any(is_blank) {
        true => Some(false),
        false => dropped.iter().any(is_blank).then_some(true),
    };
    let side = |sign: f64| {
        let at = |row: &Row| sign * numbers[*row as usize];
        let order = |a: &Row, b: &Row| at(a).total_cmp(&at(b));
        let edge = kept.iter().filter(|&row| !is_blank(row)).min_by(order)?;
        let beyond = dropped
            .iter()
            .filter(|row| at(row) < at(&edge))
            .max_by(order)?;
        let (dropped, kept) = (field.text(beyond), field.text(edge));
        Cut {
            dropped,
            kept,
            drops_blanks,
        }
        .test(code)
    };
    let cost = (field_size(kept, dropped) as f64).log2() + 1.0;
    [1.0, -1.0]
        .into_iter()
        .filter_map(side)
        .map(|test| (test, cost))
        .collect()
}

/// Fields in which no two cited records agree, and the uncited ones that agree with one of them.
fn duplicates(
    table: &Table,
    cited: &RecordSet,
    left: &RecordSet,
    matched: &[Vec<usize>],
) -> Option<(Vec<usize>, RecordSet)> {
    if left.is_empty() {
        return None;
    }
    let singles = (0..table.fields.len()).map(|at| vec![at]);
    let mut best: Option<(Vec<usize>, RecordSet)> = None;
    for (place, fields) in matched
        .iter()
        .cloned()
        .chain(singles)
        .enumerate()
        .filter(|it| !it.1.is_empty())
    {
        let (columns, mut seen) = (table.exact(&fields), HashesSeen::default());
        if !cited.iter().all(|row| seen.insert(joint(&columns, row))) {
            continue;
        }
        let is_set = |row: Row| {
            fields
                .iter()
                .all(|&at| table.fields[at].value(row).is_some())
        };
        let is_repeat = |&row: &Row| seen.contains(&joint(&columns, row)) && is_set(row);
        let rows: RecordSet = left.iter().filter(is_repeat).collect();
        // A few records of a filter's leavings equal a kept one by chance.
        let is_likely =
            place < matched.len() || (cited.count() > 2 && rows.count() * 5 >= left.count() * 4);
        if is_likely && rows.count() > best.as_ref().map_or(0, |best| best.1.count()) {
            best = Some((fields, rows));
        }
    }
    best
}
